"""Baselines for protein to text."""

import hashlib
from collections.abc import Sequence, Set
from functools import cached_property

import numpy as np
from scipy import sparse

from protassay.core.example import Annotated, Question
from protassay.metrics.fmax import ScoredTerms
from protassay.metrics.metric import Floats
from protassay.metrics.vocabulary import Vocabulary
from protassay.retrieval.labels import Labels, description_labels, flat_labels
from protassay.retrieval.rapm import JSON_ANSWER
from protassay.retrieval.reference import Evidence
from protassay.tasks.lookup import Lookup
from protassay.tasks.predictor import Prediction
from protassay.tasks.text.phrasing import rouge_words
from protassay.tasks.text.task import Description, TextTask

_SAMPLE = 3000


class TextLookup(Lookup):
    task: TextTask

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        """From these rows alone, so that a baseline answers the same whichever other subtasks are in the run."""
        return self.task.vocabulary_of([(row.answer.text, row.answer.metadata) for row in self.rows])

    @cached_property
    def labels(self) -> Labels:
        return flat_labels([description_labels(row.answer.text, self._vocabulary) for row in self.rows])

    def prior(self, question: Question) -> str:
        return self._most_typical

    def consensus(self, question: Question, evidence: Evidence, likely: ScoredTerms) -> Prediction:
        """Name the likely entities, in a hit's own words if it names just those."""
        chosen = self.ranker.commit(likely)
        for row in evidence.hits.rows.tolist():
            if set(self.labels.of(row).tolist()) == set(chosen):
                return self.annotation(self.rows[row].answer)
        if names := [name for label in chosen if not (name := self.labels.names[label]).startswith(" ")]:
            return f"Likely: {'; '.join(names)}."
        return self.nearest(question, evidence)

    def annotation(self, answer: Description) -> str:
        return answer.text

    def retrieved(self, row: int, evidence: Evidence) -> str:
        answer: Description = self.rows[row].answer
        return (answer.metadata if self.task.is_as_rapm else "") or answer.text

    def after_retrieval(self, prompt: str, unrelated: Sequence[Annotated[Description]]) -> list[str]:
        styles = "".join(f"\n- {row.answer.text}" for row in unrelated)
        return [f"Answers about unrelated proteins, to show the style only:{styles}", prompt, JSON_ANSWER]

    @cached_property
    def _most_typical(self) -> str:
        """The training answer whose entities, then words, agree best with the other answers'."""
        texts: list[str] = [row.answer.text for row in sorted(self.rows, key=_shuffling_key)[:_SAMPLE]]
        by_entities = _mean_f1_with_all([self._vocabulary.extract(text) for text in texts])
        by_words = _mean_f1_with_all([set(rouge_words(text)) for text in texts])
        return texts[int(np.lexsort((-by_words, -by_entities))[0])]


def _shuffling_key(row: Annotated[Description]) -> bytes:
    return hashlib.sha256(f"{row.protein.sequence} {row.answer.text}".encode()).digest()


def _mean_f1_with_all(sets: Sequence[Set[str]]) -> Floats:
    columns: dict[str, int] = {}
    members = [columns.setdefault(item, len(columns)) for items in sets for item in items]
    sizes = np.array([len(items) for items in sets])
    matrix = sparse.csr_array(
        (np.ones(len(members), np.int32), members, np.cumsum([0, *sizes])), shape=(len(sets), len(columns) + 1)
    )
    shared = (matrix @ matrix.T).toarray()
    return np.array([np.mean(2 * row / np.maximum(sizes + size, 1)) for row, size in zip(shared, sizes, strict=True)])
