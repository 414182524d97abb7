"""A run's folder: one run at a time, resumable, and never replacing a result unasked."""

import hashlib
import json
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock, Timeout

from markersift.dataset import Dataset
from markersift.errors import InputError, listing
from markersift.version import __version__
from markersift.workflow.store import TaskStore, write_atomically

_RESULTS = ("summary.json", "ranking.csv", "predictions.csv", "markers.csv", "signature.json", "report.html")
_RESULT_FOLDERS = ("tables", "figures")


def run_key(tables: list[Dataset], *settings: object) -> str:
    """Differs whenever the result could: with the data, the settings or the version."""
    digest = hashlib.sha256(repr((__version__, settings)).encode())
    for data in tables:
        for numbers in (data.X, data.y, data.groups):
            digest.update(np.ascontiguousarray(numbers).data.cast("B"))
        names: list[list[str]] = [
            [] if each is None else each.tolist() for each in (data.features, data.samples, data.batches)
        ]
        digest.update(repr((names, data.classes, data.origin)).encode())
    return digest.hexdigest()[:32]


class RunFolder:
    """Results are written aside and moved in when whole. `.run/state.json` says whose they are."""

    def __init__(self, path: Path, key: str) -> None:
        self.path, self.key = path, key
        self._work = path / ".run"
        self.store = TaskStore(self._work / "tasks" / key)
        try:
            self._state: dict[str, Any] = dict(json.loads((self._work / "state.json").read_bytes()))
        except (FileNotFoundError, ValueError):
            self._state = {}

    @property
    def holds_this_result(self) -> bool:
        mine = self._state.get("key") == self.key and self._state["finished"]
        return mine and all((self.path / name).exists() for name in self._state["files"])

    def require_no_other_result(self) -> None:
        interrupted = self._state.get("key") == self.key and not self._state["finished"]
        present = [name for name in _RESULTS if (self.path / name).exists()]
        present += [name for name in _RESULT_FOLDERS if any((self.path / name).glob("*"))]
        if present and not interrupted and not self.holds_this_result:
            raise InputError(
                f"{self.path} already holds {listing(present)} from another table or other settings. "
                "Choose another --out, or replace them with --overwrite."
            )

    def publish(self, write: Callable[[Path], None]) -> None:
        """Have `write` fill a scratch folder, then put its files in place of any earlier result."""
        staging = self._work / "staging"
        shutil.rmtree(staging, ignore_errors=True)
        staging.mkdir()
        write(staging)
        files = [file.relative_to(staging).as_posix() for file in staging.rglob("*") if file.is_file()]
        stale = [name for name in self._state.get("files", []) if name not in files and self._is_result(name)]
        self._record(files + stale, finished=False)
        for name in ["summary.json", *stale]:
            (self.path / name).unlink(missing_ok=True)
        # A folder that has its summary has everything.
        for name in sorted(files, key=lambda name: name == "summary.json"):
            (self.path / name).parent.mkdir(exist_ok=True)
            (staging / name).replace(self.path / name)
        self._record(files, finished=True)
        shutil.rmtree(staging)
        shutil.rmtree(self._work / "tasks", ignore_errors=True)

    def _is_result(self, name: str) -> bool:
        return name in _RESULTS or Path(name).parent.as_posix() in _RESULT_FOLDERS

    def _record(self, files: list[str], *, finished: bool) -> None:
        state = {"key": self.key, "finished": finished, "files": files}
        write_atomically(self._work / "state.json", json.dumps(state).encode())


@contextmanager
def claimed(path: Path, key: str, *, overwrite: bool) -> Iterator[RunFolder]:
    """Hold the folder against other runs. The system frees the lock if this process dies."""
    try:
        (path / ".run").mkdir(parents=True, exist_ok=True)
        lock = FileLock(path / ".run" / "lock").acquire(blocking=False)
    except Timeout as error:
        raise InputError(f"Another run is using {path}. Wait for it, or choose another --out.") from error
    except OSError as error:
        raise InputError(f"Cannot write to {path}: {error.strerror}. Choose another --out.") from error
    with lock:
        folder = RunFolder(path, key)
        if not overwrite:
            folder.require_no_other_result()
        yield folder
