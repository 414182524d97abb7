import subprocess
import sys

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure

import markersift


def test_importing_a_result_loads_no_drawing_library():
    code = "import sys, markersift.report.result; print({'matplotlib', 'jinja2'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_attributes_agree_with_the_files(runs, discovered):
    loaded = markersift.load(runs / "discovered")
    assert loaded.panel == discovered.signature.panel == list(loaded.markers["feature"])
    assert loaded.metrics.loc["auc"].to_dict() == discovered.summary["metrics"]["auc"]
    assert loaded.per_class.loc[("B", "sensitivity")].equals(loaded.metrics.loc["sensitivity"])
    pd.testing.assert_frame_equal(loaded.predictions, discovered.predictions, check_dtype=False)
    assert repr(loaded).startswith("Result(discover: signal; 12 markers; balanced accuracy 0.")


def test_a_result_predicts_with_its_signature(discovered, table):
    assert discovered.predict_proba(table).equals(discovered.signature.predict_proba(table))
    assert (discovered.predict(table) == table["class"]).mean() > 0.9


def test_a_comparison_has_metrics_by_method_and_no_model(compared, table):
    assert list(compared.metrics.index.unique("method")) == ["auto", "f-test", "random"]
    assert not hasattr(compared, "panel")
    with pytest.raises(markersift.InputError, match="holds no model"):
        compared.predict(table)


def test_a_validation_has_pooled_metrics(validated):
    assert validated.metrics.loc["auc"].to_dict() == validated.summary["pooled"]["auc"]
    assert repr(validated).startswith("Result(validate: signal")


def test_notebook_view_escapes_names(awkward):
    view = awkward._repr_html_()
    assert "&lt;script&gt;" in view and "<script" not in view and "<img" not in view


@pytest.mark.parametrize(
    "name",
    ["curve", "roc", "calibration", "confusion", "permutations", "frequency", "heatmap", "markers", "pca"],
)
def test_plots_draw_on_the_given_axes_alone(discovered, name):
    figure = Figure()
    ax, other = figure.subplots(1, 2)
    settings, place = dict.copy(matplotlib.rcParams), ax.get_position().bounds
    assert getattr(discovered, f"plot_{name}")(ax) is ax
    assert ax.has_data() and figure.axes == [ax, other] and ax.get_position().bounds == place
    assert dict.copy(matplotlib.rcParams) == settings and not pyplot.get_fignums()


def test_a_plot_without_axes_makes_its_own_figure(discovered):
    ax = discovered.plot_curve()
    assert pyplot.gca() is ax
    pyplot.close(ax.figure)
    assert np.array_equal(ax.lines[-1].get_ydata(), discovered.tables["curve"]["balanced_accuracy"])


def test_plots_name_what_is_on_offer(discovered):
    chosen = discovered.panel[:0:-5]
    assert [
        text.get_text() for text in discovered.plot_markers(Figure().subplots(), markers=chosen).texts
    ] == chosen
    with pytest.raises(markersift.InputError, match=r"no figure 'votes'\. Choose among curve"):
        discovered.plot_votes()
    with pytest.raises(markersift.InputError, match="does not hold 'absent'"):
        discovered.plot_markers(markers="absent")
