"""The HTML report."""

import re
from pathlib import Path

from markupsafe import Markup

from markersift.report.figures.catalogue import charts_of
from markersift.report.figures.chart import FULL
from markersift.report.figures.export import save_charts
from markersift.report.methods import methods_paragraph
from markersift.report.references import cited_in
from markersift.report.tables.cells import Table
from markersift.report.tables.discovery import of_comparison, of_discovery
from markersift.report.tables.validation import of_validation
from markersift.report.templating import render
from markersift.workflow.run import Run

# Each section's tables and figures, in reading order. A name also takes in `name-2`, `name-auc` and the like.
_SECTIONS = {
    "Accuracy": "table:metrics table:methods table:cohorts forest table:heterogeneity curve roc calibration "
    "confusion permutations table:classes table:added-value",
    "Markers": "table:markers table:panels table:literature overlap frequency votes effects heatmap markers pca",
    "Batches": "batches table:batches",
    "Other classifiers": "classifiers table:classifiers",
    "Transfer": "table:transfer table:matching",
}


def write_report(run: Run, folder: Path) -> None:
    """Write `report.html`, and each figure's SVG, PDF and CSV in `figures/`."""
    charts = charts_of(run)
    drawings = save_charts(charts, folder / "figures")
    parts = {f"table:{name}": {"table": table, "name": name} for name, table in _tables_of(run).items()} | {
        name: {"chart": chart, "name": name, "svg": _inline(drawings[name]), "share": chart.full_width / FULL}
        for name, chart in charts.items()
    }
    sections = {
        title: [
            part
            for stem in stems.split()
            for name, part in parts.items()
            if f"{name}-".startswith(f"{stem}-")
        ]
        for title, stems in _SECTIONS.items()
    }
    paragraph = methods_paragraph(run)
    page = render(
        "page.html",
        run,
        sections={title: own for title, own in sections.items() if own},
        methods=paragraph,
        references=cited_in(paragraph),
    )
    (folder / "report.html").write_bytes(page.encode())


def _tables_of(run: Run) -> dict[str, Table]:
    """Those of the run's tables that have rows."""
    build = {"compare": of_comparison, "validate": of_validation}.get(run.summary["command"], of_discovery)
    return {name: table for name, table in build(run).items() if table.rows}


def _inline(svg: str) -> Markup:
    """Without the prologue, the style that would reach the whole page, and the ids that every figure has.

    matplotlib has escaped the text, so a name can match none of these patterns.
    """
    svg = svg[svg.index("<svg") :]
    return Markup(re.sub(r'<style.*?</style>|(?<=<g) id="[^"]*"', "", svg))
