"""Colours that stay apart under the common kinds of colour blindness."""

from typing import Any

INK = "#1f2933"
GREY = "#7b8794"
SILVER = "#b8c0c9"
FAINT = "#e4e7eb"
BLUE = "#0072b2"
RED = "#d55e00"
DIVERGING = "RdBu_r"
SEQUENTIAL = "Blues"

# Okabe and Ito's, less the yellow that is lost on white.
COLOURS = (BLUE, RED, "#009e73", "#e69f00", "#cc79a7", "#56b4e9", "#222222")
_SHAPES = "o^sDvPX*"


def symbol(k: int, **more: Any) -> dict[str, Any]:
    """The k-th group's look. Neighbours differ in both colour and shape, and no two of 56 share both."""
    look = {"color": COLOURS[k % len(COLOURS)], "marker": _SHAPES[k % len(_SHAPES)], "markeredgewidth": 0}
    return look | more
