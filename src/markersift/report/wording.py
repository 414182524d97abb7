"""How numbers, metrics and methods are written for a reader."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

UNDEFINED = "\N{EN DASH}"

METRICS = {
    "balanced_accuracy": ("Balanced accuracy", "the share called correctly, averaged over the classes"),
    "auc": ("AUC", "how often a member of a class outscores a non-member; 0.5 is chance"),
    "sensitivity": ("Sensitivity", "the share of the positive class that is detected"),
    "specificity": ("Specificity", "the share of the other class that is cleared"),
    "accuracy": ("Accuracy", "the share of all samples called correctly"),
    "recall": ("Recall", "the share of a one-class cohort that is given its class"),
    "ppv": ("PPV", "the share of positive calls that are right, at this study's mix of classes"),
    "npv": ("NPV", "the share of negative calls that are right, at this study's mix of classes"),
    "mcc": ("MCC", "Matthews' correlation of call and truth: 0 is chance, 1 is perfect"),
    "brier": ("Brier score", "the squared error of the probabilities: 0 is perfect, 2 the worst"),
}
CLASSIFIERS = {
    "logistic": "ridge logistic regression",
    "lda": "shrinkage linear discriminant analysis",
    "rbf": "a support vector machine with a radial kernel",
}
_LEARNERS = {"sgd": "SGD", "svc": "linear SVC", "passive-aggressive": "passive-aggressive"}


def defined(value: Any) -> bool:
    """An undefined number is null in the summary, and NaN or an empty cell in a table."""
    return value is not None and not isinstance(value, str) and not math.isnan(value)


def number(value: Any, digits: int = 2) -> str:
    if not defined(value):
        return UNDEFINED
    if digits == 2 and 0.995 <= value < 0.9995:
        digits = 3  # 1.00 would claim a perfect score.
    return f"{value:z.{digits}f}".replace("-", "\N{MINUS SIGN}")


def percent(share: Any) -> str:
    return f"{share:.0%}" if defined(share) else UNDEFINED


def p_value(p: Any) -> str:
    return f"{p:.2g}" if defined(p) else UNDEFINED


def bounds(metric: Mapping[str, Any], digits: int = 2) -> str:
    return f"{number(metric['low'], digits)} to {number(metric['high'], digits)}"


def interval(metric: Mapping[str, Any] | None, digits: int = 2) -> str:
    if not metric or not defined(metric["estimate"]):
        return "not defined"
    return f"{number(metric['estimate'], digits)} ({bounds(metric, digits)})"


def interval_in(row: Mapping[str, Any], name: str) -> dict[str, Any]:
    """A table's three columns for a metric, in the summary's form."""
    return {"estimate": row.get(name), "low": row.get(f"{name}_low"), "high": row.get(f"{name}_high")}


def counted(n: int, noun: str, plural: str | None = None) -> str:
    return f"{n:,} {noun if n == 1 else plural or noun + 's'}"


def series(items: Iterable[str]) -> str:
    *others, last = items
    return f"{', '.join(others)} and {last}" if others else last


def learner_name(key: str) -> str:
    return _LEARNERS.get(key, key.replace("-", " "))
