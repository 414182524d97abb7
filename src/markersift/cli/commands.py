"""The commands and their options. Each imports what it needs only when it runs."""

import json
import re
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, TypeAlias

from cyclopts import App, Group, Parameter

import markersift
from markersift.cli import terminal
from markersift.evaluation.protocol import Protocol
from markersift.io.options import ReadOptions
from markersift.recipe import Modelling, Selection, Sizing
from markersift.validation.options import CohortOptions, Knowledge, Target
from markersift.workflow.compute import Compute

app = App(
    name="markersift",
    help="Biomarker discovery: small panels, honest accuracy, locked models.",
    help_epilogue="Every command also takes --config FILE, with its options in TOML.",
    version=markersift.__version__,
    default_parameter=Parameter(negative=(), show_default=False),
    result_action="return_none",
    suppress_keyboard_interrupt=False,
)


_FOLDS = Parameter(
    help='Outer folds: a number (5), "loo" to leave one patient out, or "batch" to leave one batch out, '
    "which is the default for several cohorts."
)


@dataclass(frozen=True, kw_only=True)
class _OpenProtocol(Protocol):
    """Leaves the folds unset unless they are given, since several cohorts have another default."""

    folds: Annotated[int | Literal["loo", "batch"] | None, _FOLDS] = None  # type: ignore[assignment]


def _options(title: str) -> Parameter:
    return Parameter(name="*", group=Group.create_ordered(title))


Reading: TypeAlias = Annotated[ReadOptions | None, _options("Reading the table")]
Selecting: TypeAlias = Annotated[Selection | None, _options("Selection")]
Panel: TypeAlias = Annotated[Sizing | None, _options("Panel")]
Model: TypeAlias = Annotated[Modelling | None, _options("Model")]
Evaluating: TypeAlias = Annotated[_OpenProtocol | None, _options("Evaluation")]
Cohorts: TypeAlias = Annotated[CohortOptions | None, _options("Cohorts")]
_ELSEWHERE = _options("Other platforms and known markers")
Aiming: TypeAlias = Annotated[Target | None, _ELSEWHERE]
Knowing: TypeAlias = Annotated[Knowledge | None, _ELSEWHERE]
Computing: TypeAlias = Annotated[Compute | None, _options("Computing")]
Tables: TypeAlias = Annotated[
    list[Path], Parameter(help="A file or folder of measurements, or several to stack.")
]
Folder: TypeAlias = Annotated[Path, Parameter(help="Folder for the results.")]
SignatureFile: TypeAlias = Annotated[Path, Parameter(help="A signature.json, or the folder that holds it.")]


def _listed(words: tuple[str, ...]) -> tuple[str, ...]:
    r"""A list is given by repeating its option, or with commas; `\,` is a comma within a name."""
    return tuple(item.replace(r"\,", ",").strip() for word in words for item in re.split(r"(?<!\\),", word))


def _keywords(*groups: Any) -> dict[str, Any]:
    given = {name: value for group in groups if group for name, value in asdict(group).items()}
    return {name: _listed(value) if isinstance(value, tuple) else value for name, value in given.items()}


def _one_or_many(tables: list[Path]) -> Path | list[Path]:
    return tables[0] if len(tables) == 1 else tables


@app.command(sort_key=0)
def demo(*, out: Folder = Path("markersift-demo"), computing: Computing = None) -> None:
    """Run discover on the bundled leukaemia data."""
    with terminal.listening() as callbacks:
        result = markersift.demo(out, **_keywords(computing), **callbacks)
    terminal.show_run(result, out)


@app.command(sort_key=1)
def discover(
    table: Tables,
    *,
    out: Folder,
    reading: Reading = None,
    selecting: Selecting = None,
    sizing: Panel = None,
    model: Model = None,
    evaluating: Evaluating = None,
    target: Aiming = None,
    knowledge: Knowing = None,
    computing: Computing = None,
) -> None:
    """Select a panel, estimate its accuracy on new patients, and lock a model."""
    options = _keywords(reading, selecting, sizing, model, evaluating, target, knowledge, computing)
    with terminal.listening() as callbacks:
        result = markersift.discover(_one_or_many(table), out=out, **options, **callbacks)
    terminal.show_run(result, out)


@app.command(sort_key=2)
def rank(
    table: Tables,
    *,
    out: Folder,
    folds: Annotated[int | Literal["loo"] | None, Parameter(help="The method's own folds.")] = None,
    max_size: Annotated[
        int | None,
        Parameter(
            help="auto, lasso, elastic-net, mrmr: features to choose stepwise. 30, or four a class up to 100."
        ),
    ] = None,
    reading: Reading = None,
    selecting: Selecting = None,
    computing: Computing = None,
) -> None:
    """Rank every feature, with no claim of accuracy."""
    from markersift.api.discovery import rank_run

    with terminal.listening() as callbacks:
        options = _keywords(reading, selecting, computing) | callbacks
        run = rank_run(_one_or_many(table), None, out, options, folds=folds, max_size=max_size)
    terminal.show_run(run, out)


@app.command(sort_key=3)
def evaluate(
    table: Tables,
    *,
    panel: Annotated[Path, Parameter(help="File of feature names, best first. --size takes the first few.")],
    out: Folder,
    reading: Reading = None,
    selecting: Selecting = None,
    sizing: Panel = None,
    model: Model = None,
    evaluating: Evaluating = None,
    target: Aiming = None,
    knowledge: Knowing = None,
    computing: Computing = None,
) -> None:
    """Cross-validate a given panel beside all features, and lock a model on it."""
    options = _keywords(reading, selecting, sizing, model, evaluating, target, knowledge, computing)
    with terminal.listening() as callbacks:
        result = markersift.evaluate(_one_or_many(table), panel, out=out, **options, **callbacks)
    terminal.show_run(result, out)


@app.command(sort_key=4)
def compare(
    table: Tables,
    *,
    out: Folder,
    methods: Annotated[
        tuple[str, ...],
        Parameter(help="Methods to compare. By default, all but ensemble, refs and elastic-net."),
    ] = (),
    reading: Reading = None,
    selecting: Selecting = None,
    sizing: Panel = None,
    model: Model = None,
    evaluating: Evaluating = None,
    computing: Computing = None,
) -> None:
    """Evaluate several methods on the same folds."""
    options = _keywords(reading, selecting, sizing, model, evaluating, computing)
    with terminal.listening() as callbacks:
        result = markersift.compare(
            _one_or_many(table), methods=_listed(methods), out=out, **options, **callbacks
        )
    terminal.show_run(result, out)


@app.command(sort_key=5)
def predict(
    signature: SignatureFile,
    table: Tables,
    *,
    out: Annotated[Path, Parameter(help="CSV file for the predictions.")],
    overwrite: Annotated[bool, Parameter(help="Replace an earlier file at --out.")] = False,
    adapt: Annotated[
        bool,
        Parameter(help="Match names and scale as validate does. A call then depends on the other rows."),
    ] = False,
    transfer: Annotated[
        Literal["auto", "none", "rescale", "standardise"], Parameter(help="The route that --adapt takes.")
    ] = "auto",
    aliases: Annotated[Path | None, Parameter(help="Other names for features, as for validate.")] = None,
    reading: Reading = None,
) -> None:
    """Score new samples with a locked signature."""
    predictions = markersift.predict(
        signature,
        _one_or_many(table),
        out=out,
        overwrite=overwrite,
        adapt=adapt,
        transfer=transfer,
        aliases=aliases,
        notify=terminal.note,
        **_keywords(reading),
    )
    terminal.show_predictions(predictions, out)


@app.command(sort_key=6)
def validate(
    signature: SignatureFile,
    cohort: Annotated[list[Path], Parameter(help="A file or folder for each cohort.")],
    *,
    out: Folder,
    reading: Reading = None,
    handling: Cohorts = None,
    knowledge: Knowing = None,
    computing: Computing = None,
) -> None:
    """Score a locked signature on other cohorts, and pool the evidence."""
    options = _keywords(reading, handling, knowledge, computing)
    with terminal.listening() as callbacks:
        result = markersift.validate(signature, cohort, out=out, **options, **callbacks)
    terminal.show_validation(result, out)


@app.command(sort_key=7)
def inspect(
    table: Tables,
    *,
    as_json: Annotated[bool, Parameter(name="--json", help="Print JSON.")] = False,
    reading: Reading = None,
) -> None:
    """Show how a table is read, and audit it."""
    description = markersift.inspect(_one_or_many(table), **_keywords(reading))
    if as_json:
        print(json.dumps(description, indent=1))
    else:
        terminal.show_table(description, every_class=True)


@app.command(sort_key=8)
def report(folder: Annotated[Path, Parameter(help="The --out folder of a finished run.")]) -> None:
    """Draw a run's report again, without recomputing."""
    markersift.redraw(folder)
    print(f"Report: {folder / 'report.html'}")
