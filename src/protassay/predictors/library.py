"""A task's reference rows, ready to be consulted about its examples."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from protassay.core.progress import begin_stage
from protassay.knowledge.consensus import Consensus
from protassay.knowledge.labels import Labels, description_labels, flat_labels, go_labels
from protassay.knowledge.retrieval import Evidence, Retriever
from protassay.leakage.lookup import by_reference, labelled_rows
from protassay.search.esm import Embedder
from protassay.search.searcher import Searcher
from protassay.tasks.go import GoTask
from protassay.tasks.partition import Reference
from protassay.tasks.task import AnyExample, AnyTask
from protassay.tasks.text import TextTask


@dataclass(frozen=True)
class Access:
    """How references are searched, and what is kept from view."""

    searcher: Searcher
    embedder: Embedder | None
    seed: int
    hide_copies: bool
    max_identity: float | None


@dataclass(frozen=True)
class Library:
    task: AnyTask
    rows: Reference
    access: Access
    positions: Sequence[int]
    """Of the examples that it serves."""
    sequences: Sequence[str]

    @cached_property
    def retriever(self) -> Retriever:
        return Retriever([row.protein for row in self.rows], self.access.searcher, self.access.embedder)

    @cached_property
    def evidence(self) -> list[Evidence]:
        access, found = self.access, []
        advance = begin_stage("Searching the reference", len(self.sequences))
        for each in self.retriever.retrieve(
            self.sequences, hide_copies=access.hide_copies, max_identity=access.max_identity
        ):
            found.append(each)
            advance(1)
        return found

    @cached_property
    def labels(self) -> Labels:
        answers = [row.answer for row in self.rows]
        if isinstance(self.task, GoTask):
            return go_labels(self.task.ontology, answers)
        if isinstance(self.task, TextTask):
            return flat_labels([description_labels(answer.text, self.task.vocabulary) for answer in answers])
        return flat_labels([[entry] for entry in answers])

    @cached_property
    def consensus(self) -> Consensus:
        return Consensus(self.retriever, self.labels, self.access.seed, embedded=bool(self.access.embedder))


def open_libraries(
    task: AnyTask, examples: Sequence[AnyExample], references: Mapping[str, Reference], access: Access
) -> list[Library]:
    """Return a library for each reference that has rows. Nothing is searched until it is needed."""
    return [
        Library(task, rows, access, positions, [examples[position].question.sequence for position in positions])
        for reference, positions in (by_reference(examples, references) if references else ())
        if (rows := labelled_rows(reference))
    ]
