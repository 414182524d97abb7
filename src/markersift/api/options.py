"""Keywords to the option groups that the layers take, and back to a command line."""

import difflib
import os
import shlex
from dataclasses import fields
from pathlib import Path
from typing import Any, TypeVar, get_origin

import numpy as np

from markersift.errors import InputError, flag

Group = TypeVar("Group")


def require_known(options: dict[str, Any], *groups: Any) -> None:
    known = [field.name for group in groups for field in fields(group)]
    for name in options.keys() - set(known):
        near = difflib.get_close_matches(name, known, 1)
        hint = f"Did you mean {near[0]!r}?" if near else f"It takes {', '.join(known)}."
        raise InputError(f"This function has no option {name!r}. {hint}")


def group_of(group: type[Group], options: dict[str, Any]) -> Group:
    """Build a dataclass from those of the keywords that are its fields."""
    given = {}
    for field in fields(group):  # type: ignore[arg-type]
        if (value := options.get(field.name)) is None:
            continue
        value = os.fspath(value) if isinstance(value, os.PathLike) else value
        if get_origin(field.type) is tuple:
            value = (value,) if isinstance(value, str) else tuple(map(str, value))
        given[field.name] = value.item() if isinstance(value, np.generic) else value
    return group(**given)


def command_line(command: str, sources: Any, *groups: Any, **more: Any) -> str:
    """The command that repeats a run, from the folder that holds its files."""
    words = ["markersift", command]
    words += [_word(source) for source in (sources if _is_list_of_files(sources) else [sources])]
    changed = {
        field.name: getattr(group, field.name)
        for group in groups
        for field in fields(group)
        if getattr(group, field.name) is not field.default
        and not _equal(getattr(group, field.name), field.default)
    }
    for name, value in (changed | more).items():
        if value is True:
            words.append(flag(name))
        elif isinstance(value, tuple | list):
            words += [f"{flag(name)}={_word(item)}".replace(",", r"\,") for item in value]
        elif value is not None:
            words += [flag(name), _word(value)]
    return shlex.join([*words, "--out", "results"])


def _is_list_of_files(sources: Any) -> bool:
    return isinstance(sources, list | tuple) and all(isinstance(each, str | os.PathLike) for each in sources)


def _equal(value: Any, default: Any) -> bool:
    return isinstance(value, str | int | float | tuple) and value == default


def _word(value: Any) -> str:
    """A file goes by its name alone, so that a report shows nobody's folders."""
    if isinstance(value, str | os.PathLike):
        return Path(value).name if os.sep in str(value) and os.path.exists(value) else str(value)  # noqa: PTH110
    return str(value) if isinstance(value, int | float) else "TABLE"
