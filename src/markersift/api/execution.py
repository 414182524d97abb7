"""Carrying out a command: its folder, its runner, and its report."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from markersift.errors import InputError
from markersift.tasks import Runner
from markersift.workflow.budget import LONG_SECONDS, Budget
from markersift.workflow.cluster import ClusterRunner, connected
from markersift.workflow.compute import Compute
from markersift.workflow.folder import claimed
from markersift.workflow.run import Run
from markersift.workflow.runner import LocalRunner, Progress, serial_blas
from markersift.workflow.store import TaskStore


@dataclass(frozen=True)
class Listener:
    """Callbacks, since the library never prints.

    Attributes
    ----------
    progress
        Called with a stage's name, its finished tasks and its number of tasks.
    notify
        Called with a sentence, such as the forecast before a long run.
    """

    progress: Progress | None = None
    notify: Callable[[str], None] | None = None

    def say(self, message: str) -> None:
        if self.notify:
            self.notify(message)


@dataclass(frozen=True)
class Job:
    """A command that is ready to run.

    Attributes
    ----------
    key
        Identifies the data and settings. It is called only if there is a folder.
    plan
        Takes the number of jobs, if the user set it, and gives the forecast or refuses the run.
    """

    work: Callable[[Runner], Run]
    key: Callable[[], str]
    command_line: str
    plan: Callable[[int | None], Budget] | None = None


def execute(job: Job, out: str | Path | None, compute: Compute, listener: Listener) -> Run:
    """Run a job, or go on with it where its folder shows that it stopped."""
    if job.plan and compute.scheduler is None:
        budget = job.plan(compute.jobs)
        if budget.seconds > LONG_SECONDS or (budget.jobs < (compute.jobs or 0) and budget.memory > 1e9):
            listener.say(str(budget))
        compute = replace(compute, jobs=budget.jobs)
    if out is None:
        return _work(job, compute, listener, None)
    with claimed(Path(out), job.key(), overwrite=compute.overwrite) as folder:
        if folder.holds_this_result and not compute.overwrite:
            listener.say(
                f"{out} already holds the result of this table and these settings; nothing was changed."
            )
            return Run.load(out)
        try:
            run = _work(job, compute, listener, folder.store)
            folder.publish(lambda staging: _write(run, staging))
        except OSError as error:
            raise InputError(
                f"Cannot write to {out}: {error.strerror or error}. Finished tasks are kept: free some space or "
                "mend the folder, and run the same command to go on."
            ) from error
    return run


def _work(job: Job, compute: Compute, listener: Listener, store: TaskStore | None) -> Run:
    with _runner(compute, listener, store) as runner, serial_blas():
        run = job.work(runner)
    return replace(run, summary=run.summary | {"command_line": job.command_line})


@contextmanager
def _runner(compute: Compute, listener: Listener, store: TaskStore | None) -> Iterator[Runner]:
    if compute.scheduler is None:
        yield LocalRunner(compute.jobs, listener.progress, store)
        return
    with connected(compute.scheduler) as client:
        yield ClusterRunner(client, listener.progress, store)


def _write(run: Run, folder: Path) -> None:
    run.write(folder)
    if run.summary["command"] != "rank":
        from markersift.report.page import write_report  # Loads matplotlib.

        write_report(run, folder)
