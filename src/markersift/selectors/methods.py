"""The methods by name. Each is imported when it is used, since some load a compiler or scikit-learn."""

from importlib import import_module
from types import ModuleType

from markersift.dataset import Dataset
from markersift.ranking import Ranking
from markersift.recipe import Recipe
from markersift.tasks import Runner, run_serially

_MODULES = {"auto": "auto", "ensemble": "ensemble", "refs": "refs", "svm-rfe": "svm_rfe", "random": "chance"}


def load_method(method: str) -> ModuleType:
    return import_module(f"markersift.selectors.{_MODULES.get(method, 'standard')}")


def rank_features(data: Dataset, recipe: Recipe, run: Runner = run_serially) -> Ranking:
    """Rank the columns of a labelled table, in hashed order, by `recipe.method`."""
    return load_method(recipe.method).rank(data, recipe, run)
