"""What a run will cost, worked out before it starts."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import psutil

from markersift.dataset import Dataset
from markersift.errors import InputError
from markersift.evaluation.protocol import Protocol
from markersift.recipe import Recipe
from markersift.selectors.methods import load_method
from markersift.workflow.runner import allowed_cpus

LONG_SECONDS = 60
_GB = 1e9
_LIBRARIES = 0.3 * _GB


@dataclass(frozen=True)
class Budget:
    """A rough forecast: within a factor of about three on a recent x86 core."""

    seconds: float
    memory: float
    jobs: int
    savings: list[str]

    def __str__(self) -> str:
        time = f"{self.seconds / 60:.0f} min" if self.seconds < 5400 else f"{self.seconds / 3600:.1f} h"
        cheaper = f" Cheaper: {', '.join(self.savings)}." if self.savings else ""
        return f"Expect roughly {time} and {self.memory / _GB:.1f} GB with --jobs {self.jobs}.{cheaper}"


def available_memory() -> float:
    """What the machine has free, or less under a container's limit."""
    limit = Path("/sys/fs/cgroup/memory.max")
    allowed = limit.read_text().strip() if limit.is_file() else "max"
    left = np.inf if allowed == "max" else int(allowed) - psutil.Process().memory_info().rss
    return min(psutil.virtual_memory().available, left)


def plan(data: Dataset, recipes: list[Recipe], protocol: Protocol | None, jobs: int | None) -> Budget:
    """Take as many of `jobs`, or of the CPUs, as fit in memory, and refuse a run for which one does not."""
    hungriest = max(recipes, key=lambda recipe: _task_memory(data, recipe))
    task, free = _task_memory(data, hungriest), available_memory()
    if task > free:
        raise InputError(
            f"--method {hungriest.method} on {data.n_samples} samples x {data.n_features} features needs about "
            f"{task / _GB:.1f} GB for one task, and {free / _GB:.1f} GB are free. Use fewer samples or features, "
            "a machine with more memory, or --method auto with --classifier lda, which holds no Gram matrix."
        )
    if jobs is None:
        # On a large table `auto` takes seconds a fold, so more copies of the table would buy little.
        is_quick = (
            hungriest.method == "auto" and not hungriest.panel and not (protocol and protocol.permutations)
        )
        jobs = min(allowed_cpus(), max(2, int(2 * _GB / task))) if is_quick else allowed_cpus()
    fits = _number_of_fits(data, protocol)
    jobs = int(min(jobs, free // task, fits if protocol else jobs))
    seconds = fits * sum(_fit_seconds(data, recipe, protocol) for recipe in recipes)
    return Budget(
        seconds / jobs, _LIBRARIES + data.X.nbytes + jobs * task, jobs, _savings(data, recipes, protocol)
    )


def _number_of_fits(data: Dataset, protocol: Protocol | None) -> int:
    if protocol is None:
        return 1
    n_batches = 0 if data.batches is None else len(set(data.batches))
    folds = {"loo": len(np.unique(data.groups)), "batch": n_batches}.get(str(protocol.folds)) or int(
        protocol.folds
    )
    return 1 + folds * (protocol.repeats_on(data) + protocol.permutations) + 2 * n_batches


def _task_memory(data: Dataset, recipe: Recipe) -> float:
    n, matrix = data.n_samples, data.X.nbytes
    if recipe.method == "svm-rfe" and not recipe.panel:
        return 2 * matrix + load_method("svm-rfe").memory_needed(n, data.n_classes)
    may_use_rbf = recipe.classifier == "rbf" or (recipe.classifier, recipe.method) == ("auto", "auto")
    gram = 12 * float(np.sort(data.class_sizes)[-2:].sum()) ** 2
    if recipe.panel or recipe.method in ("ensemble", "refs"):
        return 2.5 * matrix + 8 * n**2
    return {"auto": 0.9, "lasso": 5}.get(recipe.method, 3) * matrix + may_use_rbf * gram


def _fit_seconds(data: Dataset, recipe: Recipe, protocol: Protocol | None) -> float:
    """CPU time of one fit. The constants come from `benchmarks/interfaces.py`."""
    n, p, K = data.n_samples, data.n_features, data.n_classes
    cells, extra_classes = n * p * 1e-6, K - 2
    # Each class has its own boosted trees, which in a tall table are cheap beside the rest.
    voting = 8 * cells * (1 + 0.7 * extra_classes * min(1, 300 / n)) * recipe.trees / 300
    if recipe.panel:
        share = len(recipe.panel) / p + (not (protocol and protocol.skip_all_features))
        return 0.02 * cells + share * voting / 10
    if recipe.method in ("ensemble", "refs"):
        return voting * (1 if recipe.method == "ensemble" else 10 if protocol else 5)
    if recipe.method == "svm-rfe":
        steps = p / recipe.step if recipe.step and recipe.step >= 1 else 100
        folds = n if recipe.rank_folds == "loo" else int(recipe.rank_folds or (3 if protocol else 10))
        return folds * (steps * 8e-8 * n**2 * (1 + K**2 / 25) / (5 if recipe.cost else 1) + 0.1 * cells)
    if recipe.method == "auto":
        return 0.025 + 0.02 * cells + extra_classes * (0.012 + 1e-5 * n)
    rates = {"lasso": 1, "elastic-net": 4, "rfe": 0.25, "random-forest": 1}
    inner = 3 if protocol and recipe.calibrate else 1
    return inner * cells * rates.get(recipe.method, 0.05) * (1 + extra_classes / 7) + 0.02


def _savings(data: Dataset, recipes: list[Recipe], protocol: Protocol | None) -> list[str]:
    methods, recipe = {recipe.method for recipe in recipes}, recipes[0]
    trees = bool(methods & {"ensemble", "refs", "random-forest"} or recipe.panel)
    offers = {
        "--repeats 1": protocol and protocol.repeats_on(data) > 1,
        "--folds 3": protocol and protocol.folds not in (2, 3, "batch"),
        "--permutations 19": protocol and protocol.permutations > 19,
        "--skip-all-features": protocol and recipe.panel and not protocol.skip_all_features,
        "--trees 100": trees and recipe.trees > 100,
        "--cost 1": "svm-rfe" in methods and not recipe.cost,
        "--halve-above 100": "svm-rfe" in methods and not recipe.halve_above,
        "--method auto": methods != {"auto"} and not recipe.panel,
    }
    return [option for option, applies in offers.items() if applies]
