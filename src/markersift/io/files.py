"""Opening a file, whatever it is called."""

import bz2
import gzip
import hashlib
import io
import lzma
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from markersift.errors import InputError
from markersift.io import limits

# Extensions mislead: sequencing centres send tab-separated ".xls", and browsers unpack ".gz" in place.
_SIGNATURES = {
    b"\x1f\x8b": "gzip",
    b"BZh9": "bzip2",
    b"\xfd7zXZ": "xz",
    b"PK\x03\x04": "excel",
    b"\xd0\xcf\x11\xe0": "excel",
    b"PAR1": "parquet",
    b"\x89HDF": "anndata",
}
_UNPACKERS: dict[str, Any] = {"gzip": gzip.open, "bzip2": bz2.open, "xz": lzma.open}
_FORECAST_EVERY = 2**25


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Put the file's name before any complaint about it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path.name or path}: {error}") from None
    except OSError as error:
        raise InputError(f"Cannot read {str(path)!r}: {error.strerror or error}. Check the path.") from None


def kind_of(path: Path) -> str:
    """ "excel", "parquet", "anndata", a compression, or "text"."""
    if path.exists() and not path.is_file():
        raise InputError("This is not a regular file. Give the path of a saved table.")
    with path.open("rb") as file:
        start = file.read(8)
    return next((kind for signature, kind in _SIGNATURES.items() if start.startswith(signature)), "text")


def stem(path: Path) -> str:
    """The file's name without its format and compression."""
    return Path(path.stem).stem if path.suffix.lower() in (".gz", ".bz2", ".xz") else path.stem


def checksum(paths: Iterable[Path]) -> str:
    """SHA-256 of the files' bytes, one after another."""
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            hashlib.file_digest(file, lambda: digest)
    return digest.hexdigest()


def read_lines(path: Path, encoding: str) -> Iterator[str]:
    """The lines of a text file, which may be compressed."""
    unpack = _UNPACKERS.get(kind_of(path), lambda raw: raw)
    size = path.stat().st_size
    codec = "utf-8-sig" if encoding == "utf-8" else encoding
    try:
        with path.open("rb") as raw, io.TextIOWrapper(unpack(raw), codec) as text:
            n_lines = n_characters = 0
            next_forecast = _FORECAST_EVERY
            while line := text.readline(limits.MOST_LINE_CHARACTERS + 1):
                n_lines += 1
                n_characters += len(line)
                if n_characters > next_forecast or n_lines > limits.MOST_ROWS:
                    _check_size(line, n_lines, n_characters * size / raw.tell())
                    next_forecast = n_characters + _FORECAST_EVERY
                yield line
    except UnicodeError:
        raise InputError(
            f"This is not {encoding} text. If it is a text table, name its encoding, as in --encoding cp1252 "
            "(Excel's CSV) or --encoding utf-16 (Excel's Unicode text). If it is an archive, unpack it."
        ) from None
    except LookupError:
        raise InputError(f"--encoding {encoding} is not known. Try utf-8, cp1252 or utf-16.") from None
    except (EOFError, zlib.error, gzip.BadGzipFile, lzma.LZMAError):
        raise InputError("The compressed file is cut short or damaged. Download or copy it again.") from None


def _check_size(line: str, n_lines: int, total_characters: float) -> None:
    """Forecast the whole from the part read, so that a huge table is refused before it is unpacked."""
    limits.check_limit(len(line), limits.MOST_LINE_CHARACTERS, "characters in a line")
    limits.check_limit(n_lines, limits.MOST_ROWS, "rows")
    limits.check_limit(total_characters, limits.MOST_CHARACTERS, "characters")
    cells_per_character = max(map(line.count, "\t,; ")) / max(len(line), 200)
    limits.check_limit(total_characters * cells_per_character / 1.2, limits.MOST_VALUES, "values")
