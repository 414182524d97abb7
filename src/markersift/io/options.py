"""What a user can say about how a table is read."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to read a table. Whatever is left out is worked out from the file, and reported.

    Parameters
    ----------
    label
        Column or GEO characteristic that holds the classes; "barcode" for TCGA tumour or normal, "file"
        for the file of a stacked table. By default, the declared class or a column named "class".
    samples
        Sample sheet, joined by sample id: a table, a GEO series matrix or a CLS file.
    group
        Column of patient ids, whose samples stay in one fold. TCGA barcodes and plainly repeated
        subjects are grouped by default; "none" turns that off.
    batch
        Column of batches or studies; "file" for the file of a stacked table.
    classes
        Keep only the samples of these classes.
    sheet
        Worksheet of an Excel file, by name or by number from 1.
    samples_in
        Whether the samples are the rows or the columns of the table.
    label_pattern
        Regular expression that picks the class out of each sample's name, or out of the label column.
    group_pattern
        Regular expression that picks the patient out of each sample's name, or out of the group column.
    join_on
        Column of the sample sheet that holds the table's sample ids.
    ignore
        Columns to set aside, so that they are not features.
    keep
        Columns to use as features although they look like ids or annotations, or hold categories.
    measure
        Which values to take where a file has several: a GDC or Firehose column, or an AnnData layer.
    missing
        More marks for a missing value, beside an empty cell, NA, NaN, ? and the like.
    decimal
        Decimal mark of a text file, where its numbers leave that open.
    encoding
        Encoding of a text file, such as cp1252 or utf-16.
    """

    label: str | None = None
    samples: str | None = None
    group: str | None = None
    batch: str | None = None
    classes: tuple[str, ...] = ()
    sheet: str | None = None
    samples_in: Literal["rows", "columns"] | None = None
    label_pattern: str | None = None
    group_pattern: str | None = None
    join_on: str | None = None
    ignore: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    measure: str | None = None
    missing: tuple[str, ...] = ()
    decimal: Literal[".", ","] | None = None
    encoding: str = "utf-8"
