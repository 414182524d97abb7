"""Names of samples, features and columns: tidying, comparing and telling apart."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

import numpy as np
import pandas as pd

from markersift.arrays import Names
from markersift.errors import InputError, listing

_INVISIBLE = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1f\u200b\ufeff]")
_PUNCTUATION = re.compile(r"[\W_]+")


def tidy(text: str) -> str:
    """The text as it looks on screen, so that two names which look the same are the same."""
    if text.isascii() and text.isprintable():
        return text.strip()
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).split())


def as_text(value: object) -> str:
    """A cell as a user would write it: 1 for 1.0, and nothing for a missing value."""
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else str(value).removesuffix(".0")
    return "" if value is None or value is pd.NA or value is pd.NaT else tidy(str(value))


def as_names(values: Iterable[object]) -> Names:
    return np.array([tidy(value) if type(value) is str else as_text(value) for value in values], object)


def numbered(count: int, prefix: str = "", start: int = 1) -> Names:
    return np.array([f"{prefix}{i}" for i in range(start, start + count)], object)


def key(name: str) -> str:
    """What is left of a name without its letter case, spaces and punctuation."""
    return (name if name.isalnum() else _PUNCTUATION.sub("", name)).casefold()


def spelling_key(label: str) -> str:
    """What is left of a class or category without the slips of typing it."""
    folded = " ".join(unicodedata.normalize("NFKC", label).split())
    folded = re.sub(r"(?<=\d)\.0+$|(?<=\w)\.$", "", folded)
    # Case can be the whole difference between short names, as between the genotypes Aa and aa.
    return folded if len(folded) <= 2 else folded.casefold().replace("tumour", "tumor")


def commonest_spellings(labels: Iterable[str]) -> dict[str, str]:
    """The commonest spelling under each `spelling_key`."""
    counts = Counter(labels)
    by_rarity = sorted(counts, key=lambda label: (-counts[label], label), reverse=True)
    return {spelling_key(label): label for label in by_rarity}


def repeated(names: Names) -> list[str]:
    index = pd.Index(names, dtype=object)
    return list(index[index.duplicated()].unique())


def with_suffixes(names: Names) -> Names:
    """Unique names: the second of a name gets `__2`, the third `__3`."""
    later = np.flatnonzero(pd.Index(names, dtype=object).duplicated())
    if not len(later):
        return names
    unique, taken = names.copy(), set(names)
    last: dict[str, int] = {}
    for i in later:
        while unique[i] in taken:
            last[names[i]] = last.get(names[i], 1) + 1
            unique[i] = f"{names[i]}__{last[names[i]]}"
        taken.add(unique[i])
    return unique


def find(wanted: str, names: Iterable[str]) -> str | None:
    """The name that a user means: the same text, or else the only one that differs in case or punctuation."""
    names = list(names)
    if wanted in names:
        return wanted
    wanted_key = key(wanted)
    alike = [name for name in names if key(name) == wanted_key]
    if len(alike) > 1:
        raise InputError(f"{wanted!r} could be any of {listing(alike)}. Write it exactly as in the file.")
    return alike[0] if alike else None


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
