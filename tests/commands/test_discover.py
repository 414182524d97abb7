import numpy as np
import pandas as pd
import pytest
from tables import as_frame, simulate

import markersift
from markersift.dataset import default_positive

QUICK = {"repeats": 1, "jobs": 1}


def imbalanced(n, seed, effect=1.0):
    frame = as_frame(simulate(n=n, p=10, markers=2, effect=effect, seed=seed))
    return frame[(frame["class"] == "A") | (np.arange(n) % 10 == 1)]


@pytest.mark.parametrize("classifier", ["logistic", "lda", "rbf"])
@pytest.mark.parametrize("prior", ["balanced", "observed"])
def test_probabilities_are_calibrated_to_the_stated_prior(classifier, prior):
    result = markersift.discover(
        imbalanced(1000, 0), classifier=classifier, prior=prior, size=2, folds=2, **QUICK
    )
    new = (
        imbalanced(6000, 1)
        if prior == "observed"
        else as_frame(simulate(n=4000, p=10, markers=2, effect=1, seed=1))
    )
    p, truth = result.signature.predict_proba(new)["B"], new["class"] == "B"
    assert result.summary["prior"]["B"] == pytest.approx(truth.mean())
    for among in (p < 0.4, p >= 0.4):
        assert p[among].mean() == pytest.approx(truth[among].mean(), abs=0.08)


@pytest.mark.parametrize("wanted", ["sensitivity", "specificity"])
def test_threshold_holds_on_new_samples(wanted):
    train, new = (as_frame(simulate(n=n, p=10, markers=2, effect=1, seed=n)) for n in (400, 4000))
    result = markersift.discover(train, size=2, classifier="lda", **{wanted: 0.95}, **QUICK)
    among = new[new["class"] == ("B" if wanted == "sensitivity" else "A")]
    assert (result.signature.predict(among) == among["class"]).mean() == pytest.approx(0.95, abs=0.035)
    assert result.summary["metrics"][wanted]["estimate"] == pytest.approx(0.95, abs=0.035)


def test_include_exclude_and_added_value(table):
    table["sex"] = np.where(np.arange(40) % 4 < 2, "female", "male")
    result = markersift.discover(table, include=["x0", "sex"], exclude="x19", size=4, **QUICK)
    assert result.panel[0] == "x0"
    assert "sex" in result.panel[1]
    assert set(result.panel[2:]) == {"x17", "x18"}
    assert result.summary["added_value"]["balanced_accuracy_gain"]["low"] > 0
    scored = markersift.predict(result.signature, table.iloc[[3]])
    assert scored["p_B"][0] == result.signature.predict_proba(table)["B"].iloc[3]


def test_a_covariate_refuses_a_new_category_and_takes_an_empty_cell(table):
    table["sex"] = np.where(np.arange(40) % 4 < 2, "F", "M")
    signature = markersift.discover(table, include=["sex"], size=3, **QUICK).signature
    for score in (signature.predict, lambda rows: markersift.predict(signature, rows)):
        with pytest.raises(markersift.InputError, match=r"holds 'male'\. Write one of 'F', 'M'"):
            score(table.replace("M", "male"))
    blank = table.assign(sex=table["sex"].where(np.arange(40) > 0))
    alone = markersift.predict(signature, table[:1].assign(sex=np.nan))
    assert alone["p_B"][0] == markersift.predict(signature, blank)["p_B"][0]


@pytest.mark.parametrize("options", [{}, {"include": ["age"]}, {"normalise": "cpm"}, {"portable": True}])
def test_age_is_not_treated_as_a_measurement(table, options):
    table.iloc[:, 1:] = np.exp(table.iloc[:, 1:] + 5)
    table["age"] = np.linspace(40, 50, 40) + 30 * (table["class"] == "B")
    signature = markersift.discover(table, size=10, **options, **QUICK).signature
    assert signature.covariates == ["age"]
    assert signature.scaling.center[signature.panel.index("age")] == pytest.approx(table["age"].mean())


@pytest.mark.parametrize("size", [2, 5])
def test_a_signature_from_an_array_scores_arrays_of_that_layout(table, size):
    X, y = table.iloc[:, -5:].to_numpy(), table["class"].to_numpy()
    signature = markersift.discover(X, y, size=size, **QUICK).signature
    by_name = signature.predict_proba(pd.DataFrame(X).add_prefix("x"))["B"].tolist()
    assert signature.predict_proba(X)["B"].tolist() == by_name
    calls = markersift.predict(signature, X)
    assert calls["p_B"].tolist() == by_name
    assert calls["sample"].tolist() == markersift.read(X).samples.tolist()


def test_markers_have_direction_frequency_and_substitutes(table):
    table["twin"] = table["x18"] + 0.01 * table["x0"]
    result = markersift.discover(table, size=2, include=["x18", "x19"], **QUICK)
    markers = result.markers.set_index("feature")
    assert markers.loc["x18", ["direction", "frequency"]].tolist() == ["up", 1]
    assert markers.loc["x18", "substitutes"].startswith("twin")
    assert markers.loc["x19", "direction"] == "down"


def test_batch_that_coincides_with_class_is_no_signal(table):
    result = markersift.discover(table.assign(site=table["class"] + "-site"), batch="site", size=2, **QUICK)
    assert result.summary["metrics"]["balanced_accuracy"]["estimate"] > 0.85
    assert result.verdict == result.signature.evidence.verdict == "no evidence"
    assert result.summary["batch"]["coincides_with_class"]


def test_batch_that_nearly_coincides_does_not_pass_for_a_signal():
    table = as_frame(simulate(n=120, p=20))
    table["site"] = np.where((table["class"] == "A") ^ (np.arange(120) < 16), "north", "south")
    table.loc[table["site"] == "north", ["x0", "x1"]] += 4
    assert markersift.discover(table, ignore="site", size=2, **QUICK).verdict == "signal"
    assert markersift.discover(table, batch="site", size=2, **QUICK).verdict != "signal"


@pytest.mark.parametrize("carries", [True, False])
def test_batches_are_left_out_in_turn(carries):
    table = as_frame(simulate(n=100, p=20, markers=3, effect=2.5)).assign(site=np.repeat(["a", "b"], 50))
    if not carries:
        table.iloc[50:, 1:21] = table.iloc[50:, 1:21].to_numpy(copy=True)[:, ::-1]
    result = markersift.discover(table, batch="site", size=3, **QUICK)
    accuracy = result.tables["batches"].groupby("trained_on")["balanced_accuracy"].mean()
    assert accuracy["same batch"] > 0.85
    assert (accuracy["other batches"] > 0.85) == carries
    assert ("batch-transfer" in [warning["kind"] for warning in result.summary["warnings"]]) != carries


def test_leave_one_out_takes_its_auc_from_folds(table):
    result = markersift.discover(table.iloc[:16], folds="loo", size=2, jobs=1)
    assert result.predictions["fold"].nunique() == 16
    assert result.summary["auc_from"] == "5 stratified folds"
    assert result.summary["metrics"]["auc"]["estimate"] > 0.9


@pytest.mark.parametrize("options", [{"normalise": "cpm"}, {"reference": ["x0", "x1"]}])
def test_normalisation_removes_each_samples_depth(table, options):
    counts = np.exp(table.drop(columns="class") + 8)
    signature = markersift.discover(counts, table["class"], size=3, **options, **QUICK).signature
    assert {"x0", "x1"} <= set(signature.inputs)
    pd.testing.assert_frame_equal(
        signature.predict_proba(counts * 7), signature.predict_proba(counts), atol=1e-3
    )


def test_evaluate_gives_the_table_of_eight_and_owns_up_to_optimism(table):
    result = markersift.evaluate(table, ["x19", "x18", "x17"], trees=5, folds=3, **QUICK)
    assert result.signature.panel == ["x19", "x18", "x17"]
    assert result.tables["classifiers"].groupby("features").size().to_dict() == {"all": 8, "panel": 8}
    assert result.tables["classifiers"].query("features == 'panel'")["accuracy"].min() > 0.75
    assert "optimistic" in result.summary["warnings"][0]["message"]
    quick = markersift.evaluate(table, ["x19"], trees=5, folds=3, skip_all_features=True, **QUICK)
    assert set(quick.tables["classifiers"]["features"]) == {"panel"}


def test_compare_uses_the_folds_of_discover_and_has_a_random_floor():
    table = as_frame(simulate(n=60, p=100, markers=3, effect=2))
    methods = markersift.compare(table, methods=["auto", "f-test"], size=3, **QUICK).summary["methods"]
    alone = markersift.discover(table, size=3, **QUICK).summary
    assert methods["auto"]["metrics"]["balanced_accuracy"] == alone["metrics"]["balanced_accuracy"]
    assert methods["random"]["gain_over_first"]["high"] < 0


def test_rows_without_a_class_are_left_out_and_counted(table):
    table.iloc[:3, 0] = None
    data = markersift.discover(table, size=2, **QUICK).summary["data"]
    assert data["n_samples"] == 37
    assert any("3 samples have no class" in finding["message"] for finding in data["findings"])


@pytest.mark.parametrize(
    "pair",
    [
        ("cancer", "normal"),
        ("HD", "control"),
        ("TNBC", "non-TNBC"),
        ("1", "0"),
        ("GC", "Healthy donor"),
        ("Yes", "no"),
    ],
)
def test_a_control_is_never_the_positive_class(pair):
    assert default_positive(tuple(sorted(pair))) == pair[0]


@pytest.mark.parametrize("method", ["auto", "svm-rfe", "ensemble"])
def test_golub_signature_holds_on_its_test_set(real_data, method):
    options = {"method": method, "trees": 30, "size": 10, "folds": 2, "skip_all_features": True}
    result = markersift.discover(real_data / "sets/golub_train.csv.gz", **options, **QUICK)
    test = pd.read_csv(real_data / "sets/golub_test.csv.gz")
    assert (result.signature.predict(test) == test["class"]).mean() >= 0.85
