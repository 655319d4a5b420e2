"""Baselines for any multiple-choice question: the choice that the hits' annotations support."""

import hashlib
import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, cached_property
from itertools import islice

import numpy as np

from protassay.alignment.alphabet import Indices
from protassay.core.example import Annotated, AnyExample, Example, Question
from protassay.core.ontology import GO_ID
from protassay.formats.enzymes import shared_levels
from protassay.metrics.metric import Floats
from protassay.retrieval.evidence.kind import Evidence, Matches
from protassay.retrieval.evidence.remote import WEAK
from protassay.retrieval.reference import ReferenceSet
from protassay.tasks.baselines import Baselines
from protassay.tasks.mcq.choosing import choosing
from protassay.tasks.mcq.statements import Statement, spelled_out
from protassay.tasks.mcq.task import Known, McqTask, posed

_SUPPORT_BY_EC_LEVELS = (0, 0.02, 0.1, 0.4, 1)
_CLEAR_SUPPORT = 0.4
_MAX_COUNTED = 20_000
_UNKNOWN_TRUST = 0.5


class McqBaselines(Baselines):
    task: McqTask
    fits_a_ranker = False

    def __init__(self, task: McqTask, reference: ReferenceSet) -> None:
        super().__init__(task, reference)
        self._statement, self._statements = cache(Statement.of), cache(self._read)

    def prior(self, question: Question) -> str:
        """Without reading the sequence, pick the choice that most training rows have, or their usual letter."""
        if (position := self._telling_position) is not None and position < len(self.task.offered(question)):
            return choosing(position)
        return self._pick(question, np.zeros(len(self.task.offered(question))))

    def nearest_among(self, question: Question, evidence: Evidence, matches: Matches) -> str:
        """Follow the closest row that clearly speaks for a choice, or else the one that comes nearest to that."""
        if not len(matches):
            return self.prior(question)
        support = self._support(question, matches.rows)
        return self._pick(question, support[np.minimum(support.max(axis=1), _CLEAR_SUPPORT).argmax()])

    def answers_from_a_hit(self, question: Question, evidence: Evidence) -> bool:
        return bool(self._support(question, evidence.hits.rows).any())

    def consensuses(self, questions: Sequence[Question], found: Sequence[Evidence]) -> Iterable[str]:
        """Every hit votes, the closest by far the most. Choices differ from question to question, so none is fitted."""
        for question, evidence in zip(questions, found, strict=True):
            rows, weights = self._voters(evidence)
            yield self._pick(question, weights @ self._support(question, rows) ** 2)

    def example_about(self, row: Annotated[Known]) -> AnyExample | None:
        known = row.answer
        return (
            Example.asking(row, posed(row.protein.sequence, known.question, known.choices)) if known.choices else None
        )

    def tallies(self, examples: Sequence[AnyExample]) -> Mapping[str, int]:
        questions = [example.question for example in examples]
        pairs = zip(questions, self.reference.evidence(questions), strict=True)
        best = (self._support(question, found.hits.rows).max(initial=0) for question, found in pairs)
        return {"supported": sum(bool(support >= _CLEAR_SUPPORT) for support in best)}

    def annotation(self, answer: Known) -> str:
        terms = list(filter(GO_ID.fullmatch, answer.texts))
        others = [text for text in answer.texts if text not in terms]
        return "; ".join(others + ([self.task.ontology.name_specific_terms(terms)] if terms else []))

    def solved(self, row: Annotated[Known], like: Question) -> tuple[Question, str]:
        """A row that asks nothing gets other rows' annotations as its wrong choices."""
        known, sequence = row.answer, row.protein.sequence
        if known.choices:
            return posed(sequence, known.question, known.choices), choosing(known.position)
        right = self.annotation(known)
        others = (self.annotation(self.rows[other].answer) for other in islice(self.reference.shots, 100))
        choices = list(dict.fromkeys([right, *others]))[: len(self.task.offered(like))]
        choices.sort(key=lambda choice: _drawn(sequence + choice))
        return posed(sequence, known.question, choices), choosing(choices.index(right))

    def _voters(self, evidence: Evidence) -> tuple[Indices, Floats]:
        """Return rows with their weights: the hits, or without any the rows of the other kinds of evidence."""
        if len(hits := evidence.hits):
            return hits.rows, (hits.bits / hits.bits.max(initial=1)) ** 3
        rows, weights = [], []
        for kind, found in evidence.matches.items():
            matches = self.hits_to_copy(evidence) if kind == WEAK else found
            trust = _UNKNOWN_TRUST if matches.trust is None or kind == WEAK else matches.trust
            rows.append(matches.rows)
            weights.append(trust / np.arange(1.0, len(matches) + 1))
        return np.concatenate(rows), np.concatenate(weights)

    def _pick(self, question: Question, votes: Floats) -> str:
        # Ties go by the prior and then by lot, so the order of the choices changes nothing.
        ranks = [
            (round(vote, 12), max(self._holders[key] for key in self._statement(choice).keys), _drawn(choice))
            for choice, vote in zip(self.task.offered(question), votes.tolist(), strict=True)
        ]
        return choosing(ranks.index(max(ranks)))

    def _support(self, question: Question, rows: Indices) -> Floats:
        """Return from 0 to 1 how well each row's annotations state each choice."""
        choices = list(map(self._statement, self.task.offered(question)))
        everywhere = frozenset.intersection(*(choice.words for choice in choices))
        size = min(len(self.rows), _MAX_COUNTED)
        support = np.zeros((len(rows), len(choices)))
        for column, choice in enumerate(choices):
            # A rare word says more than a common one, and one that every choice has says nothing.
            telling = sorted(choice.words - everywhere or choice.words)
            weights = {word: math.log(1 + size / (1 + self._holders[word])) for word in telling}
            for at, row in enumerate(rows.tolist()):
                support[at, column] = max(_agreement(choice, weights, each) for each in self._statements(row))
        return support

    @cached_property
    def _telling_position(self) -> int | None:
        """The place that the right choice has beyond chance, if that says more of the rows than how common it is."""
        asked = [answer for row in self.sample(_MAX_COUNTED) if (answer := self.rows[row].answer).choices]
        if not asked:
            return None
        [(position, right)] = Counter(sorted(answer.position for answer in asked)).most_common(1)
        by_chance = sum(1 / len(answer.choices) for answer in asked)
        is_skewed = right > by_chance + 2 * math.sqrt(by_chance)
        return position if is_skewed and right > sum(map(self._is_commonest, asked)) else None

    def _is_commonest(self, known: Known) -> bool:
        """Say whether the other rows have this row's right choice more often than any of its wrong ones."""
        holders = [max(self._holders[key] for key in self._statement(choice).keys) for choice in known.choices]
        return holders.pop(known.position) - 1 > max(holders, default=0)

    def _read(self, row: int) -> list[Statement]:
        return list(map(self._statement, spelled_out(self.rows[row].answer.texts, lambda: self.task.ontology)))

    @cached_property
    def _holders(self) -> Counter[object]:
        """How many rows have each word, and each whole statement."""
        holders: Counter[object] = Counter()
        for row in self.reference.shuffled(range(len(self.rows)))[:_MAX_COUNTED]:
            holders.update(frozenset().union(*(each.words | each.keys for each in self._statements(row))))
        return holders


def _agreement(choice: Statement, weights: Mapping[str, float], annotation: Statement) -> float:
    if choice.ids and annotation.ids:
        return float(not choice.ids.isdisjoint(annotation.ids))
    if choice.numbers and annotation.numbers:
        return _SUPPORT_BY_EC_LEVELS[max(shared_levels(a, b) for a in choice.numbers for b in annotation.numbers)]
    if not (shared := sum(weight for word, weight in weights.items() if word in annotation.words)):
        return 0
    # A longer text may hold the choice's words by accident.
    return (shared / sum(weights.values())) ** 2 * (1 if choice.words == annotation.words else 0.8)


def _drawn(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()
