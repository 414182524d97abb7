"""False alarms on noise, and the coverage of intervals, with default settings.

python benchmarks/honesty.py chance        20 noise tables for each method, with and without replicates
python benchmarks/honesty.py verdicts      200 noise tables
python benchmarks/honesty.py permutations  200 noise tables with --permutations 19
python benchmarks/honesty.py coverage      tables with known truth, of two classes and of five
"""

import argparse
from collections import Counter

import numpy as np
import pandas as pd
from sklearn import metrics

import markersift
from markersift.dataset import Dataset


def simulate(rng, sizes, n_features, markers=0, effect=0.0, replicates=1):
    """Gaussian features in correlated blocks of ten; each marker lifts one class."""
    y = np.repeat(np.arange(len(sizes)), sizes)
    blocks = rng.normal(size=(len(y), n_features // 10)).repeat(10, axis=1)
    X = 0.5 * blocks + np.sqrt(0.75) * rng.normal(size=(len(y), n_features))
    for j in range(markers):
        X[y == j % len(sizes), -1 - 10 * j] += effect
    patient = np.arange(len(y)).repeat(replicates)
    jitter = (replicates > 1) * 0.1 * rng.normal(size=(len(patient), n_features))
    return Dataset.from_arrays(X[patient] + jitter, y[patient], patient)


def chance(tables):
    for method in ("auto", "svm-rfe", "ensemble"):
        for replicates in (1, 2):
            noise = (
                simulate(np.random.default_rng(k), (20, 20), 100, replicates=replicates)
                for k in range(tables or 20)
            )
            scores = [
                markersift.discover(t, method=method, jobs=1).metrics.loc["balanced_accuracy"].iloc[0]
                for t in noise
            ]
            print(
                f"{method}, {replicates} rows a patient: mean balanced accuracy {np.mean(scores):.3f}",
                flush=True,
            )


def noise_tables(count):
    shapes = [(20, 20), (28, 12), (30, 30), (15, 15, 15)]
    return (simulate(np.random.default_rng(k), shapes[k % len(shapes)], 200) for k in range(count))


def verdicts(tables):
    print(Counter(markersift.discover(table, jobs=1).verdict for table in noise_tables(tables or 200)))


def permutations(tables):
    """The test uses the first repeat alone, so one repeat gives the p value of the default three."""
    results = (
        markersift.discover(t, permutations=19, repeats=1, jobs=1) for t in noise_tables(tables or 200)
    )
    p = np.array([result.permutation_p for result in results])
    print(f"p <= 0.05 on {np.sum(p <= 0.05)} of {len(p)}; p <= 0.25 on {np.sum(p <= 0.25)}")


def coverage(tables):
    """The truth is the shipped signature's score on 4,000 new samples."""
    for sizes, effects in (((36, 24), (0.6, 1.0, 1.5)), ((20,) * 5, (1.0, 1.5, 2.2))):
        covered = []
        for k in range(tables or 150):
            rng, truth = np.random.default_rng(k), (200, 10, effects[k % len(effects)])
            result = markersift.discover(simulate(rng, sizes, *truth), jobs=1)
            new = simulate(rng, np.array(sizes) * 4000 // sum(sizes), *truth)
            p = result.signature.predict_proba(new).to_numpy()
            actual = pd.Series(
                {
                    "balanced_accuracy": metrics.balanced_accuracy_score(new.y, p.argmax(axis=1)),
                    "accuracy": metrics.accuracy_score(new.y, p.argmax(axis=1)),
                    "auc": np.mean([metrics.roc_auc_score(new.y == c, p[:, c]) for c in range(len(sizes))]),
                    "mcc": metrics.matthews_corrcoef(new.y, p.argmax(axis=1)),
                }
            )
            stated = result.metrics.loc[actual.index]
            covered.append(actual.between(stated["low"], stated["high"]))
        print(
            f"{len(sizes)} classes, {len(covered)} tables: {pd.DataFrame(covered).mean().round(3).to_dict()}",
            flush=True,
        )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (chance, verdicts, permutations, coverage)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--tables", type=int)
    arguments = parser.parse_args()
    parts[arguments.part](arguments.tables)
