"""Tables as cells of text that carry their own sort keys, and the parts that several commands share."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from markersift.report import wording
from markersift.report.wording import METRICS, UNDEFINED, defined, interval_in
from markersift.workflow.run import Run

Row = Mapping[str, Any]
_RATES = ("sensitivity", "specificity", "ppv", "npv")


class Cell(NamedTuple):
    """`order` is the number that it sorts by, and `note` is set in grey after the text."""

    text: str
    order: float | None = None
    note: str = ""


class Table(NamedTuple):
    title: str
    caption: str
    heads: list[str]
    rows: list[list[Cell]]

    @property
    def numeric(self) -> list[bool]:
        return [any(cell.order is not None for cell in column) for column in zip(*self.rows, strict=True)]

    @property
    def crowded(self) -> bool:
        """Whether notes must go under their numbers for the table to fit the page."""
        noted = sum(any(cell.note for cell in column) for column in zip(*self.rows, strict=True))
        return len(self.heads) + noted > 7


def text(value: Any) -> Cell:
    return Cell(value if isinstance(value, str) and value else UNDEFINED)


def figure(value: Any, written: Callable[[Any], str] = wording.number) -> Cell:
    return Cell(written(value), float(value)) if defined(value) else Cell(UNDEFINED)


def count(value: Any) -> Cell:
    return figure(value, "{:,.0f}".format)


def estimate(metric: Row | None) -> Cell:
    if not metric or not defined(metric["estimate"]):
        return Cell(UNDEFINED)
    return Cell(wording.number(metric["estimate"], 3), float(metric["estimate"]), wording.bounds(metric, 3))


def table_of(title: str, caption: str, rows: Iterable[dict[str, Cell]]) -> Table:
    """Rows are cells by heading. A column with nothing in it is left out."""
    rows = list(rows)
    heads = list(dict.fromkeys(head for row in rows for head in row))
    heads = [head for head in heads if any(head in row and row[head].text != UNDEFINED for row in rows)]
    return Table(title, caption, heads, [[row.get(head, Cell(UNDEFINED)) for head in heads] for row in rows])


def records(run: Run, name: str) -> list[Row]:
    return run.tables[name].to_dict("records") if name in run.tables else []


def estimates(metrics: Row, names: Iterable[str]) -> dict[str, Cell]:
    return {METRICS[name][0]: estimate(metrics.get(name)) for name in names}


def estimates_in(row: Row, *names: str) -> dict[str, Cell]:
    return estimates({name: interval_in(row, name) for name in names}, names)


def metrics(title: str, caption: str, columns: dict[str, Row | None]) -> Table:
    """A row for each metric, and a column for each way of measuring it."""
    rows = [
        {"Metric": Cell(label), **cells, "Meaning": Cell(meaning)}
        for name, (label, meaning) in METRICS.items()
        if (cells := {head: estimate(own[name]) for head, own in columns.items() if own and name in own})
    ]
    return table_of(title, caption, rows)


def class_row(name: str, size: int | None, rates: Row) -> dict[str, Cell]:
    return {"Class": text(name), "Samples": count(size), **estimates(rates, _RATES)}


def literature(run: Run) -> Table:
    return table_of(
        "Markers in the literature",
        "Each marker against the file of known markers.",
        (
            {
                "Marker": text(row["feature"]),
                "Listed": Cell("yes" if row["known"] else "no"),
                "Listed as": text(row["listed_as"]),
                "Match": text(row["status"] if row["known"] else None),
                "Entries": count(row["entries"]),
                "Details": text(row["details"]),
            }
            for row in records(run, "literature")
        ),
    )
