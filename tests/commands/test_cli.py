import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import markersift
from markersift.evaluation.protocol import Protocol
from markersift.recipe import Recipe
from markersift.workflow import budget
from markersift.workflow.spreadsheet import csv_bytes, read_csv


def modules_loaded_by(*arguments):
    code = "import sys; from markersift.cli import run; assert run(sys.argv[1:]) == 0; print(*sys.modules)"
    return set(
        subprocess.check_output([sys.executable, "-c", code, *arguments], text=True).splitlines()[-1].split()
    )


def test_discover_then_predict_one_unlabelled_sample(cli, table):
    printed = cli("discover table.csv --out run --size 3 --repeats 1")
    assert printed.startswith("Verdict: signal")
    assert "40 samples x 20 features" in printed
    assert "Positive class: B" in printed
    summary = json.loads(Path("run/summary.json").read_text())
    held_out = pd.read_csv("run/predictions.csv")
    assert summary["metrics"]["accuracy"]["estimate"] == (held_out["class"] == held_out["predicted"]).mean()
    assert list(pd.read_csv("run/ranking.csv"))[:3] == ["feature", "rank", "score"]
    assert not any(f'"{name}"' in Path("run/signature.json").read_text() for name in table.index)
    table.iloc[[5]][summary["panel"][::-1]].to_csv("one.csv")
    cli("predict run/signature.json table.csv --out all.csv")
    loaded = modules_loaded_by("predict", "run/signature.json", "one.csv", "--out", "one-scored.csv")
    assert not loaded & {"numba", "sklearn", "scipy", "matplotlib"}
    assert Path("one-scored.csv").read_text().splitlines()[1] == Path("all.csv").read_text().splitlines()[6]
    cli(summary["command_line"].removeprefix("markersift "))
    assert Path("results/signature.json").read_bytes() == Path("run/signature.json").read_bytes()


def test_help_loads_nothing_heavy():
    assert not modules_loaded_by("discover", "--help") & {"numba", "sklearn", "pandas", "matplotlib"}


@pytest.mark.parametrize(
    ("spoil", "options", "message"),
    [
        (lambda t: t.assign(**{"class": "A"}), "", "only one class"),
        (lambda t: t.assign(**{"class": ["C"] * 3 + ["A"] * 37}), "", "'C' has 3"),
        (lambda t: t.assign(**{"class": t["x0"]}), "", "continuous"),
        (lambda t: t.assign(x4=["oops", *t["x4"][1:]]), "", "x4"),
        (lambda t: t.assign(x4=[np.inf, *t["x4"][1:]]), "", "x4"),
        (lambda t: t.rename(index={"s2": "s1"}), "", "s1"),
        (None, "--label diagnosis", "diagnosis"),
        (None, "--method magic", "magic"),
        (None, "--size 0", "--size"),
        (None, "--size 21", "--size"),
        (None, "--folds 1", "--folds"),
        (None, "--folds batch", "--batch"),
        (None, "--jobs 0", "--jobs"),
        (None, "--include X3", "Did you mean 'x3'"),
        (None, "--include x1,x2 --exclude x2", "'x2'"),
        (None, "--positive C", "'A', 'B'"),
        (None, "--sensitivity 90", "fraction"),
        (None, "--normalise cpm", "negative"),
        (None, "--config absent.toml", "absent.toml"),
        (None, "--no-such-option", "--no-such-option"),
    ],
)
def test_mistakes_exit_2_and_write_nothing(cli, table, spoil, options, message):
    if spoil:
        spoil(table).to_csv("table.csv")
    assert message in cli(f"discover table.csv --out run {options}", status=2)
    assert not Path("run").exists()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:200], "cannot be read"),
        (lambda text: "[]", "not a signature"),
        (lambda text: text.replace('"format_version": 1', '"format_version": 99'), "Upgrade"),
        (lambda text: text.replace('"panel": [', '"panel": ["x0",'), "damaged"),
        (lambda text: text.replace('"center": [', '"center": [NaN,'), "scaling.center"),
        (lambda text: text.replace('"x19"', '"y19"'), "y19"),
    ],
)
def test_predict_refuses_a_damaged_signature_or_a_missing_column(cli, table, damage, message):
    markersift.discover(table, size=3, folds=2, repeats=1).signature.save("signature.json")
    Path("signature.json").write_text(damage(Path("signature.json").read_text()))
    assert message in cli("predict signature.json table.csv --out scored.csv", status=2)


def test_an_earlier_result_is_replaced_only_when_asked(cli, table):
    cli("rank table.csv --out run")
    Path("run/notes.txt").write_text("mine")
    before = Path("run/ranking.csv").read_bytes()
    cli("rank table.csv --out run")
    assert "--overwrite" in cli("rank table.csv --out run --method f-test", status=2)
    assert Path("run/ranking.csv").read_bytes() == before
    cli("rank table.csv --out run --exclude x19 --overwrite")
    assert b"x19" not in Path("run/ranking.csv").read_bytes()
    assert Path("run/notes.txt").read_text() == "mine"


def test_settings_file_gives_defaults_that_options_override(cli, table):
    Path("study.toml").write_text(
        'seed = 4\nsize = 2\nexclude = ["x1"]\n[rank]\nmethod = "f-test"\nout = "run"\n'
    )
    cli("rank table.csv --config study.toml --seed 5")
    settings = markersift.load("run").summary["settings"]
    assert [settings[name] for name in ("method", "seed", "exclude")] == ["f-test", 5, ["x1"]]
    Path("study.toml").write_text("sead = 4")
    assert "sead" in cli("rank table.csv --out other --config study.toml", status=2)


def test_inspect_needs_no_class(cli, table):
    table.drop(columns="class").to_csv("plain.csv")
    found = json.loads(cli("inspect plain.csv --json --samples-in rows"))
    assert (found["n_samples"], found["n_features"], found["classes"]) == (40, 20, {})


def test_a_job_that_cannot_fit_is_refused_and_a_long_one_is_forecast(cli, table, monkeypatch):
    said = []
    monkeypatch.setattr("markersift.api.execution.LONG_SECONDS", 0)
    markersift.rank(table, method="f-test", notify=said.append)
    assert "Cheaper: --method auto" in said[0]
    monkeypatch.setattr(budget, "available_memory", lambda: 1000)
    assert "GB are free" in cli("rank table.csv --method svm-rfe --out run", status=2)


def test_auto_takes_fewer_jobs_on_a_large_table_unless_told(table, monkeypatch):
    data = markersift.read(table)
    monkeypatch.setattr(budget, "allowed_cpus", lambda: 8)
    assert budget.plan(data, [Recipe()], Protocol(), None).jobs == 8
    monkeypatch.setattr(budget, "_GB", data.X.nbytes)
    assert budget.plan(data, [Recipe()], Protocol(), None).jobs == 2
    assert budget.plan(data, [Recipe()], Protocol(), 6).jobs == 6


def test_rank_goes_stepwise_as_far_as_max_size(cli, table):
    cli("rank table.csv --method mrmr --max-size 1 --out run")
    by_f = markersift.rank(table, method="f-test")["feature"].tolist()
    assert pd.read_csv("run/ranking.csv")["feature"].tolist() == by_f
    assert markersift.rank(table, method="mrmr", max_size=20)["feature"].tolist() != by_f


def test_names_stay_text_in_a_spreadsheet_and_read_back_whole(tmp_path):
    table = pd.DataFrame(
        {"=name": ["=1+1", "@x", "-1", "'+a", "NA", "007", ""], "value": -np.arange(7.0) / 3}
    )
    (tmp_path / "t.csv").write_bytes(csv_bytes(table))
    assert [line.split(",")[0] for line in (tmp_path / "t.csv").read_text().splitlines()[:4]] == [
        "'=name",
        "'=1+1",
        "'@x",
        "-1",
    ]
    pd.testing.assert_frame_equal(read_csv(tmp_path / "t.csv", ["=name"]), table)
