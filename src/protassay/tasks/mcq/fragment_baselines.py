"""Baselines for fragment questions."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from itertools import chain

import numpy as np

from protassay.alignment.alphabet import Indices
from protassay.alignment.traceback import best_score
from protassay.core.example import Annotated, AnyExample, Question
from protassay.core.text import positions_by
from protassay.metrics.fmax import ScoredTerms
from protassay.retrieval.evidence.kind import Evidence, Matches
from protassay.retrieval.reference import ReferenceSet
from protassay.tasks.baselines import Baselines
from protassay.tasks.mcq.choosing import choosing
from protassay.tasks.mcq.fragments import LETTERS, FragmentTask, entry_names, fragment_question, offered

_MIN_PROBABILITY = 0.2


class FragmentBaselines(Baselines):
    # `nearest` aligns with every option's fragments, however weakly.
    reads_weak_hits = False

    def __init__(self, task: FragmentTask, reference: ReferenceSet) -> None:
        super().__init__(task, reference)
        self._rows_of = positions_by(row.answer for row in self.rows)

    def prior(self, question: Question) -> str:
        """Pick the option most common in training, without reading the fragment."""
        return self._pick(question, lambda entry: 0)

    def nearest(self, question: Question, evidence: Evidence) -> str:
        """Pick the option with the closest training fragment.

        With only four options even an insignificant alignment informs, so the search's hits are not enough.
        """

        def score(entry: str) -> float:
            rows = self._shown(entry, evidence)
            return best_score(question.sequence, [self.rows[row].protein.sequence for row in rows])

        return self._pick(question, score)

    def answers_from_a_hit(self, question: Question, evidence: Evidence) -> bool:
        return any(self.rows[row].answer in offered(question) for row in evidence.hits.rows.tolist())

    def nearest_among(self, question: Question, evidence: Evidence, matches: Matches) -> str:
        return self._pick(question, lambda entry: matches.scores_of(self._shown(entry, evidence)).max(initial=-1))

    def consensus(self, question: Question, evidence: Evidence, likely: ScoredTerms) -> str:
        """Pick the likeliest option; where none is likely, the weak alignments know more."""
        names = self.labels.names
        probability = {names[label]: score for label, score in zip(*likely, strict=True) if score >= _MIN_PROBABILITY}
        if probability.keys().isdisjoint(offered(question)):
            return self.nearest(question, evidence)
        return self._pick(question, lambda entry: probability.get(entry, 0))

    def tallies(self, examples: Sequence[AnyExample]) -> Mapping[str, int]:
        """Answer among all labels, as VenusX asks: with the best hit's entry, or else the commonest."""
        commonest, right = self.labels.names[self.labels.commonest[0]], 0
        for example, found in zip(examples, self.reference.evidence([each.question for each in examples]), strict=True):
            right += example.answer == (self.rows[found.hits.rows[0]].answer if len(found.hits) else commonest)
        return {"full_label_accuracy": right}

    def annotation(self, answer: str) -> str:
        return f"{answer} - {self._names[answer]}" if self._names.get(answer) else answer

    def solved(self, row: Annotated[str], like: Question) -> tuple[Question, str]:
        sequence, entries = row.protein.sequence, [row.answer]
        # The questions' own options fill in for a reference set with under four entries.
        for entry in chain((self.rows[other].answer for other in self.reference.shots), self._names):
            if entry and entry not in entries:
                entries.append(entry)
            if len(entries) == len(LETTERS):
                break
        entries.sort(key=lambda entry: hashlib.sha256(f"{sequence} {entry}".encode()).digest())
        question = fragment_question(sequence, ((each, self._names.get(each) or "unnamed entry") for each in entries))
        return question, choosing(entries.index(row.answer))

    @cached_property
    def _names(self) -> dict[str, str]:
        return {**self.reference.entry_names, **entry_names([*self.task.rows.training, *self.task.rows.evaluated])}

    def _shown(self, entry: str, evidence: Evidence) -> Indices:
        return np.setdiff1d(np.array(self._rows_of.get(entry, ()), np.int64), evidence.hidden, assume_unique=True)

    def _pick(self, question: Question, score: Callable[[str], float]) -> str:
        # Ties go by the prior and then by accession, so the order of the options changes nothing.
        best = max(sorted(offered(question)), key=lambda entry: (score(entry), len(self._rows_of.get(entry, ()))))
        return choosing(offered(question).index(best))
