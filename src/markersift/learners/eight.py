"""The eight classifiers of Lopez-Rincon et al. 2019."""

from collections.abc import Sequence

import numpy as np

from markersift.arrays import Floats, Ints
from markersift.errors import InputError, listing
from markersift.learners import linear
from markersift.learners.linear import LinearLearner
from markersift.learners.training import Learner, Training
from markersift.learners.trees import bagging, gradient_boosting, random_forest

LEARNERS: dict[str, Learner] = {
    "bagging": bagging,
    "random-forest": random_forest,
    "gradient-boosting": gradient_boosting,
    "logistic": LinearLearner(linear.logistic),
    "passive-aggressive": LinearLearner(linear.passive_aggressive),
    "ridge": LinearLearner(linear.ridge),
    "sgd": LinearLearner(linear.sgd),
    "svc": LinearLearner(linear.svc, linear.one_against_one),
}


def learners_named(names: Sequence[str]) -> dict[str, Learner]:
    """The chosen learners in the order of `LEARNERS`, or all eight if none is chosen."""
    if unknown := [name for name in names if name not in LEARNERS]:
        raise InputError(f"Unknown classifier {listing(unknown)}. Choose among {listing(LEARNERS)}.")
    return {name: learner for name, learner in LEARNERS.items() if not names or name in names}


def predict_with(name: str, Z_train: Floats, y_train: Ints, Z_test: Floats, trees: int, seed: int) -> Ints:
    """Train one of the eight on z-scored rows, and give the class codes it predicts for others."""
    learner = learners_named([name])[name]
    training = Training(Z_train, y_train)
    if training.n_classes == 1:
        return np.full(len(Z_test), training.classes[0])
    return training.classes[learner(training, trees, seed).predict(np.ascontiguousarray(Z_test, np.float32))]
