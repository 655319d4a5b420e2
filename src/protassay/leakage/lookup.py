"""Looking up each test protein in its subtask's training rows."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from protassay.core.example import Annotated
from protassay.core.limits import EVIDENCE_HITS
from protassay.core.progress import begin_stage
from protassay.search.index import Hit, SequenceIndex
from protassay.search.relation import Relation
from protassay.search.searcher import Searcher
from protassay.tasks.partition import Reference


@dataclass(frozen=True)
class Neighbours:
    """What a sequence search finds for one protein."""

    best_row: Annotated[Any] | None
    best: Hit | None
    related: bool
    labelled_row: Annotated[Any] | None
    """The best hit that has a label, so that an unlabelled copy hides no label that leaks."""
    labelled_score: int

    @classmethod
    def of(cls, row: Annotated[Any] | None, best: Hit | None, *, related: bool) -> "Neighbours":
        if row and best and row.answer is not None:
            return cls(row, best, related, row, best.alignment.score)
        return cls(row, best, related, None, -1)

    def merged(self, other: "Neighbours") -> "Neighbours":
        closest = max(self, other, key=lambda each: each.best.alignment.score if each.best else -1)
        labelled = max(self, other, key=lambda each: each.labelled_score)
        related = self.related or other.related
        return Neighbours(closest.best_row, closest.best, related, labelled.labelled_row, labelled.labelled_score)

    def closest(self) -> dict[str, Any]:
        return {
            "closest_id": self.best_row.protein.id if self.best_row else None,
            "closest_identity": self.best.alignment.identity if self.best else None,
            "related": self.related,
        }


def by_subtask(tests: Sequence[Annotated[Any]]) -> dict[str, list[int]]:
    """Return the positions of each subtask's proteins."""
    return positions_by(test.subtask for test in tests)


def positions_by(names: Iterable[str]) -> dict[str, list[int]]:
    positions = defaultdict(list)
    for position, name in enumerate(names):
        positions[name].append(position)
    return positions


def by_reference(
    tests: Sequence[Annotated[Any]], references: Mapping[str, Reference]
) -> list[tuple[Reference, list[int]]]:
    """Return each reference once, though subtasks may share it, with the positions of its proteins."""
    shared: dict[int, tuple[Reference, list[int]]] = {}
    for subtask, positions in by_subtask(tests).items():
        shared.setdefault(id(references[subtask]), (references[subtask], []))[1].extend(positions)
    return list(shared.values())


def look_up(
    tests: Sequence[Annotated[Any]],
    references: Mapping[str, Reference],
    searcher: Searcher,
    relation: Relation,
    depth: int = EVIDENCE_HITS,
    *,
    only_unlabelled: bool = False,
) -> list[Neighbours]:
    """The default depth is that of the baselines' search, so that `audit` and `eval` find the same best hits."""
    found = [Neighbours.of(None, None, related=False)] * len(tests)
    for reference, positions in by_reference(tests, references):
        sequences = [tests[position].protein.sequence for position in positions]
        labelled = [] if only_unlabelled else labelled_rows(reference)
        residues = sum(len(row.protein.sequence) for row in reference if row.answer is not None)
        for rows, others in ((labelled, 0), ([row for row in reference if row.answer is None], residues)):
            if not rows:
                continue
            advance = begin_stage("Searching the training set", len(positions))
            index = SequenceIndex([row.protein for row in rows], searcher, relation, other_residues=others)
            for position, matches in zip(positions, index.search(sequences, top=1, depth=depth), strict=True):
                best = next(iter(matches.hits), None)
                neighbours = Neighbours.of(rows[best.target] if best else None, best, related=matches.related)
                found[position] = found[position].merged(neighbours)
                advance(1)
    return found


def labelled_rows(reference: Reference) -> Reference:
    return [row for row in reference if row.answer is not None]
