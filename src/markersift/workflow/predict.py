"""`predict`: a locked signature on new samples."""

import numpy as np
import pandas as pd

from markersift.arrays import Mask
from markersift.dataset import Dataset
from markersift.errors import listing
from markersift.signature.locked import Signature
from markersift.validation.aliases import Aliases
from markersift.validation.alignment import Aligned
from markersift.validation.scoring import Calls, loss_of_markers, unusable
from markersift.validation.transfer import LEAST_TO_STANDARDISE, on_training_scale, transfer


def predict(signature: Signature, data: Dataset, aliases: Aliases) -> tuple[pd.DataFrame, list[str]]:
    """Each row's call and flag from that row alone, and what the user should hear about the table."""
    if signature.portable or aliases:
        aligned = Aligned.by_rules(signature, data, aliases, by_row=True)
    else:
        aligned = Aligned.exactly(signature, data)
    values = aligned.values()
    calls = Calls.of(signature, values, aligned.absent)
    messages = _messages(aligned, calls, aligned.absent)
    if (empty := np.isnan(aligned.X[:, : len(signature.panel)]).all(axis=0) & ~aligned.absent).any():
        messages.append(
            f"Warning: No sample has a value of {listing(np.array(signature.panel)[empty])}. An empty cell counts "
            "as a typical value of the training table."
        )
    can_tell = signature.profile and not signature.portable and data.n_samples >= LEAST_TO_STANDARDISE
    if can_tell and not on_training_scale(aligned, values):
        messages.append(
            f"Warning: {data.origin.name} as a whole is not on the training scale, so its calls may be wrong. Use "
            "--adapt to bring it there, or a signature from `discover --portable`."
        )
    return calls.to_frame(data.samples), messages


def predict_adapted(
    signature: Signature, data: Dataset, aliases: Aliases, wanted: str
) -> tuple[pd.DataFrame, list[str]]:
    """The calls that `validate` would make, which depend on the table as a whole."""
    aligned = Aligned.by_rules(signature, data, aliases)
    moved = transfer(aligned, wanted)
    calls = Calls.after(aligned, moved)
    messages = [
        f"Transfer: {moved.route}. {moved.reason}",
        *_messages(aligned, calls, unusable(aligned, moved)),
    ]
    if moved.route == "standardise":
        messages.append(
            "Note: Standardising splits a table that holds only one class. If this one may, use --transfer rescale."
        )
    if moved.doubt:
        messages.append(f"Warning: {data.origin.name} does not resemble the training data: {moved.doubt}.")
    return calls.to_frame(data.samples), messages


def _messages(aligned: Aligned, calls: Calls, lost: Mask) -> list[str]:
    signature = aligned.signature
    messages = [
        f"Warning: {warning}" for warning in (signature.evidence.warnings if signature.evidence else ())
    ]
    if renamed := [
        name for name in signature.panel if aligned.matches[name].status not in ("exact", "missing")
    ]:
        messages.append(f"Note: {len(renamed)} markers were found under other names: {listing(renamed)}.")
    if lost.any():
        messages.append(f"Warning: The table {loss_of_markers(aligned, lost)}")
    for flag, count in zip(*np.unique(calls.flags[calls.flags != ""], return_counts=True), strict=True):
        messages.append(
            f"Warning: {count} of {len(calls.flags)} samples are flagged {flag!r}. Doubt their calls."
        )
    return messages
