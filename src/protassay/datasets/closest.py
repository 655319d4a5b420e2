"""The one measure of leakage: each held-out row beside its closest training row, and the figures that follow."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from pydantic import BaseModel, model_validator

from protassay.alignment.relation import Relation
from protassay.alignment.searcher import Searcher
from protassay.core.example import Annotated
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
    same_label,
    sharing_rows,
)
from protassay.datasets.placement import placed_rows, with_structural_relatives
from protassay.tasks.task import AnyTask

HITS_JUDGED = 25
"""The most identical relative is looked for among this many of the best hits."""


class Closest(BaseModel, frozen=True, extra="allow"):
    """A test example and its closest training example: its most identical relative, or with none its best hit.

    Further fields are its cells in the breakdowns.
    """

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
    """The highest identity threshold at which the example has a relative."""
    best_hit_id: str | None = None
    """The hit with the top score, however little of the example it covers."""
    best_hit_identity: float | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_an_earlier_format(cls, fields: Any) -> Any:
        """Before format 3, the closest example was always the best hit."""
        if isinstance(fields, dict) and "best_hit_id" not in fields:
            return fields | {
                "best_hit_id": fields.get("closest_id"),
                "best_hit_identity": fields.get("closest_identity"),
            }
        return fields

    @classmethod
    def of(
        cls, test: Annotated[Any], found: ClosestRow, relation: Relation, *, duplicate: bool, same_label: bool | None
    ) -> "Closest":
        hit, relative, best_hit_id = found.hit, found.relative, found.row.protein.id if found.row else None
        closest_id, identity = best_hit_id, found.identity
        coverage: float | None = None
        evalue: float | None = None
        if relative:
            closest_id, identity = relative.row.protein.id, relative.identity
            coverage, evalue = relative.coverage, relative.evalue
        elif hit:
            coverage = hit.alignment(0).shorter_coverage(hit.query_length, int(hit.target_lengths[0]))
            evalue = hit.evalue(0)
        reaches = [float(hits.related_up_to(relation).max(initial=0)) for hits in found.all_hits]
        return cls(
            id=test.protein.id,
            subtask=test.subtask or None,
            closest_id=closest_id,
            closest_identity=identity,
            evalue=evalue,
            related=found.related,
            duplicate=duplicate,
            same_label=same_label,
            paper_hit_id=None,
            coverage=coverage,
            related_up_to=relative.identity if relative else max(reaches, default=0) or None,
            best_hit_id=best_hit_id,
            best_hit_identity=found.identity,
            **found.breakdowns,
        )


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
    found: Sequence[ClosestRow] = ()
    """What `pooled` describes."""


def examine(
    task: AnyTask,
    tests: LabelledRows,
    training: LabelledRows,
    searcher: Searcher,
    relation: Relation,
    *,
    every_relative: bool = False,
) -> Examined:
    own = own_training(tests, training)
    found, in_own = search_training(task, tests, training, searcher, relation, every_relative=every_relative)
    with_structures = with_structural_relatives(found, tests, training, searcher)
    pooled = _described(task, tests, with_structures, dict.fromkeys(own, training), relation)
    return Examined(pooled, pooled if in_own is found else _described(task, tests, in_own, own, relation), found)


def search_training(
    task: AnyTask,
    tests: LabelledRows,
    training: LabelledRows,
    searcher: Searcher,
    relation: Relation,
    *,
    every_relative: bool,
) -> tuple[list[ClosestRow], list[ClosestRow]]:
    """Return what is found by sequence among all training rows, and among those of each example's own subtask."""
    if placed := placed_rows(task, tests, training, searcher, relation, every_relative=every_relative):
        return placed, placed
    own = own_training(tests, training)
    is_pooled = all(len(rows) == len(training) for rows in own.values())
    found = find_closest(tests, own, searcher, relation, top=HITS_JUDGED, every_relative=every_relative and is_pooled)
    if is_pooled:
        return found, found
    return pool_subtasks(
        task, tests, found, training, searcher, relation, top=HITS_JUDGED, every_relative=every_relative
    ), found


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
        same = None if test.answer is None else same_label(task, test, found.labelled_row)
        described.append(Closest.of(test, found, relation, duplicate=position in duplicates, same_label=same))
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
    bins = Counter(identity_bin(row.best_hit_identity) for row in rows)
    flags = [row.related for row in rows], [row.same_label for row in rows], [row.closest_id is None for row in rows]
    return LeakageFigures(
        **leakage_from_flags(*flags, by_column([row.model_extra or {} for row in rows])).model_dump(),
        examples=len(rows),
        duplicates=sum(row.duplicate for row in rows),
        identity={name: bins[name] for name in IDENTITY_BINS},
    )
