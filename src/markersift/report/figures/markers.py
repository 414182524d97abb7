"""Figures of how the markers were chosen, and of their effects."""

import numpy as np
from matplotlib.axes import Axes

from markersift.report.figures.accuracy import write_cells
from markersift.report.figures.chart import Chart, Scale, segments
from markersift.report.figures.palette import BLUE, DIVERGING, SEQUENTIAL, SILVER
from markersift.report.wording import counted, learner_name, percent
from markersift.workflow.run import Run

MOST_ROWS = 100
_RUNNERS_UP = 10
_MOST_NUMBERED_ROWS = 35


def cut_remark(n_rows: int) -> str:
    return f" The first {MOST_ROWS} of {n_rows} markers are shown." if n_rows > MOST_ROWS else ""


def votes(run: Run) -> Chart:
    ranking, panel = run.tables["ranking"], run.summary["panel"]
    table = ranking.filter(regex="^(feature$|votes_)").head(min(max(len(panel), _RUNNERS_UP), MOST_ROWS))
    scale = Scale("share of the folds", SEQUENTIAL, 0, 1)

    def paint(ax: Axes) -> None:
        shares = table.iloc[:, 1:].to_numpy(float)
        scale.paint(ax, shares)
        if len(table) <= _MOST_NUMBERED_ROWS:
            write_cells(ax, np.char.mod("%.0f%%", 100 * shares), shares, 7)
        if len(panel) < len(table):
            ax.axhline(len(panel) - 0.5, color="white", linewidth=3)

    below = " Those below the gap missed the panel." if len(panel) < len(table) else cut_remark(len(panel))
    return Chart(
        title="Votes by marker and classifier",
        caption="The share of folds in which each classifier put a feature among its most important. A row "
        f"that is dark throughout is a marker on which very different models agree.{below}",
        numbers=table,
        paint=paint,
        rows=list(table["feature"]),
        columns=[learner_name(name.removeprefix("votes_")) for name in table.columns[1:]],
        scale=scale,
        cell=60,
    )


def frequency(run: Run) -> Chart:
    panel, every = run.summary["panel"], run.tables["frequency"]
    others = every.loc[~every["feature"].isin(panel), "feature"].head(_RUNNERS_UP)
    table = every.set_index("feature").reindex([*panel[:MOST_ROWS], *others], fill_value=0.0).reset_index()
    table["in_panel"] = table["feature"].isin(panel)
    bars = {
        True: ("in the panel", {"color": BLUE, "linewidth": 6}),
        False: ("most frequent of the others", {"color": SILVER, "linewidth": 6}),
    }

    def paint(ax: Axes) -> None:
        for inside, own in table.groupby("in_panel"):
            segments(ax, (0, own["frequency"]), (own.index, own.index), **bars[bool(inside)][1])
        ax.set_xlim(0, 1)

    return Chart(
        title="Selection frequency",
        caption=f"Selection was repeated on {counted(len(run.summary['folds']), 'subset')} of the patients. A long "
        "bar is a marker that was chosen whichever patients were left out; a short one could easily have been "
        f"another.{cut_remark(len(panel))}",
        numbers=table,
        paint=paint,
        x_label="Share of the outer folds that selected it",
        rows=list(table["feature"]),
        notes=[percent(share) for share in table["frequency"]] if len(table) <= _MOST_NUMBERED_ROWS else (),
        key=[bars[inside] for inside in table["in_panel"].unique()],
    )


def effects(run: Run) -> Chart:
    table = run.tables["effects"]
    panel, classes = run.summary["panel"], list(run.summary["data"]["classes"])
    grid = table.pivot(index="feature", columns="class", values="effect").loc[panel[:MOST_ROWS], classes]
    scale = Scale("Hedges' g", DIVERGING, -3, 3)
    return Chart(
        title="Effect of each marker in each class",
        caption="How far a class lies above (red) or below (blue) all other samples, in standard deviations. "
        "Read along a row to see which classes a marker sets apart, and down a column for a class's profile."
        + cut_remark(len(panel)),
        numbers=table,
        paint=lambda ax: scale.paint(ax, grid.to_numpy(float)),
        rows=list(grid.index),
        columns=classes,
        scale=scale,
        cell=90,
    )


def overlap(run: Run) -> Chart:
    table, methods = run.tables["overlap"], list(run.summary["methods"])
    grid = table.pivot(index="other", columns="method", values="overlap").loc[methods[1:], methods[:-1]]
    shares, scale = grid.to_numpy(float), Scale("Jaccard index", SEQUENTIAL, 0, 1)

    def paint(ax: Axes) -> None:
        scale.paint(ax, shares, blank="white")
        write_cells(ax, np.where(np.isnan(shares), "", np.char.mod("%.2f", shares)), shares, 8)

    return Chart(
        title="Overlap of the panels",
        caption="The markers that two methods share, over those that either chose, averaged over the folds. "
        "Little overlap at equal accuracy means that many panels would serve.",
        numbers=table,
        paint=paint,
        rows=methods[1:],
        columns=methods[:-1],
        scale=scale,
        pitch=20,
        cell=90,
    )
