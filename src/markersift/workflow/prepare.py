"""Checks that a table and a recipe suit each other, before any time is spent."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from markersift.dataset import MISSING_MARKS, UNLABELLED, Dataset, Finding, default_positive
from markersift.errors import InputError, listing
from markersift.evaluation.batches import can_train
from markersift.evaluation.partition import outer_folds
from markersift.evaluation.protocol import Protocol
from markersift.io import read_names
from markersift.io.categories import column_of
from markersift.io.vocabulary import role_of
from markersift.recipe import Recipe
from markersift.splits import LEAST_TRAINING_PATIENTS, patients_per_class

MOST_CLASSES = 200


def prepare(data: Dataset, recipe: Recipe) -> Dataset:
    """The labelled rows, with their columns in hashed order."""
    if (unlabelled := data.y == UNLABELLED).any() and data.classes:
        message = (
            f"{unlabelled.sum()} samples have no class and are left out: {listing(data.samples[unlabelled])}."
        )
        data = data.rows(~unlabelled).noting(Finding("unlabelled", "note", message))
    if data.n_classes < 2:
        raise InputError(
            f"{data.origin.name} has only one class, {listing(data.classes)}, in {data.origin.label or 'y'!r}. "
            "Markers need two or more: name another column with --label, or add the other samples."
        )
    if data.n_classes > MOST_CLASSES:
        raise InputError(
            f"{data.origin.name} has {data.n_classes} classes in {data.origin.label or 'y'!r}; the limit is "
            f"{MOST_CLASSES}. Name the column of classes with --label, or keep some with --classes."
        )
    _require_patients(data, LEAST_TRAINING_PATIENTS, "any ranking", "")
    return data.in_hashed_order(recipe.seed)


def require_folds(data: Dataset, recipe: Recipe, protocol: Protocol) -> None:
    """Refuse classes that are too small for the outer loop."""
    if protocol.folds == "batch":
        if data.batches is None or len(set(data.batches)) < 2:
            raise InputError("--folds batch needs two or more batches. Name their column with --batch.")
    elif protocol.folds != "loo":
        _require_patients(data, int(protocol.folds), f"{protocol.folds} folds", "lower --folds, ")
    for fold in outer_folds(data, recipe, protocol):
        if not can_train(data, fold.split.train):
            left = patients_per_class(data.y[fold.split.train], data.groups[fold.split.train], data.n_classes)
            raise InputError(
                f"Without fold {fold.fold + 1}, class {data.classes[left.argmin()]!r} has {left.min()} patients "
                f"to train on, and needs {LEAST_TRAINING_PATIENTS}. Change --folds, or leave the class out "
                "with --classes."
            )


def _require_patients(data: Dataset, least: int, purpose: str, remedy: str) -> None:
    patients = patients_per_class(data.y, data.groups, data.n_classes)
    unit = "patients" if len(np.unique(data.groups)) < data.n_samples else "samples"
    if small := [f"{name!r} has {n}" for name, n in zip(data.classes, patients, strict=True) if n < least]:
        raise InputError(
            f"In {data.origin.name}, too few {unit} for {purpose}: each class needs {least}, but "
            f"{', '.join(small[:8])}. Add samples, {remedy}or keep the other classes with --classes."
        )


def settle(data: Dataset, recipe: Recipe) -> tuple[Dataset, Recipe]:
    """Check the recipe's names against the table, bring in its covariates, and fix the positive class."""
    named = {option: _names(data, getattr(recipe, option)) for option in ("include", "exclude", "reference")}
    recipe = replace(recipe, exclude=named["exclude"], reference=named["reference"])
    data, recipe = _with_covariates(data, recipe, named["include"])
    for option in ("include", "exclude", "reference", "panel"):
        _require_features(data, option, getattr(recipe, option))
    barred = {*recipe.exclude, *recipe.reference}
    if both := [name for name in recipe.include + recipe.panel if name in barred]:
        raise InputError(
            f"{listing(both)} cannot be in the panel and also in --exclude or --reference. Drop one."
        )
    if (recipe.size or 1) > (left := data.n_features - len(barred)):
        raise InputError(
            f"The panel needs {recipe.size or 1} features but {left} are on offer. Lower --size or exclude fewer."
        )
    if (
        recipe.normalise == "cpm"
        and (negative := np.argwhere(data.X[:, ~np.isin(data.features, recipe.covariates)] < 0)).size
    ):
        raise InputError(
            f"--normalise cpm needs raw counts, but sample {data.samples[negative[0, 0]]!r} has a negative value. "
            "Leave the option out for values that are already normalised."
        )
    return data, replace(recipe, positive=_positive(data, recipe))


def _names(data: Dataset, given: tuple[str, ...]) -> tuple[str, ...]:
    """Each word is a feature's name, or else a file that lists them."""
    names = []
    for word, column in zip(given, data.positions(given), strict=True):
        names += read_names(word) if column < 0 and Path(word).is_file() else [word]
    return tuple(dict.fromkeys(names))


def _require_features(data: Dataset, option: str, names: tuple[str, ...]) -> None:
    if unknown := [name for name, column in zip(names, data.positions(names), strict=True) if column < 0]:
        spelling = {name.casefold(): name for name in data.features}
        near = [spelling[name.casefold()] for name in unknown if name.casefold() in spelling]
        hint = (
            f"Did you mean {listing(near)}?"
            if near
            else f"Use its own names, such as {listing(data.features[:3])}."
        )
        raise InputError(
            f"--{option} names {listing(unknown)}, which {data.origin.name} does not have. {hint}"
        )


def _with_covariates(data: Dataset, recipe: Recipe, include: tuple[str, ...]) -> tuple[Dataset, Recipe]:
    """Turn the included names that are sample annotations into columns, and list all that are not measured."""
    expanded: list[str] = []
    levels = {}
    for name, column in zip(include, data.positions(include), strict=True):
        if name == data.origin.label:
            raise InputError(f"--include names {name!r}, which holds the classes. Leave it out.")
        if column < 0 and (found := _levels(data, name))[1:]:
            levels[name] = found
        expanded += [f"{name}={level}" for level in levels.get(name, [])[1:]] or [name]
    widened = data.with_annotations(expanded, levels)
    clinical = sorted(name for name in data.features if role_of(column_of(name)) == "covariate")
    # Where all features are of this kind, there is no measurement to tell them from.
    covariates = (*clinical * (len(clinical) < data.n_features), *widened.features[data.n_features :])
    return widened, replace(recipe, include=tuple(expanded), covariates=covariates, levels=levels)


def _levels(data: Dataset, name: str) -> list[str]:
    """The categories of an annotation that is mostly words. Each but the first becomes a column of 0 and 1."""
    if data.annotations is None or name not in data.annotations:
        return []
    cells = data.annotations[name].dropna().astype(str).str.strip()
    cells = cells[~cells.isin(MISSING_MARKS)]
    if pd.to_numeric(cells, errors="coerce").notna().mean() > 0.5:
        return []
    return sorted(cells[~cells.str.casefold().duplicated()])


def _positive(data: Dataset, recipe: Recipe) -> str | None:
    if data.n_classes > 2:
        if given := [name for name in ("positive", "sensitivity", "specificity") if getattr(recipe, name)]:
            raise InputError(
                f"--{given[0]} needs two classes, and there are {data.n_classes}. Keep two with --classes, "
                "or leave the option out: every class is reported against the rest."
            )
        return None
    if recipe.positive not in (None, *data.classes):
        raise InputError(
            f"--positive is {recipe.positive!r}. Give one of the classes, {listing(data.classes)}."
        )
    return recipe.positive or default_positive(data.classes)
