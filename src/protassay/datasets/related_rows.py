"""The training rows that must go for a test set to have no relative left."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel

from protassay.alignment.relation import Relation
from protassay.alignment.searcher import Searcher
from protassay.core.example import Annotated
from protassay.datasets.closest import Examined, search_training
from protassay.datasets.dataset import LabelledRows
from protassay.datasets.leakage import ClosestRow
from protassay.formats.rows import Entry, Row
from protassay.tasks.relatedness import Relative
from protassay.tasks.task import AnyTask


class RelatedRow(BaseModel, frozen=True):
    """A training row, and a held-out example that it is related to. Field for field as in `relatives.tsv`."""

    training_id: str
    """As the data has it."""
    subtask: str | None = None
    file: str | None = None
    row: int | None = None
    """Where it stands, if it has no id or shares it: the line of a text file, or the record of any other."""
    split: str
    related_to: str
    by: Literal["sequence", "structure"] = "sequence"
    identity: float | None = None
    coverage: float | None = None
    evalue: float | None = None


class _Link(NamedTuple):
    split: str
    example: str
    relative: Relative | None
    """None if the two are related only by structure."""


class Links:
    """Training rows, each with one held-out example that it is related to.

    Methods take the examples of all splits in one list, with the split of each.
    """

    def __init__(self) -> None:
        self._links: dict[int, _Link] = {}

    def add(self, splits: Sequence[str], examples: LabelledRows, found: Sequence[ClosestRow]) -> None:
        """A row goes with the most identical example of the first split that has one."""
        order = {split: place for place, split in enumerate(dict.fromkeys(splits))}
        places = sorted(range(len(examples)), key=lambda at: (order[splits[at]], examples[at].protein.id))
        seen, pairs = set(), list[tuple[int, Relative]]()
        for at in places:
            # Copies of a sequence share their relatives, which need not be gone through again.
            if id(relatives := found[at].relatives) not in seen:
                seen.add(id(relatives))
                pairs += ((at, relative) for relative in relatives)
        for at, relative in sorted(pairs, key=lambda pair: (order[splits[pair[0]]], pair[1].rank)):
            self._links.setdefault(id(relative.row), _Link(splits[at], examples[at].protein.id, relative))

    def add_by_structure(self, split: str, examples: LabelledRows, training: LabelledRows, searcher: Searcher) -> None:
        known = [row for row in training if row.protein.structure and id(row) not in self._links]
        if known and any(example.protein.structure for example in examples):
            from protassay.alignment.structural import related_targets

            asked = [example.protein for example in examples]
            for target, query in related_targets(asked, [row.protein for row in known], searcher).items():
                self._links[id(known[target])] = _Link(split, asked[query].id, None)

    def complete(
        self,
        splits: Sequence[str],
        examples: LabelledRows,
        training: LabelledRows,
        search: Callable[[LabelledRows], Sequence[ClosestRow]],
    ) -> None:
        """Search the rows that would remain until none is related, since what an engine finds depends on the rest."""
        removed = 0
        while removed < len(self._links) < len(training):
            removed = len(self._links)
            self.add(splits, examples, search([row for row in training if id(row) not in self._links]))

    def __contains__(self, row: Annotated[Any]) -> bool:
        return id(row) in self._links

    def described(self, row: Annotated[Any], name: str, place: Row | None = None) -> RelatedRow:
        split, example, relative = self._links[id(row)]
        return RelatedRow(
            training_id=name,
            subtask=row.subtask or None,
            file=place.path.name if place else None,
            row=place.number if place else None,
            split=split,
            related_to=example,
            by="sequence" if relative else "structure",
            **(relative.cells() if relative else {}),
        )


class TrainingTable:
    """How a user finds a training entry in the data."""

    def __init__(self, entries: Sequence[Entry]) -> None:
        self._uses = Counter(entry.id for entry in entries)
        self._first_at = {(entry.row.path, entry.row.number): entry for entry in reversed(entries)}

    def whole_row(self, entry: Entry) -> Entry:
        """A row's further sequences are entries of their own, named like P1:sequence_b."""
        first = self._first_at[entry.row.path, entry.row.number]
        return first if entry.id.startswith(f"{first.id}:") else entry

    def place(self, entry: Entry) -> Row | None:
        """Return its row, if its id does not tell it from the others."""
        return None if entry.row.text("id") and self._uses[entry.id] == 1 else entry.row


def related_rows(
    task: AnyTask,
    held_out: Mapping[str, LabelledRows],
    examined: Mapping[str, Examined],
    training: LabelledRows,
    searcher: Searcher,
    relation: Relation,
) -> Links:
    """Return every training row that is related to a held-out one, by sequence or by structure."""
    links, splits = Links(), [split for split, rows in held_out.items() for _ in rows]
    for split, rows in held_out.items():
        links.add([split] * len(rows), rows, examined[split].found)
        links.add_by_structure(split, rows, training, searcher)

    def search(remaining: LabelledRows) -> list[ClosestRow]:
        found = []
        for rows in held_out.values():
            found += search_training(task, rows, remaining, searcher, relation, every_relative=True)[0]
        return found

    links.complete(splits, [row for rows in held_out.values() for row in rows], training, search)
    return links


def most_identical_first(rows: Iterable[RelatedRow]) -> list[RelatedRow]:
    return sorted(rows, key=lambda row: (-(row.identity or 0), row.training_id, row.related_to))
