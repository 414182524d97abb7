"""Finished tasks, kept until their run is complete."""

import hashlib
import os
import pickle
from pathlib import Path
from typing import Any


def write_atomically(path: Path, content: bytes) -> None:
    """After a crash or a full disk the file is whole or absent."""
    partial = path.with_name(path.name + ".partial")
    with partial.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)


class TaskStore:
    """One file a task, in a folder that is named for the data, the settings and the version.

    Each file starts with a digest of that name and its content, so one that is damaged or out of place is
    passed over and its task runs again.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def load(self, stage: str) -> dict[int, Any]:
        results = {}
        for path in self._folder_of(stage).glob("*.task"):
            content = path.read_bytes()
            if content[:32] == self._digest(content[32:]):
                results[int(path.stem)] = pickle.loads(content[32:])
        return results

    def save(self, stage: str, index: int, result: Any) -> None:
        folder, content = self._folder_of(stage), pickle.dumps(result, pickle.HIGHEST_PROTOCOL)
        folder.mkdir(parents=True, exist_ok=True)
        write_atomically(folder / f"{index}.task", self._digest(content) + content)

    def _folder_of(self, stage: str) -> Path:
        return self.folder / stage.replace(" ", "-")

    def _digest(self, content: bytes) -> bytes:
        return hashlib.sha256(self.folder.name.encode() + content).digest()
