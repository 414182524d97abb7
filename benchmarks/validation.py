"""Validation on other cohorts, through the real commands with their default settings.

    python benchmarks/validation.py [lung] [singh] [prostate] [portable] [evidence] [--seed N]

Needs MARKERSIFT_DATA and PyMARE. `portable` takes minutes, and the others seconds.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pymare
from measure import data_path
from scipy import special, stats

import markersift

DATA = Path(os.environ["MARKERSIFT_DATA"])
PUBLISHED = next(DATA.rglob("published_100_mirnas.txt"))
UNUSABLE = ("GSE45604", "GSE55856")


def command(out: Path, *words: object) -> Path:
    line = [sys.executable, "-m", "markersift", *map(str, words), "--out", str(out)]
    finished = subprocess.run(line, capture_output=True, text=True)
    if finished.returncode:
        raise SystemExit(finished.stderr)
    return out


def transferred(scratch: Path, seed: int, training: str, *cohorts: str) -> markersift.Result:
    found = command(scratch / "found", "discover", data_path(training), "--seed", seed, "--jobs", 1)
    result = markersift.load(command(scratch / "valid", "validate", found, *map(data_path, cohorts)))
    for own in result.summary["cohorts"]:
        auc, balanced = (own["metrics"][name]["estimate"] for name in ("auc", "balanced_accuracy"))
        print(
            f"{training} to {own['name']}: {own['matched']} of {len(result.summary['panel'])} markers, "
            f"{own['transfer']}, AUC {auc:.3f}, balanced accuracy {balanced:.3f}"
        )
    return result


def lung(scratch: Path, seed: int) -> None:
    first = transferred(scratch, seed, "tcga_luad_tn", "gse74190_luad_tn")
    table = pd.read_csv(data_path("gse74190_luad_tn"))
    table["class"] = np.random.default_rng(seed).permutation(table["class"])
    table.to_csv(scratch / "shuffled.csv", index=False)
    second = markersift.load(
        command(scratch / "again", "validate", scratch / "found", scratch / "shuffled.csv")
    )
    before, after = (each.tables["predictions"].drop(columns=["class", "cohort"]) for each in (first, second))
    print(f"  predictions changed by shuffling the labels: {(before != after).any(axis=1).sum()}")


def singh(scratch: Path, seed: int) -> None:
    transferred(scratch, seed, "singh_train", "singh_test")


def prostate(scratch: Path, seed: int) -> None:
    others = [f"meta_prostate_{name}" for name in ("yu", "tomlins", "varambally")]
    result = transferred(scratch, seed, "meta_prostate_lapointe", *others)
    gaps, homogeneous = [], 0
    for metric, rows in result.tables["forest"].query("kind == 'cohort'").groupby("metric"):
        theirs, tau2 = _oracle(rows["logit"], rows["variance"])
        gaps.append(np.abs(special.expit(theirs) - list(result.summary["pooled"][metric].values())).max())
        homogeneous += tau2 == 0
    ours = result.tables["markers"].set_index("feature")[["effect", "effect_low", "effect_high"]]
    for feature, rows in result.tables["effects"].groupby("feature"):
        theirs, tau2 = _oracle(rows["effect"], rows["variance"])
        gaps.append(np.abs(theirs - ours.loc[feature]).max())
        homogeneous += tau2 == 0
    print("  pooled AUC {estimate:.3f} ({low:.3f} to {high:.3f})".format(**result.summary["pooled"]["auc"]))
    print(f"  largest gap to PyMARE in {len(gaps)} pools, {homogeneous} homogeneous: {max(gaps):.1e}")


def _oracle(effects: pd.Series, variances: pd.Series) -> tuple[np.ndarray, float]:
    fit = pymare.meta_regression(
        effects.to_numpy(), variances.to_numpy(), method="DL", small_sample_correction="wald"
    )
    return np.array([fit.get_fe_stats()[name].item() for name in ("est", "ci_l", "ci_u")]), np.ravel(
        fit.tau2
    )[0]


def portable(scratch: Path, seed: int) -> None:
    # These options shorten the evaluation, and leave the signature as it is.
    cheaper = "--skip-all-features", "--trees", 10, "--folds", 2, "--jobs", 1
    training = data_path("tcga_pancan28"), "--panel", PUBLISHED, "--portable", "--seed", seed
    found = command(scratch / "found", "evaluate", *training, *cheaper)
    print(
        f"TCGA, balanced accuracy: {markersift.load(found).summary['metrics']['balanced_accuracy']['estimate']:.3f}"
    )
    recalls = {}
    for file in sorted((DATA / "cohorts").glob("*.csv.gz")):
        name = file.name.split(".")[0]
        calls = pd.read_csv(command(scratch / f"{name}.csv", "predict", found, file))
        recalls[name] = (calls["predicted"] == pd.read_csv(file)["class"]).mean()
        print(f"{name}: recall {recalls[name]:.2f}, flagged {calls['flag'].notna().mean():.0%}")
    print(
        f"  mean recall of the usable: {np.mean([r for name, r in recalls.items() if name not in UNUSABLE]):.3f}"
    )


def evidence(scratch: Path, seed: int) -> None:
    options = "--evidence", PUBLISHED, "--seed", seed, "--jobs", 1
    known = markersift.load(
        command(scratch / "found", "discover", data_path("gse74190_lung"), *options)
    ).summary["literature"]
    hits, panel, listed, measured = (known[f"n_{name}"] for name in ("overlap", "panel", "known", "measured"))
    oracle = stats.hypergeom.pmf(np.arange(hits, panel + 1), measured, listed, panel).sum()
    print(
        f"gse74190_lung: {hits} of {panel} markers listed, {listed} of {measured} features; "
        f"p {known['p']:.6g}, SciPy {oracle:.6g}"
    )


if __name__ == "__main__":
    cases = {case.__name__: case for case in (lung, singh, prostate, portable, evidence)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(cases))
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    for name in arguments.cases:
        with tempfile.TemporaryDirectory() as folder:
            cases[name](Path(folder), arguments.seed)
