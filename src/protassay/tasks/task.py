"""What every task provides. The methods that are not abstract suit a task whose answer is one short label."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Generic, NamedTuple, Self

from protassay.core.example import AnswerT, Example, Protein, Question
from protassay.core.text import AnyPath
from protassay.formats.records import Record
from protassay.formats.rows import Row, Table
from protassay.formats.sequences import read_sequence
from protassay.metrics.metric import Counts, Floats, Metric
from protassay.tasks.build import RowMaker
from protassay.tasks.predictor import Predictor

if TYPE_CHECKING:
    import polars as pl

    from protassay.core.summary import Summary
    from protassay.retrieval.reference import ReferenceSet
    from protassay.tasks.baselines import Baselines
    from protassay.tasks.guessing import Guesser

ID_ALIASES = ("protein_id", "entry")
SEQUENCE_ALIASES = ("seq_fragment", "seq_full", "protein_sequence")

PART_LISTS = ("matched", "false", "missed", "implied", "ungraded")

Truth = str | list[str]
"""A right answer as exports store it and rewards take it."""


@dataclass(frozen=True)
class Layout:
    """The columns by which a task's tables are recognised."""

    sequence: str
    answers: tuple[str, ...]
    """A table needs at least one of these."""
    question: tuple[str, ...] = ()
    """Columns that evaluated rows need, and training rows do not."""
    optional: tuple[str, ...] = ()
    aliases: Mapping[str, tuple[str, ...]] = field(default_factory=lambda: {"id": ID_ALIASES})
    """The names that published tables give these columns."""
    telling: tuple[str, ...] = ()
    """Columns that are not read as the answer, but give it away."""
    required: tuple[str, ...] = ()
    """Further columns that every table needs."""
    also_read: tuple[str, ...] = ()
    """Columns that few tables have, and that tell nothing about which task a table holds."""
    lists_labels: bool = False
    """Whether an answer is a set of labels, so that a table may give each in a row of its own."""

    @property
    def names(self) -> set[str]:
        return {self.sequence, *self.answers, *self.required, *self.question, *self.optional}.union(
            *self.aliases.values()
        )

    @property
    def never_shown(self) -> set[str]:
        return {*self.answers, *self.telling}.union(*(self.aliases.get(name, ()) for name in self.answers))

    def lacks(self, table: Table) -> list[str]:
        columns = {*table.columns}
        columns.update(name for name, others in self.aliases.items() if columns.intersection(others))
        needs = ((self.sequence,), *zip(self.required), self.answers)
        return [" or ".join(names) for names in needs if names and columns.isdisjoint(names)]


@dataclass(frozen=True)
class TaskOptions:
    aspect: str | None = None
    context: str | Sequence[str] | None = None
    ontology: AnyPath | None = None
    ia: AnyPath | None = None
    entities: Sequence[AnyPath] = ()
    tokenizer: str | None = None
    rotate: bool = False
    protocol: str = "default"
    enzymes: AnyPath | None = None
    homologs: AnyPath | None = None

    @property
    def fields(self) -> Sequence[str] | None:
        return self.context.split(",") if isinstance(self.context, str) else self.context


@dataclass(frozen=True)
class TaskRows:
    """The data that a task is set up on. A reward has none."""

    columns: Collection[str] = ()
    all: Sequence[Row] = ()
    training: Sequence[Row] = ()
    evaluated: Sequence[Row] = ()


@dataclass(frozen=True)
class Grade:
    prediction: str | None
    """What the reply was read as, for people; None when it holds no answer."""
    counts: Counts
    parts: Set[str] = frozenset()
    """The labels in the reply, to set beside the answer's `label_parts`."""
    unparsed_reason: str | None = None
    answer_text: str = ""
    """The part of the reply that was graded."""
    scores: Mapping[str, float] = field(default_factory=dict)
    """Of the labels, where the task reads any."""
    remarks: Mapping[str, int] = field(default_factory=dict)
    """Counts that score nothing, and are summed for the reader."""

    @property
    def has_scores(self) -> bool:
        """A label with no written score counts as 1."""
        return min(self.scores.values(), default=1) < 1


class Judgement(NamedTuple):
    score: float | None
    """From 0 to 1; None if the judge's answer cannot be read."""
    reason: str


class Rubric(NamedTuple):
    """How a model judges a task's replies."""

    edition: int
    prompt: Callable[[str, str, str], str]
    """From the question without its sequence, the reference and the answer."""
    read: Callable[[str, str], Judgement]
    """From the judge's reply and the answer that it judged."""


@dataclass(frozen=True)
class RetrievalMethod:
    """Where a paper's protocol departs from protassay's own retrieval."""

    prompt: str = "zero-shot"
    confidence: str | None = None
    pools_subtasks: bool = False
    shows_copies: bool = False
    embeds_first_token: bool = False


class Task(ABC, Generic[AnswerT]):
    name: ClassVar[str]
    title: ClassVar[str]
    layout: ClassVar[Layout]
    metrics: ClassVar[Sequence[Metric]]
    """All that the task can compute. The first that suits a result decides its verdict."""
    rewards: Sequence[str]
    """The counts of `grade` that serve as rewards; the default is the first among `metrics`. Data may leave fewer."""
    answer_name: ClassVar[str] = "label"
    takes: ClassVar[Collection[str]] = ()
    """Which of aspect, context and rotate mean something here, and the names of the task's protocols."""
    rubric: ClassVar[Rubric | None] = None
    retrieval = RetrievalMethod()
    extra_columns: ClassVar[Sequence[str]] = ()
    """Cells that an example keeps beside its question and answer."""
    row_maker: ClassVar[type[RowMaker] | None] = None
    """How `data build` makes its table."""
    prompt_edition = 1
    """Raised when the prompt is reworded. A run that was begun in an earlier edition sets it back, to resume."""

    def __init__(self, options: TaskOptions | None = None, rows: TaskRows | None = None) -> None:
        """Anything slow waits for its first use, since audits and splits set a task up too."""
        self.options, self.rows = options or TaskOptions(), rows or TaskRows()

    # Reading tables

    @classmethod
    def forms(cls) -> Sequence[type["AnyTask"]]:
        """Return a class for each of the task's layouts. They share its name and metrics."""
        return (cls,)

    @classmethod
    def training_forms(cls) -> Sequence[type["AnyTask"]]:
        """Return the layouts that `--train` may have: this class, and subclasses whose rows it can read."""
        return (cls,)

    @classmethod
    def fits(cls, table: Table) -> bool:
        """Say whether a table is recognised as this task's."""
        return not cls.layout.lacks(table)

    @classmethod
    def misfit(cls, table: Table) -> str | None:
        """Say why a table that has this task's columns cannot be its table."""
        return None

    @classmethod
    def infer_columns(cls, table: Table) -> None:
        """Add any column without which a published layout would not be recognised."""

    @classmethod
    def answer_columns(cls, table: Table) -> Sequence[str]:
        """Return the columns that the answers are read from."""
        return [name for name in cls.layout.answers if name in table.columns]

    @classmethod
    def prepare(cls, table: Table) -> None:
        """Add any column that a published layout leaves to be worked out."""

    @classmethod
    def cells_from_path(cls, row: Row) -> dict[str, str]:
        """Return what only the file's name says of a row, and so must be written down when the row moves."""
        return {}

    def read_sequence(self, row: Row) -> str:
        return read_sequence(row, "sequence", in_parts="seq_fragment" in row.cells).replace("|", "")

    @abstractmethod
    def read_answer(self, row: Row) -> AnswerT | None:
        """Return None for a protein that has no label, and so is no example."""

    def read_question(self, row: Row) -> Question:
        return Question(self.read_sequence(row))

    def label(self, answer: AnswerT) -> Hashable:
        """Return a value that is equal for answers that say the same."""
        return self.label_parts(answer)

    def has_label(self, known: AnswerT, answer: AnswerT) -> bool:
        """Return whether what is known of a training row gives this answer away."""
        return self.label(known) == self.label(answer)

    def label_parts(self, answer: AnswerT) -> frozenset[str]:
        """Return the terms, entities or other labels in an answer."""
        return frozenset([str(answer)])

    def answer_cells(self, answer: AnswerT) -> dict[str, Any]:
        """Return an answer as the columns that a predictor's `fit` gets."""
        return {self.layout.answers[0]: answer}

    def read_entries(self, row: Row) -> dict[str, str]:
        """Return the InterPro entries, with their names, that a row's answer adds to a knowledge base."""
        return {}

    def read_enzymes(self, row: Row) -> Iterable[str]:
        """Return the EC numbers that a row's answer adds to a knowledge base."""
        return ()

    def stored_answers(self, record: Record) -> Iterable[AnswerT]:
        """Return what a knowledge base's protein says about this task."""
        return ()

    # Asking

    @property
    def context(self) -> Sequence[str]:
        """The fields about the protein that prompts show."""
        return ("sequence",)

    @abstractmethod
    def prompt(self, question: Question) -> str: ...

    def template_fields(self, question: Question) -> Mapping[str, Any]:
        """Return what a user's template may show, besides the row's cells and in place of those with these names."""
        return question.fields

    def wording(self, question: Question) -> tuple[str, ...]:
        """Return what makes it this question and no other, whatever context a prompt adds."""
        return (question.sequence,)

    def variants(self, example: Example[AnswerT]) -> Mapping[str, Question]:
        """Return the questions to ask about an example, by the id of each; the first is its own."""
        return {example.id: example.question}

    def scored_reply(self, question: Question, scores: Mapping[str, float]) -> str:
        """Return the reply that stands for a predictor's scored labels. Raise ValueError for one that is no label."""
        return max(scores, key=scores.__getitem__, default="")

    def named_label(self, text: str) -> str | None:
        """Return the one label that a cell of a prediction file names, as replies spell it; None for any other text."""
        return None

    def listed_reply(self, question: Question, scores: Sequence[float]) -> str:
        """Return the reply that stands for a predictor's plain list of scores, or raise ValueError."""
        raise ValueError("a list of scores names no labels; expected text, or a mapping of labels to scores")

    def lookup(self, reference: "ReferenceSet") -> "Baselines":
        """Imported late, so that a reward does not load the search."""
        from protassay.tasks.baselines import Baselines

        return Baselines(self, reference)

    def guesser(self, examples: Sequence[Example[AnswerT]]) -> "Guesser":
        from protassay.tasks.guessing import Guesser

        return Guesser(self, examples)

    def copying_baselines(self, examples: Sequence[Example[AnswerT]]) -> Sequence[Predictor]:
        """Return the baselines that need no reference set."""
        return ()

    # Grading

    def truth(self, example: Example[AnswerT]) -> Truth:
        return str(example.answer)

    def example_of(self, truth: Any) -> Example[AnswerT]:
        """Return an example with no protein, for grading against a right answer alone."""
        return Example(Protein("", ""), "", truth, Question(""))

    @abstractmethod
    def grade(self, reply: str, truth: Any) -> Grade:
        """Count what the rewards need, on any text, without raising. The empty reply stands for a failed call."""

    def grade_example(self, example: Example[AnswerT], replies: Sequence[str]) -> Grade:
        """Add to `grade` what only a whole run needs. There is a reply for each variant, or for the first alone."""
        return self.grade(replies[0], self.truth(example))

    def majority(self, grades: Sequence[Grade]) -> float | None:
        """Score the commonest answer in one example's samples, if an answer is one choice. See `commonest`."""
        return None

    def pooled_columns(self, answers: Sequence[AnswerT], grades: Sequence[Grade]) -> dict[str, Floats]:
        """Return the counts that are computed for all examples at once, with a row for each."""
        return {}

    def metric_settings(self) -> dict[str, str]:
        """Return the metrics that this data and these options allow, each with all that its value depends on."""
        return {metric.name: "default" for metric in self.metrics}

    def load_tables(self, reward: str) -> None:
        """Build now whatever this reward would build on its first use."""

    def grader_state(self) -> dict[str, Any]:
        """Return, as JSON, what `grade` has learnt from the data."""
        return {}

    def restore_grader(self, state: Mapping[str, Any]) -> None:
        """Take over a `grader_state`, whichever task stored it."""

    # Reporting

    terminal_metrics: ClassVar[Sequence[str]] = ()
    """Shown beside the one that ranks."""
    groupings: ClassVar[Mapping[str, str]] = {}
    """The extra columns that scores are broken down by, each with its heading."""
    baseline_meanings: ClassVar[Mapping[str, str]] = {}
    """Of its copying baselines."""
    lists_parts: ClassVar[bool] = True
    """Whether the report lists a reply's matched, false and missed labels."""
    groups_a_lone_subtask: ClassVar[bool] = False

    def compare_parts(self, answer: AnswerT, grade: Grade) -> Mapping[str, Set[str]]:
        """Return the labels of a reply and its answer under any of the headings in `PART_LISTS`."""
        predicted, truth = set(grade.parts), self.label_parts(answer)
        return {"matched": predicted & truth, "false": predicted - truth, "missed": truth - predicted}

    @classmethod
    def positions(cls, reference: str) -> int:
        """Return how many positions the report draws an example's parts along, if they are ranges such as 12-40."""
        return 0

    def label_names(self, labels: Iterable[str]) -> Mapping[str, str]:
        """Return the names of those labels that are ids, for the report. It may be asked with no rows at hand."""
        return {}

    def details(self, answers: Sequence[AnswerT]) -> dict[str, str | int | float]:
        """Return the facts that a reader needs to interpret scores against these answers."""
        return {}

    def leakage_details(self, examples: "pl.DataFrame") -> dict[str, float]:
        """Return leakage as a paper measures it, from the columns of `examples.parquet` that are about examples."""
        return {}

    @classmethod
    def sentences(cls, summary: "Summary") -> Iterable[str]:
        """Put a finished run's details into words."""
        return ()

    # Serving

    def answer_warnings(self, reward: str, answers: Sequence[AnswerT]) -> Iterable[str]:
        """Say what in the right answers this reward cannot grade."""
        return ()

    def prompt_warnings(self, reward: str, answers: Sequence[AnswerT]) -> Iterable[str]:
        """Say where this reward charges for what the task's own prompt asks."""
        return ()

    def served_parts(self) -> Mapping[str, Self]:
        """Return narrower tasks, which the server offers as further splits."""
        return {}

    def served_spec(self, example_id: str) -> dict[str, str]:
        return {"id": example_id}

    def served_metadata(self, grade: Grade) -> Mapping[str, float]:
        return {}


class PlainSequences(Task[str]):
    """Sequences with no label, which can be searched, audited and split, but not asked about."""

    name = "sequences"
    layout = Layout(
        "sequence",
        (),
        aliases={"id": (*ID_ALIASES, "uid"), "sequence": (*SEQUENCE_ALIASES, "input")},
    )

    def read_answer(self, row: Row) -> str:
        return ""

    def label_parts(self, answer: str) -> frozenset[str]:
        return frozenset()

    def prompt(self, question: Question) -> str:
        raise TypeError("plain sequences ask nothing")

    def grade(self, reply: str, truth: Any) -> Grade:
        raise TypeError("plain sequences have no answer")


AnyTask = Task[Any]


def commonest(grades: Sequence[Grade]) -> Grade:
    """Return the first grade with the commonest prediction. A reply with no answer has no vote."""
    votes = Counter(grade.prediction for grade in grades if grade.prediction is not None)
    return max(grades, key=lambda grade: votes[grade.prediction or ""])


def shown_truth(truth: Truth) -> str:
    return truth if isinstance(truth, str) else " ".join(truth)
