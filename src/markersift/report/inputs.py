"""The tables that a run read."""

from typing import Any

from markersift.workflow.run import Run


def inputs_of(run: Run) -> list[dict[str, Any]]:
    """The summary's description of the one table, or of each cohort."""
    return [each["data"] for each in run.summary.get("cohorts", [run.summary])]
