"""Baselines for labels."""

from collections.abc import Sequence
from functools import cached_property

from protassay.core.example import Question
from protassay.metrics.fmax import ScoredTerms
from protassay.retrieval.reference import Evidence
from protassay.tasks.label.task import Labelled, LabelTask
from protassay.tasks.lookup import Lookup
from protassay.tasks.predictor import Prediction

_MAX_PRIOR_LABELS = 8


class LabelLookup(Lookup):
    task: LabelTask

    def evidence(self, questions: Sequence[Question]) -> list[Evidence]:
        """Among thousands of classes the prior is almost never right, so even a faint hit is worth finding."""
        return self.reference.thorough_evidence(questions)

    def prior(self, question: Question) -> str:
        return self._prior

    @cached_property
    def _prior(self) -> str:
        """Where proteins have several labels, the few commonest may do better than one."""
        names = [self.labels.names[label] for label in self.labels.commonest[:_MAX_PRIOR_LABELS].tolist()]
        if self.task.has_one_label and self.metric is self.task.metrics[0]:
            return self.annotation((names[0],))
        return self.best_constant(self.annotation(tuple(names[:size])) for size in range(1, len(names) + 1))

    def consensus(self, question: Question, evidence: Evidence, likely: ScoredTerms) -> Prediction:
        chosen = self.ranker.commit(likely)[: 1 if self.task.has_one_label else None]
        return "; ".join(self.labels.names[label] for label in chosen) or self.nearest(question, evidence)

    def annotation(self, answer: Labelled) -> str:
        return "; ".join(answer)

    def solution(self, answer: Labelled) -> str:
        return f"[ANSWER]{self.annotation(answer)}[/ANSWER]"
