"""From one source of any kind to a `Dataset` that has no classes yet."""

import hashlib
import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from markersift.dataset import Dataset
from markersift.io.columns import to_dataset
from markersift.io.files import blaming, checksum, kind_of
from markersift.io.formats import excel, folders, frames, plain
from markersift.io.joining import has_ids
from markersift.io.names import as_names
from markersift.io.orientation import with_samples_in_rows
from markersift.io.request import Request
from markersift.io.table import Table


def is_path(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def is_anndata(source: Any) -> bool:
    # By its attributes, since anndata is optional and slow to import.
    return not isinstance(source, pd.DataFrame) and hasattr(source, "obs_names") and hasattr(source, "layers")


def load(source: Any, request: Request) -> Dataset:
    if is_path(source):
        path = Path(source).expanduser()
        with blaming(path):
            table, files = (
                folders.read_folder(path, request) if path.is_dir() else (_read_file(path, request), [path])
            )
            table = with_samples_in_rows(table, request)
            data = to_dataset(table, request)
            name = path.name or path.resolve().name
            return replace(data, origin=replace(data.origin, name=name, checksum=checksum(files)))
    if not isinstance(source, pd.DataFrame | pd.Series) and hasattr(source, "to_pandas"):
        source = source.to_pandas()  # As an array, a polars or Arrow table would lose its names.
    if isinstance(source, pd.Series):
        source = source.to_frame().T.infer_objects()
    if isinstance(source, pd.DataFrame):
        table = frames.from_frame(source, request)
    else:
        table = (
            frames.from_anndata(source, request) if is_anndata(source) else frames.from_array(source, request)
        )
    data = to_dataset(with_samples_in_rows(table, request), request)
    digest = hashlib.sha256(data.X.data)
    digest.update("\n".join([*data.features, *data.samples]).encode(errors="replace"))
    return replace(data, origin=replace(data.origin, checksum=digest.hexdigest()))


def _read_file(path: Path, request: Request) -> Table:
    match kind_of(path):
        case "excel":
            return plain.read_records(excel.data_records(path, request), path, request)
        case "parquet":
            return frames.read_parquet(path, request)
        case "anndata":
            return frames.read_h5ad(path, request)
        case _:
            return plain.read_text(path, request)


def row_index(source: Any, data: Dataset) -> pd.Index | None:
    """The index of a DataFrame whose rows are the samples."""
    is_by_row = isinstance(source, pd.DataFrame) and data.origin.samples_in == "rows"
    return source.index[: data.n_samples] if is_by_row else None


def named_by_index(data: Dataset, index: pd.Index | None) -> Dataset:
    """Name samples that have no ids after the DataFrame's rows, so that results can be joined back."""
    if index is None or not index.is_unique or index.nlevels > 1 or has_ids(data):
        return data
    assert data.annotations is not None
    samples = as_names(np.asarray(index))
    return replace(
        data, samples=samples, annotations=data.annotations.set_axis(pd.Index(samples, dtype=object))
    )
