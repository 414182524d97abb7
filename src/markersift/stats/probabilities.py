"""Class probabilities: making, scoring and calibrating them."""

import numpy as np

from markersift.arrays import Floats, Ints

_SHARPNESS_RANGE = (0.02, 5.0)


def softmax(scores: Floats) -> Floats:
    """Rows of log odds to rows of probabilities."""
    weights = np.exp(np.maximum(scores - scores.max(axis=-1, keepdims=True), -60))
    return weights / weights.sum(axis=-1, keepdims=True)


def balancing_weights(y: Ints) -> Floats:
    """Weights that sum to 1, with an equal share for each class that is present."""
    sizes = np.bincount(y)
    return 1 / (np.count_nonzero(sizes) * sizes[y])


def brier_losses(probabilities: Floats, y: Ints) -> Floats:
    """Each sample's squared error, summed over classes: from 0 to 2."""
    return np.sum(probabilities**2, axis=-1) - 2 * probabilities[..., np.arange(len(y)), y] + 1


def _from_best(log_likelihoods: Floats) -> Floats:
    """Measured from each row's best, single precision is enough, and its exponential is much faster."""
    return (log_likelihoods - log_likelihoods.max(axis=1, keepdims=True)).astype(np.float32)


def fit_sharpness(log_likelihoods: Floats, y: Ints) -> float:
    """The factor on held-out log likelihoods that gives the least class-balanced log loss.

    As in Platt (1999), the targets allow for one more error in each class, so that a small sample that
    happens to be classified perfectly does not give certainty.
    """
    n_classes = log_likelihoods.shape[1]
    log_likelihoods = _from_best(log_likelihoods)
    weights = balancing_weights(y)
    doubt = 1 / (np.bincount(y)[y] + 2) / (n_classes - 1)
    own = log_likelihoods[np.arange(len(y)), y]
    # With many classes the error goes to the nearest rival, since the farthest would dominate the fit.
    rival = np.where(np.arange(n_classes) == y[:, None], -np.inf, log_likelihoods).max(axis=1)
    target = weights @ (own + doubt * (rival - own))
    low, high = _SHARPNESS_RANGE
    sharpness = 0.5
    for _ in range(20):
        probabilities = softmax(sharpness * log_likelihoods)
        expected = np.sum(probabilities * log_likelihoods, axis=1)
        slope = weights @ expected - target
        curvature = weights @ (np.sum(probabilities * log_likelihoods**2, axis=1) - expected**2)
        low, high = (low, sharpness) if slope > 0 else (sharpness, high)
        proposal = float(np.clip(sharpness - slope / max(curvature, 1e-12), *_SHARPNESS_RANGE))
        if abs(proposal - sharpness) < 0.01 * sharpness:
            return proposal
        sharpness = proposal if low <= proposal <= high else (low + high) / 2
    return sharpness


def calibrated_losses(log_likelihoods: Floats, y: Ints) -> Floats:
    """Each held-out sample's Brier loss under equal priors, once the sharpness is fitted."""
    scores = _from_best(log_likelihoods)
    return brier_losses(softmax(fit_sharpness(scores, y) * scores), y).astype(np.float64)


def balanced_mean(losses: Floats, y: Ints, groups: Ints) -> tuple[float, float]:
    """The class-balanced mean, and its standard error with patients as the units."""
    weights = balancing_weights(y)
    mean = float(weights @ losses)
    return mean, float(np.linalg.norm(np.bincount(groups, weights * (losses - mean))))


def clearly_better(challenger: Floats, holder: Floats, y: Ints, groups: Ints, margin: float = 1.0) -> bool:
    """Whether the challenger's losses are lower on the same samples by over `margin` standard errors."""
    gain, error = balanced_mean(holder - challenger, y, groups)
    return gain > margin * error
