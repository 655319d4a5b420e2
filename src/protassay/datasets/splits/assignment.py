"""Dealing whole blocks of rows to sides, so that each side gets its share of every kind of row."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from protassay.alignment.residues import Indices
from protassay.core.jit import compiled

_Floats = NDArray[np.float64]
_Kinds = tuple[Indices, Indices, _Floats]
# How much the sizes count against the kinds. Each is tried in turn, until the sizes are near enough.
_SIZE_WEIGHTS = (1, 10, 100, 10_000)
_NEAR_ENOUGH = 0.02
_PARTNERS = 200
_MAX_PASSES = 20
_MIN_GAIN = 1e-9


def deal(sizes: Indices, kinds: sparse.csr_array, shares: Sequence[float]) -> Indices:
    """Return a side for each block. `kinds` counts each block's rows of each kind, and `shares` sum to 1.

    This lowers the chi-square distance from those shares. No side stays empty while another has two blocks.
    """
    order = np.argsort(-sizes, kind="stable")
    counts = sparse.hstack([sparse.csr_array(sizes[:, None]), kinds], format="csr", dtype=float)[order]
    wanted = np.outer(shares, np.maximum(counts.sum(axis=0), _MIN_GAIN))
    blocks = counts.indptr.astype(np.int64), counts.indices.astype(np.int64), counts.data
    for size_weight in _SIZE_WEIGHTS:
        prices = 1 / wanted
        prices[:, 0] *= size_weight
        dealt = _deal(blocks, prices, -wanted)
        if np.allclose(np.bincount(dealt, sizes[order], len(shares)), wanted[:, 0], rtol=_NEAR_ENOUGH):
            break
    for side in range(len(shares)):
        spare = np.flatnonzero(np.bincount(dealt)[dealt] > 1)
        if side not in dealt and len(spare):
            dealt[spare[-1]] = side
    return dealt[np.argsort(order)]


@compiled
def _deal(blocks: _Kinds, prices: _Floats, excess: _Floats) -> Indices:
    """Place the blocks, largest first; then move them, and swap those of like size, while that helps."""
    count, side_count = len(blocks[0]) - 1, len(prices)
    sides = np.zeros(count, np.int64)
    for block in range(count):
        least = np.inf
        for side in range(side_count):
            cost = _add(blocks, prices, excess, block, side, 1)
            _add(blocks, prices, excess, block, side, -1)
            if cost < least - _MIN_GAIN:
                sides[block], least = side, cost
        _add(blocks, prices, excess, block, sides[block], 1)
    for _ in range(_MAX_PASSES):
        before = sides.copy()
        for block in range(count):
            for side in range(side_count):
                if side != sides[block]:
                    _move_or_swap(blocks, prices, excess, sides, block, side)
        if (sides == before).all():
            break
    return sides


@compiled
def _move_or_swap(blocks: _Kinds, prices: _Floats, excess: _Floats, sides: Indices, block: int, side: int) -> None:
    home = sides[block]
    cost = _move(blocks, prices, excess, sides, block, side)
    if cost < -_MIN_GAIN:
        return
    for partner in range(block + 1, min(block + _PARTNERS, len(sides))):
        if sides[partner] == side:
            if cost + _move(blocks, prices, excess, sides, partner, home) < -_MIN_GAIN:
                return
            _move(blocks, prices, excess, sides, partner, side)
    _move(blocks, prices, excess, sides, block, home)


@compiled
def _move(blocks: _Kinds, prices: _Floats, excess: _Floats, sides: Indices, block: int, side: int) -> float:
    cost = _add(blocks, prices, excess, block, sides[block], -1) + _add(blocks, prices, excess, block, side, 1)
    sides[block] = side
    return cost


@compiled
def _add(blocks: _Kinds, prices: _Floats, excess: _Floats, block: int, side: int, sign: int) -> float:
    """Add a block to a side, or take it away, and return the change in the distance."""
    starts, kinds, counts = blocks
    cost = 0.0
    for entry in range(starts[block], starts[block + 1]):
        kind, rows = kinds[entry], sign * counts[entry]
        cost += prices[side, kind] * rows * (2 * excess[side, kind] + rows)
        excess[side, kind] += rows
    return cost
