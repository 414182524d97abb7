"""A panel against what is already known: a list of markers, a database export, or another signature."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from markersift import io
from markersift.arrays import Floats
from markersift.errors import InputError, listing
from markersift.signature.locked import Signature
from markersift.validation.aliases import Aliases
from markersift.validation.matching import Match, match_names

_MOST_DETAILS = 5
_PROBED_NAMES = 500


@dataclass(frozen=True, eq=False)
class Literature:
    """The features on offer that a file lists.

    Attributes
    ----------
    entries : DataFrame
        The file's other columns, indexed by the listed name.
    listed : dict
        For each feature that is listed, the matches that lead to it.
    """

    source: str
    entries: pd.DataFrame
    measured: frozenset[str]
    listed: dict[str, list[Match]]
    signature: Signature | None = None

    @classmethod
    def read(cls, path: str, features: list[str], abundance: Floats, aliases: Aliases) -> Self:
        file = Path(path)
        signature = Signature.load(file) if file.is_dir() or file.suffix.lower() == ".json" else None
        entries = (
            pd.DataFrame(index=signature.panel) if signature else _entries(file, features, abundance, aliases)
        )
        listed = defaultdict(list)
        for match in match_names(entries.index.unique().tolist(), features, abundance, aliases):
            # Where a name could be any of several probes or loci, each of them is the known marker.
            for j in match.columns if match.status == "ambiguous" else match.columns[:1]:
                listed[features[j]].append(match)
        if not listed:
            raise InputError(
                f"None of the names in {file.name}, such as {listing(entries.index[:3])}, is among the measured "
                f"features, such as {listing(features[:3])}. Give --aliases to link the two kinds of name."
            )
        return cls(file.name, entries, frozenset(features), dict(listed), signature)

    @property
    def key(self) -> str:
        """Differs whenever a comparison could."""
        return repr(
            (self.source, self.entries.to_csv(), self.listed, self.signature and self.signature.model_dump())
        )

    def compare(self, signature: Signature, names: list[str]) -> tuple[dict[str, Any], pd.DataFrame]:
        """The overlap test, and a row for each marker. `names` are the markers' among the features."""
        from scipy.stats import hypergeom  # Slow to import, and most runs have no --evidence.

        found = {
            marker: self.listed.get(name, []) for marker, name in zip(signature.panel, names, strict=True)
        }
        drawn = set(names) & self.measured
        n_overlap, n_measured, n_known = len(drawn & self.listed.keys()), len(self.measured), len(self.listed)
        summary = {
            "source": self.source,
            "kind": "signature" if self.signature else "list",
            "n_listed": self.entries.index.nunique(),
            "n_measured": n_measured,
            "n_known": n_known,
            "n_panel": len(drawn),
            "n_overlap": n_overlap,
            "overlap": [marker for marker, matches in found.items() if matches],
            "expected": len(drawn) * n_known / n_measured,
            "p": float(hypergeom.sf(n_overlap - 1, n_measured, n_known, len(drawn))),
            "same_direction": self._same_direction(signature, found),
        }
        return summary, pd.DataFrame([self._row(marker, matches) for marker, matches in found.items()])

    def _row(self, marker: str, matches: list[Match]) -> dict[str, Any]:
        entries = self.entries.loc[[match.feature for match in matches]]
        cells = {title: [cell for cell in column.unique() if cell] for title, column in entries.items()}
        details = [
            f"{title}: {', '.join(own[:_MOST_DETAILS])}{', ...' if own[_MOST_DETAILS:] else ''}"
            for title, own in cells.items()
            if own
        ]
        return {
            "feature": marker,
            "known": bool(matches),
            "listed_as": "; ".join(match.feature for match in matches),
            "status": matches[0].status if matches else "missing",
            "entries": len(entries),
            "details": "; ".join(details),
        }

    def _same_direction(self, signature: Signature, found: dict[str, list[Match]]) -> list[str] | None:
        other = self.signature
        if not (other and other.profile and signature.profile and other.classes == signature.classes):
            return None
        ours, theirs = np.array(signature.profile.means), np.array(other.profile.means)
        ours -= ours.mean(axis=0)
        return [
            marker
            for j, (marker, matches) in enumerate(found.items())
            if matches and ours[:, j] @ theirs[:, other.panel.index(matches[0].feature)] > 0
        ]


def _entries(file: Path, features: list[str], abundance: Floats, aliases: Aliases) -> pd.DataFrame:
    """The table, indexed by whichever of its columns holds the most names of features."""
    table = io.read_strings(file, header=False)
    if table.shape[1] <= 1:
        return pd.DataFrame(index=io.read_names(file))

    def known(cells: list[str]) -> set[str]:
        return {match.feature for match in match_names(cells, features, abundance, aliases) if match.columns}

    if known(table.iloc[0].tolist()):
        table.columns = [f"column {k + 1}" for k in range(table.shape[1])]
    else:
        table = io.read_strings(file)
    probes = {title: column.unique()[:_PROBED_NAMES].tolist() for title, column in table.items()}
    hits = known([cell for cells in probes.values() for cell in cells])
    title = max(probes, key=lambda title: len(hits.intersection(probes[title])))
    return table[table[title] != ""].set_index(title)
