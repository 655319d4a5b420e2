"""What reports say of multiple-choice questions."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from protassay.tasks.mcq.fragments import LETTERS
from protassay.tasks.mcq.letters import ALL_LETTERS
from protassay.tasks.mcq.shortcuts import shortcut_sentence
from protassay.tasks.mcq.task import Known, McqTask
from protassay.tasks.report import Details, Report

if TYPE_CHECKING:
    from protassay.core.summary import Summary


class FragmentReport(Report):
    title = "Multiple-choice questions"
    terminal_metrics = ("consistent_accuracy", "macro_f1")
    groupings: ClassVar = {"distractor_source": "the source of the distractors"}

    lists_parts, groups_a_lone_subtask = False, True

    def details(self, answers: Sequence[Any]) -> Details:
        return {"chance": 1 / len(LETTERS)}

    @classmethod
    def sentences(cls, summary: "Summary") -> Iterable[str]:
        details = summary.details
        if checked := shortcut_sentence(details):
            yield checked
        else:
            caveat = f"Chance is {details['chance']}, so this does not compare with VenusX's full-label accuracy."
            if (accuracy := details.get("full_label_accuracy")) is not None:
                caveat += f" Over all labels, the best training hit is right for {accuracy:.3f}."
            yield caveat
        if (supported := details.get("supported")) is not None:
            yield f"For {supported:.1%} of the questions, some hit's annotations speak for an option."
        for name, result in summary.models.items():
            times = ((letter, result.details.get(f"chose_{letter}")) for letter in ALL_LETTERS)
            yield f"{name} chose {', '.join(f'{letter} {n:,}' for letter, n in times if n is not None)} times."


class McqReport(FragmentReport):
    task: McqTask

    def details(self, answers: Sequence[Known]) -> Details:
        return self.task.shortcuts(answers).details()
