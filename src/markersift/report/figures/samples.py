"""Figures of the samples' values of the panel."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from markersift.arrays import Floats
from markersift.report.figures.chart import FULL, HALF, Chart, Scale, rule_above, segments
from markersift.report.figures.markers import MOST_ROWS, cut_remark
from markersift.report.figures.palette import BLUE, DIVERGING, INK, symbol
from markersift.report.inputs import inputs_of
from markersift.report.wording import percent
from markersift.workflow.run import Run

MARKERS_A_FIGURE = 25
_MOST_COLUMNS = 560
_MOST_VECTOR_POINTS = 1000
_MOST_STACKED_CLASSES = 4
_QUANTILES = {"p5": 5, "q1": 25, "median": 50, "q3": 75, "p95": 95}


def _by_class(run: Run) -> dict[str, pd.DataFrame]:
    """In the model's order of classes, so that each keeps its colour from figure to figure."""
    groups = dict(iter(run.tables["samples"].groupby("class", sort=False)))
    order = run.summary.get("classes") or run.summary["data"]["classes"]
    return {name: groups[name] for name in order if name in groups}


def _z_scores(run: Run, samples: pd.DataFrame, markers: Sequence[str]) -> Floats:
    return samples[[f"z{run.summary['panel'].index(name) + 1}" for name in markers]].to_numpy(float)


def _sample_remark(run: Run, n_shown: int) -> str:
    n_samples = sum(table["n_samples"] for table in inputs_of(run))
    return f" {n_shown:,} of the {n_samples:,} samples are drawn." if n_shown < n_samples else ""


def heatmap(run: Run) -> Chart:
    panel, classes = run.summary["panel"][:MOST_ROWS], _by_class(run)
    most = max(_MOST_COLUMNS // len(classes), 1)
    shown = [own.iloc[:: -(-len(own) // most)] for own in classes.values()]
    blocks = [_z_scores(run, own, panel) for own in shown]
    scale = Scale("z-score", DIVERGING, -3, 3)

    def paint(ax: Axes) -> None:
        gap = min(0.003 * len(blocks), 0.08)
        for k, block in enumerate(blocks):
            scale.paint(ax, block.T, k - 0.5 + gap, k + 0.5 - gap)

    samples = pd.concat(shown, ignore_index=True).filter(["sample", "class", "cohort"])
    return Chart(
        title="Heat map of the panel",
        caption="A row is a marker and a thin column is a sample, red above the marker's mean and blue below. "
        "Each class gets the same width, whatever its size. A useful marker changes colour from block to block."
        + _sample_remark(run, len(samples))
        + cut_remark(len(run.summary["panel"])),
        numbers=samples.join(pd.DataFrame(np.vstack(blocks), columns=[f"z_{name}" for name in panel])),
        paint=paint,
        rows=panel,
        columns=list(classes),
        scale=scale,
    )


def by_class(run: Run, markers: Sequence[str]) -> Chart:
    """Box plots: side by side on one axis for a few classes, and in a column each for many."""
    values = {name: _z_scores(run, own, markers) for name, own in _by_class(run).items()}
    # Shape (n_quantiles, n_classes, n_markers).
    boxes = np.stack([np.percentile(Z, list(_QUANTILES.values()), axis=0) for Z in values.values()], axis=1)
    names = pd.MultiIndex.from_product([list(values), markers], names=["class", "feature"])
    stacked = len(values) <= _MOST_STACKED_CLASSES
    dots = stacked and sum(Z.size for Z in values.values()) <= _MOST_VECTOR_POINTS
    lane = 18 if dots and len(markers) <= 3 else 9 if dots else 5
    panel = run.summary["panel"]
    part = f" ({panel.index(markers[0]) + 1} to {panel.index(markers[-1]) + 1})" * (len(markers) < len(panel))
    return Chart(
        title=f"Each marker by class{part}",
        caption="A box holds the middle half of a class, with a mark at the median, and its line reaches from the "
        "5th to the 95th percentile. The less the boxes of a marker overlap, the better it separates on its own."
        + " Dots are samples." * dots
        + " Each row has its own vertical scale." * (not stacked)
        + _sample_remark(run, len(run.tables["samples"]))
        + cut_remark(len(panel)),
        numbers=pd.DataFrame(boxes.reshape(len(boxes), -1).T.round(4), names, list(_QUANTILES)).reset_index(),
        paint=lambda ax: (
            _paint_lanes(ax, boxes, list(values.values()) if dots else [], lane)
            if stacked
            else _paint_columns(ax, boxes)
        ),
        x_label="z-score" * stacked,
        rows=markers,
        columns=() if stacked else list(values),
        key=[
            (name, {"color": symbol(k)["color"], "linewidth": 5}) for k, name in enumerate(values) if stacked
        ],
        pitch=lane * len(values) + 6 if stacked else 24,
    )


def _paint_lanes(ax: Axes, boxes: Floats, dots: list[Floats], lane: float) -> None:
    n_classes, n_markers = boxes.shape[1:]
    step = lane / (lane * n_classes + 6)
    rule_above(ax, range(1, n_markers))
    for k, (low, q1, median, q3, high) in enumerate(boxes.swapaxes(0, 1)):
        y, colour = np.arange(n_markers) + (k - (n_classes - 1) / 2) * step, symbol(k)["color"]
        segments(ax, (low, high), (y, y), color=colour, linewidth=0.7)
        segments(ax, (q1, q3), (y, y), color=colour, linewidth=0.8 * lane, alpha=0.35 if dots else 1)
        if dots:
            # Multiples of the golden ratio spread the dots evenly, and the same way each time.
            jitter = (np.arange(len(dots[k]))[:, None] * 0.618 % 1 - 0.5) * 0.65 * step
            style = symbol(k, markersize=2.4 if lane < 10 else 3.4)
            ax.plot(dots[k].ravel(), (y + jitter).ravel(), linestyle="none", **style)
        segments(ax, (median, median), (y - 0.45 * step, y + 0.45 * step), color=INK, linewidth=1.1)


def _paint_columns(ax: Axes, boxes: Floats) -> None:
    n_classes, n_markers = boxes.shape[1:]
    bottom, top = boxes.min(axis=(0, 1)), boxes.max(axis=(0, 1))
    heights = (boxes - bottom) / np.where(top > bottom, top - bottom, 1)
    low, q1, median, q3, high = np.arange(n_markers) + 0.42 - 0.84 * heights
    x = np.arange(n_classes)[:, None]
    rule_above(ax, range(1, n_markers))
    segments(ax, (x, x), (low, high), color=BLUE, linewidth=0.6)
    segments(ax, (x, x), (q1, q3), color="#7db7dc", linewidth=min(200 / n_classes, 16))
    segments(ax, (x - 0.28, x + 0.28), (median, median), color=INK, linewidth=0.7)


def pca(run: Run, by: str) -> Chart:
    table, shares = run.tables["samples"], run.summary["pca_variance"]
    groups = _by_class(run) if by == "class" else dict(iter(table.groupby(by)))
    dense, few = len(table) > _MOST_VECTOR_POINTS, len(groups) <= 6
    dots = {str(name): symbol(k, linestyle="none") for k, name in enumerate(groups)}

    def paint(ax: Axes) -> None:
        size = float(np.clip((45 if few else 90) / np.sqrt(len(table)), 3, 5))
        for own, style in zip(groups.values(), dots.values(), strict=True):
            ax.plot(own["pc1"], own["pc2"], markersize=size, alpha=0.8, rasterized=dense, **style)

    if by != "class":
        reading = f"Clouds that follow the {by} mean that the markers also measure where a sample came from."
    elif run.summary["command"] == "discover":
        reading = "The markers were chosen on these samples, so even noise can look separated here."
    else:
        reading = "Classes that overlap here may still differ along further components."
    return Chart(
        title=f"Principal components by {by}",
        caption=f"Each point is a sample, near those with similar values of the panel. {reading}"
        + _sample_remark(run, len(table)),
        numbers=table[["sample", by, "pc1", "pc2"]],
        paint=paint,
        x_label=f"PC1 ({percent(shares[0])} of the variance)",
        y_label=f"PC2 ({percent(shares[1])})",
        key=[(name, style | {"markersize": 5.5}) for name, style in dots.items()],
        width=HALF if few else FULL,
        height=180 if few else 320,
    )
