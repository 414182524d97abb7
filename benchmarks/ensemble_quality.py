"""Are the compiled learners as good as scikit-learn's, and do they choose the same features?

    python benchmarks/ensemble_quality.py [TABLE ...] [--folds N] [--trees N]
    python benchmarks/ensemble_quality.py tcga_pancan28 --one-fold [--classifiers NAME ...]

Both sides get the same folds. A difference in accuracy comes with the standard error of its paired
differences. The top 100 of two seeds of the reference show how much overlap is to be had.
`--one-fold` compares accuracy alone, with LightGBM for boosting and intelex for bagging.
"""

import argparse
import time
from dataclasses import dataclass, field

import numpy as np
from ensemble_libraries import fastest_candidates, lightgbm, scikit_learn, z_scored
from measure import load

from markersift.learners.eight import LEARNERS
from markersift.learners.estimator import EstimatorLearner
from markersift.learners.training import Learner, Training
from markersift.recipe import Recipe
from markersift.selectors import ensemble
from markersift.selectors.voting import call_election
from markersift.splits import stratified_splits


@dataclass
class Reseeded:
    """A learner on other random numbers but the same folds, which keeps its fits to score them."""

    learner: Learner
    shift: int
    fits: list = field(default_factory=list)

    def __call__(self, training, trees, seed):
        self.fits.append(self.learner(training, trees, seed ^ self.shift))
        return self.fits[-1]


def run_ensemble(data, recipe, learners, shift):
    """The top 100, and for each learner whether each held-out sample was classed correctly."""
    kept = {name: Reseeded(learner, shift) for name, learner in learners.items()}
    top = set(ensemble.rank(data, recipe, learners=kept).order[:100])
    correct = {name: np.zeros(data.n_samples) for name in kept}
    for fold, split in enumerate(call_election(data, recipe, kept).splits):
        _, test = z_scored(data, split)
        for name, learner in kept.items():
            correct[name][split.test] = learner.fits[fold].predict(test) == data.y[split.test]
    return top, correct


def accuracy_cells(ours, theirs):
    gap = ours.astype(float) - theirs
    error = gap.std(ddof=1) / np.sqrt(len(gap))
    return f"{ours.mean():.3f} | {theirs.mean():.3f} | {gap.mean():+.3f} ± {error:.3f}"


def compare_rankings(table, recipe):
    data = load(table)
    reference = {name: EstimatorLearner(*pair) for name, pair in scikit_learn(recipe.trees).items()}
    ours, theirs = (
        [run_ensemble(data, recipe, learners, shift) for shift in (0, 1)]
        for learners in (LEARNERS, reference)
    )
    print(f"\n{table}, {recipe.rank_folds} folds, {recipe.trees} trees, mean of two seeds\n")
    print("| Classifier | Ours | scikit-learn | Difference |\n|---|---|---|---|")
    for name in LEARNERS:
        correct = [np.mean([run[1][name] for run in side], axis=0) for side in (ours, theirs)]
        print(f"| {name} | {accuracy_cells(*correct)} |")
    across = [len(mine & other) for mine, _ in ours for other, _ in theirs]
    print(
        f"\nShared of the top 100: ours and scikit-learn's {across}, two seeds of scikit-learn's "
        f"{len(theirs[0][0] & theirs[1][0])}, two seeds of ours {len(ours[0][0] & ours[1][0])}",
        flush=True,
    )


def compare_one_fold(table, trees, names):
    data = load(table)
    split = stratified_splits(data.y, data.groups, 10, 0)[0]
    (train, test), y, truth = z_scored(data, split), data.y[split.train], data.y[split.test]
    references = {name: ("scikit-learn", pair[0]) for name, pair in scikit_learn(trees).items()}
    references["gradient-boosting"] = "LightGBM", lightgbm(trees)
    references["bagging"] = fastest_candidates("bagging", trees).popitem()
    training = Training(train, y)
    print(f"\n{table}, one fold of {len(truth)} samples, {trees} trees\n")
    print(
        "| Classifier | Reference | Ours | Theirs | Difference | Our CPU s | Their CPU s |"
        + "\n"
        + "|---" * 7
        + "|"
    )
    for name in names:
        library, estimator = references[name]
        start = time.process_time()
        fitted = LEARNERS[name](training, trees, 0)
        middle = time.process_time()
        estimator.set_params(random_state=0).fit(train, y)
        seconds = f"{middle - start:.1f} | {time.process_time() - middle:.1f}"
        cells = accuracy_cells(fitted.predict(test) == truth, estimator.predict(test) == truth)
        print(f"| {name} | {library} | {cells} | {seconds} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tables", nargs="*", default=["alon_colon", "khan_train", "gravier_breast"])
    parser.add_argument("--folds", type=int, default=10)
    parser.add_argument("--trees", type=int, default=300)
    parser.add_argument("--one-fold", action="store_true")
    parser.add_argument("--classifiers", nargs="+", choices=list(LEARNERS), default=list(LEARNERS))
    options = parser.parse_args()
    for table in options.tables:
        if options.one_fold:
            compare_one_fold(table, options.trees, options.classifiers)
        else:
            compare_rankings(table, Recipe(trees=options.trees, rank_folds=options.folds))
