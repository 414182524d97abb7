"""A run as Python users get it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, Self

import pandas as pd

from markersift.errors import InputError, listing
from markersift.report.inputs import inputs_of
from markersift.report.methods import methods_paragraph
from markersift.report.wording import counted, interval
from markersift.signature.locked import Signature
from markersift.workflow.run import Run

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from markersift.report.figures.chart import Chart


class Result(Run):
    """What `discover`, `evaluate`, `compare` or `validate` found.

    An attribute that the command does not give, such as the `panel` of `compare`, raises AttributeError.
    Each `plot` method draws on `ax`, or on a new pyplot figure, and returns the axes.

    Attributes
    ----------
    summary : dict
        The content of `summary.json`.
    tables : dict of DataFrame
        Every table of the run, by the name of its CSV file.
    signature : Signature or None
        The locked model.
    """

    @classmethod
    def of_run(cls, run: Run) -> Self:
        return cls(run.summary, run.tables, run.signature)

    def _entry(self, source: dict[str, Any], name: str) -> Any:
        if name not in source:
            raise AttributeError(f"A result of `{self.summary['command']}` has no {name}.")
        return source[name]

    @property
    def panel(self) -> list[str]:
        """The markers, best first."""
        return list(self._entry(self.summary, "panel"))

    @property
    def verdict(self) -> str | None:
        """One of "signal", "borderline" and "no evidence"; None if no validation cohort had two classes."""
        return self._entry(self.summary, "verdict")

    @property
    def stability(self) -> float | None:
        """1 if every outer fold chose the same panel, and 0 for random ones."""
        return self._entry(self.summary, "stability")

    @property
    def permutation_p(self) -> float | None:
        return self._entry(self.summary, "permutation_p")

    @property
    def positive(self) -> str | None:
        """With two classes, the one that sensitivity is about."""
        return self._entry(self.summary, "positive")

    @property
    def warnings(self) -> list[str]:
        """What should worry the reader, about the result and about the data."""
        findings = self.summary.get("warnings", []) + [
            found for data in inputs_of(self) for found in data["findings"]
        ]
        return list(dict.fromkeys(each["message"] for each in findings if each["level"] == "warning"))

    @property
    def metrics(self) -> pd.DataFrame:
        """`estimate`, `low` and `high` by metric: pooled for `validate`, and by method too for `compare`."""
        if methods := self.summary.get("methods"):
            return pd.concat(
                {name: _frame(own["metrics"]) for name, own in methods.items()}, names=["method"]
            )
        return _frame(self._entry(self.summary, "pooled" if "pooled" in self.summary else "metrics"))

    @property
    def per_class(self) -> pd.DataFrame:
        """The same by class and metric, each class against the rest."""
        classes = self._entry(self.summary, "per_class")
        return pd.concat({name: _frame(own) for name, own in classes.items()}, names=["class"])

    @property
    def ranking(self) -> pd.DataFrame:
        """Every feature, best first."""
        return self._entry(self.tables, "ranking")

    @property
    def predictions(self) -> pd.DataFrame:
        """Each sample's held-out predictions."""
        return self._entry(self.tables, "predictions")

    @property
    def markers(self) -> pd.DataFrame:
        """A row for each marker of the panel."""
        return self._entry(self.tables, "markers")

    @property
    def methods_text(self) -> str:
        """The report's methods paragraph."""
        return methods_paragraph(self)

    def predict(self, table: Any) -> pd.Series:
        """Each new sample's class; see `Signature.predict_proba` for what `table` may be."""
        return self._model().predict(table)

    def predict_proba(self, table: Any) -> pd.DataFrame:
        """Each new sample's probability of each class."""
        return self._model().predict_proba(table)

    def _model(self) -> Signature:
        if self.signature is None:
            raise InputError(
                f"A result of `{self.summary['command']}` holds no model. Use that of `discover` or `evaluate`."
            )
        return self.signature

    def _charts(self) -> dict[str, "Chart"]:
        from markersift.report.figures.catalogue import charts_of  # Loads matplotlib.

        return charts_of(self)

    @property
    def figures(self) -> list[str]:
        """The names that `plot` takes, which are those of the files in `figures/`."""
        return list(self._charts())

    def plot(self, name: str, ax: "Axes | None" = None) -> "Axes":
        """Any of `figures`."""
        charts = self._charts()
        if name not in charts:
            raise InputError(f"This result has no figure {name!r}. Choose among {', '.join(charts)}.")
        return _drawn(charts[name], ax)

    def plot_curve(self, ax: "Axes | None" = None) -> "Axes":
        """Accuracy against the number of markers."""
        return self.plot("curve", ax)

    def plot_roc(self, ax: "Axes | None" = None) -> "Axes":
        return self.plot("roc", ax)

    def plot_calibration(self, ax: "Axes | None" = None) -> "Axes":
        return self.plot("calibration", ax)

    def plot_confusion(self, ax: "Axes | None" = None) -> "Axes":
        return self.plot("confusion", ax)

    def plot_permutations(self, ax: "Axes | None" = None) -> "Axes":
        """The permutation null, for a run with `permutations`."""
        return self.plot("permutations", ax)

    def plot_votes(self, ax: "Axes | None" = None) -> "Axes":
        """Votes by marker and classifier, for the methods `ensemble` and `refs`."""
        return self.plot("votes", ax)

    def plot_frequency(self, ax: "Axes | None" = None) -> "Axes":
        """How often the outer folds selected each marker."""
        return self.plot("frequency", ax)

    def plot_effects(self, ax: "Axes | None" = None) -> "Axes":
        """Each marker's effect: by class where there are more than two, or for `validate` by cohort."""
        return self.plot("effects", ax)

    def plot_heatmap(self, ax: "Axes | None" = None) -> "Axes":
        return self.plot("heatmap", ax)

    def plot_markers(self, ax: "Axes | None" = None, *, markers: str | Sequence[str] = ()) -> "Axes":
        """Box plots by class of some of the panel's markers: by default the first 25."""
        from markersift.report.figures.samples import by_class

        names = [markers] if isinstance(markers, str) else list(markers)
        if not names:
            return self.plot("markers", ax)
        if unknown := [name for name in names if name not in self.panel]:
            raise InputError(
                f"The panel does not hold {listing(unknown)}. Choose among {listing(self.panel)}."
            )
        return _drawn(by_class(self, names), ax)

    def plot_pca(
        self, ax: "Axes | None" = None, *, by: Literal["class", "batch", "cohort"] = "class"
    ) -> "Axes":
        """The first two principal components of a panel of two markers or more."""
        return self.plot(f"pca-{by}", ax)

    def plot_forest(self, ax: "Axes | None" = None, *, metric: str = "balanced_accuracy") -> "Axes":
        """A metric by cohort for `validate`, or balanced accuracy by method for `compare`."""
        by_method = self.summary["command"] == "compare" and metric == "balanced_accuracy"
        return self.plot("forest" if by_method else f"forest-{metric}", ax)

    def __repr__(self) -> str:
        summary = self.summary
        if "verdict" not in summary:
            return f"Result({summary['command']}: {', '.join(summary.get('methods', self.tables))})"
        accuracy = interval(summary["pooled" if "pooled" in summary else "metrics"].get("balanced_accuracy"))
        return (
            f"Result({summary['command']}: {self.verdict or 'no verdict'}; {counted(len(self.panel), 'marker')}; "
            f"balanced accuracy {accuracy})"
        )

    def _repr_html_(self) -> str | None:
        """The report's first screen."""
        from markersift.report.templating import render  # Loads Jinja2.

        return None if self.summary["command"] == "rank" else render("notebook.html", self)


def _frame(metrics: dict[str, Any]) -> pd.DataFrame:
    rows = [own or {} for own in metrics.values()]
    return pd.DataFrame(
        rows, pd.Index(list(metrics), name="metric"), ["estimate", "low", "high"], dtype=float
    )


def _drawn(chart: "Chart", ax: "Axes | None") -> "Axes":
    if ax is None:
        from matplotlib import pyplot  # So that a notebook, or pyplot.show(), displays it.

        ax = chart.axes_on(pyplot.figure(layout="none"))
    return chart.draw(ax)
