"""Saving figures, untouched by the user's matplotlib settings."""

import io
import warnings
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from markersift.report.figures.chart import Chart
from markersift.report.figures.lettering import house_family
from markersift.workflow.spreadsheet import csv_bytes

_RASTER_DPI = 200


def save_charts(charts: dict[str, Chart], folder: Path) -> dict[str, str]:
    """Write each chart as SVG, PDF and CSV, and return the SVG texts. The bytes depend on the run alone."""
    folder.mkdir(exist_ok=True)
    defaults = {name: value for name, value in matplotlib.rcParamsDefault.items() if name != "backend"}
    settings: Any = defaults | {"svg.fonttype": "none", "font.family": [house_family()]}
    with matplotlib.rc_context(settings), warnings.catch_warnings():
        # Without a font for some script the PDF shows placeholders; the SVG keeps the text all the same.
        warnings.filterwarnings("ignore", r"Glyph \d+|Matplotlib currently does not support", UserWarning)
        return {name: _save(chart, folder, name) for name, chart in charts.items()}


def _save(chart: Chart, folder: Path, name: str) -> str:
    matplotlib.rcParams["svg.hashsalt"] = name  # Keeps ids apart where figures share a page.
    figure = Figure(dpi=72)
    chart.draw(chart.axes_on(figure))
    svg = io.StringIO()
    figure.savefig(
        svg, format="svg", dpi=_RASTER_DPI, metadata=dict.fromkeys(("Date", "Creator", "Format", "Type"))
    )
    figure.savefig(folder / f"{name}.pdf", dpi=_RASTER_DPI, metadata={"CreationDate": None})
    (folder / f"{name}.svg").write_bytes(svg.getvalue().encode())
    (folder / f"{name}.csv").write_bytes(csv_bytes(chart.numbers))
    return svg.getvalue()
