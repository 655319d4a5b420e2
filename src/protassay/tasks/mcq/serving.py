"""Multiple-choice questions as a reward."""

from collections.abc import Iterator, Sequence
from typing import Any

from protassay.core.example import AnyExample
from protassay.tasks.guessing import Guesser
from protassay.tasks.mcq.choosing import Choosing, choosing
from protassay.tasks.mcq.letters import ALL_LETTERS
from protassay.tasks.serving import Serving


class _LetterGuesser(Guesser):
    task: Choosing[Any]

    def constants(self) -> Iterator[str]:
        return map(choosing, range(len(ALL_LETTERS)))

    def shotgun(self, example: AnyExample) -> str:
        return f"[ANSWER]{', '.join(self.everything(example))}[/ANSWER]"

    def everything(self, example: AnyExample) -> Sequence[str]:
        return ALL_LETTERS[: len(self.task.offered(example.question))]


class ChoiceServing(Serving):
    def guesser(self, examples: Sequence[AnyExample]) -> Guesser:
        return _LetterGuesser(self.task, examples)
