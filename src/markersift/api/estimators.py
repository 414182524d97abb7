"""The two published methods as scikit-learn selectors."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Any, Literal, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags, check_consistent_length, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from markersift.arrays import Mask
from markersift.dataset import Dataset
from markersift.errors import InputError
from markersift.learners.eight import learners_named
from markersift.learners.estimator import EstimatorLearner
from markersift.learners.training import Learner
from markersift.ranking import Ranking
from markersift.recipe import Recipe
from markersift.selectors import ensemble, svm_rfe
from markersift.splits import Folds
from markersift.tasks import Runner
from markersift.workflow.runner import LocalRunner, allowed_cpus


class _RankingSelector(SelectorMixin, BaseEstimator):
    """Keeps the `size` best features of a ranking."""

    size: int
    folds: Folds
    log: Literal["auto", "yes", "no"]
    random_state: Any
    n_jobs: int | None

    @abstractmethod
    def _rank(self, data: Dataset, common: dict[str, Any], run: Runner) -> Ranking: ...

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Rank the features. Rows that share a value of `groups` stay together in the method's folds."""
        X, y = validate_data(
            self, X, y, dtype=np.float64, order="C", ensure_all_finite="allow-nan", ensure_min_samples=2
        )
        check_classification_targets(y)
        check_consistent_length(y, groups)
        data = Dataset.from_arrays(X, y, groups, getattr(self, "feature_names_in_", None))
        if data.n_classes < 2:
            raise InputError("y has only one class. Selecting features needs two or more.")
        seed = self.random_state
        seed = seed if isinstance(seed, int) else int(check_random_state(seed).randint(2**31))
        jobs = self.n_jobs or 1
        run = LocalRunner(jobs if jobs > 0 else max(1, allowed_cpus() + 1 + jobs))
        common = {"size": self.size, "rank_folds": self.folds, "log": self.log, "seed": seed}
        hashed = data.in_hashed_order(seed)
        ranking = self._rank(hashed, common, run)
        as_given = hashed.positions(data.features)
        self.table_ = ranking.to_frame()
        self.scores_ = ranking.score[as_given]
        self.ranking_ = np.argsort(ranking.order)[as_given] + 1
        return self

    def _get_support_mask(self) -> Mask:
        check_is_fitted(self)
        return self.ranking_ <= self.size

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.required = True
        return tags


class EnsembleSelector(_RankingSelector):
    """Ensemble feature selection over eight classifiers, or over your own.

    Parameters
    ----------
    size : int
        Features to keep.
    classifiers : list or dict, optional
        Each is the name of one of the eight, or a pair `(estimator, importance)`, where `importance`
        takes the fitted estimator and gives a number for each feature. A dict names them.
    trees, top, folds, log
        As for `markersift rank --method ensemble`.

    Attributes
    ----------
    ranking_, scores_ : ndarray of shape (n_features,)
        Each feature's rank, 1 being the best, and its share of the votes.
    table_ : DataFrame
        As `ranking.csv`.
    """

    def __init__(
        self,
        size: int = 10,
        *,
        classifiers: Any = None,
        trees: int = 300,
        top: int | None = None,
        folds: Folds = 10,
        log: Literal["auto", "yes", "no"] = "auto",
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.size, self.classifiers, self.trees, self.top = size, classifiers, trees, top
        self.folds, self.log, self.random_state, self.n_jobs = folds, log, random_state, n_jobs

    def _rank(self, data: Dataset, common: dict[str, Any], run: Runner) -> Ranking:
        recipe = Recipe(method="ensemble", trees=self.trees, top=self.top, **common)
        return ensemble.rank(
            data, recipe, run, learners=_learners(self.classifiers) if self.classifiers else None
        )


def _learners(classifiers: Any) -> dict[str, Learner]:
    named = (
        classifiers.items() if isinstance(classifiers, Mapping) else ((None, each) for each in classifiers)
    )
    learners: dict[str, Learner] = {}
    for name, each in named:
        if isinstance(each, str):
            learners[name or each] = learners_named([each])[each]
        elif isinstance(each, tuple | list) and len(each) == 2 and callable(each[1]):
            learners[name or f"{type(each[0]).__name__}-{len(learners) + 1}"] = EstimatorLearner(*each)
        else:
            raise InputError(
                f"classifiers holds {each!r}. Give a name, or a pair such as (estimator, lambda model: model.coef_)."
            )
    return learners


class SVMRFESelector(_RankingSelector):
    """Multiple SVM-RFE.

    Parameters
    ----------
    size : int
        Features to keep.
    folds, internal_folds, step, halve_above, cost, log
        As for `markersift rank --method svm-rfe`.

    Attributes
    ----------
    ranking_, scores_ : ndarray of shape (n_features,)
        Each feature's rank, 1 being the best, and its mean place in the order of elimination.
    table_ : DataFrame
        As `ranking.csv`.
    """

    def __init__(
        self,
        size: int = 10,
        *,
        folds: Folds = 10,
        internal_folds: int = 10,
        step: float | None = None,
        halve_above: int | None = None,
        cost: float | None = None,
        log: Literal["auto", "yes", "no"] = "auto",
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.size, self.folds, self.internal_folds = size, folds, internal_folds
        self.step, self.halve_above, self.cost = step, halve_above, cost
        self.log, self.random_state, self.n_jobs = log, random_state, n_jobs

    def _rank(self, data: Dataset, common: dict[str, Any], run: Runner) -> Ranking:
        own = {name: getattr(self, name) for name in ("internal_folds", "step", "halve_above", "cost")}
        return svm_rfe.rank(data, Recipe(method="svm-rfe", **own, **common), run)
