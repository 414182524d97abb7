"""The errors that markersift raises on purpose."""

from collections.abc import Iterable


class InputError(ValueError):
    """A mistake in the user's data or options. The message names the place and the remedy."""


class ConvergenceError(RuntimeError):
    """A solver stopped short of its optimum, so its result was not used."""


def listing(names: Iterable[object], most: int = 8) -> str:
    """Quote the first few names for a message, and count the rest."""
    quoted = [repr(str(name)) for name in names]
    rest = f" and {len(quoted) - most} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest
