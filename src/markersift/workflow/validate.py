"""`validate`: a locked signature on other cohorts, and their meta-analysis."""

from collections.abc import Iterator, Sequence
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd

from markersift.dataset import Finding
from markersift.errors import listing
from markersift.signature.locked import Signature
from markersift.stats.curves import principal_components, roc_table
from markersift.stats.intervals import UNDEFINED, Interval
from markersift.stats.verdict import Verdict
from markersift.validation.alignment import missing_cost
from markersift.validation.cohort import Validation
from markersift.validation.meta import pool_markers, pool_metrics
from markersift.validation.scoring import loss_of_markers, unusable
from markersift.validation.sharing import shared_samples
from markersift.validation.transfer import LEAST_TO_STANDARDISE
from markersift.workflow import describe
from markersift.workflow.panel import sample_table
from markersift.workflow.run import Run

_IN_TABLE = ("auc", "balanced_accuracy", "accuracy", "sensitivity", "specificity", "recall")
_MUCH_HETEROGENEITY = 0.75


def validate(
    signature: Signature,
    cohorts: dict[str, Validation],
    training_ids: Sequence[str],
    settings: dict[str, Any],
) -> Run:
    """`training_ids` are the training table's sample ids, where they are known."""
    assert signature.profile is not None
    described = [_describe(name, cohort) for name, cohort in cohorts.items()]
    pooled, heterogeneity, forest = pool_metrics(_poolable(signature, cohorts))
    effects, markers = pool_markers(signature, {name: own.marker_values for name, own in cohorts.items()})
    aligned = {name: (own.data, own.aligned) for name, own in cohorts.items()}
    shared = list(shared_samples(aligned, signature.profile, training_ids))
    samples, shares = _sample_table(signature, cohorts)
    verdict = _verdict(pooled["balanced_accuracy"], [own["chance"] for own in described if own["chance"]])
    worries = [
        *_overall_worries(signature, verdict, heterogeneity, markers, shared),
        *(worry for own in described for worry in _cohort_worries(own, cohorts[own["name"]])),
    ]
    summary = {
        "verdict": verdict,
        "warnings": [Finding(kind, "warning", message) for kind, message in worries],
        "panel": signature.panel,
        "classes": signature.classes,
        "positive": signature.positive,
        "classifier": signature.classifier.model.kind,
        "threshold": signature.threshold,
        "portable": signature.portable,
        "training": signature.evidence.model_dump() if signature.evidence else None,
        "cohorts": described,
        "pooled": pooled,
        "heterogeneity": heterogeneity,
        "shared_samples": shared,
        "pca_variance": shares,
        "literature": None,
        "settings": settings,
    }
    by_cohort = {name: _tables(signature, own) for name, own in cohorts.items()}
    tables = {
        title: _stacked({name: own[title] for name, own in by_cohort.items()}, last=title == "predictions")
        for title in ("predictions", "matching", "roc", "confusion")
    }
    tables |= {"cohorts": _cohort_table(described), "forest": forest, "effects": effects, "markers": markers}
    return Run.of("validate", summary, tables | {"samples": samples})


def _describe(name: str, cohort: Validation) -> dict[str, Any]:
    signature, moved, scored = cohort.aligned.signature, cohort.transfer, cohort.scored
    absent, several = unusable(cohort.aligned, moved), len(cohort.present) > 1
    return {
        "name": name,
        "data": describe.describe_table(cohort.data),
        "matched": int(np.sum(~cohort.aligned.absent)),
        "missing": np.array(signature.panel, object)[cohort.aligned.absent],
        "missing_cost": missing_cost(signature, absent),
        "transfer": moved.route,
        "transfer_reason": moved.reason,
        "estimated_mix": None if moved.mix is None else dict(zip(signature.classes, moved.mix, strict=True)),
        "resemblance": moved.resemblance,
        "flagged": bool(moved.doubt) or bool(np.mean(cohort.calls.flags != "") > 0.5),
        "classes": {label: np.sum(scored.y == k) for k, label in cohort.present.items()},
        "chance": 1 / len(cohort.present) if several else None,
        "metrics": cohort.metrics,
        "per_class": {
            label: scored.for_class(k) if several else {"sensitivity": cohort.metrics["recall"]}
            for k, label in cohort.present.items()
        },
    }


def _poolable(signature: Signature, cohorts: dict[str, Validation]) -> dict[str, dict[str, Interval]]:
    """Each metric by cohort. With two classes, a one-class cohort's recall is a sensitivity or a specificity."""
    names = _IN_TABLE[: 5 if signature.positive else 3]
    metrics: dict[str, dict[str, Interval]] = {metric: {} for metric in names}
    for name, cohort in cohorts.items():
        own = {} if cohort.was_split else dict(cohort.metrics)
        if "recall" in own:
            metrics.setdefault("recall", {})
            own["sensitivity" if signature.positive in cohort.present.values() else "specificity"] = own[
                "recall"
            ]
        for metric in metrics.keys() & own.keys():
            metrics[metric][name] = own[metric]
    return metrics


def _verdict(balanced_accuracy: Interval, chances: list[float]) -> Verdict | None:
    if not chances:
        return None
    if balanced_accuracy.low > np.mean(chances):
        return "signal"
    return "borderline" if balanced_accuracy.estimate > np.mean(chances) + 0.05 else "no evidence"


def _overall_worries(
    signature: Signature,
    verdict: Verdict | None,
    heterogeneity: dict[str, dict[str, Any]],
    markers: pd.DataFrame,
    shared: list[dict[str, Any]],
) -> Iterator[tuple[str, str]]:
    if verdict == "no evidence":
        yield (
            "no-evidence",
            "There is no evidence that the signature tells the classes apart in these cohorts.",
        )
    if signature.evidence and signature.evidence.verdict == "no evidence":
        yield "training", "The signature showed no evidence of a signal in its own training table."
    for pair in shared:
        first = "the training table" if pair["first"] == "training" else pair["first"]
        yield (
            "shared-samples",
            f"{pair['count']} samples of {pair['second']} are also in {first}, going by their "
            f"{'values' if pair['by'] == 'values' else 'sample or patient ids'}. They are not independent "
            "evidence: remove them.",
        )
    if (spread := heterogeneity["auc"])["n_cohorts"] > 1 and spread["i2"] > _MUCH_HETEROGENEITY:
        yield (
            "heterogeneous",
            f"The cohorts' AUCs differ by more than chance (I² {spread['i2']:.0%}). The pooled figure is a mean, "
            "and a new cohort may fall well outside its interval.",
        )
    reversed_ = markers["feature"][
        (markers["fdr"] < 0.05) & (markers["effect"] * markers["training_effect"] < 0)
    ]
    if len(reversed_):
        yield "reversed", f"In these cohorts {listing(reversed_)} moved the opposite way from training."


def _cohort_worries(described: dict[str, Any], cohort: Validation) -> Iterator[tuple[str, str]]:
    name, moved, signature = described["name"], cohort.transfer, cohort.aligned.signature
    if described["flagged"]:
        flags = listing(np.unique(cohort.calls.flags[cohort.calls.flags != ""]))
        reason = moved.doubt or f"most of its samples are flagged {flags} in predictions.csv"
        yield "unlike-training", f"{name} does not resemble the training data: {reason}. Doubt its figures."
    if (absent := unusable(cohort.aligned, moved)).any():
        yield "missing-markers", f"{name} {loss_of_markers(cohort.aligned, absent)}"
    if guessed := [own for own in signature.panel if cohort.aligned.matches[own].status == "ambiguous"]:
        yield (
            "ambiguous-names",
            f"In {name} the match of {listing(guessed)} is not certain. See the matching table.",
        )
    if moved.route != "standardise" and len(signature.classes) == len(cohort.present) == 2:
        auc, balanced = cohort.metrics["auc"], cohort.metrics["balanced_accuracy"]
        if cohort.data.n_samples >= LEAST_TO_STANDARDISE and balanced.high < _balanced_accuracy_at(auc.low):
            yield (
                "shifted",
                f"In {name} the scores order the samples well (AUC {auc.estimate:.2f}) but lean to one class "
                f"(balanced accuracy {balanced.estimate:.2f}), as after a change of scale. Its labels show both "
                "classes, so --transfer standardise is open to it.",
            )
    if cohort.was_split:
        yield (
            "one-class",
            f"{name} was standardised as a mix of classes, but its labels show one, so its recall says little "
            "and is not pooled. Use --transfer rescale, or a signature from `discover --portable`.",
        )


def _balanced_accuracy_at(auc: float) -> float:
    """At the best threshold, for normal scores of equal spread."""
    normal = NormalDist()
    return normal.cdf(normal.inv_cdf(max(auc, 0.5)) / 2**0.5)


def _tables(signature: Signature, cohort: Validation) -> dict[str, pd.DataFrame]:
    features = signature.with_covariates(cohort.data).features
    matches = [cohort.aligned.matches[name] for name in signature.panel]
    curves = {k: name for k, name in cohort.present.items() if signature.positive in (None, name)}
    confusion = describe.confusion_table(cohort.scored, tuple(signature.classes))
    labels = np.array([*signature.classes, ""], object)[cohort.y]
    return {
        "predictions": cohort.calls.to_frame(cohort.data.samples).assign(**{"class": labels}),
        "matching": pd.DataFrame(
            [
                [own.feature, features[own.columns[0]] if own.columns else "", own.status, own.note]
                for own in matches
            ],
            columns=["feature", "column", "status", "note"],
        ),
        "roc": roc_table(cohort.scored, curves),
        "confusion": confusion,
    }


def _stacked(tables: dict[str, pd.DataFrame], *, last: bool = False) -> pd.DataFrame:
    """One table with a column `cohort`, first or last."""
    parts = [table.assign(cohort=name) for name, table in tables.items()]
    whole = pd.concat([part for part in parts if len(part)] or parts[:1], ignore_index=True)
    return whole if last else whole[["cohort", *whole.columns[:-1]]]


def _cohort_table(described: list[dict[str, Any]]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "cohort": own["name"],
            "n_samples": own["data"]["n_samples"],
            "n_patients": own["data"]["n_patients"],
        }
        | {"n_classes": len(own["classes"])}
        | {key: own[key] for key in ("matched", "missing_cost", "transfer", "resemblance", "flagged")}
        | describe.flattened({metric: own["metrics"].get(metric, UNDEFINED) for metric in _IN_TABLE})
        for own in described
    )


def _sample_table(signature: Signature, cohorts: dict[str, Validation]) -> tuple[pd.DataFrame, list[float]]:
    scores = [own.calls.Z for own in cohorts.values()]
    components, shares = principal_components(np.concatenate(scores))
    parts = np.split(components, np.cumsum([len(Z) for Z in scores])[:-1])
    tables = [
        sample_table(
            own.data.samples, signature.classes, own.y, own.calls.Z, part, cohort=np.full(len(part), name)
        )
        for (name, own), part in zip(cohorts.items(), parts, strict=True)
    ]
    return pd.concat(tables, ignore_index=True), shares
