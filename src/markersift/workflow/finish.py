"""What a run gains once its model is locked: the training profile, and the literature check."""

from dataclasses import replace

import numpy as np

from markersift.dataset import Dataset
from markersift.fitting.candidates import Candidates
from markersift.fitting.cohorts import CohortScale
from markersift.fitting.profile import fit_profile
from markersift.recipe import Recipe
from markersift.signature.locked import Signature
from markersift.signature.profile import fingerprints
from markersift.validation.literature import Literature
from markersift.validation.matching import abundance_of
from markersift.validation.mirna import minor_arms
from markersift.validation.sharing import WITNESSES
from markersift.workflow.run import Run


def with_profile(
    signature: Signature, raw: Dataset, data: Dataset, recipe: Recipe, scale: CohortScale | None = None
) -> Signature:
    """`data` is what the signature was fitted on: `raw`, or `raw` on a common scale that `scale` leads back from."""
    candidates = Candidates.fit(data, replace(recipe, exclude=()))
    landmarks = signature.inputs if signature.portable else None
    normalised = replace(candidates, normalisation=signature.normalisation).of(data)
    profile = fit_profile(normalised, candidates.recipe, signature.panel, landmarks)
    witnesses = [name for name in profile.features if name not in signature.covariates][:WITNESSES]
    marks = set(fingerprints(raw.X[:, raw.positions(witnesses)]))
    lesser = minor_arms(raw.features, abundance_of(raw))
    known = {
        "witnesses": witnesses,
        "fingerprints": "".join(sorted(marks)),
        "minor_arms": sorted(lesser.intersection(profile.features + signature.inputs)),
    }
    signature = signature.model_copy(update={"profile": profile.model_copy(update=known)})
    return scale.adopt(signature) if scale else signature


def offered(data: Dataset, recipe: Recipe) -> Dataset:
    """The measurements from which a panel could have been drawn."""
    return data.columns(~np.isin(data.features, recipe.exclude + recipe.reference + recipe.covariates))


def with_literature(run: Run, literature: Literature | None, signature: Signature, names: list[str]) -> Run:
    """`names` are the markers' among the features that `literature` was matched to."""
    summary, table = literature.compare(signature, names) if literature else (None, None)
    tables = run.tables | ({} if table is None else {"literature": table})
    return Run.of(run.summary["command"], run.summary | {"literature": summary}, tables, run.signature)
