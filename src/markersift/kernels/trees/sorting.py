"""The exact search of a small node, by a sorting network that runs on eight features at once.

A key holds a row's level in its upper half and the row's target in its lower half. Sorting the keys
therefore lines up the targets too, and the scan that follows looks nothing up.

Every scan here scores the cut after `t + 1` rows into `curve[t]`, as a multiple of the fall in squared
error: the sum over channels of (left total - its expectation)^2 / (left weight * right weight).
"""

from typing import Any

import numpy as np

from markersift.arrays import Floats, Ints
from markersift.kernels.trees.levels import MOST_SORTED
from markersift.kernels.trees.linking import called, inlined, integer
from markersift.kernels.trees.simd import LANES, if_equal, load, maximum, minimum, splat, store, to_real
from markersift.kernels.trees.state import NO_SPLIT, Grower, Node, Sorter, Work

# The network merges runs of four keys, which stay in registers; one on single keys is bound by its stores.
RUN = 4
_LARGEST_RESIDUAL = 2**15 - 1


def _merge_exchange(size: int) -> list[tuple[int, int]]:
    """Batcher's sorting network for a power of two (Knuth, TAOCP 5.2.2, Algorithm M)."""
    pairs = []
    p = size // 2
    while p:
        q, r, distance = size // 2, 0, p
        while distance:
            pairs += [(i, i + distance) for i in range(size - distance) if i & p == r]
            q, r, distance = q // 2, p, q - p
        p //= 2
    return pairs


def _networks() -> tuple[Ints, Ints]:
    """The pairs of runs to merge for every number of runs, end to end, and where each network starts."""
    whole = {2**k: np.array(_merge_exchange(2**k), np.uint8).reshape(-1, 2) for k in range(7)}
    networks = []
    for n_runs in range(MOST_SORTED // RUN + 1):
        pairs = whole[2 ** (n_runs - 1).bit_length()]
        networks.append(pairs[pairs[:, 1] < n_runs])
    return np.concatenate(networks), np.cumsum([0, *map(len, networks)])


_PAIRS, _NETWORK_START = _networks()


@called
def encode_classes(work: Work, sorter: Sorter, node: Node) -> float:
    """Give each row its class and weight, a byte each. Return the gain of a perfect split, if one can be."""
    for t, i in enumerate(work.rows[node.start : node.stop]):
        slot = 0
        while slot < node.n_channels and work.channels[slot] != work.channel[i]:
            slot += 1
        sorter.payload[t] = slot << 8 | int(work.weight[i])
    first = work.sums[work.channels[0]]
    return first * (node.weight - first) if node.n_channels == 1 else np.inf


@called
def encode_residuals(work: Work, sorter: Sorter, node: Node) -> float:
    """Round the residuals to 16 bits, so that equal splits tie exactly. Return as `encode_classes` does."""
    rows = work.rows[node.start : node.stop]
    mean, reach = work.sums[0] / len(rows), 0.0
    for i in rows:
        reach = max(reach, abs(work.value[i] - mean))
    total, squares, low, high = 0.0, 0.0, np.inf, -np.inf
    for t, i in enumerate(rows):
        rounded = np.rint((work.value[i] - mean) / reach * _LARGEST_RESIDUAL)
        sorter.payload[t] = int(rounded) & 0xFFFF
        total, squares = total + rounded, squares + rounded**2
        low, high = min(low, rounded), max(high, rounded)
    for t in range(len(rows) - 1):
        sorter.steps[t, 0] = (t + 1) * total / len(rows)
        sorter.steps[t, 1] = 1 / ((t + 1) * (len(rows) - t - 1))
    # The sum of (x - low) * (high - x) is zero only if there are no values but those two.
    two_valued = (low + high) * total - squares == len(rows) * low * high
    return (squares - total**2 / len(rows)) / len(rows) if two_valued else np.inf


@called
def score_sorted(grower: Grower, node: Node, first: int, last: int, drawn: bool) -> None:
    """Fill `gains` for some blocks of all the features, or of those drawn."""
    levels, work, keys, payload = grower.levels, grower.work, grower.sorter.keys, grower.sorter.payload
    rows = work.rows[node.start : node.stop]
    n_runs = (len(rows) + RUN - 1) // RUN
    for block in range(last - 1, first - 1, -1):
        if drawn:
            _gather_keys(levels.by_feature, work.features[block * LANES :], rows, payload, keys)
        else:
            _load_keys(levels.by_row, block, rows, payload, keys)
        for t in range(len(rows), n_runs * RUN):
            store(keys, t * LANES, splat(-1))
        _sort(keys, n_runs)
        if grower.rules.regression:
            best = _scan_residuals(keys, len(rows), grower.sorter.steps, work.curve)
        else:
            best = _scan_classes(keys, node, work)
        store(work.gains, block * LANES, best)


@inlined
def _load_keys(by_row: Ints, block: int, rows: Ints, payload: Ints, keys: Ints) -> None:
    for t in range(len(rows)):
        store(keys, t * LANES, load(by_row, rows[t] * by_row.shape[1] + block * LANES) << 16 | payload[t])


@inlined
def _gather_keys(by_feature: Ints, features: Ints, rows: Ints, payload: Ints, keys: Ints) -> None:
    for lane in range(LANES):
        levels = by_feature[features[lane]]
        for t in range(len(rows)):
            keys[t * LANES + lane] = levels[rows[t]] << 16 | payload[t]


@inlined
def _ordered(a: Any, b: Any) -> tuple[Any, Any]:
    return minimum(a, b), maximum(a, b)


@inlined
def _load_run(keys: Ints, run: int) -> tuple[Any, Any, Any, Any]:
    at = run * RUN * LANES
    return load(keys, at), load(keys, at + LANES), load(keys, at + 2 * LANES), load(keys, at + 3 * LANES)


@inlined
def _store_run(keys: Ints, run: int, a: Any, b: Any, c: Any, d: Any) -> None:
    at = run * RUN * LANES
    store(keys, at, a)
    store(keys, at + LANES, b)
    store(keys, at + 2 * LANES, c)
    store(keys, at + 3 * LANES, d)


@inlined
def _merge_twos(a: Any, b: Any, c: Any, d: Any) -> tuple[Any, Any, Any, Any]:
    """Sort four keys, given that a <= b and c <= d."""
    a, c = _ordered(a, c)
    b, d = _ordered(b, d)
    b, c = _ordered(b, c)
    return a, b, c, d


@inlined
def _sort(keys: Ints, n_runs: int) -> None:
    for run in range(n_runs):
        a, b, c, d = _load_run(keys, run)
        a, b = _ordered(a, b)
        c, d = _ordered(c, d)
        a, b, c, d = _merge_twos(a, b, c, d)
        _store_run(keys, run, a, b, c, d)
    pairs = _PAIRS[_NETWORK_START[n_runs] : _NETWORK_START[n_runs + 1]]
    for k in range(len(pairs)):
        low, high = integer(pairs[k, 0]), integer(pairs[k, 1])
        a, b, c, d = _load_run(keys, low)
        e, f, g, h = _load_run(keys, high)
        a, c, e, g = _merge_twos(a, c, e, g)
        b, d, f, h = _merge_twos(b, d, f, h)
        b, c = _ordered(b, c)
        d, e = _ordered(d, e)
        f, g = _ordered(f, g)
        _store_run(keys, low, a, b, c, d)
        _store_run(keys, high, e, f, g, h)


@inlined
def _between_levels(key: Any, following: Any, gain: Any) -> Any:
    """No cut can part two equal values."""
    return if_equal(key >> 16, following >> 16, NO_SPLIT, gain)


@inlined
def _scan_residuals(keys: Ints, n_rows: int, steps: Floats, curve: Floats) -> Any:
    best, total, key = splat(NO_SPLIT), splat(0), load(keys, 0)
    for t in range(n_rows - 1):
        following = load(keys, (t + 1) * LANES)
        total = total + (key << 16 >> 16)
        excess = to_real(total) - steps[t, 0]
        gain = _between_levels(key, following, excess * excess * steps[t, 1])
        store(curve, t * LANES, gain)
        best, key = maximum(best, gain), following
    return best


@inlined
def _move_left(key: Any, slot: int, left: Any, of_class: Any) -> tuple[Any, Any]:
    """The weight on the left of the cut, in all and of one class, after one more row."""
    weight = key & 0xFF
    return left + weight, of_class + if_equal(key & 0xFF00, slot << 8, weight, splat(0))


@inlined
def _scan_classes(keys: Ints, node: Node, work: Work) -> Any:
    """All classes but the first leave their terms in `curve`, and the pass for the first completes it."""
    n_cuts, curve = node.stop - node.start - 1, work.curve
    for slot in range(1, node.n_channels):
        left, of_class, total = splat(0), splat(0), work.sums[work.channels[slot]]
        for t in range(n_cuts):
            left, of_class = _move_left(load(keys, t * LANES), slot, left, of_class)
            excess = to_real(of_class) * node.weight - to_real(left) * total
            store(curve, t * LANES, excess * excess + (load(curve, t * LANES) if slot > 1 else splat(0.0)))
    left, of_class, total = splat(0), splat(0), work.sums[work.channels[0]]
    best, key = splat(NO_SPLIT), load(keys, 0)
    for t in range(n_cuts):
        following = load(keys, (t + 1) * LANES)
        left, of_class = _move_left(key, 0, left, of_class)
        size = to_real(left)
        excess = to_real(of_class) * node.weight - size * total
        squares = excess * excess
        if node.n_channels > 1:
            squares = squares + load(curve, t * LANES)
        gain = _between_levels(key, following, squares / (size * (splat(node.weight) - size)))
        store(curve, t * LANES, gain)
        best, key = maximum(best, gain), following
    return best
