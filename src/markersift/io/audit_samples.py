"""Checks that samples are independent, since cross-validation flatters a model when they are not."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from markersift.arrays import Floats, Ints, Names
from markersift.dataset import UNLABELLED, Dataset, Finding
from markersift.io.names import counted
from markersift.io.stacking import FILE, files_of
from markersift.io.subjects import as_groups, identical_rows, plain_subjects
from markersift.io.vocabulary import role_of

_PROBED_FEATURES = 2000
_PROBED_VALUES = 2**22
# With few features, a sample's nearest neighbour is often much nearer than its fifth by chance.
_FEATURES_FOR_DISTANCES = 200
_MOST_SAMPLES_FOR_DISTANCES = 20_000
_NEAR_RATIO = 0.5
_BLOCK_SHARE = 0.25


def check_samples(data: Dataset) -> Iterator[Finding]:
    yield from _unused_subjects(data)
    yield from _batches(data)
    copies = identical_rows(data.X)
    if copies:
        conflict = any(UNLABELLED != data.y[a] != data.y[b] != UNLABELLED for a, b in copies)
        yield Finding(
            "duplicate-samples",
            "warning",
            f"Samples with identical values: {_pairs(data, copies)}. "
            + ("Some pairs differ in class, so a label is wrong. " if conflict else "")
            + "Keep one of each.",
        )
    if data.n_samples >= 8 and data.n_features >= 20:
        scores = _z_scores(data.X)
        yield from _near_duplicates(data, scores, {row for pair in copies for row in pair})
        yield from _hidden_blocks(data, scores)


def _pairs(data: Dataset, pairs: list[tuple[int, int]]) -> str:
    shown = "; ".join(f"{data.samples[a]!r} and {data.samples[b]!r}" for a, b in pairs[:4])
    return shown + (f"; {counted(len(pairs) - 4, 'more pair')}" if len(pairs) > 4 else "")


def _n_combinations(*columns: Ints | Names) -> int:
    return len(set(zip(*columns, strict=True)))


def _unused_subjects(data: Dataset) -> Iterator[Finding]:
    for source, subjects in plain_subjects(data):
        groups = as_groups(subjects)
        if _n_combinations(groups, data.groups) > groups.max() + 1:
            yield Finding(
                "repeated-subjects",
                "warning",
                f"By {source}, the {data.n_samples:,} samples come from {counted(groups.max() + 1, 'subject')}, "
                "but they are not grouped that way. A subject in two folds inflates accuracy; see --group.",
            )
            return
    if data.annotations is None or len(np.unique(data.groups)) < data.n_samples:
        return
    for name, column in data.annotations.items():
        if role_of(name) == "id" and max(5, data.n_samples / 6) <= column.nunique() < (column != "").sum():
            yield Finding(
                "repeated-subjects",
                "warning",
                f"The ids in {name!r} repeat. If they are patients, give --group {name!r}.",
            )


def _batches(data: Dataset) -> Iterator[Finding]:
    if data.batches is not None:
        columns = {data.origin.batch or "batch": data.batches}
    else:
        about = pd.DataFrame() if data.annotations is None else data.annotations
        columns = {n: about[n].to_numpy() for n in about.columns if role_of(n) == "batch" or n == FILE}
    labelled = data.y != UNLABELLED
    for name, batches in columns.items():
        n_batches = len(set(batches[labelled]))
        if not 1 < len(set(batches)) <= data.n_samples / 2:
            continue
        if data.n_classes > 1 and _n_combinations(batches[labelled], data.y[labelled]) == n_batches:
            message = (
                f"Each {name!r} holds a single class, so differences between them will pass for markers."
            )
            yield Finding("batch-confounded", "warning", message)
        elif data.batches is None:
            message = f"{name!r} has {len(set(batches))} values. --batch {name!r} takes them into account."
            yield Finding("batch-unused", "note", message)


def _z_scores(X: Floats) -> Floats:
    """Evenly spaced varying features, on a log scale if they are intensities or counts."""
    most = min(_PROBED_FEATURES, max(2 * _FEATURES_FOR_DISTANCES, _PROBED_VALUES // len(X)))
    columns = np.linspace(0, X.shape[1] - 1, min(most, X.shape[1])).astype(int)
    values = X[:, columns]
    values = values[
        :, (np.fmax.reduce(values) > np.fmin.reduce(values)) & (np.isnan(values).mean(axis=0) < 0.5)
    ]
    if values.size and np.nanmax(np.abs(values)) > 50:
        np.arcsinh(values, out=values)
    values -= np.nanmean(values, axis=0)
    np.nan_to_num(values, copy=False)
    values /= np.maximum(values.std(axis=0), 1e-30)
    # Unclipped, one feature seen in only two samples would make them each other's neighbours.
    return values.clip(-4, 4, out=values).astype(np.float32)


def _near_duplicates(data: Dataset, scores: Floats, reported: set[int]) -> Iterator[Finding]:
    """Samples whose nearest neighbour is under half as far as their fifth nearest."""
    if scores.shape[1] < _FEATURES_FOR_DISTANCES or len(scores) > _MOST_SAMPLES_FOR_DISTANCES:
        return
    norms = np.einsum("ij,ij->i", scores, scores)
    pairs = set()
    for start in range(0, len(scores), 256):
        rows = np.arange(start, min(start + 256, len(scores)))
        squares = (-2 * scores[rows]) @ scores.T
        squares += norms
        squares += norms[rows, None]
        squares[np.arange(len(rows)), rows] = np.inf
        nearest = squares.argmin(axis=1)
        reach = np.maximum(squares.min(axis=1, keepdims=True), 0) / _NEAR_RATIO**2
        is_near = np.count_nonzero(squares <= reach, axis=1) < 5
        for a, b in zip(rows[is_near].tolist(), nearest[is_near].tolist(), strict=True):
            # A class of under six samples is close to itself for the best of reasons.
            is_small_class = UNLABELLED != data.y[a] == data.y[b] and (data.y == data.y[a]).sum() < 6
            if data.groups[a] != data.groups[b] and not {a, b} <= reported and not is_small_class:
                pairs.add((min(a, b), max(a, b)))
    if pairs:
        yield Finding(
            "near-duplicates",
            "warning",
            f"Samples so alike that they may be replicates: {_pairs(data, sorted(pairs))}. If so, name the "
            "patient with --group, or accuracy will be inflated.",
        )


def _known_batches(data: Dataset) -> Names | Floats:
    """Stacked files are in plain sight, and `_batches` speaks of them."""
    batches = files_of(data) if data.batches is None else data.batches
    return np.zeros(data.n_samples) if batches is None else batches


def _hidden_blocks(data: Dataset, scores: Floats) -> Iterator[Finding]:
    """A cut in the order of a class's samples that explains much of their variance."""
    if scores.shape[1] < 20:
        return
    cuts, batches = [], _known_batches(data)
    for code in range(data.n_classes) if data.classes else [UNLABELLED]:
        rows = np.flatnonzero(data.y == code)
        if len(np.unique(data.groups[rows])) < 20:
            continue
        centred = scores[rows]
        for batch in set(batches[rows]):
            centred[batches[rows] == batch] -= centred[batches[rows] == batch].mean(axis=0)
        sums, before = np.cumsum(centred, axis=0)[:-1], np.arange(1, len(rows))
        between = np.einsum("ij,ij->i", sums, sums) * len(rows) / (before * (len(rows) - before))
        cut = 4 + int(between[4:-4].argmax())
        share = between[cut] / max(float(np.square(centred).sum()), 1e-30)
        if share > _BLOCK_SHARE:
            cuts.append((share, code, rows[cut]))
    if cuts:
        share, code, row = max(cuts)
        within = f" within class {data.classes[code]!r}" if data.classes else ""
        yield Finding(
            "hidden-blocks",
            "warning",
            f"The samples up to {data.samples[row]!r} differ from those after it: that one cut explains "
            f"{share:.0%} of the variance{within}. If they are two studies or runs, tell them apart in a "
            "--batch column, since random folds will overstate accuracy.",
        )
