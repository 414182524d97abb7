"""`compare`: methods side by side on the same folds, above a floor of random panels."""

import time
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from markersift.dataset import Dataset
from markersift.evaluation.folds import Extras, FoldResult, score_fold
from markersift.evaluation.nested import Evaluation
from markersift.evaluation.partition import OuterFold, outer_folds
from markersift.evaluation.protocol import Protocol
from markersift.recipe import Recipe
from markersift.selectors.methods import load_method
from markersift.stats.stability import overlap, selection_frequency, stability
from markersift.tasks import Runner
from markersift.workflow import describe
from markersift.workflow.run import Run

DEFAULT_METHODS = ("auto", "f-test", "lasso", "rfe", "random-forest", "mrmr", "svm-rfe")
DEFAULT_SIZE = 10


def compare(data: Dataset, recipes: list[Recipe], protocol: Protocol, run: Runner) -> Run:
    """The recipes differ only in their method. The floor is a new random panel in each fold."""
    first = recipes[0]
    folds = outer_folds(data, first, protocol)
    positive = describe.positive_index(data, first)
    evaluations, methods, curves = {}, {}, []
    for recipe in [*recipes, replace(first, method="random")]:
        results, seconds = zip(*run(recipe.method, _timed_fold, (data, recipe), folds), strict=True)
        evaluations[recipe.method] = evaluation = Evaluation(data, list(results))
        methods[recipe.method] = {
            "metrics": evaluation.scored.metrics(positive),
            "verdict": evaluation.scored.verdict(),
            "gain_over_first": evaluation.scored.gain_over(evaluations[first.method].scored),
            "stability": stability(evaluation.panels, data.n_features),
            "seconds": sum(seconds),
            "classifiers": sorted({result.choice.classifier for result in results}),
            "panel": list(selection_frequency(evaluation.panels))[: recipe.size],
        }
        curves.append(describe.curve_table(evaluation.curve(), positive).assign(method=recipe.method))
    summary = {
        "methods": methods,
        "size": first.size,
        "positive": first.positive,
        "chance": 1 / data.n_classes,
        "data": describe.describe_table(data),
        "settings": describe.describe_settings(data, first, protocol)
        | {"method": [r.method for r in recipes]},
    }
    tables = {"methods": _method_table(methods), "curve": pd.concat(curves, ignore_index=True)}
    return Run.of("compare", summary, tables | {"overlap": _overlap_table(evaluations)})


def _timed_fold(shared: tuple[Dataset, Recipe], fold: OuterFold) -> tuple[FoldResult, float]:
    data, recipe = shared
    load_method(recipe.method)  # Importing a library is no part of a method's time.
    start = time.thread_time()
    return score_fold(data, recipe, Extras("final"), fold), time.thread_time() - start


def _method_table(methods: dict[Any, dict[str, Any]]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "method": name,
            **describe.flattened(own["metrics"]),
            "stability": own["stability"],
            "seconds": own["seconds"],
        }
        for name, own in methods.items()
    )


def _overlap_table(evaluations: dict[Any, Evaluation]) -> pd.DataFrame:
    """The mean Jaccard index of two methods' panels from the same fold."""
    rows = [
        (first, second, np.mean(list(map(overlap, evaluations[first].panels, evaluations[second].panels))))
        for first, second in combinations(evaluations, 2)
    ]
    return pd.DataFrame(rows, columns=["method", "other", "overlap"])
