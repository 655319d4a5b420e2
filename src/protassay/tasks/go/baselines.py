"""Baselines for GO term prediction."""

from collections import Counter
from collections.abc import Iterable, Sequence, Set
from functools import cached_property

import numpy as np
from scipy import sparse

from protassay.alignment.alphabet import Indices
from protassay.core.example import Annotated, Question
from protassay.core.ontology import ASPECTS
from protassay.metrics.fmax import MIN_SCORE, ScoredTerms
from protassay.metrics.metric import Floats, ratio
from protassay.retrieval.consensus import Objective, f1_objective
from protassay.retrieval.evidence.kind import Evidence, Matches
from protassay.retrieval.labels import Labels, go_labels
from protassay.tasks.baselines import Baselines
from protassay.tasks.go.earlier import with_earlier_terms
from protassay.tasks.go.known import KNOWN_COLUMN, GoTerms, Known
from protassay.tasks.go.task import GoTask
from protassay.tasks.go.term_scores import TermScores
from protassay.tasks.predictor import ListedScores, Prediction

_MAX_PRIOR_TERMS = 500
_PRIOR_SIZES = (8, 16, 32, 48, 64, 96, 128, 256)
_PRIOR_CANDIDATES, _ROWS_FOR_THE_PRIOR = 200, 3000


class GoBaselines(Baselines):
    task: GoTask

    @cached_property
    def labels(self) -> Labels:
        return go_labels(self.task.ontology, [row.answer for row in self.rows])

    def prior(self, question: Question) -> ListedScores:
        if not (known := self._known(question)).ids:
            return self._prior
        scores = (pair for pair in self._prior.items() if not known.holds(pair[0]))
        return ListedScores(scores, " ".join(sorted(known.others(self._prior.reply.split()))))

    def nearest_among(self, question: Question, evidence: Evidence, matches: Matches) -> Prediction:
        return self._copy(matches.rows, self._known(question)) or self.prior(question)

    def answers_from_a_hit(self, question: Question, evidence: Evidence) -> bool:
        return bool(self._copy(evidence.hits.rows, self._known(question)))

    def consensuses(self, questions: Sequence[Question], found: Sequence[Evidence]) -> Iterable[Prediction]:
        return super().consensuses(questions, list(map(self._without_own_past, questions, found)))

    def _without_own_past(self, question: Question, evidence: Evidence) -> Evidence:
        """A protein's earlier row is a perfect hit that lacks all that it has gained, and would outvote the rest."""
        if not (known := self._known(question)).ids:
            return evidence
        own = [row for row in self.reference.copies(question.sequence) if not known.others(self.rows[row].answer)]
        return evidence.without(np.array(own, np.int64))

    def _known(self, question: Question) -> Known:
        return Known.of(self.task.ontology, question.fields.get(KNOWN_COLUMN, "").split())

    def consensus(self, question: Question, evidence: Evidence, likely: ScoredTerms) -> ListedScores:
        known, likely = self._known(question), with_earlier_terms(self.task, question, likely)
        is_new = np.isin(likely.terms, list(known.terms), invert=True)
        likely = ScoredTerms(likely.terms[is_new], likely.scores[is_new])
        chosen = self.task.ontology.closure(self.ranker.commit(likely)) - known.terms
        return self._listed(likely, self._as_stated(chosen, self._copy(evidence.hits.rows, known).split()))

    def objective(self) -> Objective:
        return f1_objective(self.labels, self._weights if self.metric.name.endswith("ontology_f1") else None)

    def _as_stated(self, closed: Set[int], of_a_hit: Iterable[str] = ()) -> list[str]:
        """Name the most specific terms, and for `f1` those of their ancestors that the reference set tends to state."""
        ontology, stated = self.task.ontology, {*of_a_hit, *self._often_stated}
        implied = {parent for term in closed for parent in ontology.parents[term]} - self._usually_stated
        return [ontology.ids[term] for term in closed if term not in implied or ontology.ids[term] in stated]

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
                line = f"{heading}: {ontology.name_specific_terms(terms)}"
                lines.append(f"{line} (under {general})" if general else line)
        return "\n".join(lines)

    def solved(self, row: Annotated[GoTerms], like: Question) -> tuple[Question, str]:
        terms = sorted(row.answer)
        reply = " ".join(terms) if self.task.edition == 1 else "\n".join(["Final answer:", *terms])
        return Question(row.protein.sequence, {"sequence": row.protein.sequence}), reply

    @cached_property
    def _prior(self) -> ListedScores:
        frequencies, closure = self.labels.frequencies, self.task.ontology.closure
        ranked = np.lexsort((np.arange(len(frequencies)), -frequencies))[:_MAX_PRIOR_TERMS]
        ranked = ranked[frequencies[ranked] > 0]
        names = self._as_stated(self._best_terms(ranked[:_PRIOR_CANDIDATES].tolist()))
        if self.metric.name != "ontology_f1":
            others = (self._as_stated(closure(ranked[:size].tolist())) for size in _PRIOR_SIZES)
            names = self.best_constant(" ".join(each) for each in (self._often_stated, names, *others)).split()
        return self._listed(ScoredTerms(np.arange(len(frequencies)), frequencies), names or self._often_stated)

    def _best_terms(self, candidates: Sequence[int]) -> set[int]:
        """Add the term that most raises the mean `ontology_f1`, as one answer for all rows, until none does."""
        labels, rows = self.labels, np.array(self.sample(_ROWS_FOR_THE_PRIOR))
        closures = [self.task.ontology.closure([term]) for term in candidates]
        terms, weights = np.array(sorted(set().union(*closures)), np.int64), self._weights * labels.informative
        right = sparse.csr_array(labels.matrix[rows][:, terms].multiply(weights[terms]))
        of_aspect = (labels.groups[terms] == np.arange(labels.covered.shape[1])[:, None]) * weights[terms]
        asked, true = labels.covered[rows].astype(float), (labels.matrix[rows] @ weights)[:, None]
        answers = np.array([np.isin(terms, list(closure)) for closure in closures]).T
        chosen, best = np.zeros(len(terms), bool), 0.0
        while len(terms):
            f1 = ratio(2 * (right @ answers), asked @ (of_aspect @ answers) + true).mean(axis=0).round(12)
            if f1.max() <= best:
                break
            chosen, best = answers[:, f1.argmax()], f1.max()
            answers = answers | chosen[:, None]
        return set(terms[chosen].tolist())

    @cached_property
    def _often_stated(self) -> list[str]:
        return _frequent_terms([row.answer for row in self.rows])

    @cached_property
    def _weights(self) -> Floats:
        return np.array(self.task.weighted.weights)

    @cached_property
    def _usually_stated(self) -> set[int]:
        resolve = self.task.ontology.resolve
        stated = Counter(term for row in self.rows for name in row.answer for term in resolve(name))
        return {term for term, count in stated.items() if 2 * count > self.labels.holders[term]}

    def _listed(self, scored: ScoredTerms, names: Iterable[str]) -> ListedScores:
        kept = scored.scores >= MIN_SCORE
        likely = ScoredTerms(scored.terms[kept], scored.scores[kept])
        return TermScores(self.task.ontology, likely, " ".join(sorted(names)))


def _frequent_terms(answers: Sequence[GoTerms]) -> list[str]:
    """Return the terms above the frequency cut-off that gives the best mean F1 on these answers."""
    frequency = Counter(term for answer in answers for term in answer)
    ranked = sorted(frequency, key=lambda term: (-frequency[term], term))[:_MAX_PRIOR_TERMS]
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
