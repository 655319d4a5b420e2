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
from protassay.datasets.splits.graph import Flags, groups_of
from protassay.datasets.splits.partition import (
    DROPPED,
    SIDE_NAMES,
    TEST,
    TRAIN,
    choose_smallest,
    drop_cover,
    is_costly,
)
from protassay.datasets.splits.plan import Plan, Request


class Splitter:
    """Each method returns a side for each row."""

    def __init__(self, rows: Sequence[Annotated[Any]], relation: Relation, searcher: Searcher, seed: int) -> None:
        self._rows = rows
        self._relation = relation
        self._searcher = searcher
        self._seed = seed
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

    def at_random(self, test_rows: int) -> Indices:
        """Split by row, as is usual, for comparison."""
        keys = [f"{row.protein.id}:{vertex}" for row, vertex in zip(self._rows, self._vertex_of_row, strict=True)]
        order = sorted(range(len(keys)), key=lambda row: hashlib.sha256(keys[row].encode()).digest())
        sides = np.full(len(keys), TRAIN)
        sides[order[:test_rows]] = TEST
        return sides

    def by_graph(self, request: Request) -> Indices:
        plan = Plan(request, self._vertex_of_row, [row.subtask for row in self._rows], self._seed)
        pairs, presumed = pairs_within(self._residues, self._relation.with_margin(), self._searcher, presume=True)
        while True:
            sides = plan.choose(np.concatenate([pairs, presumed]))
            is_met = request.is_met(plan.row_sides(sides))
            if len(presumed) and (is_costly(self._weights, sides) or not is_met):
                # Presumed links make cuts look dearer than they are, which matters once cuts are needed.
                pairs, presumed = pairs_within(
                    self._residues, self._relation.with_margin(), self._searcher, presume=False
                )
                continue
            if request.groups and not is_met:
                self._repair(sides := plan.choose_by_groups_alone(pairs), request)
                if not request.counts(sides := plan.row_sides(sides))[request.sides].all():
                    raise InputError(
                        f"cannot fill {len(request.sides)} sides with whole groups that have no relatives across them; "
                        "choose a column with more values for --group, or raise --max-identity"
                    )
                return sides
            self._require_sizes(plan.row_sides(sides), request, plan.families)
            missed = self._repair(sides, request)
            if request.is_met(plan.row_sides(sides)):
                return plan.row_sides(sides)
            # The repair cost too much: choose again, knowing what the quick search missed.
            pairs = np.concatenate([pairs, *missed])

    def by_paper(self, request: Request, mmseqs: Program) -> Indices:
        representatives = np.array(cluster_representatives(mmseqs, self._sequences, self._relation.identity))
        sides = choose_smallest(groups_of(representatives), self._weights, request.targets)[self._vertex_of_row]
        self._require_sizes(sides, request, groups_of(representatives[self._vertex_of_row]))
        return self.purged(sides, list(combinations(request.sides, 2)))

    def purged(self, given: Indices, between: Sequence[tuple[int, int]] = ((TEST, TRAIN),)) -> Indices:
        """For each pair of sides, drop the rows of the second that are related to the first."""
        sides = given.copy()
        for kept, purged in between:
            first, second = (self._vertices(sides, side) for side in (kept, purged))
            near = self._near_pairs(second & ~first, first, one_is_enough=True)
            related = np.concatenate([np.flatnonzero(first), near[:, 0]])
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

    def _near_pairs(self, first: Flags, second: Flags, *, one_is_enough: bool = False) -> Indices:
        sets = np.flatnonzero(first), np.flatnonzero(second)
        return pairs_between(
            self._residues, *sets, self._relation.with_margin(), self._searcher, "thorough", one_is_enough=one_is_enough
        )

    def _audited_pairs(self, sides: Indices, first: int, second: int) -> Indices:
        """Return the pairs that an audit would still find; under its heavier masking, alignments can differ."""
        flags = [closest.related for closest in self.closest_rows(sides, first, second)]
        leaking = np.unique(self._vertex_of_row[sides == first][flags])
        if not len(leaking):
            return np.empty((0, 2), np.int64)
        residues = encode(self._sequences, self._searcher.workers)
        others = np.flatnonzero(self._vertices(sides, second))
        return pairs_between(residues, leaking, others, self._relation, self._searcher, "usual")

    def _repair(self, sides: Indices, request: Request) -> list[Indices]:
        """Search harder between the sequences' sides, drop what that finds, and return the pairs."""
        order = request.sides
        missed = [
            self._near_pairs(sides == side, np.isin(sides, order[at + 1 :])) for at, side in enumerate(order[:-1])
        ]
        drop_cover(np.concatenate(missed), self._weights, sides)
        if request.folds:
            missed.append(self._pairs_of_the_masked(sides, order))
            drop_cover(missed[-1], self._weights, sides)
            return missed
        for first, second in combinations(order, 2):
            missed.append(self._audited_pairs(sides[self._vertex_of_row], first, second))
            drop_cover(missed[-1], self._weights, sides)
        return missed

    def _pairs_of_the_masked(self, sides: Indices, order: Sequence[int]) -> Indices:
        """Return what an audit of any two sides could still find: pairs with a sequence that it masks otherwise."""
        residues = encode(self._sequences, self._searcher.workers)
        differs = np.logical_or.reduceat(residues.masked != self._residues.masked, residues.starts[:-1])
        pairs = []
        for at, side in enumerate(order):
            others = (np.isin(sides, order[:at]) & ~differs) | np.isin(sides, order[at + 1 :])
            sets = np.flatnonzero(differs & (sides == side)), np.flatnonzero(others)
            pairs.append(pairs_between(residues, *sets, self._relation, self._searcher, "usual"))
        return np.concatenate(pairs)

    def _require_sizes(self, sides: Indices, request: Request, families: Sequence[Indices]) -> None:
        """`sides` and `families` are of rows."""
        if request.is_met(sides):
            return
        rows, without = request.counts(sides), f"without relatives at {self._relation.identity:g} identity"
        if request.folds:
            sizes = ", ".join(f"{size:,}" for size in rows[request.sides])
            raise InputError(
                f"cannot make {request.folds} folds of one size {without}; the nearest achievable is {sizes} rows, and "
                f"the largest group of relatives has {max(map(len, families)):,}; lower --folds or raise --max-identity"
            )
        wanted = " and ".join(f"{target:,} {SIDE_NAMES[side]}" for side, target in request.targets.items())
        reached = ", ".join(
            f"{rows[side]:,} {name} ({rows[side] / len(sides):.1%})" for side, name in enumerate(SIDE_NAMES)
        )
        if left := [len(family) for family in families if (sides[family] == TRAIN).all()]:
            reached += f", and the next group of relatives has {min(left):,} rows"
        raise InputError(
            f"cannot hold out {wanted} rows {without}; "
            f"the nearest achievable is {reached}; change the sizes or raise --max-identity"
        )
