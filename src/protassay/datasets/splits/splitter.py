"""The three ways to split, each ending in a more sensitive search between the splits."""

import hashlib
from collections.abc import Sequence
from itertools import combinations, compress
from typing import Any

import numpy as np

from protassay.alignment.alphabet import Indices
from protassay.alignment.pairs import pairs_between, pairs_within
from protassay.alignment.programs import Program, cluster_representatives
from protassay.alignment.relation import Relation
from protassay.alignment.residues import encode
from protassay.alignment.searcher import Searcher
from protassay.core.errors import InputError
from protassay.core.example import Annotated, Protein
from protassay.datasets.leakage import ClosestRow, find_closest
from protassay.datasets.splits.graph import Flags, RelationGraph, groups_of
from protassay.datasets.splits.partition import (
    DROPPED,
    SPLIT_NAMES,
    TEST,
    TRAIN,
    choose_smallest,
    drop_cover,
    is_costly,
)
from protassay.datasets.splits.plan import Plan, Request


class Splitter:
    """Each method returns a split for each row."""

    def __init__(
        self,
        rows: Sequence[Annotated[Any]],
        relation: Relation,
        searcher: Searcher,
        seed: int,
        *,
        by_structure: bool = False,
    ) -> None:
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
        self._alike_in_shape = self._structural_pairs() if by_structure else np.empty((0, 2), np.int64)

    def _structural_pairs(self) -> Indices:
        from protassay.alignment.structural import related_structure_pairs

        pairs = zip(self._vertex_of_row.tolist(), (row.protein.structure for row in self._rows), strict=True)
        vertices, structures = zip(*sorted({pair for pair in pairs if pair[1]}), strict=True)
        proteins = [Protein("", self._sequences[at], each) for at, each in zip(vertices, structures, strict=True)]
        return np.array(vertices, np.int64)[related_structure_pairs(proteins, self._searcher)]

    def families(self) -> Indices:
        """Return for each row the number of its set of relatives. The numbers are in seeded random order."""
        pairs = pairs_within(self._residues, self._relation.with_margin(), self._searcher, presume=True)
        return RelationGraph(self._weights, np.concatenate(pairs)).component_numbers()[self._vertex_of_row]

    def by_graph(self, request: Request) -> Indices:
        plan = Plan(request, self._vertex_of_row, [row.subtask for row in self._rows], self._seed)
        pairs, presumed = pairs_within(self._residues, self._relation.with_margin(), self._searcher, presume=True)
        while True:
            splits = plan.choose(np.concatenate([pairs, presumed, self._alike_in_shape]))
            is_met = request.is_met(plan.row_splits(splits))
            if len(presumed) and (is_costly(self._weights, splits) or not is_met):
                # Presumed links make cuts look dearer than they are, which matters once cuts are needed.
                pairs, presumed = pairs_within(
                    self._residues, self._relation.with_margin(), self._searcher, presume=False
                )
                continue
            if request.groups and not is_met:
                splits = plan.choose_by_groups_alone(np.concatenate([pairs, self._alike_in_shape]))
                self._repair(splits, request)
                if not request.counts(splits := plan.row_splits(splits))[request.splits].all():
                    raise InputError(
                        f"cannot fill {len(request.splits)} sides with whole groups that have no relatives across "
                        "them; choose a column with more values for --group, or raise --max-identity"
                    )
                return splits
            self._require_sizes(plan.row_splits(splits), request, plan.families)
            missed = self._repair(splits, request)
            if request.is_met(plan.row_splits(splits)):
                return plan.row_splits(splits)
            # The repair cost too much: choose again, knowing what the quick search missed.
            pairs = np.concatenate([pairs, *missed])

    def by_paper(self, request: Request, mmseqs: Program) -> Indices:
        representatives = np.array(cluster_representatives(mmseqs, self._sequences, self._relation.identity))
        splits = choose_smallest(groups_of(representatives), self._weights, request.targets)[self._vertex_of_row]
        self._require_sizes(splits, request, groups_of(representatives[self._vertex_of_row]))
        return self.purged(splits, list(combinations(request.splits, 2)))

    def purged(self, given: Indices, between: Sequence[tuple[int, int]] = ((TEST, TRAIN),)) -> Indices:
        """For each pair of splits, drop the rows of the second that are related to the first."""
        splits = given.copy()
        for kept, purged in between:
            first, second = (self._vertices(splits, split) for split in (kept, purged))
            near = self._near_pairs(second & ~first, first, one_is_enough=True)
            alike = self._alike_in_shape[:, ::-1][first[self._alike_in_shape]]
            related = np.concatenate([np.flatnonzero(first), near[:, 0], alike])
            splits[(splits == purged) & np.isin(self._vertex_of_row, related)] = DROPPED
            related = self._audited_pairs(splits, kept, purged)[:, 1]
            splits[(splits == purged) & np.isin(self._vertex_of_row, related)] = DROPPED
        if TRAIN not in splits:
            raise InputError("every training row is related to a held-out one; raise --max-identity")
        return splits

    def closest_rows(self, splits: Indices, first: int = TEST, second: int = TRAIN) -> list[ClosestRow]:
        """Search as `audit` does, for the rows of one split among those of another, all subtasks together."""
        key = (splits == first).tobytes(), (splits == second).tobytes()
        if key not in self._lookups:
            tests, others = (list(compress(self._rows, splits == split)) for split in (first, second))
            training = dict.fromkeys({test.subtask for test in tests}, tuple(others))
            self._lookups[key] = find_closest(tests, training, self._searcher, self._relation, depth=1)
        return self._lookups[key]

    def _vertices(self, splits: Indices, split: int) -> Flags:
        return np.bincount(self._vertex_of_row[splits == split], minlength=len(self._weights)) > 0

    def _near_pairs(self, first: Flags, second: Flags, *, one_is_enough: bool = False) -> Indices:
        sets = np.flatnonzero(first), np.flatnonzero(second)
        return pairs_between(
            self._residues, *sets, self._relation.with_margin(), self._searcher, "thorough", one_is_enough=one_is_enough
        )

    def _audited_pairs(self, splits: Indices, first: int, second: int) -> Indices:
        """Return the pairs that an audit would still find; under its heavier masking, alignments can differ."""
        flags = [closest.related for closest in self.closest_rows(splits, first, second)]
        leaking = np.unique(self._vertex_of_row[splits == first][flags])
        if not len(leaking):
            return np.empty((0, 2), np.int64)
        residues = encode(self._sequences, self._searcher.workers)
        others = np.flatnonzero(self._vertices(splits, second))
        return pairs_between(residues, leaking, others, self._relation, self._searcher, "usual")

    def _repair(self, splits: Indices, request: Request) -> list[Indices]:
        """Search harder between the sequences' splits, drop what that finds, and return the pairs."""
        order = request.splits
        missed = [
            self._near_pairs(splits == split, np.isin(splits, order[at + 1 :])) for at, split in enumerate(order[:-1])
        ]
        drop_cover(np.concatenate(missed), self._weights, splits)
        if request.folds:
            missed.append(self._pairs_of_the_masked(splits, order))
            drop_cover(missed[-1], self._weights, splits)
            return missed
        for first, second in combinations(order, 2):
            missed.append(self._audited_pairs(splits[self._vertex_of_row], first, second))
            drop_cover(missed[-1], self._weights, splits)
        return missed

    def _pairs_of_the_masked(self, splits: Indices, order: Sequence[int]) -> Indices:
        """Return what an audit of any two splits could still find: pairs with a sequence that it masks otherwise."""
        residues = encode(self._sequences, self._searcher.workers)
        differs = np.logical_or.reduceat(residues.masked != self._residues.masked, residues.starts[:-1])
        pairs = []
        for at, split in enumerate(order):
            others = (np.isin(splits, order[:at]) & ~differs) | np.isin(splits, order[at + 1 :])
            sets = np.flatnonzero(differs & (splits == split)), np.flatnonzero(others)
            pairs.append(pairs_between(residues, *sets, self._relation, self._searcher, "usual"))
        return np.concatenate(pairs)

    def _require_sizes(self, splits: Indices, request: Request, families: Sequence[Indices]) -> None:
        """`splits` and `families` are of rows."""
        if request.is_met(splits):
            return
        rows, without = request.counts(splits), f"without relatives at {self._relation.identity:g} identity"
        if request.folds:
            sizes = ", ".join(f"{size:,}" for size in rows[request.splits])
            raise InputError(
                f"cannot make {request.folds} folds of one size {without}; the nearest achievable is {sizes} rows, and "
                f"the largest group of relatives has {max(map(len, families)):,}; lower --folds or raise --max-identity"
            )
        wanted = " and ".join(f"{target:,} {SPLIT_NAMES[split]}" for split, target in request.targets.items())
        reached = ", ".join(
            f"{rows[split]:,} {name} ({rows[split] / len(splits):.1%})" for split, name in enumerate(SPLIT_NAMES)
        )
        if left := [len(family) for family in families if (splits[family] == TRAIN).all()]:
            reached += f", and the next group of relatives has {min(left):,} rows"
        raise InputError(
            f"cannot hold out {wanted} rows {without}; "
            f"the nearest achievable is {reached}; change the sizes or raise --max-identity"
        )
