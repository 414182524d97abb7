"""The permutation test: the whole procedure on shuffled labels."""

from dataclasses import dataclass, replace

import numpy as np

from markersift.arrays import Ints
from markersift.dataset import Dataset
from markersift.evaluation.folds import Extras, FoldResult, score_fold
from markersift.evaluation.nested import Evaluation
from markersift.evaluation.partition import OuterFold, outer_folds
from markersift.evaluation.protocol import Protocol
from markersift.recipe import Recipe
from markersift.tasks import Runner

ENOUGH_EXCEEDANCES = 5


@dataclass(frozen=True)
class PermutationTest:
    """Balanced accuracies of one pass over the outer folds, with the true labels and with shuffled ones."""

    observed: float
    null: list[float]

    @property
    def exceedances(self) -> int:
        return sum(score >= self.observed - 1e-12 for score in self.null)

    @property
    def p(self) -> float:
        """Besag and Clifford's (1991) p value, which stays exact under early stopping."""
        stopped = self.exceedances == ENOUGH_EXCEEDANCES
        return self.exceedances / len(self.null) if stopped else (self.exceedances + 1) / (len(self.null) + 1)


def permutation_test(
    evaluation: Evaluation, recipe: Recipe, protocol: Protocol, run: Runner
) -> PermutationTest:
    data, once = evaluation.data, replace(protocol, repeats=1)
    first = Evaluation(data, [result for result in evaluation.results if result.fold.repeat == 0])
    test = PermutationTest(first.scored.balanced_accuracy().estimate, [])
    while len(test.null) < protocol.permutations and test.exceedances < ENOUGH_EXCEEDANCES:
        # As many at once as are sure to be needed, so that none is wasted and the workers do not matter.
        done = len(test.null)
        wave = range(done, min(done + ENOUGH_EXCEEDANCES - test.exceedances, protocol.permutations))
        tables = {k: replace(data, y=shuffled_labels(data, recipe.seed_for("shuffle", k))) for k in wave}
        items = [
            (k, t.y, fold) for k, t in tables.items() for fold in outer_folds(t, recipe.at("null", k), once)
        ]
        results = run(f"permutations {done + 1} to {wave.stop}", _shuffled_fold, (data, recipe), items)
        for k, table in tables.items():
            own = [result for result, item in zip(results, items, strict=True) if item[0] == k]
            test = replace(
                test, null=[*test.null, Evaluation(table, own).scored.balanced_accuracy().estimate]
            )
    return test


def _shuffled_fold(shared: tuple[Dataset, Recipe], item: tuple[int, Ints, OuterFold]) -> FoldResult:
    (data, recipe), (k, y, fold) = shared, item
    return score_fold(replace(data, y=y), recipe.at("null", k), Extras(), fold)


def shuffled_labels(data: Dataset, seed: int) -> Ints:
    """Exchange whole patients' classes within batches; shuffle a patient with several classes within itself."""
    rng = np.random.default_rng(seed)
    batch = (
        np.zeros(data.n_samples, int)
        if data.batches is None
        else np.unique(data.batches, return_inverse=True)[1]
    )
    y = data.y.copy()
    by_patient = np.argsort(data.groups, kind="stable")
    strata: dict[frozenset[int], list[Ints]] = {}
    for rows in np.split(by_patient, np.flatnonzero(np.diff(data.groups[by_patient])) + 1):
        if np.ptp(y[rows]) == 0:
            strata.setdefault(frozenset(batch[rows].tolist()), []).append(rows)
            continue
        for own in np.unique(batch[rows]):
            within = rows[batch[rows] == own]
            y[within] = rng.permutation(y[within])
    for patients in strata.values():
        for rows, label in zip(
            patients, rng.permutation([data.y[rows[0]] for rows in patients]), strict=True
        ):
            y[rows] = label
    return y
