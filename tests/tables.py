"""Simulated tables with known truth."""

import numpy as np
import pandas as pd

from markersift.dataset import Dataset


def simulate(n=60, p=200, classes=2, markers=0, effect=2.0, replicates=1, seed=0):
    """Gaussian noise whose last `markers` columns each lift one class by `effect` SDs."""
    rng = np.random.default_rng(seed)
    y = np.arange(n) % classes
    X = rng.normal(size=(n, p))
    for j in range(markers):
        X[y == j % classes, p - 1 - j] += effect
    groups = np.repeat(np.arange(n), replicates)
    X = X[groups] + (rng.normal(scale=0.05, size=(len(groups), p)) if replicates > 1 else 0)
    return Dataset.from_arrays(X, np.array(list("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdef"))[y[groups]], groups)


def as_frame(data):
    """The table as a user would hold it."""
    frame = pd.DataFrame(data.X, index=pd.Index([f"s{name}" for name in data.samples], name="sample"))
    frame.columns = list(data.features)
    frame.insert(0, "class", np.array(data.classes)[data.y])
    return frame
