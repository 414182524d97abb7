"""The default method: forward selection, as cautious as the samples call for.

The most cautious search is close to a filter, and gives the steadiest panels. A bolder one takes its place
only when it is clearly better on the method's own folds. With many samples, `refine` then revises the
panel under a multinomial model.
"""

import numpy as np

from markersift.arrays import Floats, Ints
from markersift.dataset import Dataset
from markersift.learners.lda import lda_prefixes
from markersift.preprocess import choose_log_offset, complete_order
from markersift.ranking import FoldRanking, Ranking, led_by
from markersift.recipe import Recipe
from markersift.selectors.score_test import Search
from markersift.selectors.separation import Caution, Classes, by_effect, forward
from markersift.signature.classifier import squashed
from markersift.signature.scaling import log_scale
from markersift.splits import Split, stratified_splits
from markersift.stats.probabilities import balanced_mean, balancing_weights, calibrated_losses, clearly_better
from markersift.tasks import Runner, run_serially

CAUTIONS = (Caution(damping=2, doubt=200), Caution(damping=1, doubt=40), Caution(damping=0, doubt=100))
MARGIN = 2.5  # standard errors
PLENTY = 1000
_SPARE = 300  # candidates for `refine` beyond the size of the panel


def rank(data: Dataset, recipe: Recipe, run: Runner = run_serially) -> Ranking:
    """Rank with the caution that does best on held-out folds."""
    splits = stratified_splits(data.y, data.groups, recipe.inner_folds, recipe.seed_for("folds"))
    trials = run("auto", _try_cautions, (data, recipe), splits)
    best = _best_caution(data, splits, [scores for _, scores in trials])
    classes, caution = Classes.of(data.X, data.y, recipe.log), _cautions(data)[best]
    depth = _depth(data, recipe) + _SPARE * (data.n_samples >= PLENTY)
    head = forward(classes, caution, depth, _given(data, recipe, classes))
    order = classes.preprocessor.kept[led_by(head, by_effect(classes, caution))]
    folds = tuple(
        FoldRanking(split, complete_order(heads[best], data.n_features))
        for split, (heads, _) in zip(splits, trials, strict=True)
    )
    return Ranking.from_order(data.features, complete_order(order, data.n_features), folds)


def refine(data: Dataset, recipe: Recipe, ranking: Ranking, size: int) -> Ranking:
    """Revise the head of the ranking for a panel of this size, where there are samples enough."""
    if data.n_samples < PLENTY:
        return ranking
    depth = _depth(data, recipe)
    shortlist = data.columns(ranking.order[: max(size + _SPARE, depth)])
    classes = Classes.of(log_scale(shortlist.X, choose_log_offset(data.X, recipe.log)), data.y, "no")
    usable = classes.preprocessor.kept
    balanced = recipe.prior == "balanced"
    weights = data.n_samples * balancing_weights(data.y) if balanced else np.ones(data.n_samples)
    Z, n_given = squashed(classes.z_scores(np.arange(len(usable)))), len(_given(shortlist, recipe, classes))
    panel = np.array(
        Search(Z, data.y, weights, data.n_classes, min(size, len(usable)), n_given).best_columns()
    )
    if size < depth:
        panel = forward(classes, CAUTIONS[-1], depth, panel)
    return Ranking.from_order(data.features, led_by(ranking.order[usable[panel]], ranking.order))


def _best_caution(data: Dataset, splits: list[Split], log_likelihoods: list[Floats]) -> int:
    if len(_cautions(data)) == 1:
        return 0
    held_out = np.concatenate([split.test for split in splits])
    y, groups = data.y[held_out], data.groups[held_out]
    pooled = np.concatenate(log_likelihoods, axis=2)
    losses = [np.mean([calibrated_losses(at_size, y) for at_size in own], axis=0) for own in pooled]
    best = int(np.argmin([balanced_mean(own, y, groups)[0] for own in losses]))
    return best if clearly_better(losses[best], losses[0], y, groups, MARGIN) else 0


def _cautions(data: Dataset) -> tuple[Caution, ...]:
    return CAUTIONS if data.n_samples < PLENTY else CAUTIONS[-1:]


def _depth(data: Dataset, recipe: Recipe) -> int:
    return min(recipe.largest_size(data.n_classes), data.n_features)


def _given(data: Dataset, recipe: Recipe, classes: Classes) -> Ints:
    included = data.positions(recipe.include) if recipe.include else np.empty(0, int)
    return np.flatnonzero(np.isin(classes.preprocessor.kept, included))


def _try_cautions(shared: tuple[Dataset, Recipe], split: Split) -> tuple[list[Ints], Floats]:
    """Each caution's best columns, and its log likelihoods of shape (n_cautions, n_sizes, n_held_out, n_classes)."""
    data, recipe = shared
    classes = Classes.of(data.X, data.y, recipe.log, split.train)
    preprocessor, given = classes.preprocessor, _given(data, recipe, classes)
    depth = min(recipe.size or _depth(data, recipe), data.n_features)
    sizes = [depth] if recipe.size else [-(-depth // 6), -(-depth // 3), depth]
    orders, scores = [], []
    for caution in _cautions(data):
        head = forward(classes, caution, depth, given)
        held_out = preprocessor.only(head).apply(data.X, split.test)
        Z = classes.z_scores(head).astype(np.float64)
        scores.append(lda_prefixes(Z, data.y[split.train], data.n_classes, held_out, sizes))
        orders.append(preprocessor.kept[head])
    return orders, np.array(scores)
