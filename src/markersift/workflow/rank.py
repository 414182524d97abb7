"""`rank`: a ranking alone, with no claim of accuracy."""

from dataclasses import replace

from markersift.dataset import Dataset
from markersift.fitting.candidates import Candidates
from markersift.recipe import Recipe
from markersift.selectors.methods import rank_features
from markersift.tasks import Runner
from markersift.workflow.describe import describe_settings, describe_table
from markersift.workflow.run import Run


def rank(data: Dataset, recipe: Recipe, run: Runner) -> Run:
    candidates = Candidates.fit(data, recipe)
    # With a size and no calibration, a method knows that no inner loop will want its folds.
    alone = (
        replace(candidates.recipe, size=1, calibrate=False) if recipe.method == "refs" else candidates.recipe
    )
    ranking = rank_features(candidates.of(data), alone, run)
    summary = {"data": describe_table(data), "settings": describe_settings(data, recipe)}
    return Run.of("rank", summary, {"ranking": ranking.to_frame()})
