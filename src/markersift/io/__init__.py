"""Reading the files that researchers have.

Names are imported on first use, so that the command line can describe `ReadOptions` without pandas.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from markersift.io.options import ReadOptions

if TYPE_CHECKING:
    from markersift.io.reading import read
    from markersift.io.sheets import read_names, read_strings

__all__ = ["ReadOptions", "read", "read_names", "read_strings"]
_HOMES = {"read": "reading", "read_names": "sheets", "read_strings": "sheets"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
