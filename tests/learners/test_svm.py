"""The solver and the search for C, against libsvm."""

import numpy as np
import pytest
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from markersift.errors import ConvergenceError
from markersift.learners import svm
from markersift.learners.svm import COSTS, Tuner, fit_one_against_one, solve, tuning_parts


def problem(n, p, classes=2, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.arange(n) % classes)
    X = rng.random((n, p))
    X[:, 0] += 0.3 * y
    return X, y


def dual(gram, sign, coef):
    return sign @ coef - coef @ gram @ coef / 2


def duality_gap(gram, sign, cost, solution):
    """Primal minus dual, which bounds the distance to the optimum without trusting any solver."""
    coef, bias, _ = solution
    hinge = np.maximum(0, 1 - sign * (gram @ coef + bias))
    return coef @ gram @ coef / 2 + cost * hinge.sum() - dual(gram, sign, coef)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize(
    ("n", "p", "cost"), [(40, 300, 2**-5), (40, 300, 2**13), (90, 20, 2), (60, 1, 2**13), (60, 3, 2**13)]
)
def test_objective_agrees_with_libsvm(kernel, n, p, cost):
    X, y = problem(n, p)
    gram, sign = X @ X.T if kernel == "linear" else rbf_kernel(X, gamma=1 / p), 2.0 * y - 1
    theirs = SVC(kernel="precomputed", C=cost).fit(gram, sign)
    coef = np.zeros(n)
    coef[theirs.support_] = theirs.dual_coef_[0]

    ours = solve(gram, sign, cost)

    assert dual(gram, sign, ours.coef) == pytest.approx(dual(gram, sign, coef), rel=1e-5)
    assert abs(ours.coef.sum()) < 1e-9 * cost
    assert np.all((sign * ours.coef >= 0) & (sign * ours.coef <= cost))
    np.testing.assert_allclose(ours.decision, gram @ ours.coef + ours.bias, atol=1e-7)
    np.testing.assert_allclose(ours.decision, theirs.decision_function(gram), atol=0.05)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda X: X,
        lambda X: np.round(X),
        lambda X: X[np.arange(len(X)) % 7],
        lambda X: X[:, :1] + 1e-6 * X,
        lambda X: 0 * X,
    ],
    ids=["noise", "binary", "repeated rows", "collinear", "zeros"],
)
@pytest.mark.parametrize("p", [1, 2, 8])
def test_degenerate_problems_are_solved(spoil, p):
    X, y = problem(200, p)
    gram, sign = spoil(X) @ spoil(X).T, 2.0 * y - 1
    solution = solve(gram, sign, 2**13, tolerance=1e-6)
    assert duality_gap(gram, sign, 2**13, solution) < 1e-6 * dual(gram, sign, solution.coef)


def test_smo_alone_converges_when_too_many_rows_are_free(monkeypatch):
    monkeypatch.setattr(svm, "MOST_FREE", 5)
    X, y = problem(80, 200)
    gram, sign = X @ X.T, 2.0 * y - 1
    assert duality_gap(gram, sign, 1, solve(gram, sign, 1, tolerance=1e-8)) < 1e-5


def test_a_row_without_cost_is_held_out():
    X, y = problem(50, 10)
    gram, sign, train = X @ X.T, 2.0 * y - 1, np.arange(50) < 35
    masked = solve(gram, sign, 4.0 * train, tolerance=1e-8)
    alone = solve(gram[:35, :35], sign[:35], 4, tolerance=1e-8)
    np.testing.assert_allclose(masked.decision, gram[:, :35] @ alone.coef + alone.bias, atol=1e-5)


def test_bias_is_central_when_every_row_is_at_its_bound():
    X, _ = problem(60, 4)
    sign = np.where(np.arange(60) < 11, 1.0, -1.0)
    assert abs(solve(X @ X.T, sign, 1e-3 / np.where(sign > 0, 11, 49)).bias) < 0.01


@pytest.mark.parametrize(("cost", "poison"), [(1e18, 0), (1, np.nan)])
def test_a_failed_solve_is_an_error(cost, poison):
    X, y = problem(30, 2)
    with pytest.raises(ConvergenceError, match="did not converge"):
        solve(X @ X.T + poison, 2.0 * y - 1, cost)


def test_one_against_one_agrees_with_libsvm():
    X, y = problem(120, 12, classes=4)
    gram, new = X[:80] @ X[:80].T, X[80:] @ X[:80].T
    theirs = SVC(kernel="linear", tol=1e-8, decision_function_shape="ovo").fit(X[:80], y[:80])
    ours = fit_one_against_one(gram, y[:80], 4, tolerance=1e-8)
    np.testing.assert_allclose(ours.coef @ X[:80], theirs.coef_, atol=1e-4)
    np.testing.assert_allclose(ours.decisions(new), theirs.decision_function(X[80:]), atol=1e-4)
    np.testing.assert_array_equal(ours.predict(new), theirs.predict(X[80:]))


def test_an_absent_class_is_never_predicted():
    X, y = problem(30, 5)
    assert set(fit_one_against_one(X @ X.T, 2 * y + 1, 5).predict(X @ X.T)) == {1, 3}


@pytest.mark.parametrize("classes", [2, 4])
def test_warm_and_pruned_search_chooses_as_a_full_grid_does(classes, monkeypatch):
    monkeypatch.setattr(svm, "TOLERANCE", 1e-7)
    X, y = problem(56, 40, classes)
    part = tuning_parts(y, np.arange(56), np.arange(50), seed=0)
    tuner = Tuner(y, classes, part[None], COSTS, np.ones(56), refit=False)
    for step, p in enumerate([40, 39, 30, 20, 19]):
        gram, errors = X[:, :p] @ X[:, :p].T, np.zeros(len(COSTS))
        for level, held in np.ndindex(len(COSTS), 4):
            train, test = (part >= 0) & (part != held), part == held
            model = SVC(kernel="precomputed", C=COSTS[level], tol=1e-7).fit(gram[train][:, train], y[train])
            errors[level] += np.sum(model.predict(gram[test][:, train]) != y[test])
        assert tuner.run(gram, step, range(1)) == pytest.approx(errors.min())
        assert tuner.plan.chosen[0] == errors.argmin()
