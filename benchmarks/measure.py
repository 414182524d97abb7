"""What the benchmarks share: the data folder, and the cost of a whole command."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from markersift.dataset import Dataset


class Cost(NamedTuple):
    wall: float
    cpu: float
    peak_mb: float


def data_path(name: str) -> Path:
    """A table in the `sets` folder of MARKERSIFT_DATA."""
    return Path(os.environ["MARKERSIFT_DATA"]) / "sets" / f"{name}.csv.gz"


def load(name: str) -> Dataset:
    table = pd.read_csv(data_path(name), index_col=0).drop(columns="batch", errors="ignore")
    labels = table.pop("class").astype(str).to_numpy()
    return Dataset.from_arrays(np.ascontiguousarray(table, float), labels, features=table.columns.to_numpy())


def cost_of(*command: object) -> Cost:
    """Run a process to its end."""
    start = time.perf_counter()
    process = subprocess.Popen([str(word) for word in command], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def cost_of_markersift(*arguments: object) -> Cost:
    """Run a markersift command into a scratch folder."""
    with tempfile.TemporaryDirectory() as scratch:
        return cost_of(sys.executable, "-m", "markersift", *arguments, "--out", Path(scratch) / "run")
