"""`fit_signature`: the one procedure behind every outer fold, every permutation and the final model."""

from dataclasses import dataclass, replace
from functools import cached_property

from markersift.arrays import Ints
from markersift.dataset import Dataset, default_positive
from markersift.fitting.candidates import Candidates
from markersift.fitting.choice import Choice, candidate_sizes, choose, classifiers_to_try, needs_inner_loop
from markersift.fitting.model import PanelFit
from markersift.preprocess import complete_order
from markersift.ranking import FoldRanking, Ranking, led_by
from markersift.recipe import Recipe
from markersift.selectors import auto
from markersift.selectors.methods import rank_features
from markersift.signature.locked import Signature
from markersift.splits import stratified_splits


@dataclass(frozen=True, eq=False)
class Fit:
    """A signature, with the training table and the ranking that it was cut from."""

    candidates: Candidates
    data: Dataset
    recipe: Recipe
    ranking: Ranking
    choice: Choice

    @cached_property
    def signature(self) -> Signature:
        return self.lock(self.choice)

    @cached_property
    def _head(self) -> PanelFit:
        return PanelFit.on(
            self.data, self.recipe, self.ranking.order[: candidate_sizes(self.data, self.recipe)[-1]]
        )

    def lock(self, choice: Choice) -> Signature:
        """A signature on the best features of the ranking."""
        classifier = self._head.classifier(choice.classifier, choice.size)
        panel = self.data.features[self.ranking.order[: choice.size]].tolist()
        return Signature(
            classes=list(self.data.classes),
            positive=self.recipe.positive,
            threshold=choice.threshold,
            panel=panel,
            covariates=[name for name in self.recipe.covariates if name in panel],
            levels=self.recipe.levels,
            normalisation=self.candidates.normalisation,
            scaling=self._head.scaling.head(choice.size),
            classifier=classifier.model_copy(update={"sharpness": choice.sharpness}),
        )


def fit_signature(dataset: Dataset, recipe: Recipe) -> Fit:
    """Rank, size, calibrate and lock, using nothing but the labelled rows of `dataset`."""
    dataset = dataset.in_hashed_order(recipe.seed)
    candidates = Candidates.fit(dataset, recipe)
    data = candidates.of(dataset)
    recipe = _settled(data, candidates.recipe)
    ranking = _ranking(data, recipe)
    if needs_inner_loop(data, recipe):
        choice = choose(data, recipe, _fold_rankings(data, recipe, ranking))
    else:
        choice = Choice(recipe.size or 0, classifiers_to_try(data, recipe)[0])
    if recipe.method == "auto" and not recipe.panel:
        ranking = auto.refine(data, recipe, ranking, choice.size)
    ranking = replace(ranking, order=_included_first(data, recipe, ranking.order), folds=())
    return Fit(candidates, data, recipe, ranking, choice)


def _settled(data: Dataset, recipe: Recipe) -> Recipe:
    """Fill in the defaults that depend on the table or the method."""
    return replace(
        recipe,
        positive=(recipe.positive or default_positive(data.classes)) if data.n_classes == 2 else None,
        classifier="lda" if recipe.portable else recipe.classifier,
        size=recipe.largest_size(data.n_classes) if recipe.panel else recipe.size,
        rank_folds=recipe.inner_folds,
    )


def _ranking(data: Dataset, recipe: Recipe) -> Ranking:
    if recipe.panel:
        return Ranking.from_order(
            data.features, complete_order(data.positions(recipe.panel), data.n_features)
        )
    return rank_features(data, recipe)


def _fold_rankings(data: Dataset, recipe: Recipe, ranking: Ranking) -> tuple[FoldRanking, ...]:
    """The method's own, or else a new ranking without each inner fold."""
    folds = ranking.folds or [
        FoldRanking(
            split, (ranking if recipe.panel else _ranking(data.rows(split.train), recipe.at(k))).order
        )
        for k, split in enumerate(
            stratified_splits(data.y, data.groups, recipe.inner_folds, recipe.seed_for("folds"))
        )
    ]
    return tuple(FoldRanking(split, _included_first(data, recipe, order)) for split, order in folds)


def _included_first(data: Dataset, recipe: Recipe, order: Ints) -> Ints:
    return led_by(data.positions(recipe.include), order) if recipe.include else order
