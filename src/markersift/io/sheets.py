"""Small tables of text: sample sheets and lists of names."""

from pathlib import Path

import pandas as pd


def read_strings(path: str | Path, *, header: bool = True) -> pd.DataFrame:
    """A small delimited table with every cell as written."""
    return pd.read_csv(
        path, sep=None, engine="python", dtype=str, keep_default_na=False, header=0 if header else None
    )


def read_names(path: str | Path) -> list[str]:
    """Feature names, one a line or in the first column of a table."""
    lines = Path(path).read_text("utf-8-sig").splitlines()
    names = [line.split(",")[0].strip() for line in lines if line.strip() and not line.startswith("#")]
    return names[1:] if names[:1] == ["feature"] else names
