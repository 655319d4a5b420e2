"""Four-choice questions: which InterPro entry does a fragment belong to?"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from protassay.core.errors import excerpt
from protassay.core.example import Example, Question
from protassay.formats.rows import Row
from protassay.formats.sequences import read_sequence
from protassay.metrics.macro_f1 import MACRO_F1, label_columns
from protassay.metrics.metric import Floats, Metric, mean_metric
from protassay.tasks.letters import read_choice
from protassay.tasks.task import Grade, Task

LETTERS = ("A", "B", "C", "D")
OPTION_COLUMNS = [(f"option_{letter}_ipr", f"option_{letter}_desc") for letter in "abcd"]


class Option(NamedTuple):
    entry: str
    name: str


@dataclass(frozen=True)
class McqQuestion(Question):
    fragment: str
    """The sequence with `|` between its parts."""
    options: tuple[Option, ...]

    @property
    def wording(self) -> tuple[str, ...]:
        return self.fragment, *(option.entry for option in self.options)

    def letter(self, entry: str) -> str:
        return LETTERS[[option.entry for option in self.options].index(entry)]


def as_reply(letter: str) -> str:
    return f"[ANSWER]{letter}[/ANSWER]"


class McqTask(Task[McqQuestion, str]):
    """An answer is the right option's InterPro accession."""

    name = "mcq"
    context = ("sequence",)
    metrics: Sequence[Metric] = ()

    def __init__(self, *, rotates: bool = False) -> None:
        self.rotates = rotates
        names = ("consistent_accuracy", "rotation_accuracy") if rotates else ()
        accuracy, *rotated = (mean_metric(name, "answer:last-committed") for name in ("accuracy", *names))
        self.metrics = [accuracy, *rotated, MACRO_F1]

    def read_sequence(self, row: Row) -> str:
        return read_sequence(row, "seq_fragment", in_parts=True).replace("|", "")

    def read_question(self, row: Row) -> McqQuestion:
        options = tuple(Option(row.required(entry), row.required(name)) for entry, name in OPTION_COLUMNS)
        answer = self.read_answer(row) or row.required("correct_ipr")
        if (times := sum(option.entry == answer for option in options)) != 1:
            raise row.error(f"the right entry {excerpt(answer)} is offered {times} times; expected once")
        fragment = read_sequence(row, "seq_fragment", in_parts=True)
        return McqQuestion(fragment.replace("|", ""), fragment, options)

    def read_answer(self, row: Row) -> str | None:
        letter, entry = row.text("correct_letter").upper(), row.text("correct_ipr")
        if not letter:
            return entry or None
        if letter not in LETTERS:
            raise row.error(f'correct_letter is "{excerpt(letter)}"; expected A, B, C or D')
        offered = row.required(OPTION_COLUMNS[LETTERS.index(letter)][0])
        if entry and entry != offered:
            raise row.error(f"correct_letter {letter} is {offered}, but correct_ipr is {excerpt(entry)}")
        return offered

    def prompt(self, question: McqQuestion) -> str:
        parts = ' Its separate parts are joined by "|".' if "|" in question.fragment else ""
        options = "\n".join(
            f"{letter}) {option.entry} - {option.name}"
            for letter, option in zip(LETTERS, question.options, strict=True)
        )
        return (
            f"Which InterPro entry does this protein fragment belong to?{parts}\n\n"
            f"Fragment: {question.fragment}\n\n{options}\n\n"
            f"Exactly one option is right. End your reply with its letter in place of X: {as_reply('X')}"
        )

    def grade(self, example: Example[McqQuestion, str], reply: str) -> Grade:
        letter, reason = read_choice(reply)
        chosen = {example.question.options[LETTERS.index(letter)].entry} if letter else set()
        right = float(letter == self.show_answer(example))
        # As for a baseline, whose choice does not depend on the order. A model's rotations are graded apart.
        counts = dict.fromkeys(("accuracy", "consistent_accuracy", "rotation_accuracy"), right)
        remarks = {f"chose_{each}": int(each == letter) for each in LETTERS}
        return Grade(letter, counts, chosen, remarks=remarks, unparsed_reason=reason)

    def pooled_columns(self, answers: Sequence[str], grades: Sequence[Grade]) -> dict[str, Floats]:
        return label_columns(answers, [next(iter(grade.predicted_parts), None) for grade in grades])

    def label(self, answer: str) -> Hashable:
        return answer

    def label_parts(self, answer: str) -> frozenset[str]:
        return frozenset([answer])

    def show_answer(self, example: Example[McqQuestion, str]) -> str:
        return example.question.letter(example.answer)

    def details(self, answers: Sequence[str]) -> dict[str, str | int | float]:
        return {"chance": 1 / len(LETTERS)}
