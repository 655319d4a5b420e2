"""Baselines for GO term prediction."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from protassay.alignment.residues import Indices
from protassay.core.example import Annotated, Question
from protassay.core.ontology import ASPECTS
from protassay.metrics.fmax import LEAST_SCORE, ScoredTerms
from protassay.metrics.metric import Floats
from protassay.retrieval.labels import Labels, go_labels
from protassay.retrieval.reference import Evidence
from protassay.tasks.go.known import KNOWN_COLUMN, GoTerms, Known
from protassay.tasks.go.task import GoTask
from protassay.tasks.lookup import Lookup
from protassay.tasks.predictor import ListedScores, Prediction

_MOST_PRIOR_TERMS = 500


class GoLookup(Lookup):
    task: GoTask

    @cached_property
    def labels(self) -> Labels:
        return go_labels(self.task.ontology, [row.answer for row in self.rows])

    def prior(self, question: Question) -> ListedScores:
        if not (known := self._known(question)).ids:
            return self._prior
        scores = (pair for pair in self._prior.items() if not known.holds(pair[0]))
        return ListedScores(scores, " ".join(sorted(known.others(self._prior.reply.split()))))

    def nearest(self, question: Question, evidence: Evidence) -> Prediction:
        return self._copy(evidence.hits.rows, self._known(question)) or self.prior(question)

    def nearest_embedding(self, question: Question, evidence: Evidence) -> Prediction:
        return self._copy(evidence.neighbours, self._known(question)) or self.prior(question)

    def consensuses(self, questions: Sequence[Question], found: Sequence[Evidence]) -> Iterable[Prediction]:
        return super().consensuses(questions, list(map(self._without_own_past, questions, found)))

    def _without_own_past(self, question: Question, evidence: Evidence) -> Evidence:
        """A protein's earlier row is a perfect hit that lacks all that it has gained, and would outvote the rest."""
        if not (known := self._known(question)).ids:
            return evidence
        own = [row for row in self.reference.index.copies(question.sequence) if not known.others(self.rows[row].answer)]
        return self.reference.without(evidence, np.array(own, np.int64))

    def _known(self, question: Question) -> Known:
        return Known.of(self.task.ontology, question.fields.get(KNOWN_COLUMN, "").split())

    def consensus(self, question: Question, evidence: Evidence, likely: ScoredTerms) -> ListedScores:
        """List the likely terms, and for `f1` those of their ancestors that the reference set tends to state."""
        ontology, known = self.task.ontology, self._known(question)
        is_new = np.isin(likely.terms, list(known.terms), invert=True)
        likely = ScoredTerms(likely.terms[is_new], likely.scores[is_new])
        chosen = ontology.closure(self.ranker.commit(likely, self._weights)) - known.terms
        implied = {parent for term in chosen for parent in ontology.parents[term]} - self._usually_stated
        stated = set(f"{self._copy(evidence.hits.rows, known)} {self._prior.reply}".split())
        names = (ontology.ids[term] for term in chosen if term not in implied or ontology.ids[term] in stated)
        return self._listed(likely, names)

    def copy(self, rows: Indices) -> str:
        return self._copy(rows, Known.of(self.task.ontology, ()))

    def _copy(self, rows: Indices, known: Known) -> str:
        """Copy each aspect's terms from the first row that has any there, beyond the known ones."""
        terms: list[str] = []
        filled: set[str | None] = set()
        for row in rows.tolist():
            answer = self.rows[row].answer
            if known.ids:
                answer = {name: answer[name] for name in known.others(answer)}
            terms += (term for term, aspect in answer.items() if aspect not in filled)
            # Terms of unknown aspect come from the best hit alone.
            filled.update(answer.values(), [None])
        return " ".join(sorted(terms))

    def annotation(self, answer: GoTerms) -> str:
        return self.task.ontology.name_specific_terms(answer)

    def full_annotation(self, row: int, evidence: Evidence) -> str:
        """A line for each aspect: its most specific terms by name, and then the ancestors that the row states."""
        ontology, answer, lines = self.task.ontology, self.rows[row].answer, []
        for aspect, heading in (*ASPECTS.items(), (None, "other")):
            if terms := {name for name in answer if answer[name] == aspect}:
                general = " ".join(sorted(terms.difference(ontology.specific(terms))))
                lines.append(
                    f"{heading}: {ontology.name_specific_terms(terms)}" + f" (under {general})" * bool(general)
                )
        return "\n".join(lines)

    def solved(self, row: Annotated[GoTerms], like: Question) -> tuple[Question, str]:
        terms = sorted(row.answer)
        reply = " ".join(terms) if self.task.prompt_edition == 1 else "\n".join(["Final answer:", *terms])
        return Question(row.protein.sequence, {"sequence": row.protein.sequence}), reply

    @cached_property
    def _prior(self) -> ListedScores:
        frequencies = self.labels.frequencies
        every_term = ScoredTerms(np.arange(len(frequencies)), frequencies)
        return self._listed(every_term, _frequent_terms([row.answer for row in self.rows]))

    @cached_property
    def _weights(self) -> Floats:
        return np.array(self.task.weighted.weights)

    @cached_property
    def _usually_stated(self) -> set[int]:
        resolve = self.task.ontology.resolve
        stated = Counter(term for row in self.rows for name in row.answer for term in resolve(name))
        return {term for term, count in stated.items() if 2 * count > self.labels.holders[term]}

    def _listed(self, scored: ScoredTerms, names: Iterable[str]) -> ListedScores:
        terms, scores = (column[scored.scores >= LEAST_SCORE].tolist() for column in scored)
        return ListedScores(
            zip(map(self.labels.names.__getitem__, terms), scores, strict=True), " ".join(sorted(names))
        )


def _frequent_terms(answers: Sequence[GoTerms]) -> list[str]:
    """Return the terms above the frequency cut-off that gives the best mean F1 on these answers."""
    frequency = Counter(term for answer in answers for term in answer)
    ranked = sorted(frequency, key=lambda term: (-frequency[term], term))[:_MOST_PRIOR_TERMS]
    holders: dict[str, list[int]] = {term: [] for term in ranked}
    for number, answer in enumerate(answers):
        for term in answer.keys() & holders.keys():
            holders[term].append(number)
    sizes = np.array([len(answer) for answer in answers])
    shared = np.zeros(len(answers))
    f1_at = {}
    for count, term in enumerate(ranked, 1):
        shared[holders[term]] += 1
        if count == len(ranked) or frequency[ranked[count]] < frequency[term]:
            f1_at[count] = float(np.mean(2 * shared / (sizes + count)))
    return ranked[: max(f1_at, key=f1_at.__getitem__)]
