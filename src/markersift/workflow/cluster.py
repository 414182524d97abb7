"""Running the same tasks on a dask.distributed cluster."""

from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

from markersift.errors import InputError
from markersift.workflow.runner import LocalRunner, Progress, serial_blas
from markersift.workflow.store import TaskStore

Result = TypeVar("Result")
_CONNECT_SECONDS = 10
_ATTEMPTS = 3


@contextmanager
def connected(scheduler: Any) -> Iterator[Any]:
    """A client for an address, closed afterwards; or the user's own client, left open."""
    if not isinstance(scheduler, str):
        yield scheduler
        return
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError("--scheduler needs Dask. Install markersift with its `dask` extra.") from error
    try:
        client = Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {scheduler}. Start one, or correct --scheduler."
        ) from error
    with client:
        yield client


class _Parcel:
    """Hides a value from Dask, which would otherwise take tuples and dataclasses apart."""

    def __init__(self, content: Any) -> None:
        self.content = content


def _on_worker(
    function: Callable[[Any, Any], Result], item: _Parcel, is_tuple: bool, *parts: _Parcel
) -> Result:
    shared = tuple(part.content for part in parts)
    # The outer limit is never lifted: a worker's other threads may be in the middle of their own tasks.
    threadpool_limits(1)
    with serial_blas():
        return function(shared if is_tuple else shared[0], item.content)


class ClusterRunner(LocalRunner):
    """A `Runner` that sends each shared object to the workers once, however many stages use it."""

    def __init__(self, client: Any, progress: Progress | None, store: TaskStore | None) -> None:
        super().__init__(1, progress, store)
        self.client = client
        self._sent: dict[int, tuple[Any, Any]] = {}

    def complete(
        self, function: Callable[[Any, Any], Result], shared: Any, pending: dict[int, Any]
    ) -> Iterator[tuple[int, Result]]:
        from distributed import as_completed

        left, is_tuple = dict(pending), type(shared) is tuple
        for _ in range(_ATTEMPTS):
            self.client.wait_for_workers(1)
            parts = [self._send(part) for part in (shared if is_tuple else [shared])]
            futures = {
                self.client.submit(_on_worker, function, _Parcel(item), is_tuple, *parts, pure=False): k
                for k, item in left.items()
            }
            for future in as_completed(futures, loop=self.client.loop):
                try:
                    result = future.result()
                except CancelledError:
                    continue  # The last worker that held the matrix died, so it is sent again.
                del left[futures[future]]
                yield futures[future], result
            if not left:
                return
            self._sent.clear()
        raise InputError(
            "The cluster keeps losing its workers. Give them more memory, and run the command again."
        )

    def _send(self, part: Any) -> Any:
        if id(part) not in self._sent:
            # Holding the object keeps its id from being reused.
            self._sent[id(part)] = part, self.client.scatter(_Parcel(part), broadcast=True, hash=False)
        return self._sent[id(part)][1]
