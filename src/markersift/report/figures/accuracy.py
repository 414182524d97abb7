"""Figures of held-out predictions."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from markersift.arrays import Floats
from markersift.report.figures.chart import FULL, HALF, Chart, Scale
from markersift.report.figures.lettering import verbatim, width
from markersift.report.figures.palette import BLUE, COLOURS, GREY, INK, RED, SEQUENTIAL, SILVER, symbol
from markersift.report.wording import CLASSIFIERS, counted, defined, p_value, series
from markersift.workflow.run import Run

CHANCE: dict[str, Any] = {"color": GREY, "linestyle": (0, (3, 2)), "linewidth": 0.9}
_CHOSEN: dict[str, Any] = {"color": INK, "linewidth": 0.8}
_FAINT_CURVE: dict[str, Any] = {"color": SILVER, "linewidth": 0.7}
_ROUND_SIZES = (1, 2, 3, 5, 10, 20, 30, 50, 100, 200, 500, 1000)
_MOST_NAMED_CURVES = 5
_BAND = ["size", "balanced_accuracy", "balanced_accuracy_low", "balanced_accuracy_high"]


def curve(run: Run) -> Chart:
    summary, table = run.summary, run.tables["curve"][_BAND]
    size, line = len(summary["panel"]), symbol(0, markersize=4, linewidth=1.4)

    def paint(ax: Axes) -> None:
        sizes, estimate, low, high = table.to_numpy(float).T
        if len(sizes) == 1:
            sizes, low, high = sizes * [0.97, 1.03], low.repeat(2), high.repeat(2)
        ax.fill_between(sizes, low, high, color=BLUE, alpha=0.14, linewidth=0)
        _size_axis(ax, table["size"], size, summary["chance"])
        ax.plot(table["size"], estimate, **line)

    chosen = summary["command"] == "discover" and not summary["settings"]["size"]
    classifiers = series(CLASSIFIERS[name] for name in summary["curve_classifiers"])
    return Chart(
        title="Accuracy against number of markers",
        caption=f"Balanced accuracy on held-out samples with the first 1, 2, … markers, under {classifiers}. "
        "The band is the approximate 95% interval. Where the curve levels off, more markers add little. Do not "
        "quote its highest point: picking the best size after the fact flatters it."
        + " The estimates above let each fold choose its own size."
        * chosen,
        numbers=table.assign(chance=summary["chance"], chosen_size=size),
        paint=paint,
        x_label="Markers in the panel",
        y_label="Balanced accuracy",
        key=[("held-out accuracy", line), (f"this panel: {size}", _CHOSEN), ("chance", CHANCE)],
        height=150,
    )


def method_curves(run: Run) -> Chart:
    summary, table = run.summary, run.tables["curve"][["method", *_BAND]]
    lines: dict[str, dict[str, Any]] = {
        name: symbol(k, markersize=4, linewidth=1.2) | ({"color": GREY} if name == "random" else {})
        for k, name in enumerate(summary["methods"])
    }

    def paint(ax: Axes) -> None:
        sizes, _, low, high = table.loc[table["method"] == "random", _BAND].to_numpy(float).T
        ax.fill_between(sizes, low, high, color=GREY, alpha=0.14, linewidth=0)
        _size_axis(ax, table["size"], summary["size"], summary["chance"])
        for name, own in table.groupby("method", sort=False):
            ax.plot(own["size"], own["balanced_accuracy"], **lines[name])

    return Chart(
        title="Accuracy against number of markers",
        caption="Each method's balanced accuracy on the same held-out samples. Grey is a random panel of that "
        "size, with its approximate 95% interval: selection is worth only what it gains over that floor.",
        numbers=table.assign(chance=summary["chance"], chosen_size=summary["size"]),
        paint=paint,
        x_label="Markers in the panel",
        y_label="Balanced accuracy",
        key=[*lines.items(), (f"compared at {summary['size']}", _CHOSEN), ("chance", CHANCE)],
        height=210,
    )


def _size_axis(ax: Axes, sizes: pd.Series, chosen: int, chance: float) -> None:
    least, most = sizes.min(), sizes.max()
    ticks = [least, *(k for k in _ROUND_SIZES if 1.2 * least < k < most / 1.2), most]
    ax.axhline(chance, **CHANCE)
    ax.axvline(chosen, **_CHOSEN)
    ax.set_xscale("log")
    ax.minorticks_off()
    ax.set_xticks(sorted(set(ticks)), [str(k) for k in sorted(set(ticks))])
    ax.set(xlim=(least / 1.1, most * 1.1), ylim=(0, 1.03))


def roc(run: Run) -> Chart:
    table, positive = run.tables["roc"], run.summary["positive"]
    by = [name for name in ("cohort", "class") if name in table and table[name].nunique() > 1] or ["class"]
    curves = {": ".join(names): own for names, own in table.groupby(by, sort=False)}
    named, remark = list(curves), ""
    if len(curves) > len(COLOURS):
        named = sorted(curves, key=lambda name: curves[name]["sensitivity"].mean())[:_MOST_NAMED_CURVES]
        remark = f" The {len(named)} lowest of the {len(curves)} curves are named."
    lines = {name: symbol(k, linewidth=1.4, markersize=4 * (len(curves) > 1)) for k, name in enumerate(named)}

    def paint(ax: Axes) -> None:
        _unit_square(ax)
        for k, name in enumerate([*(name for name in curves if name not in lines), *lines]):
            x, y = (np.append(0, curves[name][axis]) for axis in ("false_positive_rate", "sensitivity"))
            ax.plot(x, y, markevery=(0.04 * (k % 7), 0.28), **lines.get(name, _FAINT_CURVE))

    about = "each class against the rest" if positive is None else f"detecting {positive}"
    return Chart(
        title="ROC curve",
        caption=f"The trade between hits and false alarms in {about}, as the threshold moves. The nearer the "
        f"top left corner, the better; the diagonal is chance.{remark}",
        numbers=table,
        paint=paint,
        x_label="False positive rate (1 \N{MINUS SIGN} specificity)",
        y_label="Sensitivity",
        key=list(lines.items()),
        width=HALF,
    )


def calibration(run: Run) -> Chart:
    table, positive = run.tables["calibration"], run.summary["positive"]

    def paint(ax: Axes) -> None:
        _unit_square(ax)
        ax.plot(table["predicted"], table["observed"], color=BLUE, linewidth=1.0)
        areas = 8 + 70 * table["predictions"] / table["predictions"].max()
        ax.scatter(table["predicted"], table["observed"], areas, color=BLUE, linewidths=0, clip_on=False)

    return Chart(
        title="Calibration",
        caption=f"How often a stated probability of {positive or 'the likeliest class'} came true. Points on the "
        "diagonal can be taken at their word, and those below it promise too much. Larger points rest on more "
        "predictions; small ones are noisy.",
        numbers=table,
        paint=paint,
        x_label="Stated probability",
        y_label="Share that came true",
        key=[("perfect calibration", CHANCE)],
        width=HALF,
    )


def _unit_square(ax: Axes) -> None:
    ax.plot([0, 1], [0, 1], **CHANCE)
    ax.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))


def confusion(run: Run) -> Chart:
    table = run.tables["confusion"]
    by = [name for name in ("cohort", "class") if name in table]
    counts = table.pivot_table("count", by, "predicted", aggfunc="sum", fill_value=0, sort=False)
    counts = counts[counts.sum(axis=1) > 0]
    cells = counts.to_numpy(int)
    shares = cells / cells.sum(axis=1, keepdims=True)
    scale, small = Scale("share of the row", SEQUENTIAL, 0, 1), len(counts.columns) <= 8
    # In a large matrix, stray calls would bury the confusions that matter.
    shown = np.ones_like(cells, bool) if small else shares >= 0.01

    def paint(ax: Axes) -> None:
        scale.paint(ax, shares)
        written = cells.astype(str) if small else np.char.mod("%.0f", 100 * shares)
        write_cells(ax, np.where(shown, written, ""), shares, 8 if small else min(6.5, 190 / cells.shape[1]))

    repeats = run.summary["settings"].get("repeats", 1)
    numbers = "Numbers are counts" if small else "Numbers are percentages of the row, from 1% up"
    numbers += f"; a sample counts once in each of the {repeats} repeats." if repeats > 1 else "."
    is_half = len(counts.columns) <= 4 and len(by) == 1 and max(map(width, counts.columns)) < 70
    return Chart(
        title="Confusion matrix",
        caption=f"Each row is a true class, spread over the classes that its samples were given. {numbers} "
        "Colour in any column but the row's own shows which classes are mistaken for each other.",
        numbers=table,
        paint=paint,
        x_label="Predicted class",
        y_label="True class",
        rows=[": ".join(names) for names in counts.index.to_frame().to_numpy()],
        columns=list(counts.columns),
        scale=scale,
        width=HALF if is_half else FULL,
        pitch=float(np.clip(130 / len(cells), 14, 50)),
        cell=90,
    )


def write_cells(ax: Axes, texts: np.ndarray, shades: Floats, size: float) -> None:
    """Numbers on a sequential heat map, in white where it is dark."""
    for row, column in np.argwhere(texts != ""):
        style = verbatim("", size, "white" if shades[row, column] > 0.6 else INK)
        ax.text(column, row, texts[row, column], ha="center", va="center_baseline", **style)


def permutations(run: Run) -> Chart:
    test = run.summary["permutations"]
    null = [score for score in test["null"] if defined(score)]
    observed: dict[str, Any] = {"color": RED, "linewidth": 1.6}

    def paint(ax: Axes) -> None:
        heights, edges = np.histogram(null, np.linspace(0, 1, 41))
        ax.stairs(heights, edges, fill=True, color=SILVER)
        ax.axvline(test["observed"], **observed)
        ax.locator_params(axis="y", integer=True)
        ax.set_xlim(0, 1.02)

    return Chart(
        title="Permutation test",
        caption=f"Grey is what the whole procedure scored on {counted(len(null), 'shuffle')} of the labels, where "
        "there is nothing to find. A real signal lies to the right of nearly all of them. Here p = "
        f"{p_value(run.summary['permutation_p'])}; both sides use one pass over the folds.",
        numbers=pd.DataFrame(
            {"labels": ["true"] + ["shuffled"] * len(null), "balanced_accuracy": [test["observed"], *null]}
        ),
        paint=paint,
        x_label="Balanced accuracy",
        y_label="Shuffles",
        key=[("true labels", observed), ("shuffled", _FAINT_CURVE | {"linewidth": 5})],
        width=HALF,
        height=140,
    )
