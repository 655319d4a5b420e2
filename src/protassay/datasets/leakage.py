"""Each test protein's closest training row, and the leakage figures that follow."""

from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from typing import Any

from protassay.alignment.index import Hits, SequenceIndex
from protassay.alignment.peptides import peptide_identity
from protassay.alignment.relation import Relation
from protassay.alignment.searcher import Searcher
from protassay.core.example import Annotated
from protassay.core.limits import DEFAULT_IDENTITY, EVIDENCE_HITS
from protassay.core.progress import Advance, begin_stage, unseen
from protassay.core.summary import Leakage
from protassay.core.text import positions_by
from protassay.datasets.breakdowns import leakage_shares
from protassay.datasets.dataset import LabelledRows
from protassay.retrieval.evidence.kind import Evidence
from protassay.tasks.registry import parts_of, relatedness_of
from protassay.tasks.relatedness import Relative, relatives_among
from protassay.tasks.task import AnyTask

IDENTITY_BINS = ("no hit", "<30", "30-50", "50-70", "70-90", "90+")
_BIN_EDGES = (0.3, 0.5, 0.7, 0.9)


@dataclass(frozen=True)
class ClosestRow:
    """What a sequence search finds for one protein: its best hit, which need not be related, and its relatives."""

    row: Annotated[Any] | None = None
    hit: Hits | None = None
    score: int = -1
    relatives: Sequence[Relative] = ()
    """At least one, if it has any."""
    labelled_row: Annotated[Any] | None = None
    """The best hit that has a label, so that an unlabelled copy hides no label that leaks."""
    labelled_score: int = -1
    all_hits: tuple[Hits, ...] = ()
    identity: float | None = None
    breakdowns: Mapping[str, str] = field(default_factory=dict)
    """Its cells in further columns: see `breakdowns.py`."""

    @classmethod
    def among(cls, rows: LabelledRows, hits: Hits, relatives: Iterable[Relative] = ()) -> "ClosestRow":
        if not len(hits):
            return cls()
        row, alignment = rows[hits.rows[0]], hits.alignment(0)
        score, identity = alignment.score, alignment.identity
        if peptide_identity(alignment, hits.query_length, len(row.protein.sequence)):
            # A local alignment leaves out the ends of two peptides where they differ.
            identity = float(hits.best.related_up_to(Relation(DEFAULT_IDENTITY))[0])
        found = cls(row, hits, score, tuple(relatives), all_hits=(hits,), identity=identity)
        return found if row.answer is None else replace(found, labelled_row=row, labelled_score=score)

    @property
    def related(self) -> bool:
        return bool(self.relatives)

    @property
    def relative(self) -> Relative | None:
        return min(self.relatives, key=lambda each: each.rank, default=None)

    def merged(self, other: "ClosestRow") -> "ClosestRow":
        labelled = max(self, other, key=lambda each: each.labelled_score)
        return replace(
            max(self, other, key=lambda each: each.score),
            relatives=(*self.relatives, *other.relatives) if self.relatives else other.relatives,
            labelled_row=labelled.labelled_row,
            labelled_score=labelled.labelled_score,
            all_hits=self.all_hits + other.all_hits,
        )

    def cells(self) -> dict[str, Any]:
        relative = self.relative
        return {
            "closest_id": self.row.protein.id if self.row else None,
            "closest_identity": self.identity,
            "related": self.related,
            "relative_id": relative.row.protein.id if relative else None,
            "relative_identity": relative.identity if relative else None,
            **self.breakdowns,
        }


def sharing_rows(
    tests: Sequence[Annotated[Any]], training: Mapping[str, LabelledRows]
) -> list[tuple[LabelledRows, list[int]]]:
    """Return each set of training rows once, though subtasks may share it, with the positions of its proteins."""
    shared: dict[int, tuple[LabelledRows, list[int]]] = {}
    for subtask, positions in positions_by(test.subtask for test in tests).items():
        shared.setdefault(id(training[subtask]), (training[subtask], []))[1].extend(positions)
    return list(shared.values())


def find_closest(
    tests: Sequence[Annotated[Any]],
    training: Mapping[str, LabelledRows],
    searcher: Searcher,
    relation: Relation,
    depth: int = EVIDENCE_HITS,
    *,
    only_unlabelled: bool = False,
    top: int = 1,
    every_relative: bool = False,
) -> list[ClosestRow]:
    """The default depth is that of the baselines' search, so that `audit` and `eval` find the same best hits."""
    found = [ClosestRow()] * len(tests)
    for shared_rows, positions in sharing_rows(tests, training):
        sequences = [tests[position].protein.sequence for position in positions]
        labelled = [] if only_unlabelled else labelled_rows(shared_rows)
        residues = sum(len(row.protein.sequence) for row in shared_rows if row.answer is not None)
        for rows, others in ((labelled, 0), ([row for row in shared_rows if row.answer is None], residues)):
            if not rows:
                continue
            advance = begin_stage("Searching the training set", len(positions))
            index = SequenceIndex([row.protein for row in rows], searcher, relation, other_residues=others)
            searched = search_rows(index, rows, sequences, top, depth, advance, every_relative=every_relative)
            for position, closest in zip(positions, searched, strict=True):
                found[position] = found[position].merged(closest)
    return found


def search_rows(
    index: SequenceIndex,
    rows: LabelledRows,
    sequences: Sequence[str],
    top: int,
    depth: int = EVIDENCE_HITS,
    advance: Advance = unseen,
    *,
    every_relative: bool = False,
) -> list[ClosestRow]:
    """`index` holds the rows. With `every_relative`, each related row is among the relatives of some sequence."""
    found, places = [ClosestRow()] * len(sequences), positions_by(sequences)
    for sequence, hits, related in index.search_with_relatives(
        places, top=top, depth=depth, every_relative=every_relative
    ):
        relatives = relatives_among(rows, related, sequence, index.relation)
        closest = ClosestRow.among(rows, hits, relatives if every_relative else islice(relatives, 1))
        for place in places[sequence]:
            found[place] = closest
        advance(len(places[sequence]))
    return found


def closest_in_evidence(rows: LabelledRows, found: Sequence[Evidence], index: SequenceIndex) -> list[ClosestRow]:
    """Use the baselines' search of these rows. It is repeated only where the relative is not among the hits kept."""
    closest = []
    for each in found:
        relatives: list[Relative] = []
        # The best hit may be hidden, and so not among the others.
        for hits in (each.best, each.hits) if each.best.related else ():
            relatives += islice(relatives_among(rows, hits, each.sequence, index.relation), 1)
        closest.append(ClosestRow.among(rows, each.best, relatives))
    if unnamed := [at for at, each in enumerate(found) if each.best.related and not closest[at].related]:
        searched = search_rows(index, rows, [found[at].sequence for at in unnamed], EVIDENCE_HITS)
        for at, again in zip(unnamed, searched, strict=True):
            closest[at] = replace(closest[at], relatives=again.relatives)
    return closest


def pool_subtasks(
    task: AnyTask,
    tests: Sequence[Annotated[Any]],
    found: Sequence[ClosestRow],
    training: LabelledRows,
    searcher: Searcher,
    relation: Relation,
    *,
    top: int = 1,
    every_relative: bool = False,
) -> list[ClosestRow]:
    """Add every subtask's training rows to what was `found` in each one's own, since a model is trained on them all."""
    of_all = {test.subtask: training for test in tests}
    everywhere = find_closest(tests, of_all, searcher, relation, top=top, every_relative=every_relative)
    pooled = []
    for test, own, anywhere in zip(tests, found, everywhere, strict=True):
        merged = own.merged(anywhere)
        # Another subtask's label is often of another kind, and must not hide one that leaks.
        if same_label(task, test, own.labelled_row):
            merged = replace(merged, labelled_row=own.labelled_row)
        elif same_label(task, test, anywhere.labelled_row):
            merged = replace(merged, labelled_row=anywhere.labelled_row)
        pooled.append(merged)
    return pooled


def labelled_rows(shared_rows: LabelledRows) -> LabelledRows:
    return [row for row in shared_rows if row.answer is not None]


def identity_bin(identity: float | None) -> str:
    """`identity` is that of the best hit, if there is one."""
    return IDENTITY_BINS[0 if identity is None else 1 + bisect_right(_BIN_EDGES, identity)]


def same_label(task: AnyTask, test: Annotated[Any], hit: Annotated[Any] | None) -> bool | None:
    if not task.layout.answers or task.layout.partner or not parts_of(task).relatedness.compares_labels:
        return None
    return (
        hit is not None
        and test.answer is not None
        and hit.answer is not None
        and relatedness_of(task).has_label(hit.answer, test.answer)
    )


def measure_leakage(task: AnyTask, tests: Sequence[Annotated[Any]], found: Sequence[ClosestRow]) -> Leakage:
    same = [same_label(task, test, closest_row.labelled_row) for test, closest_row in zip(tests, found, strict=True)]
    related, no_hit = [each.related for each in found], [not each.row for each in found]
    return leakage_from_flags(related, same, no_hit, by_column([each.breakdowns for each in found]))


def by_column(rows: Sequence[Mapping[str, str]]) -> dict[str, list[str | None]]:
    return {column: [row.get(column) for row in rows] for column in dict.fromkeys(chain.from_iterable(rows))}


def leakage_from_flags(
    related: Sequence[bool],
    same_labels: Sequence[bool | None],
    no_hit: Sequence[bool],
    breakdowns: Mapping[str, Sequence[str | None]],
) -> Leakage:
    """Each sequence has a flag for every test example. That of `same_labels` is None where there is no label."""
    labelled = [same for same in same_labels if same is not None]
    return Leakage(
        related=sum(related) / len(related),
        label_match=sum(labelled) / len(labelled) if labelled else None,
        no_hit=sum(no_hit) / len(related),
        **leakage_shares(breakdowns),
    )
