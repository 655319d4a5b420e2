"""The three ways to split, each ending in a more sensitive search between the sides."""

import hashlib
from collections.abc import Sequence
from itertools import combinations, compress
from typing import Any

import numpy as np

from protassay.alignment.pairs import pairs_between, pairs_within
from protassay.alignment.programs import Program, cluster_representatives
from protassay.alignment.relation import Relation
from protassay.alignment.residues import Indices, encode
from protassay.alignment.searcher import Searcher
from protassay.core.errors import InputError
from protassay.core.example import Annotated
from protassay.datasets.leakage import ClosestRow, find_closest
from protassay.datasets.splits.graph import Flags, RelationGraph, groups_of
from protassay.datasets.splits.sides import (
    DROPPED,
    SIDE_NAMES,
    TEST,
    TRAIN,
    VALIDATION,
    Targets,
    choose_by_graph,
    choose_smallest,
    drop_cover,
    is_costly,
    is_near,
)


class Splitter:
    """Each method returns a side for each row."""

    def __init__(self, rows: Sequence[Annotated[Any]], relation: Relation, searcher: Searcher, seed: int) -> None:
        self._rows = rows
        self._relation = relation
        self._searcher = searcher
        # All later choices follow this order, which depends on neither the rows' order nor the threads.
        self._sequences = sorted(
            {row.protein.sequence for row in rows},
            key=lambda sequence: hashlib.sha256(f"{seed}:{sequence}".encode()).digest(),
        )
        vertex = {sequence: number for number, sequence in enumerate(self._sequences)}
        self._vertex_of_row: Indices = np.array([vertex[row.protein.sequence] for row in rows])
        self._weights = np.bincount(self._vertex_of_row)
        # Other aligners mask less than the relation does, and must not find a leak either.
        self._residues = encode(self._sequences, searcher.workers, lightly=True)
        self._lookups: dict[tuple[bytes, bytes], list[ClosestRow]] = {}

    def at_random(self, targets: Targets) -> Indices:
        """Split by row, as is usual, for comparison."""
        keys = [f"{row.protein.id}:{vertex}" for row, vertex in zip(self._rows, self._vertex_of_row, strict=True)]
        order = sorted(range(len(keys)), key=lambda row: hashlib.sha256(keys[row].encode()).digest())
        sides = np.full(len(keys), TRAIN)
        sides[order[: targets[TEST]]] = TEST
        return sides

    def by_graph(self, targets: Targets) -> Indices:
        subtasks = np.full(len(self._weights), len(self._rows))
        np.minimum.at(
            subtasks, self._vertex_of_row, np.unique([row.subtask for row in self._rows], return_inverse=True)[1]
        )
        pairs, presumed = pairs_within(self._residues, self._relation.with_margin(), self._searcher, presume=True)
        while True:
            graph = RelationGraph(self._weights, np.concatenate([pairs, presumed]))
            sides = choose_by_graph(graph, subtasks, targets)
            if len(presumed) and (is_costly(self._weights, sides) or not self._has_sizes(sides, targets)):
                # Presumed links make cuts look dearer than they are, which matters once cuts are needed.
                pairs, presumed = pairs_within(
                    self._residues, self._relation.with_margin(), self._searcher, presume=False
                )
                continue
            self._require_sizes(sides, targets, graph.components())
            missed = [self._near_pairs(sides == first, sides == second) for first, second in _held_out_pairs(targets)]
            drop_cover(np.concatenate(missed), self._weights, sides)
            for first, second in _held_out_pairs(targets):
                missed.append(self._audited_pairs(sides[self._vertex_of_row], first, second))
                drop_cover(missed[-1], self._weights, sides)
            if self._has_sizes(sides, targets):
                return sides[self._vertex_of_row]
            # The repair cost too much: choose again, knowing what the quick search missed.
            pairs = np.concatenate([pairs, *missed])

    def by_paper(self, targets: Targets, mmseqs: Program) -> Indices:
        representatives = cluster_representatives(mmseqs, self._sequences, self._relation.identity)
        clusters = groups_of(np.array(representatives))
        sides = choose_smallest(clusters, self._weights, targets)
        self._require_sizes(sides, targets, clusters)
        return self.purged(sides[self._vertex_of_row], _held_out_pairs(targets))

    def purged(self, given: Indices, between: Sequence[tuple[int, int]] = ((TEST, TRAIN),)) -> Indices:
        """For each pair of sides, drop the rows of the second that are related to the first."""
        sides = given.copy()
        for kept, purged in between:
            first, second = (self._vertices(sides, side) for side in (kept, purged))
            related = np.concatenate([np.flatnonzero(first), self._near_pairs(first, second & ~first)[:, 1]])
            sides[(sides == purged) & np.isin(self._vertex_of_row, related)] = DROPPED
            related = self._audited_pairs(sides, kept, purged)[:, 1]
            sides[(sides == purged) & np.isin(self._vertex_of_row, related)] = DROPPED
        if TRAIN not in sides:
            raise InputError("every training row is related to a held-out one; raise --max-identity")
        return sides

    def closest_rows(self, sides: Indices, first: int = TEST, second: int = TRAIN) -> list[ClosestRow]:
        """Search as `audit` does, for the rows of one side among those of another, all subtasks together."""
        key = (sides == first).tobytes(), (sides == second).tobytes()
        if key not in self._lookups:
            tests, others = (list(compress(self._rows, sides == side)) for side in (first, second))
            training = dict.fromkeys({test.subtask for test in tests}, tuple(others))
            self._lookups[key] = find_closest(tests, training, self._searcher, self._relation, depth=1)
        return self._lookups[key]

    def _vertices(self, sides: Indices, side: int) -> Flags:
        return np.bincount(self._vertex_of_row[sides == side], minlength=len(self._weights)) > 0

    def _near_pairs(self, first: Flags, second: Flags) -> Indices:
        sets = np.flatnonzero(first), np.flatnonzero(second)
        return pairs_between(self._residues, *sets, self._relation.with_margin(), self._searcher, "thorough")

    def _audited_pairs(self, sides: Indices, first: int, second: int) -> Indices:
        """Return the pairs that an audit would still find; under its heavier masking, alignments can differ."""
        flags = [closest.related for closest in self.closest_rows(sides, first, second)]
        leaking = np.unique(self._vertex_of_row[sides == first][flags])
        if not len(leaking):
            return np.empty((0, 2), np.int64)
        residues = encode(self._sequences, self._searcher.workers)
        others = np.flatnonzero(self._vertices(sides, second))
        return pairs_between(residues, leaking, others, self._relation, self._searcher, "usual")

    def _has_sizes(self, sides: Indices, targets: Targets) -> bool:
        rows = np.bincount(sides, self._weights, len(SIDE_NAMES))
        return bool(rows[TRAIN]) and all(is_near(rows[side], target) for side, target in targets.items())

    def _require_sizes(self, sides: Indices, targets: Targets, groups: Sequence[Indices]) -> None:
        if self._has_sizes(sides, targets):
            return
        rows = np.bincount(sides, self._weights, len(SIDE_NAMES)).astype(int)
        wanted = " and ".join(f"{target:,} {SIDE_NAMES[side]}" for side, target in targets.items())
        reached = ", ".join(
            f"{count:,} {name} ({count / rows.sum():.1%})" for name, count in zip(SIDE_NAMES, rows, strict=True)
        )
        if left := [self._weights[group].sum() for group in groups if (sides[group] == TRAIN).all()]:
            reached += f", and the next group of relatives has {min(left):,} rows"
        raise InputError(
            f"cannot hold out {wanted} rows without relatives at {self._relation.identity:g} identity; "
            f"the nearest achievable is {reached}; change the sizes or raise --max-identity"
        )


def _held_out_pairs(targets: Targets) -> list[tuple[int, int]]:
    return list(combinations([side for side in (TEST, VALIDATION, TRAIN) if side in targets or side == TRAIN], 2))
