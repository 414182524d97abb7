"""Everything that decides how a signature is fitted."""

import zlib
from dataclasses import dataclass, replace
from typing import Literal, Self, TypeAlias

import numpy as np

from markersift.splits import Folds

Method: TypeAlias = Literal[
    "auto", "ensemble", "refs", "svm-rfe", "f-test", "lasso", "elastic-net", "rfe", "random-forest", "mrmr"
]


@dataclass(frozen=True)
class Recipe:
    """The procedure that is evaluated and then shipped, with its seed."""

    method: Method = "auto"
    rank_folds: Folds | None = None
    size: int | None = None
    max_size: int | None = None
    log: Literal["auto", "yes", "no"] = "auto"
    prior: Literal["balanced", "observed"] = "balanced"
    seed: int = 0
    # ensemble and refs
    trees: int = 300
    top: int | None = None
    classifiers: tuple[str, ...] = ()
    # svm-rfe
    step: float | None = None
    halve_above: int | None = None
    cost: float | None = None
    internal_folds: int = 10
    # The place of this fit among the repeats and folds, which gives it random numbers of its own.
    stream: tuple[int | str, ...] = ()

    def at(self, *place: int | str) -> Self:
        """The same recipe with the random numbers of a repeat, fold or permutation."""
        return replace(self, stream=self.stream + place)

    def seed_for(self, *purpose: int | str) -> int:
        """A 31-bit seed that depends on the user's seed, the place and the purpose, and on nothing else."""
        words = [zlib.crc32(str(part).encode()) for part in self.stream + purpose]
        return int(np.random.SeedSequence(self.seed, spawn_key=words).generate_state(1)[0] >> 1)
