"""Labelled proteins to look examples up in, for prompts, agents and the baselines of training rows."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any

from protassay.alignment.searcher import Searcher
from protassay.core.example import Annotated, AnyExample, Protein
from protassay.core.text import positions_by
from protassay.datasets.dataset import LabelledRows
from protassay.datasets.leakage import labelled_rows
from protassay.formats.same_protein import ProteinRecords
from protassay.retrieval.builder import build_reference
from protassay.retrieval.evidence.kind import Evidence
from protassay.retrieval.reference import ReferenceSet
from protassay.tasks.baselines import Baselines
from protassay.tasks.registry import baselines_of
from protassay.tasks.task import AnyTask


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
                    protein = examples[at].protein
                    found[at] = lookup, lookup.reference.without_own(evidence, protein) if as_new else evidence
        return found

    def without(self, held_out: Iterable[Annotated[Any]]) -> "Library":
        """Return a library that holds none of these proteins, so that no search of it can find them."""
        proteins = [each.protein for each in held_out]
        kept = {id(rows): rows for rows in self.rows.values()}
        kept = {key: _others(rows, proteins) for key, rows in kept.items()}
        return replace(self, rows={subtask: kept[id(rows)] for subtask, rows in self.rows.items()})


def _others(rows: LabelledRows, proteins: Sequence[Protein]) -> LabelledRows:
    """Return the rows that are none of these proteins, as `ReferenceSet.own_rows` tells them."""
    records, sequences = ProteinRecords(rows), {protein.sequence for protein in proteins}
    own = {place for protein in proteins for place in records.of(protein.id, protein.sequence)}
    return [row for place, row in enumerate(rows) if place not in own and row.protein.sequence not in sequences]
