"""Multiple SVM-RFE (Guyon et al. 2002; Duan et al. 2005), repeated in each external fold."""

import numpy as np

from markersift.arrays import Floats, Ints
from markersift.dataset import Dataset
from markersift.kernels.svm_weights import drop_weakest, score_features
from markersift.learners.svm import COSTS, MOST_FREE, TUNING_FOLDS, Tuner, tuning_parts
from markersift.preprocess import complete_order, fit_preprocessor
from markersift.ranking import FoldRanking, Ranking
from markersift.recipe import Recipe
from markersift.splits import Split, stratified_splits
from markersift.tasks import Runner, run_serially

EXTERNAL_FOLDS = 10
DEFAULT_STEP = 0.1


def rank(data: Dataset, recipe: Recipe, run: Runner = run_serially, stage: str = "SVM-RFE") -> Ranking:
    """Rank by the mean, over external folds, of the place at which a feature is eliminated (0 is first)."""
    splits = external_splits(data, recipe)
    orders = run(stage, _rank_fold, (data, recipe), list(enumerate(splits)))
    ever_usable = np.unique(np.concatenate(orders))
    score = np.zeros(data.n_features)
    for order in orders:
        # Features that preprocessing dropped go first of all, led by those that no fold could use.
        usable = np.concatenate([order, np.setdiff1d(ever_usable, order, assume_unique=True)])
        score[complete_order(usable, data.n_features)[::-1]] += np.arange(data.n_features)
    return Ranking(
        features=data.features,
        order=np.argsort(-score, kind="stable"),
        score=score / len(splits),
        folds=tuple(
            FoldRanking(split, complete_order(order, data.n_features))
            for split, order in zip(splits, orders, strict=True)
        ),
    )


def external_splits(data: Dataset, recipe: Recipe) -> list[Split]:
    folds = recipe.rank_folds or EXTERNAL_FOLDS
    return stratified_splits(data.y, data.groups, folds, recipe.seed_for("svm-rfe", "external"))


def memory_needed(n_samples: int, n_classes: int, internal_folds: int = 10) -> int:
    """About how many bytes one task holds, apart from its own copy of the table."""
    # The Gram matrix, its downdate, and the pairs' own, which add up to twice the whole if there are many
    # classes of like size and to more if their sizes differ.
    matrices = (2 + min(n_classes - 1, 3)) * n_samples**2
    warm_starts = max(internal_folds, 1) * (TUNING_FOLDS + 1) * len(COSTS) * (n_classes - 1) * n_samples
    return 8 * (matrices + warm_starts + min(n_samples, MOST_FREE) ** 2)


def to_unit_range(Z: Floats, *others: Floats) -> None:
    """Scale each column of Z to [0, 1] in place, and the same columns of the others alike."""
    low, span = Z.min(axis=0), np.ptp(Z, axis=0)
    for values in (Z, *others):
        values -= low
        values /= span


def count_to_drop(n_left: int, step: float | None, halve_above: int | None) -> int:
    if halve_above is not None and n_left > halve_above:
        return n_left // 2
    step = step or DEFAULT_STEP
    return min(n_left - 1, max(1, int(step if step >= 1 else step * n_left)))


def _rank_fold(shared: tuple[Dataset, Recipe], fold: tuple[int, Split]) -> Ints:
    (data, recipe), (number, split) = shared, fold
    preprocessor, Z = fit_preprocessor(data.X, recipe.log, split.train)
    to_unit_range(Z)
    y = data.y[split.train]
    parts = internal_parts(y, data.groups[split.train], recipe.at("svm-rfe", number))
    return preprocessor.kept[eliminate(Z, y, parts, recipe)]


def internal_parts(y: Ints, groups: Ints, recipe: Recipe) -> Ints:
    """For each internal fold, the tuning fold of each of its training rows. They stay fixed throughout."""
    trains = [np.arange(len(y))]
    if recipe.internal_folds > 1 and np.ptp(groups):
        splits = stratified_splits(y, groups, recipe.internal_folds, recipe.seed_for("internal"))
        trains = [split.train for split in splits]
    return np.array(
        [tuning_parts(y, groups, rows, recipe.seed_for("tuning", k)) for k, rows in enumerate(trains)]
    )


def eliminate(Z: Floats, y: Ints, parts: Ints, recipe: Recipe) -> Ints:
    """The columns of Z, which is overwritten, from the last survivor to the first eliminated."""
    present, codes = np.unique(y, return_inverse=True)
    columns = np.arange(Z.shape[1])
    if len(present) < 2:
        return columns
    costs = COSTS if recipe.cost is None else np.array([float(recipe.cost)])
    tuner = Tuner(codes, len(present), parts, costs, np.ones(len(y)), refit=True)
    gram, n_left, n_at_refresh, step = Z @ Z.T, len(columns), len(columns), 0
    while n_left > 1:
        tuner.run(gram, step, range(len(parts)))
        pairs = tuner.pairs
        score = score_features(Z, n_left, pairs.rows, pairs.starts, tuner.searches.coefs, tuner.plan.chosen)
        count = count_to_drop(n_left, recipe.step, recipe.halve_above)
        if count == 1:
            drop_weakest(Z, columns, score, gram)
        else:
            _drop_several(Z, columns, score, gram, count)
        n_left, step = n_left - count, step + 1
        if n_left <= n_at_refresh // 2:
            # Downdates leave rounding errors on the scale of the matrix as it was.
            gram, n_at_refresh = Z[:, :n_left] @ Z[:, :n_left].T, n_left
    return columns


def _drop_several(Z: Floats, columns: Ints, score: Floats, gram: Floats, count: int) -> None:
    """As `drop_weakest`, for several features at once."""
    n_left, n_kept = len(score), len(score) - count
    weakest = np.lexsort((columns[:n_left], -score))[n_kept:]
    values, names = Z.take(weakest, axis=1), columns[weakest]
    gram -= values @ values.T
    holes, fillers = np.sort(weakest[weakest < n_kept]), np.setdiff1d(np.arange(n_kept, n_left), weakest)
    Z[:, holes], columns[holes] = Z[:, fillers], columns[fillers]
    columns[n_kept:n_left] = names
