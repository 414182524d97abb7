"""Everything that decides how a signature is fitted."""

import zlib
from dataclasses import dataclass, field, replace
from typing import Literal, Self, TypeAlias

import numpy as np

from markersift.errors import InputError, require_at_least, require_choices

Method: TypeAlias = Literal[
    "auto",
    "ensemble",
    "refs",
    "svm-rfe",
    "f-test",
    "lasso",
    "elastic-net",
    "rfe",
    "random-forest",
    "mrmr",
    "random",
]
ClassifierName: TypeAlias = Literal["logistic", "lda", "rbf"]


@dataclass(frozen=True, kw_only=True)
class Selection:
    """How features are ranked.

    Parameters
    ----------
    method
        The selection method: "auto" by default.
    exclude
        Features that may not be chosen.
    log
        Whether to take log2 of the values. "auto" does so for counts and raw intensities.
    normalise
        "cpm" turns each sample's raw counts into counts per million.
    reference
        Features whose mean is subtracted from each sample, as for qPCR.
    seed
        Seed of the folds and of every learner.
    trees
        ensemble, refs, random-forest: trees in each forest, and rounds of boosting (300).
    top
        ensemble, refs: how many features each classifier votes for. 100, or fewer on a narrow table.
    classifiers
        ensemble, refs: the classifiers that vote. All eight by default.
    step
        svm-rfe: features to drop at each step, or the fraction if below 1.
    halve_above
        svm-rfe: drop half of the features while more than this many remain.
    cost
        svm-rfe: a fixed C, instead of tuning it at every step.
    internal_folds
        svm-rfe: folds whose weights are pooled at each step (10); 0 gives Guyon's method.
    """

    method: Method = "auto"
    exclude: tuple[str, ...] = ()
    log: Literal["auto", "yes", "no"] = "auto"
    normalise: Literal["none", "cpm"] = "none"
    reference: tuple[str, ...] = ()
    seed: int = 0
    trees: int = 300
    top: int | None = None
    classifiers: tuple[str, ...] = ()
    step: float | None = None
    halve_above: int | None = None
    cost: float | None = None
    internal_folds: int = 10


@dataclass(frozen=True, kw_only=True)
class Sizing:
    """How a ranking becomes a panel.

    Parameters
    ----------
    size
        Markers in the panel. By default the inner loop chooses.
    max_size
        The largest panel to consider: 30, or four a class up to 100.
    one_se
        Take the smallest panel within one standard error of the best.
    include
        Features or sample annotations that are always in the panel, and count toward its size.
    rank_folds
        The method's own folds, which are also the inner loop: a number, or "loo". 10 for
        ensemble and refs, otherwise 3.
    """

    size: int | None = None
    max_size: int | None = None
    one_se: bool = False
    include: tuple[str, ...] = ()
    rank_folds: int | Literal["loo"] | None = None


@dataclass(frozen=True, kw_only=True)
class Modelling:
    """How a panel becomes a model.

    Parameters
    ----------
    classifier
        The final classifier. "auto" leaves it to the method.
    prior
        Whether probabilities assume equally likely classes, or this table's proportions.
    positive
        With two classes, the one to detect. Never a normal or control class by default.
    sensitivity
        With two classes, set the decision threshold for this sensitivity.
    specificity
        With two classes, set the decision threshold for this specificity.
    portable
        Build the model on ranks within each sample, so that it carries over to other platforms.
    """

    classifier: ClassifierName | Literal["auto"] = "auto"
    prior: Literal["balanced", "observed"] = "balanced"
    positive: str | None = None
    sensitivity: float | None = None
    specificity: float | None = None
    portable: bool = False


@dataclass(frozen=True, kw_only=True)
class Recipe(Selection, Sizing, Modelling):
    """The procedure that is evaluated and then shipped, with its seed.

    Attributes
    ----------
    panel : tuple of str
        A given list, which takes the place of selection.
    covariates : tuple of str
        Columns that are not measurements, such as age, and so are neither normalised nor logged.
    levels : dict
        The categories of each annotation that `include` names.
    calibrate : bool
        False skips the inner loop where only the probabilities would need it.
    by_cohort : bool
        Whether each batch was standardised with its own labels, which a held-out batch must then shed.
    stream : tuple
        The place of this fit among the repeats and folds, which gives it random numbers of its own.
    """

    panel: tuple[str, ...] = ()
    covariates: tuple[str, ...] = ()
    levels: dict[str, list[str]] = field(default_factory=dict)
    calibrate: bool = True
    by_cohort: bool = False
    stream: tuple[int | str, ...] = ()

    def __post_init__(self) -> None:
        require_choices(self)
        require_at_least(self, seed=0, trees=1, top=1, halve_above=1, internal_folds=0, rank_folds=2)
        require_at_least(self, size=max(1, len(self.include)), max_size=max(1, len(self.include)))
        for name in ("step", "cost"):
            if (value := getattr(self, name)) is not None and not 0 < value < np.inf:
                raise InputError(f"--{name} is {value}. Give a number above 0.")
        for name in ("sensitivity", "specificity"):
            if (value := getattr(self, name)) is not None and not 0 < value < 1:
                raise InputError(f"--{name} is {value}. Give a fraction between 0 and 1, such as 0.9.")
        if self.sensitivity and self.specificity:
            raise InputError("One threshold cannot set both --sensitivity and --specificity. Give one.")
        if self.size and self.max_size and self.size > self.max_size:
            raise InputError(f"--size {self.size} is above --max-size {self.max_size}. Give one of them.")
        if self.portable and self.classifier not in ("auto", "lda"):
            raise InputError("--portable has a classifier of its own, a form of lda. Leave --classifier out.")
        if self.reference and self.normalise != "none":
            raise InputError("--normalise and --reference are two ways to normalise. Give one.")

    @property
    def inner_folds(self) -> int | Literal["loo"]:
        """The method's own folds inside an outer fold. Beyond the ensemble's ten, more than three gain nothing."""
        return self.rank_folds or (10 if self.method in ("ensemble", "refs") else 3)

    def largest_size(self, n_classes: int) -> int:
        """How far down a ranking the panel, or the curve of accuracy against size, may reach."""
        default = max(30, min(100, 4 * n_classes), self.size or 0, len(self.include))
        return len({*self.panel, *self.include}) if self.panel else self.max_size or default

    def at(self, *place: int | str) -> Self:
        """The same recipe with the random numbers of a repeat, fold or permutation."""
        return replace(self, stream=self.stream + place)

    def seed_for(self, *purpose: int | str) -> int:
        """A 31-bit seed that depends on the user's seed, the place and the purpose, and on nothing else."""
        words = [zlib.crc32(str(part).encode()) for part in self.stream + purpose]
        return int(np.random.SeedSequence(self.seed, spawn_key=words).generate_state(1)[0] >> 1)
