"""Samples that a cohort has in common with the training table or with another cohort."""

import re
from collections.abc import Iterable, Iterator
from itertools import combinations
from typing import Any

import numpy as np

from markersift.dataset import Dataset
from markersift.signature.profile import FINGERPRINT_DIGITS, Profile, fingerprints
from markersift.validation.alignment import Aligned

TRAINING = "training"
WITNESSES = 8
# Ids such as S001 recur by chance. Only those that an archive gives out name the same patient anywhere.
_ACCESSION = re.compile(
    r"TCGA[-._]\w\w[-._]\w{4}|GSM\d{3,}|[SED]R[RXS]\d{5,}|SAM[NED]\w?\d{6,}|GTEX[-._]\w{4,5}"
)


def shared_samples(
    cohorts: dict[str, tuple[Dataset, Aligned]], profile: Profile, training_ids: Iterable[str]
) -> Iterator[dict[str, Any]]:
    """For each pair, how many of the second's samples are in the first, by their values or else their ids."""
    witnesses = [profile.features.index(name) for name in profile.witnesses]
    known = re.findall("." * FINGERPRINT_DIGITS, profile.fingerprints)
    marks = {TRAINING: {"values": known, "id": _accessions(training_ids)}}
    for name, (data, aligned) in cohorts.items():
        marks[name] = {"values": fingerprints(aligned.X[:, witnesses]), "id": _accessions(data.samples)}
    for first, second in combinations(marks, 2):
        counts = {
            by: int(np.isin(own, [mark for mark in marks[first][by] if mark]).sum())
            for by, own in marks[second].items()
        }
        by = max(counts, key=counts.__getitem__)
        if counts[by]:
            yield {"first": first, "second": second, "count": counts[by], "by": by}


def _accessions(samples: Iterable[str]) -> list[str]:
    found = (_ACCESSION.search(name.upper()) for name in samples)
    return [re.sub("[._]", "-", match[0]) if match else "" for match in found]
