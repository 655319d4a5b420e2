"""Proteins, questions about them, and answers."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar


@dataclass(frozen=True, slots=True)
class Protein:
    id: str
    sequence: str


@dataclass(frozen=True)
class Question:
    """All that a model or a baseline may know about an example."""

    sequence: str
    fields: Mapping[str, Any] = field(default_factory=dict)
    """The other cells that its prompt shows, by column: each a text, or a list of texts."""


AnswerT = TypeVar("AnswerT")


@dataclass(frozen=True)
class Annotated(Generic[AnswerT]):
    """A protein with its label."""

    protein: Protein
    subtask: str
    answer: AnswerT


@dataclass(frozen=True)
class Example(Annotated[AnswerT], Generic[AnswerT]):
    question: Question
    extras: Mapping[str, str] = field(default_factory=dict)

    @property
    def id(self) -> str:
        return self.protein.id


AnyExample = Example[Any]
