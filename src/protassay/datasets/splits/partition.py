"""Choosing each sequence's split. Vertices are numbered in seeded random order, so low numbers are a fair draw."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import groupby

import numpy as np

from protassay.alignment.alphabet import Indices
from protassay.datasets.splits.graph import Flags, RelationGraph

TRAIN, VALIDATION, TEST, DROPPED = range(4)
SPLIT_NAMES = ("train", "validation", "test", "dropped")
Targets = Mapping[int, int]
"""Rows wanted on each held-out split."""

_SIZE_TOLERANCE = 0.1
# What may be dropped, of all rows and for each row gained, only so that a giant component is represented.
_MAX_DROPPED_FOR_BALANCE = 0.01
_MAX_DROPPED_A_ROW = 0.25
# What may be dropped for each row that the size needs. Past this it is a family being cut, not a bridge.
_MAX_DROPPED_A_NEEDED_ROW = 2


def is_near(rows: int, target: float) -> bool:
    return abs(rows - target) <= _SIZE_TOLERANCE * target


def is_costly(weights: Indices, splits: Indices) -> bool:
    return _rows(weights, splits, DROPPED) > _MAX_DROPPED_FOR_BALANCE * int(weights.sum())


def choose_by_graph(graph: RelationGraph, subtasks: Indices, targets: Targets) -> Indices:
    """Hold out whole components of every size in proportion, and pieces of those too large for that."""
    weights, total = graph.weights, int(graph.weights.sum())
    splits = np.full(len(weights), TRAIN)
    components = graph.components()
    for split, target in targets.items():
        giant = np.zeros(len(weights), bool)
        for component in components:
            giant[component] = weights[component].sum() > target
        budget = _MAX_DROPPED_FOR_BALANCE * total * target / sum(targets.values())
        _hold_out_pieces(
            graph, splits, split, giant, round(weights[giant].sum() * target / total), budget, _MAX_DROPPED_A_ROW
        )
        whole = [group for group in components if not giant[group[0]] and (splits[group] == TRAIN).all()]
        _add_proportionally(whole, weights, subtasks, splits, split, target)
        if not is_near(_rows(weights, splits, split), target):
            _replace_by_best_sum(components, weights, splits, split, target)
        while not is_near(rows := _rows(weights, splits, split), target) and rows < target:
            _hold_out_pieces(graph, splits, split, splits == TRAIN, target - rows, math.inf, _MAX_DROPPED_A_NEEDED_ROW)
            if _rows(weights, splits, split) == rows:
                break
    restore(graph, splits, targets)
    return splits


def cut_for_folds(graph: RelationGraph, folds: int) -> Indices:
    """Drop the links that hold together a component too large for a fold. Only `DROPPED` means anything here."""
    weights, total = graph.weights, int(graph.weights.sum())
    splits, family = np.full(len(weights), TRAIN), graph.component_numbers()
    giant = np.bincount(family, weights)[family] > total / folds
    share, budget = round(weights[giant].sum() / folds), _MAX_DROPPED_FOR_BALANCE * total / (folds - 1)
    for _ in range(folds - 1):
        _hold_out_pieces(graph, splits, TEST, giant, share, budget, _MAX_DROPPED_A_ROW)
    while True:
        block, dropped = graph.component_numbers(splits != DROPPED), _rows(weights, splits, DROPPED)
        sizes, fold = np.bincount(block, weights * (splits == TRAIN)), (total - dropped) / folds
        if (excess := math.ceil(sizes.max() - fold)) <= _SIZE_TOLERANCE / 2 * fold:
            return splits
        # A piece may be larger than the excess, as long as it fits in a fold.
        for rows in (min(excess, int(fold)), int(min(fold, sizes.max() / 2))):
            _hold_out_pieces(graph, splits, TEST, block == sizes.argmax(), rows, math.inf, _MAX_DROPPED_A_NEEDED_ROW)
            if _rows(weights, splits, DROPPED) > dropped:
                break
        else:
            return splits


def keep_apart(graph: RelationGraph, assigned: Indices, order: Sequence[int], *, evenly: bool) -> Indices:
    """Keep each sequence on the split it was assigned, unless a relative is already kept on another.

    The splits choose in `order`, or with `evenly` by turns. Each keeps first what has the fewest relatives elsewhere.
    """
    splits = np.full(len(assigned), DROPPED)
    rivals = [
        int((assigned[graph.neighbours(vertex)] != split).sum()) for vertex, split in enumerate(assigned.tolist())
    ]
    queues = {
        split: sorted(np.flatnonzero(assigned == split).tolist(), key=rivals.__getitem__)[::-1] for split in order
    }
    rows = dict.fromkeys(order, 0)
    while waiting := [split for split in order if queues[split]]:
        split = min(waiting, key=rows.__getitem__) if evenly else waiting[0]
        around = splits[graph.neighbours(vertex := queues[split].pop())]
        if ((around == split) | (around == DROPPED)).all():
            splits[vertex] = split
            rows[split] += int(graph.weights[vertex])
    return splits


def choose_smallest(clusters: Sequence[Indices], weights: Indices, targets: Targets) -> Indices:
    """Hold out the smallest clusters, as the Prot-Inst-OOD paper does."""
    splits = np.full(len(weights), TRAIN)
    queue = sorted(clusters, key=lambda cluster: (weights[cluster].sum(), cluster[0]), reverse=True)
    for split, target in targets.items():
        rows = 0
        while queue and rows + weights[queue[-1]].sum() / 2 <= target:
            splits[cluster := queue.pop()] = split
            rows += weights[cluster].sum()
    return splits


def drop_cover(pairs: Indices, weights: Indices, splits: Indices) -> None:
    """Drop few rows such that none of these pairs spans two splits; among equals, training rows."""
    open_pairs = pairs
    while len(open_pairs := open_pairs[(splits[open_pairs] != DROPPED).all(axis=1)]):
        vertices, counts = np.unique(open_pairs, return_counts=True)
        splits[vertices[np.lexsort((splits[vertices], -counts / weights[vertices]))[0]]] = DROPPED


def restore(graph: RelationGraph, splits: Indices, targets: Targets) -> None:
    """Bring back each dropped sequence whose relatives all ended on one split."""
    for vertex in np.flatnonzero(splits == DROPPED).tolist():
        around = set(splits[graph.neighbours(vertex)].tolist()) - {DROPPED} or {TRAIN}
        split = around.pop()
        rows = _rows(graph.weights, splits, split) + int(graph.weights[vertex])
        if not around and (split == TRAIN or rows < targets[split] or is_near(rows, targets[split])):
            splits[vertex] = split


def _rows(weights: Indices, splits: Indices, split: int) -> int:
    return int(weights[splits == split].sum())


def _hold_out_pieces(
    graph: RelationGraph,
    splits: Indices,
    split: int,
    region: Flags,
    rows: int,
    budget: float,
    max_loss_per_row: float,
) -> None:
    """Move pieces of the region to the split, dropping at most `budget` rows in all."""
    present = splits == TRAIN
    for piece, rim in graph.cheapest_pieces(np.flatnonzero(region & present), present, rows):
        gained, lost = graph.weights[piece].sum(), graph.weights[rim].sum()
        if lost > min(budget, max_loss_per_row * gained):
            return
        splits[piece], splits[rim] = split, DROPPED
        budget -= lost


def _add_proportionally(
    groups: Sequence[Indices], weights: Indices, subtasks: Indices, splits: Indices, split: int, target: int
) -> None:
    """Fill the split with whole groups, giving each subtask, and each size class within it, its share."""
    room = target - _rows(weights, splits, split)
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
                splits[group] = split
                owed[subtask] -= size
                room -= size
            else:
                passed_over.append((size, group))
    for size, group in passed_over:
        if size <= room:
            splits[group] = split
            room -= size


def _replace_by_best_sum(
    components: Sequence[Indices], weights: Indices, splits: Indices, split: int, target: int
) -> None:
    """Choose the split's whole components again, so that their sum comes as near the target as any can."""
    groups = [group for group in components if set(splits[group].tolist()) in ({TRAIN}, {split})]
    for group in groups:
        splits[group] = TRAIN
    room = target - _rows(weights, splits, split)
    most = room + int(_SIZE_TOLERANCE * target)
    # Bit n of reachable[k] says that some of the first k groups have n rows.
    reachable = [1]
    for group in groups:
        reachable.append((reachable[-1] | reachable[-1] << int(weights[group].sum())) & ((2 << most) - 1))
    rows = min((rows for rows in range(most + 1) if reachable[-1] >> rows & 1), key=lambda rows: abs(rows - room))
    for group, without in zip(reversed(groups), reversed(reachable[:-1]), strict=True):
        if not without >> rows & 1:
            splits[group] = split
            rows -= int(weights[group].sum())
