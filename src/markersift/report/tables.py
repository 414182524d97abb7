"""The report's tables, as cells of text that carry their own sort keys."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from markersift.report import wording
from markersift.report.wording import METRICS, UNDEFINED, defined, interval_in, p_value, percent
from markersift.workflow.run import Run

Row = Mapping[str, Any]
_RATES = ("sensitivity", "specificity", "ppv", "npv")


class Cell(NamedTuple):
    """`order` is the number that it sorts by, and `note` is set in grey after the text."""

    text: str
    order: float | None = None
    note: str = ""


class Table(NamedTuple):
    title: str
    caption: str
    heads: list[str]
    rows: list[list[Cell]]

    @property
    def numeric(self) -> list[bool]:
        return [any(cell.order is not None for cell in column) for column in zip(*self.rows, strict=True)]

    @property
    def crowded(self) -> bool:
        """Whether notes must go under their numbers for the table to fit the page."""
        noted = sum(any(cell.note for cell in column) for column in zip(*self.rows, strict=True))
        return len(self.heads) + noted > 7


def text(value: Any) -> Cell:
    return Cell(value if isinstance(value, str) and value else UNDEFINED)


def figure(value: Any, written: Callable[[Any], str] = wording.number) -> Cell:
    return Cell(written(value), float(value)) if defined(value) else Cell(UNDEFINED)


def count(value: Any) -> Cell:
    return figure(value, "{:,.0f}".format)


def estimate(metric: Row | None) -> Cell:
    if not metric or not defined(metric["estimate"]):
        return Cell(UNDEFINED)
    return Cell(wording.number(metric["estimate"], 3), float(metric["estimate"]), wording.bounds(metric, 3))


def table_of(title: str, caption: str, rows: Iterable[dict[str, Cell]]) -> Table:
    """Rows are cells by heading. A column with nothing in it is left out."""
    rows = list(rows)
    heads = list(dict.fromkeys(head for row in rows for head in row))
    heads = [head for head in heads if any(head in row and row[head].text != UNDEFINED for row in rows)]
    return Table(title, caption, heads, [[row.get(head, Cell(UNDEFINED)) for head in heads] for row in rows])


def records(run: Run, name: str) -> list[Row]:
    return run.tables[name].to_dict("records") if name in run.tables else []


def estimates(metrics: Row, names: Iterable[str]) -> dict[str, Cell]:
    return {METRICS[name][0]: estimate(metrics.get(name)) for name in names}


def estimates_in(row: Row, *names: str) -> dict[str, Cell]:
    return estimates({name: interval_in(row, name) for name in names}, names)


def metrics(title: str, caption: str, columns: dict[str, Row | None]) -> Table:
    """A row for each metric, and a column for each way of measuring it."""
    rows = [
        {"Metric": Cell(label), **cells, "Meaning": Cell(meaning)}
        for name, (label, meaning) in METRICS.items()
        if (cells := {head: estimate(own[name]) for head, own in columns.items() if own and name in own})
    ]
    return table_of(title, caption, rows)


def class_row(name: str, size: int | None, rates: Row) -> dict[str, Cell]:
    return {"Class": text(name), "Samples": count(size), **estimates(rates, _RATES)}


def literature(run: Run) -> Table:
    return table_of(
        "Markers in the literature",
        "Each marker against the file of known markers.",
        (
            {
                "Marker": text(row["feature"]),
                "Listed": Cell("yes" if row["known"] else "no"),
                "Listed as": text(row["listed_as"]),
                "Match": text(row["status"] if row["known"] else None),
                "Entries": count(row["entries"]),
                "Details": text(row["details"]),
            }
            for row in records(run, "literature")
        ),
    )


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


def of_validation(run: Run) -> dict[str, Table]:
    summary = run.summary
    trained = (summary["training"] or {}).get("metrics", {})
    pooled = {name: own for name, own in summary["pooled"].items() if own and defined(own["estimate"])}
    return {
        "metrics": metrics(
            "All cohorts together",
            "Estimates with 95% intervals in grey, beside what cross-validation had promised.",
            {"On the cohorts": pooled, "In training": {name: trained.get(name) for name in pooled}},
        ),
        "cohorts": table_of(
            "Each cohort",
            "A cohort of one class can show only its recall.",
            (
                {"Cohort": text(row["cohort"]), "Samples": count(row["n_samples"])}
                | estimates_in(row, "balanced_accuracy", "auc", "sensitivity", "specificity", "recall")
                for row in records(run, "cohorts")
            ),
        ),
        "heterogeneity": table_of(
            "Heterogeneity",
            "I² is the share of the spread between cohorts that chance does not explain, and τ² its variance on "
            "the logit scale. With few cohorts both are rough.",
            (
                {"Metric": text(METRICS[name][0]), "Cohorts": count(own["n_cohorts"])}
                | {"I²": figure(own["i2"], percent), "τ²": figure(own["tau2"]), "Q": figure(own["q"])}
                | {"p": figure(own["p"], p_value)}
                for name, own in summary["heterogeneity"].items()
                if own and own["n_cohorts"] > 1
            ),
        ),
        "classes": table_of(
            "Each class in each cohort",
            "PPV and NPV hold for that cohort's mix of classes.",
            (
                {"Cohort": text(cohort["name"])} | class_row(name, cohort["classes"].get(name), own)
                for cohort in summary["cohorts"]
                for name, own in cohort["per_class"].items()
            ),
        ),
        "markers": table_of(
            "The panel",
            "Effects are Hedges' g for the class named. Agree counts the cohorts in which the marker moves as "
            "it did in training; FDR allows for testing every marker.",
            (
                {"Rank": count(row["rank"]), "Marker": text(row["feature"])}
                | {"In training": text(row["direction"] and f"{row['direction']} in {row['class']}")}
                | {"Pooled effect": estimate(interval_in(row, "effect")), "FDR": figure(row["fdr"], p_value)}
                | {"I²": figure(row["i2"], percent)}
                | {"Agree": Cell(f"{row['n_agree']} of {row['n_cohorts']}", row["n_agree"])}
                for row in records(run, "markers")
            ),
        ),
        "literature": literature(run),
        "transfer": table_of(
            "How each cohort was scored",
            "The cost is the balanced accuracy that missing markers are expected to take away. Resemblance is the "
            "rank correlation of the cohort's profile with the training data's. No label was used for any of this.",
            (
                {"Cohort": text(each["name"]), "Markers found": count(each["matched"])}
                | {"Cost": figure(each["missing_cost"]), "Resemblance": figure(each["resemblance"])}
                | {"Transfer": text(each["transfer"]), "Why": text(each["transfer_reason"])}
                for each in summary["cohorts"]
            ),
        ),
        "matching": table_of(
            "How names were matched",
            "Check each match that is not exact: a wrong one silently measures another molecule.",
            (
                {"Cohort": text(row["cohort"]), "Marker": text(row["feature"])}
                | {
                    "Cohort's name": text(row["column"]),
                    "Match": text(row["status"]),
                    "Note": text(row["note"]),
                }
                for row in records(run, "matching")
            ),
        ),
    }


def tables_of(run: Run) -> dict[str, Table]:
    """Those of the run's tables that have rows."""
    build = {"compare": of_comparison, "validate": of_validation}.get(run.summary["command"], of_discovery)
    return {name: table for name, table in build(run).items() if table.rows}
