"""What a task does with a reference set: its baselines, and the rows that few-shot and RAPM prompts show."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import polars as pl

from protassay.alignment.alphabet import Indices
from protassay.core.example import Annotated, AnyExample, Example, Question
from protassay.metrics.fmax import ScoredTerms
from protassay.metrics.judged import JUDGE
from protassay.metrics.metric import Totals, as_columns
from protassay.retrieval.consensus import Consensus, Objective, learning_sample
from protassay.retrieval.evidence.kind import SEQUENCE, Evidence, EvidenceKind, Matches
from protassay.retrieval.evidence.remote import WEAK, RemoteMatches
from protassay.retrieval.labels import Labels, flat_labels
from protassay.retrieval.reference import ReferenceSet
from protassay.tasks.predictor import ListedScores, Prediction, Predictor
from protassay.tasks.task import AnyTask
from protassay.tasks.weak_hits import Rehearsal, best_max_evalue

COMPOSITION = "composition"
BASELINE_MEANINGS = {
    "prior": "the commonest training labels, without reading the sequence",
    "nearest": "the label of the closest training sequence",
    "consensus": "a ranker over all hits, fitted on the training rows",
    "nearest-embedding": "the label of the closest training embedding",
    "nearest-structure": "the label of the closest training structure",
    COMPOSITION: "the linear probe on amino-acid composition alone",
}
OF_OUTSIDE_HITS = "the label of the best hit of another search, from --hits"
_ROWS_TO_TRY_A_CONSTANT = _ROWS_TO_TRY_WEAK_HITS = 300


class Baselines:
    """As it stands, this suits a task whose answer is one short label."""

    fits_a_ranker = True
    """False where `consensuses` does without it."""
    reads_weak_hits = True
    """False where `nearest` and the consensus do without them. They are then never searched for."""

    def __init__(self, task: AnyTask, reference: ReferenceSet) -> None:
        self.task, self.reference, self.rows = task, reference, reference.rows
        self.kinds = [kind for kind in reference.kinds if self.reads_weak_hits or kind.name != WEAK]
        self.metric = next(metric for metric in task.metrics if not metric.reads_scores)
        """What the baselines' plain answers are tuned for, on these rows."""

    def tune_for(self, name: str | None) -> None:
        """Scores serve a metric that reads them as they are, and a judge is asked about no training row."""
        for metric in self.task.metrics:
            if metric.name == name and not metric.reads_scores and name != JUDGE:
                self.metric = metric

    def sample(self, size: int) -> list[int]:
        return self.reference.shuffled(range(len(self.rows)))[:size]

    def best_constant(self, replies: Iterable[str]) -> str:
        """Return the reply that does best when it is given for every row of a sample; of equals, the first."""
        rows = [self.rows[row] for row in self.sample(_ROWS_TO_TRY_A_CONSTANT)]
        examples = [Example(row.protein, row.subtask, row.answer, Question(row.protein.sequence)) for row in rows]
        return max(dict.fromkeys(replies), key=lambda reply: round(self._score_of(reply, examples), 12))

    def _score_of(self, reply: str, examples: Sequence[AnyExample]) -> float:
        grades = [self.task.grade_example(example, [reply]) for example in examples]
        columns = as_columns([grade.counts for grade in grades])
        if self.metric.name not in columns:
            columns |= self.task.pooled_columns([example.answer for example in examples], grades)
        return float(self.metric.compute(Totals.whole(columns))[0])

    @cached_property
    def labels(self) -> Labels:
        return flat_labels([self.task.label_parts(row.answer) for row in self.rows])

    @cached_property
    def ranker(self) -> Consensus:
        return Consensus(self.reference, self.labels, kinds=self.kinds, objective=self.objective())

    def objective(self) -> Objective | None:
        """Return what the consensus's cut-off is tuned for, if not the plain F1 of its labels."""
        return None

    def baselines(self) -> list[Predictor]:
        methods: dict[str, Callable[[list[Question]], Iterable[Prediction]]] = {
            "prior": lambda questions: map(self.prior, questions),
            "nearest": self._nearests,
            "consensus": lambda questions: self.consensuses(questions, self._prepared(questions)),
        }
        for kind in self.reference.other_kinds:
            if kind.name != WEAK:
                methods[f"nearest-{kind.name}"] = partial(self._nearests_by, kind)
        return [_Baseline(name, method) for name, method in methods.items()]

    def _prepared(self, questions: Sequence[Question]) -> list[Evidence]:
        """Return all kinds of evidence. The search runs beside the fit of the ranker, which needs only one core."""

        def search() -> list[Evidence]:
            return self.reference.complete(self.evidence(questions), self.kinds)

        if self.fits_a_ranker:
            self.ranker.prepare(meanwhile=search)
        return search()

    def _nearests(self, questions: Sequence[Question]) -> Iterable[Prediction]:
        found = self._prepared(questions)
        if any(len(each.matches.get(WEAK, ())) for each in found):
            # Learnt here, and not by each thread.
            _ = self._max_weak_evalue
        return self.reference.searcher.executor.map(self.nearest, questions, found)

    def _nearests_by(self, kind: EvidenceKind, questions: Sequence[Question]) -> Iterator[Prediction]:
        for question, found in zip(questions, self.reference.complete(self.evidence(questions), [kind]), strict=True):
            yield self.nearest_among(question, found, found.matches[kind.name])

    def hits_to_copy(self, evidence: Evidence) -> Matches:
        """Return the significant hits, or without any those weak ones that answer better than the prior does."""
        weak_hits = evidence.matches.get(WEAK)
        if len(evidence.hits) or not isinstance(weak_hits, RemoteMatches) or not len(weak_hits):
            return evidence.matches[SEQUENCE]
        return weak_hits.within(self._max_weak_evalue)

    @cached_property
    def _max_weak_evalue(self) -> float:
        reference = self.reference
        rows = self.ranker.sample if self.fits_a_ranker else learning_sample(reference, range(len(self.rows)))
        kinds = [kind for kind in reference.kinds if kind.name == WEAK]
        rehearsals = []
        for row, evidence in zip(rows, reference.complete(reference.leave_one_out(rows), kinds), strict=True):
            weak_hits, example = evidence.matches[WEAK], self.example_about(self.rows[row])
            if example and isinstance(weak_hits, RemoteMatches) and len(weak_hits):
                rehearsals.append(Rehearsal(example, evidence, weak_hits))

        def reply(rehearsal: Rehearsal, matches: Matches) -> str:
            prediction = self.nearest_among(rehearsal.example.question, rehearsal.evidence, matches)
            return prediction.reply if isinstance(prediction, ListedScores) else str(prediction)

        return best_max_evalue(self.task, self.metric, rehearsals[:_ROWS_TO_TRY_WEAK_HITS], reply)

    def example_about(self, row: Annotated[Any]) -> AnyExample | None:
        """Return a row as an example to try a baseline on, if it can be one."""
        return Example.asking(row, Question(row.protein.sequence))

    def evidence(self, questions: Sequence[Question]) -> list[Evidence]:
        return self.reference.evidence(questions)

    def prior(self, question: Question) -> Prediction:
        return self.labels.names[int(self.labels.commonest[0])]

    def nearest(self, question: Question, evidence: Evidence) -> Prediction:
        return self.nearest_among(question, evidence, self.hits_to_copy(evidence))

    def answers_from_a_hit(self, question: Question, evidence: Evidence) -> bool:
        """Say whether a significant hit decides what `nearest` answers. Otherwise it guesses."""
        return bool(len(evidence.hits))

    def nearest_among(self, question: Question, evidence: Evidence, matches: Matches) -> Prediction:
        """Answer from the closest rows that one kind of evidence has found, which may be none."""
        return self.copy(matches.rows) if len(matches) else self.prior(question)

    def consensuses(self, questions: Sequence[Question], found: Sequence[Evidence]) -> Iterable[Prediction]:
        return map(self.consensus, questions, found, self.ranker.predict(found))

    def consensus(self, question: Question, evidence: Evidence, likely: ScoredTerms) -> Prediction:
        """`likely` holds the labels with their probabilities, likeliest first."""
        return self.labels.names[int(likely.terms[0])] if len(likely.terms) else self.prior(question)

    def copy(self, rows: Indices) -> str:
        """Answer from these rows, of which the first is the closest."""
        return self.annotation(self.rows[rows[0]].answer)

    def forget(self) -> None:
        """Free the memory of the searches and of the ranker. Whatever is needed again is made again."""
        self.reference.keep_latest(0)
        vars(self).pop("ranker", None)

    def search_notes(self) -> Sequence[str]:
        """Return what a reader of the verdict should know about these baselines' search."""
        return self.reference.notes if self.reads_weak_hits else ()

    def tallies(self, examples: Sequence[AnyExample]) -> Mapping[str, int]:
        """Return counts of examples, which the summary's details give as shares of all."""
        return {}

    def annotation(self, answer: Any) -> str:
        """Return a row's answer as RAPM shows it."""
        return str(answer)

    def retrieved(self, row: int, evidence: Evidence) -> str:
        """Return what a row that was retrieved says about the query."""
        return self.annotation(self.rows[row].answer)

    def full_annotation(self, row: int, evidence: Evidence) -> str:
        """Return what the search tool says of a hit: all that `nearest` may copy from it."""
        return self.retrieved(row, evidence)

    def solution(self, answer: Any) -> str:
        """Return a row's answer as the reply that the prompt asks for."""
        return self.annotation(answer)

    def solved(self, row: Annotated[Any], like: Question) -> tuple[Question, str]:
        """Return a question about a row, and its right reply."""
        return replace(like, sequence=row.protein.sequence), self.solution(row.answer)

    def after_retrieval(self, prompt: str, unrelated: Sequence[Annotated[Any]]) -> list[str]:
        """Return the paragraphs that follow RAPM's annotations."""
        return [prompt]


@dataclass(frozen=True)
class _Baseline:
    name: str
    method: Callable[[list[Question]], Iterable[Prediction]]

    def predict(self, questions: pl.DataFrame) -> list[Prediction]:
        asked = []
        for row in questions.drop("prompt").iter_rows(named=True):
            asked.append(Question(row["sequence"], row, id=row["id"], structure=row.get("3di") or ""))
        return list(self.method(asked))
