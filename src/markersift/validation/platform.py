"""Limiting discovery to what a target platform measures."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from markersift import io
from markersift.dataset import Dataset, Finding
from markersift.errors import InputError, listing
from markersift.recipe import Recipe
from markersift.validation.aliases import Aliases
from markersift.validation.matching import abundance_of, match_names
from markersift.validation.mirna import minor_arms


def on_platform(data: Dataset, recipe: Recipe, path: str, aliases: Aliases) -> tuple[Dataset, Recipe]:
    """Keep the features that `validate` would find on the platform, and those that the user asked for."""
    names = _platform_names(path, data)
    lesser = minor_arms(data.features, abundance_of(data))
    matches = match_names(data.features.tolist(), names, np.zeros(len(names)), aliases, lesser)
    measured = np.array([bool(match.columns) for match in matches])
    kept = measured | np.isin(data.features, recipe.include + recipe.reference)
    panel = tuple(name for name, j in zip(recipe.panel, data.positions(recipe.panel), strict=True) if kept[j])
    if measured.sum() < (recipe.size or 1) or (recipe.panel and not panel):
        raise InputError(
            f"{Path(path).name} measures too few of the features: {measured.sum()}. Its names are like "
            f"{listing(names[:3])}, and the table's like {listing(data.features[:3])}. Link them with --aliases."
        )
    message = f"Kept the {measured.sum()} of {data.n_features} features that {Path(path).name} measures."
    if lost := [name for name in recipe.panel if name not in panel]:
        message += f" The panel loses {listing(lost)}."
    data, recipe = data.noting(Finding("platform", "note", message)), replace(recipe, panel=panel)
    if recipe.normalise == "cpm":
        # The total is still that of every feature.
        return data, replace(recipe, exclude=tuple(dict.fromkeys([*recipe.exclude, *data.features[~kept]])))
    data = data.columns(kept)
    return data, replace(
        recipe, exclude=tuple(np.array(recipe.exclude, object)[data.positions(recipe.exclude) >= 0])
    )


def _platform_names(path: str, data: Dataset) -> list[str]:
    """The features of a table of measurements, or else the first column of a list."""
    with suppress(InputError):
        table = io.read(path, expected=data.features.tolist())
        if table.n_samples > 1 and table.n_features > 5:
            return table.features.tolist()
    return io.read_names(path)
