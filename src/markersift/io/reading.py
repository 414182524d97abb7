"""From any source to a `Dataset`."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from markersift.dataset import Dataset, Origin
from markersift.errors import InputError
from markersift.io.options import ReadOptions


def read(
    source: Any,
    options: ReadOptions | None = None,
    *,
    y: Any = None,
    need_classes: bool = False,
    expected: Sequence[str] = (),
) -> Dataset:
    """Read a table with samples in rows."""
    options = options or ReadOptions()
    if isinstance(source, Dataset):
        return source
    if isinstance(source, list) and len(source) == 1 and isinstance(source[0], str | Path):
        source = source[0]
    label, origin = options.label or "class", Origin(label=options.label or "class")
    if isinstance(source, str | Path):
        path = Path(source)
        if not path.is_file():
            raise InputError(f"There is no file {str(path)!r}.")
        if path.suffix == ".tab":
            frame = pd.read_csv(path, sep="\t", na_values="?", skiprows=[1, 2]).dropna(how="all")
            flags = pd.read_csv(path, sep="\t", nrows=2, dtype=str).iloc[1].fillna("")
            label = options.label or flags.index[flags.str.contains("class")][0]
        else:
            frame = pd.read_csv(path, sep="\t" if ".tsv" in path.suffixes else ",")
        origin = Origin(path.name, "text", hashlib.sha256(path.read_bytes()).hexdigest(), label=label)
    else:
        frame = pd.DataFrame(source).rename(columns=lambda c: c if isinstance(c, str) else f"x{c}")
    frame = frame.set_index("sample") if "sample" in frame else frame
    if y is None and label not in frame and need_classes:
        raise InputError(f"There is no column {label!r}. Name the class column with --label.")
    codes, classes = pd.factorize(
        pd.Series(frame.get(label, [None] * len(frame)) if y is None else y).astype("string"), sort=True
    )
    group = frame[options.group] if isinstance(options.group, str) else options.group
    batch = frame[options.batch] if isinstance(options.batch, str) else options.batch
    used = [name for name in (label, options.group, options.batch) if isinstance(name, str)]
    values = frame.drop(columns=used, errors="ignore").select_dtypes("number")
    return Dataset(
        X=np.ascontiguousarray(values, float),
        features=values.columns.to_numpy(object),
        samples=frame.index.astype(str).to_numpy(object),
        classes=tuple(classes),
        y=codes,
        groups=np.arange(len(frame)) if group is None else pd.factorize(np.asarray(group))[0],
        batches=None if batch is None else np.asarray(batch).astype(str).astype(object),
        origin=origin,
    )
