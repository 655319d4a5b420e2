"""`audit`: how much of a test set is in its training set, and where."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import BaseModel, Field

from protassay.alignment.programs import Program, first_accepted_hits
from protassay.alignment.relation import Relation
from protassay.alignment.searcher import Searcher
from protassay.core.example import Annotated
from protassay.core.summary import Leakage
from protassay.core.text import positions_by
from protassay.core.version import __version__
from protassay.datasets.dataset import Dataset, LabelledRows
from protassay.datasets.leakage import (
    IDENTITY_BINS,
    find_closest,
    identity_bin,
    leakage_from_flags,
    related_up_to,
    same_label,
    sharing_rows,
)

AUDIT_FORMAT = 1
HITS_JUDGED = 25
"""The most identical relative is looked for among this many of the best hits."""
_THRESHOLDS = (0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 1.0)
_PAPER_NOTE = (
    "label_match uses the paper's MMseqs2 command, whose hit is the first accepted at E <= 1e5, not the best. "
    "The other figures come from protassay's search."
)


class Closest(BaseModel, frozen=True):
    """A test example and its closest training example."""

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


class Audit(LeakageFigures, frozen=True):
    """The outcome of an audit, field for field as in `audit.json`."""

    format: int
    version: str
    task: str
    training: int
    max_identity: float
    protocol: str
    subtasks: dict[str, LeakageFigures]
    pooled: LeakageFigures | None
    """Against the training rows of all subtasks together; None where that changes nothing."""
    related_at: dict[str, float] = Field(default_factory=dict)
    """By percent identity, what `related` would be with that threshold."""
    closest: list[Closest]
    notes: list[str]

    def closest_relatives(self) -> list[Closest]:
        return sorted((row for row in self.closest if row.related), key=lambda row: -(row.closest_identity or 0))


def audit_dataset(dataset: Dataset, searcher: Searcher, relation: Relation, paper: Program | None) -> Audit:
    """With `paper`, labels are compared with the hits of the paper's own search."""
    task, tests = dataset.task, dataset.tests

    def examine(training: Mapping[str, LabelledRows]) -> list[Closest]:
        paper_hits = _paper_hits(paper, tests, training) if paper else None
        duplicates, examined = _duplicates(tests, training), []
        for position, (test, found) in enumerate(
            zip(tests, find_closest(tests, training, searcher, relation, top=HITS_JUDGED), strict=True)
        ):
            compared, hit = found.labelled_row if paper_hits is None else paper_hits.get(position), found.hit
            reaches = [related_up_to(hits, relation) for hits in found.all_hits] + [1.0] * (position in duplicates)
            closest = Closest(
                id=test.protein.id,
                subtask=test.subtask or None,
                evalue=hit.evalue(0) if hit else None,
                duplicate=position in duplicates,
                same_label=None if test.answer is None else same_label(task, test, compared),
                paper_hit_id=compared.protein.id if paper and compared else None,
                coverage=hit.alignment(0).coverage(hit.query_length, int(hit.target_lengths[0])) if hit else None,
                related_up_to=max(filter(None, reaches), default=None),
                **found.cells(),
            )
            examined.append(closest)
        return examined

    examined, subtasks = examine(dataset.training_by_subtask), {test.subtask for test in tests}
    is_pooled = all(len(rows) == len(dataset.training) for rows in dataset.training_by_subtask.values())
    audit = summarise(examined, task.name, len(dataset.training), relation, dataset.notes + [_PAPER_NOTE] * bool(paper))
    pooled = None if is_pooled else _findings(examine(dict.fromkeys(subtasks, dataset.training)))
    return audit.model_copy(update={"protocol": "paper" if paper else "default", "pooled": pooled})


def summarise(examined: list[Closest], task: str, training: int, relation: Relation, notes: list[str]) -> Audit:
    subtasks = positions_by(row.subtask or "" for row in examined)
    reaches = [row.related_up_to for row in examined if row.related_up_to is not None]
    return Audit(
        **_findings(examined).model_dump(),
        format=AUDIT_FORMAT,
        version=__version__,
        task=task,
        training=training,
        max_identity=relation.identity,
        protocol="default",
        subtasks={
            name: _findings([examined[position] for position in positions])
            for name, positions in subtasks.items()
            if len(subtasks) > 1
        },
        pooled=None,
        related_at={
            percent_name(threshold): sum(reach >= threshold for reach in reaches) / len(examined)
            for threshold in sorted({*_THRESHOLDS, relation.identity})
        },
        closest=examined,
        notes=notes,
    )


def percent_name(share: float) -> str:
    return f"{100 * share:g}"


def _findings(rows: Sequence[Closest]) -> LeakageFigures:
    bins = Counter(identity_bin(row.closest_identity) for row in rows)
    flags = [row.related for row in rows], [row.same_label for row in rows], [row.closest_id is None for row in rows]
    return LeakageFigures(
        **leakage_from_flags(*flags).model_dump(),
        examples=len(rows),
        duplicates=sum(row.duplicate for row in rows),
        identity={name: bins[name] for name in IDENTITY_BINS},
    )


def _duplicates(tests: Sequence[Annotated[Any]], training: Mapping[str, LabelledRows]) -> set[int]:
    duplicates = set()
    for rows, positions in sharing_rows(tests, training):
        sequences = {row.protein.sequence for row in rows}
        duplicates |= {position for position in positions if tests[position].protein.sequence in sequences}
    return duplicates


def _paper_hits(
    mmseqs: Program, tests: Sequence[Annotated[Any]], training: Mapping[str, LabelledRows]
) -> dict[int, Annotated[Any]]:
    hits: dict[int, Annotated[Any]] = {}
    for rows, positions in sharing_rows(tests, training):
        queries = [tests[position].protein.sequence for position in positions]
        found = first_accepted_hits(mmseqs, queries, [row.protein.sequence for row in rows])
        hits |= {positions[query]: rows[target] for query, target in found.items()}
    return hits
