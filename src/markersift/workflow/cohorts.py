"""Discovery on several files that are cohorts of their own."""

from dataclasses import replace

import numpy as np

from markersift.dataset import UNLABELLED, Dataset, Finding
from markersift.evaluation.batches import can_train
from markersift.evaluation.partition import batch_splits
from markersift.evaluation.protocol import Protocol
from markersift.fitting.cohorts import CohortScale, on_common_scale, scales_differ
from markersift.io.request import Request
from markersift.io.stacking import FILE, files_of
from markersift.recipe import Recipe
from markersift.validation.aliases import Aliases
from markersift.validation.matching import abundance_of, match_names
from markersift.validation.mirna import minor_arms


def under_names_of(later: Dataset, first: Dataset, request: Request, aliases: Aliases) -> Dataset:
    """Give a table the first table's names for the features that they spell differently."""
    lacking = first.features[later.positions(first.features) < 0].tolist()
    spare = np.flatnonzero(first.positions(later.features) < 0)
    if not lacking or not len(spare):
        return later
    lesser = minor_arms(first.features, abundance_of(first))
    matches = match_names(
        lacking, later.features[spare].tolist(), abundance_of(later)[spare], aliases, lesser
    )
    found = {match.feature: spare[match.columns[0]] for match in matches if match.columns}
    if not found:
        return later
    name, column = next(iter(found.items()))
    request.note(
        "names-matched",
        f"Matched {len(found)} features of {later.origin.name} to other names in {first.origin.name}, such as "
        f"{later.features[column]!r} to {name!r}.",
    )
    kept = np.setdiff1d(np.arange(later.n_features), list(found.values()))
    features = np.concatenate([later.features[kept], np.array(list(found), object)])
    return replace(later.columns(np.concatenate([kept, list(found.values())])), features=features)


def are_cohorts(data: Dataset) -> bool:
    """Whether the table was stacked from files of which two or more mix classes, and has no other batches."""
    files = files_of(data)
    if files is None or (data.batches is not None and data.origin.batch != FILE):
        return False
    return sum(len(set(data.y[files == name]) - {UNLABELLED}) > 1 for name in np.unique(files)) >= 2


def with_files_as_batches(data: Dataset) -> Dataset:
    return replace(data, batches=files_of(data), origin=replace(data.origin, batch=FILE))


def can_leave_each_out(data: Dataset) -> bool:
    return all(can_train(data, split.train) for split in batch_splits(data))


def harmonise(
    data: Dataset, recipe: Recipe, protocol: Protocol
) -> tuple[Dataset, Recipe, CohortScale | None]:
    """Put the cohorts on one scale if they are not, and say what was done."""
    is_left_out = protocol.folds == "batch"
    if is_left_out:
        message = "Each file is taken as a cohort, and left out in turn. --folds 5 would mix them."
        data = data.noting(Finding("cohorts", "note", message))
    elif not can_leave_each_out(data):
        message = (
            "The files cannot be left out in turn, since too few other patients would remain to train on. The "
            "folds mix them, so the accuracy may not hold in a new cohort. If the same id in two files is not "
            "the same patient, give --group none."
        )
        data = data.noting(Finding("cohorts-mixed", "warning", message))
    if recipe.portable or not scales_differ(data, recipe):
        return data, recipe, None
    # Folds that cut through a cohort would score samples whose labels had set its scale.
    data, scale = on_common_scale(data, recipe, balanced=is_left_out)
    message = (
        "The cohorts are on different scales, so each was standardised on itself. The signature takes values on "
        f"the scale of {scale.name}; for any other, use `validate` or `predict --adapt`."
    )
    data = data.noting(Finding("cohort-scales", "note", message))
    return data, replace(recipe, log="no", by_cohort=is_left_out), scale
