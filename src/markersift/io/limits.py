"""Sizes past which a file is refused rather than left to exhaust the machine."""

from markersift.errors import InputError

MOST_ROWS = 2_000_000
MOST_COLUMNS = 2_000_000
MOST_VALUES = 500_000_000
MOST_TEXT_CELLS = 50_000_000
MOST_SHEET_CELLS = 20_000_000
MOST_LINE_CHARACTERS = 64_000_000
MOST_CHARACTERS = 10_000_000_000
MOST_WORKBOOK_BYTES = 1_000_000_000
MOST_WORKBOOK_CELLS = 50_000_000


def check_limit(amount: float, most: int, what: str) -> None:
    if amount > most:
        raise InputError(
            f"The table is past the limit of {most:,} {what}. Keep only the samples and features you need."
        )


def check_shape(n_rows: int, n_columns: int) -> None:
    check_limit(n_rows, MOST_ROWS, "rows")
    check_limit(n_columns, MOST_COLUMNS, "columns")
    check_limit(n_rows * n_columns, MOST_VALUES, "values")
