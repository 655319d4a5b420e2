"""Baselines for labels."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from protassay.core.example import Question
from protassay.metrics.fmax import ScoredTerms
from protassay.retrieval.evidence.kind import Evidence
from protassay.tasks.baselines import Baselines
from protassay.tasks.label.task import Labelled, LabelTask
from protassay.tasks.predictor import Prediction

_MAX_PRIOR_LABELS = 16


class LabelBaselines(Baselines):
    task: LabelTask

    def evidence(self, questions: Sequence[Question]) -> list[Evidence]:
        """Among thousands of classes the prior is almost never right, so even a faint hit is worth finding."""
        return self.reference.thorough_evidence(questions)

    def prior(self, question: Question) -> str:
        return self._prior

    @cached_property
    def _prior(self) -> str:
        """Even where a protein has one label, naming the few commonest may earn more F1 than naming one."""
        commonest = self.labels.commonest[:_MAX_PRIOR_LABELS]
        names = [self.labels.names[label] for label in commonest.tolist()]
        replies = [self.annotation(tuple(names[:size])) for size in range(1, len(names) + 1)]
        if self.metric.name != "label_f1":
            return self.best_constant(replies)
        right = np.cumsum(self.labels.dense(np.arange(len(self.rows)), commonest), axis=1)
        sizes = np.diff(self.labels.matrix.indptr)[:, None] + np.arange(1, len(names) + 1)
        return replies[int((2 * right / sizes).mean(axis=0).round(12).argmax())]

    def consensus(self, question: Question, evidence: Evidence, likely: ScoredTerms) -> Prediction:
        chosen = self.ranker.commit(likely)[: 1 if self.task.has_one_label else None]
        return "; ".join(self.labels.names[label] for label in chosen) or self.nearest(question, evidence)

    def annotation(self, answer: Labelled) -> str:
        return "; ".join(answer)

    def solution(self, answer: Labelled) -> str:
        return f"[ANSWER]{self.annotation(answer)}[/ANSWER]"
