import html
import re
import shutil
from dataclasses import replace
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest
from tables import as_frame, simulate

import markersift
from markersift.report.methods import methods_paragraph
from markersift.report.page import write_report
from markersift.report.references import cited_in


def words(folder):
    page = (folder / "report.html").read_text("utf-8")
    page = re.sub(r"<(style|script|svg)\b.*?</\1>", "", page, flags=re.S)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", page)).split())


def drawn_files(folder):
    return {
        file.name: file.read_bytes() for file in [folder / "report.html", *(folder / "figures").iterdir()]
    }


def test_first_screen_answers_the_four_questions(runs, discovered):
    top = words(runs / "discovered").partition("All metrics")[0]
    accuracy = discovered.summary["metrics"]["balanced_accuracy"]
    assert "There is a signal" in top
    assert "".join(discovered.panel) in top
    stated = re.search(r"held-out patients is (\S+) \((\S+) to (\S+)\)", top).groups()
    assert [float(each) for each in stated] == pytest.approx(list(accuracy.values()), abs=0.005)
    assert "The positive class is B." in top
    assert discovered.warnings and all(message in top for message in discovered.warnings)


def test_no_evidence_comes_before_any_marker_or_accuracy(runs, noise):
    text = words(runs / "noise")
    assert noise.verdict == "no evidence"
    assert text.index("Do not use this panel") < min(text.index("accuracy"), text.index(noise.panel[0]))


def test_run_can_be_repeated_from_the_page(runs, discovered):
    text, summary = words(runs / "discovered"), discovered.summary
    for fact in (summary["command_line"], summary["data"]["checksum"], "seed 7", f"numpy {np.__version__}"):
        assert fact in text


@pytest.mark.parametrize("name", ["discovered", "awkward", "noise", "compared", "validated"])
def test_every_figure_is_in_the_page_and_in_three_files(runs, request, name):
    result, folder = request.getfixturevalue(name), runs / name
    page = (folder / "report.html").read_text("utf-8")
    assert sorted(re.findall(r'<figure id="figure-([^"]+)"', page)) == sorted(result.figures)
    for figure in result.figures:
        stem = folder / "figures" / figure
        assert ElementTree.parse(stem.with_suffix(".svg")).find(".//{*}text") is not None
        assert stem.with_suffix(".pdf").read_bytes().startswith(b"%PDF")
        assert len(pd.read_csv(stem.with_suffix(".csv"))) > 0


@pytest.mark.parametrize("name", ["discovered", "awkward", "validated"])
def test_redrawing_gives_the_same_bytes_whatever_the_users_style(runs, request, name, tmp_path):
    request.getfixturevalue(name)
    copy = shutil.copytree(runs / name, tmp_path / name, ignore=shutil.ignore_patterns("figures", "*.html"))
    with matplotlib.rc_context({"font.size": 30, "text.usetex": True, "savefig.bbox": "tight"}):
        markersift.redraw(copy)
        assert matplotlib.rcParams["font.size"] == 30
    assert drawn_files(copy) == drawn_files(runs / name)


def test_undefined_metrics_and_absent_tables_leave_a_whole_page(noise, tmp_path):
    undefined = dict.fromkeys(("estimate", "low", "high"))
    summary = noise.summary | {"metrics": noise.summary["metrics"] | {"auc": undefined}, "stability": None}
    tables = {"markers": noise.markers, "roc": noise.tables["roc"].iloc[:0]}
    write_report(replace(noise, summary=summary, tables=tables), tmp_path)
    text = words(tmp_path)
    assert "The panel" in text and "ROC curve" not in text
    assert not re.search(r"\b(None|nan)\b", text)


def test_a_confounded_batch_is_named_in_the_verdict(tmp_path):
    frame = as_frame(simulate(n=40, p=20, markers=4))
    frame["site"] = frame["class"].map({"A": "north", "B": "south"})
    markersift.discover(frame, out=tmp_path, batch="site", size=1, folds=3, repeats=1, jobs=1)
    assert "Batch and class coincide" in words(tmp_path).partition("Which markers")[0]


def test_evaluation_shows_eight_classifiers_and_claims_no_selection(table, tmp_path):
    options = {"trees": 3, "folds": 2, "repeats": 1, "jobs": 1}
    result = markersift.evaluate(table.drop(columns="site"), ["x39", "x38"], out=tmp_path, **options)
    text = words(tmp_path)
    assert "optimistic" in text.partition("All metrics")[0]
    assert "was given, not selected" in text and "Selection frequency" not in text
    drawn = pd.read_csv(tmp_path / "figures" / "classifiers.csv")
    assert drawn["classifier"].nunique() == 8
    assert np.allclose(sorted(drawn["estimate"]), sorted(result.tables["classifiers"]["balanced_accuracy"]))


@pytest.mark.parametrize(
    ("settings", "phrase", "cited"),
    [
        ({"method": "ensemble", "trees": 50, "top": 20}, "20 most important", "Lopez-Rincon et al. 2019"),
        (
            {"method": "refs", "classifiers": ["ridge", "svc"]},
            "ridge and linear SVC",
            "Lopez-Rincon et al. 2019",
        ),
        ({"method": "svm-rfe", "cost": 2.0, "step": 0.2}, "20% dropped at a time", "Duan et al. 2005"),
        ({"method": "random-forest", "trees": 50}, "forest of 50 trees", "Breiman 2001"),
        ({"method": "lasso", "folds": "loo"}, "leave-one-patient-out", "Tibshirani 1996"),
        (
            {"method": "elastic-net", "size": None, "one_se": True},
            "one-standard-error",
            "Zou and Hastie 2005",
        ),
        ({"method": "mrmr", "normalise": "cpm"}, "counts per million", "Ding and Peng 2005"),
    ],
)
def test_methods_follow_the_settings(noise, settings, phrase, cited):
    summary = noise.summary | {"settings": noise.summary["settings"] | settings}
    paragraph = methods_paragraph(replace(noise, summary=summary))
    assert phrase in paragraph and phrase not in noise.methods_text
    assert cited in cited_in(paragraph) and cited not in cited_in(noise.methods_text)
    assert len(re.findall(r" (?:19|20)\d\d\b", paragraph)) == len(cited_in(paragraph))


def test_validation_draws_each_cohort_and_the_pool(runs, validated):
    drawn = pd.read_csv(runs / "validated" / "figures" / "forest-auc.csv")
    assert list(drawn["kind"]) == ["cohort"] * 3 + ["pooled"] + ["without"] * 3
    assert drawn.loc[3, "estimate"] == pytest.approx(validated.summary["pooled"]["auc"]["estimate"])
    assert "DerSimonian and Laird 1986" in cited_in(validated.methods_text)


def test_a_cohort_of_one_class_gets_a_recall_and_no_verdict(runs, discovered, validated, tmp_path):
    known = tmp_path / "known.txt"
    known.write_text("\n".join(discovered.panel[:2]))
    markersift.validate(discovered, runs / "cases.csv", out=tmp_path / "out", evidence=str(known))
    top = words(tmp_path / "out").partition("What should worry me")[0]
    assert "No verdict" in top and "Recall, cases" in top and "known.txt lists 2 of them" in top
