"""Scoring new samples."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from markersift import io
from markersift.api.options import group_of, require_known
from markersift.errors import InputError
from markersift.signature.locked import Signature
from markersift.validation.aliases import read_aliases
from markersift.validation.options import CohortOptions
from markersift.workflow import predict as prediction
from markersift.workflow.spreadsheet import csv_bytes
from markersift.workflow.store import write_atomically


def predict(
    signature: Signature | str | Path,
    table: Any,
    *,
    out: str | Path | None = None,
    overwrite: bool = False,
    adapt: bool = False,
    transfer: Literal["auto", "none", "rescale", "standardise"] = "auto",
    aliases: str | Path | None = None,
    notify: Callable[[str], None] | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Score each sample of a table: `sample`, `predicted`, `p_<class>` for each class, and `flag`.

    `signature` is a `Signature`, its file or its run's folder. Each row is scored alone, unless `adapt` brings
    the table to the training names and scale as `validate` would, by the route `transfer`. `aliases` is a file
    of other names for the features. The other options say how to read the table.
    """
    require_known(options, io.ReadOptions)
    if CohortOptions(transfer=transfer).transfer != "auto" and not adapt:
        raise InputError("--transfer is the route that --adapt takes. Add --adapt, or leave it out.")
    signature, other_names = Signature.of(getattr(signature, "signature", signature)), read_aliases(aliases)
    if isinstance(table, np.ndarray) and options.get("samples_in") != "columns":
        table = signature.name_columns(table).rename(index=lambda row: row + 1)  # as `read` numbers samples
    data = io.read(table, group_of(io.ReadOptions, options), expected=signature.inputs)
    if adapt:
        predictions, messages = prediction.predict_adapted(signature, data, other_names, transfer)
    else:
        predictions, messages = prediction.predict(signature, data, other_names)
    if notify:
        for message in messages:
            notify(message)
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
