"""Trained classifiers vote for their best features: the step that `ensemble` and `refs` share."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from markersift.arrays import Floats, Ints
from markersift.dataset import Dataset
from markersift.errors import InputError
from markersift.learners.eight import learners_named
from markersift.learners.linear import LinearLearner
from markersift.learners.training import Learner, Training
from markersift.preprocess import choose_log_offset, fit_preprocessor
from markersift.recipe import Recipe
from markersift.signature.scaling import log_scale
from markersift.splits import Split, stratified_splits
from markersift.tasks import Runner

DEFAULT_FOLDS = 10
# Above this many values a fold is too long to lose in a crash, and its learners are spread over tasks.
MOST_VALUES_IN_ONE_TASK = 2**24


@dataclass(frozen=True, eq=False)
class Election:
    """What all the tasks of a ranking share."""

    X: Floats
    y: Ints
    splits: list[Split]
    learners: Mapping[str, Learner]
    recipe: Recipe


class Poll(NamedTuple):
    """Asks the instances trained without `fold` for their `top` best of `columns` (None for all)."""

    fold: int
    top: int
    columns: Ints | None = None


class Tally(NamedTuple):
    """The opinion of some instances on the columns of a poll.

    Attributes
    ----------
    ballots : list of (str, ndarray)
        For each instance, its learner's name and the positions that it votes for.
    rank_sum : ndarray of shape (n_columns,)
        Each column's rank, summed over the instances.
    """

    ballots: list[tuple[str, Ints]]
    rank_sum: Floats

    def share(self, learner: str | None = None) -> Floats:
        """The share of the instances, of one learner or of all, that vote for each column."""
        cast = [chosen for name, chosen in self.ballots if learner in (None, name)]
        return np.bincount(np.concatenate(cast), minlength=len(self.rank_sum)) / len(cast)

    def order(self) -> Ints:
        """Positions by votes, then by mean rank."""
        return np.lexsort((self.rank_sum, -self.share()))


def pooled(tallies: Sequence[Tally]) -> Tally:
    ballots = [ballot for tally in tallies for ballot in tally.ballots]
    return Tally(ballots, sum((tally.rank_sum for tally in tallies[1:]), tallies[0].rank_sum))


def call_election(data: Dataset, recipe: Recipe, learners: Mapping[str, Learner] | None) -> Election:
    """Choose the learners and draw the folds."""
    folds = DEFAULT_FOLDS if recipe.rank_folds is None else recipe.rank_folds
    learners = learners_named(recipe.classifiers) if learners is None else dict(learners)
    if not learners:
        raise InputError("The ensemble has no classifiers. Give at least one, or leave the option out.")
    splits = stratified_splits(data.y, data.groups, folds, recipe.seed_for("ensemble", "folds"))
    return Election(data.X, data.y, splits, learners, recipe)


def hold_polls(stage: str, election: Election, polls: Sequence[Poll], run: Runner) -> list[Tally]:
    """One tally for each poll, the same however the work is cut into tasks."""
    names = tuple(election.learners)
    n_samples, n_features = election.X.shape
    width = n_features if polls[0].columns is None else len(polls[0].columns)
    parts = [names]
    if n_samples * width > MOST_VALUES_IN_ONE_TASK:
        # The linear learners stay together, since most of their time goes to a rotation that they share.
        linear = tuple(name for name in names if isinstance(election.learners[name], LinearLearner))
        parts = [(name,) for name in names if name not in linear] + ([linear] if linear else [])
    tallies = run(stage, _vote, election, [(poll, part) for poll in polls for part in parts])
    return [pooled(tallies[start : start + len(parts)]) for start in range(0, len(tallies), len(parts))]


def require_votes(tally: Tally) -> None:
    if not any(len(chosen) for _, chosen in tally.ballots):
        raise InputError(
            "No classifier could be trained: in every fold the training samples hold one class, or every "
            "feature is constant or mostly missing. Check how the table was read with `markersift inspect`."
        )


def details_of(tally: Tally, learners: Iterable[str]) -> dict[str, Floats]:
    """The columns that `ranking.csv` gains: the mean rank, and each classifier's share of votes."""
    return {"mean_rank": tally.rank_sum / len(tally.ballots)} | {
        f"votes_{name}": tally.share(name) for name in learners
    }


def _vote(election: Election, task: tuple[Poll, tuple[str, ...]]) -> Tally:
    """Train some learners on one fold. Where there is nothing to learn from, they abstain."""
    poll, names = task
    recipe = election.recipe
    width = election.X.shape[1] if poll.columns is None else len(poll.columns)
    kept, training = _prepare(election, poll)
    ballots, rank_sum = [], np.full(width, float(width * len(names)))
    for name in names:
        chosen = kept[:0]
        if training is not None:
            seed = recipe.seed_for("ensemble", width, poll.fold, name)
            importance = election.learners[name](training, recipe.trees, seed).importance
            best_first, ranks = _ranked(importance, seed)
            chosen = kept[best_first[: poll.top]]
            rank_sum[kept] += ranks - width
        ballots.append((name, chosen))
    return Tally(ballots, rank_sum)


def _prepare(election: Election, poll: Poll) -> tuple[Ints, Training | None]:
    """The usable positions among the poll's columns, and their z-scores on the training rows."""
    X, log, train = election.X, election.recipe.log, election.splits[poll.fold].train
    nothing = np.empty(0, np.int64), None
    if len(np.unique(election.y[train])) < 2:
        return nothing
    try:
        if poll.columns is None:
            preprocessor, Z = fit_preprocessor(X, log, train, np.float32)
        else:
            # The whole table decides on the log, so that the scale does not flip as columns are dropped.
            values = log_scale(X[np.ix_(train, poll.columns)], choose_log_offset(X, log, train))
            preprocessor, Z = fit_preprocessor(values, "no", dtype=np.float32)
    except InputError:
        return nothing
    return preprocessor.kept, Training(Z, election.y[train])


def _ranked(importance: Floats, seed: int) -> tuple[Ints, Floats]:
    """The features in use, best first with ties in random order, and the mid-rank of every feature."""
    used = np.random.default_rng(seed).permutation(np.flatnonzero(importance))
    best_first = used[np.argsort(-importance[used], kind="stable")]
    starts = np.flatnonzero(np.diff(importance[best_first], prepend=np.inf))
    lengths = np.diff(starts, append=len(used))
    ranks = np.full(len(importance), (len(used) + 1 + len(importance)) / 2)
    ranks[best_first] = np.repeat(starts + (lengths + 1) / 2, lengths)
    return best_first, ranks
