"""`signature.json`: a panel with all that is needed to score a new sample."""

import json
import os
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field, ValidationError, model_validator

from markersift.arrays import Floats, Ints, Names
from markersift.dataset import Dataset, annotation_values
from markersift.errors import InputError, listing
from markersift.signature.classifier import Classifier
from markersift.signature.normalisation import Normalisation
from markersift.signature.profile import Profile
from markersift.signature.record import Record
from markersift.signature.scaling import Scaling
from markersift.stats.verdict import Verdict
from markersift.version import __version__

FORMAT_VERSION = 1
_LARGEST_FILE = 2**30


class Evidence(Record):
    """What the evaluation of this signature's procedure showed."""

    verdict: Verdict
    metrics: dict[str, dict[str, float | None]]
    permutation_p: float | None = None
    warnings: list[str] = Field(default_factory=list)


class Signature(Record):
    """A locked model.

    Attributes
    ----------
    panel : list of str
        The markers, best first.
    covariates : list of str
        Members of the panel that are taken as they are, such as age.
    levels : dict
        For each column behind a covariate `column=level`, every category that it had in training.
    positive : str, optional
        With two classes, the one to detect. It is called when its probability reaches `threshold`, or
        without a threshold when it is the likelier.
    profile : Profile, optional
        What the training samples looked like. It serves flags and transfer, and takes no part in scoring.
    """

    format_version: Literal[1] = 1
    software: str = f"markersift {__version__}"
    classes: list[str] = Field(min_length=2)
    positive: str | None = None
    threshold: float | None = Field(default=None, ge=0, le=1)
    panel: list[str] = Field(min_length=1)
    covariates: list[str] = Field(default_factory=list)
    levels: dict[str, list[str]] = Field(default_factory=dict)
    evidence: Evidence | None = None
    normalisation: Normalisation | None = None
    scaling: Scaling
    classifier: Classifier
    profile: Profile | None = None

    @model_validator(mode="after")
    def _check_parts_agree(self) -> Self:
        model, scaling = self.classifier.model, self.scaling
        widths = {model.n_features, len(scaling.log_offset), len(scaling.center), len(scaling.scale)}
        if widths != {len(set(self.panel))} or widths != {len(self.panel)}:
            raise ValueError("panel, scaling and classifier disagree on the number of markers")
        if not model.n_classes == len(set(self.classes)) == len(self.classes):
            raise ValueError("classes and classifier disagree on the number of classes")
        if self.positive not in (self.classes if len(self.classes) == 2 else [None]):
            raise ValueError("positive must be one of two classes")
        if self.threshold is not None and self.positive is None:
            raise ValueError("a threshold needs a positive class")
        if not set(self.covariates) <= set(self.panel):
            raise ValueError("covariates must be members of the panel")
        if self.profile and (
            self.profile.features[: self.profile.n_telling][: len(self.panel)] != self.panel
            or len(self.profile.class_sizes) != len(self.classes)
        ):
            raise ValueError("profile must start with the panel, and have a row for each class")
        return self

    @property
    def portable(self) -> bool:
        """Whether the model takes ranks within each sample."""
        return self.normalisation is not None and self.normalisation.kind == "ranks"

    @property
    def inputs(self) -> list[str]:
        """Every column that scoring needs: the panel, and whatever normalises it."""
        return list(dict.fromkeys(self.panel + (self.normalisation.features if self.normalisation else [])))

    @property
    def described(self) -> list[str]:
        """The panel, then any other features whose training moments are known."""
        return self.profile.features if self.profile else self.panel

    def predict_proba(self, table: Any) -> pd.DataFrame:
        """Each sample's probability of each class.

        `table` is a DataFrame, Series, AnnData or Dataset with the columns of `inputs` in any order, or an
        array with exactly those, in that order.
        """
        samples, X = self.gather(table)
        return pd.DataFrame(self.probabilities(X), samples, self.classes)

    def predict(self, table: Any) -> pd.Series:
        """Each sample's class."""
        samples, X = self.gather(table)
        calls = self.calls(self.probabilities(X))
        return pd.Series(np.array(self.classes, object)[calls], samples, name="predicted")

    def z_scores(self, X: Floats) -> Floats:
        """Raw values of `inputs` to the panel's z-scores."""
        values = X[:, : len(self.panel)]
        if self.normalisation:
            basis = X[:, pd.Index(self.inputs).get_indexer(self.normalisation.features)]
            as_is = [name in self.covariates for name in self.panel]
            values = np.where(as_is, values, self.normalisation.apply(values, basis))
        return self.scaling.apply(values)

    def probabilities(self, X: Floats) -> Floats:
        """Raw values of `inputs` to shape (n_samples, n_classes)."""
        return self.classifier.probabilities(self.z_scores(X))

    def calls(self, probabilities: Floats) -> Ints:
        """The index of the class that each row is given."""
        if self.threshold is None or self.positive is None:
            return probabilities.argmax(axis=1)
        positive = self.classes.index(self.positive)
        return np.where(probabilities[:, positive] >= self.threshold, positive, 1 - positive)

    def with_covariates(self, data: Dataset) -> Dataset:
        """The table with a feature for each covariate that it holds as an annotation."""
        return data.with_annotations(self.covariates, self.levels)

    def gather(self, table: Any) -> tuple[Names | pd.Index, Floats]:
        """The table's sample names, and its values of `inputs`."""
        if isinstance(table, Dataset):
            table = self.with_covariates(table)
            columns = table.positions(self.inputs)
            self._require_columns(columns)
            return table.samples, table.X[:, columns]
        frame = self._as_frame(table)
        levels = {
            name: annotation_values(frame, name, self.levels)
            for name in self.inputs
            if "=" in name and name not in frame
        }
        frame = frame.assign(**{name: values for name, values in levels.items() if values is not None})
        frame = frame.loc[:, frame.columns.isin(self.inputs)]
        if frame.columns.has_duplicates:
            repeated = listing(frame.columns[frame.columns.duplicated()])
            raise InputError(f"The table has more than one column named {repeated}. Keep one of each.")
        self._require_columns(frame.columns.get_indexer(self.inputs))
        frame = frame[self.inputs]
        X = frame.apply(pd.to_numeric, errors="coerce").to_numpy(np.float64, na_value=np.nan)
        for row, column in np.argwhere(~np.isfinite(X) & frame.notna().to_numpy())[:1]:
            raise InputError(
                f"Sample {str(frame.index[row])!r}, column {self.inputs[column]!r} holds "
                f"{frame.iat[row, column]!r}. Give a finite number, or NaN if it is missing."
            )
        return frame.index, X

    def _as_frame(self, table: Any) -> pd.DataFrame:
        if isinstance(table, pd.Series):
            table = table.to_frame().T
        elif type(table).__name__ == "AnnData":
            table = table.to_df().join(table.obs, rsuffix=" (obs)")
        if isinstance(table, pd.DataFrame):
            return table.rename(columns=str)
        return self.name_columns(table)

    def name_columns(self, array: Any) -> pd.DataFrame:
        """An array is laid out as the training array was, if there was one, or else holds just the panel."""
        values = np.atleast_2d(array)
        numbered = [f"x{j}" for j in range(values.shape[-1])]
        as_trained = set(self.inputs) <= set(numbered)
        as_panel = len(numbered) == len(self.panel) and not self.normalisation
        if values.ndim != 2 or not (as_trained or as_panel):
            raise InputError(
                f"An array of shape {values.shape} does not say which of its columns the signature needs. "
                f"Pass a DataFrame with the columns {listing(self.inputs)}."
            )
        return pd.DataFrame(values, columns=numbered if as_trained else self.panel)

    def _require_columns(self, columns: Ints) -> None:
        if missing := [name for name, column in zip(self.inputs, columns, strict=True) if column < 0]:
            raise InputError(
                f"The table lacks {len(missing)} of the {len(columns)} columns that the signature needs: "
                f"{listing(missing)}. Add them, or use `predict --adapt` for another platform's names."
            )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the signature as JSON."""
        Path(path).write_text(self.model_dump_json(indent=1) + "\n", encoding="utf-8")

    @classmethod
    def of(cls, source: Any) -> Self:
        """A signature as it is, or loaded from its file."""
        if isinstance(source, str | os.PathLike):
            return cls.load(source)
        if not isinstance(source, cls):
            raise InputError(
                f"A {type(source).__name__} is not a signature. Give the one from `discover`, or its file."
            )
        return source

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read a `signature.json`, or the one in a run's folder."""
        file = Path(path) / "signature.json" if Path(path).is_dir() else Path(path)
        remedy = "Give the signature.json that `markersift discover` wrote, unedited."
        try:
            if file.stat().st_size > _LARGEST_FILE:
                raise ValueError("it is larger than 1 GiB")
            content = json.loads(file.read_bytes())
        except (OSError, ValueError, RecursionError) as error:
            raise InputError(f"{file} cannot be read as a signature: {error}. {remedy}") from error
        version = content.get("format_version") if isinstance(content, dict) else None
        if not isinstance(version, int):
            raise InputError(f"{file} is not a signature: it has no format_version. {remedy}")
        if version > FORMAT_VERSION:
            raise InputError(
                f"{file} has format version {version}, from a later release. Upgrade markersift."
            )
        try:
            return cls.model_validate(content)
        except ValidationError as error:
            fault = error.errors()[0]
            place = ".".join(map(str, fault["loc"])) or "the top level"
            raise InputError(f"{file} is damaged at {place}: {fault['msg']}. {remedy}") from error

    def __repr__(self) -> str:
        return f"Signature({listing(self.panel)}; {self.classifier.model.kind}; {listing(self.classes)})"

    __str__ = __repr__
