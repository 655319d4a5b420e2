"""The optional parts of the regression task."""

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from protassay.core.example import AnyExample, Question
from protassay.tasks.parts import Parts
from protassay.tasks.predictions import Predictions
from protassay.tasks.predictor import Predictor
from protassay.tasks.prompts import Prompts
from protassay.tasks.regression.layout import VALUE
from protassay.tasks.regression.relatedness import RegressionRelatedness
from protassay.tasks.regression.report import RegressionReport
from protassay.tasks.regression.serving import RegressionServing
from protassay.tasks.regression.task import RegressionTask
from protassay.tasks.regression.variants import Variant

if TYPE_CHECKING:
    from protassay.alignment.searcher import Searcher
    from protassay.retrieval.reference import ReferenceSet
    from protassay.tasks.baselines import Baselines


class _Prompts(Prompts):
    def wording(self, question: Question) -> tuple[str, ...]:
        return question.sequence, question.fields.get("question", "")

    def template_fields(self, question: Question) -> Mapping[str, Any]:
        assert isinstance(self.task, RegressionTask)
        return {**question.fields, "substitutions": self.task.substitutions_in(question.sequence) or ""}


class _Predictions(Predictions):
    task: RegressionTask

    kind = "number"

    def answer_cells(self, answer: float) -> dict[str, Any]:
        return {VALUE: answer}

    def variant(self, sequence: str) -> Variant | None:
        return self.task.variant_of.get(sequence)

    def number_reply(self, number: float) -> str:
        return repr(float(number)) if math.isfinite(number) else ""

    def scored_reply(self, question: Question, scores: Mapping[str, float]) -> str:
        raise ValueError("scored labels are no value; expected a number")

    def listed_reply(self, question: Question, scores: Sequence[float]) -> str:
        if len(scores) != 1:
            raise ValueError(f"there are {len(scores):,} numbers; expected one")
        return self.number_reply(scores[0])


def _baselines(task: RegressionTask, reference: "ReferenceSet") -> "Baselines":
    from protassay.tasks.regression.baselines import RegressionBaselines

    return RegressionBaselines(task, reference)


def _profile(task: RegressionTask, examples: Sequence[AnyExample], searcher: "Searcher") -> Sequence[Predictor]:
    from protassay.tasks.regression.baselines import profile_baseline

    return profile_baseline(task, examples, searcher)


REGRESSION = Parts(
    RegressionTask,
    takes=("homologs",),
    baselines=_baselines,
    untrained_baselines=_profile,
    prompts=_Prompts,
    predictions=_Predictions,
    relatedness=RegressionRelatedness,
    report=RegressionReport,
    serving=RegressionServing,
)
