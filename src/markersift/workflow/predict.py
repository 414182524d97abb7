"""`predict`: a locked signature on new samples."""

import numpy as np
import pandas as pd

from markersift.dataset import Dataset
from markersift.signature.locked import Signature


def predict(signature: Signature, data: Dataset) -> pd.DataFrame:
    samples, X = signature.gather(data)
    probabilities = signature.probabilities(X)
    return pd.DataFrame(
        {
            "sample": samples,
            "predicted": np.array(signature.classes, object)[signature.calls(probabilities)],
            **{f"p_{name}": probabilities[:, k] for k, name in enumerate(signature.classes)},
        }
    )
