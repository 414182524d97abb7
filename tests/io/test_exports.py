"""What particular archives and tools add around the measurements."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from markersift.errors import InputError
from markersift.io import ReadOptions, read

SAMPLES = [f"S{i}" for i in range(12)]
CLASSES = ["tumour", "normal"] * 6
PAIRS = [i // 2 for i in range(12)]
VALUES = np.random.default_rng(0).normal(8, 2, (12, 20)).round(4)


def frame():
    return pd.DataFrame(VALUES, SAMPLES, [f"hsa-miR-{i}" for i in range(20)])


def series(*lines):
    ids = [f"GSM{i}" for i in range(12)]
    rows = [["!Sample_geo_accession", *ids], *([f"!Sample_{name}", *cells] for name, cells in lines)]
    rows += [["!series_matrix_table_begin"], ["ID_REF", *ids]]
    rows += [[f"p{i}", *map(str, row)] for i, row in enumerate(VALUES.T)]
    return "\n".join(map("\t".join, [*rows, ["!series_matrix_table_end"]]))


@pytest.mark.parametrize(
    ("line", "cell", "label"),
    [
        ("characteristics_ch1", "tissue: {}; patient: {}", "tissue"),
        ("characteristics_ch1", "Tissue: {}, Case: {}", "tissue"),
        ("characteristics_ch2", "tissue: {}; patient id: {}", "tissue_ch2"),
    ],
)
def test_geo_cell_with_several_characteristics(load, line, cell, label):
    data = load(series((line, map(cell.format, CLASSES, PAIRS))), label=label)
    assert (data.classes, list(data.groups)) == (("normal", "tumour"), PAIRS)


def test_geo_keys_in_either_case_and_values_with_commas(load):
    cells = ["Tissue: lung, left", "tissue: lung, right"] * 6
    data = load(series(("characteristics_ch1", cells)), label="tissue")
    assert data.classes == ("lung, left", "lung, right")


def test_geo_lines_without_keys_stay_apart_and_titles_pair(load):
    titles = map("{} from patient #{}".format, CLASSES, PAIRS)
    text = series(("title", titles), ("characteristics_ch1", CLASSES), ("characteristics_ch1", ["male"] * 12))
    data = load(text, label="characteristics_ch1")
    assert (data.classes, list(data.groups)) == (("normal", "tumour"), PAIRS)


def test_gdc_pooled_aliquots_keep_their_case_and_class(save):
    sheet = "File Name\tCase ID\tSample Type\n"
    for i, about in enumerate(["C1, C1\tTumor, Tumor", "C1\tNormal", "C2\tTumor", "C3\tTumor"]):
        name = f"f{i}.mirnas.quantification.txt"
        save(f"miRNA_ID\tread_count\nhsa-mir-1\t{i}\nhsa-mir-2\t7\n", f"gdc/{name}")
        sheet += f"{name}\t{about}\n"
    data = read(save(sheet, "gdc/gdc_sample_sheet.tsv").parent)
    assert (data.classes, list(data.groups)) == (("Normal", "Tumor"), [0, 0, 1, 2])


@pytest.mark.parametrize(
    "extra",
    [
        ["read_count", "S0(norm)", "S1(NORM)"],
        ["AveExpr", "t", "B"],
        ["baseMean", "stat"],
        ["S0.Detection Pval", "Mean tumour", "SD", "p-value (t-test)"],
        ["start_position", "transcript_length"],
    ],
)
def test_derived_columns_are_not_samples(load, extra):
    table = frame().T.assign(**dict.fromkeys(extra, VALUES[0] / 2))
    table.insert(0, "X", range(1, 21))
    assert list(load(table.to_csv()).samples) == SAMPLES


def test_samples_named_like_statistics_stay(load):
    names = ["A", "B", "F", "SD 1", "PVALB_ko", *SAMPLES[5:]]
    assert list(load(frame().set_axis(names).T.to_csv()).samples) == names


def test_ranks_are_not_row_numbers(load):
    assert list(load(frame().T.rank().to_csv()).samples) == SAMPLES


def test_spread_is_a_summary_only_below_a_mean(load):
    assert load(frame().set_axis([*SAMPLES[:10], "Mean", "SD"]).to_csv()).n_samples == 10
    assert load(frame().set_axis([*SAMPLES[:11], "SD"]).to_csv()).n_samples == 12


def test_qpcr_marks_and_long_exports(load):
    data = load("sample,miR-1,miR-2\na,Undet.,20.5\nb,No Ct,21.5\nc,35.5,22.5\n")
    np.testing.assert_array_equal(data.X[:, 0], [np.nan, np.nan, 35.5])
    with pytest.raises(InputError, match="pivot"):
        load("Sample Name,Target Name,CT\na,U6,20.5\na,miR-1,30.5\nb,U6,21.5\nb,miR-1,31.5\n")


def test_index_levels_are_never_features():
    levels = [[7 * pair for pair in PAIRS], CLASSES]
    assert read(frame().set_axis(pd.MultiIndex.from_arrays(levels))).n_features == 20
    assert list(read(frame().set_axis(pd.Index(PAIRS, name="patient"))).groups) == PAIRS
    assert read(frame().set_axis(pd.Index(CLASSES, name="class"))).n_classes == 2


def test_parquet_keeps_consecutive_ids_and_booleans_with_gaps(tmp_path):
    table = frame().assign(mutated=pd.array([True, False, None] * 4))
    table.set_axis(pd.RangeIndex(101, 113, name="sample")).to_parquet(tmp_path / "table.parquet")
    data = read(tmp_path / "table.parquet")
    assert data.samples[0] == "101"
    np.testing.assert_array_equal(data.X[:3, -1], [1, 0, np.nan])


def test_parquet_sample_sheet(tmp_path):
    pd.DataFrame({"state": CLASSES}, SAMPLES)[::-1].to_parquet(tmp_path / "sheet.parquet")
    data = read(frame(), ReadOptions(samples=tmp_path / "sheet.parquet"))
    assert [data.classes[code] for code in data.y] == CLASSES


def test_arrow_table_keeps_its_names():
    data = read(pa.table({"class": [0, 1, 0], "TP53": [1.5, 2.5, 3.5]}))
    assert (list(data.features), data.classes) == (["TP53"], ("0", "1"))


def test_a_frame_indexed_by_gene_has_its_samples_in_columns():
    frame = pd.DataFrame(
        np.arange(12.0).reshape(4, 3) ** 0.5, pd.Index(list("KLMN"), name="gene"), list("pqr")
    )
    assert read(frame).features.tolist() == list("KLMN")
