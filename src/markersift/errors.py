"""The errors that markersift raises on purpose."""

from collections.abc import Iterable
from dataclasses import fields
from numbers import Integral
from typing import Any, Literal, get_args, get_origin


class InputError(ValueError):
    """A mistake in the user's data or options. The message names the place and the remedy."""


class ConvergenceError(RuntimeError):
    """A solver stopped short of its optimum, so its result was not used."""


def listing(names: Iterable[object], most: int = 8) -> str:
    """Quote the first few names for a message, and count the rest."""
    quoted = [repr(str(name)) for name in names]
    rest = f" and {len(quoted) - most} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


def flag(name: str) -> str:
    """An option's name on the command line."""
    return "--" + name.replace("_", "-")


def _choices(annotation: Any) -> tuple[str, ...]:
    if get_origin(annotation) is Literal:
        return get_args(annotation)
    return tuple(choice for part in get_args(annotation) for choice in _choices(part))


def require_choices(options: Any) -> None:
    """Refuse a word that a dataclass's field does not list."""
    for field in fields(options):
        value, choices = getattr(options, field.name), _choices(field.type)
        if isinstance(value, str) and choices and value not in choices:
            raise InputError(f"{flag(field.name)} is {value!r}. It takes {listing(choices, len(choices))}.")


def require_at_least(options: Any, **least: int) -> None:
    """Refuse a count that is too small, or not whole."""
    for name, bound in least.items():
        value = getattr(options, name)
        if not isinstance(value, str | None) and not (isinstance(value, Integral) and int(value) >= bound):
            raise InputError(f"{flag(name)} is {value}. Give a whole number of at least {bound}.")
