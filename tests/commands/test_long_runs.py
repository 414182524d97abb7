import errno
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest

import markersift
from markersift.workflow import store
from markersift.workflow.folder import claimed

OPTIONS = {"repeats": 2, "size": 3, "jobs": 1}


class Stop(Exception):
    pass


def stop_after(tasks):
    def progress(stage, done, total):
        if done == tasks:
            raise Stop

    return progress


def assert_same(first, second):
    assert first.signature == second.signature
    for name in ("ranking", "predictions"):
        pd.testing.assert_frame_equal(first.tables[name], second.tables[name], check_exact=True)


def first_progress(table, **options):
    """How many tasks a run finds done when it starts."""
    seen = []

    def progress(stage, done, total):
        seen.append(done)
        raise Stop

    with pytest.raises(Stop):
        markersift.discover(table, progress=progress, **OPTIONS | options)
    return seen[0]


def test_only_whole_tasks_of_the_same_data_and_settings_are_reused(table, tmp_path):
    out = tmp_path / "run"
    with pytest.raises(Stop):
        markersift.discover(table, out=out, progress=stop_after(4), **OPTIONS)
    assert first_progress(table, out=out, jobs=2) == 4
    assert first_progress(table, out=out, seed=1) == 0
    assert first_progress(table.assign(x0=table["x0"] + 1e-9), out=out) == 0
    task = next(out.rglob("*.task"))
    task.write_bytes(task.read_bytes()[:-9])
    assert first_progress(table, out=out) == 3


def test_a_full_disk_loses_nothing(table, tmp_path, monkeypatch):
    room = iter(range(3))

    def fsync(_):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(store.os, "fsync", fsync)
        with pytest.raises(markersift.InputError, match="same command"):
            markersift.discover(table, out=tmp_path / "run", **OPTIONS)
    assert first_progress(table, out=tmp_path / "run") == 3


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_command_resumes_to_the_same_result(cli, table, how):
    line = "discover table.csv --out run --size 3 --repeats 10 --jobs 1"
    with subprocess.Popen(
        [sys.executable, "-m", "markersift", *line.split()],
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while process.poll() is None and not any(Path("run").rglob("*.task")):
            time.sleep(0.005)
        process.send_signal(how)
    assert process.returncode == (130 if how == signal.SIGINT else -9)
    cli(line)
    assert_same(markersift.load("run"), markersift.discover("table.csv", size=3, repeats=10))
    assert not any(Path("run").rglob("*.task"))


def test_two_runs_cannot_share_a_folder(cli, table):
    with claimed(Path("run"), "another", overwrite=False):
        assert "Another run" in cli("rank table.csv --out run", status=2)


@pytest.mark.parametrize("workers", [1, 2])
def test_a_cluster_gives_the_local_result_though_a_worker_dies(table, workers):
    distributed = pytest.importorskip("distributed")
    options = {"size": 3, "repeats": 4, "folds": 3, "permutations": 2}
    settings = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1, "silence_logs": 50}
    with (
        distributed.LocalCluster(n_workers=workers, **settings) as cluster,
        distributed.Client(cluster) as client,
    ):
        victims = list(client.run(os.getpid).values())[:1]

        def kill_a_worker(stage, done, total):
            if done == 2 and victims:
                os.kill(victims.pop(), signal.SIGKILL)

        scheduler = client if workers == 1 else cluster.scheduler_address
        remote = markersift.discover(table, scheduler=scheduler, progress=kill_a_worker, **options)
    assert not victims
    assert_same(remote, markersift.discover(table, **options))
