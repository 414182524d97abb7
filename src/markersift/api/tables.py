"""Reading a table, and looking it over."""

from typing import Any

from markersift import io
from markersift.api.options import group_of, require_known
from markersift.dataset import Dataset
from markersift.io.audit import audit
from markersift.workflow.describe import describe_table
from markersift.workflow.run import plain


def read(table: Any, y: Any = None, **options: Any) -> Dataset:
    """Read a file, a folder, a list of them, a DataFrame, an array or an AnnData.

    `y` gives the classes if the table does not hold them. The options are those of `markersift inspect`.
    """
    require_known(options, io.ReadOptions)
    return io.read(table, group_of(io.ReadOptions, options), y=y)


def inspect(table: Any, y: Any = None, **options: Any) -> dict[str, Any]:
    """How a table is read, and its audit: `n_samples`, `n_features`, `classes`, `findings` and more."""
    data = read(table, y, **options)
    return plain(describe_table(data.noting(*audit(data))))
