"""What a split is asked for (sizes or folds, strata and groups), and the splits that give it."""

import hashlib
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
from scipy import sparse

from protassay.alignment.alphabet import Indices
from protassay.datasets.splits.assignment import assign_groups
from protassay.datasets.splits.graph import RelationGraph, groups_of
from protassay.datasets.splits.partition import (
    DROPPED,
    SPLIT_NAMES,
    TEST,
    TRAIN,
    VALIDATION,
    Targets,
    choose_by_graph,
    cut_for_folds,
    is_near,
    keep_apart,
    restore,
)

# Against the strata, how much it counts that each split has families of all sizes, and every subtask.
_LESSER_STRATA = 0.2
_NOTABLE_LOSS = 0.03


@dataclass(frozen=True)
class Request:
    targets: Targets
    """Empty for folds."""
    folds: int = 0
    strata: Sequence[Collection[str]] | None = None
    groups: Sequence[str] | None = None

    @property
    def splits(self) -> list[int]:
        """Held-out splits come first. Fold 0 is the test split."""
        if self.folds:
            return [TEST, *range(DROPPED + 1, DROPPED + self.folds - 1), TRAIN]
        return [*(split for split in (TEST, VALIDATION) if split in self.targets), TRAIN]

    def wanted(self, kept: int) -> Targets:
        """Return the rows for each split, when this many are not dropped."""
        if self.folds:
            return dict.fromkeys(self.splits, max(1, round(kept / self.folds)))
        return {**self.targets, TRAIN: max(1, kept - sum(self.targets.values()))}

    def counts(self, splits: Indices, weights: Indices | None = None) -> Indices:
        return np.bincount(splits, weights, max(len(SPLIT_NAMES), *self.splits) + 1).astype(np.int64)

    def is_met(self, splits: Indices, weights: Indices | None = None) -> bool:
        rows = self.counts(splits, weights)
        if self.folds:
            folds = rows[self.splits]
            return bool(folds.all() and (np.ptp(folds) <= 1 or all(is_near(size, folds.mean()) for size in folds)))
        return bool(rows[TRAIN]) and all(is_near(rows[split], target) for split, target in self.targets.items())

    def fold_numbers(self, splits: Indices) -> list[int | None]:
        return list(map({split: number for number, split in enumerate(self.splits)}.get, splits.tolist()))

    def as_split(self, splits: Indices) -> Indices:
        """Return the splits of the `split` column, in which every fold but the first trains."""
        return np.where(splits > DROPPED, TRAIN, splits)


class Plan:
    """Splits are chosen for units: the groups, and each sequence that is in none. They are in seeded random order."""

    def __init__(self, request: Request, vertex_of_row: Indices, subtasks: Sequence[str], seed: int) -> None:
        self._request, self._vertex_of_row = request, vertex_of_row
        self._unit_of_row = vertex_of_row
        if request.groups:
            names = (name or vertex for name, vertex in zip(request.groups, vertex_of_row.tolist(), strict=True))
            keys = [hashlib.sha256(f"{seed}:{name!r}".encode()).hexdigest() for name in names]
            self._unit_of_row = np.unique(keys, return_inverse=True)[1]
        self._weights = np.bincount(self._unit_of_row)
        # A sequence may be in several groups. It takes the split of the first.
        self._unit_of_vertex = _min_by(vertex_of_row, self._unit_of_row)
        self._subtask_of_row = np.unique(subtasks, return_inverse=True)[1]
        self._unit_splits = np.full(len(self._weights), TRAIN)
        self.families: list[Indices] = []
        """The rows of each set of relatives, as of the last choice."""

    def choose(self, pairs: Indices) -> Indices:
        """Return each sequence's split, so that no pair and no group spans two."""
        request, weights = self._request, self._weights
        copies = np.stack([self._unit_of_row, self._unit_of_vertex[self._vertex_of_row]], axis=1)
        graph = RelationGraph(weights, np.concatenate([self._unit_of_vertex[pairs], copies]))
        family_of_unit = graph.component_numbers()
        self.families = groups_of(family_of_unit[self._unit_of_row])
        if request.folds:
            splits = self._assigned(graph, cut_for_folds(graph, request.folds), family_of_unit)
        else:
            splits = choose_by_graph(graph, _min_by(self._unit_of_row, self._subtask_of_row), request.targets)
            if request.strata and request.is_met(assigned := self._assigned(graph, splits, family_of_unit), weights):
                splits = assigned
        self._unit_splits = splits
        return splits[self._unit_of_vertex]

    def choose_by_groups_alone(self, pairs: Indices) -> Indices:
        """Where relatives join the groups, as with organisms, assign the groups and then drop what links the splits."""
        request, units = self._request, np.arange(len(self._weights))
        unlinked = RelationGraph(self._weights, pairs[:0])
        self._unit_splits = self._assigned(unlinked, np.full(len(units), TRAIN), units)
        graph = RelationGraph(np.bincount(self._vertex_of_row), pairs)
        return keep_apart(graph, self._unit_splits[self._unit_of_vertex], request.splits, evenly=bool(request.folds))

    def row_splits(self, splits: Indices) -> Indices:
        """Return each row's split from its sequence's. A copy of it in a group on another split is dropped."""
        of_rows = splits[self._vertex_of_row]
        return np.where(of_rows == self._unit_splits[self._unit_of_row], of_rows, DROPPED)

    def _assigned(self, graph: RelationGraph, cut: Indices, family_of_unit: Indices) -> Indices:
        """Assign the components that are left once the dropped units of `cut` are taken out."""
        kept_rows = np.flatnonzero(cut[self._unit_of_row] != DROPPED)
        component_of_unit = graph.component_numbers(cut != DROPPED)
        components, component_of_row = np.unique(component_of_unit[self._unit_of_row[kept_rows]], return_inverse=True)
        family_sizes = np.bincount(family_of_unit, self._weights)[family_of_unit[self._unit_of_row]]
        strata = [_LESSER_STRATA * _tally(each[:, None]) for each in (np.frexp(family_sizes)[1], self._subtask_of_row)]
        if self._request.strata:
            strata.append(_tally(self._request.strata))
        membership = sparse.csr_array(
            (np.ones(len(kept_rows)), (component_of_row, kept_rows)), shape=(len(components), len(self._unit_of_row))
        )
        wanted = self._request.wanted(len(kept_rows))
        shares = [rows / sum(wanted.values()) for rows in wanted.values()]
        assigned = assign_groups(
            np.bincount(component_of_row), membership @ sparse.hstack(strata, format="csr"), shares
        )
        splits = np.full(len(cut), DROPPED)
        splits[self._unit_of_row[kept_rows]] = np.array(list(wanted))[assigned][component_of_row]
        restore(graph, splits, wanted)
        return splits


def without_tested_groups(given: Indices, groups: Sequence[str]) -> Indices:
    """Drop the training rows that share a group with a test row."""
    if not groups:
        return given
    shared = np.isin(groups, [name for name in compress(groups, given == TEST) if name])
    return np.where(shared & (given == TRAIN), DROPPED, given)


def loss_notes(request: Request, splits: Indices) -> Iterator[str]:
    dropped = int((splits == DROPPED).sum())
    if dropped > _NOTABLE_LOSS * len(splits):
        lost = f"{dropped:,} of {len(splits):,} rows are dropped"
        if request.groups:
            yield f"Different groups hold relatives, so {lost} to part them."
        elif request.folds:
            yield (
                f"{lost}, because some groups of relatives are larger than a fold. Fewer --folds or a higher "
                "--max-identity would keep more."
            )
    if not request.is_met(splits):
        yield "Whole groups cannot give the sizes that were asked for; these are the nearest that were found."


def _min_by(keys: Indices, values: Indices) -> Indices:
    least = np.full(keys.max() + 1, values.max())
    np.minimum.at(least, keys, values)
    return least


def _tally(strata_of_rows: Collection[Collection[object]]) -> sparse.csr_array:
    """Return a matrix of rows by strata, scaled so that rows of many strata count no more than rows of one."""
    rows = np.repeat(np.arange(len(strata_of_rows)), [len(strata) for strata in strata_of_rows])
    names, columns = np.unique([str(stratum) for strata in strata_of_rows for stratum in strata], return_inverse=True)
    weights = np.full(len(rows), len(strata_of_rows) / len(rows))
    return sparse.csr_array((weights, (rows, columns)), shape=(len(strata_of_rows), len(names)))
