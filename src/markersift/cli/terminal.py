"""What the commands print."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

    from markersift.workflow.run import Run

_MOST_NAMES = 12
_LOG_SECONDS = 30


def note(message: str) -> None:
    print(message, file=sys.stderr)


@contextmanager
def listening() -> Iterator[dict[str, Any]]:
    """The callbacks for a run: bars on a terminal, and a line now and then in a log."""
    if not sys.stderr.isatty():
        yield {"progress": _ProgressLog(), "notify": note}
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    columns = "{task.description}", BarColumn(), MofNCompleteColumn(), TimeRemainingColumn(), "left"
    bars = Progress(*columns, console=Console(stderr=True), transient=True, speed_estimate_period=86_400)
    stages: dict[str, Any] = {}

    def advance(stage: str, done: int, total: int) -> None:
        if stage not in stages:
            stages[stage] = bars.add_task(stage, total=total, completed=done)
        bars.update(stages[stage], completed=done, visible=done < total)

    with bars:
        yield {"progress": advance, "notify": note}


class _ProgressLog:
    def __init__(self) -> None:
        self.printed = time.monotonic()
        self.starts: dict[str, tuple[float, int]] = {}

    def __call__(self, stage: str, done: int, total: int) -> None:
        now = time.monotonic()
        start, resumed = self.starts.setdefault(stage, (now, done))
        if done == resumed > 0:
            note(f"{stage}: resuming with {done} of {total} tasks done")
        elif done > resumed and now - self.printed > _LOG_SECONDS:
            self.printed = now
            note(
                f"{stage}: {done} of {total}, about {(now - start) / (done - resumed) * (total - done):.0f} s left"
            )


def _some(names: list[str]) -> str:
    return ", ".join(names[:_MOST_NAMES]) + (
        f" and {len(names) - _MOST_NAMES} more" if names[_MOST_NAMES:] else ""
    )


def interval(metric: dict[str, Any] | None) -> str:
    if not metric or metric["estimate"] is None:
        return "not defined"
    return "{estimate:.3f} ({low:.3f} to {high:.3f})".format(**metric)


def show_table(data: dict[str, Any], *, every_class: bool = False) -> None:
    print(
        f"Read {data['name']} ({data['format']}, samples in {data['samples_in']}): "
        f"{data['n_samples']} samples x {data['n_features']} features"
    )
    sizes = [f"{name} {size}" for name, size in data["classes"].items()]
    listed = ", ".join(sizes) if every_class else _some(sizes)
    print(
        f"Classes from {data['label']!r}: {listed}"
        if sizes
        else "No classes: name them with --label or --samples"
    )
    if data["group"]:
        print(f"Patients from {data['group']!r}: {data['n_patients']}")
    for finding in data["findings"]:
        print(f"{finding['level'].capitalize()}: {finding['message']}")


def _show_verdict(summary: dict[str, Any]) -> None:
    print(f"Verdict: {summary['verdict'] or 'none, since no cohort has two classes'}")
    for warning in summary["warnings"]:
        print(f"Warning: {warning['message']}")
    print()


def _show_metrics(metrics: dict[str, Any]) -> None:
    for name in ("balanced_accuracy", "accuracy", "auc", "sensitivity", "specificity", "mcc", "recall"):
        if name in metrics:
            print(f"  {name.replace('_', ' '):18} {interval(metrics[name])}")


def _show_literature(known: dict[str, Any] | None) -> None:
    if known:
        print(
            f"{known['source']} lists {known['n_overlap']} of {known['n_panel']} markers, where chance gives "
            f"{known['expected']:.1f} (p = {known['p']:.2g}){': ' if known['overlap'] else ''}{_some(known['overlap'])}"
        )


def show_validation(run: "Run", out: Path) -> None:
    summary = run.summary
    _show_verdict(summary)
    for cohort in summary["cohorts"]:
        show_table(cohort["data"])
        print(f"Markers found: {cohort['matched']} of {len(summary['panel'])}")
        print(f"Transfer: {cohort['transfer']}. {cohort['transfer_reason']}")
        _show_metrics(cohort["metrics"])
        print()
    if len(summary["cohorts"]) > 1:
        print("Pooled with random effects, with 95% intervals:")
        _show_metrics({name: own for name, own in summary["pooled"].items() if own["estimate"] is not None})
    if summary["positive"] is not None:
        print(f"Positive class: {summary['positive']}")
    _show_literature(summary["literature"])
    print(f"\nReport: {out / 'report.html'}")


def show_run(run: "Run", out: Path) -> None:
    summary = run.summary
    if "verdict" in summary:
        _show_verdict(summary)
    show_table(summary["data"])
    if summary.get("positive") is not None:
        print(f"Positive class: {summary['positive']}")
    print()
    if summary["command"] == "rank":
        print(f"Best by {summary['settings']['method']}: {_some(run.tables['ranking']['feature'].tolist())}")
        print(f"Ranking: {out / 'ranking.csv'}")
        return
    (_show_comparison if summary["command"] == "compare" else _show_panel)(run)
    print(f"\nReport: {out / 'report.html'}")


def _show_panel(run: "Run") -> None:
    summary = run.summary
    print(f"Panel of {len(summary['panel'])} ({summary['classifier']} classifier): {_some(summary['panel'])}")
    print("Cross-validated, with approximate 95% intervals:")
    _show_metrics(summary["metrics"])
    print(f"  {'stability':18} {summary['stability']:.2f}")
    if summary["permutation_p"] is not None:
        print(f"  {'permutation p':18} {summary['permutation_p']:.3f}")
    if summary["added_value"]:
        gain = interval(summary["added_value"]["balanced_accuracy_gain"])
        print(f"Balanced accuracy gained over --include alone: {gain}")
    _show_literature(summary.get("literature"))
    if summary["batch"]:
        print("Balanced accuracy by batch:")
        for row in run.tables["batches"].to_dict("records"):
            print(f"  {row['batch']}, trained on {row['trained_on']}: {row['balanced_accuracy']:.3f}")
    if "classifiers" in run.tables:
        table = run.tables["classifiers"].pivot_table("accuracy", "classifier", "features", sort=False)
        print(f"Accuracy of the eight classifiers:\n{table.rename_axis(index=None).round(3).to_string()}")


def _show_comparison(run: "Run") -> None:
    print(f"With {run.summary['size']} markers:\n  {'method':14} {'balanced accuracy':23} stability  CPU s")
    for name, own in run.summary["methods"].items():
        accuracy = interval(own["metrics"]["balanced_accuracy"])
        print(f"  {name:14} {accuracy}  {own['stability']:z9.2f} {own['seconds']:6.1f}")


def show_predictions(predictions: "pd.DataFrame", out: Path) -> None:
    calls = [f"{name} {count}" for name, count in predictions["predicted"].value_counts().items()]
    print(f"Scored {len(predictions)} samples: {_some(calls)}\nPredictions: {out}")
