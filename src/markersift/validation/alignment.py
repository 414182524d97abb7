"""A cohort's values under the signature's names, and what its missing markers cost."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from markersift.arrays import Floats, Mask
from markersift.dataset import Dataset
from markersift.errors import InputError, listing
from markersift.signature.locked import Signature
from markersift.signature.scaling import log_columns
from markersift.validation.aliases import Aliases
from markersift.validation.matching import Match, abundance_of, match_names

MOST_MISSING = 0.5
MOST_COST = 0.2
_SIMULATED = 4000


@dataclass(frozen=True, eq=False)
class Aligned:
    """Raw values, with NaN for what the cohort lacks.

    Attributes
    ----------
    X : ndarray of shape (n_samples, n_described)
        The panel, then the rest of the profile's features.
    basis : ndarray of shape (n_samples, n_basis)
        The features of the signature's normalisation.
    matches : dict of Match
        For every name that was sought.
    """

    signature: Signature
    X: Floats
    basis: Floats
    matches: dict[str, Match]

    @classmethod
    def exactly(cls, signature: Signature, data: Dataset) -> Self:
        """By the signature's own names. Every input must be there."""
        data = signature.with_covariates(data)
        signature.gather(data)
        names = _sought(signature)
        matches = [
            Match(name, "exact", (j,)) if j >= 0 else Match(name, "missing")
            for name, j in zip(names, data.positions(names).tolist(), strict=True)
        ]
        return cls._of(signature, data, matches, by_row=False)

    @classmethod
    def by_rules(cls, signature: Signature, data: Dataset, aliases: Aliases, *, by_row: bool = False) -> Self:
        """With `by_row`, each sample takes its own highest of the columns that could stand for a feature."""
        data = signature.with_covariates(data)
        abundance = np.zeros(data.n_features) if by_row else abundance_of(data)
        minor_arms = signature.profile.minor_arms if signature.profile else ()
        matches = match_names(_sought(signature), data.features.tolist(), abundance, aliases, minor_arms)
        aligned = cls._of(signature, data, matches, by_row=by_row)
        aligned._require_enough(data)
        return aligned

    @classmethod
    def _of(cls, signature: Signature, data: Dataset, matches: list[Match], *, by_row: bool) -> Self:
        found = {match.feature: match for match in matches}

        def values(names: list[str]) -> Floats:
            own = [found[name] for name in names]
            X = data.X.take(
                np.array([match.columns[0] if match.columns else 0 for match in own], int), axis=1
            )
            for j, match in enumerate(own):
                if not match.columns:
                    X[:, j] = np.nan
                elif by_row and len(match.columns) > 1:
                    X[:, j] = (np.fmin if match.lesser else np.fmax).reduce(data.X[:, match.columns], axis=1)
            return X

        basis = signature.normalisation.features if signature.normalisation else []
        return cls(signature, values(signature.described), values(basis), found)

    @property
    def absent(self) -> Mask:
        """Which markers have no column."""
        return np.array([not self.matches[name].columns for name in self.signature.panel])

    @property
    def is_covariate(self) -> Mask:
        return np.isin(self.signature.described, self.signature.covariates)

    def values(self) -> Floats:
        """Normalised and logged as in training."""
        signature, X = self.signature, self.X
        if signature.normalisation:
            X = np.where(self.is_covariate, X, signature.normalisation.apply(X, self.basis))
        beyond = [signature.profile.log_offset if signature.profile else None] * (
            X.shape[1] - len(signature.panel)
        )
        return log_columns(X, signature.scaling.log_offset + beyond)

    def _require_enough(self, data: Dataset) -> None:
        signature = self.signature
        remedy = (
            f"Its names are like {listing(data.features[:3])}. Give --aliases if it has them under other names, "
            "or run `discover --platform` with this table for a panel that it measures."
        )
        absent, cost = self.absent, missing_cost(signature, self.absent)
        if absent.mean() > MOST_MISSING or cost > MOST_COST:
            raise InputError(
                f"{data.origin.name} lacks {absent.sum()} of the {len(absent)} markers, which would cost about "
                f"{cost:.2f} of balanced accuracy: {listing(np.array(signature.panel)[absent])}. {remedy}"
            )
        if normalisation := signature.normalisation:
            lacking = [name for name in normalisation.features if not self.matches[name].columns]
            allowed = 0 if normalisation.kind == "reference" else 0.75 * len(normalisation.features)
            if len(lacking) > allowed:
                raise InputError(
                    f"{data.origin.name} lacks {len(lacking)} of the {len(normalisation.features)} features that "
                    f"normalise the signature: {listing(lacking)}. {remedy}"
                )


def _sought(signature: Signature) -> list[str]:
    return list(dict.fromkeys(signature.described + signature.inputs))


def filled(signature: Signature, values: Floats, absent: Mask) -> Floats:
    """The panel's values, with each absent marker predicted from the others.

    The training mean would be a vote for whichever class was the largest there.
    """
    values = values[:, : len(absent)].copy()
    if (profile := signature.profile) and absent.any():
        mean = profile.moments(profile.balanced)[0][: len(absent)]
        covariance = profile.covariance(np.arange(len(absent)), profile.balanced)
        slopes = np.linalg.solve(covariance[np.ix_(~absent, ~absent)], covariance[np.ix_(~absent, absent)])
        known = np.nan_to_num(values - mean)[:, ~absent]
        values[:, absent] = mean[absent] + (np.ascontiguousarray(known)[:, None] @ slopes)[:, 0]
    return values


def missing_cost(signature: Signature, absent: Mask) -> float:
    """The fall in balanced accuracy without these markers, on normal samples with the training moments."""
    if not signature.profile or not absent.any():
        return 0.0
    profile, markers = signature.profile, np.arange(len(absent))
    y = np.arange(_SIMULATED) % len(signature.classes)
    draws = np.random.default_rng(0).normal(size=(len(y), len(markers)))
    values = (
        np.array(profile.means)[:, markers][y]
        + draws @ np.linalg.cholesky(profile.within_covariance(markers)).T
    )
    whole, reduced = (
        np.mean(
            signature.calls(signature.classifier.probabilities(signature.scaling.standardised(each))) == y
        )
        for each in (values, filled(signature, values, absent))
    )
    return max(0.0, float(whole - reduced))
