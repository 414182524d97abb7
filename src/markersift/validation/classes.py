"""A cohort's class names in the signature's terms."""

from collections.abc import Sequence

import numpy as np

from markersift.arrays import Ints
from markersift.dataset import UNLABELLED, Dataset
from markersift.errors import InputError, listing


def _key(name: str) -> str:
    return " ".join(name.casefold().replace("tumour", "tumor").split())


def _named(name: str, names: Sequence[str]) -> str | None:
    return name if name in names else next((own for own in names if _key(own) == _key(name)), None)


def class_codes(cohorts: dict[str, Dataset], classes: list[str], entries: Sequence[str]) -> dict[str, Ints]:
    """Each cohort's labels as indices into `classes`, or `UNLABELLED` where they are not to be scored."""
    renamed: dict[str, dict[str, str]] = {name: {} for name in cohorts}
    # Entries for one cohort come last, and so override those for all.
    for entry in sorted(entries, key=lambda entry: entry.partition(":")[0] in cohorts):
        old, equals, new = (part.strip() for part in entry.rpartition("="))
        if not equals or (new and _named(new, classes) is None):
            raise InputError(
                f"--map has {entry!r}. Write OLD=NEW, where NEW is a class of the signature: {listing(classes, 30)}."
            )
        only, colon, rest = old.partition(":")
        among, old = ([only], rest) if colon and only in cohorts else (list(cohorts), old)
        found = {name: own for name in among if (own := _named(old, cohorts[name].classes)) is not None}
        if not found:
            present = dict.fromkeys(label for name in among for label in cohorts[name].classes)
            raise InputError(f"--map names the class {old!r}, but the cohorts have {listing(present, 30)}.")
        for name, own in found.items():
            renamed[name][own] = new
    return {name: _codes(data, classes, renamed[name]) for name, data in cohorts.items()}


def _codes(data: Dataset, classes: list[str], renamed: dict[str, str]) -> Ints:
    targets = {own: _named(renamed.get(own, own), classes) for own in data.classes}
    if unknown := [own for own, target in targets.items() if target is None and own not in renamed]:
        raise InputError(
            f"{data.origin.name} has the classes {listing(unknown)}, and the signature has {listing(classes, 30)}. "
            f"Say which is which with --map '{unknown[0]}=CLASS', or leave one unscored with --map '{unknown[0]}='."
        )
    lookup = [UNLABELLED if target is None else classes.index(target) for target in targets.values()]
    y = np.array([*lookup, UNLABELLED])[data.y]
    if (y == UNLABELLED).all():
        raise InputError(
            f"No sample of {data.origin.name} has one of the signature's classes. Check --label and --map, or use "
            "`markersift predict` for samples without a class."
        )
    return y
