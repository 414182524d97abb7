from dataclasses import replace

import numpy as np
import pytest
from tables import as_frame, simulate

from markersift.dataset import Dataset
from markersift.io import ReadOptions, read
from markersift.io.audit import audit


def found(data):
    return {finding.kind: finding.message for finding in audit(data)}


@pytest.mark.parametrize(("n", "p"), [(60, 500), (200, 5), (24, 40)])
def test_clean_tables_only_get_their_class_sizes(n, p):
    assert list(found(simulate(n, p, markers=3, effect=4))) == ["class-sizes"]


@pytest.mark.parametrize(
    "X",
    [
        np.ones((1, 1)),
        np.full((30, 30), np.nan),
        np.zeros((30, 300)),
        np.random.default_rng(0).random((30, 300)),
    ],
)
def test_degenerate_tables_without_classes(X):
    assert set(found(read(X))) <= {"missing-values", "constant-features"}


def test_values():
    data = simulate()
    data.X[:, 3], data.X[:, 9], data.X[:40, 5], data.X[data.y == 1, 6] = 7, data.X[:, 8], np.nan, np.nan
    findings = found(data)
    assert "70 values" in findings["missing-values"]
    assert "1 feature ('x3')" in findings["constant-features"]
    assert "'x9' repeats 'x8'" in findings["repeated-features"]
    assert "'x6'" in findings["missing-by-class"]


def test_columns_of_small_counts_are_not_taken_for_copies():
    X = np.random.default_rng(0).integers(2, size=(60, 5000)).astype(float)
    assert "repeated-features" not in found(read(X))


def test_duplicates_and_near_duplicates():
    data = simulate(p=400)
    data.X[1] = data.X[0]
    data.X[12] = data.X[10] + np.random.default_rng(1).normal(scale=0.2, size=400)
    findings = found(data)
    assert "'1' and '2'. Some pairs differ in class" in findings["duplicate-samples"]
    assert ": '11' and '13'. " in findings["near-duplicates"]


def test_grouped_replicates_are_no_news():
    data = simulate(n=30, p=400, replicates=2)
    assert "near-duplicates" not in found(data)
    assert "near-duplicates" in found(replace(data, groups=np.arange(60)))


def test_subjects_left_ungrouped():
    frame = as_frame(simulate()).assign(donor=np.arange(60) // 2)
    assert "repeated-subjects" not in found(read(frame))
    assert "30 subjects" in found(read(frame, ReadOptions(group="none")))["repeated-subjects"]


def test_hidden_blocks_until_the_batch_is_named():
    data = simulate(n=80)
    data.X[50:] += 2
    assert "hidden-blocks" in found(data)
    assert "hidden-blocks" not in found(replace(data, batches=np.where(np.arange(80) < 50, "a", "b")))


def test_batches_that_are_the_classes():
    data = simulate()
    assert "batch-confounded" in found(replace(data, batches=np.array(["a", "b"], object)[data.y]))


def test_giveaways_that_were_kept():
    frame = as_frame(simulate()).assign(code=np.arange(60) % 2, age=np.linspace(30, 70, 60))
    findings = found(read(frame, ReadOptions(keep=("code",))))
    assert "'code'" in findings["class-copy"]
    assert "'age'" in findings["annotation-as-feature"]


def test_real_gene_names_are_not_dates():
    names = ["MARCH1", "SEPT2", "DEC1", "OCT4", "hsa-mir-1-2", "1-Mar"]
    data = Dataset.from_arrays(simulate(p=6).X, np.arange(60) % 2, features=names)
    assert "dates: '1-Mar'." in found(data)["date-names"]


def test_counts_of_unequal_depth():
    rng = np.random.default_rng(0)
    means = rng.lognormal(4, 1, 100)
    assert "raw-counts" not in found(read(rng.poisson(means, (30, 100))))
    assert "--normalise cpm" in found(read(rng.poisson(means * rng.uniform(1, 9, (30, 1)))))["raw-counts"]
