"""Simulated cohorts of one disease, as different platforms would read them."""

import numpy as np
import pandas as pd

N_FEATURES, N_MARKERS = 120, 20
NAMES = [f"hsa-mir-{j + 100}" for j in range(N_FEATURES)]
_truth = np.random.default_rng(0)
LEVELS = _truth.uniform(4, 14, N_FEATURES)
EFFECTS = np.r_[np.zeros(N_FEATURES - N_MARKERS), np.resize([1.6, -1.6], N_MARKERS)]


def cohort(normal, tumour, seed, bias=0.0, gain=1.0, shift=0.0, counts=False):
    """Log values with an SD of 1 within a class. `bias` is the SD of the platform's error in each feature."""
    rng = np.random.default_rng(seed)
    y = np.repeat([0, 1], [normal, tumour])
    X = LEVELS + np.outer(y, EFFECTS) + rng.normal(size=(len(y), N_FEATURES))
    X = gain * (X + bias * rng.normal(size=N_FEATURES)) + shift
    frame = pd.DataFrame(2**X if counts else X, [f"c{seed}_{i}" for i in range(len(y))], NAMES)
    frame.insert(0, "class", np.array(["normal", "tumour"])[y])
    return frame.rename_axis("sample")


def as_array_names(frame):
    return frame.rename(columns=lambda name: name.replace("mir", "miR") + "-5p" * (name != "class"))
