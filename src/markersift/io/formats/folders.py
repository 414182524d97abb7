"""Data sets that come as a folder: a GDC download, or three files without headers."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from markersift.errors import InputError, listing
from markersift.io.files import blaming, read_lines
from markersift.io.formats.plain import read_text
from markersift.io.header import Layout
from markersift.io.names import counted, find, numbered, with_suffixes
from markersift.io.records import UNIT, delimited_records, peek
from markersift.io.request import Request
from markersift.io.sheets import read_strings
from markersift.io.table import Table, parse_table


def read_folder(folder: Path, request: Request) -> tuple[Table, list[Path]]:
    """The table in a folder, and the files that it came from."""
    found = sorted(
        [*folder.glob("*"), *folder.glob("*/*"), *folder.glob("*/*/*")], key=lambda path: path.name
    )
    files = [path for path in found if path.is_file() and not path.name.startswith(".")]

    def named(pattern: str) -> list[Path]:
        return [path for path in files if re.fullmatch(pattern, path.name, re.IGNORECASE)]

    # Isoform files are read only where there is nothing else, to tell the user what to download.
    if samples := named(r".*mirnas?\.quantification\.txt(\.gz)?") or named(r".*isoforms\.quantification.*"):
        sheets = named(r"gdc_sample_sheet.*")
        return _read_gdc(samples, sheets, request), samples + sheets
    three = [named(rf"{word}(_\d+)?\.(csv|tsv|txt)(\.gz)?") for word in ("data", "features", "labels")]
    if [len(paths) for paths in three] in ([1, 1, 1], [1, 1, 0]):
        paths = [path for paths in three for path in paths]
        return _read_three(paths, request), paths
    raise InputError(
        "A folder must hold GDC *.mirnas.quantification.txt files, or one each of data_0.csv, features_0.csv "
        f"and labels.csv. This one holds {listing(path.name for path in files) or 'nothing'}; "
        "give the table itself."
    )


def _read_gdc(paths: list[Path], sheets: list[Path], request: Request) -> Table:
    columns: list[pd.Series] = []
    for path in paths:
        with blaming(path):
            table = read_text(path, replace(request, findings=[]) if columns else request)
            if table.format != "gdc" or table.text_counts.any():
                raise InputError("It is not an intact GDC miRNA quantification file. Download it again.")
        columns.append(pd.Series(table.values[:, 0], with_suffixes(np.asarray(table.ids))))
        if len(columns[-1]) != len(columns[0]) or not columns[-1].index.isin(columns[0].index).all():
            raise InputError(
                f"{path.name} lists other miRNAs than {paths[0].name}. Download both from the same GDC release."
            )
    values = np.column_stack([column.reindex(columns[0].index) for column in columns])
    # Early releases gave every file the same name, in a folder named after its id.
    twice = len({path.name for path in paths}) < len(paths)
    id_column = "File ID" if twice else "File Name"
    about = pd.DataFrame(
        {id_column: [path.parent.name if twice else path.name for path in paths]}, dtype=object
    )
    samples = np.array([name.partition(".")[0] for name in about[id_column]], object)
    label = None
    if sheets and not request.options.samples:
        about = _with_sheets(about, id_column, sheets, request)
        label = find("Sample Type", about.columns) or find("Tissue Type", about.columns)
        if name := find("Sample ID", about.columns):
            samples = with_suffixes(np.where(about[name] == "", samples, about[name]))
    features = columns[0].index.to_numpy(object)
    return Table(
        samples,
        values,
        format="gdc",
        ids=features,
        samples_in="columns",
        about=about,
        label=label,
        metas=frozenset(),
    )


def _with_sheets(about: pd.DataFrame, id_column: str, sheets: list[Path], request: Request) -> pd.DataFrame:
    sheet = pd.concat([read_strings(path, encoding=request.options.encoding) for path in sheets])
    name = find(id_column, sheet.columns)
    if name is None:
        raise InputError(f"{sheets[0].name} has no column {id_column!r}. Download the sheet from GDC again.")
    # A file made from pooled aliquots has its case and its sample type once for each.
    sheet = sheet.replace(r"^(.+?)(, \1)+$", r"\1", regex=True)
    sheet = sheet.drop_duplicates(name).set_index(name, drop=False)
    files = about[id_column].str.removesuffix(".gz")
    listed = files.isin(sheet.index)
    request.note("joined", f"Joined {listed.sum()} files to {sheets[0].name} on {name!r}.")
    if absent := len(sheet) - listed.sum():
        request.warn(
            "absent-samples", f"The sample sheet lists {counted(absent, 'file')} absent from the folder."
        )
    if not listed.all():
        request.warn("unmatched-samples", f"The sample sheet lacks {listing(files[~listed])}.")
    return sheet.reindex(files).fillna("").reset_index(drop=True)


def _read_three(paths: list[Path], request: Request) -> Table:
    data, features, *labels = paths
    names = _list_in(features, request)
    with blaming(data):
        records, separator = delimited_records(read_lines(data, request.options.encoding))
        head, records = peek(records)
        width = min((record.width for record in head), default=0)
        if not head or not head[0].text.rstrip(UNIT).count(UNIT) < len(names) <= head[0].width:
            raise InputError(
                f"It has {width} columns, but {features.name} has {len(names)} names. Give one each."
            )
        table = parse_table(Layout(names, records), request, separator)
    table = replace(table, format="three files", samples_in="rows", metas=frozenset())
    if not labels:
        return table
    classes = _list_in(labels[0], request)
    if len(classes) != table.n_rows:
        raise InputError(
            f"{labels[0].name} has {len(classes)} labels for {table.n_rows} rows. Give one each."
        )
    about = pd.DataFrame({"class": classes}, dtype=object)
    return replace(table, about=about, label="class", ids=numbered(table.n_rows))


def _list_in(path: Path, request: Request) -> list[str]:
    cells = read_strings(path, header=False, encoding=request.options.encoding)
    return list(cells.iloc[0] if len(cells) == 1 else cells.iloc[:, 0])
