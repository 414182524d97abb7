"""DataFrames, arrays and AnnData, in memory or as Parquet and .h5ad files."""

import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from markersift.arrays import Floats
from markersift.errors import InputError, listing
from markersift.io import limits
from markersift.io.cells import CellParser
from markersift.io.names import as_names, numbered, with_suffixes
from markersift.io.request import Request
from markersift.io.table import Table, Written


def from_frame(frame: pd.DataFrame, request: Request) -> Table:
    limits.check_shape(*frame.shape)
    if frame.empty:
        raise InputError(f"The table is empty: its shape is {frame.shape}.")
    if frame.index.nlevels > 1:
        frame = frame.reset_index(allow_duplicates=True)
    is_counted = frame.columns.equals(pd.RangeIndex(frame.shape[1]))
    columns = numbered(frame.shape[1], "x", 0) if is_counted else as_names(frame.columns)
    is_numeric = np.array([dtype.kind in "fiub" for dtype in frame.dtypes])
    if is_numeric.all():
        values = frame.to_numpy(float, na_value=np.nan)
    else:
        values = np.empty(frame.shape)
        values[:, is_numeric] = frame.iloc[:, is_numeric].to_numpy(float, na_value=np.nan)
    parser, parts = CellParser(request, request.options.decimal or "."), []
    for j, name in enumerate(columns):
        verbatim = request.describes(name)
        if verbatim or not is_numeric[j]:
            cells = pa.array(as_names(frame.iloc[:, j]), pa.string())
            numbers, rows, words, is_text = parser.parse(cells, np.full(len(frame), verbatim))
            parts.append(Written(rows, np.full(len(rows), j), words, is_text & ~is_numeric[j]))
            if not is_numeric[j]:
                values[:, j] = numbers
    parser.report()
    # An unnamed index of integers is pandas' own row count, perhaps filtered or shuffled.
    has_ids = frame.index.name is not None or frame.index.dtype.kind not in "iu"
    ids = as_names(frame.index) if has_ids else None
    return Table(columns, values, Written.joining(parts), "dataframe", ids)


def from_array(source: Any, request: Request) -> Table:
    try:
        if hasattr(source, "toarray"):
            limits.check_shape(*source.shape)
            source = source.toarray()
        values: Floats = np.ma.filled(np.ma.asarray(source, float), np.nan)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"Cannot read this {type(source).__name__} as a table ({error}). "
            "Give a path, a DataFrame, an AnnData or an array of numbers."
        ) from None
    if values.ndim == 1 and request.expected:
        values = values[None]
    if values.ndim != 2 or not values.size:
        raise InputError(f"The array has shape {values.shape}; it must be samples by features.")
    values = values.T if request.options.samples_in == "columns" else values
    columns = numbered(values.shape[1], "x", 0)
    return Table(columns, values, format="array", samples_in="rows", metas=frozenset())


def from_anndata(data: Any, request: Request) -> Table:
    limits.check_shape(*data.shape)
    layer = request.options.measure
    choices = [*data.layers, *(["raw"] if data.raw is not None else [])]
    if (layer is None and data.X is None) or (layer is not None and layer not in choices):
        raise InputError(
            f"There is no matrix {layer or 'X'!r}. --measure can be {listing(choices) or 'left out'}."
        )
    if layer == "raw" and layer not in data.layers:
        matrix, features = data.raw.X, data.raw.var_names
    else:
        matrix, features = (data.X if layer is None else data.layers[layer]), data.var_names
    table = from_array(matrix[:], Request())
    about = pd.DataFrame({i: as_names(data.obs.iloc[:, i]) for i in range(data.obs.shape[1])}, dtype=object)
    about.columns = with_suffixes(as_names(data.obs.columns))
    return replace(
        table, columns=as_names(features), ids=as_names(data.obs_names), about=about, format="anndata"
    )


def read_h5ad(path: Path, request: Request) -> Table:
    try:
        import anndata
    except ImportError:
        raise InputError("Reading .h5ad needs anndata: pip install anndata.") from None
    with warnings.catch_warnings():
        # anndata warns of how it upgrades old files, which is nothing that the user can act on.
        warnings.simplefilter("ignore")
        try:
            data = anndata.read_h5ad(path, backed="r")
        except (OSError, KeyError, TypeError, ValueError) as error:
            raise InputError(f"This is not a readable AnnData file ({error}). Write it again.") from None
        try:
            return from_anndata(data, request)
        finally:
            data.file.close()


def read_parquet(path: Path, request: Request) -> Table:
    from pyarrow import parquet

    try:
        with parquet.ParquetFile(path) as file:
            limits.check_shape(file.metadata.num_rows, file.metadata.num_columns)
            frame = file.read().to_pandas()
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"This is not a readable Parquet file ({error}). Write it again.") from None
    return replace(from_frame(frame, request), format="parquet")
