"""The calibrated RBF classifier and its saved form."""

import numpy as np
import pytest
from pydantic import ValidationError
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from markersift.kernels.svm_sigmoid import LEAST_SLOPE, fit_sigmoid
from markersift.learners.rbf import Setting, fit_at, fit_rbf
from markersift.signature.rbf import RbfModel


def blobs(sizes, effect=2.0, seed=0):
    y = np.repeat(np.arange(len(sizes)), sizes)
    return np.random.default_rng(seed).normal(size=(len(y), 5)) + effect * np.eye(5)[y], y


def fit(Z, y, prior=None, groups=None, search=False):
    prior = np.full(y.max() + 1, 1 / (y.max() + 1)) if prior is None else np.array(prior)
    return fit_rbf(Z, y, np.arange(len(y)) if groups is None else groups, prior, 0, search=search)


def test_decision_values_agree_with_libsvm():
    (Z, y), (new, _) = blobs([20, 35, 25, 30]), blobs([5] * 4, seed=1)
    ours = fit_at(Setting(2.0, 0.1), Z, y, np.arange(len(y)), np.full(4, 0.25), 0)
    theirs = SVC(C=2, gamma=0.1, class_weight="balanced", decision_function_shape="ovo").fit(Z, y)
    np.testing.assert_allclose(ours._decisions(new, 4), theirs.decision_function(new), atol=5e-3)


def test_sigmoid_is_logistic_regression_with_a_positive_slope():
    Z, y = blobs([30, 50])
    decision, sign, weight = Z[:, 1].copy(), 2.0 * y - 1, np.linspace(0.5, 2, 80)
    theirs = LogisticRegression(C=2, tol=1e-10).fit(decision[:, None], y, weight)
    assert fit_sigmoid(decision, sign, weight, 0.5) == pytest.approx(
        (theirs.coef_[0, 0], theirs.intercept_[0]), abs=1e-4
    )
    assert fit_sigmoid(-decision, sign, weight, 0.5)[0] == pytest.approx(LEAST_SLOPE)


@pytest.mark.parametrize("search", [False, True])
def test_a_balanced_prior_serves_a_rare_class(search):
    model, (new, y) = fit(*blobs([200, 20, 60]), search=search), blobs([300] * 3, seed=1)
    probabilities = model.probabilities(new)
    assert balanced_accuracy_score(y, probabilities.argmax(axis=1)) > 0.8
    assert probabilities.max(axis=1).mean() == pytest.approx(
        np.mean(probabilities.argmax(axis=1) == y), abs=0.07
    )
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)


@pytest.mark.parametrize("search", [False, True])
@pytest.mark.parametrize("share", [0.5, 0.2])
def test_noise_gives_the_prior(search, share):
    new = blobs([100], effect=0, seed=99)[0]
    means = [
        fit(*blobs([48, 12], 0, seed), [1 - share, share], search=search).probabilities(new)[:, 1].mean()
        for seed in range(40)
    ]
    assert np.mean(means) == pytest.approx(share, abs=0.03)
    assert np.abs(np.subtract(means, share)).max() < 0.2


def test_replicates_do_not_make_noise_look_certain():
    (Z, y), groups = blobs([20, 20], effect=0), np.repeat(np.arange(40), 4)
    model = fit(Z[groups], y[groups], groups=groups, search=True)
    assert np.abs(model.probabilities(Z) - 0.5).mean() < 0.2


def test_search_finds_a_narrow_kernel():
    Z = np.random.default_rng(0).uniform(-1.7, 1.7, (900, 2))
    y = (np.prod(np.sin(2.8 * Z), axis=1) > 0).astype(int)
    model = fit(Z[:300], y[:300], search=True)
    assert model.gamma >= 2
    assert np.mean(model.probabilities(Z[300:]).argmax(axis=1) == y[300:]) > 0.85


@pytest.mark.parametrize(("n_features", "levels"), [(1, 17), (2, 17), (3, 1000), (5, 3)])
@pytest.mark.parametrize("shift", [0, 1])
def test_a_large_table_of_repeated_rows_agrees_with_libsvm(n_features, levels, shift):
    y = np.arange(1500) % 2
    X = np.random.default_rng(0).normal(size=(1500, n_features)) + shift * y[:, None]
    X = np.round(X.clip(0, 3) / 3 * (levels - 1))
    Z = (X - X.mean(axis=0)) / X.std(axis=0)
    model = fit(Z, y)
    gram = rbf_kernel(Z, np.array(model.support), gamma=model.gamma)
    reference = SVC(C=model.cost, gamma=model.gamma).fit(Z, y).decision_function(Z)
    np.testing.assert_allclose(gram @ np.ravel(model.coef) + model.bias[0], -reference, atol=0.03)


@pytest.mark.parametrize("search", [False, True])
@pytest.mark.parametrize("sizes", [[10, 0, 10], [0, 6, 0], [1, 1, 0], [12, 1, 2]])
def test_absent_and_tiny_classes(sizes, search):
    Z, y = blobs(sizes)
    probabilities = fit(Z, y, [1 / 3] * 3, search=search).probabilities(Z)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    assert np.all(probabilities[:, np.equal(sizes, 0)] < 1e-9)


def test_a_saved_model_scores_each_row_alone_to_the_last_bit():
    model, new = fit(*blobs([30, 30, 30])), blobs([9, 9, 9], seed=1)[0]
    saved = RbfModel.model_validate_json(model.model_dump_json())
    alone = np.vstack([saved.probabilities(row[None]) for row in new])
    np.testing.assert_array_equal(alone, model.probabilities(new))


@pytest.mark.parametrize(
    "damage",
    [
        {"gamma": -1},
        {"n_features": 4},
        {"support": []},
        {"coef": [[1.0]]},
        {"support_sizes": [1, 2]},
        {"bias": [0.0]},
        {"slope": [1.0, 1.0, np.nan]},
        {"prior": [0, 0, 0]},
        {"extra": 1},
    ],
    ids=lambda damage: next(iter(damage)),
)
def test_a_damaged_model_is_refused(damage):
    with pytest.raises(ValidationError):
        RbfModel.model_validate(fit(*blobs([8, 8, 8])).model_dump() | damage)
