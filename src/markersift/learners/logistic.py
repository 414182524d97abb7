"""Ridge multinomial regression, with warm starts and little overhead for the inner loops.

Samples are columns here: `design` has shape (1 + n_features, n_samples), its first row all ones, and
`coef` has shape (n_classes, 1 + n_features).
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from markersift.arrays import Floats, Ints
from markersift.errors import ConvergenceError
from markersift.learners.lbfgs import Step, two_loops
from markersift.signature.classifier import LinearModel
from markersift.stats.probabilities import balancing_weights

PENALTY = 10.0
_MOST_NEWTON_UNKNOWNS = 160
_MOST_NEWTON_SCORES = 20_000
_MOST_STEPS = 500
_MEMORY = 8


def design_of(rows: Floats) -> Floats:
    """Put a row of ones above rows of features."""
    return np.vstack([np.ones((1, rows.shape[1]), rows.dtype), rows])


@dataclass(frozen=True, eq=False)
class Multinomial:
    """The weighted log loss, plus penalty / 2 times the squared slopes."""

    design: Floats
    y: Ints
    weights: Floats
    penalty: float

    @property
    def ridge(self) -> Floats:
        # The intercepts' slight penalty fixes their sum, and keeps that of an absent class finite.
        return np.array([1e-3] + [self.penalty] * (len(self.design) - 1))

    def loss(self, coef: Floats) -> tuple[float, Floats]:
        """The objective, and the probabilities of shape (n_classes, n_samples)."""
        scores = coef.astype(self.design.dtype) @ self.design
        scores -= scores.max(axis=0)
        own = scores[self.y, np.arange(len(self.y))]
        probabilities = np.exp(np.maximum(scores, -30, out=scores), out=scores)
        totals = probabilities.sum(axis=0)
        probabilities /= totals
        return float(self.weights @ (np.log(totals) - own) + np.sum(self.ridge * coef**2) / 2), probabilities

    def residuals(self, probabilities: Floats) -> Floats:
        residuals = probabilities.copy()
        residuals[self.y, np.arange(len(self.y))] -= 1
        residuals *= self.weights.astype(residuals.dtype)
        return residuals

    def inverse_curvature(self, probabilities: Floats) -> Floats:
        """The inverse Hessian as a stack of blocks: one if it is small, else one for each class alone."""
        n_classes, width = len(probabilities), len(self.design)
        if n_classes * width > _MOST_NEWTON_UNKNOWNS or len(self.y) * n_classes > _MOST_NEWTON_SCORES:
            return self.inverse_blocks(probabilities)
        spread = probabilities[:, None] * self.design
        weighted = spread * self.weights
        hessian = -weighted.reshape(-1, len(self.y)) @ spread.reshape(-1, len(self.y)).T
        every = np.arange(n_classes)
        blocks = hessian.reshape(n_classes, width, n_classes, width)
        blocks[every, :, every] += weighted @ self.design.T + np.diag(self.ridge)
        return np.linalg.inv(hessian)[None]

    def inverse_blocks(self, probabilities: Floats) -> Floats:
        """The inverse of each class's own block of the Hessian."""
        blocks = np.empty((len(probabilities), len(self.design), len(self.design)))
        for k, doubt in enumerate(probabilities * (1 - probabilities)):
            near = np.flatnonzero(doubt > 1e-3)
            rows = self.design[:, near] * np.sqrt(doubt[near] * self.weights[near]).astype(doubt.dtype)
            blocks[k] = rows @ rows.T
        return np.linalg.inv(blocks + np.diag(self.ridge + 0.01))

    def minimise(self, coef: Floats, steps: int, tolerance: float) -> tuple[Floats, float, bool]:
        """L-BFGS from `coef`, restarted from the Hessian every few steps.

        Returns the coefficients, their loss, and whether the next step promised less than `tolerance`.
        """
        loss, probabilities = self.loss(coef)
        history: list[Step] = []
        last_move = last_gradient = coef
        for step in range(steps):
            gradient = self.residuals(probabilities) @ self.design.T + self.ridge * coef
            if step % _MEMORY == 0:
                inverse, history = self.inverse_curvature(probabilities), []
            elif (curvature := float(np.vdot(last_move, gradient - last_gradient))) > 0:
                history.append((last_move, gradient - last_gradient, curvature))
            move = -two_loops(gradient, history, partial(_times_blocks, inverse))
            if -np.vdot(move, gradient) < tolerance:
                return coef, loss, True
            for _ in range(30):
                trial, probabilities = self.loss(coef + move)
                if trial <= loss + 1e-4 * np.vdot(move, gradient):
                    break
                move = move / 3
            coef, loss, last_move, last_gradient = coef + move, trial, move, gradient
        return coef, loss, False


def _times_blocks(blocks: Floats, direction: Floats) -> Floats:
    return (blocks @ direction.reshape(len(blocks), -1, 1)).reshape(direction.shape)


def fit_logistic(Z: Floats, y: Ints, n_classes: int) -> LinearModel:
    """Each class has the same total weight, so the scores are log likelihoods, free of the class sizes."""
    # Two classes share one contrast, which halves the penalty that it feels.
    penalty = PENALTY * (2 if n_classes == 2 else 1) * min(1, (50 / len(y)) ** 0.5)
    problem = Multinomial(design_of(Z.T), y, len(y) * balancing_weights(y), penalty)
    coef, _, converged = problem.minimise(np.zeros((n_classes, Z.shape[1] + 1)), _MOST_STEPS, 1e-6 * len(y))
    if not converged:
        raise ConvergenceError("The logistic model did not converge. Try --classifier lda.")
    return LinearModel(kind="logistic", coef=coef[:, 1:].tolist(), intercept=coef[:, 0].tolist())
