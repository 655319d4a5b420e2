"""What every task provides."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence, Set
from dataclasses import dataclass, field
from typing import Any, ClassVar, Generic

from protassay.core.example import AnswerT, Example, Protein, Question
from protassay.core.text import AnyPath
from protassay.formats.rows import Row
from protassay.metrics.metric import Counts, Floats, Metric
from protassay.tasks.layout import ID_ALIASES, SEQUENCE_ALIASES, Layout
from protassay.tasks.predictor import ListedScores

Truth = str | list[str]
"""A right answer as exports store it and rewards take it."""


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
    prompt_edition: int | None = None
    """Of a resumed run, if not the latest."""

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
    grader_training: Sequence[Row] | None = None
    """Of an export: the training rows before any were filtered out."""

    @property
    def for_grading(self) -> Sequence[Row]:
        """The training rows that weights and scales are learnt from."""
        return self.training if self.grader_training is None else self.grader_training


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
        scores = self.scores
        return (scores.lowest() if isinstance(scores, ListedScores) else min(scores.values(), default=1)) < 1


class Task(ABC, Generic[AnswerT]):
    """A kind of question: how its rows are read, asked and graded. All else is optional, and is listed in `Parts`.

    The methods that are not abstract suit an answer that is one short label.
    """

    name: ClassVar[str]
    layout: ClassVar[Layout]
    metrics: ClassVar[Sequence[Metric]]
    """All that the task can compute. The first that suits a result decides its verdict."""
    rewards: Sequence[str]
    """The counts of `grade` that serve as rewards; the default is the first among `metrics`. Data may leave fewer."""

    def __init__(self, options: TaskOptions | None = None, rows: TaskRows | None = None) -> None:
        """Anything slow waits for its first use, since audits and splits set a task up too."""
        self.options, self.rows = options or TaskOptions(), rows or TaskRows()

    def read_question(self, row: Row) -> Question:
        return Question(self.layout.read_sequence(row), members=self.layout.read_members(row))

    @abstractmethod
    def read_answer(self, row: Row) -> AnswerT | None:
        """Return None for a protein that has no label, and so is no example."""

    def label_parts(self, answer: AnswerT) -> frozenset[str]:
        """Return the terms, entities or other labels in an answer."""
        return frozenset([str(answer)])

    @abstractmethod
    def prompt(self, question: Question) -> str: ...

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

    def pooled_columns(self, answers: Sequence[AnswerT], grades: Sequence[Grade]) -> dict[str, Floats]:
        """Return the counts that are computed for all examples at once, with a row for each."""
        return {}

    def metric_settings(self) -> dict[str, str]:
        """Return the metrics that this data and these options allow, each with all that its value depends on."""
        return {metric.name: "default" for metric in self.metrics}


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


def shown_truth(truth: Truth) -> str:
    return truth if isinstance(truth, str) else " ".join(truth)
