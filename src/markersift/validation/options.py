"""What a user can say about other cohorts, other platforms and known markers."""

from dataclasses import dataclass
from typing import Literal

from markersift.errors import require_choices


@dataclass(frozen=True, kw_only=True)
class Knowledge:
    """What is known of the features from elsewhere.

    Parameters
    ----------
    evidence
        A list or table of known markers, or a second signature, to compare the panel with.
    aliases
        Other names for features: miRBase's aliases.txt, or any table of two columns such as probe and gene.
    """

    evidence: str | None = None
    aliases: str | None = None


@dataclass(frozen=True, kw_only=True)
class Target:
    """Where the signature is to be used.

    Parameters
    ----------
    platform
        Choose only among the features that this list of names, or table from the target platform, has.
    """

    platform: str | None = None


@dataclass(frozen=True, kw_only=True)
class CohortOptions:
    """How cohorts are brought to the signature.

    Parameters
    ----------
    map
        A cohort's class and the signature's name for it, as Tumor=tumour. "QC=" leaves a class unscored, and
        "NAME:1=tumour" applies to one cohort.
    transfer
        How values reach the training scale. "auto" chooses for each cohort, without its labels.
    cohort_samples
        A sample sheet for each cohort, in their order; "none" for one that needs no sheet.
    cohort_labels
        The column of classes for each cohort, in their order; "none" for the default.
    """

    map: tuple[str, ...] = ()
    transfer: Literal["auto", "none", "rescale", "standardise"] = "auto"
    cohort_samples: tuple[str, ...] = ()
    cohort_labels: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        require_choices(self)
