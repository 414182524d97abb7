"""The locked model on values that have been brought to its scale. No labels come this far."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from markersift.arrays import Floats, Ints, Mask, Names
from markersift.errors import listing
from markersift.signature.locked import Signature
from markersift.validation.alignment import Aligned, filled, missing_cost
from markersift.validation.resemblance import UNLIKE, row_flags
from markersift.validation.transfer import Transfer


@dataclass(frozen=True, eq=False)
class Calls:
    """Each sample's z-scores, probabilities, class and flag."""

    signature: Signature
    Z: Floats
    probabilities: Floats
    classes: Ints
    flags: Names

    @classmethod
    def of(cls, signature: Signature, values: Floats, absent: Mask) -> Self:
        Z = signature.scaling.standardised(filled(signature, values, absent))
        probabilities = signature.classifier.probabilities(Z)
        return cls(signature, Z, probabilities, signature.calls(probabilities), row_flags(signature, values))

    @classmethod
    def after(cls, aligned: Aligned, moved: Transfer) -> Self:
        """A doubt about the cohort is a doubt about each of its rows."""
        calls = cls.of(aligned.signature, moved.values, unusable(aligned, moved))
        if moved.doubt:
            calls.flags[calls.flags == ""] = UNLIKE
        return calls

    def to_frame(self, samples: Names) -> pd.DataFrame:
        names = self.signature.classes
        return pd.DataFrame(
            {
                "sample": samples,
                "predicted": np.array(names, object)[self.classes],
                **{f"p_{name}": self.probabilities[:, k] for k, name in enumerate(names)},
                "flag": self.flags,
            }
        )


def loss_of_markers(aligned: Aligned, lost: Mask) -> str:
    """What to tell the user about markers that had to be filled in, after the table's name."""
    signature = aligned.signature
    panel = np.array(signature.panel)
    faults = {"lacks {}": aligned.absent, "has no or nearly constant values of {}": lost & ~aligned.absent}
    return (
        " and ".join(fault.format(listing(panel[which])) for fault, which in faults.items() if which.any())
        + ". They were predicted from the other markers, at a cost of about "
        f"{missing_cost(signature, lost):.3f} in balanced accuracy."
    )


def unusable(aligned: Aligned, moved: Transfer) -> Mask:
    """The markers that the cohort lacks, never measured, or holds at one value that cannot be standardised."""
    return np.asarray(np.isnan(moved.values[:, : len(aligned.signature.panel)]).all(axis=0))
