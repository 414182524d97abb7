"""The table of samples by measurements that every reader gives and every method takes."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np
import pandas as pd

from markersift.arrays import Floats, Ints, Mask, Names
from markersift.errors import InputError, listing

UNLABELLED = -1
MISSING_MARKS = ("", "NA", "NaN", "nan", "N/A", "?")
_NEGATIVE_CLASS = re.compile(
    r"(?<![a-z])(normals?|controls?|ctrl|ctl|healthy|benign|negative|neg|adjacent|untreated|wild.?type|wt|non|not?)"
    r"(?![a-z])|^non|^(0|n|hc|nc|false)$",
    re.IGNORECASE,
)


def default_positive(classes: tuple[str, ...]) -> str:
    """The class that a test is meant to detect: the last in order that is not named like a control."""
    return ([name for name in classes if not _NEGATIVE_CLASS.search(name)] or classes)[-1]


def annotation_values(annotations: pd.DataFrame, name: str, levels: Mapping[str, list[str]]) -> Floats | None:
    """A column as numbers, or for `column=level` its 0 and 1. None if there is no such column.

    A category that `levels` does not list for the column is refused.
    """
    column, _, level = (name, "", "") if name in annotations else name.partition("=")
    if column not in annotations:
        return None
    cells = annotations[column].astype("string").str.strip()
    known = ~(cells.isna() | cells.isin(MISSING_MARKS)).to_numpy(bool)
    if level:
        folded = cells.str.casefold()
        if column in levels:
            strange = ~folded.isin([each.casefold() for each in levels[column]]).to_numpy(bool)
            for row in np.flatnonzero(known & strange)[:1]:
                raise InputError(
                    f"Row {row + 1} of column {column!r} holds {cells.iloc[row]!r}. "
                    f"Write one of {listing(levels[column])}, or leave it empty."
                )
        return np.where(known, (folded == level.casefold()).fillna(False).to_numpy(float), np.nan)
    values = pd.to_numeric(cells, errors="coerce").to_numpy(np.float64, na_value=np.nan)
    for row in np.flatnonzero(known & ~np.isfinite(values))[:1]:
        raise InputError(
            f"Row {row + 1} of column {name!r} holds {cells.iloc[row]!r}. Give a number, or leave it empty."
        )
    return values


@dataclass(frozen=True)
class Finding:
    """Something the user should know about a table or a result."""

    kind: str
    level: Literal["note", "warning"]
    message: str


@dataclass(frozen=True)
class Origin:
    """Where a table came from and how it was read."""

    name: str = "table"
    format: str = "array"
    checksum: str = ""
    samples_in: Literal["rows", "columns"] = "rows"
    label: str | None = None
    group: str | None = None
    batch: str | None = None
    findings: tuple[Finding, ...] = ()


class _Catalogue:
    """What is worked out from the features' names, once for all the folds of a table."""

    def __init__(self, names: Names) -> None:
        self._names = names
        self._hashes: dict[int, Ints] = {}

    @cached_property
    def columns(self) -> dict[str, int]:
        return {name: j for j, name in enumerate(self._names)}

    def hashes(self, seed: int) -> Ints:
        if seed not in self._hashes:
            key = f"{seed % 2**64:016x}"
            self._hashes[seed] = pd.util.hash_array(self._names, hash_key=key, categorize=False)
        return self._hashes[seed]


@dataclass(frozen=True, eq=False)
class Dataset:
    """Measurements with their names, and what is known of each sample.

    Attributes
    ----------
    X : ndarray of shape (n_samples, n_features)
        float64 values as read. NaN is missing; there are no infinities.
    features, samples : ndarray of str
        Unique names.
    classes : tuple of str
        Sorted class names; empty when the table has none. A subset of rows keeps them all.
    y : ndarray of shape (n_samples,)
        Index into `classes`, or `UNLABELLED`.
    groups : ndarray of shape (n_samples,)
        An integer for each patient. Without a grouping, every row has its own.
    batches : ndarray of str, optional
    annotations : DataFrame, optional
        Columns about the samples that are not features, a row for each row of `X`.
    """

    X: Floats
    features: Names
    samples: Names
    classes: tuple[str, ...]
    y: Ints
    groups: Ints
    batches: Names | None = None
    annotations: pd.DataFrame | None = None
    origin: Origin = field(default_factory=Origin)

    @classmethod
    def from_arrays(
        cls, X: Floats, y: Ints, groups: Ints | None = None, features: Names | None = None
    ) -> Self:
        """Wrap arrays that are already checked; `markersift.read` takes those that are not."""
        classes, codes = np.unique(y, return_inverse=True)
        n_samples, n_features = X.shape
        return cls(
            X=np.asarray(X, dtype=np.float64),
            features=np.array([f"x{j}" for j in range(n_features)] if features is None else features, object),
            samples=np.array([str(i + 1) for i in range(n_samples)], object),
            classes=tuple(map(str, classes)),
            y=codes,
            groups=np.arange(n_samples) if groups is None else np.unique(groups, return_inverse=True)[1],
        )

    @property
    def n_samples(self) -> int:
        return self.X.shape[0]

    @property
    def n_features(self) -> int:
        return self.X.shape[1]

    @property
    def n_classes(self) -> int:
        return len(self.classes)

    @property
    def class_sizes(self) -> Ints:
        return np.bincount(self.y[self.y != UNLABELLED], minlength=self.n_classes)

    def rows(self, index: Ints | Mask) -> Self:
        """The same features on some of the samples."""
        subset = replace(
            self,
            X=self.X[index],
            samples=self.samples[index],
            y=self.y[index],
            groups=self.groups[index],
            batches=None if self.batches is None else self.batches[index],
            annotations=None if self.annotations is None else self.annotations.iloc[index],
        )
        vars(subset)["_catalogue"] = self._catalogue
        return subset

    def columns(self, index: Ints | Mask) -> Self:
        """The same samples on some of the features."""
        positions = np.arange(self.n_features)[index]
        return replace(self, X=self.X.take(positions, axis=1), features=self.features[positions])

    def positions(self, names: Names | list[str] | tuple[str, ...]) -> Ints:
        """The column of each name, or -1 where the table lacks it."""
        columns = self._catalogue.columns
        return np.array([columns.get(name, -1) for name in names], np.int64)

    @cached_property
    def _catalogue(self) -> _Catalogue:
        return _Catalogue(self.features)

    def with_annotations(self, names: list[str] | tuple[str, ...], levels: Mapping[str, list[str]]) -> Self:
        """Add as features those of the names that only the annotations can supply."""
        lacking = [name for name, column in zip(names, self.positions(names), strict=True) if column < 0]
        if self.annotations is None or not lacking:
            return self
        # A column of categories with every cell empty was read as one of numbers.
        empty = {
            name: ""
            for name, j in zip(levels, self.positions(list(levels)), strict=True)
            if j >= 0 and np.isnan(self.X[:, j]).all()
        }
        about = self.annotations.assign(**empty)
        added = {name: v for name in lacking if (v := annotation_values(about, name, levels)) is not None}
        if not added:
            return self
        features = np.concatenate([self.features, np.array(list(added), object)])
        return replace(self, X=np.column_stack([self.X, *added.values()]), features=features)

    def in_hashed_order(self, seed: int) -> Self:
        """Order the columns by a seeded hash of their names, so that no tie is won by place in the file."""
        hashes = self._catalogue.hashes(seed)
        return self if np.all(hashes[:-1] <= hashes[1:]) else self.columns(np.argsort(hashes))

    def noting(self, *findings: Finding) -> Self:
        """The same table with more findings."""
        return replace(self, origin=replace(self.origin, findings=self.origin.findings + findings))

    def __repr__(self) -> str:
        sizes = dict(zip(self.classes, self.class_sizes.tolist(), strict=True))
        return (
            f"Dataset({self.origin.name!r}: {self.n_samples} samples x {self.n_features} features, {sizes})"
        )
