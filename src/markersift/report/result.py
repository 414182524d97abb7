"""A run as Python users get it."""

from typing import Self

from markersift.workflow.run import Run


class Result(Run):
    """A run's summary, tables and signature."""

    @classmethod
    def of_run(cls, run: Run) -> Self:
        return cls(run.summary, run.tables, run.signature)
