"""The binned search of a large node.

A grower that tries every feature bins few rows below the root, because most splits are lopsided: it bins
the smaller child into the next slot, and takes that from the parent's histogram to leave the larger's.
"""

from typing import Any

import numpy as np

from markersift.arrays import Floats, Ints
from markersift.kernels.trees.levels import BIN_SHIFT, BINS, Cells
from markersift.kernels.trees.linking import called, inlined
from markersift.kernels.trees.simd import LANES, if_equal, load, maximum, prefetch, splat, store
from markersift.kernels.trees.state import NO_SPLIT, Grower, Node, Work


@called
def hold(grower: Grower, node: Node, slot: int) -> int:
    """Make a histogram of `node`, from its parent's in `slot` if that is still there. Return its slot."""
    histogram, rows = grower.histogram, grower.work.rows
    held = histogram.held[slot]
    inherited = held["start"] <= node.start and node.stop <= held["stop"]
    if inherited and held["stop"] - held["start"] < 2 * (node.stop - node.start):
        for gone in (rows[held["start"] : node.start], rows[node.stop : held["stop"]]):
            _add_rows(grower.cells, grower.work, gone, -1.0, histogram.totals[slot], True)
    else:
        spare = inherited and slot + 1 < len(histogram.held)
        slot += spare
        _bin_node(grower, rows[node.start : node.stop], histogram.totals[slot])
        if spare:
            _leave_sibling(grower, node, slot)
    histogram.held[slot]["start"], histogram.held[slot]["stop"] = node.start, node.stop
    return slot


@inlined
def _bin_node(grower: Grower, rows: Ints, totals: Floats) -> None:
    """A class's values are its weights, so the weights of all are quicker summed than binned."""
    for row in range(len(totals)):
        if _in_use(grower, row):
            totals[row] = 0
    _add_rows(grower.cells, grower.work, rows, 1.0, totals, grower.rules.regression)
    for row in range(1, len(totals)):
        if _in_use(grower, row) and not grower.rules.regression:
            _add_to(totals[0], totals[row], 1.0)


@inlined
def _leave_sibling(grower: Grower, node: Node, slot: int) -> None:
    """Take the smaller child, which is in `slot`, from its parent in the slot before."""
    totals, parent = grower.histogram.totals, grower.histogram.held[slot - 1]
    for row in range(totals.shape[1]):
        if _in_use(grower, row):
            _add_to(totals[slot - 1, row], totals[slot, row], -1.0)
    if node.start == parent["start"]:
        parent["start"] = node.stop
    else:
        parent["stop"] = node.start


@inlined
def _in_use(grower: Grower, row: int) -> bool:
    """Whether the latest node has anything in a row of its histogram."""
    return row == 0 or grower.rules.regression or grower.work.sums[row - 1] > 0


@inlined
def _add_to(target: Floats, source: Floats, sign: float) -> None:
    for cell in range(0, len(target), LANES):
        store(target, cell, load(target, cell) + load(source, cell) * sign)


@called
def _add_rows(cells: Cells, work: Work, rows: Ints, sign: float, totals: Floats, with_weights: bool) -> None:
    for tile in range(len(cells.tile_start)):
        bounds, start = cells.bounds[tile], cells.tile_start[tile]
        for t, i in enumerate(rows):
            _fetch_ahead(cells.offsets, bounds, rows, t)
            offsets = cells.offsets[bounds[i] : bounds[i + 1]]
            weights, weight = totals[0, start:], np.float32(sign * work.weight[i])
            values, value = totals[1 + work.channel[i], start:], np.float32(sign * work.value[i])
            if with_weights:
                for offset in offsets:
                    weights[offset] += weight
                    values[offset] += value
            else:
                for offset in offsets:
                    values[offset] += value


@inlined
def _fetch_ahead(offsets: Ints, bounds: Ints, rows: Ints, t: int) -> None:
    """A node's rows are scattered through the table, where the processor cannot foresee them."""
    prefetch(bounds, rows[min(t + 8, len(rows) - 1)])
    coming = bounds[rows[min(t + 4, len(rows) - 1)]]
    for line in range(3):
        prefetch(offsets, coming + 32 * line)


@called
def score_binned(grower: Grower, node: Node, slot: int, first: int, last: int, drawn: bool) -> None:
    """Fill `gains` for some blocks of the held histogram, or of the drawn features."""
    starts = grower.levels.block_start
    # Blocks go downwards as bins do, which lets the processor fetch ahead.
    for block in range(last - 1, first - 1, -1):
        if drawn:
            start, n_bins = 0, _bin_drawn(grower, node, block)
        else:
            start, n_bins = starts[block], (starts[block + 1] - starts[block]) // LANES
        store(grower.work.gains, block * LANES, _scan(grower, node, slot, start, n_bins))
    for cell in range((n_bins - 1) * LANES, BINS * LANES):
        grower.work.curve[cell] = NO_SPLIT


@inlined
def _bin_drawn(grower: Grower, node: Node, block: int) -> int:
    """Make a histogram of the classes for one block of drawn features. Return the number of bins."""
    work, totals = grower.work, grower.histogram.totals[0]
    totals[0] = 0
    for channel in work.channels[: node.n_channels]:
        totals[1 + channel] = 0
    by_feature, features = grower.levels.by_feature, work.features[block * LANES :]
    for i in work.rows[node.start : node.stop]:
        weight, weights, of_class = work.weight[i], totals[0], totals[1 + work.channel[i]]
        for lane in range(LANES):
            cell = np.uint64((by_feature[np.uint32(features[lane]), i] >> BIN_SHIFT) * LANES + lane)
            weights[cell] += weight
            of_class[cell] += weight
    return BINS


@inlined
def _channel_of(work: Work, node: Node, index: int, width: int) -> tuple[int, float]:
    """Where a channel starts, and its mean. Past the last come the weights, which add nothing to a gain."""
    if index == node.n_channels:
        return 0, 1.0
    return (1 + work.channels[index]) * width, work.sums[work.channels[index]] / node.weight


@inlined
def _scan(grower: Grower, node: Node, slot: int, start: int, n_bins: int) -> Any:
    """Score the cut above bin `k` into `curve[k]`, by the formula of the exact search, from the top down."""
    work, above, curve = grower.work, grower.histogram.above, grower.work.curve
    totals, size = grower.histogram.totals[slot], splat(0.0)
    for k in range(n_bins - 2, -1, -1):
        size = size + load(totals, start + (k + 1) * LANES)
        store(above, k * LANES, size)
        store(curve, k * LANES, splat(0.0))
    # Two channels at once hide the latency of their running sums.
    for pair in range(0, node.n_channels, 2):
        first_at, first_mean = _channel_of(work, node, pair, totals.shape[1])
        second_at, second_mean = _channel_of(work, node, pair + 1, totals.shape[1])
        first = second = splat(0.0)
        for k in range(n_bins - 2, -1, -1):
            first = first + load(totals, first_at + start + (k + 1) * LANES)
            second = second + load(totals, second_at + start + (k + 1) * LANES)
            size = load(above, k * LANES)
            one, other = first - size * first_mean, second - size * second_mean
            store(curve, k * LANES, load(curve, k * LANES) + one * one + other * other)
    best = splat(NO_SPLIT)
    for k in range(n_bins - 1):
        size = load(above, k * LANES)
        sizes = size * (splat(node.weight) - size)
        gain = if_equal(sizes, 0.0, NO_SPLIT, load(curve, k * LANES) / sizes)
        store(curve, k * LANES, gain)
        best = maximum(best, gain)
    return best
