"""The two functions of the Orange script, and their files."""

import json

import numpy as np
import pytest
from tables import simulate

from markersift.api.orange_script import mSVM_RFE, test_best_features
from markersift.errors import InputError
from markersift.selectors import svm_rfe

FIELDS = ["CA", "Brier", "AUC", "IS", "Sensitivity", "Specificity", "Precision", "PPV", "NPV", "Features"]


def write_tab(path, n=24, p=12, markers=2, seed=0):
    data = simulate(n=n, p=p, markers=markers, effect=4, seed=seed)
    rows = [[*data.features, "status"], ["c"] * p + ["d"], [""] * p + ["class"]]
    rows += [[*values, ("case", "control")[k]] for values, k in zip(data.X.round(4), data.y, strict=True)]
    path.write_text("".join("\t".join(map(str, row)) + "\n" for row in rows))
    return path


def performance(path):
    entries = json.loads(path.read_text())
    assert all(fields[::2] == [f"{name}: " for name in FIELDS] for _, fields in entries)
    return {size: dict(zip(FIELDS, fields[1::2], strict=True)) for size, fields in entries}


@pytest.fixture
def table(tmp_path):
    return write_tab(tmp_path / "study.tab")


@pytest.mark.parametrize("folds", [10, "n"])
def test_both_files_are_written_beside_the_data(table, folds):
    rankjson = mSVM_RFE(str(table), folds)
    names, means = zip(*json.loads(rankjson.read_text()), strict=True)
    assert rankjson == table.with_name("study_average_feature_rankings.json")
    assert set(names[:2]) == {"x10", "x11"}
    assert list(means) == sorted(means, reverse=True)
    assert sum(means) == pytest.approx(sum(range(12)))

    result = test_best_features(str(table), str(rankjson), 3, folds)
    by_size = performance(result)
    accuracies = [fields["CA"][0] for fields in by_size.values()]
    assert result == table.with_name("study_performance_by_featureset.json")
    assert sorted(by_size) == [1, 2, 3]
    assert accuracies == sorted(accuracies, reverse=True)
    assert by_size[2]["Features"] == list(names[:2])
    assert all(by_size[2][name] > 0.85 for name in ["AUC", "Sensitivity", "Specificity", "PPV", "NPV"])
    assert by_size[2]["Brier"][0] < 0.2 < 0.7 < by_size[2]["IS"]


@pytest.mark.parametrize("folds", [10, "n"])
def test_noise_gives_chance(tmp_path, folds):
    sizes = []
    for seed in range(8):
        table = write_tab(tmp_path / f"noise{seed}.tab", n=20, p=25, markers=0, seed=seed)
        sizes += performance(test_best_features(table, mSVM_RFE(table, folds), 3, folds)).values()
    assert np.mean([fields["CA"][0] for fields in sizes]) == pytest.approx(0.5, abs=0.1)
    assert np.mean([fields["AUC"] for fields in sizes]) == pytest.approx(0.5, abs=0.12)


def test_fold_rankings_are_reused_only_for_the_same_data_and_partition(table, monkeypatch):
    rankjson, rank, calls = mSVM_RFE(table, 3), svm_rfe.rank, []
    monkeypatch.setattr(svm_rfe, "rank", lambda *arguments: calls.append(1) or rank(*arguments))

    def recomputes(folds):
        calls.clear()
        return test_best_features(table, rankjson, 2, folds, overwrite=True).read_text(), bool(calls)

    reused = recomputes(3)
    assert not reused[1]
    assert recomputes(4)[1]
    write_tab(table, seed=1)
    assert recomputes(3)[1]
    write_tab(table)
    saved = table.with_name("study_fold_rankings.json")
    saved.write_text(saved.read_text().replace("11", "10"))
    assert recomputes(3) == (reused[0], True)


def test_a_different_earlier_result_is_kept(table):
    first = mSVM_RFE(table, 3, jobs=1).read_text()
    assert mSVM_RFE(table, 3, jobs=2).read_text() == first
    with pytest.warns(UserWarning, match="now study_average_feature_rankings.1.json"):
        assert mSVM_RFE(table, 4).read_text() != first
    mSVM_RFE(table, 5, overwrite=True)
    assert [path.read_text() for path in table.parent.glob("*.?.json")] == [first]


@pytest.mark.parametrize(
    ("content", "size", "folds", "message"),
    [
        (None, 1, 10, "cannot be read"),
        ("[1, 2", 1, 10, "not a JSON list"),
        ('[["y7", 0]]', 1, 10, "'y7', which the table lacks"),
        ('[["x1", 1], ["x1", 0]]', 1, 10, "repeats a name"),
        ('[["x1", 0]]', 2, 10, "maxfeatures is 2"),
        ('[["x1", 0]]', 1, 1, "folds is 1"),
        ('[["x1", 0]]', 1, "ten", "folds is 'ten'"),
    ],
)
def test_bad_arguments(table, content, size, folds, message):
    rankjson = table.with_name("ranks.json")
    if content:
        rankjson.write_text(content)
    with pytest.raises(InputError, match=message):
        test_best_features(table, rankjson, size, folds)
