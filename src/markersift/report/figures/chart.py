"""A figure's description, and the frame around what it paints.

Margins follow from the widths of the labels, so that saving a figure takes one drawing pass. Lengths are
in points.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, cast

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.transforms import Affine2D, Affine2DBase, ScaledTranslation, Transform

from markersift.arrays import Floats
from markersift.report.figures.lettering import SIZE, shortened, verbatim, width
from markersift.report.figures.palette import FAINT, GREY, INK, SILVER

FULL, HALF = 516.0, 250.0  # A journal's two columns, and one.
_GAP = 4.0
_LINE = 12.0
_SCREEN = 450.0
_SCALE_LENGTH = 72.0
_LEAST_LEVEL_COLUMN = 64.0
_HANDLE = 3.6 * SIZE


class Scale(NamedTuple):
    """What colour means in a heat map."""

    label: str
    colours: str
    low: float
    high: float

    def paint(
        self, ax: Axes, values: Floats, left: float = -0.5, right: float | None = None, blank: str = SILVER
    ) -> None:
        """Cells as one image, with the first row on top. Undefined ones take the colour `blank`."""
        extent = (left, values.shape[1] - 0.5 if right is None else right, len(values) - 0.5, -0.5)
        shades = np.clip((values - self.low) / (self.high - self.low), 0, 1)
        pixels = colormaps[self.colours].with_extremes(bad=blank)(shades, bytes=True)
        ax.imshow(pixels, extent=extent, origin="upper", aspect="auto", interpolation="none")


@dataclass(frozen=True, kw_only=True, eq=False)
class Chart:
    """One figure.

    Attributes
    ----------
    numbers : DataFrame
        What is drawn, for the figure's CSV file.
    rows, columns : sequence of str
        Names at 0, 1, ... down the side or along the bottom, in place of a numeric axis.
    notes : sequence of str
        A remark to the right of each row.
    key : sequence of (str, dict)
        The legend's labels and line properties.
    height, pitch, cell : float
        The plot's height; or with `rows` each one's height; and the most that a column may take.
    """

    title: str
    caption: str
    numbers: pd.DataFrame
    paint: Callable[[Axes], None]
    x_label: str = ""
    y_label: str = ""
    rows: Sequence[str] = ()
    columns: Sequence[str] = ()
    notes: Sequence[str] = ()
    key: Sequence[tuple[str, dict[str, Any]]] = ()
    scale: Scale | None = None
    width: float = FULL
    height: float = 180.0
    pitch: float | None = None
    cell: float = FULL

    def axes_on(self, figure: Figure) -> Axes:
        """Size an empty figure for this chart, and give it its axes."""
        height = self._top + self._plot_height + self._bottom
        figure.set_size_inches(self.full_width / 72, height / 72)
        box = np.array([self._left, self._bottom, self._plot_width, self._plot_height])
        ax = figure.add_axes(tuple(box / ([self.full_width, height] * 2)))
        # Fixed places spare matplotlib from measuring every tick label to find them.
        ax.xaxis.set_label_coords(0.5, 0, _shifted(ax, ax.transAxes, 0, _LINE + _GAP - self._bottom))
        ax.yaxis.set_label_coords(0, 0.5, _shifted(ax, ax.transAxes, _LINE + 1 - self._left, 0))
        ax.set_title("", y=1)
        return ax

    def draw(self, ax: Axes) -> Axes:
        ax.spines[["top", "right"]].set_visible(False)
        ax.spines[["left", "bottom"]].set(color=GREY, linewidth=0.6, visible=self.scale is None)
        ax.tick_params(labelsize=SIZE, color=GREY, labelcolor=INK, width=0.6, length=2.5, pad=2.5)
        ax.locator_params(nbins=6, steps=[1, 2, 5, 10])
        self.paint(ax)
        ax.set_xlabel(self.x_label, **verbatim(self.x_label))
        ax.set_ylabel(self.y_label, **verbatim(self.y_label))
        if self.rows:
            self._name_rows(ax)
        if self.columns:
            self._name_columns(ax)
        if self.key:
            self._draw_key(ax)
        if self.scale:
            self._draw_scale(ax, self.scale)
        return ax

    @cached_property
    def full_width(self) -> float:
        return self._left + self._plot_width + self._right

    @cached_property
    def _row_labels(self) -> list[str]:
        return [shortened(name, 0.36 * self.width) for name in self.rows]

    @cached_property
    def _left(self) -> float:
        names = max(map(width, self._row_labels), default=22.0)
        return names + 2 * _GAP + _LINE * bool(self.y_label)

    @cached_property
    def _right(self) -> float:
        return max(map(width, self.notes), default=0.0) + 2.5 * _GAP

    @cached_property
    def _plot_width(self) -> float:
        return min(self.width - self._left - self._right, self.cell * max(len(self.columns), 1))

    @cached_property
    def _plot_height(self) -> float:
        # A hundred rows should still fit on a page.
        pitch = self.pitch or float(np.clip(400 / max(len(self.rows), 1), SIZE + 0.5, 16))
        return max(pitch * len(self.rows), 30) if self.rows else self.height

    @cached_property
    def _upright(self) -> bool:
        """Whether the columns' names must be turned to fit."""
        cell = self._plot_width / len(self.columns)
        return cell < _LEAST_LEVEL_COLUMN and max(map(width, self.columns)) > cell - 2

    @cached_property
    def _column_labels(self) -> list[str]:
        room = 110 if self._upright else self._plot_width / len(self.columns) - 2
        return [shortened(name, room) for name in self.columns]

    @cached_property
    def _footing(self) -> float:
        return max(map(width, self._column_labels)) if self.columns and self._upright else SIZE + 2

    @cached_property
    def _heading(self) -> float:
        """A plot that is taller than a screen names its columns above as well."""
        return self._footing + _GAP if self.columns and self._plot_height > _SCREEN else 0.0

    @cached_property
    def _bottom(self) -> float:
        return self._footing + 2 * _GAP + (_LINE + 2) * bool(self.x_label)

    @cached_property
    def _key_labels(self) -> list[str]:
        return [shortened(name, min(190, self._plot_width - _HANDLE)) for name, _ in self.key]

    @cached_property
    def _key_columns(self) -> int:
        widths = [width(label) + _HANDLE for label in self._key_labels]
        room = self._plot_width + self._right
        return len(widths) if sum(widths) <= room else max(1, int(room // max(widths)))

    @cached_property
    def _top(self) -> float:
        lines = -(-len(self.key) // self._key_columns) if self.key else 0
        return self._heading + 2 * _GAP + _LINE * (lines + 2 * bool(self.scale))

    def _name_rows(self, ax: Axes) -> None:
        """Plain text, since a tick costs several times as much to draw."""
        ax.set(yticks=[], ylim=(len(self.rows) - 0.5, -0.5))
        ax.spines["left"].set_visible(False)
        ax.yaxis.labelpad = self._left - _LINE - 1  # For axes whose label has no fixed place.
        for x, side, labels in ((0, "right", self._row_labels), (1, "left", self.notes)):
            place = _shifted(ax, ax.get_yaxis_transform(), _GAP if x else -_GAP, -0.35 * SIZE)
            for k, label in enumerate(labels):
                ax.text(x, k, label, transform=place, ha=side, **verbatim(label))

    def _name_columns(self, ax: Axes) -> None:
        ax.set(xticks=[], xlim=(-0.5, len(self.columns) - 0.5))
        for y, end, up in [(0, "right", -_GAP), (1, "left", _GAP)][: 2 if self._heading else 1]:
            shift = (0.35 * SIZE, up) if self._upright else (0, up if y else up - SIZE)
            place = _shifted(ax, ax.get_xaxis_transform(), *shift)
            turn: dict[str, Any] = {"rotation": 90, "ha": end} if self._upright else {"ha": "center"}
            for k, label in enumerate(self._column_labels):
                ax.text(k, y, label, transform=place, rotation_mode="anchor", **turn, **verbatim(label))
        ax.xaxis.labelpad = self._bottom - _LINE - _GAP  # For axes whose label has no fixed place.

    def _draw_key(self, ax: Axes) -> None:
        legend = ax.legend(
            [Line2D([], [], solid_capstyle="butt", **style) for _, style in self.key],
            [""] * len(self.key),
            loc="lower left",
            bbox_to_anchor=(0, 1),
            ncols=self._key_columns,
            fontsize=SIZE,
            frameon=False,
            borderpad=0,
            borderaxespad=0.5,
            handlelength=1.6,
            handletextpad=0.5,
            columnspacing=1.5,
            labelspacing=0.35,
        )
        for text, label in zip(legend.get_texts(), self._key_labels, strict=True):
            text.set(text=label, **verbatim(label))

    def _draw_scale(self, ax: Axes, scale: Scale) -> None:
        """A strip above the plot, which unlike a colour bar needs no axes of its own."""
        corner = ScaledTranslation(1, 1, cast(Affine2DBase, ax.transAxes))
        points = Affine2D().translate(0, self._heading).scale(1 / 72) + ax.figure.dpi_scale_trans + corner
        edges = np.linspace(-_SCALE_LENGTH, 0, 13) - 14
        steps = [[(x, 6), (edges[-1], 6), (edges[-1], 12), (x, 12)] for x in edges[:-1]]
        shades = colormaps[scale.colours](np.linspace(0, 1, len(steps)))
        strip = PolyCollection(steps, facecolors=shades, linewidths=0, transform=points, clip_on=False)
        ax.add_collection(strip, autolim=False)
        for x, y, side, label in (
            (edges[0] - 3, 6, "right", f"{scale.low:g}".replace("-", "\N{MINUS SIGN}")),
            (edges[-1] + 3, 6, "left", f"{scale.high:g}"),
            (edges.mean(), 17, "center", scale.label),
        ):
            ax.text(x, y, label, transform=points, ha=side, **verbatim(label))


def _shifted(ax: Axes, transform: Transform, right: float, up: float) -> Transform:
    return transform + ScaledTranslation(right / 72, up / 72, ax.figure.dpi_scale_trans)


def segments(ax: Axes, x: tuple[Any, Any], y: tuple[Any, Any], **style: Any) -> None:
    """Many strokes, each from (x[0], y[0]) to (x[1], y[1]), as a single line with gaps."""
    x0, x1, y0, y1, gap = (np.ravel(each) for each in np.broadcast_arrays(*x, *y, np.nan))
    path = (np.column_stack(ends).astype(float).ravel() for ends in ((x0, x1, gap), (y0, y1, gap)))
    ax.plot(*path, solid_capstyle="butt", **style)


def rule_above(ax: Axes, rows: Sequence[int]) -> None:
    y = np.array(rows) - 0.5
    segments(ax, (0, 1), (y, y), color=FAINT, linewidth=0.6, transform=ax.get_yaxis_transform())
