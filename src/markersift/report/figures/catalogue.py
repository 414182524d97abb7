"""Which figures a run has, by the names of their files."""

from markersift.report.figures import accuracy, forests, markers, samples
from markersift.report.figures.chart import Chart
from markersift.report.wording import METRICS
from markersift.workflow.run import Run


def charts_of(run: Run) -> dict[str, Chart]:
    command = run.summary["command"]
    if command == "compare":
        return {
            "forest": forests.methods(run),
            "curve": accuracy.method_curves(run),
            "overlap": markers.overlap(run),
        }
    own = _of_validation(run) if command == "validate" else _of_discovery(run) if _has(run, "curve") else {}
    optional = {"roc": accuracy.roc, "calibration": accuracy.calibration, "confusion": accuracy.confusion}
    own |= {name: chart(run) for name, chart in optional.items() if _has(run, name)}
    return own | (_of_samples(run) if _has(run, "samples") else {})


def _has(run: Run, table: str) -> bool:
    return len(run.tables.get(table, ())) > 0


def _of_discovery(run: Run) -> dict[str, Chart]:
    summary, selected = run.summary, _has(run, "ranking")
    offered = {
        "curve": (accuracy.curve, True),
        "permutations": (accuracy.permutations, summary["permutations"]),
        "classifiers": (forests.classifiers, _has(run, "classifiers")),
        "batches": (forests.batches, _has(run, "batches")),
        "votes": (markers.votes, selected and run.tables["ranking"].columns.str.startswith("votes_").any()),
        "frequency": (markers.frequency, selected and _has(run, "frequency")),
        "effects": (markers.effects, _has(run, "effects") and len(summary["data"]["classes"]) > 2),
    }
    return {name: chart(run) for name, (chart, applies) in offered.items() if applies}


def _of_validation(run: Run) -> dict[str, Chart]:
    measured = set(run.tables["forest"]["metric"]) if _has(run, "forest") else set()
    charts = {f"forest-{name}": forests.cohorts(run, name) for name in METRICS if name in measured}
    return charts | ({"effects": forests.marker_effects(run)} if _has(run, "effects") else {})


def _of_samples(run: Run) -> dict[str, Chart]:
    panel, table, step = run.summary["panel"], run.tables["samples"], samples.MARKERS_A_FIGURE
    charts = {"heatmap": samples.heatmap(run)}
    for k, start in enumerate(range(0, min(len(panel), markers.MOST_ROWS), step), 1):
        charts["markers" if k == 1 else f"markers-{k}"] = samples.by_class(run, panel[start : start + step])
    groupings = ["class", *(by for by in ("batch", "cohort") if by in table and table[by].nunique() > 1)]
    return charts | {f"pca-{by}": samples.pca(run, by) for by in groupings if len(panel) > 1}
