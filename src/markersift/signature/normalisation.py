"""Corrections that each sample gets on its own, before anything is fitted."""

from typing import Literal, Self

import numpy as np
from pydantic import Field, PositiveFloat, model_validator

from markersift.arrays import Floats
from markersift.signature.record import Record
from markersift.signature.scaling import log_scale


class Normalisation(Record):
    """Relates each value to the same sample's `features`.

    "cpm" divides by their total, "reference" subtracts their mean on a log scale, and "ranks" gives the
    value's place among them, from 0 to 1. For "ranks", `features` run from the usually lowest to the highest.
    """

    kind: Literal["cpm", "reference", "ranks"]
    features: list[str] = Field(min_length=1)
    log_offset: PositiveFloat | None = None

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        if len(set(self.features)) < len(self.features):
            raise ValueError("features must be distinct")
        return self

    def apply(self, X: Floats, basis: Floats) -> Floats:
        """Normalise the columns of `X`, given the same rows' values of `features`."""
        basis = np.ascontiguousarray(basis)
        if self.kind == "cpm":
            total = np.nansum(basis, axis=1, keepdims=True)
            return X * (1e6 / np.where(total > 0, total, np.nan))
        if self.kind == "ranks":
            return by_rank(X, basis, np.linspace(0, 1, len(self.features)))
        return log_scale(X, self.log_offset) - log_scale(basis, self.log_offset).mean(axis=1, keepdims=True)


def by_rank(X: Floats, basis: Floats, levels: Floats) -> Floats:
    """Give each value the level that has its rank among the same row's `basis`. Ties share their mean rank.

    `levels` has an entry for each column of `basis`. A row uses those of the columns that it has, so a gap
    in the basis does not move the other values.
    """
    mapped = np.full(X.shape, np.nan)
    for values, own, out in zip(X, basis, mapped, strict=True):
        known = ~np.isnan(own)
        if known.sum() > 1:
            ladder = np.sort(own[known])
            places = (ladder.searchsorted(values, "left") + ladder.searchsorted(values, "right") - 1) / 2
            out[:] = np.interp(places, np.arange(len(ladder)), np.sort(levels[known]))
    mapped[np.isnan(X)] = np.nan
    return mapped
