"""Finding a signature's features among another table's names."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from markersift.arrays import Floats
from markersift.dataset import Dataset
from markersift.validation import mirna
from markersift.validation.aliases import Aliases

# How surely two names mean the same thing; the surest that a table offers is taken.
_SAME, _RESPELT, _MERGED, _RELATED, _GUESSED = range(5)


@dataclass(frozen=True)
class Match:
    """The columns that could stand for a feature, the one to use first. There are none if it is missing.

    `lesser` says that the least abundant comes first, as for a star name.
    """

    feature: str
    status: Literal["exact", "rule", "alias", "ambiguous", "missing"]
    columns: tuple[int, ...] = ()
    note: str = ""
    lesser: bool = False


class _Found(NamedTuple):
    doubt: int
    columns: list[int]
    note: str
    settled: bool = False
    lesser: bool = False


def abundance_of(data: Dataset) -> Floats:
    """Each feature's mean, in which a missing value counts as the table's lowest."""
    mean = data.X.mean(axis=0)
    if (gaps := np.isnan(mean)).any():
        lowest = np.nan_to_num(np.fmin.reduce(data.X, axis=None))
        mean[gaps] = np.nan_to_num(data.X[:, gaps], nan=lowest).mean(axis=0)
    return mean


def match_names(
    wanted: Sequence[str],
    features: Sequence[str],
    abundance: Floats,
    aliases: Aliases | None = None,
    minor_arms: Collection[str] = (),
) -> list[Match]:
    """Match each wanted name to `features`, by its spelling and their abundance alone.

    `minor_arms` are wanted miRNAs known to be the lesser arm, which older releases wrote with a star.
    """
    exact = {name: j for j, name in enumerate(features)}
    if all(name in exact for name in wanted):
        return [Match(name, "exact", (exact[name],)) for name in wanted]
    aliases = aliases or {}
    own = _Index(exact.items())
    other = _Index(((alias, j) for name, j in exact.items() for alias in aliases.get(name, ())))
    matches = []
    for name in wanted:
        if name in exact:
            matches.append(Match(name, "exact", (exact[name],)))
            continue
        is_minor = name in minor_arms
        routes = [own.find(name, is_minor), other.find(name, is_minor)]
        routes += [own.find(alias, is_minor) for alias in aliases.get(name, ())]
        matches.append(_best(name, routes, abundance))
    return matches


def _best(name: str, routes: list[_Found | None], abundance: Floats) -> Match:
    """The first route is by the table's own names, and the others by alias."""
    offers = [(found.doubt, k, found) for k, found in enumerate(routes) if found]
    if not offers:
        return Match(name, "missing")
    doubt, route, found = min(offers)
    columns = tuple(sorted(set(found.columns), key=lambda j: abundance[j] if found.lesser else -abundance[j]))
    if len(columns) > 1 and not found.settled:
        note = "; ".join(filter(None, [found.note, f"the most abundant of {len(columns)} columns"]))
        return Match(name, "ambiguous", columns, note)
    return Match(
        name,
        "ambiguous" if doubt == _GUESSED else "alias" if route else "rule",
        columns,
        found.note,
        found.lesser,
    )


def _spelling(name: str) -> str:
    """The same for a name in another case, with an Ensembl version or a repeat's suffix, or mangled by R."""
    name = re.sub(r"__\d+$", "", name).casefold()
    name = re.sub(r"^(ens[a-z]*\d{6,})\.\d+$", r"\1", name)
    return re.sub(r"(?<=\w)[-_ :/](?=\w)", ".", re.sub(r"^x(?=\d)", "", name))


def _dotted(name: str) -> str:
    return re.sub(r"^x(?=[\d.])", "", re.sub(r"\W", ".", name.casefold()))


class _Index:
    """Names by their spelling, and miRNAs by their stem."""

    def __init__(self, names: Iterable[tuple[str, int]]) -> None:
        self.written: dict[str, list[int]] = defaultdict(list)
        self.spelt: dict[str, list[tuple[int, bool]]] = defaultdict(list)
        self.dotted: dict[str, list[tuple[int, str]]] = defaultdict(list)
        self.stems: dict[str, list[tuple[mirna.MiRNA, int, bool]]] = defaultdict(list)
        for name, j in names:
            self.written[name].append(j)
            parts = mirna.members(re.sub(r"__\d+$", "", name))
            for part in parts:
                if parsed := mirna.parse(part):
                    self.stems[parsed.stem].append((parsed, j, len(parts) > 1))
                else:
                    self.spelt[_spelling(part)].append((j, len(parts) > 1))
            self.dotted[_dotted(name)].append((j, name))

    def find(self, name: str, is_minor: bool) -> _Found | None:
        if name in self.written:
            return _Found(_SAME, self.written[name], "")
        parts = mirna.members(re.sub(r"__\d+$", "", name))
        offers = []
        for part in parts:
            parsed = mirna.parse(part)
            found = self._find_mirna(parsed, is_minor) if parsed else self._find_spelling(part)
            if found:
                offers.append(_as_merged(found) if len(parts) > 1 else found)
        # CD4+ and CD4- are both CD4. to R, so one of the two names must be R's own.
        mangled = [
            j
            for j, own in self.dotted.get(_dotted(name), ())
            if not (re.search(r"[^\w.]", own) and re.search(r"[^\w.]", name))
        ]
        if mangled and (len(parts) > 1 or not offers):
            return _Found(_RESPELT, mangled, "R's spelling")
        return min(offers, default=None)

    def _find_spelling(self, name: str) -> _Found | None:
        return _prefer_unmerged(_RESPELT, self.spelt.get(_spelling(name), []), "another spelling")

    def _find_mirna(self, wanted: mirna.MiRNA, is_minor: bool) -> _Found | None:
        kin, renamed = self._kin(wanted, wanted.stem), False
        if not kin:
            # miRBase adds an "a" to a name when a second member of its family is found.
            stem = wanted.stem + "a" if wanted.stem[-1].isdigit() else wanted.stem.removesuffix("a")
            kin, renamed = self._kin(wanted, stem), True
        forms: dict[str, list[tuple[int, bool]]] = defaultdict(list)
        for own, j, merged in kin:
            forms[own.form].append((j, merged))
        found = self._by_form(wanted.form, forms, is_minor)
        if found and renamed:
            return found._replace(doubt=max(found.doubt, _RELATED), note=f"{found.note}; with or without 'a'")
        return found

    def _kin(self, wanted: mirna.MiRNA, stem: str) -> list[tuple[mirna.MiRNA, int, bool]]:
        """The products of the same gene. A name without a species is human if the table has several."""
        entries = self.stems.get(stem, [])
        present = {own.species for own, _, _ in entries} - {""}
        species = wanted.species or (next(iter(present)) if len(present) == 1 else "hsa")
        return [
            entry
            for entry in entries
            if entry[0].species in (species, "")
            and (not wanted.locus or entry[0].locus in (wanted.locus, ""))
        ]

    def _by_form(self, form: str, forms: dict[str, list[tuple[int, bool]]], is_minor: bool) -> _Found | None:
        if found := _prefer_unmerged(_RESPELT, forms[form], "another spelling"):
            return found
        arms = [j for j, _ in forms["5p"] + forms["3p"]]
        both_arms = bool(forms["5p"] and forms["3p"])
        if form == "star":
            return (
                _Found(_RELATED, arms, "the less abundant arm", settled=True, lesser=True)
                if both_arms
                else None
            )
        if form in ("5p", "3p"):
            if is_minor:
                return _prefer_unmerged(_RELATED, forms["star"], "the lesser arm in training, so the star")
            note = "taken to be the main arm; miRBase's aliases would settle it"
            return _prefer_unmerged(_GUESSED, forms["mature"] or forms["precursor"], note)
        if found := _prefer_unmerged(_RELATED, forms["mature"], "its unstarred mature form"):
            return found
        if arms:
            return _Found(
                _RELATED, arms, "the more abundant arm" if both_arms else "its only arm", settled=True
            )
        return _prefer_unmerged(_RELATED, forms["precursor"] or forms["hairpin"], "its precursor")


def _prefer_unmerged(doubt: int, entries: list[tuple[int, bool]], note: str) -> _Found | None:
    if alone := [j for j, merged in entries if not merged]:
        return _Found(doubt, alone, note)
    return _as_merged(_Found(doubt, [j for j, _ in entries], note)) if entries else None


def _as_merged(found: _Found) -> _Found:
    return found._replace(doubt=max(found.doubt, _MERGED), note="part of a merged name")
