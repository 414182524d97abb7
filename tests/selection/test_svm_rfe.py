"""Multiple SVM-RFE and the size sweep."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.svm import SVC
from tables import simulate

from markersift.dataset import Dataset
from markersift.evaluation.sweep import _sweep_fold, information_score, sweep
from markersift.learners.svm import COSTS
from markersift.recipe import Recipe
from markersift.selectors.svm_rfe import count_to_drop, eliminate, internal_parts, rank, to_unit_range

QUICK = Recipe(rank_folds=3, internal_folds=4)


def scaled(data):
    Z = data.X.copy()
    to_unit_range(Z)
    return Z


def libsvm_squares(Z, y, cost):
    weights = SVC(kernel="linear", C=cost, tol=1e-7).fit(Z, y).coef_
    return np.sum(weights**2 / np.sum(weights**2, axis=1, keepdims=True), axis=0)


def libsvm_cost(Z, y, part):
    correct = np.zeros(len(COSTS))
    for level, held in np.ndindex(len(COSTS), 4):
        model = SVC(kernel="linear", C=COSTS[level]).fit(Z[part != held], y[part != held])
        correct[level] += np.sum(model.predict(Z[part == held]) == y[part == held])
    return COSTS[correct.argmax()]


@pytest.mark.parametrize(("classes", "p", "cost"), [(2, 60, None), (3, 60, None), (2, 4, 2**13)])
def test_one_step_orders_the_features_as_libsvm_does(classes, p, cost):
    data = simulate(n=48, p=p, classes=classes, markers=3, effect=1.0)
    Z, y, recipe = scaled(data), data.y, Recipe(step=p, cost=cost)
    parts, squares = internal_parts(y, data.groups, recipe), []
    for part in parts:
        rows = part >= 0
        squares.append(libsvm_squares(Z[rows], y[rows], cost or libsvm_cost(Z[rows], y[rows], part[rows])))
    score = np.mean(squares, axis=0) / np.std(squares, axis=0)
    assert len(parts) == 10
    np.testing.assert_allclose(score[eliminate(Z, y, parts, recipe)], np.sort(score)[::-1], rtol=1e-3)


@pytest.mark.parametrize("step", [1, 3, 0.3])
def test_without_internal_folds_it_is_guyons_method(step):
    data, recipe = simulate(n=30, p=50, markers=4), Recipe(step=step, cost=1, internal_folds=0)
    Z, left, gone = scaled(data), np.arange(50), []
    while len(left) > 1:
        left = left[np.argsort(libsvm_squares(Z[:, left], data.y, 1))]
        count = count_to_drop(len(left), step, None)
        gone, left = [*gone, *left[:count]], left[count:]
    ours = eliminate(Z, data.y, internal_parts(data.y, data.groups, recipe), recipe)
    assert ours[::-1].tolist() == [*gone, *left]


@pytest.mark.parametrize(
    ("left", "step", "halve_above", "count"),
    [(1000, None, None, 100), (19, None, None, 1), (5, 10, None, 4), (101, 1, 100, 50), (100, 1, 100, 1)],
)
def test_schedule(left, step, halve_above, count):
    assert count_to_drop(left, step, halve_above) == count


@pytest.mark.parametrize("classes", [2, 4])
def test_planted_markers_come_first(classes):
    ranking = rank(simulate(n=80, p=150, classes=classes, markers=4, effect=2.5), QUICK)
    assert set(ranking.order[:4]) == {146, 147, 148, 149}
    places = [np.argsort(fold.order[::-1]) for fold in ranking.folds]
    np.testing.assert_allclose(ranking.score, np.mean(places, axis=0))


def test_a_feature_without_weight_scores_zero_and_a_constant_one_comes_last():
    data = simulate(n=40, p=30, markers=2)
    data.X[:, 0], data.X[:, 1] = 7, np.arange(40) == 0
    ranking = rank(data, QUICK)
    assert ranking.order[-2:].tolist() == [1, 0]
    assert ranking.score[0] == 0
    assert ranking.score.sum() == pytest.approx(30 * 29 / 2)


def test_held_out_rows_change_neither_a_folds_ranking_nor_its_models():
    data = simulate(n=40, p=40, markers=2)
    fold = rank(data, QUICK).folds[0]
    changed = replace(data, X=data.X.copy())
    changed.X[fold.split.test[1:]] = 1e4
    np.testing.assert_array_equal(rank(changed, QUICK).folds[0].order, fold.order)
    before, after = (_sweep_fold((table, QUICK, 3), (0, fold)) for table in (data, changed))
    np.testing.assert_array_equal(before[:, 0], after[:, 0])


def test_a_patient_spans_no_fold_of_any_loop():
    data = simulate(n=24, p=10, replicates=3)
    for fold in rank(data, replace(QUICK, rank_folds="loo")).folds:
        assert len(fold.split.test) == 3
        assert np.ptp(data.groups[fold.split.test]) == 0
    assert not np.ptp(internal_parts(data.y, data.groups, Recipe()).reshape(10, 24, 3), axis=2).any()


@pytest.mark.parametrize("sizes", [[2, 2], [1, 9], [12, 1, 2], [1, 1, 1, 1]])
def test_tiny_classes(sizes):
    y = np.repeat(np.arange(len(sizes)), sizes)
    data = Dataset.from_arrays(np.random.default_rng(0).normal(size=(len(y), 6)), y)
    assert sorted(rank(data, Recipe()).order) == list(range(6))


def test_information_score():
    probabilities = np.array([[0.5, 0.5], [0.5, 0.5], [0.0, 1.0]])
    score = information_score(probabilities, np.array([0, 1, 1]), np.array([0.25, 0.75]))
    assert score == pytest.approx((np.log2(0.5 / 0.25) + np.log2(0.25 / 0.5) + np.log2(1 / 0.75)) / 3)


def test_sweep_improves_as_each_classs_marker_joins():
    data = simulate(n=80, p=6, classes=4, markers=4, effect=4)
    data.X[:, :2] = 0
    scores = sweep(data, QUICK, rank(data, QUICK).folds, 6, positive=0)
    assert scores[0].accuracy.mean < 0.65 < 0.9 < scores[3].accuracy.mean
    assert scores[3].brier.mean < 0.15 < scores[0].brier.mean
    assert scores[3].auc > 0.98
    assert 1.5 < scores[3].information <= 2
    assert scores[5][1:] == scores[3][1:]


@pytest.mark.parametrize("replicates", [1, 3])
def test_sweep_gives_chance_on_noise(replicates):
    scores = []
    for seed in range(15):
        data = simulate(n=30, p=100, replicates=replicates, seed=seed)
        scores += sweep(data, QUICK, rank(data, QUICK).folds, 3, positive=1)
    assert np.mean([score.accuracy.mean for score in scores]) == pytest.approx(0.5, abs=0.06)
    assert np.mean([score.auc for score in scores]) == pytest.approx(0.5, abs=0.07)
