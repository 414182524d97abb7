import numpy as np
import pandas as pd
import pytest

from markersift.errors import InputError
from markersift.io import ReadOptions, read, read_names
from markersift.io.audit import audit

GEO = "geo_series_matrix/GSE"
FILES = [
    (f"{GEO}108395*", {"label": "diagnosis"}, (233, 822), {"HD": 120, "control": 113}),
    (
        "geo_supplementary/*",
        {"label": "diagnosis", "samples": f"{GEO}108396_series_matrix.txt"},
        (136, 644),
        {"HD": 115, "control": 21},
    ),
    (f"{GEO}42872*", {"label_pattern": "Control|Vemurafenib"}, (6, 33297), {"Control": 3, "Vemurafenib": 3}),
    ("gdc/thca", {}, (24, 1881), {"Metastatic": 2, "Primary Tumor": 12, "Solid Tissue Normal": 10}),
    ("xena/*", {"label": "barcode"}, (311, 2048), {"normal": 70, "tumour": 241}),
    ("firehose/*", {"label": "barcode"}, (4, 1046), {"tumour": 4}),
    ("orange/brown*", {}, (186, 79), {"Proteas": 35, "Resp": 30, "Ribo": 121}),
    ("orange/heart*", {}, (303, 13), {"0": 164, "1": 139}),
    ("orange/leukemia*", {}, (72, 5147), {"ALL": 47, "AML": 25}),
    ("orange/wpbc*", {}, (198, 33), {"N": 151, "R": 47}),
    ("gct/all_aml_train.gct", {}, (38, 7129), {"ALL": 27, "AML": 11}),
    ("gct/test_p100.gct", {"label": "pert_type"}, (96, 96), {"ctrl_vehicle": 3, "trt_cp": 93}),
    (
        "r_output/*mirna.csv",
        {"samples": "r_output/GSE19536_pheno_data.csv"},
        (98, 463),
        {"case": 62, "control": 36},
    ),
    ("r_output/prad*", {"label": "barcode"}, (52, 2080), {"normal": 52}),
    ("plain/LIHC.txt", {"label_pattern": "Tumor|Control"}, (98, 915), {"Control": 49, "Tumor": 49}),
    ("excel/ST001047.xlsx", {}, (140, 149), {"BN": 40, "GC": 43, "HE": 40, "QC": 17}),
    ("excel/ifng*", {}, (58, 1725), {}),
    ("featurecounts/*", {"label_pattern": "UNT|TTT"}, (8, 20), {"TTT": 4, "UNT": 4}),
    ("three_files", {}, (183, 253), {"0": 44, "1": 139}),
]


@pytest.fixture
def opened(real_data):
    def open_(pattern, samples=None, **options):
        (path,) = (real_data / "formats").glob(pattern)
        return read(path, ReadOptions(samples=samples and str(real_data / "formats" / samples), **options))

    return open_


@pytest.mark.parametrize(("pattern", "options", "shape", "classes"), FILES, ids=[file[0] for file in FILES])
def test_shape_and_classes(opened, pattern, options, shape, classes):
    data = opened(pattern, **options)
    assert data.X.shape == shape
    assert dict(zip(data.classes, data.class_sizes, strict=True)) == classes
    assert data.X.flags.c_contiguous
    assert data.X.dtype == np.float64
    assert len(set(data.features)) == data.n_features


def test_anndata(opened):
    data = opened("h5ad/*", label="bulk_labels")
    assert (data.X.shape, data.n_classes) == ((700, 765), 10)


@pytest.mark.parametrize(
    ("pattern", "remedy"),
    [
        (f"{GEO}108396*", "supplementary"),
        ("gdc/isoforms", "mirnas.quant"),
        ("gdc/isoforms/*", "mirnas.quant"),
    ],
)
def test_look_alikes_say_what_to_download(opened, pattern, remedy):
    with pytest.raises(InputError, match=remedy):
        opened(pattern)


def test_gdc_reports_absent_files(opened, told):
    assert "548 files absent" in told(opened("gdc/thca"))


def test_replicates_in_geo_titles_are_grouped(opened):
    assert len(set(opened(f"{GEO}108395*", label="diagnosis").groups)) == 217


def test_values_agree_with_pandas(real_data, opened):
    frame = pd.read_csv(real_data / "formats/xena/miRNA_HiSeq_gene.gz", sep="\t", index_col=0).T
    data = opened("xena/*")
    np.testing.assert_allclose(data.X, frame, rtol=1e-13)
    assert (list(data.samples), list(data.features)) == (list(frame.index), list(frame.columns))


def test_barcodes_group_by_patient(real_data):
    data = read(real_data / "sets/tcga_luad_tn.csv.gz")
    assert np.array_equal(data.groups, pd.factorize(np.array([name[:12] for name in data.samples]))[0])


@pytest.mark.parametrize(
    "name", ["alon_colon", "golub_train", "gse74190_lung", "vantveer_breast", "tcga_brca_tn"]
)
def test_clean_sets_raise_no_warning(real_data, name):
    data = read(real_data / f"sets/{name}.csv.gz")
    assert [finding for finding in data.origin.findings + audit(data) if finding.level == "warning"] == []


def test_two_studies_are_noticed(real_data):
    assert "hidden-blocks" in [f.kind for f in audit(read(real_data / "sets/tnbc_two_studies.csv.gz"))]


def test_published_list(real_data):
    assert len(read_names(real_data / "published_100_mirnas.txt")) == 100
