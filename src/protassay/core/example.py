"""Proteins, questions about them, and answers."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Generic, TypeVar


@dataclass(frozen=True, slots=True)
class Protein:
    id: str
    sequence: str
    structure: str = ""
    """Its 3Di letters, one for each residue, if they are known."""


@dataclass(frozen=True)
class Question:
    """All that a model or a baseline may know about an example."""

    sequence: str
    fields: Mapping[str, Any] = field(default_factory=dict)
    """The other cells that its prompt shows, by column: each a text, or a list of texts."""
    id: str = field(default="", compare=False, kw_only=True)
    structure: str = field(default="", compare=False, kw_only=True)
    members: tuple[Protein, ...] = field(default=(), kw_only=True)
    """All its proteins, if it is about several. `sequence` is then the first one's."""

    @property
    def proteins(self) -> tuple[Protein, ...]:
        return self.members or (Protein(self.id, self.sequence, self.structure),)


AnswerT = TypeVar("AnswerT")


@dataclass(frozen=True)
class Annotated(Generic[AnswerT]):
    """A protein with its label."""

    protein: Protein
    subtask: str
    answer: AnswerT
    members: tuple[Protein, ...] = field(default=(), kw_only=True)
    """If the row has several proteins, each under its own id. `protein` is then the first, under the row's id."""

    @property
    def proteins(self) -> tuple[Protein, ...]:
        return self.members or (self.protein,)

    @property
    def sequences(self) -> tuple[str, ...]:
        """Equal for rows about the same proteins, whichever comes first."""
        return tuple(sorted(protein.sequence for protein in self.proteins))


@dataclass(frozen=True)
class Example(Annotated[AnswerT], Generic[AnswerT]):
    question: Question
    extras: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def asking(
        cls, row: Annotated[AnswerT], question: Question, extras: Mapping[str, str] | None = None
    ) -> "Example[AnswerT]":
        """The question gains what no prompt shows: the row's id and structure."""
        question = replace(question, id=row.protein.id, structure=row.protein.structure, members=row.members)
        return cls(row.protein, row.subtask, row.answer, question, extras or {}, members=row.members)

    @property
    def id(self) -> str:
        return self.protein.id


AnyExample = Example[Any]
