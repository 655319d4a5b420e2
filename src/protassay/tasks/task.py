"""What every task provides."""

from collections.abc import Hashable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from os import PathLike
from typing import Any, Protocol

from protassay.core.example import AnswerT, Example, QuestionT
from protassay.formats.rows import Row
from protassay.metrics.fmax import ScoredTerms
from protassay.metrics.metric import Counts, Floats, Metric


@dataclass(frozen=True)
class TaskOptions:
    aspect: str | None = None
    context: str | Sequence[str] | None = None
    ontology: str | PathLike[str] | None = None
    ia: str | PathLike[str] | None = None
    entities: Sequence[str | PathLike[str]] = ()
    tokenizer: str | None = None
    rotate: bool = False
    protocol: str = "default"

    @property
    def fields(self) -> Sequence[str] | None:
        return self.context.split(",") if isinstance(self.context, str) else self.context


@dataclass(frozen=True)
class Grade:
    prediction: str | None
    """What the reply was read as, for people; None when it holds no answer."""
    counts: Counts
    predicted_parts: Set[str] = frozenset()
    """The terms or entities in the reply, to set beside the answer's `label_parts`."""
    scored_terms: ScoredTerms | None = None
    remarks: Mapping[str, int] = field(default_factory=dict)
    """Counts that score nothing, and are summed for the reader."""
    unparsed_reason: str | None = None
    listed_terms: ScoredTerms | None = None
    """The terms as a plain list, whatever scores they have."""


class Labeller(Protocol[AnswerT]):
    """The part of a task that audits and splits need."""

    @property
    def name(self) -> str: ...

    def read_sequence(self, row: Row) -> str: ...

    def read_answer(self, row: Row) -> AnswerT | None:
        """Return None for a protein that has no label, and so is no example."""

    def label(self, answer: AnswerT) -> Hashable:
        """Return a value that is equal for answers that say the same."""

    def label_parts(self, answer: AnswerT) -> frozenset[str]:
        """Return the terms, entities or entry in an answer."""


class Task(Labeller[AnswerT], Protocol[QuestionT, AnswerT]):
    @property
    def metrics(self) -> Sequence[Metric]:
        """The first one ranks the results."""

    @property
    def context(self) -> Sequence[str]:
        """The fields about the protein that prompts show."""

    def read_question(self, row: Row) -> QuestionT: ...

    def prompt(self, question: QuestionT) -> str: ...

    def grade(self, example: Example[QuestionT, AnswerT], reply: str) -> Grade:
        """Grade any text without raising. The empty reply scores zero, and stands for a failed call."""

    def pooled_columns(self, answers: Sequence[AnswerT], grades: Sequence[Grade]) -> dict[str, Floats]:
        """Return the counts that are computed for all examples at once, with a row for each."""
        return {}

    def show_answer(self, example: Example[QuestionT, AnswerT]) -> str: ...

    def details(self, answers: Sequence[AnswerT]) -> dict[str, str | int | float]:
        """Return the facts that a reader needs to interpret scores against these answers."""


AnyTask = Task[Any, Any]
AnyExample = Example[Any, Any]
AnyLabeller = Labeller[Any]
