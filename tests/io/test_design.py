"""Classes, patients and batches, and the columns that must not become features."""

import numpy as np
import pandas as pd
import pytest
from tables import as_frame, simulate

from markersift.errors import InputError
from markersift.io import ReadOptions, read

BARE = "gene,A-1,A-2,3B\nTP53,1.5,2,3\nMYC,4,5,6\n"


def labels(data):
    return [data.classes[code] if code >= 0 else None for code in data.y]


def table(**columns):
    return as_frame(simulate(n=40, p=30)).assign(**columns)


@pytest.mark.parametrize(
    "sheet",
    [
        "id,state\n3B,ill\nA-2,well\nA-1,ill\nother,well\n",
        "class,age,name\nill,1,X3B\nwell,2,a.2\nill,3,a.1\n",
        "file,class\nruns/3B.bam,ill\nruns/A-2.bam,well\nruns/A-1.bam,ill\n",
        "3B,ill\nA-2,well\nA-1,ill\n",
        "sample,3B,A-2,A-1\nclass,ill,well,ill\n",
    ],
)
def test_sheets_join_by_id(load, save, sheet):
    assert labels(load(BARE, samples=str(save(sheet, "sheet.csv")))) == ["ill", "well", "ill"]


def test_samples_that_the_sheet_lacks_stay_unlabelled(load, save, told):
    data = load(BARE, samples=str(save("id,class\nA-2,well\n3B,ill\n", "sheet.csv")))
    assert labels(data) == [None, "well", "ill"]
    assert "lacks 1 sample: 'A-1'" in told(data)


@pytest.mark.parametrize(
    ("sheet", "message"),
    [
        ("id,class\nx,a\ny,b\nz,a\n", "holds the table's sample ids"),
        ("id,class\nA-1,a\nA-1,b\n3B,a\n", "'A-1' more than once"),
        ("one,other,class\nA-1,A-2,a\nA-2,A-1,b\n", "--join-on"),
    ],
)
def test_doubtful_sheets_are_refused(load, save, sheet, message):
    with pytest.raises(InputError, match=message):
        load(BARE, samples=str(save(sheet, "sheet.csv")))


def test_no_class_lists_the_candidates():
    frame = table().rename(columns={"class": "state"})
    assert read(frame).classes == ()
    with pytest.raises(InputError, match=r"--label with one of 'state' \('A', 'B'\)"):
        read(frame, need_classes=True)
    with pytest.raises(InputError, match=r"no column 'stat'.*'state'"):
        read(frame, ReadOptions(label="stat"))
    with pytest.raises(InputError, match="'x3' is continuous"):
        read(frame, ReadOptions(label="x3"), need_classes=True)


def test_spellings_of_a_class():
    given = ["Tumor", "tumor ", "Tumor", "tumour", "NA", "none", "Aa", "aa"]
    data = read(np.eye(8), y=given)
    assert labels(data) == [*["Tumor"] * 4, None, "none", "Aa", "aa"]


def test_a_subset_of_classes():
    data = read(as_frame(simulate(n=12, p=3, classes=3)), ReadOptions(classes=("C,A",)))
    assert labels(data) == ["A", "C"] * 4
    with pytest.raises(InputError, match="no class 'D'"):
        read(data, ReadOptions(classes=("D",)))


def test_barcodes(load, save):
    text = "gene,TCGA-AA-0001-01A,TCGA.AA.0001.11A,TCGA-AA-0002-06A\nTP53,1.5,2,3\n"
    data = load(text, label="barcode")
    assert (labels(data), list(data.groups)) == (["tumour", "normal", "tumour"], [0, 0, 1])
    assert list(load(text, group="none").groups) == [0, 1, 2]
    clinical = save("patient,class\nTCGA-AA-0002,late\nTCGA-AA-0001,early\n", "sheet.csv")
    assert labels(load(text, samples=str(clinical))) == ["early", "early", "late"]


def test_patterns(load):
    data = load("gene,T_ab,N_ab,T_cd\nTP53,1.5,2,3\n", label_pattern="^(.)_", group_pattern="[a-z]+")
    assert (labels(data), list(data.groups)) == (["T", "N", "T"], [0, 0, 1])
    with pytest.raises(InputError, match="not a regular expression"):
        load(BARE, label_pattern="(")


@pytest.mark.parametrize("form", ["patient{}_day{}", "K{}-rep{}"])
def test_subjects_in_names_are_grouped(form):
    frame = table().set_axis([form.format(i % 20, i // 20) for i in range(40)])
    assert list(read(frame).groups) == [*range(20)] * 2


def test_replicates_of_a_condition_are_not_one_patient():
    frame = table().set_axis([f"{'AB'[i % 2]}_rep{i // 2}" for i in range(40)])
    assert len(set(read(frame).groups)) == 40


def test_a_subject_column_groups_and_is_no_feature():
    data = read(table(**{"Patient ID": np.arange(40) % 20 + 100}))
    assert (list(data.groups), data.n_features, data.origin.group) == ([*range(20)] * 2, 30, "Patient ID")


def test_repeated_ids_can_be_the_group(load):
    data = load("sample,class,a\nk,x,1.5\nk,x,2\nm,y,3\n", group="sample")
    assert (list(data.samples), list(data.groups)) == (["k", "k__2", "m"], [0, 0, 1])


def test_identical_rows_share_a_group():
    frame = table()
    frame.iloc[7] = frame.iloc[3]
    groups = read(frame).groups
    assert (groups[7], len(set(groups))) == (groups[3], 39)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("code", np.arange(40) % 2),
        ("score", np.where(np.arange(40) % 2, 0.25, 7.5)),
        ("subtype", np.arange(40) % 4),
        ("n", np.random.default_rng(0).permutation(40)),
        ("lab_id", np.random.default_rng(0).integers(10**6, size=40)),
        ("Batch", np.arange(40) // 14),
        ("OS.time", np.linspace(1, 9, 40)),
    ],
)
def test_plain_giveaways_are_set_aside(told, name, values):
    frame = table(**{name: values})
    assert name not in read(frame).features
    assert repr(name) in told(read(frame))
    assert name in read(frame, ReadOptions(keep=(name,))).features


def test_markers_that_separate_the_classes_stay():
    rng, odd = np.random.default_rng(0), np.arange(40) % 2
    frame = table(perfect=odd * 10 + rng.random(40), absent=odd * rng.random(40), ID1=rng.random(40))
    assert read(frame).n_features == 33
    mutations = np.column_stack([rng.integers(2, size=(40, 30)), odd])
    counts = np.column_stack([rng.poisson(30, size=(40, 30)), odd * rng.integers(1, 5, 40)])
    assert read(mutations, y=odd).n_features == read(counts, y=odd).n_features == 31


def test_a_misspelt_column_to_ignore_is_an_error():
    with pytest.raises(InputError, match="'x99' for --ignore"):
        read(table(), ReadOptions(ignore=("x99",)))


def test_stacking(save, told):
    paths = [
        save("gene,a,b\nTP53,1.5,2\nMYC,3,4\nALB,5,6\n", "ill.csv"),
        save("id,MYC,TP53\nc,7,8\n", "well.csv"),
    ]
    data = read(paths, ReadOptions(label="file"))
    assert (data.X.tolist(), labels(data)) == ([[1.5, 3], [2, 4], [8, 7]], ["ill", "ill", "well"])
    assert "1 feature of ill that another table lacks: 'ALB'" in told(data)
    assert list(read(paths, ReadOptions(batch="file")).batches) == ["ill", "ill", "well"]
    with pytest.raises(InputError, match="shares no feature"):
        read([paths[0], save("id,EGFR\nd,1\n")])


def test_stacked_tables_with_the_same_ids():
    other = table().rename(columns={"class": "Class"})
    other.iloc[:, 1:] += 1
    data = read([table(), other])
    assert (len(set(data.samples)), list(data.class_sizes)) == (80, [40, 40])
    assert list(data.groups) == [*range(40)] * 2


def test_stacked_datasets_keep_their_classes_and_patients():
    data = read([simulate(n=10, p=4, replicates=2), simulate(n=10, p=4, replicates=2, seed=1)])
    assert list(data.class_sizes) == [20, 20]
    assert np.array_equal(pd.factorize(data.groups)[0], np.arange(40) // 2)


def test_every_plain_source_of_subjects_counts():
    frame = table(patient=[0, *range(39)], donor=[*range(39), 38])
    groups = read(frame).groups
    assert (groups[0], groups[38], len(set(groups))) == (groups[1], groups[39], 38)
