"""`auto` beside the standard methods, nested and on the same folds.

python benchmarks/selection.py small      the nine small tables, at 10 markers
python benchmarks/selection.py other      tables that played no part in choosing the defaults
python benchmarks/selection.py pancancer  tcga_pancan28 at 10, 25, 50 and 100 markers
python benchmarks/selection.py time       the whole `discover` against scikit-learn's RFECV, nested
"""

import argparse
import itertools
import time
import warnings

import pandas as pd
from measure import cost_of_markersift, data_path, load
from sklearn.feature_selection import RFECV
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

import markersift
from markersift.evaluation.partition import outer_folds
from markersift.evaluation.protocol import Protocol
from markersift.preprocess import fit_preprocessor
from markersift.recipe import Recipe

METHODS = ["auto", "f-test", "lasso", "elastic-net", "rfe", "random-forest", "mrmr", "svm-rfe"]
SMALL = [
    "alon_colon",
    "golub_train",
    "khan_train",
    "singh_train",
    "vantveer_breast",
    "pomeroy_cns",
    "gravier_breast",
    "gse74190_lung",
    "sarcoma_mirna_uniform",
]


def other_tables():
    formats = data_path("any").parents[1] / "formats"
    for name in ("lapointe", "yu", "tomlins"):
        yield name, markersift.read(data_path(f"meta_prostate_{name}"))
    yield "singh_test", markersift.read(data_path("singh_test"))
    sheet = formats / "r_output/GSE19536_pheno_data.csv"
    yield "GSE19536", markersift.read(formats / "r_output/GSE19536_mirna.csv", samples=sheet, label="ER")
    yield (
        "ST001047",
        markersift.read(formats / "excel/ST001047.xlsx", label="Class", classes=["GC", "BN", "HE"]),
    )
    yield (
        "GSE108395",
        markersift.read(formats / "geo_series_matrix/GSE108395_series_matrix.txt.gz", label="diagnosis"),
    )


def at_ten_markers(tables, options):
    """Every method gets the logistic classifier but `auto`, whose choice of classifier is part of it."""
    standard, parts = [method for method in options.methods or METHODS if method != "auto"], []
    for (name, data), seed in itertools.product(tables, options.seeds):
        common = {"size": 10, "max_size": 10, "seed": seed, "jobs": options.jobs}
        ours = markersift.compare(data, methods=["auto"], **common).tables["methods"][:1]
        theirs = markersift.compare(data, methods=standard, classifier="logistic", **common).tables["methods"]
        parts.append(pd.concat([ours, theirs]).assign(table=name, seed=seed))
    results = pd.concat(parts)
    for column, by in itertools.product(("balanced_accuracy", "stability", "seconds"), ("table", "seed")):
        table = results.pivot_table(column, "method", by, sort=False)
        print(f"{column}\n{table.assign(mean=table.mean(axis=1)).round(3).to_string()}\n")


def pancancer(options):
    """Every method gets the RBF classifier. A standard method's one ranking serves all four sizes."""
    data, sizes = markersift.read(data_path("tcga_pancan28")), [10, 25, 50, 100]
    common = {"prior": "observed", "seed": options.seeds[0], "jobs": options.jobs}
    for size in sizes:
        result = markersift.discover(data, size=size, **common)
        print(f"auto {size}: {result.metrics.loc['accuracy'].round(4).tolist()}", flush=True)
    for method in options.methods or ["f-test", "mrmr", "rfe"]:
        curve = markersift.compare(data, methods=[method], size=100, classifier="rbf", **common).tables[
            "curve"
        ]
        accuracy = curve.pivot(index="method", columns="size", values="accuracy")[sizes]
        print(accuracy.round(4).to_string(), flush=True)


def against_rfecv(options):
    for name in ("singh_train", "tcga_pancan28"):
        cost_of_markersift("discover", data_path("gse74190_luad_tn"), "--classifier", "rbf", "--repeats", 1)
        ours, data = cost_of_markersift("discover", data_path(name), "--jobs", 1), load(name)
        folds = outer_folds(data, Recipe(), Protocol())
        train = folds[0].split.train
        Z = fit_preprocessor(data.X, "auto", train)[1]
        with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
            start = time.process_time()
            RFECV(LogisticRegression(), step=0.1, cv=5).fit(Z, data.y[train])
            theirs = (time.process_time() - start) * len(folds)
        print(
            f"{name}: discover {ours.cpu:.1f} s; RFECV {theirs:.1f} s, extrapolated from one of {len(folds)} "
            f"outer folds; {theirs / ours.cpu:.1f}x",
            flush=True,
        )


if __name__ == "__main__":
    parts = {
        "small": lambda options: at_ten_markers(((n, markersift.read(data_path(n))) for n in SMALL), options),
        "other": lambda options: at_ten_markers(other_tables(), options),
        "pancancer": pancancer,
        "time": against_rfecv,
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--methods", nargs="+")
    parser.add_argument("--seeds", type=int, nargs="+", default=range(5), help="pancancer takes the first")
    parser.add_argument("--jobs", type=int, default=1)
    arguments = parser.parse_args()
    parts[arguments.part](arguments)
