import datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xlwt

from markersift.errors import InputError
from markersift.io import ReadOptions, read
from markersift.io.audit import audit

ROWS = [
    ["sample", "class", "TP53", "MYC"],
    ["007", 1, 1.5, 20],
    ["008", 0, None, -3.25],
    ["009", 1, 0.125, 4],
]
VALUES = [[1.5, 20], [np.nan, -3.25], [0.125, 4]]


def frame():
    return pd.DataFrame(ROWS[1:], columns=ROWS[0]).set_index("sample")


def check(data):
    np.testing.assert_array_equal(data.X, VALUES)
    assert (list(data.samples), list(data.features)) == (["007", "008", "009"], ["TP53", "MYC"])
    assert (data.classes, list(data.y)) == (("0", "1"), [1, 0, 1])


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_xlsx_with_notes_and_a_title(tmp_path):
    check(read(workbook(tmp_path / "t.xlsx", Notes=[["Read me"]], Data=[["Table S1"], [], *ROWS])))


def test_two_data_sheets_need_a_choice(tmp_path):
    path = workbook(tmp_path / "t.xlsx", train=ROWS[:3], test=ROWS)
    with pytest.raises(InputError, match="--sheet"):
        read(path)
    check(read(path, ReadOptions(sheet="test")))
    check(read(path, ReadOptions(sheet="3")))


def test_classes_on_another_worksheet(tmp_path):
    values = [[row[0], *row[2:]] for row in ROWS]
    path = workbook(tmp_path / "t.xlsx", values=values, design=[row[:2] for row in ROWS])
    check(read(path, ReadOptions(sheet="values", samples=str(path))))


def test_xls(tmp_path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("data")
    for i, row in enumerate(ROWS):
        for j, cell in enumerate(row):
            sheet.write(i, j, cell)
    book.save(tmp_path / "t.xls")
    check(read(tmp_path / "t.xls"))


def test_text_called_xls(load):
    check(load(frame().to_csv(sep="\t"), "t.xls"))


def test_genes_that_excel_made_dates(tmp_path):
    rows = [["gene", "a", "b"], ["TP53", 1.5, 2], [datetime.date(2021, 3, 1), 3, 4], ["2-Sep", 5, 6]]
    (finding,) = audit(read(workbook(tmp_path / "t.xlsx", data=rows)))
    assert "'2021-03-01', '2-Sep'" in finding.message


def test_parquet(tmp_path):
    frame().to_parquet(tmp_path / "t.parquet")
    check(read(tmp_path / "t.parquet"))


@pytest.mark.parametrize(
    "change",
    [
        lambda f: f,
        pd.DataFrame.reset_index,
        pd.DataFrame.convert_dtypes,
        pd.DataFrame.transpose,
        lambda f: f.astype(str),
    ],
)
def test_dataframes(change):
    check(read(change(frame())))


def test_a_series_of_classes_joins_by_index():
    table = frame()
    check(read(table.drop(columns="class"), y=table["class"].iloc[[1, 2, 0]]))
    table = table.reset_index()
    check(read(table.drop(columns="class"), y=table["class"].iloc[[1, 2, 0]]))
    with pytest.raises(InputError, match="none of the sample ids"):
        read(frame(), y=pd.Series([0, 1, 0], list("abc")))


def test_arrays():
    data = read(
        np.asfortranarray(VALUES), ReadOptions(group=[5, 5, 9], batch=np.array(list("aab"))), y=[1.0, None, 0]
    )
    assert (list(data.y), list(data.groups), list(data.batches)) == ([1, -1, 0], [0, 0, 1], ["a", "a", "b"])
    assert data.X.flags.c_contiguous
    with pytest.raises(InputError, match="2 values for 3 samples"):
        read(VALUES, y=[0, 1])
    with pytest.raises(InputError, match="samples by features"):
        read(np.zeros(3))


def test_a_dataset_takes_options():
    data = read(frame())
    assert read(data) is data
    cut = read(data, ReadOptions(classes=("1",), ignore=("myc",)))
    assert (cut.X.tolist(), cut.classes, list(cut.y)) == ([[1.5], [0.125]], ("1",), [0, 0])


@pytest.mark.filterwarnings("ignore:.*future.infer_string")  # anndata 0.12 under pandas 3.1
def test_anndata(tmp_path):
    anndata, sparse = pytest.importorskip("anndata"), pytest.importorskip("scipy.sparse")
    obs = frame()[["class"]].set_axis(pd.Index(frame().index, dtype=object))
    var = pd.DataFrame(index=pd.Index(["TP53", "MYC"], dtype=object))
    data = anndata.AnnData(sparse.csr_matrix(VALUES), obs, var, layers={"counts": np.ones((3, 2))})
    data.write_h5ad(tmp_path / "t.h5ad")
    check(read(data))
    check(read(tmp_path / "t.h5ad"))
    assert read(tmp_path / "t.h5ad", ReadOptions(measure="counts")).X.sum() == 6


ORANGE = (
    "name\tsex\tpain\tTP53\tw\ttype\nstring\td\tnone mild very\\ bad\tc\tc\td\nmeta\t\t\t\tweight\tclass\n"
)


def test_orange_declarations(load):
    data = load(
        ORANGE + "a\tmale\tvery bad\t1.5\t1\t0\nb\tfemale\tnone\t?\t1\t1\nc\t?\tmild\t2\t1\t?\n", "t.tab"
    )
    assert list(data.features) == ["sex [female|male]", "pain [none|mild|very bad]", "TP53"]
    np.testing.assert_array_equal(data.X, [[1, 2, 1.5], [0, 0, np.nan], [np.nan, 1, 2]])
    assert (list(data.samples), list(data.y), data.origin.label) == (["a", "b", "c"], [0, 1, -1], "type")


def test_one_row_is_coded_as_the_training_table_was(load):
    expected = ["sex [female|male]", "pain [none|mild|very bad]"]
    for text, name in (
        (ORANGE + "a\tmale\tvery bad\t1\t1\t?\n", "t.tab"),
        ("pain,sex\nvery bad,Male\n", "t.csv"),
    ):
        data = load(text, name, expected=expected)
        assert data.X[:, data.positions(expected)].tolist() == [[1, 2]]
    with pytest.raises(InputError, match="'sex' holds 'other'"):
        load("pain,sex\nmild,other\n", expected=expected)


def test_orange_one_line_header(load):
    check(load("m#ID,cD#type,C#TP53,i#junk,MYC\n007,1,1.5,3,20\n008,0,?,4,-3.25\n009,1,0.125,5,4\n"))


SERIES = """!Series_title\t"A study"
!Sample_title\t"one"\t"two"
!Sample_geo_accession\t"GSM1"\t"GSM2"
!Sample_characteristics_ch1\t"age: 50"\t"state: well"
!Sample_characteristics_ch1\t"state: ill"\t""
!series_matrix_table_begin
"ID_REF"\t"GSM1"\t"GSM2"
101\t1.5\tnull
102\t3\t4
"""


def test_geo_characteristics_go_by_key(load):
    data = load(SERIES + "!series_matrix_table_end\n", label="state")
    assert (data.classes, list(data.y), list(data.features)) == (("ill", "well"), [0, 1], ["101", "102"])
    np.testing.assert_array_equal(data.X, [[1.5, 3], [np.nan, 4]])
    with pytest.raises(InputError, match="stops before"):
        load(SERIES)


GCT = "#1.2\n2\t3\nName\tDescription\t007\t008\t009\nTP53\t7157\t1.5\t\t0.125\nMYC\t4609\t20\t-3.25\t4\n"


@pytest.mark.parametrize("cls", ["# 0 1\n1 0 1", "#1 0\nb a b"])
def test_gct_with_cls(load, save, cls):
    save(f"3 2 1\n{cls}\n", "t.cls")
    check(load(GCT, "t.gct"))


def test_gct_that_disagrees_with_its_sizes(load, save):
    with pytest.raises(InputError, match="promises 3 rows"):
        load(GCT.replace("2\t3", "3\t3"), "t.gct")
    with pytest.raises(InputError, match=r"2 labels .* 3 samples"):
        load(GCT, "t.gct", samples=str(save("2 2 1\n# a b\n0 1\n", "other.cls")))


def test_gct_13(load):
    text = "#1.3\n2\t3\t0\t1\nid\t007\t008\t009\nclass\t1\t0\t1\nTP53\t1.5\tNaN\t0.125\nMYC\t20\t-3.25\t4\n"
    check(load(text, "t.gct"))


def test_gdc_download_with_a_folder_for_each_file(save, tmp_path, told):
    top = "miRNA_ID\tread_count\treads_per_million_miRNA_mapped\tcross-mapped\n"
    save(top + "hsa-mir-1\t1\t10.5\tN\nhsa-mir-2\t2\t20.5\tY\n", "u1/a.mirnas.quantification.txt")
    save(top + "hsa-mir-2\t4\t40.5\tN\nhsa-mir-1\t3\t30.5\tY\n", "u2/b.mirnas.quantification.txt")
    rows = [
        f"{n}.mirnas.quantification.txt\tC-1\tC-1-{n}\t{kind}\n" for n, kind in zip("cba", "TNT", strict=True)
    ]
    save("File Name\tCase ID\tSample ID\tTissue Type\n" + "".join(rows), "gdc_sample_sheet.tsv")
    data = read(tmp_path, ReadOptions(group="Case ID"))
    assert (data.X.tolist(), list(data.samples)) == ([[10.5, 20.5], [30.5, 40.5]], ["C-1-a", "C-1-b"])
    assert (list(data.y), list(data.groups)) == ([1, 0], [0, 0])
    assert "1 file absent" in told(data)
    assert read(tmp_path, ReadOptions(measure="read_count")).X.tolist() == [[1, 2], [3, 4]]


def test_firehose(load):
    text = "Hybridization REF\tA\tA\tB\tB\ngene\traw_count\tscaled_estimate\traw_count\tscaled_estimate\n"
    assert load(text + "TP53\t1\t0.5\t2\t0.25\n").X.tolist() == [[0.5], [0.25]]


def test_three_files(save, tmp_path):
    save("1.5,20\n3,4\n", "data_0.csv")
    save("TP53\nMYC\n", "features_0.csv")
    save("1\n0\n", "labels.csv")
    data = read(tmp_path)
    assert (data.X.tolist(), list(data.features), list(data.y)) == (
        [[1.5, 20], [3, 4]],
        ["TP53", "MYC"],
        [1, 0],
    )
    save("1\n0\n1\n", "labels.csv")
    with pytest.raises(InputError, match="3 labels for 2 rows"):
        read(tmp_path)
