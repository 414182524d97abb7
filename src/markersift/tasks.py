"""How a method hands out independent pieces of work without knowing where they run."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol, TypeVar

Result = TypeVar("Result")


class Runner(Protocol):
    """Maps `function(shared, item)` over items and returns the results in order.

    A runner may use threads or a cluster, report progress, and keep finished results to resume from.
    So `function` is a module-level function whose result depends only on its arguments, `shared` holds
    whatever is large, results can be pickled, and `stage` is not used twice in one run.
    """

    def __call__(
        self, stage: str, function: Callable[[Any, Any], Result], shared: Any, items: Sequence[Any]
    ) -> list[Result]: ...


def run_serially(
    stage: str, function: Callable[[Any, Any], Result], shared: Any, items: Sequence[Any]
) -> list[Result]:
    """The runner for work that is already inside a task."""
    return [function(shared, item) for item in items]
