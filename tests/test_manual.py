"""The manual's examples run as they are written."""

import re
import shlex
from importlib.resources import files
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd
import pytest

from markersift.cli import run

ROOT = Path(__file__).parents[1]


def follow(page):
    """Run a page's Python and its markersift commands, and save its TOML under the name last mentioned."""
    text, names = (ROOT / page).read_text("utf-8"), {}
    for block in re.finditer(r"```(\w+)\n(.*?)```", text, re.DOTALL):
        language, code = block.groups()
        if language == "python":
            exec(code, names)
        elif language == "toml":
            Path(re.findall(r"`(\w+\.toml)`", text[: block.start()])[-1]).write_text(code)
        elif language == "sh":
            for program, *arguments in (shlex.split(line, comments=True) for line in code.splitlines()):
                assert program != "markersift" or run(arguments) == 0
    plt.close("all")


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_readme():
    table = pd.read_csv(files("markersift") / "data" / "golub.csv.gz").iloc[:, :500]
    table = table.rename(columns={"class": "diagnosis"})
    table[::2].to_csv("table.csv", index=False)
    table[1::2].to_csv("cohort.csv", index=False)
    table[1::2].drop(columns="diagnosis").to_csv("new.csv", index=False)
    follow("README.md")
    assert Path("markersift-demo/report.html").is_file()
    assert len(pd.read_csv("calls.csv")) == 19


def test_tutorial():
    follow("docs/tutorial.md")
    calls, truth = pd.read_csv("calls.csv"), pd.read_csv("cohort.csv")
    assert (calls["predicted"] == truth["class"]).mean() >= 0.8
    assert Path("validated/report.html").is_file()
    assert Path("roc.png").is_file()


def test_python_page():
    follow("docs/python.md")
    assert Path("signature.json").is_file()


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))], ids=lambda p: p.name
)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]
