"""Kill `discover` at random moments, run it again, and compare with a run that was left alone."""

import random
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from measure import cost_of, data_path

KILLS = 20
RESULTS = ("ranking.csv", "predictions.csv", "signature.json", "summary.json")


def command(out, *options):
    table = data_path("alon_colon")
    return [
        sys.executable,
        "-m",
        "markersift",
        "discover",
        table,
        "--permutations",
        "5",
        "--out",
        out,
        *options,
    ]


def stopped(words, after, how):
    """Seconds from the signal to the end of the process."""
    with subprocess.Popen(
        words,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        time.sleep(after)
        process.send_signal(how)
        start = time.perf_counter()
    return time.perf_counter() - start


def main(scratch):
    whole, moments = cost_of(*command(scratch / "whole")).wall, random.Random(0)
    same, kept = 0, []
    for k in range(KILLS):
        out = scratch / str(k)
        stopped(command(out), moments.uniform(0, whole), signal.SIGKILL)
        kept.append(len(list(out.rglob("*.task"))))
        cost_of(*command(out))
        same += all((out / name).read_bytes() == (scratch / "whole" / name).read_bytes() for name in RESULTS)
    print(f"{same} of {KILLS} resumed to the same bytes; finished tasks on disk at each kill: {sorted(kept)}")
    for method in ("auto", "svm-rfe", "ensemble"):
        words = command(scratch / method, "--method", method, "--repeats", "30")
        print(f"Ctrl-C stopped {method} in {stopped(words, 4, signal.SIGINT):.2f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
