"""Forward selection with swaps under a multinomial model, for tables with many samples.

Rao's score test says from one pass over the residuals how much each absent feature would lower the loss.
Only the few that score best are refitted, and the refitted loss decides.
"""

from typing import NamedTuple

import numpy as np

from markersift.arrays import Floats, Ints
from markersift.learners.lda import class_means
from markersift.learners.logistic import Multinomial, design_of

_PENALTY = 10.0
_REFIT_STEPS = 4
_TRIALS = 2
_PASSES = 2


class Panel(NamedTuple):
    columns: list[int]
    coef: Floats
    loss: float


class Search:
    """Adds, drops and swaps the columns of a z-scored shortlist."""

    def __init__(self, Z: Floats, y: Ints, weights: Floats, n_classes: int) -> None:
        self.rows = np.ascontiguousarray(Z.T, np.float32)
        self.y, self.weights, self.n_classes = y, weights, n_classes
        deviations = Z - class_means(Z, y, n_classes)[0][y]
        self.covariance = deviations.T @ deviations / len(y) + 1e-3 * np.eye(Z.shape[1])

    def best_panel(self, size: int, n_given: int) -> list[int]:
        """The first `n_given` columns, and those that do most beside them."""
        panel = self._refit([], np.zeros((self.n_classes, 1)))
        while len(panel.columns) < size:
            step = len(panel.columns)
            panel = self._best_with(panel, [step] if step < n_given else self._promising(panel)[:1])
        for _ in range(_PASSES):
            before = panel.columns
            for column in before[n_given:]:
                panel = self._swapped(panel, column)
            if panel.columns == before:
                break
        return panel.columns

    def _problem(self, columns: list[int]) -> Multinomial:
        return Multinomial(design_of(self.rows[columns]), self.y, self.weights, _PENALTY)

    def _refit(self, columns: list[int], start: Floats) -> Panel:
        # A few steps rank the candidates; the model that is shipped is fitted afresh.
        coef, loss, _ = self._problem(columns).minimise(start, _REFIT_STEPS, 1e-4 * len(self.y))
        return Panel(columns, coef, loss)

    def _best_with(self, panel: Panel, candidates: list[int]) -> Panel:
        start = np.pad(panel.coef, ((0, 0), (0, 1)))
        return min((self._refit([*panel.columns, j], start) for j in candidates), key=lambda p: p.loss)

    def _swapped(self, panel: Panel, column: int) -> Panel:
        """The panel with `column` replaced, if anything does better in its place."""
        place = panel.columns.index(column)
        others = panel.columns[:place] + panel.columns[place + 1 :]
        without = self._refit(others, np.delete(panel.coef, place + 1, axis=1))
        rivals = [j for j in self._promising(without)[:_TRIALS] if j != column]
        return min(panel, self._best_with(without, rivals), key=lambda p: p.loss) if rivals else panel

    def _promising(self, panel: Panel) -> list[int]:
        """The absent columns by their score statistic, with each class's information taken alone."""
        problem, inside = self._problem(panel.columns), panel.columns
        probabilities = problem.loss(panel.coef)[1]
        doubt = probabilities * (1 - probabilities)
        unsure = np.flatnonzero(doubt.sum(axis=0) > min(0.02, np.median(doubt.sum(axis=0))) / 2)
        residuals = problem.residuals(probabilities)[:, unsure].T
        doubt = (doubt[:, unsure] * self.weights[unsure].astype(np.float32)).T
        rows = self.rows.take(unsure, axis=1)
        total = doubt.sum(axis=0) + 1e-6
        score = rows @ residuals - (rows @ doubt) * (residuals.sum(axis=0) / total)
        # What the panel already predicts of a feature brings no information.
        slopes = np.linalg.solve(self.covariance[np.ix_(inside, inside)], self.covariance[inside])
        rows -= slopes.T.astype(np.float32) @ rows[inside]
        information = np.square(rows) @ doubt - (rows @ doubt) ** 2 / total
        statistic = np.sum(score**2 / (np.maximum(information, 0) + _PENALTY), axis=1)
        return [j for j in np.argsort(-statistic, kind="stable").tolist() if j not in inside]
