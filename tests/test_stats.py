import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, special
from scipy import stats as reference
from sklearn import metrics

from markersift.splits import assign_folds
from markersift.stats.curves import roc_table
from markersift.stats.intervals import auc_variance, balanced_sample_size, score_interval, wilson
from markersift.stats.metrics import Scored
from markersift.stats.probabilities import fit_sharpness, softmax
from markersift.stats.stability import stability
from markersift.stats.verdict import verdict_of


def scored(n=90, classes=3, seed=0, lift=1.0):
    rng = np.random.default_rng(seed)
    y = rng.choice(classes, n, p=np.arange(1, classes + 1) / np.arange(1, classes + 1).sum())
    p = softmax(rng.normal(size=(n, classes)).round(1) + lift * np.eye(classes)[y])
    return Scored(y, p.argmax(axis=1), p, np.arange(n), np.zeros(n, int))


@pytest.mark.parametrize("classes", [2, 3, 5])
def test_metrics_agree_with_scikit_learn(classes):
    s = scored(classes=classes)
    ours = {name: interval.estimate for name, interval in s.metrics(positive=1).items()}
    auc = np.mean([metrics.roc_auc_score(s.y == k, s.probabilities[:, k]) for k in range(classes)])
    assert ours["accuracy"] == pytest.approx(metrics.accuracy_score(s.y, s.calls))
    assert ours["balanced_accuracy"] == pytest.approx(metrics.balanced_accuracy_score(s.y, s.calls))
    assert ours["mcc"] == pytest.approx(metrics.matthews_corrcoef(s.y, s.calls))
    assert ours["auc"] == pytest.approx(auc)
    assert ours["sensitivity"] == pytest.approx(metrics.recall_score(s.y == 1, s.calls == 1))
    assert ours["specificity"] == pytest.approx(metrics.recall_score(s.y != 1, s.calls != 1))
    assert ours["ppv"] == pytest.approx(metrics.precision_score(s.y == 1, s.calls == 1))


def test_auc_compares_only_within_a_fold():
    y, folds = np.array([0, 1, 0, 1]), np.array([0, 0, 1, 1])
    p = np.array([0.1, 0.2, 0.8, 0.9])
    assert Scored(y, y, np.c_[1 - p, p], np.arange(4), folds).auc().estimate == 1


def test_roc_curve_encloses_the_auc():
    s = scored(n=400, classes=2)
    curve = roc_table(s, {1: "B"})
    assert np.trapezoid(curve["sensitivity"], curve["false_positive_rate"]) == pytest.approx(
        s.auc().estimate, abs=0.01
    )


def test_repeats_and_replicates_do_not_narrow_intervals():
    s = scored(classes=2)
    thrice = Scored(
        *(np.concatenate([part] * 3) for part in (s.y, s.calls, s.probabilities, s.groups, s.folds))
    )
    for name, interval in s.metrics(1).items():
        assert thrice.metrics(1)[name] == pytest.approx(interval), name


@pytest.mark.parametrize(("hits", "n"), [(0, 10), (7, 20), (50, 50)])
def test_wilson_agrees_with_scipy(hits, n):
    assert wilson(hits / n, n)[1:] == pytest.approx(
        reference.binomtest(hits, n).proportion_ci(method="wilson")
    )


def test_score_interval_solves_its_equation():
    assert score_interval(0.35, lambda share: share * (1 - share) / 20) == pytest.approx(wilson(0.35, 20))
    _, low, high = score_interval(1.0, lambda auc: auc_variance(auc, 10, 10))
    assert 0.7 < low < high == 1


def test_verdict_has_three_levels():
    patients = np.array([30, 30])
    assert balanced_sample_size(patients) == 60
    assert [verdict_of(score, patients) for score in (0.6, 0.65, 0.7)] == [
        "no evidence",
        "borderline",
        "signal",
    ]


def test_stability_is_one_for_equal_panels_and_zero_for_random_ones():
    rng = np.random.default_rng(0)
    assert stability([["a", "b"]] * 4, 100) == 1
    assert abs(stability([rng.permutation(50)[: 5 + k % 9].tolist() for k in range(400)], 50)) < 0.01


def test_sharpness_undoes_overconfidence():
    rng = np.random.default_rng(0)
    y = np.arange(4000) % 2
    log_odds = 2 * (rng.normal(size=4000) + 2 * y - 1)
    assert fit_sharpness(np.c_[0 * y, 3 * log_odds], y) == pytest.approx(1 / 3, rel=0.1)
    best = optimize.minimize_scalar(lambda a: -special.log_expit(a * log_odds * (2 * y - 1)).mean()).x
    assert fit_sharpness(np.c_[0 * y, log_odds], y) == pytest.approx(best, rel=0.02)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.integers(2, 6), st.integers(2, 10), st.integers(1, 4), st.integers(0, 999))
def test_folds_keep_patients_whole_and_classes_even(classes, folds, most_rows, seed):
    rng = np.random.default_rng(seed)
    of_patient = np.repeat(np.arange(classes), rng.integers(folds, 3 * folds, classes))
    groups = np.repeat(np.arange(len(of_patient)), rng.integers(1, most_rows + 1, len(of_patient)))
    fold = assign_folds(of_patient[groups], groups, folds, seed)
    assert all(len(set(fold[groups == patient])) == 1 for patient in set(groups))
    counts = np.array([np.bincount(fold[of_patient[groups] == k], minlength=folds) for k in range(classes)])
    assert counts.min() > 0
    assert np.ptp(counts, axis=1).max() <= most_rows
