"""Telling numbers from missing values and text, a block of cells at a time.

Table readers pay for each column, which makes them slow on wide tables. Here a block of rows is one flat
Arrow array, so the cost is the same for any shape.
"""

import re
from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from markersift.arrays import Floats, Ints, Mask, Names
from markersift.errors import InputError
from markersift.io.names import tidy
from markersift.io.request import Request

_UNSIGNED = r"(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?"
_NUMBER = re.compile(rf"[-+]?({_UNSIGNED}|(?i:inf|infinity))", re.ASCII)
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}([, ']\d{3})+(\.\d*)?", re.ASCII)
_OPEN_TO_DOUBT = re.compile(r"-?[1-9]\d{0,2}[.,]\d{3}")
_DRESSED_NUMBER = re.compile(
    r"[<>(\u2212\u2013+-]? ?(\d+|\d{1,3}([.,' ]\d{3})+)([.,]\d+)?([eE][-+\u2212]?\d+)? ?[%)-]?"
)
_SWAP_MARKS = str.maketrans(",.", ".,")
_STARTS = frozenset("0123456789+-\u2212.,iI")
# The least length of a number that starts with each byte.
_LEAST_LENGTH = np.full(256, 2**31 - 1, np.int32)
_LEAST_LENGTH[list(b"0123456789")], _LEAST_LENGTH[list(b"-.")] = 1, 2


def looks_numeric(cell: str) -> bool:
    """Whether a cell is a number under either decimal mark."""
    return bool(_NUMBER.fullmatch(cell.replace(",", ".")))


def is_dressed_number(cell: str) -> bool:
    """Whether a text cell was meant as a number, as are 1,234.5, <0.1 and 12%."""
    return bool(_DRESSED_NUMBER.fullmatch(cell))


def find_decimal(rows: list[list[str]], separator: str) -> str:
    """The decimal mark that some rows show. 1,234 shows nothing, since it may be a thousand."""
    marked = [cell for row in rows for cell in row if ("," in cell or "." in cell) and looks_numeric(cell)]
    certain = Counter("," in cell for cell in marked if not _OPEN_TO_DOUBT.fullmatch(cell))
    if certain:
        return "," if certain[True] > certain[False] else "."
    if any("," in cell for cell in marked):
        return "," if separator == ";" and not _mixes_counts(rows, marked) else "."
    if separator != "," and _mixes_counts(rows, marked):
        raise InputError(
            f"The point in {marked[0]!r} may mark decimals or thousands. "
            "Give --decimal . for decimals or --decimal , for thousands."
        )
    return "."


def _mixes_counts(rows: list[list[str]], marked: list[str]) -> bool:
    """Whether a column has both 512 and 1.024, as counts do when written with a mark for thousands."""
    doubtful = set(marked)
    return any(
        not doubtful.isdisjoint(column) and any(cell.isdigit() and 1 < len(cell) < 4 for cell in column)
        for column in zip(*rows, strict=True)
    )


@dataclass
class CellParser:
    """Parses blocks of cells, and counts the marks that it took for missing values."""

    request: Request
    decimal: str = "."
    marks: Counter[str] = field(default_factory=Counter)

    def parse(self, cells: pa.Array, verbatim: Mask) -> tuple[Floats, Ints, Names, Mask]:
        """Numbers for all cells; then the position, the text and the textness of those kept as written."""
        values, is_plain = self._plain_numbers(cells, ~verbatim)
        others = np.flatnonzero(~is_plain)
        encoded = cells.take(others).dictionary_encode()
        words = np.array([tidy(word) for word in encoded.dictionary.to_pylist()], object)
        codes = encoded.indices.to_numpy()
        marks = self.request.missing_marks
        is_mark = np.array([word.casefold() in marks for word in words], bool)
        numbers = np.array([self._number(word) if word[:1] in _STARTS else np.nan for word in words], float)
        numbers[is_mark] = np.nan
        values[others] = numbers[codes]
        counts = np.bincount(codes[~verbatim[others]], minlength=len(words))
        self.marks.update(dict(zip(words[is_mark], counts[is_mark].tolist(), strict=True)))
        is_text = (np.isnan(numbers) & ~is_mark)[codes]
        kept = is_text | verbatim[others]
        return values, others[kept], words[codes[kept]], is_text[kept]

    def report(self) -> None:
        unusual = {
            mark: n for mark, n in self.marks.items() if n and mark not in ("", "NA", "NaN", "nan", "?")
        }
        if unusual:
            counts = ", ".join(f"{mark!r} ({count:,})" for mark, count in unusual.items())
            self.request.note("missing-marks", f"Read as missing values: {counts}.")
        if self.decimal == ",":
            self.request.note("decimal", "Read the comma as the decimal mark.")

    def _plain_numbers(self, cells: pa.Array, allowed: Mask) -> tuple[Floats, Mask]:
        """Convert the cells that start like a number, which in most tables is nearly all."""
        _, offsets, data = cells.buffers()
        if data is None or not data.size:
            return np.full(len(cells), np.nan), np.zeros(len(cells), bool)
        if self.decimal == ",":
            data = pa.py_buffer(data.to_pybytes().translate(bytes.maketrans(b",.", b".,")))
        bounds, characters = np.frombuffer(offsets, np.int32, len(cells) + 1), np.frombuffer(data, np.uint8)
        firsts = characters.take(bounds[:-1], mode="clip")
        is_plain = allowed & (np.diff(bounds) >= _LEAST_LENGTH.take(firsts, mode="clip"))
        if self.request.options.missing:
            is_plain &= ~_as_mask(pc.is_in(cells, pa.array(self.request.options.missing)))

        def masked() -> pa.Array:
            validity = pa.py_buffer(np.packbits(is_plain, bitorder="little"))
            return pa.Array.from_buffers(pa.string(), len(cells), [validity, offsets, data])

        try:
            numbers = masked().cast(pa.float64())
        except pa.ArrowInvalid:
            is_plain &= _as_mask(pc.match_substring_regex(masked(), f"^-?{_UNSIGNED}$"))
            numbers = masked().cast(pa.float64())
        # The caller fills in the other cells.
        return np.frombuffer(numbers.buffers()[1], np.float64, len(cells)), is_plain

    def _number(self, word: str) -> float:
        word = (word.translate(_SWAP_MARKS) if self.decimal == "," else word).replace("\u2212", "-")
        if self.request.options.decimal and _THOUSANDS.fullmatch(word):
            word = re.sub("[, ']", "", word)
        return float(word) if _NUMBER.fullmatch(word) else np.nan


def _as_mask(flags: pa.Array) -> Mask:
    return flags.fill_null(False).to_numpy(zero_copy_only=False)
