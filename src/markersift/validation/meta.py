"""Pooling the cohorts' metrics, and their markers' effects."""

from typing import Any

import numpy as np
import pandas as pd

from markersift.arrays import Floats, Ints
from markersift.signature.locked import Signature
from markersift.stats.effects import hedges_g
from markersift.stats.intervals import UNDEFINED, Z95, Interval
from markersift.stats.pooling import as_logit, false_discovery_rates, from_logit, pool

_FOREST = ["metric", "cohort", "kind", "estimate", "low", "high", "weight", "logit", "variance"]
_EFFECTS = ["feature", "class", "cohort", "effect", "effect_low", "effect_high", "variance"]


def pool_metrics(
    metrics: dict[str, dict[str, Interval]],
) -> tuple[dict[str, Interval], dict[str, dict[str, Any]], pd.DataFrame]:
    """From each metric's intervals by cohort: the pooled intervals, their heterogeneity, and the forest table."""
    pooled, heterogeneity, rows = {}, {}, []
    for metric, every in metrics.items():
        shares = {name: share for name, share in every.items() if not np.isnan(share.estimate)}
        if not shares:
            pooled[metric] = UNDEFINED
            heterogeneity[metric] = {"n_cohorts": 0} | dict.fromkeys(("tau2", "i2", "q", "p"))
            continue
        logits, variances = np.array([as_logit(share) for share in shares.values()]).T
        whole = pool(logits, variances)
        pooled[metric] = _pooled(list(shares.values()))
        heterogeneity[metric] = {"n_cohorts": len(shares), "tau2": whole.tau2, "i2": whole.i2}
        heterogeneity[metric] |= {"q": whole.q, "p": whole.heterogeneity_p}
        for k, (name, share) in enumerate(shares.items()):
            rows.append([metric, name, "cohort", *share, whole.weights[k], logits[k], variances[k]])
        rows.append([metric, "", "pooled", *pooled[metric], 1.0, whole.mean, whole.error**2])
        for name in shares if len(shares) > 1 else ():
            rest = _pooled([share for other, share in shares.items() if other != name])
            rows.append([metric, name, "without", *rest, np.nan, np.nan, np.nan])
    return pooled, heterogeneity, pd.DataFrame(rows, columns=_FOREST)


def _pooled(shares: list[Interval]) -> Interval:
    """One cohort keeps its own interval, which is better than the logit's."""
    if len(shares) == 1:
        return shares[0]
    return from_logit(pool(*np.array([as_logit(share) for share in shares]).T).interval)


def pool_markers(
    signature: Signature, cohorts: dict[str, tuple[Floats, Ints]]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The tables `effects` and `markers`, from each cohort's values of the panel and its labels."""
    about, in_training = _training_effects(signature)
    effects, markers = [], []
    for j, feature in enumerate(signature.panel):
        name = signature.classes[about[j]]
        own = {cohort: _effect(values[:, j], y == about[j]) for cohort, (values, y) in cohorts.items()}
        own = {cohort: effect for cohort, effect in own.items() if not np.isnan(effect[0])}
        effects += [
            [feature, name, cohort, g, g - Z95 * variance**0.5, g + Z95 * variance**0.5, variance]
            for cohort, (g, variance) in own.items()
        ]
        g, variances = np.array(list(own.values())).reshape(-1, 2).T
        whole = pool(g, variances) if own else None
        markers.append(
            {
                "feature": feature,
                "rank": j + 1,
                "class": name,
                "direction": "up" if in_training[j] > 0 else "down",
            }
            | {"training_effect": in_training[j]}
            | dict(zip(_EFFECTS[3:6], whole.interval if whole else UNDEFINED, strict=True))
            | {"p": whole.p if whole else np.nan, "fdr": np.nan, "i2": whole.i2 if whole else np.nan}
            | {"n_cohorts": len(own), "n_agree": int(np.sum(g * in_training[j] > 0))}
        )
    table = pd.DataFrame(markers)
    return pd.DataFrame(effects, columns=_EFFECTS), table.assign(
        fdr=false_discovery_rates(table["p"].to_numpy())
    )


def _effect(values: Floats, inside: Ints) -> tuple[float, float]:
    first, second = (values[side & ~np.isnan(values), None] for side in (inside, ~inside))
    if min(len(first), len(second)) < 2:
        return np.nan, np.nan
    g, variance = hedges_g(first, second)
    return float(g[0]), float(variance[0])


def _training_effects(signature: Signature) -> tuple[Ints, Floats]:
    """The positive class, or else the one that each marker sets furthest apart, and its g against the rest."""
    assert signature.profile is not None
    profile, n_markers = signature.profile, len(signature.panel)
    sizes, means, spreads = (np.array(each) for each in (profile.class_sizes, profile.means, profile.spreads))
    effects = []
    for k, size in enumerate(sizes):
        others = np.where(np.arange(len(sizes)) == k, 0, sizes)
        mean, spread = profile.moments(others / others.sum())
        pooled = np.sqrt((size * spreads[k] ** 2 + others.sum() * spread**2) / sizes.sum())
        effects.append(((1 - 3 / (4 * sizes.sum() - 9)) * (means[k] - mean) / pooled)[:n_markers])
    about = np.abs(effects).argmax(axis=0)
    if signature.positive is not None:
        about[:] = signature.classes.index(signature.positive)
    return about, np.array(effects)[about, np.arange(n_markers)]
