"""Ensemble feature selection (Lopez-Rincon et al. 2019, BMC Bioinformatics 20:480).

Each classifier is trained without each fold, and each such instance votes for its most important
features. A feature's score is its share of the votes.
"""

from collections.abc import Mapping

from markersift.dataset import Dataset
from markersift.learners.training import Learner
from markersift.ranking import FoldRanking, Ranking
from markersift.recipe import Recipe
from markersift.selectors.voting import Poll, call_election, details_of, hold_polls, pooled, require_votes
from markersift.tasks import Runner, run_serially


def default_top(n_features: int) -> int:
    """The paper's 100 votes an instance, but few enough on a narrow table that a vote says something."""
    return min(100, -(-n_features // 4))


def rank(
    data: Dataset,
    recipe: Recipe,
    run: Runner = run_serially,
    *,
    learners: Mapping[str, Learner] | None = None,
) -> Ranking:
    """Rank by share of the votes, then by mean rank. `learners` replaces `recipe.classifiers`."""
    election = call_election(data, recipe, learners)
    top = recipe.top or default_top(data.n_features)
    tallies = hold_polls("ensemble", election, [Poll(fold, top) for fold in range(len(election.splits))], run)
    total = pooled(tallies)
    require_votes(total)
    folds = tuple(FoldRanking(split, t.order()) for split, t in zip(election.splits, tallies, strict=True))
    return Ranking(data.features, total.order(), total.share(), details_of(total, election.learners), folds)
