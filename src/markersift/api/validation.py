"""A locked signature on other cohorts."""

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from markersift import io
from markersift.api.execution import Job, Listener, execute
from markersift.api.options import command_line, group_of, require_known
from markersift.dataset import Dataset
from markersift.errors import InputError, flag
from markersift.io.audit import audit
from markersift.io.files import stem
from markersift.io.names import as_names, with_suffixes
from markersift.report.result import Result
from markersift.signature.locked import Signature
from markersift.tasks import Runner
from markersift.validation.aliases import Aliases, read_aliases
from markersift.validation.classes import class_codes
from markersift.validation.cohort import Validation
from markersift.validation.literature import Literature
from markersift.validation.matching import abundance_of
from markersift.validation.options import CohortOptions, Knowledge
from markersift.validation.sharing import TRAINING
from markersift.workflow import validate as validation
from markersift.workflow.compute import Compute
from markersift.workflow.finish import with_literature
from markersift.workflow.folder import run_key
from markersift.workflow.run import Run


def validate(
    signature: Signature | Run | str | Path, cohorts: Any, *, out: str | Path | None = None, **options: Any
) -> Result:
    """Score a locked signature on other cohorts, and pool the evidence.

    Parameters
    ----------
    signature
        A `Signature`, its file, its run's folder, or the result of `discover`.
    cohorts
        Anything that `read` takes; a list of them, one for each cohort; or a dict of them by name.
    out
        A folder for the results and the report.
    **options
        The options of `markersift validate`. `map` may be a dict, with None for a class that is not scored.
    """
    require_known(options, io.ReadOptions, CohortOptions, Knowledge, Compute, Listener)
    if isinstance(options.get("map"), Mapping):
        options["map"] = [f"{old}={'' if new is None else new}" for old, new in options["map"].items()]
    reading, handling = group_of(io.ReadOptions, options), group_of(CohortOptions, options)
    knowledge = group_of(Knowledge, options)
    model, training_ids = Signature.of(getattr(signature, "signature", signature)), _training_ids(signature)
    sources = _named(cohorts)
    tables = _read_each(sources, reading, handling, model)
    codes, aliases = class_codes(tables, model.classes, handling.map), read_aliases(knowledge.aliases)
    results = {
        name: Validation.of(model, data, codes[name], aliases, handling.transfer)
        for name, data in tables.items()
    }
    literature, names = _literature(model, list(results.values()), knowledge.evidence, aliases)
    settings = {"transfer": handling.transfer, "map": handling.map} | {
        name: path and Path(path).name for name, path in asdict(knowledge).items()
    }

    def work(_: Runner) -> Run:
        return with_literature(
            validation.validate(model, results, training_ids, settings), literature, model, names
        )

    known = model.model_dump_json(), list(tables), aliases, literature and literature.key, training_ids
    files = [source if isinstance(source, str | os.PathLike) else "COHORT" for source in sources.values()]
    first = signature if isinstance(signature, str | os.PathLike) else "signature.json"
    job = Job(
        work=work,
        key=lambda: run_key(list(tables.values()), "validate", handling, known),
        command_line=command_line("validate", [first, *files], reading, handling, knowledge),
    )
    return Result.of_run(execute(job, out, group_of(Compute, options), group_of(Listener, options)))


def _named(cohorts: Any) -> dict[str, Any]:
    if isinstance(cohorts, Mapping):
        names, sources = list(map(str, cohorts)), list(cohorts.values())
    else:
        sources = list(cohorts) if isinstance(cohorts, list | tuple) else [cohorts]
        names = [
            stem(Path(source)) if isinstance(source, str | os.PathLike) else f"cohort {k}"
            for k, source in enumerate(sources, 1)
        ]
    if not sources:
        raise InputError("No cohort was given. Name at least one table.")
    paths = [Path(source).resolve() for source in sources if isinstance(source, str | os.PathLike)]
    if len(set(paths)) < len(paths):
        raise InputError(
            "The same file is given twice, and would count twice in the pool. Name each cohort once."
        )
    return dict(zip(with_suffixes(as_names([TRAINING, *names]))[1:], sources, strict=True))


def _read_each(
    sources: dict[str, Any], reading: io.ReadOptions, handling: CohortOptions, signature: Signature
) -> dict[str, Dataset]:
    each = {"samples": handling.cohort_samples, "label": handling.cohort_labels}
    for option in ("cohort_samples", "cohort_labels"):
        if len(getattr(handling, option)) not in (0, len(sources)):
            raise InputError(
                f"{flag(option)} has {len(getattr(handling, option))} entries for {len(sources)} cohorts. Give one "
                "for each, in their order, with none where a cohort needs none."
            )
    tables = {}
    for k, (name, source) in enumerate(sources.items()):
        own: dict[str, Any] = {
            option: given[k] for option, given in each.items() if given and given[k] != "none"
        }
        data = io.read(source, replace(reading, **own), need_classes=True, expected=signature.inputs)
        if not isinstance(source, str | os.PathLike):
            data = replace(data, origin=replace(data.origin, name=name))
        tables[name] = data.noting(*audit(data))
    return tables


def _training_ids(signature: Any) -> list[str]:
    """A signature holds no ids, but the run that made it does."""
    if isinstance(signature, Run) and "predictions" in signature.tables:
        return signature.tables["predictions"]["sample"].unique().tolist()
    if isinstance(signature, str | os.PathLike):
        folder = Path(signature) if Path(signature).is_dir() else Path(signature).parent
        # Without the run's summary, a predictions.csv beside the signature could be anyone's.
        if (folder / "summary.json").is_file() and (folder / "signature.json").is_file():
            with suppress(OSError, ValueError):
                table = pd.read_csv(folder / "predictions.csv", usecols=["sample", "fold"], dtype=str)
                return table["sample"].dropna().unique().tolist()
    return []


def _literature(
    signature: Signature, results: list[Validation], path: str | None, aliases: Aliases
) -> tuple[Literature | None, list[str]]:
    """Matched to the widest cohort, since a signature does not list all that its training table measured."""
    if path is None:
        return None, []
    widest = max(results, key=lambda result: result.data.n_features)
    features = signature.with_covariates(widest.data).features
    matches = [widest.aligned.matches[name] for name in signature.panel]
    names = [features[match.columns[0]] if match.columns else match.feature for match in matches]
    lacking = [match.feature for match in matches if not match.columns]
    abundance = np.pad(abundance_of(widest.data), (0, len(lacking)), "minimum")
    return Literature.read(path, [*widest.data.features, *lacking], abundance, aliases), names
