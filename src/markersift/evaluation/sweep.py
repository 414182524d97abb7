"""An RBF SVM on the top 1, 2, ... features, scored on samples that had no part in the ranking."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from markersift.arrays import Floats, Ints
from markersift.dataset import Dataset
from markersift.learners.rbf import Grid, fit_at
from markersift.preprocess import fit_preprocessor
from markersift.ranking import FoldRanking
from markersift.recipe import Recipe
from markersift.selectors.svm_rfe import to_unit_range
from markersift.stats.metrics import Scored
from markersift.stats.probabilities import brier_losses
from markersift.tasks import Runner, run_serially


class FoldMean(NamedTuple):
    """The mean over folds, and SD / sqrt(folds). Folds share training rows, so this is too narrow."""

    mean: float
    se: float


class SizeScore(NamedTuple):
    """How the top `size` features classify. The last four are of the positive class; NaN if undefined."""

    size: int
    accuracy: FoldMean
    brier: FoldMean
    auc: float
    information: float
    sensitivity: float
    specificity: float
    ppv: float
    npv: float


def sweep(
    data: Dataset,
    recipe: Recipe,
    folds: Sequence[FoldRanking],
    max_size: int,
    positive: int,
    run: Runner = run_serially,
    stage: str = "Size sweep",
) -> list[SizeScore]:
    """Score each size up to `max_size`, tuning C and gamma afresh for each size in each fold.

    The AUC compares samples within a fold, so it is NaN under leave-one-out.
    """
    held_out = run(stage, _sweep_fold, (data, recipe, max_size), list(enumerate(folds)))
    rows = np.concatenate([fold.split.test for fold in folds])
    fold_of = np.repeat(np.arange(len(folds)), [len(fold.split.test) for fold in folds])
    prior = class_shares(data)
    return [
        _score(
            size,
            Scored(data.y[rows], chances.argmax(axis=1), chances, data.groups[rows], fold_of),
            prior,
            positive,
        )
        for size, chances in enumerate(np.concatenate(held_out, axis=1), start=1)
    ]


def class_shares(data: Dataset) -> Floats:
    """The prior of every fold. A fold's own shares would lean away from whichever class it held out."""
    return data.class_sizes / data.n_samples


def information_score(probabilities: Floats, y: Ints, prior: Floats) -> float:
    """The mean bits gained over the prior about the true class (Kononenko and Bratko 1991)."""
    before, after = prior[y], probabilities[np.arange(len(y)), y]
    gained = np.log2(np.maximum(after, before) / before)
    lost = np.log2((1 - np.minimum(after, before)) / (1 - before))
    return float(np.mean(gained - lost))


def _sweep_fold(shared: tuple[Dataset, Recipe, int], item: tuple[int, FoldRanking]) -> Floats:
    """Held-out probabilities of shape (max_size, n_test, n_classes)."""
    (data, recipe, max_size), (number, (split, order)) = shared, item
    preprocessor, Z = fit_preprocessor(data.X, recipe.log, split.train)
    top = np.searchsorted(preprocessor.kept, order[np.isin(order, preprocessor.kept)][:max_size])
    train, test = Z.take(top, axis=1), preprocessor.apply(data.X[split.test]).take(top, axis=1)
    to_unit_range(train, test)
    task = data.y[split.train], data.groups[split.train], class_shares(data), recipe.seed_for("sweep", number)
    grid, distances, probabilities = Grid(*task), np.zeros((len(train), len(train))), []
    for size, values in enumerate(train.T, start=1):
        distances += np.subtract.outer(values, values) ** 2
        model = fit_at(grid.best(distances, size), train[:, :size], *task)
        probabilities.append(model.probabilities(test[:, :size]))
    # Features that are constant in this fold add nothing.
    return np.array(probabilities + probabilities[-1:] * (max_size - len(top)))


def _score(size: int, scored: Scored, prior: Floats, positive: int) -> SizeScore:
    return SizeScore(
        size=size,
        accuracy=_fold_mean(scored.calls == scored.y, scored.folds),
        brier=_fold_mean(brier_losses(scored.probabilities, scored.y), scored.folds),
        auc=scored.auc().estimate,
        information=information_score(scored.probabilities, scored.y, prior),
        **{name: interval.estimate for name, interval in scored.for_class(positive).items()},
    )


def _fold_mean(values: Floats, fold_of: Ints) -> FoldMean:
    means = np.bincount(fold_of, values) / np.bincount(fold_of)
    return FoldMean(float(means.mean()), float(means.std(ddof=1) / np.sqrt(len(means))))
