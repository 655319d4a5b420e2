"""The one measure of leakage: each held-out row beside its closest training row, and the figures that follow."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from pydantic import BaseModel

from protassay.alignment.relation import Relation
from protassay.alignment.searcher import Searcher
from protassay.core.summary import Leakage
from protassay.datasets.dataset import LabelledRows, rows_by_subtask
from protassay.datasets.earlier_selves import earlier_selves
from protassay.datasets.leakage import (
    IDENTITY_BINS,
    ClosestRow,
    by_column,
    find_closest,
    identity_bin,
    leakage_from_flags,
    pool_subtasks,
    related_up_to,
    same_label,
    sharing_rows,
)
from protassay.datasets.placement import placed_rows, with_structural_relatives
from protassay.tasks.task import AnyTask

HITS_JUDGED = 25
"""The most identical relative is looked for among this many of the best hits."""


class Closest(BaseModel, frozen=True, extra="allow"):
    """A test example and its closest training example. Further fields are its cells in the breakdowns."""

    id: str
    subtask: str | None
    closest_id: str | None
    closest_identity: float | None
    evalue: float | None
    related: bool
    duplicate: bool
    same_label: bool | None
    paper_hit_id: str | None
    coverage: float | None = None
    """The share of the shorter sequence that the two align over."""
    related_up_to: float | None = None
    """The highest identity threshold at which the example has a relative, which need not be its best hit."""


class LeakageFigures(Leakage, frozen=True):
    examples: int
    duplicates: int
    """Test examples whose very sequence is in training."""
    identity: dict[str, int]
    """Test examples by percent identity to their best hit."""


class Examined(NamedTuple):
    pooled: list[Closest]
    own: list[Closest]
    """Against the training rows of each example's own subtask alone."""


def examine(
    task: AnyTask, tests: LabelledRows, training: LabelledRows, searcher: Searcher, relation: Relation
) -> Examined:
    own = own_training(tests, training)
    everywhere = dict.fromkeys(own, training)

    def against_all(found: Sequence[ClosestRow]) -> list[Closest]:
        return _described(
            task, tests, with_structural_relatives(found, tests, training, searcher), everywhere, relation
        )

    if placed := placed_rows(task, tests, training, searcher, relation):
        return Examined(described := against_all(placed), described)
    found = find_closest(tests, own, searcher, relation, top=HITS_JUDGED)
    if all(len(rows) == len(training) for rows in own.values()):
        return Examined(described := against_all(found), described)
    pooled = pool_subtasks(task, tests, found, training, searcher, relation, top=HITS_JUDGED)
    return Examined(against_all(pooled), _described(task, tests, found, own, relation))


def own_training(tests: LabelledRows, training: LabelledRows) -> Mapping[str, LabelledRows]:
    return rows_by_subtask(training, list(dict.fromkeys(test.subtask for test in tests)), [], may_pool=True)


def _described(
    task: AnyTask,
    tests: LabelledRows,
    closest_rows: Sequence[ClosestRow],
    training: Mapping[str, LabelledRows],
    relation: Relation,
) -> list[Closest]:
    duplicates, described = _duplicates(task, tests, training), []
    for position, (test, found) in enumerate(zip(tests, closest_rows, strict=True)):
        hit = found.hit
        reaches = [related_up_to(hits, relation) for hits in found.all_hits]
        if position in duplicates:
            reaches.append(1.0)
        elif found.related and not found.all_hits:
            reaches.append(found.identity)
        closest = Closest(
            id=test.protein.id,
            subtask=test.subtask or None,
            evalue=hit.evalue(0) if hit else None,
            duplicate=position in duplicates,
            same_label=None if test.answer is None else same_label(task, test, found.labelled_row),
            paper_hit_id=None,
            coverage=hit.alignment(0).shorter_coverage(hit.query_length, int(hit.target_lengths[0])) if hit else None,
            related_up_to=max(filter(None, reaches), default=None),
            **found.cells(),
        )
        described.append(closest)
    return described


def _duplicates(task: AnyTask, tests: LabelledRows, training: Mapping[str, LabelledRows]) -> set[int]:
    duplicates = set()
    for rows, positions in sharing_rows(tests, training):
        copies = Counter(row.sequences for row in rows)
        for position, own in zip(positions, earlier_selves(task, [tests[at] for at in positions], rows), strict=True):
            sequences = tests[position].sequences
            if copies[sequences] > sum(rows[row].sequences == sequences for row in own):
                duplicates.add(position)
    return duplicates


def figures_of(rows: Sequence[Closest]) -> LeakageFigures:
    bins = Counter(identity_bin(row.closest_identity) for row in rows)
    flags = [row.related for row in rows], [row.same_label for row in rows], [row.closest_id is None for row in rows]
    return LeakageFigures(
        **leakage_from_flags(*flags, by_column([row.model_extra or {} for row in rows])).model_dump(),
        examples=len(rows),
        duplicates=sum(row.duplicate for row in rows),
        identity={name: bins[name] for name in IDENTITY_BINS},
    )
