"""The command line: a thin layer over `markersift.api`."""

import gc
import os
import sys
from collections.abc import Sequence

MISTAKE = 2
INTERRUPTED = 130


def run(arguments: Sequence[str]) -> int:
    """Carry out a command, and give its exit status."""
    from cyclopts import CycloptsError

    from markersift.cli.commands import app
    from markersift.cli.settings import take_settings
    from markersift.errors import ConvergenceError, InputError

    try:
        app(take_settings(app, arguments), exit_on_error=False, print_error=False)
    except (InputError, CycloptsError) as error:
        hint = " See --help." if isinstance(error, CycloptsError) else ""
        print(f"Error: {error}{hint}", file=sys.stderr)
        return MISTAKE
    except ConvergenceError as error:
        print(f"Error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("Stopped. Run the same command to go on from here.", file=sys.stderr)
        return INTERRUPTED
    return 0


def main() -> None:
    """The `markersift` program."""
    # Set before NumPy loads, so that BLAS never starts threads beside those of --jobs.
    os.environ.update(OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1", OMP_NUM_THREADS="1")
    # Importing makes many objects and no garbage; collecting less often saves a tenth of a short run.
    gc.set_threshold(200_000, 20, 20)
    try:
        status = run(sys.argv[1:])
        sys.stdout.flush()
    except BrokenPipeError:
        os._exit(0)  # As under `| head`. Results are written before anything is printed.
    sys.stderr.flush()
    if status:
        os._exit(status)  # An ordinary exit could wait for, or abort in, a thread that is inside a kernel.
    gc.freeze()
    sys.exit(status)
