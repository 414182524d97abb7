"""The HTML report."""

import html
from pathlib import Path

from markersift.workflow.run import Run


def write_report(run: Run, folder: Path) -> None:
    """Write `report.html` and `figures/`."""
    (folder / "report.html").write_text(f"<!doctype html><pre>{html.escape(str(run.summary))}</pre>", "utf-8")
