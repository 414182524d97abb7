"""How much panels agree with each other."""

from collections import Counter
from collections.abc import Sequence

import numpy as np


def selection_frequency(panels: Sequence[Sequence[str]]) -> dict[str, float]:
    """The share of panels that hold each feature, most frequent first."""
    counts = Counter(name for panel in panels for name in panel)
    return {name: count / len(panels) for name, count in counts.most_common()}


def stability(panels: Sequence[Sequence[str]], n_features: int) -> float:
    """The index of Nogueira, Sechidis and Brown (2018): 1 for identical panels, 0 for random ones."""
    frequency = np.array(list(selection_frequency(panels).values()))
    variance = np.sum(frequency * (1 - frequency)) * len(panels) / (len(panels) - 1)
    size = frequency.sum()
    return 1.0 if variance == 0 else float(1 - variance / (size * (1 - size / n_features)))


def overlap(first: Sequence[str], second: Sequence[str]) -> float:
    """Jaccard's index."""
    return len(set(first) & set(second)) / len(set(first) | set(second))
