"""Lines of delimited text as records, free of their separator and quotes."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple, TypeVar

from markersift.errors import InputError
from markersift.io.names import tidy

UNIT = "\x1f"
_BLANK = UNIT + " \t\xa0\x00\x1a"
_QUOTED = re.compile(r'"[^"]*"')
_NOT_A_DECIMAL_COMMA = re.compile(r"(?<!\d),|,(?!\d)|,\d+[,.]")
_DECIMAL_COMMA = re.compile(r"-?\d+(,\d+)?")
_Item = TypeVar("_Item")


class Record(NamedTuple):
    """A row's cells joined by `UNIT`: one string, since a wide table has millions of cells."""

    line: int
    text: str

    @property
    def width(self) -> int:
        return self.text.count(UNIT) + 1

    @property
    def is_blank(self) -> bool:
        return not self.text.lstrip(_BLANK)

    def cells(self, most: int | None = None) -> list[str]:
        return [tidy(cell) for cell in self.text.split(UNIT, most or -1)[:most]]


def peek(items: Iterable[_Item], most: int = 200) -> tuple[list[_Item], Iterator[_Item]]:
    """The first lines or records, fewer if they are long, and an iterator that still yields them all."""
    items, head, size = iter(items), [], 0
    for item in items:
        head.append(item)
        size += len(item.text if isinstance(item, Record) else str(item))
        if len(head) >= most or (size > 2**19 and len(head) >= 8) or size > 2**26:
            break
    return head, chain(head, items)


def usual(counts: list[int]) -> int:
    """The commonest count in the later rows, where titles cannot outvote the table."""
    tally = Counter(counts[len(counts) // 2 :])
    return max(tally, key=lambda count: (tally[count], count))


def find_separator(head: list[str]) -> str:
    """The separator that cuts most lines into the same number of cells."""
    lines = [_QUOTED.sub("q", line).strip(" \n") for line in head if line.strip()]
    lines = [line for line in lines if not line.startswith(("#", "```"))] or lines
    agreement = {}
    for separator in "\t;,|":
        counts = [line.count(separator) for line in lines]
        if counts and (count := usual(counts)):
            agreement[separator] = sum(other > 0 and abs(other - count) <= 1 for other in counts)
    best = max(agreement, key=agreement.__getitem__, default=" ")
    if best == "," and all(" " in line and not _NOT_A_DECIMAL_COMMA.search(line) for line in lines):
        return " "
    is_one_column = {
        " ": not lines or not usual([line.count(" ") for line in lines]),
        ",": bool(lines) and "," not in lines[0] and all(map(_DECIMAL_COMMA.fullmatch, lines[1:])),
    }
    return "\t" if is_one_column.get(best) else best


def split_records(lines: Iterable[str], separator: str, first_line: int = 1) -> Iterator[Record]:
    """A record for each row that is not blank."""
    rest = enumerate(lines, first_line)
    for number, line in rest:
        line = " ".join(line.split()) if separator == " " else line.rstrip("\n")
        text = _unquote(line, separator, number, rest) if '"' in line else line.replace(separator, UNIT)
        record = Record(number, text)
        if not record.is_blank:
            yield record


def _unquote(line: str, separator: str, number: int, later: Iterator[tuple[int, str]]) -> str:
    # R quotes only the names, so the numbers after the last quote can skip the slower csv module.
    end = line.find(separator, line.rfind('"'))
    is_closed = line.count('"') % 2 == 0 or line.startswith("#")
    quoted, rest = (line[:end], line[end:]) if is_closed and end > 0 else (line, "")
    source = [quoted] if is_closed else chain([line + "\n"], (text for _, text in later))
    try:
        cells = next(csv.reader(source, delimiter=separator, skipinitialspace=True))
    except csv.Error:
        raise InputError(f"Line {number} opens a quote that is never closed. Close or remove it.") from None
    return UNIT.join(cells) + rest.replace(separator, UNIT)


def delimited_records(lines: Iterable[str]) -> tuple[Iterator[Record], str]:
    """The records of a text whose separator is not known, and that separator."""
    head, lines = peek(lines)
    if any(line.count("\x00") > len(line) / 4 for line in head[:1]):
        raise InputError("This is binary data or UTF-16 text. For the latter, give --encoding utf-16.")
    if head and (declared := re.fullmatch(r'"?sep=(.)"?\s*', head[0])):
        next(lines)
        return split_records(lines, declared[1], first_line=2), declared[1]
    separator = find_separator(head)
    return split_records(lines, separator), separator
