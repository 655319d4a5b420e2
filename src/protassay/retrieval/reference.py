"""The reference set."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from protassay.alignment.engine import Sensitivity
from protassay.core.example import Annotated, Protein, Question
from protassay.core.limits import DEFAULT_IDENTITY
from protassay.core.progress import Advance, begin_stage, unseen
from protassay.formats.same_protein import ProteinRecords
from protassay.retrieval.evidence.alignment import Alignments
from protassay.retrieval.evidence.embedding import Embeddings
from protassay.retrieval.evidence.kind import SEQUENCE, Evidence, EvidenceKind, Matches

# In leave-one-out, the identity from which each protein in turn is denied its hits.
_HIDE_FROM_IN_TURN = (np.inf, np.inf, DEFAULT_IDENTITY, np.inf, np.inf, 0.5, np.inf, DEFAULT_IDENTITY)
_MAX_SHOT_LENGTH = 400


@dataclass(eq=False, kw_only=True)
class ReferenceSet:
    """Labelled proteins in which queries are looked up: a table's training rows, or a knowledge base.

    A query is first aligned, which decides the rows that it must not see. `complete` then adds other kinds of evidence.
    Make one with `build_reference`.
    """

    rows: Sequence[Annotated[Any]]
    alignments: Alignments
    other_kinds: Sequence[EvidenceKind]
    seed: int
    hide_copies: bool
    """Whether to hide a query's own records."""
    hide_from_identity: float | None
    """Rows that are at least this identical to a query are hidden from it."""
    entry_names: Mapping[str, str] = field(default_factory=dict)
    notes: Sequence[str] = ()
    """What a reader of the verdict should know about the search."""

    def __post_init__(self) -> None:
        self.proteins, self.searcher = self.alignments.proteins, self.alignments.searcher
        self.kinds: list[EvidenceKind] = [self.alignments, *self.other_kinds]
        self.embeddings = next((kind for kind in self.other_kinds if isinstance(kind, Embeddings)), None)
        self._records = ProteinRecords(self.rows)
        self._retrieved: dict[str, Evidence] = {}
        self._searched_again: dict[str, Evidence] = {}
        self._matches: dict[tuple[str, Protein, int | None, bytes], Matches] = {}

    @cached_property
    def shots(self) -> list[int]:
        """The rows that prompts show as examples: the same for every prompt, so that a server can cache them."""
        shuffled = self.shuffled(range(len(self.rows)))
        return sorted(shuffled, key=lambda row: len(self.proteins[row].sequence) > _MAX_SHOT_LENGTH)

    def copies(self, sequence: str) -> list[int]:
        """Return the rows with exactly this sequence."""
        return self.alignments.index.copies(sequence)

    def own_rows(self, protein: Protein | Question) -> list[int]:
        """Return the rows that are this very protein: copies of its sequence under any id, and its other records."""
        return sorted({*self.copies(protein.sequence), *self._records.of(protein.id, protein.sequence)})

    def without_own(self, evidence: Evidence, protein: Protein | Question) -> Evidence:
        return evidence.without(np.array(self.own_rows(protein), np.int64))

    def evidence(self, questions: Sequence[Question]) -> list[Evidence]:
        """Return each question's alignments. It is searched for once, however many baselines and prompts ask."""
        sequences = dict.fromkeys(question.sequence for question in questions)
        if missing := [sequence for sequence in sequences if sequence not in self._retrieved]:
            advance = begin_stage("Searching the reference set", len(missing))
            self._retrieved.update(zip(missing, self.retrieve(missing, advance=advance), strict=True))
        return [self._about(question, self._retrieved[question.sequence]) for question in questions]

    def thorough_evidence(self, questions: Sequence[Question]) -> list[Evidence]:
        """Search again, more slowly, for the sequences that found nothing."""
        found = self.evidence(questions)
        if missing := sorted({each.sequence for each in found if not len(each.best)} - self._searched_again.keys()):
            self._searched_again.update(zip(missing, self.retrieve(missing, "thorough"), strict=True))
        return [
            self._about(question, again) if (again := self._searched_again.get(each.sequence)) else each
            for question, each in zip(questions, found, strict=True)
        ]

    def _about(self, question: Question, found: Evidence) -> Evidence:
        """A search is shared by all questions with one sequence, whatever their ids."""
        found = replace(found, query=Protein(question.id, question.sequence, question.structure))
        return self.without_own(found, question) if self.hide_copies else found

    def keep_latest(self, count: int) -> None:
        """Forget the earlier searches, in a process that may go on searching for days."""
        memories: list[dict[Any, Any]] = [self._retrieved, self._searched_again, self._matches]
        for memory in memories:
            for key in list(memory)[: max(len(memory) - count, 0)]:
                del memory[key]

    def retrieve(
        self, sequences: Sequence[str], sensitivity: Sensitivity = "usual", advance: Advance = unseen
    ) -> list[Evidence]:
        """Return the alignments of bare sequences, and remember nothing."""
        asked, found = [Evidence(Protein("", sequence)) for sequence in sequences], []
        hide_from = np.inf if self.hide_from_identity is None else self.hide_from_identity
        for query, matches in zip(asked, self.alignments.find(asked, sensitivity), strict=True):
            copies = np.array(self.copies(query.sequence) if self.hide_copies else [], np.int64)
            too_close = matches.rows[matches.hits.identity >= hide_from]
            found.append(query.adding(SEQUENCE, matches).without(np.union1d(copies, too_close)))
            advance(1)
        return found

    def leave_one_out(self, rows: Sequence[int]) -> list[Evidence]:
        """Return the alignments of its own proteins as if each were new.

        Some lose their close hits too, so that what is fitted on them also holds for queries with only remote ones.
        """
        asked, found = [Evidence(self.proteins[row], own_row=row) for row in rows], []
        for turn, matches in enumerate(self.alignments.find(asked)):
            too_close = matches.rows[matches.hits.identity >= _HIDE_FROM_IN_TURN[turn % len(_HIDE_FROM_IN_TURN)]]
            found.append(asked[turn].adding(SEQUENCE, matches).without(np.append(too_close, rows[turn])))
        return found

    def complete(self, found: Sequence[Evidence], kinds: Sequence[EvidenceKind] | None = None) -> list[Evidence]:
        """Add the other kinds of evidence, or only these. Each is looked for once."""
        for kind in self.other_kinds if kinds is None else kinds:
            keys = [(kind.name, each.query, each.own_row, each.hidden.tobytes()) for each in found]
            missing = {
                key: each
                for key, each in zip(keys, found, strict=True)
                if key not in self._matches and kind.name not in each.matches
            }
            asked = list(missing.values())
            for key, evidence, matches in zip(missing, asked, kind.find(asked) if asked else (), strict=True):
                self._matches[key] = matches.without(evidence.hidden)
            found = [
                each if kind.name in each.matches else each.adding(kind.name, self._matches[key])
                for key, each in zip(keys, found, strict=True)
            ]
        return list(found)

    def shuffled(self, rows: Sequence[int]) -> list[int]:
        """Return rows in a random order that follows from their content, not from where they stand."""

        def place(row: int) -> bytes:
            protein = self.proteins[row]
            return hashlib.sha256(f"{self.seed} {protein.sequence} {protein.id}".encode()).digest()

        return sorted(rows, key=place)
