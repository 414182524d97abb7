"""Each feature's order among the training rows, which is all that a tree needs of it.

A value's level is a 16-bit number that keeps its order: its bin in the upper six bits, and its place among
the bin's distinct values in the lower ten.
"""

from typing import NamedTuple

import numpy as np

from markersift.arrays import Floats, Ints
from markersift.kernels.trees.linking import entry
from markersift.kernels.trees.simd import LANES

BINS = 64
BIN_SHIFT = 10
LAST_PLACE = 2**BIN_SHIFT - 1
# The most rows that can be searched by sorting. A table no taller than this is never searched by bins.
MOST_SORTED = 256
# One channel of this many histogram cells stays in the first-level cache.
TILE_CELLS = 4096
_CHUNK_VALUES = 2**20


class Levels(NamedTuple):
    """Levels in both layouts. Features are renumbered by their number of bins, and padded to whole blocks.

    Attributes
    ----------
    by_row : ndarray of shape (n_samples, n_padded)
    by_feature : ndarray of shape (n_padded, n_samples)
    column : ndarray of shape (n_features,)
        The caller's column for each feature.
    block_start : ndarray of shape (n_blocks + 1,)
        In a histogram, lane `j` of block `b` has its bin `k` in cell `block_start[b] + k * LANES + j`.
    """

    by_row: Ints
    by_feature: Ints
    column: Ints
    block_start: Ints


class Cells(NamedTuple):
    """The histogram cells that each row falls in, for tiles of consecutive blocks.

    The lowest bin is left out, since a scan from the top never reads it. In a table of counts it holds
    the zeros, which are often half of all values.

    Attributes
    ----------
    tile_start : ndarray of shape (n_tiles,)
    bounds : ndarray of shape (n_tiles, n_samples + 1)
    offsets : ndarray
        `offsets[bounds[t, i] : bounds[t, i + 1]]` are row `i`'s cells, counted from `tile_start[t]`.
    """

    tile_start: Ints
    bounds: Ints
    offsets: Ints


def find_levels(Z: Floats) -> Levels:
    n_samples, n_features = Z.shape
    # Bins narrow towards both ends, where a split sets apart a small class or a few hard rows.
    edges = n_samples * np.sin(np.linspace(0, np.pi / 2, BINS + 1)) ** 2
    bin_at = np.searchsorted(edges[1:-1], np.arange(n_samples), side="right")
    by_feature = np.zeros((-(-n_features // LANES) * LANES, n_samples), np.uint16)
    width = max(1, _CHUNK_VALUES // n_samples)
    for start in range(0, n_features, width):
        values = np.ascontiguousarray(Z[:, start : start + width].T)
        _assign_levels(values, np.argsort(values, axis=1), bin_at, by_feature[start : start + width])
    n_bins = (by_feature.max(axis=1) >> BIN_SHIFT).astype(np.int64) + 1
    order = np.argsort(-n_bins, kind="stable")
    by_feature = by_feature[order]
    block_start = np.concatenate([[0], np.cumsum(n_bins[order[::LANES]] * LANES)])
    return Levels(np.ascontiguousarray(by_feature.T), by_feature, order[:n_features], block_start)


@entry
def _assign_levels(values: Floats, order: Ints, bin_at: Ints, levels: Ints) -> None:
    """Equal values share a level, and a bin opens only at a new value."""
    for j in range(len(values)):
        level, opened_as, previous = 0, 0, values[j, order[j, 0]]
        for position in range(values.shape[1]):
            i = order[j, position]
            if values[j, i] != previous:
                previous = values[j, i]
                if bin_at[position] != opened_as:
                    level, opened_as = (level | LAST_PLACE) + 1, bin_at[position]
                elif level & LAST_PLACE != LAST_PLACE:
                    level += 1
            levels[j, i] = level


def no_cells() -> Cells:
    """For a grower that keeps no histogram of all the features."""
    return Cells(np.empty(0, np.int64), np.empty((0, 0), np.int64), np.empty(0, np.uint16))


def find_cells(levels: Levels) -> Cells:
    n_samples = len(levels.by_row)
    if n_samples <= MOST_SORTED:
        return no_cells()
    first_blocks = np.flatnonzero(np.diff(levels.block_start[:-1] // TILE_CELLS, prepend=-1))
    bounds = np.empty((len(first_blocks), n_samples + 1), np.int64)
    # Pages beyond the last offset are never touched, so they take no memory.
    offsets = np.empty(levels.by_row.size + 1, np.uint16)
    _list_cells(levels, np.append(first_blocks, len(levels.block_start) - 1), bounds, offsets)
    return Cells(levels.block_start[first_blocks], bounds, offsets)


@entry
def _list_cells(levels: Levels, first_blocks: Ints, bounds: Ints, offsets: Ints) -> None:
    filled = 0
    for tile in range(len(bounds)):
        first, last = first_blocks[tile], first_blocks[tile + 1]
        bounds[tile, 0] = filled
        for i in range(len(levels.by_row)):
            for j in range(first * LANES, last * LANES):
                k = levels.by_row[i, j] >> BIN_SHIFT
                offsets[filled] = (
                    levels.block_start[j // LANES] - levels.block_start[first] + k * LANES + j % LANES
                )
                filled += k > 0
            bounds[tile, i + 1] = filled
