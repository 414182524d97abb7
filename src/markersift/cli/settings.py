"""`--config FILE`: any command's options in TOML."""

import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from cyclopts import App, config

from markersift.errors import InputError, flag, listing


def take_settings(app: App, arguments: Sequence[str]) -> list[str]:
    """Give the app the file's settings as defaults, and return the other arguments.

    A setting at the top applies to every command that has it; one under `[discover]` to that command alone.
    """
    words = [
        part
        for word in arguments
        for part in (word.split("=", 1) if word.startswith("--config=") else [word])
    ]
    app.config = ()
    if "--config" not in words:
        return words
    place = words.index("--config")
    if place + 1 == len(words):
        raise InputError("--config needs the name of a TOML file.")
    path, rest = Path(words[place + 1]), words[:place] + words[place + 2 :]
    try:
        settings = tomllib.loads(path.read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot read the settings in {path}: {error}. Give --config a TOML file in UTF-8."
        ) from error
    if rest and rest[0] in app:
        app.config = config.Dict(
            _for_command(app, rest[0], settings, path), use_commands_as_keys=False, source=str(path)
        )
    return rest


def _for_command(app: App, command: str, settings: dict[str, Any], path: Path) -> dict[str, Any]:
    options = {name: _options(app[name]) for name in app if not name.startswith("-")}
    sections = {name: value for name, value in settings.items() if isinstance(value, dict)}
    common = {name: value for name, value in settings.items() if name not in sections}
    unknown = [f"[{name}]" for name in sections if name not in options]
    unknown += [name for name in common if not any(flag(name) in own for own in options.values())]
    unknown += [name for name in sections.get(command, {}) if flag(name) not in options[command]]
    if unknown:
        raise InputError(
            f"{path} sets {listing(unknown)}, which is unknown. See `markersift {command} --help`."
        )
    chosen = [*common.items(), *sections.get(command, {}).items()]
    return {flag(name)[2:]: value for name, value in chosen if flag(name) in options[command]}


def _options(command: App) -> set[str]:
    return {name for argument in command.assemble_argument_collection() for name in argument.names}
