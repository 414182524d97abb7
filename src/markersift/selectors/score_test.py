"""Stepwise selection under a multinomial model, for tables with many samples.

Rao's score test says from one pass over the residuals how much each absent feature would lower the loss,
and Wald's test how little each present one does. Only the few that they favour are refitted, and the
refitted loss decides.
"""

from typing import NamedTuple

import numpy as np

from markersift.arrays import Floats, Ints
from markersift.learners.lda import class_means
from markersift.learners.logistic import Multinomial, design_of

_PENALTY = 0.5
_LARGE_PANEL_PENALTY = 2.0
_REFIT_STEPS = 16
_LARGE_PANEL_REFIT_STEPS = 4
_TRIALS = 5
_PASSES = 2
_OVERSHOOT = 1.6
_LARGEST_REVISED = 30
_SAMPLES_PER_CURVE = 20


class Panel(NamedTuple):
    """`coef` has an intercept for each class, then the terms of each column in turn."""

    columns: list[int]
    coef: Floats
    loss: float


class Search:
    """Finds `size` columns of a z-scored shortlist, always keeping its first `n_given`."""

    def __init__(self, Z: Floats, y: Ints, weights: Floats, n_classes: int, size: int, n_given: int) -> None:
        self.y, self.weights, self.n_classes, self.size, self.n_given = y, weights, n_classes, size, n_given
        self.rows = np.ascontiguousarray(Z.T, np.float32)
        deviations = Z - class_means(Z, y, n_classes)[0][y]
        self.covariance = deviations.T @ deviations / len(y) + 1e-3 * np.eye(Z.shape[1])
        # In a small panel a class often lies between others on a marker, which a straight line cannot show.
        curved = len(y) >= _SAMPLES_PER_CURVE * n_classes * size
        self.terms = np.stack([self.rows, _curvature(self.rows)], axis=1) if curved else self.rows[:, None]
        self.n_terms = self.terms.shape[1]
        # A large panel all but separates the training samples, and needs holding back.
        self.penalty = _PENALTY if size <= _LARGEST_REVISED else _LARGE_PANEL_PENALTY

    def best_columns(self) -> list[int]:
        """A small panel is grown too large, pruned and then tried for swaps; a large one is only grown."""
        if self.size > _LARGEST_REVISED:
            return self._grown(self.size).columns
        panel = self._grown(min(int(self.size * _OVERSHOOT), len(self.rows)))
        while len(panel.columns) > self.size:
            panel = _best([self._without(panel, column) for column in self._dispensable(panel)[:_TRIALS]])
        for _ in range(_PASSES):
            before = panel.columns
            for column in before[self.n_given :]:
                without = self._without(panel, column)
                rivals = [j for j in self._promising(without, _TRIALS) if j != column]
                panel = _best([panel, *(self._with(without, [j]) for j in rivals)])
            if panel.columns == before:
                break
        return panel.columns

    def _grown(self, size: int) -> Panel:
        panel = self._refit([], np.zeros((self.n_classes, 1)), _REFIT_STEPS)
        while (step := len(panel.columns)) < size:
            if step < self.n_given:
                panel = self._with(panel, [step])
            elif self.size <= _LARGEST_REVISED:
                panel = self._with(panel, self._promising(panel, 1))
            else:
                # Late in a large panel each marker settles its own few samples, so several can enter at once.
                entering = self._promising(panel, min(1 + step // 12, size - step), together=True)
                panel = self._with(panel, entering, _LARGE_PANEL_REFIT_STEPS)
        return panel

    def _problem(self, columns: list[int]) -> Multinomial:
        design = design_of(self.terms[columns].reshape(-1, len(self.y)))
        return Multinomial(design, self.y, self.weights, self.penalty)

    def _refit(self, columns: list[int], start: Floats, steps: int) -> Panel:
        # A few steps rank the candidates; the model that is shipped is fitted afresh.
        coef, loss, _ = self._problem(columns).minimise(start, steps, 1e-4 * len(self.y))
        return Panel(columns, coef, loss)

    def _with(self, panel: Panel, columns: list[int], steps: int = _REFIT_STEPS) -> Panel:
        start = np.pad(panel.coef, ((0, 0), (0, self.n_terms * len(columns))))
        return self._refit(panel.columns + columns, start, steps)

    def _without(self, panel: Panel, column: int) -> Panel:
        own = 1 + panel.columns.index(column) * self.n_terms + np.arange(self.n_terms)
        others = [j for j in panel.columns if j != column]
        return self._refit(others, np.delete(panel.coef, own, axis=1), _REFIT_STEPS)

    def _dispensable(self, panel: Panel) -> list[int]:
        """The columns that may go, by their Wald statistic, least first."""
        problem = self._problem(panel.columns)
        inverse = problem.inverse_blocks(problem.loss(panel.coef)[1])
        statistic = np.sum(panel.coef**2 / np.einsum("kii->ki", inverse), axis=0)[1:]
        places = np.argsort(statistic.reshape(-1, self.n_terms).sum(axis=1), kind="stable")
        return [panel.columns[place] for place in places if place >= self.n_given]

    def _promising(self, panel: Panel, count: int, *, together: bool = False) -> list[int]:
        """The best absent columns by the score test, each class taken alone: as rivals, or to enter together."""
        problem, inside = self._problem(panel.columns), panel.columns
        probabilities = problem.loss(panel.coef)[1]
        residuals, doubt = problem.residuals(probabilities), probabilities * (1 - probabilities)
        # Samples that are called rightly and surely add nothing to either sum.
        misfit = np.abs(residuals).sum(axis=0)
        unsure = np.flatnonzero(misfit >= min(0.02, np.quantile(misfit, 0.8)))
        residuals, doubt = (
            residuals[:, unsure].T,
            (doubt[:, unsure] * self.weights[unsure].astype(np.float32)).T,
        )
        rows = self.rows.take(unsure, axis=1)
        total = doubt.sum(axis=0) + 1e-6
        score = rows @ (residuals - doubt * (residuals.sum(axis=0) / total))
        # What the panel already predicts of a feature brings no information.
        slopes = np.linalg.solve(self.covariance[np.ix_(inside, inside)], self.covariance[inside])
        rows -= slopes.T.astype(np.float32) @ rows[inside]
        information = np.square(rows) @ doubt - (rows @ doubt) ** 2 / total
        by_class = score**2 / (np.maximum(information, 0) + self.penalty)
        picked: list[int] = []
        for _ in range(min(count, len(rows) - len(inside))):
            statistic = by_class.sum(axis=1)
            statistic[inside + picked] = -1
            picked.append(int(statistic.argmax()))
            if together:
                # The next should help other classes, and not be this one's twin.
                by_class /= 1 + 4 * by_class[picked[-1]] / (by_class[picked[-1]].max() + 1e-9)
                twins = self.covariance[picked[-1]] ** 2 / self.covariance.diagonal()
                by_class *= (1 - twins / twins[picked[-1]])[:, None]
        return picked


def _best(panels: list[Panel]) -> Panel:
    return min(panels, key=lambda panel: panel.loss)


def _curvature(rows: Floats) -> Floats:
    """Each z-score's square, less its straight part, at half the scale so that it is penalised more."""
    squares = np.minimum(rows**2, 16)
    squares -= squares.mean(axis=1, keepdims=True)
    squares -= rows * np.mean(squares * rows, axis=1, keepdims=True)
    return squares / (2 * squares.std(axis=1, keepdims=True) + 0.2)
