"""One tree, grown as in CART (Breiman et al. 1984) with scikit-learn's rules for stopping."""

from typing import Any

import numpy as np

from markersift.arrays import Floats, Ints
from markersift.kernels.trees.histograms import hold, score_binned
from markersift.kernels.trees.levels import BIN_SHIFT, BINS, LAST_PLACE
from markersift.kernels.trees.linking import called, inlined, integer
from markersift.kernels.trees.simd import LANES
from markersift.kernels.trees.sorting import encode_classes, encode_residuals, score_sorted
from markersift.kernels.trees.state import LEAF, NO_SPLIT, Grower, Node, Work, random_below

# Gains this close, relative to the best, differ only by rounding.
_TIED = 1 - 1e-6
_PURE = float(np.finfo(np.float64).eps)
# Features tried for a perfect split before all are searched.
_PROBED = 64
# Stands for the slot of a node that is searched without a histogram.
_SORTED = -1


@called
def grow_tree(grower: Grower, n_rows: int, nodes: Any) -> int:
    """Grow a tree on `work.rows[:n_rows]` into `nodes`, and return how many it has."""
    pending = grower.work.pending
    grower.histogram.held[0]["stop"] = 0
    _open(nodes[0], 0, n_rows, 0, 0)
    pending[0], n_pending, n_nodes = 0, 1, 1
    while n_pending:
        n_pending -= 1
        record = nodes[pending[n_pending]]
        start, stop, depth = integer(record["start"]), integer(record["stop"]), record["depth"] + 1
        if depth > grower.rules.depth:
            continue
        if grower.rules.regression:
            node = _summarise_residuals(grower.work, start, stop)
        else:
            node = _summarise_classes(grower.work, start, stop, record)
        if node.error <= _PURE * node.weight:
            continue
        feature, cut = _find_split(grower, node, record)
        if feature == LEAF:
            continue
        middle = partition(grower.work, grower.levels.by_feature[feature], start, stop, cut, record)
        record["feature"], record["left"] = feature, n_nodes
        _open(nodes[n_nodes], start, middle, depth, record["slot"])
        _open(nodes[n_nodes + 1], middle, stop, depth, record["slot"])
        # With a slot to spare the smaller child goes first, and otherwise the larger keeps the parent's.
        right_first = (stop - middle < middle - start) == (record["slot"] + 1 < len(grower.histogram.held))
        pending[n_pending], pending[n_pending + 1] = n_nodes + 1 - right_first, n_nodes + right_first
        n_pending, n_nodes = n_pending + 2, n_nodes + 2
    return n_nodes


@inlined
def _open(record: Any, start: int, stop: int, depth: int, slot: int) -> None:
    record["feature"], record["start"], record["stop"] = LEAF, start, stop
    record["depth"], record["slot"] = depth, slot


@called
def _summarise_residuals(work: Work, start: int, stop: int) -> Node:
    # Sums are taken about one of the values, so that equal residuals leave no error from rounding.
    origin, total, squares = work.value[work.rows[start]], 0.0, 0.0
    for i in work.rows[start:stop]:
        total += work.value[i] - origin
        squares += (work.value[i] - origin) ** 2
    size = float(stop - start)
    work.sums[0] = total + origin * size
    return Node(start, stop, size, integer(1), squares - total**2 / size)


@called
def _summarise_classes(work: Work, start: int, stop: int, record: Any) -> Node:
    """Also note the commonest class as the node's value."""
    work.sums[:] = 0
    for i in work.rows[start:stop]:
        work.sums[work.channel[i]] += work.value[i]
    weight, squares, most, present = 0.0, 0.0, 0.0, 0
    for channel, total in enumerate(work.sums):
        if total:
            work.channels[present] = channel
            weight, squares, present = weight + total, squares + total**2, present + 1
        if total > most:
            most, record["value"] = total, channel
    return Node(start, stop, weight, 1 if present == 2 else present, weight - squares / weight)


@called
def _find_split(grower: Grower, node: Node, record: Any) -> tuple[int, int]:
    """The best feature, at random among equals, and the highest level that goes left."""
    work, n_features, n_drawn = grower.work, len(grower.levels.column), grower.rules.drawn
    slot, perfect = integer(record["slot"]), np.inf
    if node.stop - node.start <= grower.rules.most_sorted:
        slot = _SORTED
        if grower.rules.regression:
            perfect = encode_residuals(work, grower.sorter, node)
        else:
            perfect = encode_classes(work, grower.sorter, node)
    if n_drawn < n_features:
        return _search_drawn(grower, node, slot)
    # Nothing beats a perfect split, and one from a random draw is a fair pick among all that there are.
    if perfect < np.inf and n_features > 4 * _PROBED:
        _draw(work, 0, _PROBED, n_features)
        feature, cut = _search(grower, node, slot, _PROBED, perfect * _TIED)
        if feature != LEAF:
            return feature, cut
    if slot != _SORTED:
        record["slot"] = slot = hold(grower, node, slot)
    return _search(grower, node, slot, n_features, 0.0)


@called
def _search_drawn(grower: Grower, node: Node, slot: int) -> tuple[int, int]:
    """Search a random draw of features. If none can split the node, draw on until one can."""
    features, n_features = grower.work.features, len(grower.levels.column)
    _draw(grower.work, 0, grower.rules.drawn, n_features)
    feature, cut = _search(grower, node, slot, grower.rules.drawn, 0.0)
    for j in range(grower.rules.drawn, n_features):
        if feature != LEAF:
            break
        _draw(grower.work, j, j + 1, n_features)
        features[0], features[j] = features[j], features[0]
        feature, cut = _search(grower, node, slot, 1, 0.0)
    return feature, cut


@inlined
def _draw(work: Work, first: int, last: int, n_features: int) -> None:
    """Steps of a Fisher-Yates shuffle."""
    for j in range(first, last):
        other = j + random_below(work.random, n_features - j)
        work.features[j], work.features[other] = work.features[other], work.features[j]


@called
def _search(grower: Grower, node: Node, slot: int, count: int, least: float) -> tuple[int, int]:
    """The best split with a gain of at least `least`, on all the features or on the first `count` drawn."""
    work, drawn, exact = grower.work, count < len(grower.levels.column), slot == _SORTED
    n_blocks = (count + LANES - 1) // LANES
    _score(grower, node, slot, integer(0), n_blocks, drawn)
    winner = _pick(work, count, least)
    if winner == LEAF:
        return LEAF, 0
    block, lane = divmod(winner, LANES)
    # The first block is scored last, so its curve is still at hand.
    if block:
        _score(grower, node, slot, block, block + 1, drawn)
    n_cuts = node.stop - node.start - 1 if exact else BINS - 1
    step = _first_reaching(work.curve[lane:], n_cuts, work.gains[winner] * _TIED)
    cut = integer(grower.sorter.keys[step * LANES + lane]) >> 16 if exact else step << BIN_SHIFT | LAST_PLACE
    return work.features[winner] if drawn else winner, cut


@inlined
def _score(grower: Grower, node: Node, slot: int, first: int, last: int, drawn: bool) -> None:
    if slot == _SORTED:
        score_sorted(grower, node, first, last, drawn)
    else:
        score_binned(grower, node, slot, first, last, drawn)


@inlined
def _pick(work: Work, count: int, least: float) -> int:
    """One of the first `count` candidates with the best gain, each as likely as the others."""
    gains, best = work.gains, NO_SPLIT
    for j in range(count):
        if gains[j] > best:
            best = gains[j]
    if best < least:
        return LEAF
    floor, n_tied = np.float32(best * _TIED), 0
    for j in range(count):
        n_tied += gains[j] >= floor
    skipped = random_below(work.random, n_tied)
    for j in range(count):
        skipped -= gains[j] >= floor
        if skipped < 0:
            return j
    return LEAF


@inlined
def _first_reaching(curve: Floats, n_cuts: int, gain: float) -> int:
    step = 0
    while step < n_cuts - 1 and curve[step * LANES] < gain:
        step += 1
    return step


@called
def partition(work: Work, levels: Ints, start: int, stop: int, cut: int, record: Any) -> int:
    """Move the rows at or below the cut to the front, in their order. Return where the others start."""
    rows, spare, middle, n_right = work.rows, work.spare, start, 0
    # A level and its row in one number, so that the nearest row on each side is a maximum or a minimum.
    below, above = -1, 2**62
    for i in rows[start:stop]:
        left, key = levels[i] <= cut, integer(levels[i]) << 32 | i
        rows[middle], spare[n_right] = i, i
        middle, n_right = middle + left, n_right + 1 - left
        below, above = max(below, key if left else -1), min(above, 2**62 if left else key)
    for t in range(n_right):
        rows[middle + t] = spare[t]
    record["below"], record["above"] = below & 0xFFFFFFFF, above & 0xFFFFFFFF
    return middle
