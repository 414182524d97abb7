"""Opening a finished run."""

from pathlib import Path

from markersift.errors import InputError
from markersift.report.result import Result


def load(folder: str | Path) -> Result:
    """The result that a command left in its --out folder."""
    return Result.load(folder)


def redraw(folder: str | Path) -> Result:
    """Draw a finished run's report and figures again, without recomputing anything."""
    from markersift.report.page import write_report  # Loads matplotlib.

    result = load(folder)
    if result.summary["command"] == "rank":
        raise InputError(f"{folder} holds a ranking, which has no report. Run `markersift discover` for one.")
    write_report(result, Path(folder))
    return result
