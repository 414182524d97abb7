"""The tables of `discover`, `evaluate` and `compare`."""

from markersift.report import wording
from markersift.report.tables.cells import (
    Cell,
    Row,
    Table,
    class_row,
    count,
    estimate,
    estimates,
    estimates_in,
    figure,
    literature,
    metrics,
    records,
    table_of,
    text,
)
from markersift.report.wording import percent
from markersift.workflow.run import Run


def of_discovery(run: Run) -> dict[str, Table]:
    summary = run.summary
    across = (summary["batch"] or {}).get("leave_one_batch_out")
    return {
        "metrics": metrics(
            "All metrics",
            "Estimates on held-out samples, with approximate 95% intervals in grey.",
            {"Cross-validated": summary["metrics"], "Leaving a batch out": across},
        ),
        "classes": table_of(
            "Each class against the rest",
            "PPV and NPV hold for this study's mix of classes, and will differ in a clinic with another.",
            (
                class_row(name, summary["data"]["classes"][name], own)
                for name, own in summary["per_class"].items()
            ),
        ),
        "markers": _markers(run),
        "literature": literature(run),
        "added-value": _added_value(summary),
        "classifiers": _classifiers(run),
        "batches": table_of(
            "Results by batch",
            "A batch is absent where too few samples of some class were left to train on.",
            (
                {"Batch": text(row["batch"]), "Trained on": text(row["trained_on"])}
                | {"Patients": count(row["n_patients"]), "Classes": count(row["n_classes"])}
                | estimates_in(row, "balanced_accuracy", "auc")
                for row in records(run, "batches")
            ),
        ),
    }


def _markers(run: Run) -> Table:
    selected = run.summary["command"] == "discover"
    return table_of(
        "The panel",
        "Selected is the share of outer folds that chose the marker. " * selected
        + "Effect is Hedges' g, the gap between the class named and the other samples in standard deviations"
        + "; selection inflates it" * selected
        + ". A substitute, where one was found, can take a marker's place at nearly no loss once the model "
        "is refitted.",
        (
            {
                "Rank": count(row["rank"]),
                "Marker": text(row["feature"]),
                "Selected": figure(row["frequency"] if selected else None, percent),
                "Direction": text(row["direction"] and f"{row['direction']} in {row['class']}"),
                "Effect": figure(row["effect"]),
                "Substitutes": text(row["substitutes"]),
            }
            for row in records(run, "markers")
        ),
    )


def _added_value(summary: Row) -> Table:
    added = summary["added_value"]
    if not added:
        return table_of("", "", [])
    return metrics(
        "Added value",
        f"What the selected markers add to {wording.series(summary['settings']['include'])}, on the same folds. "
        f"Balanced accuracy gains {wording.interval(added['balanced_accuracy_gain'])}; an interval that "
        "includes 0 shows no added value.",
        {"Included alone": added["included_alone"], "Whole panel": summary["metrics"]},
    )


def _classifiers(run: Run) -> Table:
    rows: dict[str, dict[str, Cell]] = {}
    for row in records(run, "classifiers"):
        cells = rows.setdefault(
            row["classifier"], {"Classifier": text(wording.learner_name(row["classifier"]))}
        )
        features = "all features" if row["features"] == "all" else "panel"
        own = estimates_in(row, "accuracy", "balanced_accuracy")
        cells |= {f"{head}, {features}": cell for head, cell in own.items()}
    return table_of(
        "The eight classifiers in numbers", "On the same folds as the model's own.", rows.values()
    )


def of_comparison(run: Run) -> dict[str, Table]:
    methods = run.summary["methods"]
    first = next(iter(methods))
    results = table_of(
        "The methods side by side",
        f"The gain is the difference in balanced accuracy from {first} on the same samples; an interval that "
        "includes 0 is no evidence of a difference. Stability is 1 if every fold chose the same panel and 0 for "
        "random ones.",
        (
            {"Method": text(name), "Verdict": text(own["verdict"])}
            | estimates(own["metrics"], ("balanced_accuracy", "auc"))
            | {"Gain": estimate(None if name == first else own["gain_over_first"])}
            | {"Stability": figure(own["stability"]), "CPU seconds": figure(own["seconds"])}
            for name, own in methods.items()
        ),
    )
    panels = table_of(
        "The markers that each method chose most often",
        "Over the outer folds, most frequent first. These are not locked models.",
        (
            {"Method": text(name), "Markers": text("; ".join(own["panel"]))}
            for name, own in methods.items()
            if name != "random"
        ),
    )
    return {"methods": results, "panels": panels}
