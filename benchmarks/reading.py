"""Reading wide and tall text with missing values, beside the library readers.

    python benchmarks/reading.py [--repeats 3] [--readers markersift pandas ...]

Each read runs in a fresh process on one thread. Time is CPU seconds after imports, the best of the repeats;
memory is the rise in peak resident size. numpy.loadtxt knows no mark for a missing value, so it is given
the same table with "nan" in place of "NA".
"""

import argparse
import importlib.util
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

SHAPES = {"wide": (200, 60_000), "tall": (60_000, 200)}
READERS = ("markersift", "numpy.loadtxt", "pandas", "pyarrow", "polars")
MISSING_SHARE = 0.02


def write_tables(folder: Path, n_rows: int, n_columns: int) -> None:
    """200 samples of 60,000 log intensities, as NA.tsv and nan.tsv."""
    rng = np.random.default_rng(0)
    cells = np.array([f"{value:.6g}" for value in rng.normal(8, 3, 100_000)], object)
    cells[: int(MISSING_SHARE * len(cells))] = "NA"
    down, across = ("sample", "gene") if n_rows < n_columns else ("gene", "sample")
    with (folder / "NA.tsv").open("w") as marked, (folder / "nan.tsv").open("w") as plain:
        for file in (marked, plain):
            print(down, *(f"{across}{j}" for j in range(n_columns)), sep="\t", file=file)
        for i in range(n_rows):
            line = "\t".join([f"{down}{i}", *cells[rng.integers(len(cells), size=n_columns)]])
            print(line, file=marked)
            print(line.replace("NA", "nan"), file=plain)


def loaded(reader: str, folder: Path, n_columns: int) -> Callable[[], np.ndarray]:
    """Import a reader, and return a call that gives the matrix."""
    path = folder / "NA.tsv"
    if reader == "markersift":
        from markersift.io import read

        return lambda: read(path).X
    if reader == "pandas":
        import pandas as pd

        return lambda: pd.read_csv(path, sep="\t", index_col=0).to_numpy()
    if reader == "pyarrow":
        from pyarrow import csv

        options = csv.ReadOptions(use_threads=False, block_size=2**24), csv.ParseOptions(delimiter="\t")
        return lambda: np.array([column.to_numpy() for column in csv.read_csv(path, *options).columns[1:]])
    if reader == "polars":
        os.environ["POLARS_MAX_THREADS"] = "1"
        import polars as pl

        return lambda: pl.read_csv(path, separator="\t", null_values="NA")[:, 1:].to_numpy()
    return lambda: np.loadtxt(folder / "nan.tsv", delimiter="\t", skiprows=1, usecols=range(1, n_columns + 1))


def memory_mb(field: str) -> float:
    line = next(line for line in Path("/proc/self/status").read_text().splitlines() if line.startswith(field))
    return int(line.split()[1]) * 1024 / 1e6


def measure_here(reader: str, folder: Path, n_columns: int) -> None:
    read = loaded(reader, folder, n_columns)
    resident, start = memory_mb("VmRSS"), time.process_time()
    matrix = read()
    print(time.process_time() - start, memory_mb("VmHWM") - resident, matrix.nbytes / 1e6, np.nansum(matrix))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--readers", nargs="+", default=READERS, choices=READERS)
    parser.add_argument("--child", nargs=3, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.child:
        reader, folder, n_columns = arguments.child
        measure_here(reader, Path(folder), int(n_columns))
        return
    readers = [name for name in arguments.readers if importlib.util.find_spec(name.partition(".")[0])]
    print("| Table | Reader | CPU s | Added MB | Times the matrix |\n|---|---|---|---|---|")
    for n_rows, n_columns in SHAPES.values():
        with tempfile.TemporaryDirectory() as folder:
            write_tables(Path(folder), n_rows, n_columns)
            totals = []
            for reader in readers:
                command = [sys.executable, __file__, "--child", reader, folder, str(n_columns)]
                runs = [subprocess.check_output(command).split() for _ in range(arguments.repeats)]
                seconds, added, size, total = np.array(runs, float).min(axis=0)
                totals.append(total)
                print(
                    f"| {n_rows:,} x {n_columns:,} | {reader} | {seconds:.2f} | {added:.0f} | {added / size:.1f} |"
                )
            if not np.allclose(totals, totals[0], rtol=1e-9):
                raise SystemExit(f"The readers disagree: their sums are {totals}.")


if __name__ == "__main__":
    main()
