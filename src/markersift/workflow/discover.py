"""`discover` and `evaluate`: nested evaluation of a recipe, and the signature that it ships."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from markersift.dataset import Dataset
from markersift.evaluation.batches import BatchCheck, check_batches
from markersift.evaluation.folds import Extras, FoldResult
from markersift.evaluation.nested import Evaluation, cross_validate, cross_validate_and_lock
from markersift.evaluation.partition import outer_folds
from markersift.evaluation.permutation import permutation_test
from markersift.evaluation.protocol import Protocol
from markersift.recipe import Recipe
from markersift.signature.locked import Evidence
from markersift.stats.curves import calibration_table, roc_table
from markersift.stats.metrics import Scored
from markersift.stats.stability import stability
from markersift.tasks import Runner
from markersift.workflow import describe
from markersift.workflow.judgement import judge
from markersift.workflow.panel import describe_panel
from markersift.workflow.run import Run, plain


def discover(data: Dataset, recipe: Recipe, protocol: Protocol, run: Runner) -> Run:
    """With `recipe.panel`, this is `evaluate`."""
    folds = outer_folds(data, recipe, protocol)
    evaluation, signature, ranking = cross_validate_and_lock(
        data, recipe, folds, _extras(recipe, protocol), run
    )
    scored, positive = evaluation.scored, describe.positive_index(data, recipe)
    for_auc = _scored_for_auc(evaluation, recipe, protocol, run)
    metrics = scored.metrics(positive) | {"auc": for_auc.auc()}
    test = permutation_test(evaluation, recipe, protocol, run) if protocol.permutations else None
    batches = None
    if data.batches is not None and len(set(data.batches)) > 1:
        batches = check_batches(evaluation, recipe, run, is_left_out=protocol.folds == "batch")
    steadiness = stability(evaluation.panels, len(ranking.features))
    verdict, worries = judge(scored, recipe, steadiness, test, batches)
    p = test.p if test else None
    evidence = Evidence(
        verdict=verdict, metrics=plain(metrics), permutation_p=p, warnings=[w.message for w in worries]
    )
    signature = signature.model_copy(update={"evidence": evidence})
    panel_summary, panel_tables = describe_panel(evaluation, recipe, signature)
    summary = {
        "verdict": verdict,
        "warnings": worries,
        **panel_summary,
        "metrics": metrics,
        "auc_from": "outer folds" if for_auc is scored else "5 stratified folds",
        "chance": 1 / data.n_classes,
        "per_class": {name: scored.for_class(k) for k, name in enumerate(data.classes)},
        "stability": steadiness,
        "permutation_p": p,
        "permutations": test,
        "added_value": _added_value(evaluation) if recipe.include else None,
        "batch": _batch_summary(batches) if batches else None,
        "curve_classifiers": sorted({str(result.curve_classifier) for result in evaluation.results}),
        "folds": [_fold_summary(result) for result in evaluation.results],
        "data": describe.describe_table(data),
        "settings": describe.describe_settings(data, recipe, protocol),
    }
    tables = {
        **({} if recipe.panel else {"ranking": ranking.to_frame()}),
        "predictions": describe.prediction_table(evaluation),
        **panel_tables,
        "curve": describe.curve_table(evaluation.curve(), positive).filter(
            regex="." if for_auc is scored else "^(?!auc)"
        ),
        "confusion": describe.confusion_table(scored, data.classes),
        "roc": roc_table(for_auc, {k: name for k, name in enumerate(data.classes) if positive in (None, k)}),
        "calibration": calibration_table(scored, np.array(signature.classifier.prior), positive),
        **({"classifiers": _classifier_table(evaluation)} if evaluation.results[0].eight else {}),
        **({"batches": _batch_table(batches)} if batches else {}),
    }
    return Run.of("evaluate" if recipe.panel else "discover", summary, tables, signature)


def _extras(recipe: Recipe, protocol: Protocol) -> Extras:
    if not recipe.panel and recipe.method not in ("ensemble", "refs"):
        return Extras("quick")
    return Extras("quick", ("panel",) if protocol.skip_all_features else ("all", "panel"))


def _scored_for_auc(evaluation: Evaluation, recipe: Recipe, protocol: Protocol, run: Runner) -> Scored:
    """Leaving one out gives no pairs within a fold, and pairs across folds are biased downward."""
    if protocol.folds != "loo":
        return evaluation.scored
    data, recipe = evaluation.data, recipe.at("auc")
    return cross_validate(
        "folds for the AUC", data, recipe, outer_folds(data, recipe, Protocol(repeats=1)), Extras(), run
    ).scored


def _fold_summary(result: FoldResult) -> dict[str, Any]:
    place = {"repeat": result.fold.repeat + 1, "fold": result.fold.fold + 1}
    return place | {"classifier": result.choice.classifier, "panel": result.panel}


def _added_value(evaluation: Evaluation) -> dict[str, Any]:
    alone = evaluation.scoring(lambda result: result.included or result.predictions)
    return {"included_alone": alone.metrics(), "balanced_accuracy_gain": evaluation.scored.gain_over(alone)}


def _classifier_table(evaluation: Evaluation) -> pd.DataFrame:
    rows = []
    for key in evaluation.results[0].eight:
        scored = replace(
            evaluation.scored, calls=np.concatenate([result.eight[key] for result in evaluation.results])
        )
        metrics = {"accuracy": scored.accuracy(), "balanced_accuracy": scored.balanced_accuracy()}
        rows.append({"classifier": key[0], "features": key[1], **describe.flattened(metrics)})
    return pd.DataFrame(rows)


def _batch_summary(batches: BatchCheck) -> dict[str, Any]:
    return {
        "coincides_with_class": batches.coincide,
        "leave_one_batch_out": batches.across.metrics() if batches.across else None,
        "left_out_within_batch": batches.carried,
        "ordinary_within_batch": batches.adjusted,
    }


def _batch_table(batches: BatchCheck) -> pd.DataFrame:
    rows = [
        {"batch": name, "trained_on": source, "n_patients": scored.n_patients}
        | {"n_classes": np.count_nonzero(scored.patients)}
        | describe.flattened({"balanced_accuracy": scored.balanced_accuracy(), "auc": scored.auc()})
        for source, results in (("other batches", batches.left_out), ("same batch", batches.within))
        for name, scored in results.items()
    ]
    return pd.DataFrame(rows, columns=None if rows else ["batch", "trained_on"])
