import csv
import gzip
import hashlib
import io
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from markersift.errors import InputError
from markersift.io import limits, read, read_names, read_strings

CLEAN = "sample,class,TP53,MYC\na1,case,1.5,20\na2,control,,-3.25\na3,case,0.125,4\n"
VALUES = [[1.5, 20], [np.nan, -3.25], [0.125, 4]]
seeded = settings(derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))


@st.composite
def saved_tables(draw):
    """A table and one of the ways in which people save it."""
    n, p = draw(st.integers(3, 6)), draw(st.integers(2, 5))
    number = st.floats(-1e9, 1e9).map(lambda value: float(f"{value:.6g}")) | st.just(np.nan)
    X = np.array(draw(st.lists(st.lists(number, min_size=p, max_size=p), min_size=n, max_size=n)))
    X[0, 0] = 0.25  # shows the decimal mark
    odd = st.text('ab é,;"*-', max_size=4)
    features = [f"f{draw(odd)}{j}" for j in range(p)]
    samples = [f"k{draw(odd)}{i}" for i in range(n)]
    labels = [("case", "control")[i % 2] for i in range(n)]
    decimal, missing = draw(st.sampled_from(".,")), draw(st.sampled_from(["", "NA", "NaN", "?", "#N/A"]))
    cells = [[missing if np.isnan(v) else str(v).replace(".", decimal) for v in row] for row in X]
    rows = [
        [draw(st.sampled_from(["sample", "", "ID"])), draw(st.sampled_from(["class", "CLASS"])), *features]
    ]
    rows += [[sample, label, *row] for sample, label, row in zip(samples, labels, cells, strict=True)]
    if draw(st.booleans()):
        rows = [list(column) for column in zip(*rows, strict=True)]
    if draw(st.booleans()):
        rows.insert(draw(st.integers(1, len(rows))), [""] * len(rows[0]))
    rows = draw(st.sampled_from([[], [["Table S1"], []], [["# made by a script"]]])) + rows
    text = io.StringIO()
    csv.writer(
        text,
        delimiter=draw(st.sampled_from(",;\t|")),
        quoting=draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])),
        lineterminator=draw(st.sampled_from(["\n", "\r\n", "\r"])),
    ).writerows(rows)
    written = draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
    content = draw(st.sampled_from([bytes, gzip.compress]))(text.getvalue().encode(written))
    return content, written.removesuffix("-sig"), X, features, samples, labels


@settings(seeded, max_examples=150)
@given(saved_tables())
def test_any_way_of_saving_gives_the_same_table(load, saved):
    content, encoding, X, features, samples, labels = saved
    data = load(content, encoding=encoding)
    np.testing.assert_array_equal(data.X, X)
    assert [name.split() for name in (*data.features, *data.samples)] == [
        n.split() for n in features + samples
    ]
    assert [data.classes[code] for code in data.y] == labels


PIECES = [
    *',;\t"\n\n\n #',
    "1",
    "2.5",
    "1,5",
    "NA",
    "a",
    "class",
    "sample",
    "inf",
    "c",
    "m#x",
    "#1.2",
    "!Sample_",
]


@settings(seeded, max_examples=400)
@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join) | st.binary(max_size=40))
def test_junk_is_a_table_or_a_message(load, content):
    try:
        data = load(content)
    except InputError as error:
        assert "table.csv" in str(error)
    else:
        assert data.X.shape == (len(data.samples), len(data.features))
        assert not np.isinf(data.X).any()


@pytest.mark.parametrize(
    "text",
    [
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace(",", ", "),
        CLEAN.replace("\n", ",\n"),
        CLEAN + "Total,,1.625,20.75\n",
        CLEAN + "Values are log2 ratios,,,\n",
        "Exported,2020,,\n" + CLEAN,
        ",,Group 1,Group 1\n" + CLEAN,
        "#" + CLEAN,
        CLEAN.replace("a1,", ",,ng/ml,ng/ml\na1,"),
        CLEAN.replace("a1,", ",,-,-\na1,"),
        CLEAN.replace("-3", "\u22123"),
        CLEAN.replace("a3,case", "a3,Case. "),
        '"class" "TP53" "MYC"\n"a1" "case" 1.5 20\n"a2" "control" NA -3.25\n"a3" "case" 0.125 4\n',
        "MYC,TP53,class,sample\n20,1.5,case,a1\n-3.25,,control,a2\n4,0.125,case,a3\n",
        ",case,control,case\ngene,a1,a2,a3\nTP53,1.5,,0.125\nMYC,20,-3.25,4\n".replace(
            ",case", "class,case", 1
        ),
    ],
)
def test_untidy_files(load, text):
    data = load(text)
    np.testing.assert_array_equal(data.X[:, data.positions(["TP53", "MYC"])], VALUES)
    assert (list(data.samples), list(data.y), data.n_features) == (["a1", "a2", "a3"], [0, 1, 0], 2)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("sample,class,TP53\n", "no rows"),
        (CLEAN.replace(",-3.25", ""), "Line 3 has 3 cells"),
        (CLEAN.replace("20", "20,7"), "Line 2 has 5 cells"),
        (CLEAN.replace("20", "high"), r"row 'a1' \(line 2\), column 'MYC', 'high'"),
        (CLEAN.replace("20", "-Inf"), "row 'a1'.*'MYC'.*infinite"),
        (CLEAN.replace("20", "1e999"), "infinite"),
        (CLEAN.replace("20", '"1,020.5"'), "--decimal"),
        (CLEAN.replace("a3", "a1"), "repeated: 'a1'"),
        ("gene\ta\tb\nTP53\t1.024\t512\nMYC\t37\t2.048\n", "decimals or thousands"),
        ("1.5,2.5,0.5\n3.5,1.5,2\n", "header"),
        ("TP53\t12\nMYC\t40\nALB\t7\n", "header"),
        (CLEAN.replace("case", "café").encode("cp1252"), "--encoding"),
        (CLEAN.encode("utf-16"), "--encoding utf-16"),
        (gzip.compress(CLEAN.encode())[:-12], "cut short"),
        (b"PK\x03\x04junk", "workbook"),
        (b"PAR1junk", "Parquet"),
    ],
)
def test_bad_files_name_the_cause(load, content, message):
    with pytest.raises(InputError, match=message):
        load(content)


def test_missing_file(tmp_path):
    with pytest.raises(InputError, match=r"absent\.csv"):
        read(tmp_path / "absent.csv")


def test_options_settle_numbers(load):
    assert load("id;a;b\nx;1.024;2,5\n", decimal=",").X.tolist() == [[1024, 2.5]]
    data = load("id,a,b,c\nx,<LOD,-999,1\n", missing=("<LOD", "-999"))
    np.testing.assert_array_equal(data.X, [[np.nan, np.nan, 1]])


def test_names_stay_as_written(load):
    data = load("gene,007,1.10,8\nclass,01,1,01\nNA,1,2,3\n2310009E13,4,5,6\nNA,7,8,9.5\n")
    assert list(data.samples) == ["007", "1.10", "8"]
    assert list(data.features) == ["NA", "2310009E13", "NA__2"]
    assert data.classes == ("01", "1")


def test_origin(load):
    origin = load(CLEAN).origin
    assert (origin.name, origin.format, origin.samples_in, origin.label) == (
        "table.csv",
        "text",
        "rows",
        "class",
    )
    assert origin.checksum == hashlib.sha256(CLEAN.encode()).hexdigest()


def test_orientation_by_shape_is_announced_and_can_be_overruled(load, told):
    text = ",ab,cd\nef,1.5,2\ngh,3,4\nij,5,6\n"
    assert list(load(text).samples) == ["ab", "cd"]
    assert "--samples-in rows" in told(load(text))
    assert list(load(text, samples_in="rows").samples) == ["ef", "gh", "ij"]


def test_tables_larger_than_a_block(load):
    X = np.random.default_rng(0).normal(size=(300, 400))
    X[::7, ::5] = np.nan
    lines = [",".join(["gene", *(f"k{j}" for j in range(400))])]
    lines += [",".join([f"g{i}", *map(str, row)]) for i, row in enumerate(X)]
    np.testing.assert_array_equal(load("\n".join(lines)).X, X.T)


@pytest.mark.parametrize(
    ("text", "samples", "values"),
    [
        ("101,57\n1.5,2\n", ["1"], [[1.5, 2]]),
        ("57,extra,101\n2,n.t.,1.5\n", ["1"], [[1.5, 2]]),
        ("probe,k1\n57,2\n101,1.5\n", ["k1"], [[1.5, 2]]),
        ("sample,class,101,57\nk1,0.37,,2\n", ["k1"], [[np.nan, 2]]),
        ("sample,class,101,57\nk1,,1,2\nk2,?,3,4\n", ["k1", "k2"], [[1, 2], [3, 4]]),
        ("sample,101,57,other\nk1,1,2,5\nk2,3,4,oops\n", ["k1", "k2"], [[1, 2], [3, 4]]),
    ],
)
def test_expected_features_settle_small_files(load, text, samples, values):
    data = load(text, expected=["101", "57"])
    assert list(data.samples) == samples
    np.testing.assert_array_equal(data.X[:, data.positions(["101", "57"])], values)


def test_an_expected_feature_is_never_set_aside(load):
    assert load("time\n3\n", expected=["time"]).X.tolist() == [[3]]
    assert load("alpha 7\n3,5\n", expected=["alpha 7"]).X.tolist() == [[3.5]]
    for text in ("sample,TP53\nk1,high\n", "gene,k1\nTP53,high\n"):
        with pytest.raises(InputError, match="'high' is not a number"):
            load(text, expected=["TP53"])


@pytest.mark.parametrize(
    ("limit", "value"), [("MOST_ROWS", 2), ("MOST_COLUMNS", 3), ("MOST_VALUES", 10), ("MOST_TEXT_CELLS", 2)]
)
def test_limits(load, monkeypatch, limit, value):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(InputError, match=f"limit of {value} "):
        load(CLEAN)


def test_a_huge_compressed_table_is_refused_from_its_start(load):
    # Were it read to the end, the complaint would be about the junk there.
    member = gzip.compress((b"0," * 49_999 + b"0\n") * 100)
    header = gzip.compress(b",".join(b"g%d" % j for j in range(50_000)) + b"\n")
    with pytest.raises(InputError, match=r"limit of .* values"):
        load(header + member * 400 + b"junk")


@pytest.mark.parametrize(
    "text",
    [
        "TP53\nalpha 7\n",
        "\ufeff# best first\r\nTP53\r\n\r\nalpha 7\r\nTP53\r\n",
        "feature,rank,score\nTP53,1,0.5\nalpha 7,2,0.25\n",
        "rank\tFeature\n1\tTP53\n2\talpha 7\n",
        "TP53,0.5\nalpha 7,0.25\n",
        "TP53, alpha 7\n",
    ],
)
def test_lists_of_names(save, text):
    assert read_names(save(text)) == ["TP53", "alpha 7"]


def test_small_tables_keep_their_text(save):
    path = save("A title\nid;note\n007;NA\n1.0\n8;x\n9;y\n")
    assert read_strings(path).to_dict("list") == {
        "id": ["007", "1.0", "8", "9"],
        "note": ["NA", "", "x", "y"],
    }


def test_imports_stay_light(save):
    script = (
        "import sys, markersift.io.options; assert not {'numpy', 'pandas'} & set(sys.modules);"
        f"markersift.io.read({str(save(CLEAN))!r});"
        "assert not {'numba', 'scipy', 'sklearn', 'anndata', 'python_calamine'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
