"""The optional part of a task that says more about its prompts than their text."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

from protassay.core.example import AnyExample, Question
from protassay.tasks.task import AnyTask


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


class Prompts:
    """What a task's prompts show, and in which forms an example is asked. As it stands: the sequence, once."""

    edition: ClassVar[int] = 1
    """Raised when the prompt is reworded. A run that was begun in an earlier edition sets it back, to resume."""
    rubric: ClassVar[Rubric | None] = None

    def __init__(self, task: AnyTask) -> None:
        self.task = task

    @property
    def retrieval(self) -> RetrievalMethod:
        return RetrievalMethod()

    @property
    def context(self) -> Sequence[str]:
        """The fields about the protein that prompts show."""
        return ("sequence",)

    def template_fields(self, question: Question) -> Mapping[str, Any]:
        """Return what a user's template may show, besides the row's cells and in place of those with these names."""
        return question.fields

    def wording(self, question: Question) -> tuple[str, ...]:
        """Return what makes it this question and no other, whatever context a prompt adds."""
        return tuple(protein.sequence for protein in question.proteins)

    def variants(self, example: AnyExample) -> Mapping[str, Question]:
        """Return the questions to ask about an example, by the id of each; the first is its own."""
        return {example.id: example.question}
