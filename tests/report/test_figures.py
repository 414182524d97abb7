from dataclasses import replace
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from tables import as_frame, simulate

import markersift
from markersift.report.figures import lettering
from markersift.report.figures.catalogue import charts_of
from markersift.report.figures.export import save_charts
from markersift.report.figures.palette import symbol
from markersift.workflow.spreadsheet import read_csv


@pytest.fixture(scope="module")
def many_classes():
    frame = as_frame(simulate(n=28 * 6, p=110, classes=28, markers=56, effect=3))
    return markersift.discover(frame, method="f-test", classifier="lda", size=100, folds=2, repeats=1, jobs=1)


def labels_of(ax):
    legend = ax.get_legend()
    return [*ax.texts, *(legend.get_texts() if legend else []), ax.xaxis.label, ax.yaxis.label]


@pytest.mark.filterwarnings("ignore:Glyph")
@pytest.mark.parametrize("name", ["awkward", "compared", "many_classes"])
def test_no_label_is_cut_off_or_overlaps_another(request, name):
    for title, chart in charts_of(request.getfixturevalue(name)).items():
        if title.startswith("markers-"):
            continue
        figure = Figure(dpi=144)
        ax, renderer = chart.draw(chart.axes_on(figure)), FigureCanvasAgg(figure).get_renderer()
        figure.draw(renderer)
        boxes = [text.get_window_extent(renderer).padded(-1) for text in labels_of(ax) if text.get_text()]
        assert all(figure.bbox.contains(*corner) for box in boxes for corner in (box.min, box.max)), title
        assert not any(first.overlaps(second) for first, second in combinations(boxes, 2)), title


def test_every_marker_of_a_large_panel_gets_its_boxes(many_classes):
    charts = charts_of(many_classes)
    assert [
        row for name in charts if name.startswith("markers") for row in charts[name].rows
    ] == many_classes.panel


def test_no_two_of_28_classes_look_alike():
    assert len({(symbol(k)["color"], symbol(k)["marker"]) for k in range(28)}) == 28


def test_names_stay_text_in_svg_and_csv(runs, awkward):
    folder = runs / "awkward" / "figures"
    texts = {node.text for node in ElementTree.parse(folder / "frequency.svg").findall(".//{*}text")}
    assert {name for name in awkward.panel if len(name) < 35} <= texts
    assert "'=1+1" in set(pd.read_csv(folder / "frequency.csv")["feature"])
    assert set(awkward.panel) <= set(read_csv(folder / "frequency.csv", ["feature"])["feature"])


def test_names_that_no_font_can_draw_neither_fail_nor_warn(noise, tmp_path, caplog):
    chart = replace(charts_of(noise)["heatmap"], rows=["\U0010fffd\x00 bell\x07\nbreak"])
    svg = save_charts({"odd": chart}, tmp_path)["odd"]
    assert any("\U0010fffd" in node.text for node in ElementTree.fromstring(svg).findall(".//{*}text"))
    assert not caplog.records


def test_a_long_name_keeps_both_ends():
    short = lettering.shortened("hsa-miR-" + "x" * 200 + "-5p", 100)
    assert short.startswith("hsa-miR-") and short.endswith("-5p") and lettering.width(short) <= 100


def test_boxes_are_those_of_each_class(discovered, table):
    marker = discovered.panel[1]
    z = (table[marker] - table[marker].mean()) / table[marker].std(ddof=0)
    boxes = charts_of(discovered)["markers"].numbers.query("feature == @marker")
    assert np.allclose(boxes["median"], z.groupby(table["class"]).median()[boxes["class"]], atol=1e-3)


def test_confusion_has_true_classes_in_rows(awkward):
    ax = awkward.plot_confusion(Figure().subplots())
    classes = list(awkward.summary["data"]["classes"])
    expected = pd.crosstab(awkward.predictions["class"], awkward.predictions["predicted"]).loc[
        classes, classes
    ]
    assert not expected.equals(expected.T)
    assert [int(text.get_text()) for text in ax.texts[:9]] == expected.to_numpy().ravel().tolist()


def test_votes_come_from_the_ensembles_ranking(table):
    options = {"classifiers": ["logistic", "ridge"], "trees": 3, "rank_folds": 2, "skip_all_features": True}
    result = markersift.discover(
        table.drop(columns="site"), method="ensemble", size=3, folds=2, repeats=1, jobs=1, **options
    )
    chart = charts_of(result)["votes"]
    assert chart.columns == ["logistic", "ridge"] and chart.rows[:3] == result.panel
    first_row = [text.get_text() for text in result.plot_votes(Figure().subplots()).texts[:2]]
    assert first_row == [f"{share:.0%}" for share in result.ranking.loc[0, ["votes_logistic", "votes_ridge"]]]
