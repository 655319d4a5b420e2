"""Baselines for labels."""

from protassay.core.example import Question
from protassay.metrics.fmax import ScoredTerms
from protassay.retrieval.reference import Evidence
from protassay.tasks.label.task import Labelled, LabelTask
from protassay.tasks.lookup import Lookup
from protassay.tasks.predictor import Prediction


class LabelLookup(Lookup):
    task: LabelTask

    def consensus(self, question: Question, evidence: Evidence, likely: ScoredTerms) -> Prediction:
        chosen = self.ranker.commit(likely)[: 1 if self.task.has_one_label else None]
        return "; ".join(self.labels.names[label] for label in chosen) or self.nearest(question, evidence)

    def annotation(self, answer: Labelled) -> str:
        return "; ".join(answer)

    def solution(self, answer: Labelled) -> str:
        return f"[ANSWER]{self.annotation(answer)}[/ANSWER]"
