"""miRNA names, as miRBase and the array makers have written them over the years."""

import re
from typing import NamedTuple

import numpy as np

from markersift.arrays import Floats, Names

_NAME = re.compile(
    r"""(?P<hairpin>hp[-_.])?(?:v\d+_)?
    (?:(?P<species>[a-z]{3,5}\d?)[-_. ])??
    (?:mir(?=let))?(?P<family>mir|let|lin)[-_. ]?(?P<stem>(?:[a-z]{1,4}-?)?\d+[a-z]{0,3}?)
    (?:(?:[-_.]|(?<=[a-z]))(?P<locus>\d{1,2})(?![\dp]))?
    (?:[-_.](?P<arm>[35])p)?
    (?P<star>[*#.]|[-_.]star)?
    (?:\(\d+\)|[-_.]\d{6,7}(?:_mat|_mir)?|(?:_[xs])?_(?:st|at))?""",
    re.IGNORECASE | re.VERBOSE,
)
_SEPARATOR = re.compile(r"\s*(?:/+|[+;,|])\s*")


class MiRNA(NamedTuple):
    """`form` is "precursor", "hairpin" (a probe for the loop), "mature" (unstarred), "star", "5p" or "3p"."""

    species: str
    stem: str
    locus: str
    form: str


def parse(name: str) -> MiRNA | None:
    """None for a name that is not one miRNA's. The species and the locus are empty if it gives none."""
    if not (found := _NAME.fullmatch(name)):
        return None
    family = found["family"]
    if found["arm"]:
        form = f"{found['arm']}p"
    elif found["star"]:
        form = "star"
    elif found["hairpin"]:
        form = "hairpin"
    else:
        form = "precursor" if family == "mir" or found["locus"] else "mature"
    stem = f"{family}-{found['stem']}".lower()
    return MiRNA((found["species"] or "").lower(), stem, found["locus"] or "", form)


def members(name: str) -> list[str]:
    """The names within a merged one, such as `hsa-miR-199a-3p/199b-3p` or `DDR1 /// MIR4640`."""
    first, *rest = _SEPARATOR.split(name)
    if not (head := _NAME.fullmatch(first)):
        # In a lipid such as PC(16:0/18:1), a slash or a comma is part of one name.
        return [part for part in re.split(r"\s*(?:///|[;|])\s*", name) if part]
    prefix, number = first[: head.start("stem")], re.sub(r"\D+$", "", head["stem"])
    full = [first]
    for part in filter(None, rest):
        if other := parse(part):
            full.append(part if other.species or not head["species"] else f"{head['species']}-{part}")
        else:
            full.append(prefix + (part if part[0].isdigit() else number + part))
    return full


def minor_arms(features: Names, abundance: Floats) -> set[str]:
    """The mature miRNAs whose other arm is also measured, and is the more abundant."""
    arms = [
        (name, parse(name), level) for name, level in zip(features, abundance, strict=True) if "p" in name
    ]
    named = [(name, own, level) for name, own, level in arms if own and own.form in ("5p", "3p")]
    top: dict[tuple[str, str], float] = {}
    for _, own, level in named:
        top[own.species, own.stem] = max(level, top.get((own.species, own.stem), -np.inf))
    return {name for name, own, level in named if level < top[own.species, own.stem]}
