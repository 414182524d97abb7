"""Every feature through the command line and through Python, on simulated tables of several shapes.

    python benchmarks/interfaces.py [--shapes 40x300x2 ...] [--cases PATTERN] [--cap SECONDS] [--only cli]

A shape is samples x features x classes. The command line is timed as a whole process. Python is timed around
the call alone, in a fresh process, with the table already in memory (but for the readers) and no report.
Both use one job. A case that passes the cap is stopped, extrapolated from its finished tasks, and marked ~;
with none finished it is marked >.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from typing import get_args

from markersift.recipe import Method

SHAPES = ["40x300x2", "300x3000x30", "200x60000x2", "100x450000x2", "5000x20000x2", "5000x20000x30"]
METHODS = [method for method in get_args(Method) if method != "random"]
# Each format's file, and the most features that it is written with.
FORMATS = {"table.h5ad": 1e6, "table.parquet": 1e5, "table.csv": 1e5, "tall.tsv": 1e6, "table.xlsx": 3000}
TABLE = "table.h5ad"
# A name, then the command, its files and its options. `predict`, `validate` and `report` use `discover`'s run.
CASES = {
    **{f"read {name}": ("inspect", [name], {}) for name in FORMATS},
    "discover": ("discover", [TABLE], {}),
    "report": ("report", ["discover"], {}),
    "predict one": ("predict", ["discover", "one.csv"], {}),
    "predict": ("predict", ["discover", TABLE], {}),
    "validate": ("validate", ["discover", "cohort.h5ad"], {}),
    "permutations": ("discover", [TABLE], {"permutations": 19, "repeats": 1}),
    "compare": ("compare", [TABLE], {"methods": ["auto", "f-test", "mrmr"], "repeats": 1}),
    "evaluate": ("evaluate", [TABLE], {"panel": "panel.txt", "repeats": 1, "skip_all_features": True}),
    **{f"rank {method}": ("rank", [TABLE], {"method": method}) for method in METHODS},
}


def write_tables(shape, wanted):
    """Counts with ten hidden factors, and five markers for each class."""
    import anndata
    import numpy as np
    import pandas as pd
    import pyarrow.csv

    n, p, classes = map(int, shape.split("x"))
    rng = np.random.default_rng(0)
    level, loadings = rng.normal(5, 2, p), rng.normal(0, 0.15, (10, p))
    names, markers = [f"gene{j}" for j in range(p)], rng.permutation(p)[: 5 * classes]

    def draw(count, prefix):
        y = rng.permutation(count) % classes
        X = rng.normal(size=(count, 10)) @ loadings + level + rng.normal(0, 0.5, (count, p))
        X[:, markers] += 1.0 * (y[:, None] == np.arange(len(markers)) % classes)
        frame = pd.DataFrame(
            np.exp(X).round(), pd.Index([f"{prefix}{i}" for i in range(count)], name="sample"), names
        )
        frame.insert(0, "class", [f"type{k}" for k in y])
        return frame

    def write_h5ad(frame, path):
        anndata.AnnData(frame.iloc[:, 1:], frame[["class"]]).write_h5ad(path)

    table = draw(n, "s")
    writers = {
        "table.parquet": table.to_parquet,
        "cohort.h5ad": lambda path: write_h5ad(draw(min(n, 300), "c"), path),
        "table.h5ad": lambda path: write_h5ad(table, path),
        "table.csv": lambda path: pyarrow.csv.write_csv(pyarrow.Table.from_pandas(table.reset_index()), path),
        "tall.tsv": lambda path: table[names].astype(int).T.rename_axis("gene").to_csv(path, sep="\t"),
        "table.xlsx": table.to_excel,
        "one.csv": table[:1].to_csv,
    }
    for name in writers.keys() & wanted:
        writers[name](name)
    Path("panel.txt").write_text("\n".join(names[j] for j in markers[:10]))


def in_python(case):
    """Runs in a process of its own, and prints the CPU time of the call."""
    import markersift

    command, files, options = CASES[case]
    function = getattr(markersift, "redraw" if command == "report" else command)
    arguments = [
        markersift.read(name) if name.endswith(".h5ad") and command != "inspect" else name for name in files
    ]
    options = options | {"jobs": 1} if command in ("discover", "rank", "compare", "evaluate") else options
    start = time.process_time()
    function(*arguments, **options)
    print(time.process_time() - start)


def command_line(case):
    command, files, options = CASES[case]
    words = [sys.executable, "-m", "markersift", command, *files]
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        words += (
            [flag] if value is True else [flag, ",".join(value) if isinstance(value, list) else str(value)]
        )
    words += ["--jobs", "1"] * (command in ("discover", "rank", "compare", "evaluate"))
    return words + ["--out", case.replace(" ", "-") + ".csv" * (command == "predict")] * (
        command not in ("inspect", "report")
    )


def capped(words, cap):
    """CPU seconds, peak MB, the output, and whether it finished."""
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        timer = threading.Timer(cap, process.kill)
        timer.start()
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        timer.cancel()
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode > 0:
        raise RuntimeError(f"{words}: {output}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, output, process.returncode == 0


def extrapolated(case, seconds, output):
    """From the last line of progress, which gives the time that was left."""
    left = re.findall(r"about (\d+) s left", output)
    single_stage = case not in ("permutations", "compare", "rank refs")
    return f"~{seconds + int(left[-1]):.0f}" if left and single_stage else f">{seconds:.0f}"


def run_shape(shape, options):
    p = int(shape.split("x")[1])
    cases = [c for c in CASES if re.search(options.cases, c) and p <= FORMATS.get(CASES[c][1][0], 1e9)]
    if any(CASES[case][1][0] == "discover" for case in cases) and "discover" not in cases:
        cases.insert(0, "discover")
    wanted = [name for case in cases for name in CASES[case][1]]
    subprocess.run([sys.executable, __file__, "--write", json.dumps([shape, wanted])], check=True)
    for case in cases:
        seconds, peak, output, finished = capped(command_line(case), options.cap)
        cli, python = f"{seconds:.1f}" if finished else extrapolated(case, seconds, output), ""
        if finished and options.only != "cli":
            *_, output, finished = capped([sys.executable, __file__, "--call", case], options.cap)
            python = f"{float(output.split()[-1]):.2f}" if finished else ""
        print(f"| {shape} | {case} | {cli} | {python} | {peak:.0f} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--shapes", nargs="+", default=SHAPES)
    parser.add_argument("--cases", default="")
    parser.add_argument("--cap", type=float, default=300)
    parser.add_argument("--only", choices=["cli"])
    parser.add_argument("--write", help=argparse.SUPPRESS)
    parser.add_argument("--call", help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.write:
        write_tables(*json.loads(given.write))
    elif given.call:
        in_python(given.call)
    else:
        print("| Shape | Case | Command line, CPU s | Python, CPU s | Peak MB |\n" + "|---" * 5 + "|")
        for each in given.shapes:
            with tempfile.TemporaryDirectory() as scratch:
                os.chdir(scratch)
                run_shape(each, given)
