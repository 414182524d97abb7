"""The field's usual methods, as thin calls to scikit-learn. Each orders the columns of a z-scored matrix."""

import warnings

import numpy as np
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_selection import f_classif
from sklearn.linear_model import LogisticRegression

from markersift.arrays import Floats, Ints
from markersift.dataset import Dataset
from markersift.preprocess import complete_order, fit_preprocessor
from markersift.ranking import Ranking
from markersift.recipe import Recipe
from markersift.stats.probabilities import balancing_weights
from markersift.tasks import Runner, run_serially

_PATH_STEP = 1.3
_PATH_LENGTH = 30
_BLOCK_VALUES = 2**20


def f_statistics(Z: Floats, y: Ints) -> Floats:
    # f_classif copies its table several times over, so it gets a block at a time.
    blocks = np.array_split(Z, min(Z.size // _BLOCK_VALUES + 1, Z.shape[1]), axis=1)
    with np.errstate(divide="ignore", invalid="ignore"):
        statistics = np.nan_to_num(np.concatenate([f_classif(block, y)[0] for block in blocks]), posinf=1e12)
    # Rounding can make a variance of 0 within classes slightly negative.
    return np.where(statistics < -1e6, 1e12, statistics)


def f_test(Z: Floats, y: Ints, depth: int, recipe: Recipe) -> Ints:
    return np.argsort(-f_statistics(Z, y), kind="stable")


def lasso(Z: Floats, y: Ints, depth: int, recipe: Recipe) -> Ints:
    """The order of entry on the path of L1 logistic regression."""
    model = LogisticRegression(l1_ratio=1, solver="liblinear", random_state=recipe.seed_for("lasso"))
    return _order_of_entry(Z, y, depth, model)


def elastic_net(Z: Floats, y: Ints, depth: int, recipe: Recipe) -> Ints:
    """The order of entry on the path of logistic regression with equal L1 and L2 penalties."""
    seed = recipe.seed_for("elastic-net")
    model = LogisticRegression(l1_ratio=0.5, solver="saga", tol=1e-3, warm_start=True, random_state=seed)
    return _order_of_entry(Z, y, depth, model)


def _order_of_entry(Z: Floats, y: Ints, depth: int, model: LogisticRegression) -> Ints:
    """Relax the penalty until `depth` features have entered. Those that never do follow by F.

    Each class has its own model against the rest. In one joint model, the smallest class's markers crowd
    out all others.
    """
    classes = np.unique(y)
    members = y == classes[:, None]
    residuals = (members - 1 / len(classes)) * len(y) * balancing_weights(y)
    first_cost = model.l1_ratio / max(np.abs(residuals @ Z).max(), 1e-12)
    problems = [
        (clone(model).set_params(class_weight="balanced"), own) for own in members[len(classes) == 2 :]
    ]
    entered: dict[int, None] = {}
    for step in range(-2, _PATH_LENGTH):
        cost = first_cost * _PATH_STEP**step
        strength = np.sum(
            [np.abs(each.set_params(C=cost).fit(Z, own).coef_[0]) for each, own in problems], axis=0
        )
        entered |= dict.fromkeys(np.argsort(-strength, kind="stable")[: np.count_nonzero(strength)].tolist())
        if len(entered) >= depth:
            break
    entered |= dict.fromkeys(np.argsort(-f_statistics(Z, y), kind="stable").tolist())
    return np.array(list(entered))


def rfe(Z: Floats, y: Ints, depth: int, recipe: Recipe) -> Ints:
    """Recursive elimination by logistic regression, a fifth of those left at a time."""
    model = LogisticRegression(class_weight="balanced")
    left, dropped = np.arange(Z.shape[1]), []
    while len(left) > 1:
        strength = np.square(model.fit(Z[:, left], y).coef_).sum(axis=0)
        left = left[np.argsort(-strength, kind="stable")]
        keep = len(left) * 4 // 5
        dropped.append(left[keep:])
        left = left[:keep]
    return np.concatenate([left, *dropped[::-1]])


def random_forest(Z: Floats, y: Ints, depth: int, recipe: Recipe) -> Ints:
    forest = RandomForestClassifier(
        recipe.trees, class_weight="balanced", random_state=recipe.seed_for("forest")
    )
    return np.argsort(-forest.fit(Z, y).feature_importances_, kind="stable")


def mrmr(Z: Floats, y: Ints, depth: int, recipe: Recipe) -> Ints:
    """F over the mean absolute correlation with those already chosen (Ding and Peng 2005)."""
    relevance = f_statistics(Z, y)
    redundancy = np.zeros(Z.shape[1])
    chosen = [int(relevance.argmax())]
    while len(chosen) < min(depth, Z.shape[1]):
        redundancy += np.maximum(np.abs(Z[:, chosen[-1]] @ Z) / len(Z), 1e-3)
        quotient = relevance / redundancy
        quotient[chosen] = -np.inf
        chosen.append(int(quotient.argmax()))
    relevance[chosen] = -np.inf
    return np.concatenate([chosen, np.argsort(-relevance, kind="stable")[: -len(chosen)]])


ORDERINGS = {
    "f-test": f_test,
    "lasso": lasso,
    "elastic-net": elastic_net,
    "rfe": rfe,
    "random-forest": random_forest,
    "mrmr": mrmr,
}


def rank(data: Dataset, recipe: Recipe, run: Runner = run_serially) -> Ranking:
    """Order the features by `recipe.method`, fitted once on all samples."""
    return run(recipe.method, _rank_once, (data, recipe), [None])[0]


def _rank_once(shared: tuple[Dataset, Recipe], _: None) -> Ranking:
    data, recipe = shared
    preprocessor, Z = fit_preprocessor(data.X, recipe.log)
    # The libraries' iteration limits are part of these methods as people run them. The filter is left in
    # place because restoring it is not safe among threads.
    warnings.filterwarnings("ignore", category=ConvergenceWarning, module=r"sklearn\.(linear_model|svm)")
    order = ORDERINGS[recipe.method](Z, data.y, recipe.largest_size(data.n_classes), recipe)
    return Ranking.from_order(data.features, complete_order(preprocessor.kept[order], data.n_features))
