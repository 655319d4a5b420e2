"""Residues as a reward."""

from collections.abc import Iterator, Sequence
from typing import Any

from protassay.core.example import AnyExample
from protassay.core.limits import MAX_ANSWER_LENGTH
from protassay.core.marking import bounded
from protassay.tasks.guessing import Guesser
from protassay.tasks.residue.cells import as_marked
from protassay.tasks.residue.intervals import written
from protassay.tasks.serving import Serving
from protassay.tasks.task import Grade

_LENGTH_OF_A_SCORE = 25
_STRETCH = 50
_EVERY_RESIDUE = "all"
_ENDS = (25, 50, 100, 200, 400, 800)


class _PositionGuesser(Guesser):
    """Only a position can be common."""

    def exact(self, example: AnyExample) -> str:
        return written(example.answer.intervals)

    def constants(self) -> Iterator[str]:
        yield from (f"{first + 1}-{last}" for first in (0, *_ENDS) for last in _ENDS if first < last)
        yield _EVERY_RESIDUE

    def said_of(self, example: AnyExample, constant: str) -> str:
        """To give every residue one label is a constant too, though its spelling needs the prompt's length."""
        return self.shotgun(example) if constant == _EVERY_RESIDUE else constant

    def shotgun(self, example: AnyExample) -> str:
        return f"1-{example.answer.length}"

    def everything(self, example: AnyExample) -> Sequence[str]:
        length = example.answer.length
        return [f"{start + 1}-{min(start + _STRETCH, length)}" for start in range(0, length, _STRETCH)]


class ResidueServing(Serving):
    has_labels = False

    def grade(self, reply: str, truth: Any) -> Grade:
        """A reply may have a score for each residue."""
        if len(reply) > MAX_ANSWER_LENGTH:
            reply = bounded(reply, MAX_ANSWER_LENGTH + _LENGTH_OF_A_SCORE * as_marked(truth).length)
        return self.task.grade(reply, truth)

    def guesser(self, examples: Sequence[AnyExample]) -> Guesser:
        return _PositionGuesser(self.task, examples)
