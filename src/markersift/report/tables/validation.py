"""The tables of `validate`."""

from markersift.report.tables.cells import (
    Cell,
    Row,
    Table,
    class_row,
    count,
    estimate,
    estimates_in,
    figure,
    literature,
    metrics,
    records,
    table_of,
    text,
)
from markersift.report.wording import METRICS, defined, interval_in, p_value, percent
from markersift.workflow.run import Run


def _agreement(marker: Row) -> Cell:
    n_agree, n_cohorts = marker["n_agree"], marker["n_cohorts"]
    return Cell(f"{n_agree} of {n_cohorts}", n_agree) if n_cohorts else text(None)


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
                | {"Agree": _agreement(row)}
                for row in records(run, "markers")
            ),
        ),
        "literature": literature(run),
        "transfer": table_of(
            "How each cohort was scored",
            "The cost is the balanced accuracy that missing markers are expected to take away. Resemblance is the "
            "correlation of the cohort's profile with the training data's. No label was used for any of this.",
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
