"""What all multiple-choice questions share: letters, rotations and grading."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from itertools import starmap
from typing import Any

from protassay.core.errors import InputError, excerpt
from protassay.core.example import AnswerT, Example, Question
from protassay.metrics.metric import Floats, mean_metric
from protassay.metrics.overlap import MACRO_F1, label_columns
from protassay.tasks.mcq.letters import ALL_LETTERS, read_choice
from protassay.tasks.task import Grade, Task

HOW_TO_ANSWER = "Exactly one option is right. End your reply with its letter in place of X: [ANSWER]X[/ANSWER]"
_ACCURACIES = {
    "accuracy": "The share of questions answered rightly, with the options in their given order.",
    "consistent_accuracy": "The share of questions answered rightly in every rotation of the options.",
    "rotation_accuracy": "The share of right answers over all rotations of the options.",
}


def choosing(position: int) -> str:
    return f"[ANSWER]{ALL_LETTERS[position]}[/ANSWER]"


class Choosing(Task[AnswerT]):
    name = "mcq"
    metrics = (*starmap(mean_metric, _ACCURACIES.items()), MACRO_F1)
    rewards = ("accuracy",)

    @abstractmethod
    def offered(self, question: Question) -> Sequence[str]:
        """Return the options' labels, in the order of their letters."""

    @abstractmethod
    def right_position(self, example: Example[AnswerT]) -> int: ...

    @abstractmethod
    def rotated(self, question: Question, turn: int) -> Question:
        """Return the question with its first `turn` options moved to the end."""

    def truth(self, example: Example[AnswerT]) -> str:
        return ALL_LETTERS[self.right_position(example)]

    def grade(self, reply: str, truth: Any) -> Grade:
        return _graded(reply, true_letter(truth), len(ALL_LETTERS))

    def grade_example(self, example: Example[AnswerT], replies: Sequence[str]) -> Grade:
        """A baseline gives one reply for all rotations, since its choice does not depend on the order."""
        options, position = self.offered(example.question), self.right_position(example)
        letters = ALL_LETTERS[: len(options)]
        grades = [
            _graded(reply, letters[position - turn], len(letters), [*options[turn:], *options[:turn]])
            for turn, reply in enumerate(replies)
        ]
        right, chosen = [grade.counts["accuracy"] for grade in grades], [grade.prediction for grade in grades]
        first = grades[0]
        return replace(
            first,
            counts=dict(zip(_ACCURACIES, (right[0], min(right), sum(right) / len(right)), strict=True)),
            parts={options[letters.index(first.prediction)]} if first.prediction else set(),
            remarks={f"chose_{letter}": chosen.count(letter) for letter in letters},
        )

    def pooled_columns(self, answers: Sequence[AnswerT], grades: Sequence[Grade]) -> dict[str, Floats]:
        right = [min(self.label_parts(answer)) for answer in answers]
        return label_columns(right, [next(iter(grade.parts), None) for grade in grades])

    def metric_settings(self) -> dict[str, str]:
        settings = dict.fromkeys(_ACCURACIES if self.options.rotate else ["accuracy"], "answer:last-committed")
        # Without the table, the options behind the letters are not known.
        return settings | ({"macro_f1": "answer:last-committed|labels:true"} if self.rows.all else {})


def _graded(reply: str, right: str, offered: int, options: Sequence[str] = ()) -> Grade:
    letter, reason = read_choice(reply, offered, options)
    return Grade(letter, {"accuracy": float(letter == right)}, unparsed_reason=reason)


def true_letter(truth: Any) -> str:
    if not isinstance(truth, str):
        raise InputError(f"the reference for accuracy must be text, not {type(truth).__name__}")
    if (letter := truth.strip().upper()) not in ALL_LETTERS:
        raise InputError(f'a reference is "{excerpt(truth)}"; expected a letter from A to J')
    return letter
