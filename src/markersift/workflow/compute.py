"""Where and how a command's work is done. None of it changes the result."""

from dataclasses import dataclass

from markersift.errors import require_at_least


@dataclass(frozen=True, kw_only=True)
class Compute:
    """Where the work is done.

    Parameters
    ----------
    jobs
        Tasks to run at once. By default, as many as the allowed CPUs and the memory permit.
    scheduler
        Address of a Dask scheduler, to run the tasks on its cluster.
    overwrite
        Replace an earlier result at --out.
    """

    jobs: int | None = None
    scheduler: str | None = None
    overwrite: bool = False

    def __post_init__(self) -> None:
        require_at_least(self, jobs=1)
