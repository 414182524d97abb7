import numpy as np
import pytest
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.tree import DecisionTreeClassifier
from tables import simulate

from markersift.kernels.trees import state
from markersift.kernels.trees.levels import BIN_SHIFT, MOST_SORTED, find_levels
from markersift.learners import trees
from markersift.learners.training import Training


def training_of(n, p, classes, seed=0, effect=1.0):
    data = simulate(n, p, classes, markers=min(p, 2 * classes), effect=effect, seed=seed)
    return Training(data.X, data.y)


def single_tree(training, seed=0, drawn=None):
    return trees.classification_trees(training, 1, drawn or training.Z.shape[1], seed, bootstrap=False)


def splits_in(grown, Z, node=0, rows=None):
    """The rows of each inner node, and which of them go left."""
    rows = np.arange(len(Z)) if rows is None else rows
    if grown.column[node] != state.LEAF:
        left = Z[rows, grown.column[node]] <= grown.threshold[node]
        yield rows, left
        yield from splits_in(grown, Z, grown.left[node], rows[left])
        yield from splits_in(grown, Z, grown.left[node] + 1, rows[~left])


def gain_of(left, targets):
    centred = targets - targets.mean(axis=0)
    return np.sum(centred[left].sum(axis=0) ** 2) / (left.sum() * (~left).sum())


def all_gains(values, targets):
    """The gain of every cut between two distinct values, in any column."""
    order = np.argsort(values, axis=0)
    excess = np.cumsum((targets - targets.mean(axis=0))[order], axis=0)[:-1]
    sizes = np.arange(1, len(values))[:, None]
    gains = (excess**2).sum(axis=2) / (sizes * (len(values) - sizes))
    return gains[np.diff(np.sort(values, axis=0), axis=0) > 0]


def assert_best_splits(grown, Z, targets, root=0):
    levels = find_levels(Z)
    bins = np.empty(Z.shape, int)
    bins[:, levels.column] = levels.by_row[:, : Z.shape[1]] >> BIN_SHIFT
    splits = list(splits_in(grown, Z, root))
    assert len(splits) >= 3
    for rows, left in splits:
        binned = len(Z) > MOST_SORTED and len(rows) > trees.SMALL_NODE
        best = all_gains((bins if binned else Z)[rows], targets[rows]).max()
        assert gain_of(left, targets[rows]) == pytest.approx(best, rel=1e-3)


@pytest.mark.parametrize(("n", "p", "classes"), [(256, 5, 2), (200, 21, 3), (150, 3, 6)])
def test_a_tree_has_scikit_learns_splits_wherever_there_is_no_tie(n, p, classes):
    training = training_of(n, p, classes)
    Z, targets = training.Z, np.eye(classes)[training.y]
    ours, theirs = single_tree(training), DecisionTreeClassifier(random_state=0).fit(Z, training.y).tree_
    pending, matched = [(0, 0, np.arange(n))], 0
    while pending:
        mine, other, rows = pending.pop()
        assert (ours.column[mine] < 0) == (theirs.feature[other] < 0)
        if theirs.feature[other] < 0:
            continue
        gains = all_gains(Z[rows], targets[rows])
        if np.sum(gains > gains.max() * (1 - 1e-5)) > 1:
            continue
        assert ours.column[mine] == theirs.feature[other]
        assert ours.threshold[mine] == pytest.approx(theirs.threshold[other], abs=1e-6)
        left = Z[rows, ours.column[mine]] <= ours.threshold[mine]
        pending.append((ours.left[mine], theirs.children_left[other], rows[left]))
        pending.append((ours.left[mine] + 1, theirs.children_right[other], rows[~left]))
        matched += 1
    assert matched >= 7


@pytest.mark.parametrize(("n", "p", "classes"), [(61, 300, 2), (130, 9, 40), (700, 90, 5), (1500, 11, 2)])
@pytest.mark.parametrize("counts", [False, True])
def test_every_split_of_a_tree_is_the_best(n, p, classes, counts):
    rng = np.random.default_rng(n)
    y, Z = np.arange(n) % classes, rng.normal(size=(n, p))
    Z[:, :3] += y[:, None] % [2, 3, 4]
    if counts:
        Z = np.maximum(np.round(3 * Z) - rng.integers(0, 5, p), 0)
    training = Training(Z, y)
    assert_best_splits(single_tree(training), training.Z, np.eye(classes)[y])


def test_splits_are_the_same_with_room_for_only_one_histogram(monkeypatch):
    monkeypatch.setattr(state, "_MOST_CELLS", 1)
    training = training_of(900, 20, 4)
    assert_best_splits(single_tree(training), training.Z, np.eye(4)[training.y])


@pytest.mark.parametrize("n", [90, 800])
def test_a_forests_split_is_the_best_on_its_feature_and_its_leaves_are_pure(n):
    training = training_of(n, 30, 3)
    grown = single_tree(training, drawn=5)
    assert [grown.leaf_values(row)[0] for row in training.Z] == list(training.y)
    column, targets = training.Z[:, [grown.column[0]]], np.eye(3)[training.y]
    searched = column if n <= MOST_SORTED else find_levels(column).by_row[:, :1].astype(int) >> BIN_SHIFT
    left = column[:, 0] <= grown.threshold[0]
    assert gain_of(left, targets) == pytest.approx(all_gains(searched, targets).max(), rel=1e-4)


def test_a_forest_draws_on_past_features_that_cannot_split():
    Z, y = np.zeros((40, 100)), np.arange(40) % 2
    Z[:, 57] = y
    assert trees.random_forest(Training(Z, y), 20, 0).importance[57] == 20


def test_a_bootstrap_weighs_rows_by_their_number_of_draws():
    # Alike rows leave only the weights to decide. The majority of 9 draws from 5 against 4 is binomial.
    grown = trees.classification_trees(Training(np.zeros((9, 1)), np.arange(9) % 2), 4000, 1, 0)
    assert grown.leaf_values(np.zeros(1)).mean() == pytest.approx(0.366, abs=0.025)


@pytest.mark.parametrize("learner", [trees.bagging, trees.random_forest, trees.gradient_boosting])
@pytest.mark.parametrize("p", [10, 400])
def test_copies_of_a_feature_share_its_splits(learner, p):
    rng, y = np.random.default_rng(0), np.arange(50) % 2
    Z, copies = rng.normal(size=(50, p)), [0, 1, 2, p - 1]
    Z[:, copies] = (10 * y + rng.normal(size=50))[:, None]
    counts = sum(learner(Training(Z, y), 150, seed).importance[copies] for seed in range(8))
    assert counts.min() > 0.7 * counts.mean()


@pytest.mark.parametrize("classes", [2, 4])
def test_boosting_follows_scikit_learns_scores(classes):
    training = training_of(240, 6, classes, seed=1)
    start, grown = trees.boosted_trees(training, 8, 0)
    scores = np.array([start + grown.leaf_values(row).reshape(8, -1).sum(axis=0) for row in training.Z])
    # Agreement with two seeds also shows that this table has no tie that changes a leaf.
    for seed in (0, 1):
        reference = GradientBoostingClassifier(n_estimators=8, random_state=seed).fit(training.Z, training.y)
        expected = reference.decision_function(training.Z).reshape(scores.shape)
        np.testing.assert_allclose(scores, expected, atol=1e-6)


@pytest.mark.parametrize("n", [100, 900])
def test_every_split_of_a_late_boosted_tree_is_the_best(n):
    training = training_of(n, 40, 2)
    start, grown = trees.boosted_trees(training, 12, 0)
    scores = start + np.array([grown.leaf_values(row)[:-1].sum() for row in training.Z])
    residuals = training.y - 1 / (1 + np.exp(-scores))
    assert_best_splits(grown, training.Z, residuals[:, None], grown.roots[-1])


def test_trimming_keeps_the_accuracy_and_the_markers(monkeypatch):
    data = simulate(3000, 20, 4, markers=8, effect=1.5)
    training = Training(data.X[:2000], data.y[:2000])
    trimmed = trees.gradient_boosting(training, 60, 0)
    monkeypatch.setattr(trees, "TRIMMED_SHARE", 0.0)
    whole = trees.gradient_boosting(training, 60, 0)
    assert not np.array_equal(trimmed.importance, whole.importance)
    assert set(np.argsort(-trimmed.importance)[:8]) == set(range(12, 20))
    accuracy = [np.mean(fitted.predict(data.X[2000:]) == data.y[2000:]) for fitted in (trimmed, whole)]
    assert accuracy[0] > accuracy[1] - 0.015


@pytest.mark.parametrize("learner", [trees.bagging, trees.random_forest, trees.gradient_boosting])
def test_trees_do_not_depend_on_how_many_a_call_grows(learner, monkeypatch):
    training = training_of(400, 30, 3)
    at_once = learner(training, 7, 0).importance
    monkeypatch.setattr(trees, "_VALUES_PER_CALL", 1)
    np.testing.assert_array_equal(learner(training, 7, 0).importance, at_once)
    assert not np.array_equal(learner(training, 7, 1).importance, at_once)


def test_levels_keep_the_order_of_a_column_with_more_values_than_levels():
    Z = np.random.default_rng(0).normal(size=(100_000, 1)).astype(np.float32)
    levels = find_levels(Z).by_feature[0, np.argsort(Z[:, 0])].astype(int)
    assert np.all(np.diff(levels) >= 0)
    assert len(np.unique(levels >> BIN_SHIFT)) == 64
