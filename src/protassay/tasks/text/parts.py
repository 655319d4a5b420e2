"""The optional parts of the text task."""

from collections.abc import Hashable, Iterable, Mapping
from typing import TYPE_CHECKING, Any

from protassay.core.example import Question
from protassay.core.limits import MIN_CONFIDENCE
from protassay.formats.records import Record
from protassay.metrics.vocabulary import entity_key
from protassay.tasks.parts import Parts
from protassay.tasks.predictions import Predictions
from protassay.tasks.prompts import Prompts, RetrievalMethod
from protassay.tasks.records import Records
from protassay.tasks.relatedness import Relatedness
from protassay.tasks.text.build import TextRows
from protassay.tasks.text.earlier import known_baselines
from protassay.tasks.text.rapm_protocol import RAPM_RETRIEVAL
from protassay.tasks.text.report import TextReport
from protassay.tasks.text.rubric import RUBRIC
from protassay.tasks.text.serving import TextServing
from protassay.tasks.text.task import Description, TextTask

if TYPE_CHECKING:
    from protassay.retrieval.reference import ReferenceSet
    from protassay.tasks.baselines import Baselines


class _Prompts(Prompts):
    task: TextTask

    rubric = RUBRIC

    @property
    def retrieval(self) -> RetrievalMethod:
        return RAPM_RETRIEVAL if self.task.is_as_rapm else RetrievalMethod()

    def wording(self, question: Question) -> tuple[str, ...]:
        return question.sequence, question.fields["instruction"]


class _Predictions(Predictions):
    task: TextTask

    takes_probes = False

    def answer_cells(self, answer: Description) -> dict[str, Any]:
        return {"description": answer.text, "metadata": answer.metadata}

    def named_label(self, text: str) -> str | None:
        return text if entity_key(text) in self.task.vocabulary.entities else None

    def scored_reply(self, question: Question, scores: Mapping[str, float]) -> str:
        """Only the named labels are written, since a classifier may score thousands."""
        if named := [name for name, score in scores.items() if score >= MIN_CONFIDENCE]:
            return "; ".join(named)
        best = max(scores, key=scores.__getitem__, default=None)
        return "" if best is None else f"{best} (confidence {scores[best]!r})"


class _Relatedness(Relatedness):
    task: TextTask

    def label(self, answer: Description) -> Hashable:
        if self.task.is_as_rapm:
            return answer.metadata or answer.text
        return self.task.label_parts(answer) or entity_key(answer.metadata or answer.text)


class _Records(Records):
    def stored_answers(self, record: Record) -> Iterable[Description]:
        return [Description(record.description, record.metadata)] if record.description else []


def _baselines(task: TextTask, reference: "ReferenceSet") -> "Baselines":
    from protassay.tasks.text.baselines import TextBaselines

    return TextBaselines(task, reference)


TEXT = Parts(
    TextTask,
    takes=("rapm",),
    baselines=_baselines,
    untrained_baselines=known_baselines,
    prompts=_Prompts,
    predictions=_Predictions,
    relatedness=_Relatedness,
    records=_Records,
    report=TextReport,
    serving=TextServing,
    build=TextRows,
)
