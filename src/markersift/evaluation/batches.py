"""Whether a signal is more than a difference between batches, and whether it carries from one to another."""

from dataclasses import dataclass, replace

import numpy as np

from markersift.arrays import Ints
from markersift.dataset import Dataset
from markersift.evaluation.folds import Extras
from markersift.evaluation.nested import Evaluation, cross_validate
from markersift.evaluation.partition import OuterFold, batch_splits
from markersift.recipe import Recipe
from markersift.splits import LEAST_TRAINING_PATIENTS, Split, patients_per_class, stratified_splits
from markersift.stats.intervals import UNDEFINED, Interval, wilson
from markersift.stats.metrics import Scored
from markersift.stats.verdict import CROSS_VALIDATION
from markersift.tasks import Runner

_WITHIN_FOLDS = 5
_LEAST_CONTRAST = 3


@dataclass(frozen=True, eq=False)
class BatchCheck:
    """Results by batch. A batch is absent where there were too few samples of some class to train on.

    Attributes
    ----------
    left_out, within : dict of Scored
        For each batch: trained on the others, and cross-validated on itself alone.
    across : Scored, optional
        All of `left_out` together.
    carried : Interval
        Of `left_out`, the accuracy between classes that share a batch, where 0.5 is chance.
    adjusted : Interval
        The same for the ordinary cross-validation. Knowing only the batch scores 0.5.
    coincide : bool
        Whether batches hold too little mixture of classes to tell the two apart.
    """

    left_out: dict[str, Scored]
    within: dict[str, Scored]
    across: Scored | None
    carried: Interval
    adjusted: Interval
    coincide: bool


def check_batches(evaluation: Evaluation, recipe: Recipe, run: Runner, *, is_left_out: bool) -> BatchCheck:
    """`is_left_out` says that `evaluation` already leaves one batch out at a time."""
    data = evaluation.data
    assert data.batches is not None
    names = np.unique(data.batches)
    left = [
        OuterFold(0, k, split) for k, split in enumerate(batch_splits(data)) if can_train(data, split.train)
    ]
    across = (
        evaluation if is_left_out else cross_validate("batches left out", data, recipe, left, Extras(), run)
    )
    inside = [
        fold for k, name in enumerate(names) for fold in _folds_within(data, recipe, k, data.batches == name)
    ]
    within = cross_validate("within batches", data, recipe, inside, Extras(), run)
    adjusted = between_classes_of_a_batch(evaluation)
    return BatchCheck(
        left_out={names[result.fold.fold]: Evaluation(data, [result]).scored for result in across.results},
        within={
            names[k]: Evaluation(
                data, [result for result in within.results if result.fold.repeat == k]
            ).scored
            for k in sorted({fold.repeat for fold in inside})
        },
        across=across.scored if across.results else None,
        carried=between_classes_of_a_batch(across) if across.results else UNDEFINED,
        adjusted=adjusted,
        coincide=bool(np.isnan(adjusted.estimate)),
    )


def can_train(data: Dataset, rows: Ints) -> bool:
    return bool(
        patients_per_class(data.y[rows], data.groups[rows], data.n_classes).min() >= LEAST_TRAINING_PATIENTS
    )


def _folds_within(data: Dataset, recipe: Recipe, batch: int, members: Ints) -> list[OuterFold]:
    rows = np.flatnonzero(members)
    splits = stratified_splits(
        data.y[rows], data.groups[rows], _WITHIN_FOLDS, recipe.seed_for("within", batch)
    )
    folds = [OuterFold(batch, k, Split(rows[train], rows[test])) for k, (train, test) in enumerate(splits)]
    return folds if all(can_train(data, fold.split.train) for fold in folds) else []


def between_classes_of_a_batch(evaluation: Evaluation) -> Interval:
    """Balanced accuracy over the pairs of classes that meet in a batch, weighted by the pair's size."""
    data, scored = evaluation.data, evaluation.scored
    assert data.batches is not None
    batches = data.batches[evaluation.rows]
    correct = size = 0.0
    for name in np.unique(batches):
        own = batches == name
        part = replace(scored, y=scored.y[own], calls=scored.calls[own], groups=scored.groups[own])
        present = np.flatnonzero(part.patients)
        shares = part.confusion[np.ix_(present, present)] / part.confusion[present].sum(axis=1, keepdims=True)
        for first, second in zip(*np.triu_indices(len(present), 1), strict=True):
            lift = (
                shares[first, first] - shares[second, first] + shares[second, second] - shares[first, second]
            )
            weight = 4 / np.sum(1 / part.patients[present[[first, second]]]) / (len(present) - 1)
            correct, size = correct + weight * (0.5 + lift / 4), size + weight
    return wilson(correct / size, size / CROSS_VALIDATION) if size >= 4 * _LEAST_CONTRAST else UNDEFINED
