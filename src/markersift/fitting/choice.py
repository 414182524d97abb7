"""The inner loop: size, classifier, calibration and threshold, chosen on rows that selection never saw."""

from dataclasses import dataclass

import numpy as np

from markersift.arrays import Floats, Ints
from markersift.dataset import Dataset
from markersift.fitting.model import PanelFit, class_prior
from markersift.learners.lda import lda_prefixes
from markersift.ranking import FoldRanking
from markersift.recipe import ClassifierName, Recipe
from markersift.stats.probabilities import (
    balanced_mean,
    calibrated_losses,
    clearly_better,
    fit_sharpness,
    softmax,
)

_SIZES = (1, 2, 3, 5, 7, 10, 15, 20, 25, 30, 40, 50, 75, 100, 150, 200, 300, 500, 1000)
_USUAL_SIZE = 10
_NEGLIGIBLE_GAIN = 1e-3  # in the Brier score: not worth another assay
_LEAST_ROWS_FOR_RBF = 150
_LEAST_ROWS_A_CLASS_FOR_RBF = 15
_MOST_ROWS_FOR_RBF_SIZES = 300
_ENOUGH_HELD_OUT = 1500
_MOST_LOGISTIC_SCORES = 5000


@dataclass(frozen=True)
class Choice:
    size: int
    classifier: ClassifierName
    sharpness: float = 1.0
    threshold: float | None = None


def candidate_sizes(data: Dataset, recipe: Recipe) -> list[int]:
    """The sizes that are tried, closer together where a marker more or less matters most."""
    least, most = max(1, len(recipe.include)), min(recipe.largest_size(data.n_classes), data.n_features)
    return sorted({k for k in (*_SIZES, least, most, recipe.size or most) if least <= k <= most})


def classifiers_to_try(data: Dataset, recipe: Recipe) -> list[ClassifierName]:
    """The one that is kept unless another is clearly better comes first."""
    if recipe.classifier != "auto":
        return [recipe.classifier]
    if recipe.method == "svm-rfe":
        return ["rbf"]
    if recipe.method != "auto":
        return ["logistic"]
    linear = _quick_linear(data) if data.n_classes == 2 else "lda"
    least = max(_LEAST_ROWS_FOR_RBF, _LEAST_ROWS_A_CLASS_FOR_RBF * data.n_classes)
    return [linear] if data.n_samples < least else [linear, "rbf"]


def sizing_classifier(data: Dataset, name: ClassifierName) -> ClassifierName:
    """The classifier for a curve over all sizes: the final one, unless the table makes that too dear."""
    dear = data.n_samples > _MOST_ROWS_FOR_RBF_SIZES if name == "rbf" else name == "logistic"
    return _quick_linear(data) if dear else name


def _quick_linear(data: Dataset) -> ClassifierName:
    return "logistic" if data.n_samples * data.n_classes <= _MOST_LOGISTIC_SCORES else "lda"


def needs_inner_loop(data: Dataset, recipe: Recipe) -> bool:
    open_choices = recipe.size is None or len(classifiers_to_try(data, recipe)) > 1
    return bool(open_choices or recipe.calibrate or recipe.sensitivity or recipe.specificity)


class InnerLoop:
    """Held-out log likelihoods for any classifier and size, each fold under its own ranking."""

    def __init__(self, data: Dataset, recipe: Recipe, folds: tuple[FoldRanking, ...], depth: int) -> None:
        self.fits = [PanelFit.on(data, recipe, order[:depth], split.train) for split, order in folds]
        self.tests = [split.test for split, _ in folds]
        self.data = data

    def truth(self, n_folds: int) -> tuple[Ints, Ints]:
        rows = np.concatenate(self.tests[:n_folds])
        return self.data.y[rows], self.data.groups[rows]

    def scores(self, name: ClassifierName, sizes: list[int], n_folds: int) -> Floats:
        pairs = zip(self.fits[:n_folds], self.tests, strict=False)
        parts = [fit.log_likelihoods(name, sizes, fit.z_scores(self.data, test)) for fit, test in pairs]
        return np.concatenate(parts, axis=1)

    def size_scores(self, name: ClassifierName, sizes: list[int]) -> Floats:
        """Discriminant analysis stands in for a linear classifier, since one fit serves every size."""
        if name == "rbf" or self.fits[0].recipe.portable:
            return self.scores(name, sizes, len(self.fits))
        parts = [
            lda_prefixes(fit.Z, fit.y, self.data.n_classes, fit.z_scores(self.data, test), sizes)
            for fit, test in zip(self.fits, self.tests, strict=True)
        ]
        return np.concatenate(parts, axis=1)


def choose(data: Dataset, recipe: Recipe, folds: tuple[FoldRanking, ...]) -> Choice:
    """Take the size with the best class-balanced Brier score, then the classifier at that size."""
    names = classifiers_to_try(data, recipe)
    sizes = [recipe.size] if recipe.size else candidate_sizes(data, recipe)
    loop = InnerLoop(data, recipe, folds, sizes[-1])
    size = recipe.size or _best_size(loop, sizing_classifier(data, names[0]), sizes, recipe.one_se)
    # On a large table the first folds hold enough rows to tell classifiers apart and to calibrate.
    n_folds = int(np.searchsorted(np.cumsum([len(test) for test in loop.tests]), _ENOUGH_HELD_OUT)) + 1
    n_folds = len(folds) if recipe.sensitivity or recipe.specificity else n_folds
    y, groups = loop.truth(n_folds)
    scores = {name: loop.scores(name, [size], n_folds)[0] for name in names}
    best = names[0]
    for name in names[1:]:
        if clearly_better(calibrated_losses(scores[name], y), calibrated_losses(scores[best], y), y, groups):
            best = name
    sharpness = fit_sharpness(scores[best], y)
    prior = class_prior(data.y, data.n_classes, recipe)
    return Choice(
        size, best, sharpness, _threshold(data, recipe, softmax(sharpness * scores[best] + np.log(prior)), y)
    )


def _best_size(loop: InnerLoop, name: ClassifierName, sizes: list[int], one_se: bool) -> int:
    """The size whose Brier score is best once it is charged the standard error of its lead over ten markers.

    With few samples the plain minimum is often a lucky one or two markers, which then do worse than ten.
    """
    y, groups = loop.truth(len(loop.fits))
    losses = [calibrated_losses(scores, y) for scores in loop.size_scores(name, sizes)]
    usual = losses[int(np.abs(np.array(sizes) - _USUAL_SIZE).argmin())]
    charged = np.array([sum(balanced_mean(own - usual, y, groups)) for own in losses])
    best = int(np.argmax(charged <= charged.min() + _NEGLIGIBLE_GAIN))
    if not one_se:
        return sizes[best]
    allowed = sum(balanced_mean(losses[best], y, groups))
    return next(
        k for k, own in zip(sizes, losses, strict=True) if balanced_mean(own, y, groups)[0] <= allowed
    )


def _threshold(data: Dataset, recipe: Recipe, probabilities: Floats, y: Ints) -> float | None:
    """The cut that a new sample passes as often as is wanted, by the order statistics of held-out ones."""
    if recipe.positive is None or not (recipe.sensitivity or recipe.specificity):
        return None
    positive = data.classes.index(recipe.positive)
    among = (y == positive) == bool(recipe.sensitivity)
    level = recipe.specificity or 1 - (recipe.sensitivity or 0)
    return float(np.quantile(probabilities[among, positive], level, method="weibull"))
