"""Residues as a reward."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from protassay.core.example import AnyExample
from protassay.tasks.guessing import Guesser
from protassay.tasks.residue.intervals import written
from protassay.tasks.serving import Serving

if TYPE_CHECKING:
    pass

_ENDS = (25, 50, 100, 200, 400, 800)


class _PositionGuesser(Guesser):
    """Only a position can be common."""

    def exact(self, example: AnyExample) -> str:
        return written(example.answer.intervals)

    def constants(self) -> Iterator[str]:
        return (f"{first + 1}-{last}" for first in (0, *_ENDS) for last in _ENDS if first < last)

    def shotgun(self, example: AnyExample) -> str:
        return f"1-{example.answer.length}"


class ResidueServing(Serving):
    has_labels = False

    def guesser(self, examples: Sequence[AnyExample]) -> Guesser:
        return _PositionGuesser(self.task, examples)
