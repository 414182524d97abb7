"""Users' names in figures: their fonts, their widths, and their shortened forms."""

import re
from functools import cache
from typing import Any

from matplotlib import get_data_path, rcParams
from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font
from matplotlib.ft2font import FT2Font

from markersift.report.figures.palette import INK

SIZE = 8.0
BUNDLED = "DejaVu Sans"
# XML forbids most of these, and the rest would break a label's line.
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")


def house_family() -> str:
    """The typeface that journals ask for, or its twin, or else matplotlib's own."""
    installed = {font.name for font in fontManager.ttflist}
    return next((name for name in ("Arial", "Liberation Sans") if name in installed), BUNDLED)


def verbatim(text: str, size: float = SIZE, colour: str = INK) -> dict[str, Any]:
    """Text properties under which every character stands for itself."""
    fallbacks = dict.fromkeys(_family_with(letter) for letter in text if not letter.isascii())
    families = [*rcParams["font.family"], *fallbacks]
    return {"parse_math": False, "usetex": False, "fontfamily": families, "fontsize": size, "color": colour}


def width(text: str) -> float:
    """In points, and on the generous side, since a browser may substitute another font."""
    return SIZE * sum(map(_advance, text))


def shortened(text: str, room: float) -> str:
    """Cut from the middle, since names that are alike tend to differ at one end."""
    text = _CONTROLS.sub(" ", text)
    if width(text) <= room:
        return text
    head = _fitting(text, 0.65 * (room - SIZE))
    tail = _fitting(text[::-1], room - SIZE - width(head))[::-1]
    return f"{head}…{tail}"


def _fitting(text: str, room: float) -> str:
    for k, letter in enumerate(text):
        if (room := room - width(letter)) < 0:
            return text[:k]
    return text


@cache
def _bundled_font() -> FT2Font:
    font = FT2Font(f"{get_data_path()}/fonts/ttf/DejaVuSans.ttf")
    font.set_size(100, 72)
    return font


@cache
def _advance(letter: str) -> float:
    font = _bundled_font()
    if not font.get_char_index(ord(letter)):
        return 1.15  # The placeholder for a missing glyph is a little wider than an ideograph.
    return font.load_char(ord(letter)).horiAdvance / 6400


@cache
def _family_with(letter: str) -> str:
    """The first installed family that has the letter: the bundled one, then the sans-serif ones."""
    regular = {font.name for font in fontManager.ttflist if font.style == "normal" and font.weight == 400}
    spare = sorted(regular, key=lambda name: (name != BUNDLED, "Sans" not in name, "Mono" in name, name))
    return next((name for name in spare if ord(letter) in _letters_of(name)), BUNDLED)


@cache
def _letters_of(family: str) -> frozenset[int]:
    if "LastResort" in family.replace(" ", ""):
        return frozenset()  # It claims every letter, and draws a placeholder for each.
    try:
        path = findfont(FontProperties(family=[family]), fallback_to_default=False)
        return frozenset(get_font(path).get_charmap())
    except (OSError, RuntimeError, ValueError):
        return frozenset()  # It was removed or damaged after matplotlib listed it.
