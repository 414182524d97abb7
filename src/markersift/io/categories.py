"""Categorical features as numbers.

A feature's name carries its coding, as in `sex [female|male]` for 0 and 1. A signature stores names, so a
new file is coded as the training table was, whichever levels it happens to hold.
"""

import re

import numpy as np
import pandas as pd

from markersift.arrays import Floats, Names
from markersift.errors import InputError, listing
from markersift.io.names import commonest_spellings, spelling_key
from markersift.io.vocabulary import UNKNOWN_MARKS

MOST_LEVELS = 30
_CODED = re.compile(r"(.*?) \[(.*\|.*)\]")


def column_of(feature: str) -> str:
    """The column that a feature is read from."""
    match = _CODED.fullmatch(feature) if feature.endswith("]") else None
    return match[1] if match else feature


def coded_name(column: str, strings: Names, declared: tuple[str, ...]) -> str | None:
    """The name of the feature, with the levels in their declared order or sorted; None if there are too many."""
    seen = commonest_spellings(_level(cell) for cell in strings if cell.casefold() not in UNKNOWN_MARKS)
    spellings = {spelling_key(level): level for level in map(_level, declared)}
    levels = [*spellings.values(), *(seen[name] for name in sorted(seen) if name not in spellings)]
    return (
        f"{column} [{'|'.join([*levels, ''][: max(2, len(levels))])}]" if len(levels) <= MOST_LEVELS else None
    )


def codes(feature: str, strings: Names, samples: Names) -> Floats:
    """Each cell's position among the levels in the feature's name."""
    levels = feature[len(column_of(feature)) + 2 : -1].split("|")
    cells = [spelling_key(_level(cell)) for cell in strings]
    positions = pd.Index([spelling_key(level) for level in levels]).get_indexer(cells)
    known = np.array([cell.casefold() not in UNKNOWN_MARKS for cell in strings])
    if len(strange := np.flatnonzero(known & (positions < 0))):
        raise InputError(
            f"In row {samples[strange[0]]!r}, column {column_of(feature)!r} holds {strings[strange[0]]!r}. "
            f"Write one of {listing(levels)}, or leave the cell empty."
        )
    return np.where(known, positions, np.nan)


def _level(cell: str) -> str:
    return cell.replace("|", "/")
