"""Recursive ensemble feature selection: vote, keep the best 80%, and repeat until one feature is left."""

from collections.abc import Iterator

import numpy as np

from markersift.arrays import Floats
from markersift.dataset import Dataset
from markersift.ranking import FoldRanking, Ranking
from markersift.recipe import Recipe
from markersift.selectors.voting import Poll, call_election, details_of, hold_polls, pooled, require_votes
from markersift.tasks import Runner, run_serially

KEPT_SHARE = 0.8


def rank(data: Dataset, recipe: Recipe, run: Runner = run_serially) -> Ranking:
    """Rank by rounds survived, then by the votes of a feature's last round.

    The score is the number of rounds survived plus that last share of the votes.

    The shared elimination has seen every sample, so it cannot serve the inner loop. Where there is one,
    each fold therefore also runs an elimination of its own, on its own votes.
    """
    election = call_election(data, recipe, None)
    folds = range(len(election.splits))
    order, score = np.arange(data.n_features), np.zeros(data.n_features)
    own_orders = [order.copy() for _ in folds] if recipe.size is None or recipe.calibrate else []
    details: dict[str, Floats] = {}
    for survived, (left, keep) in enumerate(_rounds(data.n_features)):
        top = min(keep, recipe.top or keep)
        columns = np.sort(order[:left])
        own_columns = [np.sort(own[:left]) for own in own_orders]
        polls = [Poll(fold, top, columns) for fold in folds]
        if survived:
            polls += [Poll(fold, top, own) for fold, own in enumerate(own_columns)]
        tallies = hold_polls(f"refs, {left} features", election, polls, run)
        total = pooled(tallies[: len(folds)])
        if not survived:
            require_votes(total)
        order[:left] = columns[total.order()]
        score[columns] = survived + total.share()
        for name, values in details_of(total, election.learners).items():
            details.setdefault(name, np.zeros(data.n_features))[columns] = values
        # Nothing has been dropped before the first round, so there the shared polls are the folds' own.
        for own, polled, tally in zip(own_orders, own_columns, tallies[-len(folds) :], strict=False):
            own[:left] = polled[tally.order()]
    return Ranking(data.features, order, score, details, tuple(map(FoldRanking, election.splits, own_orders)))


def _rounds(n_features: int) -> Iterator[tuple[int, int]]:
    """How many features enter each round, and how many leave it."""
    left = n_features
    while (keep := int(left * KEPT_SHARE)) > 1:
        yield left, keep
        left = keep
    yield left, 1
