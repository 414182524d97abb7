"""Delimited text and worksheets, which may turn out to follow a more particular format."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from markersift.io.files import read_lines
from markersift.io.formats import gct, geo, orange, tcga
from markersift.io.header import check_named, split_header
from markersift.io.records import Record, delimited_records, peek
from markersift.io.request import Request
from markersift.io.table import Table, parse_table


def read_text(path: Path, request: Request) -> Table:
    head, lines = peek(read_lines(path, request.options.encoding))
    if geo.is_series_matrix(head):
        return geo.read_series_matrix(lines, request)
    records, separator = delimited_records(lines)
    if gct.is_gct(head):
        return gct.read_gct(records, path, request)
    return read_records(records, path, request, separator)


def read_records(records: Iterable[Record], path: Path, request: Request, separator: str = "") -> Table:
    layout = split_header(records, request)
    below, body = peek(layout.body, 2)
    layout = layout._replace(body=body)
    if declared := orange.declarations(layout.names, below, path):
        return orange.read_orange(layout, declared, request, separator)
    check_named(layout, request)
    table = parse_table(layout, request, separator)
    if tcga.is_quantification(table):
        return tcga.one_sample(table, path, request)
    if tcga.is_firehose(table):
        return tcga.one_measure(table, request)
    return table if separator else replace(table, format="excel")
