"""One cohort: predicted without its labels, then scored with them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from markersift.arrays import Floats, Ints, Mask
from markersift.dataset import UNLABELLED, Dataset
from markersift.errors import InputError, listing
from markersift.signature.locked import Signature
from markersift.stats.intervals import Interval
from markersift.stats.metrics import Scored
from markersift.validation.aliases import Aliases
from markersift.validation.alignment import MOST_MISSING, Aligned
from markersift.validation.scoring import Calls, unusable
from markersift.validation.transfer import Transfer, transfer


@dataclass(frozen=True, eq=False)
class Validation:
    """A signature on one cohort. `y` indexes the signature's classes."""

    data: Dataset
    y: Ints
    aligned: Aligned
    transfer: Transfer
    calls: Calls

    @classmethod
    def of(cls, signature: Signature, data: Dataset, y: Ints, aliases: Aliases, wanted: str) -> Self:
        aligned = Aligned.by_rules(signature, data, aliases)
        try:
            moved = transfer(aligned, wanted)
        except InputError as error:
            raise InputError(f"{data.origin.name}: {error}") from error
        panel = aligned.X[:, : len(signature.panel)]
        blank = unusable(aligned, moved) & ~(np.fmax.reduce(panel) > np.fmin.reduce(panel))
        if blank.mean() > MOST_MISSING:
            raise InputError(
                f"In {data.origin.name}, over half of the markers are missing, empty or constant: "
                f"{listing(np.array(signature.panel)[blank])}. Run `discover --platform` with a list of the "
                "features that it does measure."
            )
        return cls(data, y, aligned, moved, Calls.after(aligned, moved))

    @property
    def labelled(self) -> Mask:
        return self.y != UNLABELLED

    @cached_property
    def scored(self) -> Scored:
        rows, calls = self.labelled, self.calls
        y, groups = self.y[rows], self.data.groups[rows]
        return Scored(y, calls.classes[rows], calls.probabilities[rows], groups, 0 * y, inflation=1)

    @cached_property
    def present(self) -> dict[int, str]:
        """The signature's classes that the cohort has."""
        return {k: self.aligned.signature.classes[k] for k in np.unique(self.scored.y).tolist()}

    @property
    def was_split(self) -> bool:
        """Whether one class was standardised as if it were several, which makes its recall meaningless."""
        return self.transfer.route == "standardise" and len(self.present) == 1

    @cached_property
    def metrics(self) -> dict[str, Interval]:
        """One class has no specificity and no AUC, and so gives its recall alone."""
        signature = self.aligned.signature
        if len(self.present) == 1:
            return {"recall": self.scored.for_class(*self.present)["sensitivity"]}
        return self.scored.metrics(
            None if signature.positive is None else signature.classes.index(signature.positive)
        )

    @property
    def marker_values(self) -> tuple[Floats, Ints]:
        """The labelled samples' values of the panel, with nothing filled in, and their classes."""
        return self.transfer.measured[self.labelled, : len(self.aligned.signature.panel)], self.scored.y
