"""What the grower reads and writes. Kernels allocate nothing, so all of it is made here, once a fit."""

from typing import Any, NamedTuple

import numpy as np

from markersift.arrays import Floats, Ints
from markersift.kernels.trees.levels import BINS, MOST_SORTED, Cells, Levels
from markersift.kernels.trees.linking import inlined
from markersift.kernels.trees.simd import LANES

LEAF = -1
NO_SPLIT = -1.0
_MOST_SLOTS = 4
_MOST_CELLS = 2**25

# A split lies midway between the values of rows `below` and `above`. Its children are `left` and
# `left + 1`, counted from the tree's root. `start` and `stop` bound the node's part of `Work.rows`, and
# `slot` is the histogram that holds the node or its parent.
NODE = np.dtype(
    [(name, np.int32) for name in ("feature", "below", "above", "left", "start", "stop", "depth", "slot")]
    + [("value", np.float64)],
    align=True,
)
# The part of `Work.rows` that a histogram holds.
HELD = np.dtype([("start", np.int64), ("stop", np.int64)])


class Rules(NamedTuple):
    """How a tree grows. It tries `drawn` features at a split, by bins in nodes above `most_sorted` rows."""

    regression: bool
    depth: int
    drawn: int
    most_sorted: int


class Node(NamedTuple):
    """A summary of the rows `Work.rows[start:stop]`.

    Its channels are `Work.channels[:n_channels]`, with their totals in `Work.sums`. Of two classes only
    one is listed, as the other mirrors it. `error` is the sum of squares about the mean.
    """

    start: int
    stop: int
    weight: float
    n_channels: int
    error: float


class Work(NamedTuple):
    """Row `i` adds `weight[i]` to a node's size and `value[i]` to its channel `channel[i]`."""

    weight: Floats
    value: Floats
    channel: Ints
    rows: Ints
    spare: Ints
    pending: Ints
    channels: Ints
    sums: Floats
    # A permutation of the features whose head is the latest draw, and the best gain of each candidate.
    features: Ints
    gains: Floats
    # The gain at every cut of the latest block of eight features.
    curve: Floats
    random: Ints


class Sorter(NamedTuple):
    """Space for the exact search."""

    keys: Ints
    payload: Ints
    steps: Floats


class Histogram(NamedTuple):
    """Space for the binned search. `totals[slot, 0]` has the weights, and `totals[slot, 1 + c]` channel `c`."""

    totals: Floats
    held: Any
    above: Floats


class Grower(NamedTuple):
    levels: Levels
    cells: Cells
    rules: Rules
    work: Work
    sorter: Sorter
    histogram: Histogram


def new_grower(levels: Levels, cells: Cells, rules: Rules, channel: Ints, seed: int) -> Grower:
    n_samples, n_padded = levels.by_row.shape
    n_channels = int(channel.max()) + 1
    features = np.zeros(n_padded, np.int32)
    features[: len(levels.column)] = np.arange(len(levels.column))
    work = Work(
        weight=np.ones(n_samples, np.float32),
        value=np.zeros(n_samples),
        channel=channel.astype(np.int32),
        rows=np.zeros(n_samples, np.uint32),
        spare=np.zeros(n_samples, np.uint32),
        pending=np.zeros(n_samples + 1, np.int32),
        channels=np.zeros(n_channels, np.int32),
        sums=np.zeros(n_channels),
        features=features,
        gains=_aligned(n_padded),
        curve=_aligned(MOST_SORTED * LANES),
        random=np.random.SeedSequence(seed).generate_state(1, np.uint64),
    )
    sorter = Sorter(
        keys=_aligned(MOST_SORTED * LANES).view(np.uint32),
        payload=np.zeros(MOST_SORTED, np.uint32),
        steps=np.zeros((MOST_SORTED, 2), np.float32),
    )
    n_cells, n_slots = BINS * LANES, 1
    if len(cells.tile_start):
        n_cells = int(levels.block_start[-1])
        n_slots = max(1, min(_MOST_SLOTS, _MOST_CELLS // ((1 + n_channels) * n_cells)))
    # The spare line keeps the channels of one block from competing for the same sets of the cache.
    width = n_cells + 2 * LANES
    histogram = Histogram(
        totals=_aligned(n_slots * (1 + n_channels) * width).reshape(n_slots, -1, width),
        held=np.zeros(n_slots, HELD),
        above=_aligned(BINS * LANES),
    )
    return Grower(levels, cells, rules, work, sorter, histogram)


def _aligned(length: int) -> Floats:
    """Zeros that start on a cache line, so that no vector straddles two."""
    space = np.zeros(length + 16, np.float32)
    skipped = -space.ctypes.data % 64 // space.itemsize
    return space[skipped : skipped + length]


@inlined
def random_below(state: Ints, bound: int) -> int:
    """The next number of Steele, Lea and Flood's SplitMix64, scaled to 0 .. bound - 1."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = state[0]
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return int(np.int64(bits >> np.uint64(33)) * bound >> 31)
