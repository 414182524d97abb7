import pytest
from tables import as_frame, simulate

import markersift

QUICK = {"folds": 3, "repeats": 1, "jobs": 1}
AWKWARD_FEATURES = [
    "<script>document.title = 'changed'</script>",
    "$x^2$",
    r"$\nosuchcommand{$",
    '"><img src=x onerror=alert(1)>',
    "=1+1",
    "微小核糖核酸-二十一",
    "β-катенин",
    "ENSG00000141510.18 tumour protein p53, transcript variant 1 " + "W" * 120,
]
AWKWARD_CLASSES = {
    "A": "<b>腫瘍</b> & $y_1$",
    "B": "_hidden",
    "C": "adenocarcinoma of the lung, " * 4 + "stage I",
}


@pytest.fixture(scope="session")
def runs(tmp_path_factory):
    return tmp_path_factory.mktemp("runs")


@pytest.fixture(scope="session")
def table():
    frame = as_frame(simulate(n=60, p=40, markers=4))
    frame.insert(1, "site", ["01"] * 30 + ["02"] * 30)
    return frame


@pytest.fixture(scope="session")
def discovered(runs, table):
    options = {"batch": "site", "permutations": 3, "size": 12, "include": [table.columns[2]], "seed": 7}
    return markersift.discover(table, out=runs / "discovered", **options, **QUICK)


@pytest.fixture(scope="session")
def awkward(runs):
    frame = as_frame(simulate(n=60, p=30, classes=3, markers=len(AWKWARD_FEATURES)))
    frame.columns = [*frame.columns[: -len(AWKWARD_FEATURES)], *AWKWARD_FEATURES]
    frame["class"] = frame["class"].map(AWKWARD_CLASSES)
    size = len(AWKWARD_FEATURES)
    result = markersift.discover(frame, out=runs / "awkward", method="f-test", size=size, **QUICK)
    assert set(result.panel) == set(AWKWARD_FEATURES)
    return result


@pytest.fixture(scope="session")
def noise(runs):
    return markersift.discover(as_frame(simulate(n=40, p=100)), out=runs / "noise", size=1, **QUICK)


@pytest.fixture(scope="session")
def compared(runs, table):
    options = {"methods": ["auto", "f-test"], "size": 2, "max_size": 3}
    return markersift.compare(table.drop(columns="site"), out=runs / "compared", **options, **QUICK)


@pytest.fixture(scope="session")
def validated(runs, discovered):
    cohorts = [runs / f"{name}.csv" for name in ("north", "south", "$east$ & west", "cases")]
    for seed, file in enumerate(cohorts, 1):
        frame = as_frame(simulate(n=40, p=40, markers=4, seed=seed)).rename(index=f"{seed}{{}}".format)
        (frame[frame["class"] == "B"] if file.stem == "cases" else frame).to_csv(file)
    return markersift.validate(discovered.signature, cohorts, out=runs / "validated")
