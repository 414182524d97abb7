import json

import numpy as np
import pandas as pd
import pytest
from platforms import EFFECTS, NAMES, as_array_names, cohort
from sklearn.metrics import roc_auc_score

import markersift
from markersift import InputError, Signature, cli

ARRAY = {"bias": 2.0, "gain": 0.6, "shift": -1.0}


def only(signature, table, **options):
    return markersift.validate(signature, table, **options).summary["cohorts"][0]


def test_the_training_scale_is_left_alone(signature):
    table = cohort(30, 10, seed=2, counts=True)
    result = markersift.validate(signature, table)
    own, p = result.summary["cohorts"][0], signature.predict_proba(table)["tumour"]
    assert (own["transfer"], own["flagged"], result.summary["shared_samples"]) == ("none", False, [])
    assert result.tables["predictions"]["p_tumour"].to_numpy() == pytest.approx(p.to_numpy())
    assert own["metrics"]["auc"]["estimate"] == pytest.approx(roc_auc_score(table["class"], p))


@pytest.mark.parametrize("tumours", [12, 40, 68])
def test_another_platform_with_another_mix(signature, tumours):
    own = only(signature, as_array_names(cohort(80 - tumours, tumours, seed=3, **ARRAY)))
    assert (own["transfer"], own["matched"], own["flagged"]) == ("standardise", 6, False)
    assert own["estimated_mix"]["tumour"] == pytest.approx(tumours / 80, abs=0.05)
    assert own["metrics"]["balanced_accuracy"]["estimate"] > 0.9


@pytest.mark.parametrize("sizes", [(40, 0), (0, 40), (0, 3)])
def test_one_class_is_not_split_and_reports_recall_only(signature, portable, sizes):
    table = cohort(*sizes, seed=4, bias=0.3, gain=0.6)
    for model, route in ((signature, "rescale"), (portable, "ranks")):
        own = only(model, table)
        assert (own["transfer"], list(own["metrics"])) == (route, ["recall"])
        assert own["metrics"]["recall"]["estimate"] > 0.85


def test_a_standardised_one_class_cohort_stays_out_of_the_pool(signature):
    summary = markersift.validate(signature, cohort(0, 30, seed=4), transfer="standardise").summary
    assert "one-class" in [warning["kind"] for warning in summary["warnings"]]
    assert summary["pooled"]["sensitivity"]["estimate"] is None


def test_labels_change_no_prediction(signature, portable):
    table = cohort(25, 35, seed=5, **ARRAY)
    shuffled = np.random.default_rng(0).permutation(table["class"])
    for model in (signature, portable):
        first, *others = (
            markersift.validate(model, table.assign(**{"class": labels}))
            .tables["predictions"]
            .drop(columns="class")
            for labels in (table["class"], shuffled, "tumour")
        )
        assert all(first.equals(other) for other in others)
        assert first.drop(columns="cohort").equals(markersift.predict(model, table, adapt=True))


def test_unrelated_and_inverted_cohorts_are_flagged(signature):
    table = cohort(30, 30, seed=6)
    values = table.columns[1:]
    noise, inverted = table.copy(), table.copy()
    noise[values], inverted[values] = (
        np.random.default_rng(0).normal(size=(60, len(values))),
        35 - table[values],
    )
    assert only(signature, noise)["flagged"]
    assert only(signature, inverted)["flagged"]


def test_missing_markers_are_costed_then_refused(signature):
    table = cohort(200, 200, seed=7, counts=True)
    whole, reduced = only(signature, table), only(signature, table.drop(columns=signature.panel[:3]))
    assert (reduced["matched"], reduced["missing"], whole["missing_cost"]) == (3, signature.panel[:3], 0)
    loss = whole["metrics"]["accuracy"]["estimate"] - reduced["metrics"]["accuracy"]["estimate"]
    assert 0 < reduced["missing_cost"] == pytest.approx(loss, abs=0.05)
    with pytest.raises(InputError, match=r"lacks 4 of the 6 markers.*--aliases"):
        only(signature, table.drop(columns=signature.panel[:4]))
    with pytest.raises(InputError, match="empty or constant"):
        only(signature, table.assign(**dict.fromkeys(signature.panel[:4], np.nan)))


def test_class_names(signature):
    table = cohort(10, 20, seed=8, counts=True)
    table["class"] = ["healthy"] * 10 + ["Tumor"] * 15 + ["QC"] * 5
    with pytest.raises(InputError, match=r"'QC', 'healthy'.*--map"):
        only(signature, table)
    with pytest.raises(InputError, match="--map names the class 'helthy'"):
        only(signature, table, map={"helthy": "normal"})
    assert only(signature, table, map={"healthy": "normal", "QC": None})["classes"] == {
        "normal": 10,
        "tumour": 15,
    }
    swapped = ["healthy=normal", "QC=", "b:Tumor=normal"]
    both = markersift.validate(signature, {"a": table, "b": table}, map=swapped).summary["cohorts"]
    assert [own["classes"] for own in both] == [{"normal": 10, "tumour": 15}, {"normal": 25}]


def test_meta_analysis_recovers_the_simulated_effects(signature):
    cohorts = {f"c{k}": cohort(40, 40, seed=10 + k, **ARRAY) for k in range(3)}
    result = markersift.validate(signature, cohorts | {"cases": cohort(0, 20, seed=9, counts=True)})
    markers, forest = result.tables["markers"], result.tables["forest"]
    assert markers["effect"].abs().to_numpy() == pytest.approx(1.6, abs=0.45)
    assert (markers["n_agree"] == 3).all()
    assert (markers["fdr"] < 1e-3).all()
    counts = {name: own["n_cohorts"] for name, own in result.summary["heterogeneity"].items()}
    assert (counts["auc"], counts["sensitivity"], counts["specificity"]) == (3, 4, 3)
    without = forest.set_index(["metric", "kind", "cohort"])["estimate"].to_dict()["auc", "without", "c0"]
    rest = markersift.validate(signature, [cohorts["c1"], cohorts["c2"]])
    assert without == pytest.approx(rest.summary["pooled"]["auc"]["estimate"])


def test_shared_samples_are_reported(signature, training):
    first = pd.concat([cohort(10, 10, seed=20, counts=True), training.iloc[15:22].rename(index="x{}".format)])
    second, third = (cohort(10, 10, seed=seed, counts=True) for seed in (21, 22))
    second.index, third.index = ([f"GSM{start + i}" for i in range(20)] for start in (1000, 1016))
    result = markersift.validate(signature, {"a": first, "b": second, "c": third})
    assert [list(pair.values()) for pair in result.summary["shared_samples"]] == [
        ["training", "a", 7, "values"],
        ["b", "c", 4, "id"],
    ]
    assert not any(name in signature.model_dump_json() for name in training.index)


@pytest.mark.parametrize(
    ("part", "damage"),
    [
        ("means", lambda rows: rows[:1]),
        ("spreads", lambda rows: [[0.0] * len(row) for row in rows]),
        ("features", lambda names: names[::-1]),
        ("witnesses", lambda names: ["nothing"]),
        ("fingerprints", lambda text: text[1:]),
    ],
)
def test_a_damaged_profile_is_refused(signature, tmp_path, part, damage):
    content = signature.model_dump()
    content["profile"][part] = damage(content["profile"][part])
    (tmp_path / "signature.json").write_text(json.dumps(content))
    with pytest.raises(InputError, match="is damaged"):
        Signature.load(tmp_path)


def test_the_command_with_a_sheet_for_one_cohort(signature, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    signature.save("signature.json")
    cohort(15, 15, seed=30, **ARRAY).to_csv("first.csv")
    second = cohort(12, 18, seed=31, counts=True)
    second.pop("class").rename("state").iloc[::-1].to_csv("sheet.csv")
    second.T.to_csv("second.csv")
    command = "validate signature.json first.csv second.csv --out results"
    assert cli.run(f"{command} --cohort-samples sheet.csv".split()) == 2
    assert cli.run(f"{command} --cohort-samples none,sheet.csv --cohort-labels none,state".split()) == 0
    assert "Transfer: standardise" in capsys.readouterr().out
    summary = markersift.load("results").summary
    assert [(own["name"], own["classes"]["tumour"]) for own in summary["cohorts"]] == [
        ("first", 15),
        ("second", 18),
    ]
    assert summary["pooled"]["auc"]["estimate"] > 0.9


def test_from_sequencing_to_an_array(real_data):
    sets = real_data / "sets"
    found = markersift.discover(sets / "tcga_luad_tn.csv.gz", folds=2, repeats=1, jobs=1)
    metrics = only(found, sets / "gse74190_luad_tn.csv.gz")["metrics"]
    assert metrics["auc"]["estimate"] > 0.95
    assert metrics["balanced_accuracy"]["estimate"] > 0.85


def test_a_small_cohort_of_one_class_is_seldom_split(signature):
    routes = [only(signature, cohort(9, 0, seed=seed, gain=0.6))["transfer"] for seed in range(40, 60)]
    assert routes.count("standardise") <= 2


def test_calls_that_lean_to_one_class_are_pointed_out(signature):
    for shift, warned in ((0, False), (1, True)):
        table = cohort(40, 40, seed=12, counts=True)
        table[NAMES] *= 2 ** (shift * EFFECTS)
        warnings = markersift.validate(signature, table, transfer="none").summary["warnings"]
        assert ("shifted" in [warning["kind"] for warning in warnings]) == warned


def test_an_unusual_patient_on_the_panel_alone_is_flagged_but_not_refused(signature):
    table = cohort(0, 1, seed=13, counts=True)[["class", *signature.panel]]
    table[signature.panel] = 2 ** (np.array(signature.profile.means)[1, :6] + 2.4)
    own = only(signature, table)
    assert (own["transfer"], own["flagged"]) == ("none", True)
    table[signature.panel] *= 100
    with pytest.raises(InputError, match="on another scale"):
        only(signature, table)
