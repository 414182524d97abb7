import pickle
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from sklearn.ensemble import BaggingClassifier, ExtraTreesClassifier
from sklearn.linear_model import RidgeClassifier
from tables import simulate

from markersift.dataset import Dataset
from markersift.errors import InputError
from markersift.learners.eight import LEARNERS, predict_with
from markersift.learners.estimator import EstimatorLearner, coefficients, split_counts
from markersift.learners.training import Fitted
from markersift.recipe import Recipe
from markersift.selectors import ensemble, refs, voting

QUICK = Recipe(trees=20, rank_folds=4)
METHODS = pytest.mark.parametrize("rank", [ensemble.rank, refs.rank])


def fixed(*importance):
    return lambda training, trees, seed: Fitted(np.array(importance, float), None)


def assert_same(ranking, other):
    assert ranking.to_frame().equals(other.to_frame())
    for fold, other_fold in zip(ranking.folds, other.folds, strict=True):
        np.testing.assert_array_equal(fold.order, other_fold.order)


@METHODS
@pytest.mark.parametrize("classes", [2, 3])
def test_markers_in_the_last_columns_come_first(rank, classes):
    ranking = rank(simulate(75, 120, classes, markers=3, effect=1.8), replace(QUICK, top=8))
    assert set(ranking.order[:3]) == {117, 118, 119}
    assert sorted(ranking.order) == list(range(120))
    assert np.all(np.diff(ranking.score[ranking.order]) <= 0)


def test_the_score_is_the_share_of_eighty_votes():
    ranking = ensemble.rank(simulate(40, 500), Recipe(trees=20))
    own = [ranking.details[f"votes_{name}"] for name in LEARNERS]
    assert len(own) * len(ranking.folds) == 80
    np.testing.assert_allclose(ranking.score, np.mean(own, axis=0))
    assert ranking.details["votes_ridge"].sum() == pytest.approx(100)


def test_unused_features_get_no_vote_and_ties_go_to_mean_rank():
    learners = {"a": fixed(0, 0, 0, 7, 0), "b": fixed(1, 4, 5, 2, 3)}
    ranking = ensemble.rank(simulate(20, 5), replace(QUICK, top=2), learners=learners)
    np.testing.assert_array_equal(ranking.score, [0, 0.5, 0.5, 0.5, 0])
    np.testing.assert_array_equal(ranking.details["mean_rank"], [4.25, 2.75, 2.25, 2.5, 3.25])
    np.testing.assert_array_equal(ranking.order, [2, 3, 1, 4, 0])


def test_a_tie_for_the_last_vote_is_not_won_by_position():
    recipe = Recipe(top=1, rank_folds="loo")
    ranking = ensemble.rank(simulate(100, 4), recipe, learners={"even": fixed(1, 1, 1, 1)})
    assert ranking.score.min() > 0.1


@METHODS
@pytest.mark.parametrize("n", [40, 400])
def test_a_folds_order_never_sees_its_held_out_rows(rank, n):
    data, recipe = simulate(n, 16, markers=2, effect=0.5), replace(QUICK, trees=5)
    data.X[::7, 3] = np.nan
    before = rank(data, recipe).folds
    X = data.X.copy()
    # Enough to change the choice of log, the filter, the means and the bins, were they to see it.
    X[before[0].split.test] = np.exp(9 + 3 * np.nan_to_num(X[before[0].split.test]))
    after = rank(replace(data, X=X), recipe).folds
    np.testing.assert_array_equal(after[0].order, before[0].order)
    assert not np.array_equal(after[1].order, before[1].order)


def test_a_patient_never_spans_a_fold():
    data = simulate(12, 10, replicates=3)
    folds = ensemble.rank(data, replace(QUICK, rank_folds="loo")).folds
    assert len(folds) == 12
    assert not any(set(data.groups[split.train]) & set(data.groups[split.test]) for split, _ in folds)


@METHODS
def test_the_runner_and_the_size_of_tasks_change_nothing(rank, monkeypatch):
    stages = []

    def on_threads(stage, function, shared, items):
        stages.append(stage)
        with ThreadPoolExecutor(2) as pool:
            results = list(pool.map(partial(function, pickle.loads(pickle.dumps(shared))), items[::-1]))
        return pickle.loads(pickle.dumps(results[::-1]))

    data = simulate(30, 12, 3)
    serial = rank(data, QUICK)
    monkeypatch.setattr(voting, "MOST_VALUES_IN_ONE_TASK", 0)
    assert_same(rank(data, QUICK, on_threads), serial)
    assert len(set(stages)) == len(stages)
    assert not serial.to_frame().equals(rank(data, replace(QUICK, seed=1)).to_frame())


@METHODS
@pytest.mark.parametrize("y", [[0, 0, 1, 1], [0] * 9 + [1], [0] * 5 + [1] + [2] * 5])
@pytest.mark.parametrize("p", [1, 2, 30])
def test_tiny_classes_and_narrow_tables(rank, y, p):
    X = np.random.default_rng(0).normal(size=(len(y), p))
    X[:, -1] += 100 * np.array(y)
    ranking = rank(Dataset.from_arrays(X, np.array(y)), Recipe(trees=10, log="no"))
    assert sorted(ranking.order) == list(range(p))
    assert ranking.score[-1] > 0
    assert all(sorted(fold.order) == list(range(p)) for fold in ranking.folds)


@METHODS
def test_constant_and_missing_columns_come_last(rank):
    data = simulate(30, 12, markers=1, effect=3)
    data.X[:, 0], data.X[3:, 1], data.X[::5, 11] = 4, np.nan, np.nan
    ranking = rank(data, QUICK)
    assert ranking.order[0] == 11
    assert set(ranking.order[-2:]) == {0, 1}


@METHODS
def test_a_table_with_nothing_to_learn_is_refused(rank):
    with pytest.raises(InputError, match="constant"):
        rank(Dataset.from_arrays(np.ones((10, 3)), np.arange(10) % 2), QUICK)


def test_classifiers_are_chosen_by_name():
    data = simulate(20, 10)
    chosen = ensemble.rank(data, replace(QUICK, classifiers=("svc", "bagging"))).details
    assert list(chosen) == ["mean_rank", "votes_bagging", "votes_svc"]
    np.testing.assert_array_equal(
        chosen["votes_bagging"], ensemble.rank(data, QUICK).details["votes_bagging"]
    )
    with pytest.raises(InputError, match=r"'svm'.*'svc'"):
        ensemble.rank(data, replace(QUICK, classifiers=("svm",)))


def test_refs_drops_a_fifth_each_round():
    ranking = refs.rank(simulate(20, 20), replace(QUICK, classifiers=("ridge",), size=3, calibrate=False))
    survivors = [np.sum(ranking.score >= rounds) for rounds in range(1, 5)]
    assert survivors == [16, 12, 9, 7]
    assert ranking.folds == ()


def test_any_estimator_can_vote():
    data = simulate(60, 30, markers=2)
    learners = {
        "ridge": EstimatorLearner(RidgeClassifier(), coefficients),
        "extra": EstimatorLearner(ExtraTreesClassifier(5), lambda model: model.feature_importances_),
        "subspaces": EstimatorLearner(BaggingClassifier(max_features=0.5), split_counts),
    }
    recipe = replace(QUICK, top=4, rank_folds=2)
    ranking = ensemble.rank(data, recipe, learners=learners)
    assert set(ranking.order[:2]) == {28, 29}
    assert ranking.details["votes_subspaces"][28:].min() > 0
    assert_same(ensemble.rank(data, recipe, learners=learners), ranking)
    np.testing.assert_array_equal(
        ranking.details["votes_ridge"], ensemble.rank(data, recipe).details["votes_ridge"]
    )


def test_an_importance_of_the_wrong_shape_is_refused():
    learner = EstimatorLearner(RidgeClassifier(), lambda model: np.ones(3))
    with pytest.raises(InputError, match=r"RidgeClassifier.*10 features"):
        ensemble.rank(simulate(20, 10), QUICK, learners={"ridge": learner})


@pytest.mark.parametrize("name", LEARNERS)
@pytest.mark.parametrize("codes", [[4], [1, 3], [0, 2, 5]])
def test_predictions_are_in_the_callers_codes(name, codes):
    data = simulate(120, 12, len(codes), markers=9, effect=3)
    Z, y = (data.X - data.X.mean(axis=0)) / data.X.std(axis=0), np.array(codes)[data.y]
    assert np.mean(predict_with(name, Z[:90], y[:90], Z[90:], 30, 0) == y[90:]) >= 0.9
