"""The optional parts of the label task."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any

from protassay.core.example import Question
from protassay.core.progress import notices
from protassay.formats.enzyme_transfers import Transfers
from protassay.formats.records import Record
from protassay.formats.rows import Row
from protassay.tasks.confidence import named_labels
from protassay.tasks.label.build import LabelRows
from protassay.tasks.label.cells import is_entry, split_items
from protassay.tasks.label.classes import Classes
from protassay.tasks.label.report import LabelReport
from protassay.tasks.label.task import Labelled, LabelTask
from protassay.tasks.parts import Parts
from protassay.tasks.predictions import Predictions, commonest
from protassay.tasks.predictor import ListedScores
from protassay.tasks.prompts import Prompts
from protassay.tasks.records import Records
from protassay.tasks.serving import Serving
from protassay.tasks.task import Grade

if TYPE_CHECKING:
    from protassay.retrieval.reference import ReferenceSet
    from protassay.tasks.baselines import Baselines

_SCORES_KEPT = 10
_NO_CLASSES = (
    "label_f1 has no grader that lists the classes, so it takes whatever else an answer says for wrong labels. "
    "Pass grader= a folder from `protassay export`."
)


class _Prompts(Prompts):
    task: LabelTask

    def template_fields(self, question: Question) -> Mapping[str, Any]:
        return {"classes": self.task.classes.all}


class _Predictions(Predictions):
    task: LabelTask

    def answer_cells(self, answer: Labelled) -> dict[str, Any]:
        return {"label": answer[0] if self.task.has_one_label else list(answer)}

    def named_label(self, text: str) -> str | None:
        items = split_items([text])
        if len(items) != 1:
            return None
        if items[0] in self.task.classes:
            return self.task.classes.spelling(items[0])
        ids = self.task.stated.syntax.ids_in(items[0])
        return ids[0] if len(ids) == 1 else None

    def scored_reply(self, question: Question, scores: Mapping[str, float]) -> str:
        """Only the named labels are written, since a classifier may score thousands."""
        if named := named_labels(scores):
            return "; ".join(named)
        best = max(scores, key=scores.__getitem__, default=None)
        return "" if best is None else f"{best} ({scores[best]!r})"

    def labelled_reply(self, question: Question, scores: Mapping[str, float], chosen: Sequence[str]) -> ListedScores:
        return ListedScores(islice(scores.items(), max(len(chosen), _SCORES_KEPT)), "; ".join(chosen))

    def majority(self, grades: Sequence[Grade]) -> float | None:
        return commonest(grades).counts["label_f1"] if self.task.has_one_label else None


class _Records(Records):
    task: LabelTask

    def read_entries(self, row: Row) -> dict[str, str]:
        return dict.fromkeys(filter(is_entry, self.task.stated.of(row)), "")

    def read_enzymes(self, row: Row) -> Iterable[str]:
        return self.task.stated.enzymes_of(row)

    def stored_answers(self, record: Record) -> Iterable[Labelled]:
        labels = (
            *(sorted(record.ec) if self.task.classes.has_ec else []),
            *(sorted(record.interpro) if self.task.classes.has_entries else []),
        )
        return [labels] if labels else []


class _Serving(Serving):
    task: LabelTask

    _has_warned = False

    def reward(self, name: str, reply: str, truth: Any) -> float:
        earned = super().reward(name, reply, truth)
        if earned < 1 and not self._has_warned and self.task.lacks_classes_for(truth):
            self._has_warned = True
            notices.warning(_NO_CLASSES)
        return earned

    def grader_state(self) -> dict[str, Any]:
        transfers = self.task.transfers.successors if self.task.classes.has_ec else None
        return {"classes": self.task.classes.all, "has_enzymes": self.task.classes.has_ec, "transfers": transfers}

    def restore_grader(self, state: Mapping[str, Any]) -> None:
        self.task.classes = Classes(state.get("classes") or (), has_enzymes=state.get("has_enzymes"))
        if state.get("transfers") is not None:
            self.task.transfers = Transfers(state["transfers"])


def _baselines(task: LabelTask, reference: "ReferenceSet") -> "Baselines":
    from protassay.tasks.label.baselines import LabelBaselines

    return LabelBaselines(task, reference)


LABEL = Parts(
    LabelTask,
    baselines=_baselines,
    prompts=_Prompts,
    predictions=_Predictions,
    records=_Records,
    report=LabelReport,
    serving=_Serving,
    build=LabelRows,
)
