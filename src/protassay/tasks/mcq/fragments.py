"""VenusX's layout: a fragment, and four InterPro entries with their names."""

from collections.abc import Iterable, Sequence
from itertools import chain

from protassay.core.errors import excerpt
from protassay.core.example import Example, Question
from protassay.formats.rows import Row
from protassay.formats.sequences import read_sequence
from protassay.tasks.layout import Layout
from protassay.tasks.mcq.choosing import HOW_TO_ANSWER, Choosing

LETTERS = ("A", "B", "C", "D")
OPTION_COLUMNS = [(f"option_{letter}_ipr", f"option_{letter}_desc") for letter in "abcd"]


def fragment_question(fragment: str, options: Iterable[tuple[str, str]]) -> Question:
    """`fragment` has `|` between its parts, and an option is an entry and its name."""
    cells = dict(zip(chain(*OPTION_COLUMNS), chain(*options), strict=True))
    return Question(fragment.replace("|", ""), {"seq_fragment": fragment, **cells})


def offered(question: Question) -> list[str]:
    return [question.fields[entry] for entry, _ in OPTION_COLUMNS]


class _Layout(Layout):
    def read_sequence(self, row: Row) -> str:
        return read_sequence(row, "seq_fragment", in_parts=True).replace("|", "")


class FragmentTask(Choosing[str]):
    """An answer is the right option's InterPro accession."""

    layout = _Layout(
        "seq_fragment",
        ("correct_letter", "correct_ipr"),
        question=tuple(chain(*OPTION_COLUMNS)),
        aliases={"id": ("uid",), "subtask": ("annotation",), "correct_ipr": ("interpro_id",)},
        telling=("interpro_label",),
        extra_columns=("distractor_source",),
    )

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

    def read_question(self, row: Row) -> Question:
        options = [(row.required(entry), row.required(name)) for entry, name in OPTION_COLUMNS]
        answer = self.read_answer(row) or row.required("correct_ipr")
        if (times := sum(entry == answer for entry, _ in options)) != 1:
            raise row.error(f"the right entry {excerpt(answer)} is offered {times} times; expected once")
        return fragment_question(read_sequence(row, "seq_fragment", in_parts=True), options)

    def prompt(self, question: Question) -> str:
        cells = question.fields
        parts = ' Its separate parts are joined by "|".' if "|" in cells["seq_fragment"] else ""
        options = "\n".join(
            f"{letter}) {cells[entry]} - {cells[name]}"
            for letter, (entry, name) in zip(LETTERS, OPTION_COLUMNS, strict=True)
        )
        return (
            f"Which InterPro entry does this protein fragment belong to?{parts}\n\n"
            f"Fragment: {cells['seq_fragment']}\n\n{options}\n\n{HOW_TO_ANSWER}"
        )

    def offered(self, question: Question) -> Sequence[str]:
        return offered(question)

    def right_position(self, example: Example[str]) -> int:
        return offered(example.question).index(example.answer)

    def rotated(self, question: Question, turn: int) -> Question:
        options = [(question.fields[entry], question.fields[name]) for entry, name in OPTION_COLUMNS]
        return fragment_question(question.fields["seq_fragment"], options[turn:] + options[:turn])


def entry_names(rows: Iterable[Row]) -> dict[str, str]:
    return {row.text(entry): row.text(name) for row in rows for entry, name in OPTION_COLUMNS}
