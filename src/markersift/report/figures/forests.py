"""Forest plots: a row for each estimate, with its interval."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from markersift.report.figures.accuracy import CHANCE
from markersift.report.figures.chart import Chart, rule_above, segments
from markersift.report.figures.markers import MOST_ROWS, cut_remark
from markersift.report.figures.palette import BLUE, GREY, INK, symbol
from markersift.report.wording import METRICS, defined, interval, interval_in, learner_name, percent
from markersift.workflow.run import Run

_POOLED: dict[str, Any] = {"color": INK, "marker": "D", "markeredgewidth": 0}
_KINDS = {"cohort": {"color": BLUE, "marker": "s", "markeredgewidth": 0}, "pooled": _POOLED}
_KINDS["without"] = _POOLED | {"color": GREY}
_FEATURES = {"panel": "the panel", "all": "all features"}


def _paint_intervals(ax: Axes, table: pd.DataFrame, y: Any, style: dict[str, Any], sizes: Any = 5.0) -> None:
    estimate, low, high = table[["estimate", "low", "high"]].to_numpy(float).T
    segments(ax, (low, high), (y, y), color=style["color"], linewidth=1.1)
    ax.scatter(estimate, y, np.square(sizes), style["color"], marker=style["marker"], linewidths=0, zorder=3)


def _forest(
    title: str,
    caption: str,
    table: pd.DataFrame,
    rows: Sequence[str],
    styles: dict[str, dict[str, Any]],
    *,
    metric: str = "balanced_accuracy",
    chance: float | None,
    key: bool = False,
) -> Chart:
    """`table` has `estimate`, `low`, `high`, a `kind` that picks the style, and perhaps a `weight`."""
    table = table.reset_index(drop=True)

    def paint(ax: Axes) -> None:
        for kind, own in table.groupby("kind"):
            sizes = np.sqrt(12 + 60 * own["weight"].fillna(0.4).to_numpy(float)) if "weight" in own else 5.5
            _paint_intervals(ax, own, own.index, styles[str(kind)], sizes)
        if key:
            rule_above(ax, [k for k, name in enumerate(rows) if k and name])
        if chance is not None:
            ax.axvline(chance, **CHANCE)
        ax.set_xlim(min(table["low"].min(), chance or 1, 0.8) - 0.05, 1.015)

    return Chart(
        title=title,
        caption=caption + " The dashed line is chance." * (chance is not None),
        numbers=table,
        paint=paint,
        x_label=f"{METRICS[metric][0]}, with 95% interval",
        rows=rows,
        notes=[interval(row) for row in table.to_dict("records")],
        key=[(kind, styles[kind] | {"markersize": 5}) for kind in table["kind"].unique() if key],
        pitch=13,
    )


def _accuracies(table: pd.DataFrame, name: str, kind: Any) -> pd.DataFrame:
    intervals = pd.DataFrame([interval_in(row, "balanced_accuracy") for row in table.to_dict("records")])
    return pd.concat([table[[name]].assign(kind=kind), intervals], axis=1)


def classifiers(run: Run) -> Chart:
    table = run.tables["classifiers"]
    table = _accuracies(table, "classifier", table["features"].map(_FEATURES))
    table = pd.concat(own for _, own in table.groupby("classifier", sort=False))
    return _forest(
        "The eight classifiers",
        "Eight different models on the same folds. A panel that does well under all of them, and about as well "
        "as all features, does not owe its accuracy to one model.",
        table,
        list(table["classifier"].map(learner_name).mask(table["classifier"].duplicated(), "")),
        {kind: symbol(k) for k, kind in enumerate(_FEATURES.values())},
        chance=run.summary["chance"],
        key=True,
    )


def batches(run: Run) -> Chart:
    table = run.tables["batches"]
    every_class = (table["n_classes"] == len(run.summary["data"]["classes"])).all()
    table = _accuracies(table, "batch", "trained on " + table["trained_on"]).sort_values(["batch", "kind"])
    return _forest(
        "Accuracy by batch",
        "Each batch, scored by a model that never saw it and by one cross-validated within it. If only the "
        "second does well, the panel does not carry over from batch to batch.",
        table,
        list(table["batch"].mask(table["batch"].duplicated(), "")),
        {"trained on other batches": symbol(1), "trained on same batch": symbol(0)},
        chance=run.summary["chance"] if every_class else None,
        key=True,
    )


def methods(run: Run) -> Chart:
    table = run.tables["methods"]
    table = _accuracies(table, "method", np.where(table["method"] == "random", "floor", "method"))
    return _forest(
        f"Accuracy at a panel size of {run.summary['size']}",
        "Each method on the same held-out samples, with random panels in grey. Intervals that overlap widely "
        "give no reason to prefer one method; the table's paired differences are the sharper test.",
        table,
        list(table["method"]),
        {"method": symbol(0), "floor": symbol(0, color=GREY)},
        chance=run.summary["chance"],
    )


def cohorts(run: Run, metric: str) -> Chart:
    table = run.tables["forest"]
    table = table[table["metric"] == metric]
    n_cohorts = (table["kind"] == "cohort").sum()
    # Leaving out one of two cohorts, or pooling one, only repeats a row.
    table = table[table["kind"].isin(list(_KINDS)[:n_cohorts])]
    wording = {"cohort": "{}", "pooled": "Pooled", "without": "without {}"}
    caption = "A square is a cohort, and its line the 95% interval."
    if (table["kind"] == "pooled").any():
        i2 = (run.summary["heterogeneity"].get(metric) or {}).get("i2")
        caption += " Larger squares weigh more in the black diamond, the random-effects pool."
        caption += f" Differences between cohorts make up {percent(i2)} of the spread (I²)." * defined(i2)
        caption += " Grey diamonds show the pool with one cohort left out." * bool(n_cohorts > 2)
    chances = {each["chance"] for each in run.summary["cohorts"]} - {None}
    levels = {"auc": 0.5, "balanced_accuracy": chances.pop() if len(chances) == 1 else None}
    return _forest(
        f"{METRICS[metric][0]} by cohort",
        caption,
        table,
        [wording[kind].format(name) for kind, name in zip(table["kind"], table["cohort"], strict=True)],
        _KINDS,
        metric=metric,
        chance=levels.get(metric),
    )


def marker_effects(run: Run) -> Chart:
    markers, each = run.tables["markers"].head(MOST_ROWS), run.tables["effects"]
    pooled = pd.DataFrame([interval_in(row, "effect") for row in markers.to_dict("records")])
    place = pd.Index(markers["feature"]).get_indexer(each["feature"])
    each, place = each[place >= 0], place[place >= 0]
    cohort = symbol(0, markersize=3.5, linestyle="none")
    training = symbol(1, marker="X", markersize=5, linestyle="none")

    def paint(ax: Axes) -> None:
        ax.axvline(0, **CHANCE)
        _paint_intervals(ax, pooled, pooled.index, _POOLED, 4.5)
        ax.plot(each["effect"].to_numpy(float), place - 0.22, alpha=0.7, **cohort)
        ax.plot(markers["training_effect"].to_numpy(float), pooled.index, **training)

    columns = ["feature", "class", "effect", "effect_low", "effect_high"]
    trained = markers[["feature", "class"]].assign(effect=markers["training_effect"])
    parts = {"pooled": markers[columns], "cohort": each, "training": trained}
    positive = run.summary["positive"]
    return Chart(
        title="Effect of each marker across the cohorts",
        caption=f"How far {positive or 'the class named in the table of markers'} lies from the other samples, in "
        "standard deviations. A marker replicates when its pooled interval stays clear of zero, on the same "
        "side as the training data's cross." + cut_remark(len(run.tables["markers"])),
        numbers=pd.DataFrame(
            [row | {"kind": kind} for kind in parts for row in parts[kind].to_dict("records")]
        ),
        paint=paint,
        x_label="Hedges' g, with 95% interval",
        rows=list(markers["feature"]),
        notes=[interval(row) for row in pooled.to_dict("records")],
        key=[("pooled", _POOLED | {"markersize": 4.5}), ("one cohort", cohort), ("training", training)],
    )
