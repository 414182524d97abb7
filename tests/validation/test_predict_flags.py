import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from platforms import as_array_names, cohort

import markersift


def test_doubtful_rows_are_scored_and_flagged(signature):
    usual, logged = cohort(20, 20, seed=2, counts=True), cohort(2, 2, seed=3)
    usual.loc[usual.index[0], signature.panel[:4]] = np.nan
    usual.loc[usual.index[1], signature.panel] *= 1000
    calls = markersift.predict(signature, pd.concat([usual, logged]))
    assert list(calls) == ["sample", "predicted", "p_normal", "p_tumour", "flag"]
    assert calls["flag"].tolist() == [
        "markers missing",
        "unlike training",
        *[""] * 38,
        *["another scale"] * 4,
    ]
    assert calls["p_tumour"].notna().all()


def test_a_table_on_another_scale_is_noticed(signature):
    for table, noticed in ((cohort(9, 9, seed=4, counts=True), False), (cohort(9, 9, seed=4), True)):
        messages = []
        markersift.predict(signature, table[signature.panel], notify=messages.append)
        assert any("--adapt" in message for message in messages) == noticed


def test_a_row_is_the_same_in_any_file(signature, portable):
    table = cohort(4, 4, seed=5, bias=1)
    table.iloc[2, 5:60] = np.nan
    arms = as_array_names(table).drop(columns=as_array_names(table[portable.panel[:1]]).columns)
    other_arms = (
        cohort(4, 4, seed=6).iloc[:, 1:50].rename(columns=lambda name: f"{name}-3p").set_axis(arms.index)
    )
    for model, rows in ((signature, table), (portable, arms.join(other_arms))):
        together = markersift.predict(model, rows)
        alone = pd.concat([markersift.predict(model, rows.iloc[[i]]) for i in range(8)], ignore_index=True)
        pd.testing.assert_frame_equal(together, alone, check_exact=True)


def test_a_portable_signature_ignores_the_scale(portable):
    table = cohort(30, 30, seed=7, bias=0.7)
    calls = markersift.predict(portable, table)
    assert calls.equals(markersift.predict(portable, np.exp(table.iloc[:, 1:]) * np.arange(1, 61)[:, None]))
    assert (calls["predicted"].to_numpy() == table["class"]).mean() > 0.9
    assert calls["p_tumour"].to_numpy() == pytest.approx(portable.predict_proba(table)["tumour"].to_numpy())
    assert (calls["flag"] == "").all()
    scrambled = table.set_axis(["class", *np.random.default_rng(0).permutation(table.columns[1:])], axis=1)
    assert (markersift.predict(portable, scrambled)["flag"] == "unlike training").all()


def test_predicting_loads_no_heavy_library(portable, tmp_path):
    portable.save(tmp_path / "signature.json")
    as_array_names(cohort(0, 1, seed=8)).to_csv(tmp_path / "one.csv")
    script = (
        "import sys; from markersift import cli\n"
        "assert cli.run('predict signature.json one.csv --out calls.csv'.split()) == 0\n"
        "assert not {'numba', 'scipy', 'sklearn'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    assert pd.read_csv(tmp_path / "calls.csv")["predicted"].tolist() == ["tumour"]


@pytest.mark.parametrize("adapt", [False, True])
def test_an_empty_marker_is_named(signature, adapt):
    table, messages = cohort(9, 9, seed=4, counts=True).assign(**{signature.panel[0]: np.nan}), []
    markersift.predict(signature, table, adapt=adapt, notify=messages.append)
    assert any(message.startswith("Warning") and signature.panel[0] in message for message in messages)
