"""Choosing each sequence's side. Vertices are numbered in seeded random order, so low numbers are a fair draw."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import groupby

import numpy as np

from protassay.alignment.residues import Indices
from protassay.datasets.splits.graph import Flags, RelationGraph

TRAIN, VALIDATION, TEST, DROPPED = range(4)
SIDE_NAMES = ("train", "validation", "test", "dropped")
Targets = Mapping[int, int]
"""Rows wanted on each held-out side."""

_SIZE_TOLERANCE = 0.1
# What may be dropped, of all rows and for each row gained, only so that a giant component is represented.
_MAX_DROPPED_FOR_BALANCE = 0.01
_MAX_DROPPED_A_ROW = 0.25
# What may be dropped for each row that the size needs. Past this it is a family being cut, not a bridge.
_MAX_DROPPED_A_NEEDED_ROW = 2


def is_near(rows: int, target: float) -> bool:
    return abs(rows - target) <= _SIZE_TOLERANCE * target


def is_costly(weights: Indices, sides: Indices) -> bool:
    return _rows(weights, sides, DROPPED) > _MAX_DROPPED_FOR_BALANCE * int(weights.sum())


def choose_by_graph(graph: RelationGraph, subtasks: Indices, targets: Targets) -> Indices:
    """Hold out whole components of every size in proportion, and pieces of those too large for that."""
    weights, total = graph.weights, int(graph.weights.sum())
    sides = np.full(len(weights), TRAIN)
    components = graph.components()
    for side, target in targets.items():
        giant = np.zeros(len(weights), bool)
        for component in components:
            giant[component] = weights[component].sum() > target
        budget = _MAX_DROPPED_FOR_BALANCE * total * target / sum(targets.values())
        _carve(graph, sides, side, giant, round(weights[giant].sum() * target / total), budget, _MAX_DROPPED_A_ROW)
        whole = [group for group in components if not giant[group[0]] and (sides[group] == TRAIN).all()]
        _add_proportionally(whole, weights, subtasks, sides, side, target)
        if not is_near(_rows(weights, sides, side), target):
            _replace_by_best_sum(components, weights, sides, side, target)
        while not is_near(rows := _rows(weights, sides, side), target) and rows < target:
            _carve(graph, sides, side, sides == TRAIN, target - rows, math.inf, _MAX_DROPPED_A_NEEDED_ROW)
            if _rows(weights, sides, side) == rows:
                break
    restore(graph, sides, targets)
    return sides


def cut_for_folds(graph: RelationGraph, folds: int) -> Indices:
    """Drop the links that hold together a component too large for a fold. Only `DROPPED` means anything here."""
    weights, total = graph.weights, int(graph.weights.sum())
    sides, family = np.full(len(weights), TRAIN), graph.component_numbers()
    giant = np.bincount(family, weights)[family] > total / folds
    share, budget = round(weights[giant].sum() / folds), _MAX_DROPPED_FOR_BALANCE * total / (folds - 1)
    for _ in range(folds - 1):
        _carve(graph, sides, TEST, giant, share, budget, _MAX_DROPPED_A_ROW)
    while True:
        block, dropped = graph.component_numbers(sides != DROPPED), _rows(weights, sides, DROPPED)
        sizes, fold = np.bincount(block, weights * (sides == TRAIN)), (total - dropped) / folds
        if (excess := math.ceil(sizes.max() - fold)) <= _SIZE_TOLERANCE / 2 * fold:
            return sides
        # A piece may be larger than the excess, as long as it fits in a fold.
        for rows in (min(excess, int(fold)), int(min(fold, sizes.max() / 2))):
            _carve(graph, sides, TEST, block == sizes.argmax(), rows, math.inf, _MAX_DROPPED_A_NEEDED_ROW)
            if _rows(weights, sides, DROPPED) > dropped:
                break
        else:
            return sides


def keep_apart(graph: RelationGraph, dealt: Indices, order: Sequence[int], *, evenly: bool) -> Indices:
    """Keep each sequence on the side it was dealt, unless a relative is already kept on another.

    The sides choose in `order`, or with `evenly` by turns. Each keeps first what has the fewest relatives elsewhere.
    """
    sides = np.full(len(dealt), DROPPED)
    rivals = [int((dealt[graph.neighbours(vertex)] != side).sum()) for vertex, side in enumerate(dealt.tolist())]
    queues = {side: sorted(np.flatnonzero(dealt == side).tolist(), key=rivals.__getitem__)[::-1] for side in order}
    rows = dict.fromkeys(order, 0)
    while waiting := [side for side in order if queues[side]]:
        side = min(waiting, key=rows.__getitem__) if evenly else waiting[0]
        around = sides[graph.neighbours(vertex := queues[side].pop())]
        if ((around == side) | (around == DROPPED)).all():
            sides[vertex] = side
            rows[side] += int(graph.weights[vertex])
    return sides


def choose_smallest(clusters: Sequence[Indices], weights: Indices, targets: Targets) -> Indices:
    """Hold out the smallest clusters, as the Prot-Inst-OOD paper does."""
    sides = np.full(len(weights), TRAIN)
    queue = sorted(clusters, key=lambda cluster: (weights[cluster].sum(), cluster[0]), reverse=True)
    for side, target in targets.items():
        rows = 0
        while queue and rows + weights[queue[-1]].sum() / 2 <= target:
            sides[cluster := queue.pop()] = side
            rows += weights[cluster].sum()
    return sides


def drop_cover(pairs: Indices, weights: Indices, sides: Indices) -> None:
    """Drop few rows such that none of these pairs spans two sides; among equals, training rows."""
    open_pairs = pairs
    while len(open_pairs := open_pairs[(sides[open_pairs] != DROPPED).all(axis=1)]):
        vertices, counts = np.unique(open_pairs, return_counts=True)
        sides[vertices[np.lexsort((sides[vertices], -counts / weights[vertices]))[0]]] = DROPPED


def restore(graph: RelationGraph, sides: Indices, targets: Targets) -> None:
    """Bring back each dropped sequence whose relatives all ended on one side."""
    for vertex in np.flatnonzero(sides == DROPPED).tolist():
        around = set(sides[graph.neighbours(vertex)].tolist()) - {DROPPED} or {TRAIN}
        side = around.pop()
        rows = _rows(graph.weights, sides, side) + int(graph.weights[vertex])
        if not around and (side == TRAIN or rows < targets[side] or is_near(rows, targets[side])):
            sides[vertex] = side


def _rows(weights: Indices, sides: Indices, side: int) -> int:
    return int(weights[sides == side].sum())


def _carve(
    graph: RelationGraph,
    sides: Indices,
    side: int,
    region: Flags,
    rows: int,
    budget: float,
    dearest: float,
) -> None:
    """Move pieces of the region to the side, dropping at most `budget` rows, and `dearest` for each row moved."""
    present = sides == TRAIN
    for piece, rim in graph.cheapest_pieces(np.flatnonzero(region & present), present, rows):
        gained, lost = graph.weights[piece].sum(), graph.weights[rim].sum()
        if lost > min(budget, dearest * gained):
            return
        sides[piece], sides[rim] = side, DROPPED
        budget -= lost


def _add_proportionally(
    groups: Sequence[Indices], weights: Indices, subtasks: Indices, sides: Indices, side: int, target: int
) -> None:
    """Fill the side with whole groups, giving each subtask, and each size class within it, its share."""
    room = target - _rows(weights, sides, side)
    sized = [(int(weights[group].sum()), group) for group in groups]
    share = room / max(sum(size for size, _ in sized), 1)

    def stratum(item: tuple[int, Indices]) -> tuple[int, int]:
        return -item[0].bit_length(), int(subtasks[item[1][0]])

    sized.sort(key=lambda item: (stratum(item), item[1][0]))
    # What a class cannot use of its share passes to the next smaller one.
    owed: defaultdict[int, float] = defaultdict(float)
    passed_over = []
    for (_, subtask), members in groupby(sized, stratum):
        items = list(members)
        owed[subtask] += share * sum(size for size, _ in items)
        for size, group in items:
            if size <= min(2 * owed[subtask], room):
                sides[group] = side
                owed[subtask] -= size
                room -= size
            else:
                passed_over.append((size, group))
    for size, group in passed_over:
        if size <= room:
            sides[group] = side
            room -= size


def _replace_by_best_sum(
    components: Sequence[Indices], weights: Indices, sides: Indices, side: int, target: int
) -> None:
    """Choose the side's whole components again, so that their sum comes as near the target as any can."""
    groups = [group for group in components if set(sides[group].tolist()) in ({TRAIN}, {side})]
    for group in groups:
        sides[group] = TRAIN
    room = target - _rows(weights, sides, side)
    most = room + int(_SIZE_TOLERANCE * target)
    # Bit n of reachable[k] says that some of the first k groups have n rows.
    reachable = [1]
    for group in groups:
        reachable.append((reachable[-1] | reachable[-1] << int(weights[group].sum())) & ((2 << most) - 1))
    rows = min((rows for rows in range(most + 1) if reachable[-1] >> rows & 1), key=lambda rows: abs(rows - room))
    for group, without in zip(reversed(groups), reversed(reachable[:-1]), strict=True):
        if not without >> rows & 1:
            sides[group] = side
            rows -= int(weights[group].sum())
