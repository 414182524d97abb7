"""Several tables as one, on the features that they share."""

import hashlib
from dataclasses import replace

import numpy as np
import pandas as pd

from markersift.arrays import Names
from markersift.dataset import UNLABELLED, Dataset, Origin
from markersift.errors import InputError, listing
from markersift.io import limits
from markersift.io.joining import has_ids
from markersift.io.names import counted, key, repeated, with_suffixes
from markersift.io.request import Request

FILE = "file"


def stack(parts: list[Dataset], titles: list[str], request: Request) -> Dataset:
    """Put the samples of each part below those of the one before, with its title in the annotation `FILE`."""
    shared = parts[0].features
    for part in parts[1:]:
        shared = shared[part.positions(shared) >= 0]
        if not len(shared):
            raise InputError(
                f"{part.origin.name} shares no feature with the tables before it: it has "
                f"{listing(part.features, 3)}, and the first has {listing(parts[0].features, 3)}. "
                "Give them the same names, or check --samples-in."
            )
    limits.check_shape(sum(part.n_samples for part in parts), len(shared))
    for part, title in zip(parts, titles, strict=True):
        if lost := list(part.features[~pd.Index(part.features).isin(shared)]):
            request.warn(
                "features-lost",
                f"Left out {counted(len(lost), 'feature')} of {title} that another table lacks: {listing(lost)}.",
            )
    about = _annotations(parts)
    sizes = [part.n_samples for part in parts]
    about[FILE] = np.repeat(np.array(titles, object), sizes)
    samples = np.concatenate([part.samples for part in parts])
    if twice := repeated(samples):
        if all(map(has_ids, parts)):
            # The same id in two files may be the same patient, and grouping is the safe reading.
            about["id in file"] = samples
            request.warn(
                "renamed", f"Ids in several tables, such as {twice[0]!r}, got each table's name in front."
            )
        samples = with_suffixes(
            np.array([f"{a}:{b}" for a, b in zip(about[FILE], samples, strict=True)], object)
        )
    X = np.empty((len(samples), len(shared)))
    for part, end in zip(parts, np.cumsum(sizes), strict=True):
        X[end - part.n_samples : end] = part.X[:, part.positions(shared)]
    request.note(
        "stacked", f"Stacked {len(parts)} tables on the {counted(len(shared), 'feature')} that they share."
    )
    first = parts[0].origin
    origin = Origin(
        name=" + ".join(part.origin.name for part in parts[:3]) + (" + ..." if len(parts) > 3 else ""),
        format=" + ".join(dict.fromkeys(part.origin.format for part in parts)),
        checksum=hashlib.sha256("".join(part.origin.checksum for part in parts).encode()).hexdigest(),
        samples_in=first.samples_in,
        label=next((part.origin.label for part in parts if part.origin.label), None),
    )
    about.index = pd.Index(samples, dtype=object)
    return Dataset(
        X, shared, samples, (), np.full(len(X), UNLABELLED), np.arange(len(X)), None, about, origin
    )


def _annotations(parts: list[Dataset]) -> pd.DataFrame:
    """All the parts' annotations, with "Class" in one file under "class" in another."""
    spelling: dict[str, str] = {}
    frames = []
    for part in parts:
        frame = annotations_of(part)
        names = [spelling.setdefault(key(name), name) for name in frame.columns]
        frames.append(frame.set_axis(with_suffixes(np.array(names, object)), axis=1))
    about = pd.concat(frames, ignore_index=True).astype(object)
    return about.where(about.notna(), "")


def files_of(data: Dataset) -> Names | None:
    """The table that each sample came from, if several were stacked."""
    is_stacked = any(finding.kind == "stacked" for finding in data.origin.findings)
    return data.annotations[FILE].to_numpy(object) if is_stacked and data.annotations is not None else None


def annotations_of(data: Dataset) -> pd.DataFrame:
    """A copy of the annotations, empty where there are none."""
    if data.annotations is None:
        return pd.DataFrame(index=pd.Index(data.samples, dtype=object))
    return data.annotations.copy()


def unpacked(data: Dataset, title: str) -> Dataset:
    """A finished `Dataset` with its classes, groups and batches as annotations, so that it can be stacked."""
    about = annotations_of(data)
    if data.classes:
        about["class"] = np.array([*data.classes, ""], object)[data.y]
    if len(np.unique(data.groups)) < data.n_samples:
        about["patient"] = [f"{title}:{group}" for group in data.groups]
    if data.batches is not None:
        about["batch"] = data.batches
    return replace(
        data, annotations=about, origin=replace(data.origin, label="class" if data.classes else None)
    )
