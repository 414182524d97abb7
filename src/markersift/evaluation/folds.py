"""One outer fold: fit on its training rows, and score its held-out rows as `predict` would."""

from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

import numpy as np

from markersift.arrays import Floats, Ints
from markersift.dataset import Dataset
from markersift.evaluation.partition import OuterFold
from markersift.fitting.choice import Choice, candidate_sizes, sizing_classifier
from markersift.fitting.cohorts import without_labels
from markersift.fitting.fit import Fit, fit_signature
from markersift.preprocess import fit_preprocessor
from markersift.recipe import Recipe
from markersift.signature.locked import Signature


@dataclass(frozen=True)
class Extras:
    """What to measure beside the signature itself.

    Attributes
    ----------
    curve : "none", "quick" or "final"
        Other sizes, under `sizing_classifier` or under the signature's own.
    eight : tuple
        Where to run the ensemble's eight classifiers: on the "panel", on "all" features, or both.
    """

    curve: Literal["none", "quick", "final"] = "none"
    eight: tuple[Literal["panel", "all"], ...] = ()


class Predictions(NamedTuple):
    probabilities: Floats
    calls: Ints


@dataclass(frozen=True, eq=False)
class FoldResult:
    """Predictions for the held-out rows: the signature's, each size's, and those of `include` alone."""

    fold: OuterFold
    panel: list[str]
    choice: Choice
    predictions: Predictions
    curve: dict[int, Predictions] = field(default_factory=dict)
    curve_classifier: str | None = None
    included: Predictions | None = None
    eight: dict[tuple[str, str], Ints] = field(default_factory=dict)


def predictions_of(signature: Signature, data: Dataset) -> Predictions:
    probabilities = signature.probabilities(signature.gather(data)[1])
    return Predictions(probabilities, signature.calls(probabilities))


def score_fold(data: Dataset, recipe: Recipe, extras: Extras, fold: OuterFold) -> FoldResult:
    fit = fit_signature(data.rows(fold.split.train), recipe.at(fold.repeat, fold.fold))
    held_out = without_labels(data.rows(fold.split.test), fit)
    result = FoldResult(fold, fit.signature.panel, fit.choice, predictions_of(fit.signature, held_out))
    if extras.curve != "none":
        result = _with_curve(result, fit, held_out, quick=extras.curve == "quick")
    if recipe.include:
        alone = fit.lock(replace(fit.choice, size=len(recipe.include)))
        result = replace(result, included=predictions_of(alone, held_out))
    return replace(result, eight=_eight_classifiers(fit, held_out, extras))


def _with_curve(result: FoldResult, fit: Fit, held_out: Dataset, *, quick: bool) -> FoldResult:
    name = sizing_classifier(fit.data, fit.choice.classifier) if quick else fit.choice.classifier
    curve = {}
    for size in candidate_sizes(fit.data, fit.recipe):
        choice = Choice(size, name, fit.choice.sharpness)
        same = choice == fit.choice
        curve[size] = result.predictions if same else predictions_of(fit.lock(choice), held_out)
    return replace(result, curve=curve, curve_classifier=name)


def _eight_classifiers(fit: Fit, held_out: Dataset, extras: Extras) -> dict[tuple[str, str], Ints]:
    if not extras.eight:
        return {}
    from markersift.learners.eight import LEARNERS, predict_with  # Loads the compiler.

    preprocessor, Z = fit_preprocessor(fit.data.X, fit.recipe.log, dtype=np.float32)
    Z_held_out = preprocessor.apply(fit.candidates.of(held_out).X).astype(np.float32)
    in_panel = np.isin(preprocessor.kept, fit.ranking.order[: fit.choice.size])
    calls: dict[tuple[str, str], Ints] = {}
    for features in extras.eight:
        # A panel that is constant in this fold leaves the learners one blank column.
        train, test = (
            M if features == "all" else M.compress(in_panel, axis=1) if in_panel.any() else 0 * M[:, :1]
            for M in (Z, Z_held_out)
        )
        for name in LEARNERS:
            seed = fit.recipe.seed_for("table", name)
            calls[name, features] = predict_with(name, train, fit.data.y, test, fit.recipe.trees, seed)
    return calls
