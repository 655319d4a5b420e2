"""Reading, asking and grading fragment questions."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING, Any, ClassVar

from protassay.core.errors import InputError, excerpt
from protassay.core.example import Example, Question
from protassay.formats.records import Record
from protassay.formats.rows import Row
from protassay.formats.sequences import read_sequence
from protassay.metrics.metric import Floats, mean_metric
from protassay.metrics.overlap import MACRO_F1, label_columns
from protassay.tasks.mcq.letters import read_choice
from protassay.tasks.task import Grade, Layout, Task, commonest

if TYPE_CHECKING:
    from protassay.core.summary import Summary
    from protassay.retrieval.reference import ReferenceSet
    from protassay.tasks.lookup import Lookup

LETTERS = ("A", "B", "C", "D")
OPTION_COLUMNS = [(f"option_{letter}_ipr", f"option_{letter}_desc") for letter in "abcd"]
_ACCURACIES = ("accuracy", "consistent_accuracy", "rotation_accuracy")


def fragment_question(fragment: str, options: Iterable[tuple[str, str]]) -> Question:
    """`fragment` has `|` between its parts, and an option is an entry and its name."""
    cells = dict(zip(chain(*OPTION_COLUMNS), chain(*options), strict=True))
    return Question(fragment.replace("|", ""), {"seq_fragment": fragment, **cells})


def offered(question: Question) -> list[str]:
    return [question.fields[entry] for entry, _ in OPTION_COLUMNS]


def choosing(question: Question, entry: str) -> str:
    return f"[ANSWER]{LETTERS[offered(question).index(entry)]}[/ANSWER]"


class McqTask(Task[str]):
    """An answer is the right option's InterPro accession."""

    name, title = "mcq", "Fragment questions"
    layout = Layout(
        "seq_fragment",
        ("correct_letter", "correct_ipr"),
        question=tuple(chain(*OPTION_COLUMNS)),
        aliases={"id": ("uid",), "subtask": ("annotation",), "correct_ipr": ("interpro_id",)},
        telling=("interpro_label",),
    )
    metrics = (*map(mean_metric, _ACCURACIES), MACRO_F1)
    rewards = ("accuracy",)
    terminal_metrics = ("consistent_accuracy", "macro_f1")
    takes, extra_columns = ("rotate",), ("distractor_source",)
    groupings: ClassVar = {"distractor_source": "the source of the distractors"}
    lists_parts, groups_a_lone_subtask = False, True

    def read_sequence(self, row: Row) -> str:
        return read_sequence(row, "seq_fragment", in_parts=True).replace("|", "")

    def read_answer(self, row: Row) -> str | None:
        letter, entry = row.text("correct_letter").upper(), row.text("correct_ipr")
        if not letter:
            return entry or None
        if letter not in LETTERS:
            raise row.error(f'correct_letter is "{excerpt(letter)}"; expected A, B, C or D')
        named = row.required(OPTION_COLUMNS[LETTERS.index(letter)][0])
        if entry and entry != named:
            raise row.error(f"correct_letter {letter} is {named}, but correct_ipr is {excerpt(entry)}")
        return named

    def read_entries(self, row: Row) -> dict[str, str]:
        entry = self.read_answer(row)
        return {entry: entry_names([row]).get(entry, "")} if entry else {}

    def stored_answers(self, record: Record) -> Iterable[str]:
        return record.interpro

    def answer_cells(self, answer: str) -> dict[str, Any]:
        return {"correct_ipr": answer}

    def read_question(self, row: Row) -> Question:
        options = [(row.required(entry), row.required(name)) for entry, name in OPTION_COLUMNS]
        answer = self.read_answer(row) or row.required("correct_ipr")
        if (times := sum(entry == answer for entry, _ in options)) != 1:
            raise row.error(f"the right entry {excerpt(answer)} is offered {times} times; expected once")
        return fragment_question(read_sequence(row, "seq_fragment", in_parts=True), options)

    def wording(self, question: Question) -> tuple[str, ...]:
        return question.fields["seq_fragment"], *offered(question)

    def prompt(self, question: Question) -> str:
        cells = question.fields
        parts = ' Its separate parts are joined by "|".' if "|" in cells["seq_fragment"] else ""
        options = "\n".join(
            f"{letter}) {cells[entry]} - {cells[name]}"
            for letter, (entry, name) in zip(LETTERS, OPTION_COLUMNS, strict=True)
        )
        return (
            f"Which InterPro entry does this protein fragment belong to?{parts}\n\n"
            f"Fragment: {cells['seq_fragment']}\n\n{options}\n\n"
            "Exactly one option is right. End your reply with its letter in place of X: [ANSWER]X[/ANSWER]"
        )

    def variants(self, example: Example[str]) -> Mapping[str, Question]:
        """With --rotate, all four rotations of the options, so that a favourite letter earns nothing."""
        cells, asked = example.question.fields, {example.id: example.question}
        options = [(cells[entry], cells[name]) for entry, name in OPTION_COLUMNS]
        for turn in range(1, len(LETTERS) if self.options.rotate else 0):
            rotated = options[turn:] + options[:turn]
            asked[f"{example.id}@rotation{turn}"] = fragment_question(cells["seq_fragment"], rotated)
        return asked

    def scored_reply(self, question: Question, scores: Mapping[str, float]) -> str:
        """Labels are letters, or entries, of which those that are not offered cannot be chosen."""
        pairs = zip(LETTERS, offered(question), strict=True)
        chances = {entry: scores.get(letter, scores.get(entry, 0)) for letter, entry in pairs}
        return choosing(question, max(sorted(chances), key=chances.__getitem__)) if any(chances.values()) else ""

    def lookup(self, reference: "ReferenceSet") -> "Lookup":
        from protassay.tasks.mcq.lookup import McqLookup

        return McqLookup(self, reference)

    def truth(self, example: Example[str]) -> str:
        return LETTERS[offered(example.question).index(example.answer)]

    def example_of(self, truth: Any) -> Example[str]:
        if (letter := _true_letter(truth)) not in LETTERS:
            raise InputError(f'a reference is "{excerpt(letter)}"; expected A, B, C or D')
        return replace(super().example_of(letter), question=fragment_question("", zip(LETTERS, LETTERS, strict=True)))

    def grade(self, reply: str, truth: Any) -> Grade:
        letter, reason = read_choice(reply)
        return Grade(letter, {"accuracy": float(letter == _true_letter(truth))}, unparsed_reason=reason)

    def grade_example(self, example: Example[str], replies: Sequence[str]) -> Grade:
        """A baseline gives one reply for all rotations, since its choice does not depend on the order."""
        pairs = zip(replies, self.variants(example).values(), strict=False)
        grades = [self.grade(reply, self.truth(replace(example, question=question))) for reply, question in pairs]
        right, letters = [grade.counts["accuracy"] for grade in grades], [grade.prediction for grade in grades]
        return replace(
            grades[0],
            counts=dict(zip(_ACCURACIES, (right[0], min(right), sum(right) / len(right)), strict=True)),
            parts={offered(example.question)[LETTERS.index(letters[0])]} if letters[0] else set(),
            remarks={f"chose_{letter}": letters.count(letter) for letter in LETTERS},
        )

    def majority(self, grades: Sequence[Grade]) -> float:
        return commonest(grades).counts["accuracy"]

    def pooled_columns(self, answers: Sequence[str], grades: Sequence[Grade]) -> dict[str, Floats]:
        return label_columns(answers, [next(iter(grade.parts), None) for grade in grades])

    def metric_settings(self) -> dict[str, str]:
        settings = dict.fromkeys(_ACCURACIES if self.options.rotate else _ACCURACIES[:1], "answer:last-committed")
        # Without the table, the entries behind the letters are not known.
        return settings | ({"macro_f1": "answer:last-committed|labels:true"} if self.rows.all else {})

    def details(self, answers: Sequence[str]) -> dict[str, str | int | float]:
        return {"chance": 1 / len(LETTERS)}

    @classmethod
    def sentences(cls, summary: "Summary") -> Iterable[str]:
        caveat = f"Chance is {summary.details['chance']}, so this does not compare with VenusX's full-label accuracy."
        if (accuracy := summary.details.get("full_label_accuracy")) is not None:
            caveat += f" Over all labels, the best training hit is right for {accuracy:.3f}."
        yield caveat
        for name, result in summary.models.items():
            letters = (f"{letter} {result.details.get(f'chose_{letter}', 0):,}" for letter in LETTERS)
            yield f"{name} chose {', '.join(letters)} times."


def entry_names(rows: Iterable[Row]) -> dict[str, str]:
    return {row.text(entry): row.text(name) for row in rows for entry, name in OPTION_COLUMNS}


def _true_letter(truth: Any) -> str:
    if not isinstance(truth, str):
        raise InputError(f"the reference for accuracy must be text, not {type(truth).__name__}")
    return truth.strip().upper()
