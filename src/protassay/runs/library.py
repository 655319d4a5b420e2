"""Labelled proteins to look examples up in, for prompts, agents and the baselines of training rows."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any

import numpy as np

from protassay.alignment.searcher import Searcher
from protassay.core.example import Annotated, AnyExample
from protassay.core.text import positions_by
from protassay.datasets.dataset import LabelledRows
from protassay.datasets.entries import without_mark
from protassay.datasets.leakage import labelled_rows
from protassay.retrieval.builder import build_reference
from protassay.retrieval.evidence.kind import Evidence
from protassay.retrieval.reference import ReferenceSet
from protassay.tasks.baselines import Baselines
from protassay.tasks.registry import baselines_of
from protassay.tasks.task import AnyTask

_SHARED_RESIDUES = 12


@dataclass(eq=False)
class Library:
    """Each set of rows is indexed when it is first searched. One thread at a time may use it."""

    task: AnyTask
    rows: Mapping[str, LabelledRows]
    """By the subtask that may look them up. Subtasks that share rows share the list."""
    searcher: Searcher
    _: KW_ONLY
    hide_from_identity: float | None = None
    hide_copies: bool = False
    entry_names: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._lookups: dict[int, Baselines | None] = {}

    def lookup(self, subtask: str) -> Baselines | None:
        if (key := id(rows := self.rows.get(subtask, ()))) not in self._lookups:
            labelled = labelled_rows(rows)
            self._lookups[key] = baselines_of(self.task, self.reference_set(labelled)) if labelled else None
        return self._lookups[key]

    def reference_set(self, rows: Sequence[Annotated[Any]], **settings: Any) -> ReferenceSet:
        """Return these rows, hidden as the library asks. `settings` are further arguments of `build_reference`."""
        return build_reference(
            rows,
            self.searcher,
            hide_copies=self.hide_copies,
            hide_from_identity=self.hide_from_identity,
            entry_names=self.entry_names,
            **settings,
        )

    def find(self, examples: Sequence[AnyExample], *, as_new: bool) -> list[tuple[Baselines, Evidence] | None]:
        """Search for each example. With `as_new`, none finds its own record or a copy of its sequence."""
        found: list[tuple[Baselines, Evidence] | None] = [None] * len(examples)
        for subtask, positions in positions_by(example.subtask for example in examples).items():
            if lookup := self.lookup(subtask):
                searched = lookup.evidence([examples[at].question for at in positions])
                for at, evidence in zip(positions, searched, strict=True):
                    found[at] = lookup, without_own(lookup.reference, evidence, examples[at]) if as_new else evidence
        return found

    def without(self, held_out: Iterable[Annotated[Any]]) -> "Library":
        """Return a library that holds none of these proteins, so that no search of it can find them."""
        is_held_out, rows_of = _one_of(held_out), {id(rows): rows for rows in self.rows.values()}
        kept = {key: [row for row in rows if not is_held_out(row)] for key, rows in rows_of.items()}
        return replace(self, rows={subtask: kept[id(rows)] for subtask, rows in self.rows.items()})


def without_own(reference: ReferenceSet, evidence: Evidence, example: Annotated[Any]) -> Evidence:
    is_own = _one_of([example])
    own = [row for row in evidence.hits.rows.tolist() if is_own(reference.rows[row])]
    return evidence.without(np.array(own + reference.copies(example.protein.sequence), np.int64))


def _one_of(proteins: Iterable[Annotated[Any]]) -> Callable[[Annotated[Any]], bool]:
    """Return a test for a protein's records: a copy of its sequence, or its id on another version or a part of it."""
    sequences: set[str] = set()
    by_id: dict[str, set[str]] = {}
    for each in proteins:
        sequences.add(each.protein.sequence)
        by_id.setdefault(_given_id(each), set()).add(each.protein.sequence)

    def is_one(row: Annotated[Any]) -> bool:
        sequence = row.protein.sequence
        # An id alone proves nothing: two tables may both number their rows.
        return sequence in sequences or any(_overlap(sequence, other) for other in by_id.get(_given_id(row), ()))

    return is_one


def _given_id(row: Annotated[Any]) -> str:
    """Undo what makes a data set's ids unique."""
    return without_mark(row.protein.id.removeprefix(f"{row.subtask}/"))


def _overlap(first: str, second: str) -> bool:
    shorter, longer = sorted((first, second), key=len)
    starts = range(max(len(shorter) - _SHARED_RESIDUES, 0) + 1)
    return any(shorter[start : start + _SHARED_RESIDUES] in longer for start in starts)
