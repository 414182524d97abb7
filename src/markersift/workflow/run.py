"""A finished run, and the files that hold it."""

import json
import math
import os
from dataclasses import asdict, dataclass, field, is_dataclass
from importlib.metadata import version
from pathlib import Path
from platform import python_version
from typing import Any, Self

import numpy as np
import pandas as pd

from markersift.errors import InputError
from markersift.signature.locked import Signature
from markersift.stats.intervals import Interval
from markersift.version import __version__
from markersift.workflow.spreadsheet import csv_bytes, read_csv, text_columns

FORMAT_VERSION = 1
_MAIN_TABLES = ("ranking", "predictions", "markers")


def plain(value: Any) -> Any:
    """The same as JSON's types, with null for a number that is not defined."""
    if isinstance(value, Interval):
        return plain(value._asdict())
    if is_dataclass(value) and not isinstance(value, type):
        return plain(asdict(value))
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [plain(item) for item in value]
    value = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _versions() -> dict[str, str]:
    libraries = ("numpy", "scipy", "pandas", "scikit-learn", "numba")
    return {"Python": python_version()} | {name: version(name) for name in libraries}


def _table_path(folder: Path, name: str) -> Path:
    return folder / ("." if name in _MAIN_TABLES else "tables") / f"{name}.csv"


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """All that a command found: `summary.json`, its CSV files by name, and any signature."""

    summary: dict[str, Any]
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    signature: Signature | None = None

    @classmethod
    def of(
        cls,
        command: str,
        summary: dict[str, Any],
        tables: dict[str, pd.DataFrame],
        signature: Signature | None = None,
    ) -> Self:
        head = {"format_version": FORMAT_VERSION, "software": f"markersift {__version__}", "command": command}
        files = {
            "tables": {name: text_columns(table) for name, table in tables.items()},
            "signature": bool(signature),
        }
        return cls(plain(head | summary | {"versions": _versions(), "files": files}), tables, signature)

    def write(self, folder: Path) -> None:
        for name, table in self.tables.items():
            _table_path(folder, name).parent.mkdir(exist_ok=True)
            _table_path(folder, name).write_bytes(csv_bytes(table))
        if self.signature:
            self.signature.save(folder / "signature.json")
        text = json.dumps(self.summary, indent=1, ensure_ascii=False, allow_nan=False)
        (folder / "summary.json").write_text(text + "\n", encoding="utf-8")

    @classmethod
    def load(cls, folder: str | os.PathLike[str]) -> Self:
        """Open the folder of a finished run."""
        folder = Path(folder)
        try:
            summary = json.loads((folder / "summary.json").read_bytes())
            if (stored := summary["format_version"]) > FORMAT_VERSION:
                raise InputError(
                    f"{folder} has format version {stored}, from a later release. Upgrade markersift."
                )
            files = summary["files"]
            tables = {
                name: read_csv(_table_path(folder, name), text) for name, text in files["tables"].items()
            }
            return cls(summary, tables, Signature.load(folder) if files["signature"] else None)
        except InputError:
            raise
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise InputError(
                f"{folder} does not hold a whole run ({type(error).__name__}: {error}). "
                "Give the --out folder of a finished command."
            ) from error
