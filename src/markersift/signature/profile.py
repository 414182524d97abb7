"""What the training samples looked like, so that new ones can be compared with them."""

import hashlib
from typing import Annotated, Self

import numpy as np
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from markersift.arrays import Floats, Ints
from markersift.signature.record import Record, require_shape

FINGERPRINT_DIGITS = 12
_LEAST_DISTINCT_VALUES = 4


class Profile(Record):
    """Moments by class of the normalised, logged values of some features. It holds no sample's id or values.

    Attributes
    ----------
    features : list of str
        The panel; then other features that follow the class, up to `n_telling` in all; then landmarks from
        across the range of values. Scoring needs none beyond the panel.
    log_offset : float, optional
        As in `Scaling`, for the features beyond the panel.
    skewed : bool
        Whether the values called for a log that was not taken.
    means, spreads : (n_classes, n_features)
    loadings : (n_features, n_factors)
        The leading factors of the correlations within classes.
    panel_reach, landmark_reach : float
        The distances from the nearest class within which 99% of the training samples lie.
    minor_arms : list of str
        Mature miRNAs among `features` whose other arm was the more abundant.
    witnesses, fingerprints
        Some features, and the sorted hashes of each training sample's values of them, end to end.
    """

    features: list[str] = Field(min_length=1)
    n_telling: NonNegativeInt
    log_offset: PositiveFloat | None = None
    skewed: bool = False
    class_sizes: list[PositiveInt] = Field(min_length=2)
    means: list[list[float]]
    spreads: list[list[PositiveFloat]]
    loadings: list[list[Annotated[float, Field(ge=-1, le=1)]]] = Field(min_length=1)
    panel_reach: NonNegativeFloat = 0.0
    landmark_reach: NonNegativeFloat = 0.0
    minor_arms: list[str] = Field(default_factory=list)
    witnesses: list[str] = Field(default_factory=list)
    fingerprints: str = Field(default="", pattern=f"^([0-9a-f]{{{FINGERPRINT_DIGITS}}})*$")

    @model_validator(mode="after")
    def _check_shapes(self) -> Self:
        width = len(self.features)
        if len(set(self.features)) < width or self.n_telling > width:
            raise ValueError("features must be distinct, and no fewer than n_telling")
        require_shape("means", self.means, len(self.class_sizes), width)
        require_shape("spreads", self.spreads, len(self.class_sizes), width)
        require_shape("loadings", self.loadings, width, len(self.loadings[0]))
        if not set(self.witnesses) <= set(self.features):
            raise ValueError("witnesses must be among the features")
        return self

    @property
    def within(self) -> Floats:
        """Each feature's SD within a class."""
        return np.sqrt(np.mean(np.square(self.spreads), axis=0))

    @property
    def balanced(self) -> Floats:
        return np.full(len(self.class_sizes), 1 / len(self.class_sizes))

    def moments(self, mix: Floats) -> tuple[Floats, Floats]:
        """Each feature's mean and SD in a cohort with these shares of the classes."""
        return mixed_moments(np.array(self.means), np.array(self.spreads), mix)

    def within_covariance(self, columns: Ints) -> Floats:
        loadings = np.array(self.loadings)[columns]
        correlations = loadings @ loadings.T
        np.fill_diagonal(correlations, np.maximum(correlations.diagonal() + 0.05, 1))
        return correlations * np.outer(self.within[columns], self.within[columns])

    def covariance(self, columns: Ints, mix: Floats) -> Floats:
        """In a cohort with these shares of the classes."""
        means = np.array(self.means)[:, columns]
        gaps = means - mix @ means
        return self.within_covariance(columns) + gaps.T * mix @ gaps

    def nearest(self, values: Floats, columns: slice) -> tuple[Ints, Floats]:
        """Each row's nearest class on these columns, and its deviations from it in SDs; NaN where missing."""
        values = values[:, columns]
        means = np.array(self.means)[:, columns]
        spreads = np.maximum(np.array(self.spreads), self.within)[:, columns]
        distances = [np.nansum(((values - m) / s) ** 2, axis=1) for m, s in zip(means, spreads, strict=True)]
        classes = np.argmin(distances, axis=0)
        return classes, (values - means[classes]) / spreads[classes]

    def distances(self, values: Floats, n_markers: int) -> tuple[Floats, Floats]:
        """From each row to its nearest class: the markers' root mean square, and the landmarks' median.

        The second is 0 for a row with too few landmarks to tell.
        """
        markers = np.ma.masked_invalid(self.nearest(values, slice(n_markers))[1])
        landmarks = np.abs(self.nearest(values, slice(self.n_telling, None))[1])
        enough = np.count_nonzero(~np.isnan(landmarks), axis=1) >= 20
        typical = np.zeros(len(values))
        if enough.any():
            typical[enough] = np.nanmedian(landmarks[enough], axis=1)
        return np.sqrt((markers**2).mean(axis=1).filled(0)), typical


def mixed_moments(means: Floats, spreads: Floats, mix: Floats) -> tuple[Floats, Floats]:
    """The mean and SD of a mixture, from its classes' of shape (n_classes, n_features)."""
    mean = mix @ means
    return mean, np.sqrt(mix @ (spreads**2 + (means - mean) ** 2))


def fingerprints(X: Floats) -> list[str]:
    """A hash of each row to five digits; empty for a row too plain to be told from another by its values."""
    rows = [[f"{value:.4e}" for value in row] for row in (X.astype(np.float32) + 0.0).tolist()]
    return [
        hashlib.sha256(",".join(row).encode()).hexdigest()[:FINGERPRINT_DIGITS]
        if len(set(row) - {"nan"}) >= _LEAST_DISTINCT_VALUES
        else ""
        for row in rows
    ]
