import pytest
from tables import as_frame, simulate

from markersift.cli import run


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Runs a command in a scratch folder, checks its exit status, and gives what it printed."""
    monkeypatch.chdir(tmp_path)

    def call(line, status=0):
        assert run(line.split()) == status, capsys.readouterr()
        printed = capsys.readouterr()
        return printed.err if status else printed.out

    return call


@pytest.fixture
def table(tmp_path):
    """A small table with three markers, also saved as table.csv."""
    frame = as_frame(simulate(n=40, p=20, markers=3, effect=2.5))
    frame.to_csv(tmp_path / "table.csv")
    return frame
