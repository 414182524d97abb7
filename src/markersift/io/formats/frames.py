"""DataFrames, arrays and AnnData, in memory or as Parquet and .h5ad files."""

import warnings
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain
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
from markersift.io.vocabulary import role_of

_BLOCK_COLUMNS = 5000
_BLOCK_VALUES = 2**22


def from_frame(frame: pd.DataFrame, request: Request) -> Table:
    blocks = (frame.iloc[:, part] for part in _column_blocks(*frame.shape))
    return _from_blocks(frame.index, frame.shape[1], blocks, request)


def _column_blocks(n_rows: int, n_columns: int) -> list[slice]:
    width = min(_BLOCK_COLUMNS, _BLOCK_VALUES // max(n_rows, 1) + 1)
    return [slice(start, start + width) for start in range(0, n_columns, width)]


def _from_blocks(index: pd.Index, width: int, blocks: Iterable[pd.DataFrame], request: Request) -> Table:
    """A frame that comes some columns at a time, so that it is never converted whole."""
    limits.check_shape(len(index), width)
    if not len(index) or not width:
        raise InputError(f"The table is empty: its shape is {len(index), width}.")
    headings = [name or "index" for name in as_names(index.names)]
    if index.nlevels > 1 or role_of(headings[0]) in ("label", "subject"):
        levels = pd.DataFrame({i: index.get_level_values(i) for i in range(index.nlevels)})
        blocks = chain([levels.set_axis(headings, axis=1)], blocks)
        index, width = pd.RangeIndex(len(index)), width + index.nlevels
    values = np.empty((len(index), width))
    labels: list[object] = []
    parser, parts = CellParser(request, request.options.decimal or "."), []
    for block in blocks:
        first = len(labels)
        labels += block.columns.tolist()
        own = _convert(block, values[:, first : len(labels)], parser)
        parts += [part._replace(column=first + part.column) for part in own]
    parser.report()
    columns = as_names(labels)
    if all(name == str(j) for j, name in enumerate(columns)):
        columns = numbered(width, "x", 0)
    # An unnamed index of integers is pandas' own row count, perhaps filtered or shuffled.
    has_ids = index.name is not None or index.dtype.kind not in "iu"
    table = Table(columns, values, Written.joining(parts), "dataframe", as_names(index) if has_ids else None)
    return replace(table, ids_heading=headings[0]) if has_ids else table


def _convert(block: pd.DataFrame, values: Floats, parser: CellParser) -> list[Written]:
    """Fill `values`, and return the cells that are kept as written."""
    is_numeric = np.array([dtype.kind in "fiub" for dtype in block.dtypes])
    for j in np.flatnonzero(~is_numeric).tolist():  # Booleans with gaps come as objects.
        is_numeric[j] = pd.api.types.infer_dtype(block.iloc[:, j]) == "boolean"
    numeric = slice(None) if is_numeric.all() else is_numeric
    values[:, numeric] = block.iloc[:, numeric].to_numpy(float, na_value=np.nan)
    parts = []
    for j, name in enumerate(as_names(block.columns)):
        verbatim = parser.request.describes(name)
        if verbatim or not is_numeric[j]:
            cells = pa.array(as_names(block.iloc[:, j]), pa.string())
            numbers, rows, words, is_text = parser.parse(cells, np.full(len(block), verbatim))
            parts.append(Written(rows, np.full(len(rows), j), words, is_text & ~is_numeric[j]))
            if not is_numeric[j]:
                values[:, j] = numbers
    return parts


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
            n_rows, schema = file.metadata.num_rows, file.schema_arrow
            limits.check_shape(n_rows, len(schema))
            index, levels = _stored_index(file, (schema.pandas_metadata or {}).get("index_columns", []))
            names = [name for name in dict.fromkeys(schema.names) if name not in levels]
            blocks = (
                file.read(names[part], use_threads=False).replace_schema_metadata().to_pandas()
                for part in _column_blocks(n_rows, len(names))
            )
            table = _from_blocks(index, len(schema) - len(levels), blocks, request)
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"This is not a readable Parquet file ({error}). Write it again.") from None
    return replace(table, format="parquet")


def _stored_index(file: Any, declared: list[Any]) -> tuple[pd.Index, list[str]]:
    """The index that pandas saved in a Parquet file, and the columns that hold it. A range has none."""
    if levels := [name for name in declared if isinstance(name, str)]:
        index = file.read(levels).to_pandas(ignore_metadata=True).set_index(levels).index
        index.names = [None if name.startswith("__index_level_") else name for name in levels]
        return index, levels
    if declared and declared[0]["name"] is not None:
        stored = pd.RangeIndex(*map(declared[0].get, ("start", "stop", "step")), name=declared[0]["name"])
        if len(stored) == file.metadata.num_rows:
            return stored, []
    return pd.RangeIndex(file.metadata.num_rows), []
