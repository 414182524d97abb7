"""Multiple SVM-RFE and its RBF size sweep, against the same protocols as scikit-learn loops.

    python benchmarks/svm_rfe.py [TABLE ...]            CPU time on one thread, as a Markdown table
    python benchmarks/svm_rfe.py --threads [TABLE ...]  wall time on one thread and on two

The scikit-learn loops would take hours, so they are timed on a sample of their steps and extrapolated.
They get a precomputed kernel, and are not charged for making it, for scoring or for starting Python.
"""

import argparse
import time

import numpy as np
from measure import cost_of_markersift, data_path, load
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from markersift.dataset import Dataset
from markersift.evaluation.sweep import sweep
from markersift.learners.rbf import GAMMAS, squared_distances
from markersift.learners.svm import COSTS, tuning_parts
from markersift.preprocess import fit_preprocessor
from markersift.ranking import FoldRanking
from markersift.recipe import Recipe
from markersift.selectors import svm_rfe

TABLES = ["alon_colon", "gse74190_luad_tn", "gravier_breast", "khan_train"]
SAMPLED_STEPS = 14
SWEEP_SIZES = 30
SAMPLED_SIZES = [1, 2, 3, 5, 9, 15, 22, 30]


def rank_command(name: str, *options: object) -> list[object]:
    return ["rank", data_path(name), "--method", "svm-rfe", *options]


def best_first(data: Dataset, fold: FoldRanking) -> tuple[np.ndarray, np.ndarray]:
    """A fold's scaled training rows, with the columns in the order of its ranking."""
    preprocessor, Z = fit_preprocessor(data.X, "auto", fold.split.train)
    svm_rfe.to_unit_range(Z)
    order = fold.order[: len(preprocessor.kept)]
    return Z[:, np.searchsorted(preprocessor.kept, order)], data.y[fold.split.train]


def time_grid_search(grams: list[np.ndarray], y: np.ndarray, part: np.ndarray) -> float:
    """CPU seconds for `SVC` to choose among the kernels and costs by 4-fold accuracy, and to refit."""
    start = time.process_time()
    correct = np.zeros((len(COSTS), len(grams)))
    for held in range(part.max() + 1):
        train, test = np.flatnonzero((part >= 0) & (part != held)), np.flatnonzero(part == held)
        for k, gram in enumerate(grams):
            within, across = gram[np.ix_(train, train)], gram[np.ix_(test, train)]
            for level, cost in enumerate(COSTS):
                model = SVC(kernel="precomputed", C=cost).fit(within, y[train])
                correct[level, k] += np.sum(model.predict(across) == y[test])
    level, k = np.unravel_index(correct.argmax(), correct.shape)
    rows = np.flatnonzero(part >= 0)
    SVC(kernel="precomputed", C=COSTS[level]).fit(grams[k][np.ix_(rows, rows)], y[rows])
    return time.process_time() - start


def ranking_baseline(data: Dataset, folds: tuple[FoldRanking, ...]) -> float:
    """One internal fold of each sampled step, from a different external fold each time, extrapolated."""
    counts = np.unique(np.geomspace(2, data.n_features, SAMPLED_STEPS).round().astype(int))
    seconds, recipe = [], Recipe()
    for k, count in enumerate(counts):
        Z, y = best_first(data, folds[k % len(folds)])
        parts = svm_rfe.internal_parts(y, np.arange(len(y)), recipe)
        seconds.append(time_grid_search([Z[:, :count] @ Z[:, :count].T], y, parts[k % len(parts)]))
    steps = np.arange(2, Z.shape[1] + 1)
    return len(folds) * recipe.internal_folds * np.interp(steps, counts, seconds).sum()


def sweep_baseline(data: Dataset, folds: tuple[FoldRanking, ...]) -> float:
    """One fold of each sampled size, extrapolated. It fits no probabilities, which the sweep does."""
    seconds = []
    for k, size in enumerate(SAMPLED_SIZES):
        Z, y = best_first(data, folds[k % len(folds)])
        distances, rows = squared_distances(Z[:, :size], Z[:, :size]), np.arange(len(y))
        grams = [np.exp(-gamma * distances) for gamma in (*GAMMAS, 1 / size)]
        seconds.append(time_grid_search(grams, y, tuning_parts(y, rows, rows, k)))
    return len(folds) * np.interp(np.arange(1, SWEEP_SIZES + 1), SAMPLED_SIZES, seconds).sum()


def compare(name: str) -> str:
    data = load(name)
    # The default schedule gives the baselines realistic subsets of features, in a few seconds.
    folds = svm_rfe.rank(data, Recipe()).folds
    ranking = cost_of_markersift(*rank_command(name, "--step", 1, "--jobs", 1)).cpu
    sweep(data, Recipe(), folds[:2], 1, positive=0)
    start = time.process_time()
    sweep(data, Recipe(), folds, SWEEP_SIZES, positive=0)
    sizes = time.process_time() - start
    cells = [name, f"{data.n_samples} x {data.n_features}"]
    for ours, theirs in (ranking, ranking_baseline(data, folds)), (sizes, sweep_baseline(data, folds)):
        cells += [f"{ours:.2f}", f"{theirs:,.0f}", f"{theirs / ours:.0f}x"]
    return " | ".join(cells)


def compare_threads(name: str) -> str:
    one, two = (cost_of_markersift(*rank_command(name, "--step", 1, "--jobs", jobs)).wall for jobs in (1, 2))
    return f"{name} | {one:.1f} | {two:.1f} | {one / two:.2f}x"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tables", nargs="*", default=TABLES)
    parser.add_argument("--threads", action="store_true")
    arguments = parser.parse_args()
    if arguments.threads:
        row, header = compare_threads, ["Table", "1 thread, wall s", "2 threads, wall s", "Gain"]
    else:
        versus = ["scikit-learn, CPU s (extrapolated)", "Gain"]
        row = compare
        header = [
            "Table",
            "Shape",
            "`rank --step 1`, CPU s",
            *versus,
            f"Sweep of {SWEEP_SIZES}, CPU s",
            *versus,
        ]
    cost_of_markersift(*rank_command(arguments.tables[0], "--step", 0.5, "--folds", 2))  # compiles
    print("|", " | ".join(header), "|\n" + "|---" * len(header) + "|")
    with threadpool_limits(1):
        for name in arguments.tables:
            print("|", row(name), "|", flush=True)


if __name__ == "__main__":
    main()
