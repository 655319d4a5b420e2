"""What a run may look up about its examples: the training rows, or a knowledge base."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from protassay.core.errors import InputError
from protassay.core.limits import DEFAULT_IDENTITY
from protassay.knowledge.base import KnowledgeBase
from protassay.leakage.lookup import Neighbours, labelled_rows, look_up
from protassay.predictors.library import Access, open_libraries
from protassay.predictors.stored import stored_references
from protassay.search.esm import Embedder
from protassay.search.relation import Relation
from protassay.search.searcher import Searcher
from protassay.tasks.dataset import Dataset


@dataclass(frozen=True)
class RunOptions:
    limit: int | None
    baselines: bool
    seed: int
    searcher: Searcher
    kb: Path | None = None
    embedding: str | None = None
    max_identity: float | None = None


class Consultation:
    def __init__(self, dataset: Dataset, options: RunOptions) -> None:
        self.dataset, self.options, self.examples = dataset, options, dataset.first(options.limit)
        self._references, self.entry_names = dataset.references, dict(dataset.entry_names)
        if options.kb:
            base = KnowledgeBase(options.kb)
            embedder = base.embedder(options.embedding, options.searcher) if base.info.embedding else self._embedder()
            subtasks = dict.fromkeys(example.subtask for example in dataset.examples)
            self._references = stored_references(dataset.task, base.records, subtasks)
            if not self._references:
                raise InputError(
                    f"{options.kb}: no protein has the kind of label that the {dataset.task.name} task asks for"
                )
            self.entry_names = {
                entry: name for record in base.records for entry, name in record.interpro.items() if name
            } | self.entry_names
        else:
            embedder = self._embedder()
        # A base cannot tell the example itself from another protein with its sequence.
        self.access = Access(options.searcher, embedder, options.seed, bool(options.kb), options.max_identity)
        self.libraries = open_libraries(dataset.task, self.examples, self._references, self.access)

    def _embedder(self) -> Embedder | None:
        return Embedder(self.options.embedding, self.options.searcher) if self.options.embedding else None

    @cached_property
    def digest(self) -> str:
        """Of every reference row, whatever the limit."""
        digest = hashlib.sha256()
        for subtask, rows in self._references.items():
            for row in labelled_rows(rows):
                digest.update(json.dumps([subtask, row.protein.sequence, row.answer], default=vars).encode())
        return digest.hexdigest()[:16]

    @cached_property
    def _in_libraries(self) -> list[Neighbours]:
        found = [Neighbours.of(None, None, related=False)] * len(self.examples)
        for library in self.libraries:
            for position, evidence in zip(library.positions, library.evidence, strict=True):
                row = library.rows[evidence.best.target] if evidence.best else None
                found[position] = Neighbours.of(row, evidence.best, related=evidence.related)
        return found

    def neighbours(self) -> Sequence[Neighbours] | None:
        """Return each example's closest row, hidden or not, among the training rows and the base."""
        if not self._references:
            return None
        if not self.dataset.references:
            return self._in_libraries
        # Without a base, the libraries have already searched the labelled training rows.
        searcher, relation = self.options.searcher, Relation(DEFAULT_IDENTITY)
        trained = look_up(
            self.examples, self.dataset.references, searcher, relation, only_unlabelled=not self.options.kb
        )
        return [retrieved.merged(other) for retrieved, other in zip(self._in_libraries, trained, strict=True)]

    def notes(self) -> Iterator[str]:
        options, size = self.options, len(self.examples)
        if not self._references:
            yield "No training rows, so no prior, nearest or leakage figures; give some with --train or --kb."
            return
        if options.kb and (related := sum(each.related for each in self._in_libraries)):
            yield f"The knowledge base holds a relative of {related:,} of the {size:,} examples; see --max-identity."
        if hidden := sum(bool(len(each.hidden)) for library in self.libraries for each in library.evidence):
            rule = (
                "their own sequence" if options.max_identity is None else f"{options.max_identity:.0%} identity or more"
            )
            yield f"For {hidden:,} examples, rows with {rule} were not retrieved; the leakage figures count them."
