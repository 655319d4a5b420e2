"""What all multiple-choice questions share: letters, rotations and grading."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import starmap
from typing import TYPE_CHECKING, Any, ClassVar

from protassay.core.errors import InputError, excerpt
from protassay.core.example import AnswerT, AnyExample, Example, Question
from protassay.core.limits import MIN_CONFIDENCE
from protassay.metrics.metric import Floats, mean_metric
from protassay.metrics.overlap import MACRO_F1, label_columns
from protassay.tasks.confidence import is_distribution
from protassay.tasks.guessing import Guesser
from protassay.tasks.mcq.letters import ALL_LETTERS, read_choice
from protassay.tasks.mcq.shortcuts import shortcut_sentence
from protassay.tasks.task import Grade, Task, commonest

if TYPE_CHECKING:
    from protassay.core.summary import Summary

HOW_TO_ANSWER = "Exactly one option is right. End your reply with its letter in place of X: [ANSWER]X[/ANSWER]"
_ACCURACIES = {
    "accuracy": "The share of questions answered rightly, with the options in their given order.",
    "consistent_accuracy": "The share of questions answered rightly in every rotation of the options.",
    "rotation_accuracy": "The share of right answers over all rotations of the options.",
}


def choosing(position: int) -> str:
    return f"[ANSWER]{ALL_LETTERS[position]}[/ANSWER]"


class Choosing(Task[AnswerT]):
    name, title = "mcq", "Multiple-choice questions"
    metrics = (*starmap(mean_metric, _ACCURACIES.items()), MACRO_F1)
    rewards = ("accuracy",)
    terminal_metrics = ("consistent_accuracy", "macro_f1")
    takes, extra_columns = ("rotate",), ("distractor_source",)
    groupings: ClassVar = {"distractor_source": "the source of the distractors"}
    lists_parts, groups_a_lone_subtask = False, True

    @abstractmethod
    def offered(self, question: Question) -> Sequence[str]:
        """Return the options' labels, in the order of their letters."""

    @abstractmethod
    def right_position(self, example: Example[AnswerT]) -> int: ...

    @abstractmethod
    def rotated(self, question: Question, turn: int) -> Question:
        """Return the question with its first `turn` options moved to the end."""

    def variants(self, example: Example[AnswerT]) -> Mapping[str, Question]:
        """With --rotate, every rotation of the options, so that a favourite letter earns nothing."""
        turns = range(1, len(self.offered(example.question)) if self.options.rotate else 0)
        rotations = {f"{example.id}@rotation{turn}": self.rotated(example.question, turn) for turn in turns}
        return {example.id: example.question} | rotations

    def scored_reply(self, question: Question, scores: Mapping[str, float]) -> str:
        """Labels are letters, or the options themselves, of which those that are not offered cannot be chosen."""
        options = self.offered(question)
        chances = [
            scores.get(letter, scores.get(option, 0)) for letter, option in zip(ALL_LETTERS, options, strict=False)
        ]
        best = max(sorted(range(len(options)), key=options.__getitem__), key=chances.__getitem__)
        is_named = chances[best] >= MIN_CONFIDENCE or (chances[best] > 0 and is_distribution(scores))
        return choosing(best) if is_named else ""

    def guesser(self, examples: Sequence[Example[AnswerT]]) -> Guesser:
        return _LetterGuesser(self, examples)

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

    def majority(self, grades: Sequence[Grade]) -> float:
        return commonest(grades).counts["accuracy"]

    def pooled_columns(self, answers: Sequence[AnswerT], grades: Sequence[Grade]) -> dict[str, Floats]:
        right = [min(self.label_parts(answer)) for answer in answers]
        return label_columns(right, [next(iter(grade.parts), None) for grade in grades])

    def metric_settings(self) -> dict[str, str]:
        settings = dict.fromkeys(_ACCURACIES if self.options.rotate else ["accuracy"], "answer:last-committed")
        # Without the table, the options behind the letters are not known.
        return settings | ({"macro_f1": "answer:last-committed|labels:true"} if self.rows.all else {})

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


class _LetterGuesser(Guesser):
    task: Choosing[Any]

    def constants(self) -> Iterator[str]:
        return map(choosing, range(len(ALL_LETTERS)))

    def shotgun(self, example: AnyExample) -> str:
        return f"[ANSWER]{', '.join(ALL_LETTERS[: len(self.task.offered(example.question))])}[/ANSWER]"


def _graded(reply: str, right: str, offered: int, options: Sequence[str] = ()) -> Grade:
    letter, reason = read_choice(reply, offered, options)
    return Grade(letter, {"accuracy": float(letter == right)}, unparsed_reason=reason)


def true_letter(truth: Any) -> str:
    if not isinstance(truth, str):
        raise InputError(f"the reference for accuracy must be text, not {type(truth).__name__}")
    if (letter := truth.strip().upper()) not in ALL_LETTERS:
        raise InputError(f'a reference is "{excerpt(truth)}"; expected a letter from A to J')
    return letter
