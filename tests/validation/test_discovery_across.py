from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from platforms import NAMES, as_array_names, cohort
from scipy import stats

import markersift
from markersift import InputError
from markersift.fitting.fit import fit_signature
from markersift.recipe import Recipe

QUICK = {"size": 5, "folds": 2, "repeats": 1, "jobs": 1}


@pytest.fixture(scope="module")
def cohorts():
    return [
        cohort(12, 60, seed=1, counts=True),
        as_array_names(cohort(35, 10, seed=2, bias=2, gain=0.5)),
        cohort(20, 20, seed=3, bias=2, gain=2, shift=-15),
    ]


@pytest.fixture(scope="module")
def across(cohorts):
    return markersift.discover(cohorts, size=5, jobs=1)


def test_cohorts_on_different_scales_are_left_out_in_turn(across):
    assert across.summary["settings"]["folds"] == "batch"
    assert across.summary["data"]["n_features"] == len(NAMES)
    assert across.tables["predictions"]["fold"].value_counts().sort_index().tolist() == [72, 45, 40]
    assert across.summary["metrics"]["balanced_accuracy"]["estimate"] > 0.9
    assert set(across.summary["panel"]) <= set(NAMES[100:])


def test_the_signature_takes_the_largest_cohorts_scale(across):
    table = cohort(50, 50, seed=4, counts=True)
    calls = markersift.predict(across.signature, table)
    assert (calls["predicted"].to_numpy() == table["class"]).mean() > 0.9
    assert (calls["flag"] == "").all()


def test_a_held_out_cohorts_labels_do_not_reach_its_predictions(cohorts, across):
    relabelled = cohorts[2].assign(**{"class": np.random.default_rng(0).choice(["normal", "tumour"], 40)})
    other = markersift.discover([*cohorts[:2], relabelled], size=5, jobs=1)
    first, second = (
        run.tables["predictions"].query("fold == 3")["p_tumour"].to_numpy() for run in (across, other)
    )
    assert first == pytest.approx(second, abs=1e-9)


def test_a_one_class_cohort_on_its_own_scale_is_refused(cohorts):
    with pytest.raises(InputError, match=r"has no 'normal'.*--portable"):
        markersift.discover([*cohorts, cohort(0, 10, seed=5)], size=5, jobs=1)


def test_a_portable_model_splits_a_class_with_two_forms():
    table = cohort(120, 120, seed=6)
    data = markersift.read(table)
    X = data.X.copy()
    X[:, 100:] = np.random.default_rng(0).normal(9, 0.5, (240, 20))
    X[120:, 100:103] += np.resize([4, -4], 120)[:, None]
    data = replace(data, X=X)
    recipe = Recipe(panel=tuple(NAMES[100:103]), portable=True)
    model = fit_signature(data.rows(np.arange(240) % 4 < 2), recipe).signature
    held_out = np.arange(240) % 4 >= 2
    assert (model.predict(data.rows(held_out)).to_numpy() == table["class"][held_out]).mean() > 0.9


@pytest.mark.parametrize("as_table", [False, True])
def test_discovery_is_limited_to_a_platform(training, tmp_path, as_table):
    target, file = as_array_names(cohort(3, 3, seed=7)).iloc[:, :-13], tmp_path / "platform.csv"
    file.write_text(target.to_csv() if as_table else "\n".join(target.columns[1:]))
    result = markersift.discover(training, platform=file, **QUICK)
    assert result.summary["data"]["n_features"] == 107
    assert set(result.summary["panel"]) <= set(NAMES[100:107])


def test_evidence_from_a_database_export(training, signature, tmp_path):
    listed = [name.replace("mir", "miR") + "-5p" for name in [*signature.panel[:3], *NAMES[:7]]]
    export = pd.DataFrame(
        {"disease": "lung", "miRNA": [*listed, listed[0], "hsa-miR-9999"], "pmid": range(12)}
    )
    export.to_csv(tmp_path / "known.csv", index=False)
    in_training = markersift.evaluate(
        training,
        signature.panel,
        evidence=tmp_path / "known.csv",
        folds=2,
        repeats=1,
        trees=2,
        skip_all_features=True,
        jobs=1,
    )
    elsewhere = markersift.validate(
        signature, as_array_names(cohort(9, 9, seed=8)), evidence=tmp_path / "known.csv"
    )
    for result in (in_training, elsewhere):
        known, table = result.summary["literature"], result.tables["literature"]
        assert [known[key] for key in ("n_listed", "n_measured", "n_known", "n_overlap")] == [11, 120, 10, 3]
        assert known["p"] == pytest.approx(
            stats.fisher_exact([[3, 3], [7, 107]], alternative="greater").pvalue
        )
        assert table["entries"].tolist() == [2, 1, 1, 0, 0, 0]
        assert table["details"][0] == "disease: lung; pmid: 0, 10"


def test_evidence_from_a_second_signature(training, signature, tmp_path):
    signature.save(tmp_path / "other.json")
    result = markersift.discover(training, evidence=tmp_path / "other.json", **QUICK)
    shared = [name for name in result.summary["panel"] if name in signature.panel]
    assert shared
    assert result.summary["literature"]["overlap"] == result.summary["literature"]["same_direction"] == shared


def test_cohorts_that_share_ids_are_not_mixed_in_silence():
    tables = [cohort(12, 12, seed=k).set_axis([f"s{i}" for i in range(24)]) for k in (1, 2)]
    for options, kind in (({}, "cohorts-mixed"), ({"group": "none"}, "cohorts")):
        findings = markersift.discover(tables, size=5, repeats=1, jobs=1, **options).summary["data"][
            "findings"
        ]
        assert kind in [finding["kind"] for finding in findings]
