"""The eight classifiers of Lopez-Rincon et al. 2019."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from markersift.arrays import Floats, Ints
from markersift.errors import InputError, listing
from markersift.learners.estimator import EstimatorLearner, coefficients, split_counts
from markersift.learners.training import Fitted, Learner, Training


def _fit(name: str, training: Training, trees: int, seed: int) -> Fitted:
    from sklearn import ensemble, linear_model, svm

    estimator, importance = {
        "bagging": (ensemble.BaggingClassifier(n_estimators=trees), split_counts),
        "random-forest": (ensemble.RandomForestClassifier(trees), split_counts),
        "gradient-boosting": (ensemble.GradientBoostingClassifier(n_estimators=trees), split_counts),
        "logistic": (linear_model.LogisticRegression(), coefficients),
        "passive-aggressive": (
            linear_model.SGDClassifier(penalty=None, learning_rate="pa1", eta0=1.0),
            coefficients,
        ),
        "ridge": (linear_model.RidgeClassifier(), coefficients),
        "sgd": (linear_model.SGDClassifier(), coefficients),
        "svc": (svm.SVC(kernel="linear"), coefficients),
    }[name]
    return EstimatorLearner(estimator, importance)(training, trees, seed)


LEARNERS: dict[str, Learner] = {
    name: partial(_fit, name)
    for name in (
        "bagging",
        "random-forest",
        "gradient-boosting",
        "logistic",
        "passive-aggressive",
        "ridge",
        "sgd",
        "svc",
    )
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
