"""A ranking that ignores the data: the floor that any method has to beat."""

import numpy as np

from markersift.dataset import Dataset
from markersift.preprocess import complete_order, fit_preprocessor
from markersift.ranking import Ranking
from markersift.recipe import Recipe
from markersift.tasks import Runner, run_serially


def rank(data: Dataset, recipe: Recipe, run: Runner = run_serially) -> Ranking:
    """The usable features in random order."""
    usable = fit_preprocessor(data.X, recipe.log, dtype=np.float32)[0].kept
    order = np.random.default_rng(recipe.seed_for("random")).permutation(usable)
    return Ranking.from_order(data.features, complete_order(order, data.n_features))
