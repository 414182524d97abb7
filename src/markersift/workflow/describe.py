"""The parts of `summary.json`, and the tables, that several commands share."""

from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from markersift.dataset import Dataset
from markersift.evaluation.nested import Evaluation
from markersift.evaluation.protocol import Protocol
from markersift.recipe import Recipe
from markersift.stats.intervals import Interval
from markersift.stats.metrics import Scored


def describe_table(data: Dataset) -> dict[str, Any]:
    """How the table was read, its size, and what was noticed."""
    return asdict(data.origin) | {
        "n_samples": data.n_samples,
        "n_patients": len(np.unique(data.groups)),
        "n_features": data.n_features,
        "classes": dict(zip(data.classes, data.class_sizes.tolist(), strict=True)),
    }


def describe_settings(data: Dataset, recipe: Recipe, protocol: Protocol | None = None) -> dict[str, Any]:
    settings = {name: value for name, value in asdict(recipe).items() if name not in ("stream", "calibrate")}
    return settings | (
        asdict(protocol) | {"repeats": protocol.repeats_on(data), "rank_folds": recipe.inner_folds}
        if protocol
        else {}
    )


def flattened(metrics: dict[str, Interval]) -> dict[str, float]:
    """Three columns a metric: `auc`, `auc_low` and `auc_high`."""
    return {
        name + suffix: value
        for name, interval in metrics.items()
        for suffix, value in zip(("", "_low", "_high"), interval, strict=True)
    }


def curve_table(curve: dict[int, Scored], positive: int | None) -> pd.DataFrame:
    return pd.DataFrame(
        [{"size": size, **flattened(scored.metrics(positive))} for size, scored in curve.items()]
    )


def confusion_table(scored: Scored, classes: tuple[str, ...]) -> pd.DataFrame:
    """A row for each true and predicted class. A sample counts once in each repeat."""
    truth, called = np.divmod(np.arange(len(classes) ** 2), len(classes))
    names = np.array(classes, object)
    return pd.DataFrame(
        {"class": names[truth], "predicted": names[called], "count": scored.confusion.ravel()}
    )


def prediction_table(evaluation: Evaluation) -> pd.DataFrame:
    """Each sample's held-out prediction in each repeat."""
    data, scored = evaluation.data, evaluation.scored
    names = np.array(data.classes, object)
    places = np.array([result.fold[:2] for result in evaluation.results])[scored.folds] + 1
    table = pd.DataFrame(
        {
            "sample": data.samples[evaluation.rows],
            "predicted": names[scored.calls],
            **{f"p_{name}": scored.probabilities[:, k] for k, name in enumerate(names)},
            "class": names[scored.y],
            "repeat": places[:, 0],
            "fold": places[:, 1],
        }
    )
    return table.iloc[np.lexsort((evaluation.rows, places[:, 0]))].reset_index(drop=True)


def positive_index(data: Dataset, recipe: Recipe) -> int | None:
    return None if recipe.positive is None else data.classes.index(recipe.positive)
