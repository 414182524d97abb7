"""The final panel, marker by marker."""

from typing import Any

import numpy as np
import pandas as pd

from markersift.arrays import Floats, Ints, Names
from markersift.evaluation.markers import effect_table, substitute_table
from markersift.evaluation.nested import Evaluation
from markersift.fitting.candidates import Candidates
from markersift.recipe import Recipe
from markersift.signature.locked import Signature
from markersift.stats.curves import principal_components
from markersift.stats.stability import selection_frequency

_MOST_SHOWN_PER_CLASS = 200


def describe_panel(
    evaluation: Evaluation, recipe: Recipe, signature: Signature
) -> tuple[dict[str, Any], dict[str, pd.DataFrame]]:
    """The panel's part of the summary, and its tables."""
    data, panel = evaluation.data, signature.panel
    Z = signature.z_scores(signature.gather(data)[1])
    candidates = Candidates.fit(data, recipe)
    effects = effect_table(Z, data, panel)
    substitutes = substitute_table(candidates.of(data), candidates.recipe, panel)
    frequency = selection_frequency(evaluation.panels)
    components, shares = principal_components(Z)
    summary = {
        "panel": panel,
        "positive": signature.positive,
        "classifier": signature.classifier.model.kind,
        "prior": dict(zip(signature.classes, signature.classifier.prior, strict=True)),
        "threshold": signature.threshold,
        "log_offset": next(filter(None, signature.scaling.log_offset), None),
        "pca_variance": shares,
    }
    return summary, {
        "markers": _marker_table(signature, effects, frequency, substitutes),
        "effects": effects,
        "substitutes": substitutes,
        "frequency": pd.DataFrame({"feature": list(frequency), "frequency": list(frequency.values())}),
        "samples": sample_table(data.samples, signature.classes, data.y, Z, components, batch=data.batches),
    }


def _marker_table(
    signature: Signature, effects: pd.DataFrame, frequency: dict[str, float], substitutes: pd.DataFrame
) -> pd.DataFrame:
    """Each marker's effect for the positive class, or else for the class that it sets furthest apart."""
    panel = signature.panel
    by_class = effects["effect"].to_numpy().reshape(len(signature.classes), len(panel))
    about = np.nan_to_num(np.abs(by_class), nan=np.inf).argmax(axis=0)
    if signature.positive is not None:
        about[:] = signature.classes.index(signature.positive)
    effect = by_class[about, np.arange(len(panel))]
    others = substitutes.groupby("feature")["substitute"].agg("; ".join)
    return pd.DataFrame(
        {
            "feature": panel,
            "rank": np.arange(1, len(panel) + 1),
            "frequency": [frequency.get(name, 0.0) for name in panel],
            "class": np.array(signature.classes, object)[about],
            "direction": np.select([effect > 0, effect < 0], ["up", "down"], ""),
            "effect": effect,
            "substitutes": [others.get(name, "") for name in panel],
        }
    )


def sample_table(
    samples: Names, classes: list[str], y: Ints, Z: Floats, components: Floats, **more: Names | None
) -> pd.DataFrame:
    """The samples that figures show, by class, with column `z<rank>` for each marker."""
    members = [np.flatnonzero(y == k) for k in range(len(classes)) if k in y]
    rows = np.concatenate([own[:: -(-len(own) // _MOST_SHOWN_PER_CLASS)] for own in members])
    return pd.DataFrame(
        {
            "sample": samples[rows],
            "class": np.array(classes, object)[y[rows]],
            **{name: column[rows] for name, column in more.items() if column is not None},
            **{f"pc{k + 1}": values for k, values in enumerate(components[rows].T.round(3))},
            **{f"z{k + 1}": values for k, values in enumerate(Z[rows].T.round(3))},
        }
    )
