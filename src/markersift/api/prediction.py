"""Scoring new samples."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from markersift import io
from markersift.api.options import group_of, require_known
from markersift.errors import InputError
from markersift.signature.locked import Signature
from markersift.workflow import predict as prediction
from markersift.workflow.spreadsheet import csv_bytes
from markersift.workflow.store import write_atomically


def predict(
    signature: Signature | str | Path,
    table: Any,
    *,
    out: str | Path | None = None,
    overwrite: bool = False,
    notify: Callable[[str], None] | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Score each sample of a table: `sample`, `predicted`, and `p_<class>` for each class.

    `signature` is a `Signature`, its file or its run's folder. The options say how to read the table.
    """
    require_known(options, io.ReadOptions)
    signature = signature if isinstance(signature, Signature) else Signature.load(signature)
    data = io.read(table, group_of(io.ReadOptions, options), expected=signature.inputs)
    predictions = prediction.predict(signature, data)
    if notify and signature.evidence:
        for warning in signature.evidence.warnings:
            notify(f"Warning: {warning}")
    if out is not None:
        _write(Path(out), csv_bytes(predictions), overwrite=overwrite)
    return predictions


def _write(path: Path, content: bytes, *, overwrite: bool) -> None:
    try:
        if path.exists() and not overwrite and path.read_bytes() != content:
            raise InputError(f"{path} already exists. Choose another --out, or replace it with --overwrite.")
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, content)
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror}. Give --out the name of a CSV file."
        ) from error
