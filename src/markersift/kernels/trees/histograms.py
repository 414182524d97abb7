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

# Residuals are trimmed afresh once their squared error has fallen by this factor.
_STALE = 8


@called
def bin_all_weights(grower: Grower) -> None:
    """Bin the weights once, for a fit in which every tree has all the rows."""
    work, histogram = grower.work, grower.histogram
    for i in range(len(work.rows)):
        work.rows[i] = i
    _bin_weights(grower, work.rows, histogram.totals[0])
    histogram.of_all_rows[:] = 0
    _add_to(histogram.of_all_rows, histogram.totals[0, 0], 1.0)


@called
def hold(grower: Grower, node: Node, slot: int) -> int:
    """Make a histogram of `node`, from its parent's in `slot` if that is still there. Return its slot."""
    histogram, regression = grower.histogram, grower.rules.regression
    held, rows = histogram.held[slot], grower.work.rows[node.start : node.stop]
    inherited = held["start"] <= node.start and node.stop <= held["stop"]
    if inherited and held["stop"] - held["start"] < 2 * len(rows):
        _take_out(grower, grower.work.rows[held["start"] : node.start], histogram.totals[slot])
        _take_out(grower, grower.work.rows[node.stop : held["stop"]], histogram.totals[slot])
    elif inherited and slot + 1 < len(histogram.held):
        slot += 1
        _split_off(grower, node, slot)
    else:
        _choose_values(grower, node, slot)
        _bin_node(grower, rows, histogram.totals[slot])
    held = histogram.held[slot]
    held["start"], held["stop"] = node.start, node.stop
    if regression:
        if node.error * _STALE < held["error"]:
            _choose_values(grower, node, slot)
            _bin_values(grower, rows, histogram.totals[slot])
        grower.work.sums[0] = _sum_over(rows, histogram.value)
    return slot


@inlined
def _take_out(grower: Grower, rows: Ints, totals: Floats) -> None:
    _add_rows(grower.cells, rows, grower.work.weight, -1.0, totals[:1], grower.work)
    _add_rows(grower.cells, rows, grower.histogram.value, -1.0, totals[1:], grower.work)


@inlined
def _split_off(grower: Grower, node: Node, slot: int) -> None:
    """Bin a smaller child into `slot`, and leave its sibling in the slot before."""
    totals, parent = grower.histogram.totals, grower.histogram.held[slot - 1]
    _bin_node(grower, grower.work.rows[node.start : node.stop], totals[slot])
    for row in range(totals.shape[1]):
        if row == 0 or _is_present(grower, row - 1):
            _add_to(totals[slot - 1, row], totals[slot, row], -1.0)
    grower.histogram.held[slot]["error"] = parent["error"]
    if node.start == parent["start"]:
        parent["start"] = node.stop
    else:
        parent["stop"] = node.start


@called
def _bin_node(grower: Grower, rows: Ints, totals: Floats) -> None:
    _bin_values(grower, rows, totals)
    if not grower.rules.regression:
        totals[0] = 0
        for channel in range(len(totals) - 1):
            if _is_present(grower, channel):
                _add_to(totals[0], totals[1 + channel], 1.0)
    elif len(rows) == len(grower.work.rows):
        totals[0] = 0
        _add_to(totals[0], grower.histogram.of_all_rows, 1.0)
    else:
        _bin_weights(grower, rows, totals)


@inlined
def _bin_weights(grower: Grower, rows: Ints, totals: Floats) -> None:
    totals[0] = 0
    _add_rows(grower.cells, rows, grower.work.weight, 1.0, totals[:1], grower.work)


@inlined
def _bin_values(grower: Grower, rows: Ints, totals: Floats) -> None:
    for channel in range(len(totals) - 1):
        if _is_present(grower, channel):
            totals[1 + channel] = 0
    _add_rows(grower.cells, rows, grower.histogram.value, 1.0, totals[1:], grower.work)


@inlined
def _is_present(grower: Grower, channel: int) -> bool:
    return grower.rules.regression or grower.work.sums[channel] > 0


@inlined
def _add_to(target: Floats, source: Floats, sign: float) -> None:
    for cell in range(0, len(target), LANES):
        store(target, cell, load(target, cell) + load(source, cell) * sign)


@inlined
def _sum_over(rows: Ints, values: Floats) -> float:
    total = 0.0
    for i in rows:
        total += values[i]
    return total


@called
def _choose_values(grower: Grower, node: Node, slot: int) -> None:
    """Set what each row adds to its channel. Gains do not change when all residuals shift together."""
    rows, value = grower.work.rows[node.start : node.stop], grower.work.value
    grower.histogram.held[slot]["error"] = node.error
    typical, margin = 0.0, 0.0
    if grower.rules.regression:
        mean, deviation = grower.work.sums[0] / len(rows), np.sqrt(node.error / len(rows))
        total, count = mean, 1
        for i in rows:
            if abs(value[i] - mean) <= deviation:
                total, count = total + value[i], count + 1
        typical, margin = total / count, grower.rules.trimmed_sds * deviation
    for i in rows:
        grower.histogram.value[i] = value[i] - typical if abs(value[i] - typical) > margin else 0.0


@called
def _add_rows(cells: Cells, rows: Ints, amounts: Floats, sign: float, totals: Floats, work: Work) -> None:
    """Add each row's amount to its cells in its own channel, or in the only one."""
    count = 0
    for i in rows:
        work.spare[count] = i
        count += amounts[i] != 0
    rows = work.spare[:count]
    for tile in range(len(cells.tile_start)):
        bounds, start = cells.bounds[tile], cells.tile_start[tile]
        for t in range(count):
            prefetch(bounds, rows[min(t + 8, count - 1)])
            ahead = bounds[rows[min(t + 4, count - 1)]]
            prefetch(cells.offsets, ahead)
            prefetch(cells.offsets, ahead + 32)
            prefetch(cells.offsets, ahead + 64)
            i = rows[t]
            target = totals[work.channel[i] if len(totals) > 1 else 0, start:]
            amount = np.float32(sign * amounts[i])
            for offset in cells.offsets[bounds[i] : bounds[i + 1]]:
                target[offset] += amount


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
