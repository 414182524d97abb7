"""The two functions of W. Winter's mSVM-RFE script for Orange, with its arguments and its files."""

import hashlib
import json
import math
import warnings
from dataclasses import replace
from itertools import count
from numbers import Integral
from pathlib import Path
from typing import Any, Literal

import numpy as np

from markersift.dataset import Dataset, default_positive
from markersift.errors import InputError, listing
from markersift.evaluation.sweep import SizeScore, sweep
from markersift.io import read
from markersift.ranking import FoldRanking
from markersift.recipe import Recipe
from markersift.selectors import svm_rfe
from markersift.tasks import Runner
from markersift.version import __version__
from markersift.workflow.prepare import prepare
from markersift.workflow.runner import LocalRunner


def mSVM_RFE(
    dataset: str | Path, folds: int | Literal["n"] = 10, *, jobs: int | None = None, overwrite: bool = False
) -> Path:
    """Rank every feature by multiple SVM-RFE, dropping one at a time.

    Parameters
    ----------
    dataset
        A table with a class, such as an Orange .tab file.
    folds
        External folds, or "n" for leave-one-out.
    jobs
        Threads. By default, one for each CPU.
    overwrite
        Replace a different earlier result. Otherwise it is kept under a numbered name, with a warning.

    Returns
    -------
    Path
        `<stem>_average_feature_rankings.json`, beside the data: `[[name, mean], ...]`, best first.
        The mean is of the place at which the feature was eliminated, so higher is better.
    """
    data, recipe = _load(dataset, folds, jobs)
    ranking = svm_rfe.rank(data, recipe, LocalRunner(jobs))
    orders = [fold.order.tolist() for fold in ranking.folds]
    _write(_beside(dataset, "fold_rankings"), json.dumps({_fingerprint(data, recipe): orders}))
    means = [[data.features[j], float(ranking.score[j])] for j in ranking.order]
    return _save(_beside(dataset, "average_feature_rankings"), means, overwrite)


def test_best_features(
    dataset: str | Path,
    rankjson: str | Path,
    maxfeatures: int,
    folds: int | Literal["n"] = 10,
    *,
    jobs: int | None = None,
    overwrite: bool = False,
) -> Path:
    """Cross-validate an RBF SVM on the top 1 to `maxfeatures` features.

    Each fold uses the ranking made without its held-out samples. `rankjson`, the file that `mSVM_RFE`
    wrote, supplies only the names under "Features". With `folds="n"` the AUC comes from 10 stratified
    folds, since it compares samples within a fold. The other parameters are those of `mSVM_RFE`.

    Returns
    -------
    Path
        `<stem>_performance_by_featureset.json`, beside the data, with the most accurate size first.
    """
    data, recipe = _load(dataset, folds, jobs)
    names = _ranked_names(Path(rankjson), data)
    if not isinstance(maxfeatures, Integral) or not 1 <= maxfeatures <= len(names):
        raise InputError(
            f"maxfeatures is {maxfeatures!r}, and {str(rankjson)!r} ranks {len(names)} features. "
            f"Give a whole number from 1 to {len(names)}."
        )
    run = LocalRunner(jobs)
    scores = _sweep(dataset, data, recipe, maxfeatures, run)
    if math.isnan(scores[0].auc) and (n_folds := min(svm_rfe.EXTERNAL_FOLDS, data.n_samples // 2)) > 1:
        stratified = _sweep(dataset, data, replace(recipe, rank_folds=n_folds), maxfeatures, run)
        scores = [score._replace(auc=other.auc) for score, other in zip(scores, stratified, strict=True)]
    scores.sort(key=lambda score: -round(score.accuracy.mean, 12))
    entries = [_entry(score, names) for score in scores]
    return _save(_beside(dataset, "performance_by_featureset"), entries, overwrite)


test_best_features.__test__ = False  # type: ignore[attr-defined]  # pytest would collect it by its name


def _load(dataset: str | Path, folds: int | str, jobs: int | None) -> tuple[Dataset, Recipe]:
    if not isinstance(dataset, str | Path):
        raise InputError("dataset must be a file's path, since the results are written beside it.")
    if folds != "n" and not (isinstance(folds, Integral) and int(folds) >= 2):
        raise InputError(f"folds is {folds!r}. Give a whole number of at least 2, or 'n' for leave-one-out.")
    if jobs is not None and not (isinstance(jobs, Integral) and jobs >= 1):
        raise InputError(f"jobs is {jobs!r}. Give a whole number of at least 1, or None for every CPU.")
    recipe = Recipe(method="svm-rfe", step=1, rank_folds="loo" if folds == "n" else int(folds))
    return prepare(read(dataset, need_classes=True), recipe), recipe


def _sweep(dataset: str | Path, data: Dataset, recipe: Recipe, max_size: int, run: Runner) -> list[SizeScore]:
    label = f"({recipe.rank_folds} folds)"
    folds = _saved_folds(dataset, data, recipe) or svm_rfe.rank(data, recipe, run, f"SVM-RFE {label}").folds
    positive = data.classes.index(default_positive(data.classes))
    return sweep(data, recipe, folds, max_size, positive, run, f"Size sweep {label}")


def _fingerprint(data: Dataset, recipe: Recipe) -> str:
    """Changes with anything that the folds or their rankings depend on."""
    digest = hashlib.sha256(repr((__version__, recipe, data.features.tolist())).encode())
    for values in (data.X, data.y, data.groups):
        digest.update(np.ascontiguousarray(values).data)
    return digest.hexdigest()


def _saved_folds(dataset: str | Path, data: Dataset, recipe: Recipe) -> tuple[FoldRanking, ...]:
    """The folds' rankings that `mSVM_RFE` left, if they are whole and of this data and partition."""
    splits = svm_rfe.external_splits(data, recipe)
    try:
        saved = json.loads(_beside(dataset, "fold_rankings").read_bytes())
        orders = np.array(saved[_fingerprint(data, recipe)], np.int64)
    except (OSError, ValueError, LookupError, TypeError, OverflowError):
        return ()
    whole = orders.ndim == 2 and np.array_equal(np.sort(orders), [np.arange(data.n_features)] * len(splits))
    return tuple(map(FoldRanking, splits, orders)) if whole else ()


def _ranked_names(path: Path, data: Dataset) -> list[str]:
    remedy = "Give the file that mSVM_RFE wrote for this table."
    try:
        names = [str(name) for name, _ in json.loads(path.read_bytes())]
    except OSError as error:
        raise InputError(f"{str(path)!r} cannot be read: {error.strerror}. {remedy}") from error
    except (ValueError, TypeError) as error:
        raise InputError(f"{str(path)!r} is not a JSON list of [name, mean] pairs. {remedy}") from error
    if unknown := [name for name, place in zip(names, data.positions(names), strict=True) if place < 0]:
        raise InputError(f"{str(path)!r} ranks {listing(unknown)}, which the table lacks. {remedy}")
    if not names or len(set(names)) < len(names):
        raise InputError(f"{str(path)!r} is empty or repeats a name. {remedy}")
    return names


def _entry(score: SizeScore, names: list[str]) -> list[Any]:
    def number(value: float) -> float | None:
        return None if math.isnan(value) else float(value)

    fields = {
        "CA": list(score.accuracy),
        "Brier": list(score.brier),
        "AUC": number(score.auc),
        "IS": number(score.information),
        "Sensitivity": number(score.sensitivity),
        "Specificity": number(score.specificity),
        "Precision": number(score.ppv),
        "PPV": number(score.ppv),
        "NPV": number(score.npv),
        "Features": names[: score.size],
    }
    return [score.size, [item for name, value in fields.items() for item in (f"{name}: ", value)]]


def _beside(dataset: str | Path, content: str) -> Path:
    path = Path(dataset)
    return path.with_name(f"{Path(path.name.removesuffix('.gz')).stem}_{content}.json")


def _save(path: Path, result: list[Any], overwrite: bool) -> Path:
    text = json.dumps(result, allow_nan=False)
    if not overwrite and path.is_file() and (earlier := path.read_bytes()) != text.encode():
        kept = next(name for n in count(1) if not (name := path.with_suffix(f".{n}.json")).exists())
        _write(kept, earlier)
        warnings.warn(
            f"{path.name} held a different result, which is now {kept.name}. "
            "Pass overwrite=True to discard earlier results.",
            stacklevel=3,
        )
    _write(path, text)
    return path


def _write(path: Path, content: str | bytes) -> None:
    """Write all or nothing."""
    partial = path.with_suffix(".partial")
    try:
        partial.write_bytes(content.encode() if isinstance(content, str) else content)
        partial.replace(path)
    except OSError as error:
        raise InputError(
            f"{str(path)!r} cannot be written: {error.strerror}. Copy the table to a writable folder."
        ) from error
