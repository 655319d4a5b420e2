"""Baselines for protein to text."""

import hashlib
from collections.abc import Iterable, Sequence, Set
from functools import cached_property
from statistics import fmean

import numpy as np
from scipy import sparse

from protassay.core.example import Annotated, AnyExample, Question
from protassay.formats.cache import content_digest
from protassay.metrics.fmax import ScoredTerms
from protassay.metrics.metric import Floats
from protassay.metrics.vocabulary import Vocabulary
from protassay.retrieval.consensus import Objective
from protassay.retrieval.evidence.kind import Evidence
from protassay.retrieval.labels import Labels, description_labels, flat_labels
from protassay.retrieval.rapm import JSON_ANSWER
from protassay.tasks.baselines import Baselines
from protassay.tasks.predictor import Prediction
from protassay.tasks.text.content import ContentMatch
from protassay.tasks.text.phrasing import rouge_words
from protassay.tasks.text.task import Description, TextTask

_SAMPLE = 3000
_TYPICAL = 2
_LIST_SIZES = (1, 2, 3, 5, 8, 12, 20)


class TextBaselines(Baselines):
    task: TextTask

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        """From these rows alone, so that a baseline answers the same whichever other subtasks are in the run."""
        return self.task.vocabulary_of([(row.answer.text, row.answer.metadata) for row in self.rows])

    @cached_property
    def labels(self) -> Labels:
        return flat_labels([description_labels(row.answer.text, self._vocabulary) for row in self.rows])

    def prior(self, question: Question) -> str:
        return self._prior

    def consensus(self, question: Question, evidence: Evidence, likely: ScoredTerms) -> Prediction:
        return self._naming(self.ranker.commit(likely), evidence) or self.nearest(question, evidence)

    def objective(self) -> Objective | None:
        if self.metric.name != "content_score":
            return None

        def score(row: int, evidence: Evidence, chosen: list[int]) -> float:
            return ContentMatch(self._naming(chosen, evidence), self.rows[row].answer.text).score

        return Objective(content_digest(row.answer.text for row in self.rows), score)

    def _naming(self, chosen: Sequence[int], evidence: Evidence) -> str:
        """Name these entities, in a hit's own words if it names just those."""
        for row in evidence.hits.rows.tolist():
            if set(self.labels.of(row).tolist()) == set(chosen):
                return self.annotation(self.rows[row].answer)
        return self._listing(chosen)

    def _listing(self, labels: Iterable[int]) -> str:
        names = [name for label in labels if not (name := self.labels.names[label]).startswith(" ")]
        return f"Likely: {'; '.join(names)}." if names else ""

    def annotation(self, answer: Description) -> str:
        return answer.text

    def retrieved(self, row: int, evidence: Evidence) -> str:
        answer: Description = self.rows[row].answer
        return (answer.metadata if self.task.is_as_rapm else "") or answer.text

    def after_retrieval(self, prompt: str, unrelated: Sequence[Annotated[Description]]) -> list[str]:
        styles = "".join(f"\n- {row.answer.text}" for row in unrelated)
        return [f"Answers about unrelated proteins, to show the style only:{styles}", prompt, JSON_ANSWER]

    @cached_property
    def _prior(self) -> str:
        shared = self.labels.commonest[self.labels.holders[self.labels.commonest] > 1].tolist()
        lists = (self._listing(shared[:size]) for size in _LIST_SIZES)
        return self.best_constant(filter(None, [*self._most_typical(), *lists]))

    def _score_of(self, reply: str, examples: Sequence[AnyExample]) -> float:
        if self.metric.name != "content_score":
            return super()._score_of(reply, examples)
        return fmean(ContentMatch(reply, example.answer.text).score for example in examples)

    def _most_typical(self) -> list[str]:
        """Return the few training answers whose entities, or whose words, agree best with the other answers'."""
        texts: list[str] = [row.answer.text for row in sorted(self.rows, key=_shuffling_key)[:_SAMPLE]]
        by_entities = _mean_f1_with_all([self._vocabulary.extract(text) for text in texts])
        by_words = _mean_f1_with_all([set(rouge_words(text)) for text in texts])
        orders = np.lexsort((-by_words, -by_entities)), np.lexsort((-by_entities, -by_words))
        return [text for order in orders for text in list(dict.fromkeys(texts[at] for at in order))[:_TYPICAL]]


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
