"""CSV files in which the user's names stay text when a spreadsheet opens them."""

import csv
import io
import re
from pathlib import Path
from typing import Any

import pandas as pd

# A leading apostrophe is guarded too, so that reading can tell the guard from the name.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")


def _guard(cell: Any) -> Any:
    return (
        f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell
    )


def _unguard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def text_columns(table: pd.DataFrame) -> list[str]:
    return [name for name, dtype in table.dtypes.items() if not pd.api.types.is_numeric_dtype(dtype)]


def csv_bytes(table: pd.DataFrame) -> bytes:
    """Written by the csv module, which formats numbers twice as fast as pandas does."""
    text = set(text_columns(table))
    columns = []
    for name, column in table.items():
        cells = column.astype(object).where(column.notna(), None).tolist()
        columns.append([_guard(name), *(map(_guard, cells) if name in text else cells)])
    content = io.StringIO()
    csv.writer(content, lineterminator="\n").writerows(zip(*columns, strict=True))
    return content.getvalue().encode()


def read_csv(path: Path, text: list[str]) -> pd.DataFrame:
    """The table that `csv_bytes` wrote, given its `text_columns`."""
    from pyarrow import csv as arrow_csv  # It reads every float back exactly, whatever the version of pandas.

    parsing = arrow_csv.ParseOptions(newlines_in_values=True)
    types = arrow_csv.ConvertOptions(column_types={_guard(name): "string" for name in text})
    with path.open("rb") as file:
        table = arrow_csv.read_csv(file, parse_options=parsing, convert_options=types).to_pandas()
    table = table.rename(columns=_unguard)
    for name in text:
        table[name] = table[name].map(_unguard)
    # A column of numbers with every cell empty has no type.
    return table.astype({name: float for name in text_columns(table) if name not in text})
