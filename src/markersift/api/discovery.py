"""The commands that learn from a labelled table."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from importlib.resources import as_file, files
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from markersift import io
from markersift.api.execution import Job, Listener, execute
from markersift.api.options import command_line, group_of, require_known
from markersift.dataset import Dataset
from markersift.errors import InputError
from markersift.evaluation.protocol import Protocol
from markersift.fitting.cohorts import CohortScale
from markersift.io.audit import audit
from markersift.recipe import Modelling, Recipe, Selection, Sizing
from markersift.report.result import Result
from markersift.tasks import Runner
from markersift.validation.aliases import Aliases, read_aliases
from markersift.validation.literature import Literature
from markersift.validation.matching import abundance_of
from markersift.validation.options import Knowledge, Target
from markersift.validation.platform import on_platform
from markersift.workflow import compare as comparison
from markersift.workflow import discover as discovery
from markersift.workflow import rank as ranking
from markersift.workflow.budget import plan
from markersift.workflow.cohorts import (
    are_cohorts,
    can_leave_each_out,
    harmonise,
    under_names_of,
    with_files_as_batches,
)
from markersift.workflow.compute import Compute
from markersift.workflow.finish import offered, with_literature, with_profile
from markersift.workflow.folder import run_key
from markersift.workflow.prepare import prepare, require_folds, settle
from markersift.workflow.run import Run

_RECIPE = (Selection, Sizing, Modelling)
_EVERYWHERE = (io.ReadOptions, Compute, Listener)
_LOCKING = (*_RECIPE, Protocol, Target, Knowledge)


def discover(table: Any, y: Any = None, *, out: str | Path | None = None, **options: Any) -> Result:
    """Select a panel, estimate its accuracy on new patients, and lock a model.

    Parameters
    ----------
    table
        A file, a folder, a list of them, a DataFrame, an array, an AnnData or a `Dataset`.
    y
        The classes, if the table does not hold them.
    out
        A folder for the results and the report. With one, an interrupted run can be resumed.
    **options
        The options of `markersift discover`, such as `method="svm-rfe"` or `max_size=10`, and the
        callbacks `progress(stage, done, total)` and `notify(message)`.
    """
    require_known(options, *_EVERYWHERE, *_LOCKING)
    return Result.of_run(_discover("discover", table, y, group_of(Recipe, options), out, options))


def evaluate(
    table: Any, panel: Any, y: Any = None, *, out: str | Path | None = None, **options: Any
) -> Result:
    """Cross-validate a given panel beside all features, and lock a model on it.

    `panel` is a file of names or a list of them. The other arguments are those of `discover`.
    """
    require_known(options, *_EVERYWHERE, *_LOCKING)
    is_file = isinstance(panel, str | os.PathLike)
    names = tuple(dict.fromkeys(io.read_names(panel) if is_file else map(str, panel)))
    if not names:
        raise InputError("--panel lists no features. Give one name a line.")
    recipe = group_of(Recipe, options)
    recipe = replace(recipe, panel=names[: recipe.size or recipe.max_size], size=None, max_size=None)
    return Result.of_run(
        _discover("evaluate", table, y, recipe, out, options, panel=panel if is_file else "PANEL")
    )


def demo(out: str | Path | None = None, **options: Any) -> Result:
    """Run `discover` on the bundled leukaemia data of Golub et al. (1999)."""
    with as_file(files("markersift") / "data" / "golub.csv.gz") as table:
        return discover(table, out=out, **{"positive": "AML", "max_size": 10} | options)


def rank(
    table: Any,
    y: Any = None,
    *,
    folds: int | Literal["loo"] | None = None,
    max_size: int | None = None,
    out: str | Path | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Rank every feature, with no claim of accuracy.

    `folds` is the method's own, and `max_size` is how far a stepwise method goes before it orders the rest
    one by one. The other arguments are those of `discover`.
    """
    return rank_run(table, y, out, options, folds=folds, max_size=max_size).tables["ranking"]


def rank_run(
    table: Any, y: Any, out: str | Path | None, options: dict[str, Any], *, folds: Any, max_size: int | None
) -> Run:
    """`rank` with its summary."""
    require_known(options, *_EVERYWHERE, Selection)
    Protocol(folds=5 if folds is None else folds)
    data, recipe = _prepared(
        _read(table, y, options), group_of(Recipe, options | {"rank_folds": folds, "max_size": max_size})
    )
    job = Job(
        work=lambda run: ranking.rank(data, recipe, run),
        key=lambda: run_key([data], "rank", recipe),
        command_line=_command_line("rank", table, options, Selection, folds=folds, max_size=max_size),
        plan=lambda jobs: plan(data, [recipe], None, jobs),
    )
    return _execute(job, out, options)


def compare(
    table: Any, y: Any = None, *, methods: Sequence[str] = (), out: str | Path | None = None, **options: Any
) -> Result:
    """Evaluate several methods on the same folds, at `size` markers (10) and along the curve."""
    require_known(options, *_EVERYWHERE, *_RECIPE, Protocol)
    methods = [methods] if isinstance(methods, str) else list(methods)
    methods += [options["method"]] if options.get("method", "auto") != "auto" else []
    names = dict.fromkeys(name for name in methods or comparison.DEFAULT_METHODS if name != "random")
    protocol, recipe = group_of(Protocol, options), group_of(Recipe, options | {"calibrate": False})
    recipes = [replace(recipe, method=name) for name in names] or [recipe]  # type: ignore[arg-type]
    if protocol.permutations or protocol.folds == "loo":
        raise InputError("`compare` takes neither --permutations nor --folds loo. Use them with `discover`.")
    data, recipe = _prepared(_read(table, y, options), recipe)
    require_folds(data, recipe, protocol)
    offered = data.n_features - len({*recipe.exclude, *recipe.reference})
    size = recipe.size or max(
        min(comparison.DEFAULT_SIZE, recipe.max_size or offered, offered), len(recipe.include)
    )
    recipes = [replace(recipe, method=each.method, size=size) for each in recipes]
    job = Job(
        work=lambda run: comparison.compare(data, recipes, protocol, run),
        key=lambda: run_key([data], "compare", recipes, protocol),
        command_line=_command_line("compare", table, options, *_RECIPE, Protocol, methods=list(names)),
        plan=lambda jobs: plan(data, recipes, protocol, jobs),
    )
    return Result.of_run(_execute(job, out, options))


def _discover(
    command: str,
    table: Any,
    y: Any,
    recipe: Recipe,
    out: str | Path | None,
    options: dict[str, Any],
    **more: Any,
) -> Run:
    knowledge, platform = group_of(Knowledge, options), group_of(Target, options).platform
    aliases, literature = read_aliases(knowledge.aliases), None
    raw = _read(table, y, options, aliases)
    raw, recipe = _prepared(with_files_as_batches(raw) if are_cohorts(raw) else raw, recipe)
    if platform:
        raw, recipe = on_platform(raw, recipe, platform, aliases)
    if knowledge.evidence:
        own = offered(raw, recipe)
        literature = Literature.read(knowledge.evidence, own.features.tolist(), abundance_of(own), aliases)
    data, recipe, protocol, scale = _across_cohorts(raw, recipe, options)

    def work(runner: Runner) -> Run:
        run = discovery.discover(data, recipe, protocol, runner)
        assert run.signature is not None
        signature = with_profile(run.signature, raw, data, recipe, scale)
        return with_literature(replace(run, signature=signature), literature, signature, signature.panel)

    job = Job(
        work=work,
        key=lambda: run_key([data], command, recipe, protocol, literature and literature.key),
        command_line=_command_line(command, table, options, *_LOCKING, **more),
        plan=lambda jobs: plan(data, [recipe], protocol, jobs),
    )
    return _execute(job, out, options)


def _read(table: Any, y: Any, options: dict[str, Any], aliases: Aliases | None = None) -> Dataset:
    rename = partial(under_names_of, aliases=aliases or {})
    return io.read(table, group_of(io.ReadOptions, options), y=y, need_classes=True, rename=rename)


def _prepared(data: Dataset, recipe: Recipe) -> tuple[Dataset, Recipe]:
    data, recipe = settle(data.noting(*audit(data)), recipe)
    return prepare(data, recipe), recipe


def _across_cohorts(
    data: Dataset, recipe: Recipe, options: dict[str, Any]
) -> tuple[Dataset, Recipe, Protocol, CohortScale | None]:
    protocol, scale = group_of(Protocol, options), None
    if are_cohorts(data):
        if options.get("folds") is None and can_leave_each_out(data):
            protocol = replace(protocol, folds="batch")
        data, recipe, scale = harmonise(data, recipe, protocol)
    require_folds(data, recipe, protocol)
    return data, recipe, protocol, scale


def _command_line(command: str, table: Any, options: dict[str, Any], *groups: Any, **more: Any) -> str:
    if options.get("folds") == Protocol.folds and isinstance(table, list):
        more["folds"] = Protocol.folds  # Several cohorts have another default.
    return command_line(
        command, table, *(group_of(each, options) for each in (io.ReadOptions, *groups)), **more
    )


def _execute(job: Job, out: str | Path | None, options: dict[str, Any]) -> Run:
    return execute(job, out, group_of(Compute, options), group_of(Listener, options))
