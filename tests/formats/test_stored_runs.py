"""What any release stored still opens. Each folder here is one format version, and is never edited.

The runs are on simulated counts, without their figures. `new_calls.csv` is what a signature made of `new.csv`.
"""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import markersift
from markersift.signature import locked
from markersift.workflow import run

HERE = Path(__file__).parent


def folders_with(name):
    found = sorted(path.parent for path in HERE.glob(f"*/*/{name}"))
    return pytest.mark.parametrize("folder", found, ids=lambda path: f"{path.parent.name}-{path.name}")


def test_the_current_versions_are_kept():
    assert (HERE / str(run.FORMAT_VERSION)).is_dir()
    assert (HERE / str(locked.FORMAT_VERSION)).is_dir()


@folders_with("new_calls.csv")
def test_a_stored_signature_gives_its_stored_calls(folder):
    calls, stored = (
        markersift.predict(folder, folder.parent / "new.csv"),
        pd.read_csv(folder / "new_calls.csv"),
    )
    assert calls["predicted"].tolist() == stored["predicted"].tolist()
    assert calls["p_B"].tolist() == pytest.approx(stored["p_B"].tolist(), abs=1e-9)


@folders_with("summary.json")
def test_a_stored_run_opens_whole_and_draws(folder, tmp_path):
    stored = {path.stem: len(pd.read_csv(path)) for path in folder.rglob("*.csv") if path.stem != "new_calls"}
    assert {name: len(table) for name, table in markersift.load(folder).tables.items()} == stored
    if folder.name != "rank":
        markersift.redraw(shutil.copytree(folder, tmp_path / "run"))
        assert "<svg" in (tmp_path / "run" / "report.html").read_text("utf-8")
