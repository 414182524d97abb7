"""Discovery on several files that are cohorts of their own."""

from dataclasses import replace

import numpy as np

from markersift.dataset import Dataset, Finding
from markersift.evaluation.batches import can_train
from markersift.evaluation.partition import batch_splits
from markersift.evaluation.protocol import Protocol
from markersift.fitting.cohorts import CohortScale, on_common_scale, scales_differ
from markersift.io.stacking import FILE
from markersift.recipe import Recipe


def as_cohorts(data: Dataset) -> Dataset | None:
    """The table with its files as batches, if it was stacked from two or more that each mix classes."""
    is_stacked = any(finding.kind == "stacked" for finding in data.origin.findings)
    if not is_stacked or data.annotations is None or (data.batches is not None and data.origin.batch != FILE):
        return None
    files = data.annotations[FILE].to_numpy(object)
    if sum(len(np.unique(data.y[files == name])) > 1 for name in np.unique(files)) < 2:
        return None
    return replace(data, batches=files, origin=replace(data.origin, batch=FILE))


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
