"""Nothing that is fitted or chosen sees the samples that score it."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from tables import as_frame, simulate

import markersift
from markersift.evaluation import folds as fold_scoring
from markersift.evaluation.folds import Extras, score_fold
from markersift.evaluation.nested import cross_validate
from markersift.evaluation.partition import outer_folds
from markersift.evaluation.permutation import PermutationTest, shuffled_labels
from markersift.evaluation.protocol import Protocol
from markersift.fitting.fit import fit_signature
from markersift.recipe import Recipe
from markersift.selectors.methods import rank_features
from markersift.tasks import run_serially

QUICK = {"trees": 5, "internal_folds": 3, "rank_folds": 3, "max_size": 5}
METHODS = ["auto", "svm-rfe", "ensemble"]


@pytest.mark.parametrize("method", [*METHODS, "refs", "mrmr"])
def test_held_out_rows_do_not_touch_their_folds_signature(method, monkeypatch):
    data, recipe = simulate(n=40, p=30, markers=3), Recipe(method=method, sensitivity=0.9, **QUICK)
    data.X[::7, ::3] = np.nan
    fold, fits = outer_folds(data, recipe, Protocol())[0], []
    monkeypatch.setattr(
        fold_scoring, "fit_signature", lambda *given: fits.append(fit_signature(*given)) or fits[-1]
    )
    X, y = data.X.copy(), data.y.copy()
    X[fold.split.test], y[fold.split.test] = np.exp(9 * X[fold.split.test]), 1 - y[fold.split.test]
    for table in (data, replace(data, X=X, y=y)):
        score_fold(table, recipe, Extras("quick"), fold)
    assert fits[0].signature == fits[1].signature


@pytest.mark.parametrize("method", ["svm-rfe", "ensemble", "refs"])
def test_an_inner_ranking_never_saw_its_fold(method):
    data, recipe = simulate(n=40, p=30, markers=3), Recipe(method=method, **QUICK)
    split, order = rank_features(data, recipe).folds[0]
    data.X[split.test] = np.exp(9 * data.X[split.test])
    np.testing.assert_array_equal(rank_features(data, recipe).folds[0].order, order)


@pytest.mark.parametrize("replicates", [1, 3])
@pytest.mark.parametrize("method", METHODS)
def test_noise_scores_chance(method, replicates):
    scores = []
    for seed in range(20):
        data = simulate(n=80, p=100, replicates=replicates, seed=seed)
        recipe = Recipe(method=method, size=5, calibrate=False, classifier="lda", **QUICK)
        folds = outer_folds(data, recipe, Protocol(folds=3, repeats=1))
        scores.append(
            cross_validate("", data, recipe, folds, Extras(), run_serially).scored.balanced_accuracy()[0]
        )
    assert abs(np.mean(scores) - 0.5) < 0.05


@pytest.mark.parametrize("method", METHODS)
def test_column_order_and_jobs_change_nothing_and_last_columns_are_found(method):
    table = as_frame(simulate(n=45, p=40, classes=3, markers=3, effect=3)).round(0)
    options = QUICK | {"method": method, "size": 3, "folds": 3, "repeats": 1}
    first = markersift.discover(table, jobs=1, **options)
    second = markersift.discover(table.sample(frac=1, axis=1, random_state=0), jobs=3, **options)
    assert set(first.panel) == {"x37", "x38", "x39"}
    assert first.signature == second.signature
    for name in ("ranking", "predictions"):
        pd.testing.assert_frame_equal(first.tables[name], second.tables[name], check_exact=True)


def test_permutations_stop_early_on_noise_and_reach_their_floor_on_signal():
    options = {"permutations": 19, "folds": 3, "repeats": 1, "size": 3, "method": "f-test", "jobs": 1}
    noise = markersift.discover(as_frame(simulate(n=30, p=20, seed=1)), **options)
    assert noise.verdict == noise.signature.evidence.verdict == "no evidence"
    assert noise.permutation_p == 5 / len(noise.summary["permutations"]["null"]) > 0.25
    assert (
        markersift.discover(as_frame(simulate(n=30, p=20, markers=3, effect=3)), **options).permutation_p
        == 0.05
    )


def test_sequential_p_value():
    assert PermutationTest(0.7, [0.5] * 98 + [0.7]).p == 2 / 100
    assert PermutationTest(0.5, [0.4] * 5 + [0.6] * 5).p == 5 / 10


def test_shuffles_keep_patients_pairs_and_batches():
    data = simulate(n=40, p=2, replicates=2)
    y = data.y.copy()
    y[:20] = np.arange(20) % 2
    data = replace(data, y=y, batches=np.repeat(np.array(["a", "b"], object), [50, 30]))
    shuffled = shuffled_labels(data, 0)
    assert (shuffled[:20] != y[:20]).any()
    assert (shuffled[20:] != y[20:]).any()
    assert (shuffled[:20:2] != shuffled[1:20:2]).all()
    assert (shuffled[20::2] == shuffled[21::2]).all()
    assert shuffled[:50].sum() == y[:50].sum()
