"""Reading and asking multiple-choice questions in any layout."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

from protassay.core.example import Example, Protein, Question
from protassay.core.ontology import Ontology
from protassay.formats.enzymes import EC_COLUMNS, stated_ec_numbers
from protassay.formats.files import uncompressed_name
from protassay.formats.lists import item_texts, read_collection
from protassay.formats.obo import load_ontology
from protassay.formats.records import stated_terms
from protassay.formats.rows import Row, Table, column_name
from protassay.tasks.layout import ID_ALIASES, SEQUENCE_ALIASES, Layout
from protassay.tasks.mcq.cells import ANSWER_COLUMNS, CHOICE_COLUMNS, OPTION_COLUMNS, conform_questions
from protassay.tasks.mcq.choosing import HOW_TO_ANSWER, Choosing, true_letter
from protassay.tasks.mcq.ideal_answers import IDEAL_COLUMNS, offer_ideal_answers
from protassay.tasks.mcq.letters import ALL_LETTERS
from protassay.tasks.mcq.shortcuts import Shortcuts, measure_shortcuts

_ANY_QUESTION = "Which of these is true of this protein?"
# LiveProteinBench's rows hold no question: each file asks one, and is named for it.
_QUESTION_OF_FILE = {
    "active_site": "Which of these is an active site of this enzyme?",
    "catalytic_activity": "Which reaction does this enzyme catalyse?",
    "cofactor": "Which cofactor does this protein need?",
    "ec_number": "Which Enzyme Commission (EC) number does this protein have?",
    "go_biological_process": "In which biological process does this protein take part?",
    "go_cellular_component": "Where in the cell is this protein found?",
    "go_molecular_function": "Which molecular function does this protein have?",
    "motif_position": "At which positions does this protein have a conserved motif?",
    "pathway": "In which pathway does this protein act?",
    "ph": "At which pH is this protein most active?",
    "temperature": "To which temperatures is this protein adapted?",
    "transmembrane": "Which stretch of this protein crosses a membrane?",
}
_DESCRIBING_COLUMNS = (
    *("answer", "answer_text", "label", "labels", "correct_ipr", "interpro_id", "interpro", "interpro_formatted"),
    *("description", "protein_names", "protein_function", "function_cc", "catalytic_activity", "cofactor", "pathway"),
    *("active_site", "subcellular_location", "subcellular_location_cc", "keywords"),
)
_ALIASES = {"id": (*ID_ALIASES, "uid"), "sequence": SEQUENCE_ALIASES}


class Known(NamedTuple):
    """What is known of a protein: the right choice, or for a row that asks nothing, all its annotations."""

    texts: tuple[str, ...]
    choices: tuple[str, ...] = ()
    position: int = 0
    question: str = _ANY_QUESTION


def posed(sequence: str, question: str, choices: Sequence[str]) -> Question:
    return Question(sequence, {"question": question, "choices": list(choices)})


class _Layout(Layout):
    def fits(self, table: Table) -> bool:
        """A table of pairs may name its proteins a and b, as options are named."""
        protein_columns = {*table.taken_from.get("sequence", ()), *table.taken_from.get("id", ())}
        return super().fits(table) and protein_columns.isdisjoint(CHOICE_COLUMNS)

    def infer_columns(self, table: Table) -> None:
        if set(IDEAL_COLUMNS) <= set(table.columns) and set(CHOICE_COLUMNS).isdisjoint(table.columns):
            offer_ideal_answers(table, has_sequences="sequence" not in self.lacks(table))

    def prepare(self, table: Table) -> None:
        conform_questions(table)
        for row in table.rows:
            topic = column_name(row.text("subtask") or uncompressed_name(table.path).stem)
            row.put("question", row.text("question") or _QUESTION_OF_FILE.get(topic, _ANY_QUESTION))

    def cells_from_path(self, row: Row) -> dict[str, str]:
        question = row.text("question")
        return {"question": question} if question in _QUESTION_OF_FILE.values() else {}


class McqTask(Choosing[Known]):
    layout: ClassVar[Layout] = _Layout(
        "sequence",
        ("answer", "answer_text"),
        required=("choices",),
        optional=("question",),
        aliases={**_ALIASES, "choices": CHOICE_COLUMNS, "answer": ANSWER_COLUMNS},
        telling=("answer_position", "explanation", "solution", "rationale", *IDEAL_COLUMNS),
        also_read=OPTION_COLUMNS,
        extra_columns=("distractor_source",),
    )

    def read_answer(self, row: Row) -> Known | None:
        if (position := row.cells.get("answer_position")) is not None:
            return Known((row.cells["answer"],), tuple(row.cells["choices"]), position, row.cells["question"])
        if row.cells.get("choices"):
            return None
        texts = [*sorted(stated_ec_numbers(row)), *stated_terms(row)]
        for column in filter(row.cells.get, _DESCRIBING_COLUMNS):
            listed = read_collection(row, column)
            texts += item_texts(row, column, listed) if isinstance(listed, list) else [row.text(column)]
        return known_from(texts)

    def read_question(self, row: Row) -> Question:
        if not row.cells["choices"]:
            raise row.error("choices is empty")
        return posed(self.layout.read_sequence(row), row.cells["question"], row.cells["choices"])

    def label_parts(self, answer: Known) -> frozenset[str]:
        return frozenset(answer.texts)

    @cached_property
    def ontology(self) -> Ontology:
        return load_ontology(self.options.ontology)

    def prompt(self, question: Question) -> str:
        options = "\n".join(map("{}) {}".format, ALL_LETTERS, self.offered(question)))
        asked = question.fields["question"]
        if "ideal" in self.rows.columns and question.sequence in asked:
            return f"{asked}\n\n{options}\n\n{HOW_TO_ANSWER}"
        return f"{asked}\n\nSequence: {question.sequence}\n\n{options}\n\n{HOW_TO_ANSWER}"

    def offered(self, question: Question) -> list[str]:
        return list(question.fields["choices"])

    def right_position(self, example: Example[Known]) -> int:
        return example.answer.position

    def rotated(self, question: Question, turn: int) -> Question:
        choices = self.offered(question)
        return replace(question, fields={**question.fields, "choices": choices[turn:] + choices[:turn]})

    def example_of(self, truth: Any) -> Example[Known]:
        known = Known((letter := true_letter(truth),), ALL_LETTERS, ALL_LETTERS.index(letter))
        return Example(Protein("", ""), "", known, posed("", known.question, known.choices))

    def shortcuts(self, answers: Sequence[Known]) -> Shortcuts:
        """The guesser learns from the training rows, or else from the other questions."""
        trained = list(filter(None, map(self.read_answer, self.rows.training)))
        seen = trained or filter(None, map(self.read_answer, self.rows.evaluated))
        tests = [(answer.choices, answer.texts[0]) for answer in answers if answer.choices]
        return measure_shortcuts(tests, (text for each in seen for text in each.texts), knows_tests=not trained)


class AnnotatedProteins(McqTask):
    """Any other task's table, or a UniProt export, as `--train`."""

    layout = Layout(
        "sequence",
        (*_DESCRIBING_COLUMNS, *EC_COLUMNS, "go_ids", "go_mf", "go_bp", "go_cc"),
        aliases={**_ALIASES, "go_ids": ("gene_ontology_ids", "gene_ontology_go")},
    )


def known_from(texts: Iterable[str]) -> Known | None:
    return Known(distinct) if (distinct := tuple(dict.fromkeys(filter(None, texts)))) else None
