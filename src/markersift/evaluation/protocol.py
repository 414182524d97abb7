"""The outer loop's options."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from markersift.errors import require_at_least, require_choices

if TYPE_CHECKING:
    from markersift.dataset import Dataset


@dataclass(frozen=True, kw_only=True)
class Protocol:
    """How a recipe is evaluated.

    Parameters
    ----------
    folds
        Outer folds: a number (5), "loo" to leave one patient out, or "batch" to leave one batch or cohort out.
    repeats
        Times to repeat the outer loop on new folds: 3, or 1 on a large table.
    permutations
        Run the whole procedure on up to this many shuffles of the labels.
    skip_all_features
        Leave out the all-features half of the table of eight classifiers.
    """

    folds: int | Literal["loo", "batch"] = 5
    repeats: int | None = None
    permutations: int = 0
    skip_all_features: bool = False

    def __post_init__(self) -> None:
        require_choices(self)
        require_at_least(self, folds=2, repeats=1, permutations=0)

    def repeats_on(self, data: "Dataset") -> int:
        if not isinstance(self.folds, int):
            return 1
        return self.repeats or (3 if data.n_samples <= 500 and data.X.size <= 5_000_000 else 1)
