"""Running a command's tasks on threads, with progress and a store to resume from."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

from threadpoolctl import threadpool_limits

from markersift.workflow.store import TaskStore

Result = TypeVar("Result")
Progress: TypeAlias = Callable[[str, int, int], None]  # stage, tasks done, tasks in all


def allowed_cpus() -> int:
    """The CPUs that this process may use, under its affinity and any container's quota."""
    count = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    limit = Path("/sys/fs/cgroup/cpu.max")
    quota, period = limit.read_text().split() if limit.is_file() else ("max", "1")
    return count if quota == "max" else min(count, -(-int(quota) // int(period)))


@contextmanager
def serial_blas() -> Iterator[None]:
    """Tasks are the only parallelism. This also keeps sums in one order, whatever the number of jobs."""
    if os.environ.get("OPENBLAS_NUM_THREADS") != "1":
        import_module("scipy.linalg")  # Its own BLAS would escape the limit if it loaded later.
    with threadpool_limits(1):
        yield


class LocalRunner:
    """A `Runner` on this machine."""

    def __init__(
        self, jobs: int | None = None, progress: Progress | None = None, store: TaskStore | None = None
    ) -> None:
        self.jobs = jobs or allowed_cpus()
        self.progress, self.store = progress, store

    def __call__(
        self, stage: str, function: Callable[[Any, Any], Result], shared: Any, items: Sequence[Any]
    ) -> list[Result]:
        results = self.store.load(stage) if self.store else {}
        pending = {k: item for k, item in enumerate(items) if k not in results}
        if pending:
            self._report(stage, len(results), len(items))
            for k, result in self.complete(function, shared, pending):
                results[k] = result
                if self.store:
                    self.store.save(stage, k, result)
                self._report(stage, len(results), len(items))
        return [results[k] for k in range(len(items))]

    def complete(
        self, function: Callable[[Any, Any], Result], shared: Any, pending: dict[int, Any]
    ) -> Iterator[tuple[int, Result]]:
        """Results as they finish. Even one job has a thread, since a kernel cannot hear Ctrl-C."""
        with serial_blas(), ThreadPool(min(self.jobs, len(pending))) as pool:
            try:
                yield from pool.imap_unordered(lambda k: (k, function(shared, pending[k])), pending)
            except Exception:
                # A process that exits while a thread is inside compiled code may abort.
                pool.terminate()
                pool.join()
                raise

    def _report(self, stage: str, done: int, total: int) -> None:
        if self.progress:
            self.progress(stage, done, total)
