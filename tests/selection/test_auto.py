import numpy as np
import pytest
from sklearn.feature_selection import f_classif
from tables import simulate

from markersift.dataset import Dataset
from markersift.fitting.fit import fit_signature
from markersift.preprocess import fit_preprocessor
from markersift.recipe import Recipe
from markersift.selectors.methods import rank_features
from markersift.selectors.separation import Caution, Classes, forward


def test_each_step_adds_the_feature_that_most_widens_the_mahalanobis_distance():
    data = simulate(n=200, p=12, markers=8, effect=0.7)
    X = data.X + data.X[:, 4:5] * np.linspace(0, 1, 12)
    Z = fit_preprocessor(X, "no")[1]
    order = forward(Classes.of(X, data.y, "no"), Caution(0, 0), 6, np.empty(0, int))
    means = np.array([Z[data.y == k].mean(axis=0) for k in (0, 1)])
    covariance, gap = np.cov((Z - means[data.y]).T), means[0] - means[1]
    chosen = []
    for _ in range(6):
        sets = [[*chosen, j] for j in range(12) if j not in chosen]
        chosen = max(sets, key=lambda s: gap[s] @ np.linalg.solve(covariance[np.ix_(s, s)], gap[s]))
    assert order.tolist() == chosen


@pytest.mark.parametrize("n", [200, 1200])
def test_copies_of_one_marker_do_not_crowd_out_the_other_classes(n):
    data = simulate(n=n, p=60, classes=4, markers=4, effect=2.5)
    data.X[:, :10] = 2 * (data.y == 0)[:, None] + data.X[:, -1:] + 0.1 * data.X[:, :10]
    assert {"x56", "x57", "x58"} <= set(fit_signature(data, Recipe(size=4)).signature.panel)


def test_quiet_markers_are_found_among_loud_noise():
    data = simulate(n=80, p=500, markers=4, effect=2)
    data.X[:, -4:] *= 0.02
    assert set(fit_signature(data, Recipe(size=4)).signature.panel) == set(data.features[-4:])


def test_a_curved_boundary_gets_the_rbf_classifier():
    X = np.random.default_rng(0).normal(size=(300, 2))
    data = Dataset.from_arrays(X, np.hypot(*X.T) > 1.2)
    assert fit_signature(data, Recipe(size=2)).choice.classifier == "rbf"


def test_one_standard_error_rule_gives_no_larger_a_panel():
    tables = [simulate(n=100, markers=20, effect=0.8, seed=seed) for seed in range(4)]
    best, lean = (
        np.array([fit_signature(t, Recipe(one_se=rule)).choice.size for t in tables])
        for rule in (False, True)
    )
    assert (lean <= best).all()
    assert (lean < best).any()


def test_f_test_is_scikit_learns():
    data = simulate(classes=3, markers=5)
    expected = np.argsort(-f_classif(data.X, data.y)[0])
    np.testing.assert_array_equal(rank_features(data, Recipe(method="f-test")).order, expected)


@pytest.mark.parametrize("method", ["auto", "f-test", "lasso", "elastic-net", "rfe", "random-forest", "mrmr"])
def test_every_method_ranks_all_features_and_finds_planted_ones(method):
    data = simulate(n=90, p=60, classes=3, markers=3, effect=3)
    data.X[:, 0] = 1
    order = rank_features(data, Recipe(method=method, trees=50, max_size=5)).order
    assert sorted(order) == list(range(60))
    assert set(order[:3]) == {57, 58, 59}
    assert order[-1] == 0
