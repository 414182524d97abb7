"""The table as selection sees it: normalised, and without the features that may not be chosen."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from markersift.dataset import Dataset
from markersift.fitting.portable import fit_ranks
from markersift.preprocess import choose_log_offset
from markersift.recipe import Recipe
from markersift.signature.normalisation import Normalisation


@dataclass(frozen=True, eq=False)
class Candidates:
    """Takes the training table, and any other with its columns, to the features on offer."""

    recipe: Recipe
    normalisation: Normalisation | None

    @classmethod
    def fit(cls, data: Dataset, recipe: Recipe) -> Self:
        if recipe.portable:
            # No factor or offset on a whole sample changes its ranks, so they replace any other normalisation.
            return cls(replace(recipe, log="no"), fit_ranks(data, recipe))
        if recipe.reference:
            offset = choose_log_offset(data.X, recipe.log)
            reference = Normalisation(kind="reference", features=sorted(recipe.reference), log_offset=offset)
            # Differences from a reference are logs already.
            return cls(replace(recipe, log="no"), reference)
        if recipe.normalise == "cpm":
            counted = sorted(set(data.features) - set(recipe.covariates))
            return cls(recipe, Normalisation(kind="cpm", features=counted))
        return cls(recipe, None)

    def of(self, data: Dataset) -> Dataset:
        if self.normalisation:
            X = self.normalisation.apply(data.X, data.X[:, data.positions(self.normalisation.features)])
            covariates = data.positions(self.recipe.covariates)
            X[:, covariates] = data.X[:, covariates]
            data = replace(data, X=X)
        if barred := self.recipe.exclude + self.recipe.reference:
            data = data.columns(np.setdiff1d(np.arange(data.n_features), data.positions(barred)))
        return data
