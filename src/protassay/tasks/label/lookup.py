"""Baselines for labels."""

from collections.abc import Sequence

from protassay.core.example import Question
from protassay.metrics.fmax import ScoredTerms
from protassay.retrieval.reference import Evidence
from protassay.tasks.label.task import Labelled, LabelTask
from protassay.tasks.lookup import Lookup
from protassay.tasks.predictor import Prediction


class LabelLookup(Lookup):
    task: LabelTask

    def evidence(self, questions: Sequence[Question]) -> list[Evidence]:
        """Among thousands of classes the prior is almost never right, so even a faint hit is worth finding."""
        return self.reference.thorough_evidence(questions)

    def consensus(self, question: Question, evidence: Evidence, likely: ScoredTerms) -> Prediction:
        chosen = self.ranker.commit(likely)[: 1 if self.task.has_one_label else None]
        return "; ".join(self.labels.names[label] for label in chosen) or self.nearest(question, evidence)

    def annotation(self, answer: Labelled) -> str:
        return "; ".join(answer)

    def solution(self, answer: Labelled) -> str:
        return f"[ANSWER]{self.annotation(answer)}[/ANSWER]"
