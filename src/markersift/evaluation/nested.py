"""Nested cross-validation, and the final fit beside it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from markersift.arrays import Ints
from markersift.dataset import Dataset
from markersift.evaluation.folds import Extras, FoldResult, Predictions, score_fold
from markersift.evaluation.partition import OuterFold
from markersift.fitting.fit import fit_signature
from markersift.ranking import Ranking
from markersift.recipe import Recipe
from markersift.signature.locked import Signature
from markersift.stats.metrics import Scored
from markersift.tasks import Runner


@dataclass(frozen=True, eq=False)
class Evaluation:
    """What each outer fold chose and predicted."""

    data: Dataset
    results: list[FoldResult]

    @cached_property
    def rows(self) -> Ints:
        """The table's row for each prediction."""
        return np.concatenate([result.fold.split.test for result in self.results])

    @cached_property
    def scored(self) -> Scored:
        return self.scoring(lambda result: result.predictions)

    @property
    def panels(self) -> list[list[str]]:
        return [result.panel for result in self.results]

    def scoring(self, pick: Callable[[FoldResult], Predictions]) -> Scored:
        """Pool any one of the folds' sets of predictions."""
        probabilities, calls = map(np.concatenate, zip(*map(pick, self.results), strict=True))
        folds = np.repeat(np.arange(len(self.results)), [len(r.fold.split.test) for r in self.results])
        return Scored(self.data.y[self.rows], calls, probabilities, self.data.groups[self.rows], folds)

    def curve(self) -> dict[int, Scored]:
        """Accuracy at fixed sizes. Its best point flatters, which is why no choice is made from it."""
        return {size: self.scoring(lambda r, k=size: r.curve[k]) for size in self.results[0].curve}  # type: ignore[misc]


def cross_validate(
    stage: str, data: Dataset, recipe: Recipe, folds: list[OuterFold], extras: Extras, run: Runner
) -> Evaluation:
    return Evaluation(data, run(stage, _fit_task, (data, recipe, extras), folds))


def cross_validate_and_lock(
    data: Dataset, recipe: Recipe, folds: list[OuterFold], extras: Extras, run: Runner
) -> tuple[Evaluation, Signature, Ranking]:
    """The final fit is one more task of the same stage, so that no core waits for it."""
    (signature, ranking), *results = run("folds", _fit_task, (data, recipe, extras), [None, *folds])
    return Evaluation(data, results), signature, ranking


def _fit_task(shared: tuple[Dataset, Recipe, Extras], fold: OuterFold | None) -> Any:
    data, recipe, extras = shared
    if fold is not None:
        return score_fold(data, recipe, extras, fold)
    fit = fit_signature(data, recipe)
    return fit.signature, fit.ranking
