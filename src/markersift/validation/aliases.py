"""Files that give features other names."""

import re
from collections import defaultdict
from pathlib import Path
from typing import TypeAlias

from markersift import io
from markersift.errors import InputError

Aliases: TypeAlias = dict[str, list[str]]
_ACCESSION = re.compile(r"MI(MAT)?\d{7}")


def read_aliases(path: str | Path | None) -> Aliases:
    """Each name's other names, from miRBase's aliases.txt or a table of two columns."""
    if path is None:
        return {}
    table = io.read_strings(path, header=False)
    if table.shape[1] < 2:
        raise InputError(
            f"{path} has one column. Give --aliases a table of two, such as probe and gene, or miRBase's aliases.txt."
        )
    rows = [
        [first, *filter(None, re.split(r"\s*(?:;|///)\s*", second))]
        for first, second in table.iloc[:, :2].to_numpy().tolist()
        if first
    ]
    if rows and all(_ACCESSION.fullmatch(row[0]) for row in rows):
        rows = _latest_uses(rows)
    aliases: Aliases = defaultdict(list)
    for row in rows:
        # A probe for two genes does not make them each other's alias; an accession does.
        for name in row:
            others = row if name == row[0] or _ACCESSION.fullmatch(row[0]) else row[:1]
            aliases[name] += [other for other in others if other != name]
    return dict(aliases)


def _latest_uses(rows: list[list[str]]) -> list[list[str]]:
    """miRBase lists names oldest first, and has moved some between sequences. Each stays with its last."""
    newest: dict[str, int] = {}
    for row in rows:
        for age, name in enumerate(reversed(row)):
            newest[name] = min(age, newest.get(name, age))
    return [[name for age, name in enumerate(reversed(row)) if newest[name] == age][::-1] for row in rows]
