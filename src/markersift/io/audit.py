"""What a user should know about a table before modelling it."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from markersift.arrays import Floats, Ints
from markersift.dataset import UNLABELLED, Dataset, Finding
from markersift.errors import listing
from markersift.io import audit_samples
from markersift.io.categories import column_of
from markersift.io.leaks import class_copies, counters
from markersift.io.names import counted
from markersift.io.vocabulary import role_of

_SMALL_CLASS = 10
_BLOCK_VALUES = 2**17
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_DATE = re.compile(
    rf"(\d\d?[-./ ]{_MONTH}([-./ ]\d+)?|{_MONTH}[-/ ]\d\d?|\d{{4}}-\d\d-\d\d( [\d:]+)?|\d\d?[/.]\d\d?[/.]\d{{4}}"
    r"|\d\d?/\d\d?/\d\d)(__\d+)?",
    re.IGNORECASE,
)
_DATE_SERIAL = re.compile(r"(3[6-9]|4\d)\d{3}(__\d+)?")


def audit(data: Dataset) -> tuple[Finding, ...]:
    """Check the values, names and design of a table. What reading found is in `data.origin.findings`."""
    checks = (_class_sizes, _values, _giveaways, _dates, _raw_counts, audit_samples.check_samples)
    return tuple(finding for check in checks for finding in check(data))


def _class_sizes(data: Dataset) -> Iterator[Finding]:
    if not data.classes:
        return
    sizes = dict(zip(data.classes, data.class_sizes.tolist(), strict=True))
    shown = ", ".join(f"{name} {size:,}" for name, size in list(sizes.items())[:40])
    rest = f" and {len(sizes) - 40} more" if len(sizes) > 40 else ""
    unlabelled = int((data.y == UNLABELLED).sum())
    rest += f"; {counted(unlabelled, 'sample')} without a class" if unlabelled else ""
    yield Finding("class-sizes", "note", f"Class sizes: {shown}{rest}.")
    if small := [name for name, size in sizes.items() if size < _SMALL_CLASS]:
        yield Finding(
            "small-class",
            "warning",
            f"Fewer than {_SMALL_CLASS} samples in {listing(small)}: estimates for so small a class are "
            "rough. --classes keeps a subset.",
        )


def _values(data: Dataset) -> Iterator[Finding]:
    """Missing values and constant or repeated features, in one pass over blocks of rows."""
    n_samples, n_features = data.X.shape
    gaps_by_feature, gaps_by_sample = np.zeros(n_features, int), np.zeros(n_samples, int)
    low, high = np.full(n_features, np.nan), np.full(n_features, np.nan)
    fingerprints = np.zeros(n_features, np.uint64)
    weights = (np.random.default_rng(0).integers(2**63, size=(n_samples,)) | 1).astype(np.uint64)
    step = max(1, _BLOCK_VALUES // n_features)
    for start in range(0, n_samples, step):
        rows = slice(start, start + step)
        block = data.X[rows]
        if (gaps := np.isnan(block)).any():
            gaps_by_feature += gaps.sum(axis=0)
            gaps_by_sample[rows] = gaps.sum(axis=1)
        np.fmin(low, np.fmin.reduce(block, axis=0), out=low)
        np.fmax(high, np.fmax.reduce(block, axis=0), out=high)
        fingerprints += _fingerprint(block, weights[rows])
    yield from _missing(data, gaps_by_feature, gaps_by_sample)
    if n_samples < 3:
        return
    if len(constant := data.features[low == high]):
        message = f"Constant, and so of no use: {counted(len(constant), 'feature')} ({listing(constant, 5)})."
        yield Finding("constant-features", "note", message)
    varying = np.flatnonzero(high > low)
    if len(copies := varying[pd.Index(fingerprints[varying]).duplicated()]):
        original = data.features[varying[fingerprints[varying] == fingerprints[copies[0]]][0]]
        yield Finding(
            "repeated-features",
            "note",
            f"The values of {counted(len(copies), 'feature')} repeat those of another, as "
            f"{data.features[copies[0]]!r} repeats {original!r}. Such copies can stand in for each other.",
        )


def _fingerprint(block: Floats, weights: Ints) -> Ints:
    """A sum that is equal for equal columns. Swapping bytes moves the bits that vary to where they mix."""
    bits = np.add(block, 0.0, dtype=np.float64).view(np.uint64).byteswap(inplace=True)
    bits *= weights[:, None]
    return bits.sum(axis=0)


def _missing(data: Dataset, by_feature: Ints, by_sample: Ints) -> Iterator[Finding]:
    total = int(by_sample.sum())
    if not total:
        return
    message = f"Missing: {counted(total, 'value')} ({total / data.X.size:.1%})."
    if sparse := int((2 * by_feature > data.n_samples).sum()):
        message += f" In {counted(sparse, 'feature')}, most samples have none."
    yield Finding("missing-values", "note", message)
    share = by_sample / data.n_features
    if len(empty := data.samples[share > max(0.5, (1 + np.median(share)) / 2)]):
        message = f"Most values are missing in {counted(len(empty), 'sample')}: {listing(empty)}."
        yield Finding("empty-samples", "warning", message)
    sizes = data.class_sizes
    telling: list[int] = []
    for code in np.flatnonzero(sizes >= _SMALL_CLASS):
        columns = np.flatnonzero(by_feature == sizes[code])
        telling += list(columns[np.isnan(data.X[np.ix_(data.y == code, columns)]).all(axis=0)])
    if telling and data.n_classes > 1:
        yield Finding(
            "missing-by-class",
            "warning",
            f"{listing(data.features[telling])}: missing in all of one class and nowhere else, which gives "
            "the class away. If it was measured only once the class was known, use --ignore.",
        )


def _giveaways(data: Dataset) -> Iterator[Finding]:
    """Features that reading left in, because the file or the user declared them or the case is not plain."""
    if len(copies := class_copies(data)):
        yield Finding(
            "class-copy",
            "warning",
            f"The values of {listing(data.features[copies])} match the classes exactly. Unless that is a "
            "real finding, set them aside with --ignore.",
        )
    roles = [role_of(column_of(name)) for name in data.features]
    suspects = {j for j, role in enumerate(roles) if role not in (None, "feature", "about feature")}
    if suspects := suspects | set(counters(data.X)):
        yield Finding(
            "annotation-as-feature",
            "warning",
            f"Used as features, but more like annotations: {listing(data.features[sorted(suspects)])}. Set "
            "aside with --ignore any that is not a measurement or is known only after the outcome.",
        )


def _dates(data: Dataset) -> Iterator[Finding]:
    dates = [name for name in data.features if _DATE.fullmatch(name)]
    numbers = [name for name in data.features if name[:1].isdigit()]
    if 20 * len(numbers) < data.n_features:
        dates += filter(_DATE_SERIAL.fullmatch, numbers)
    if dates:
        yield Finding(
            "date-names",
            "warning",
            f"Feature names that look like dates: {listing(dates)}. Spreadsheets do this to names such as "
            "MARCH1 and SEPT2; restore them from the original file.",
        )


def _raw_counts(data: Dataset) -> Iterator[Finding]:
    probe = data.X[:: max(1, data.n_samples // 20), :: max(1, data.n_features // 5000)]
    probe = probe[~np.isnan(probe)]
    if data.n_features < 20 or not len(probe) or probe.min() < 0 or probe.max() < 100 or (probe % 1).any():
        return
    totals = np.array([np.nansum(row) for row in data.X])
    low, high = np.quantile(totals, [0.05, 0.95])
    if high > 2 * low:
        yield Finding(
            "raw-counts",
            "warning",
            f"The values look like raw counts, with totals from {totals.min():,.0f} to {totals.max():,.0f} a "
            "sample. --normalise cpm keeps sequencing depth from passing for a marker.",
        )
