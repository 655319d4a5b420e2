"""Assigning whole groups of rows to splits, so that each split gets its share of every stratum."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from protassay.alignment.alphabet import Indices
from protassay.core.jit import compiled

_Floats = NDArray[np.float64]
_GroupCounts = tuple[Indices, Indices, _Floats]
# How much the sizes count against the strata. Each is tried in turn, until the sizes are near enough.
_SIZE_WEIGHTS = (1, 10, 100, 10_000)
_NEAR_ENOUGH = 0.02
_PARTNERS = 200
_MAX_PASSES = 20
_MIN_GAIN = 1e-9


def assign_groups(sizes: Indices, strata: sparse.csr_array, shares: Sequence[float]) -> Indices:
    """Return a split for each group. `strata` counts each group's rows of each stratum, and `shares` sum to 1.

    This lowers the chi-square distance from those shares. No split stays empty while another has two groups.
    """
    order = np.argsort(-sizes, kind="stable")
    counts = sparse.hstack([sparse.csr_array(sizes[:, None]), strata], format="csr", dtype=float)[order]
    wanted = np.outer(shares, np.maximum(counts.sum(axis=0), _MIN_GAIN))
    groups = counts.indptr.astype(np.int64), counts.indices.astype(np.int64), counts.data
    for size_weight in _SIZE_WEIGHTS:
        penalties = 1 / wanted
        penalties[:, 0] *= size_weight
        assigned = _assign_greedily(groups, penalties, -wanted)
        if np.allclose(np.bincount(assigned, sizes[order], len(shares)), wanted[:, 0], rtol=_NEAR_ENOUGH):
            break
    for split in range(len(shares)):
        spare = np.flatnonzero(np.bincount(assigned)[assigned] > 1)
        if split not in assigned and len(spare):
            assigned[spare[-1]] = split
    return assigned[np.argsort(order)]


@compiled
def _assign_greedily(groups: _GroupCounts, penalties: _Floats, excess: _Floats) -> Indices:
    """Place the groups, largest first; then move them, and swap those of like size, while that helps."""
    count, split_count = len(groups[0]) - 1, len(penalties)
    splits = np.zeros(count, np.int64)
    for group in range(count):
        least = np.inf
        for split in range(split_count):
            cost = _add(groups, penalties, excess, group, split, 1)
            _add(groups, penalties, excess, group, split, -1)
            if cost < least - _MIN_GAIN:
                splits[group], least = split, cost
        _add(groups, penalties, excess, group, splits[group], 1)
    for _ in range(_MAX_PASSES):
        before = splits.copy()
        for group in range(count):
            for split in range(split_count):
                if split != splits[group]:
                    _move_or_swap(groups, penalties, excess, splits, group, split)
        if (splits == before).all():
            break
    return splits


@compiled
def _move_or_swap(
    groups: _GroupCounts, penalties: _Floats, excess: _Floats, splits: Indices, group: int, split: int
) -> None:
    home = splits[group]
    cost = _move(groups, penalties, excess, splits, group, split)
    if cost < -_MIN_GAIN:
        return
    for partner in range(group + 1, min(group + _PARTNERS, len(splits))):
        if splits[partner] == split:
            if cost + _move(groups, penalties, excess, splits, partner, home) < -_MIN_GAIN:
                return
            _move(groups, penalties, excess, splits, partner, split)
    _move(groups, penalties, excess, splits, group, home)


@compiled
def _move(groups: _GroupCounts, penalties: _Floats, excess: _Floats, splits: Indices, group: int, split: int) -> float:
    cost = _add(groups, penalties, excess, group, splits[group], -1) + _add(groups, penalties, excess, group, split, 1)
    splits[group] = split
    return cost


@compiled
def _add(groups: _GroupCounts, penalties: _Floats, excess: _Floats, group: int, split: int, sign: int) -> float:
    """Add a group to a split, or take it away, and return the change in the distance."""
    starts, strata, counts = groups
    cost = 0.0
    for entry in range(starts[group], starts[group + 1]):
        stratum, rows = strata[entry], sign * counts[entry]
        cost += penalties[split, stratum] * rows * (2 * excess[split, stratum] + rows)
        excess[split, stratum] += rows
    return cost
