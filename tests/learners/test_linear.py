import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression, RidgeClassifier, SGDClassifier
from sklearn.svm import SVC
from tables import simulate

from markersift.learners import linear
from markersift.learners.eight import LEARNERS
from markersift.learners.training import Training, coefficient_importance

SHAPES = [(40, 300, 2), (45, 200, 3), (700, 12, 2), (600, 20, 4)]


def training_of(n, p, classes):
    data = simulate(n, p, classes, markers=6, effect=1.5)
    return Training((data.X - data.X.mean(axis=0)) / data.X.std(axis=0), data.y)


def assert_same_planes(planes, reference, tolerance, sign=1):
    expected = np.column_stack([np.atleast_2d(reference.coef_), reference.intercept_])
    assert np.linalg.norm(sign * np.column_stack(planes) - expected) < tolerance * np.linalg.norm(expected)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    ("name", "reference", "tolerance"),
    [
        ("ridge", RidgeClassifier(), 1e-4),
        ("logistic", LogisticRegression(tol=1e-9, max_iter=1000), 0.05),
        ("svc", SVC(kernel="linear"), 0.01),
    ],
)
def test_convex_learners_reach_scikit_learns_solution(shape, name, reference, tolerance):
    training = training_of(*shape)
    reference.fit(training.Z.astype(float), training.y)
    # For two classes alone, scikit-learn turns libsvm's plane towards the second.
    sign = -1 if name == "svc" and shape[2] == 2 else 1
    assert_same_planes(LEARNERS[name].hyperplanes(training, 0), reference, tolerance, sign)
    assert np.mean(LEARNERS[name](training, 0, 0).predict(training.Z) == reference.predict(training.Z)) > 0.99


class InOrder:
    def permuted(self, orders, axis, out):
        return orders


@pytest.mark.parametrize("shape", [(41, 300, 2), (46, 200, 3), (90, 8, 3)])
@pytest.mark.parametrize(
    ("name", "options"),
    [("sgd", {}), ("passive-aggressive", {"penalty": None, "learning_rate": "pa1", "eta0": 1.0})],
)
def test_online_learners_take_scikit_learns_steps_on_rows_in_the_same_order(
    shape, name, options, monkeypatch
):
    training = training_of(*shape)
    reference = SGDClassifier(shuffle=False, **options).fit(training.Z.astype(float), training.y)
    monkeypatch.setattr(linear.np.random, "default_rng", lambda seed: InOrder())
    assert_same_planes(LEARNERS[name].hyperplanes(training, 0), reference, 1e-3)


def test_repeated_rows_do_not_upset_the_rotation():
    training = training_of(20, 100, 2)
    twice = Training(np.repeat(training.Z, 2, axis=0), np.repeat(training.y, 2))
    reference = RidgeClassifier().fit(twice.Z.astype(float), twice.y)
    assert_same_planes(LEARNERS["ridge"].hyperplanes(twice, 0), reference, 1e-3)


def test_several_rows_of_coefficients_sum_their_reciprocal_ranks():
    rows = np.array([[3.0, -5.0, 1.0, 0.0], [-9.0, 0.0, 2.0, 0.0]])
    np.testing.assert_allclose(coefficient_importance(rows), [1 / 2 + 1, 1, 1 / 3 + 1 / 2, 0])
    np.testing.assert_array_equal(coefficient_importance(rows[:1]), [3, 5, 1, 0])
