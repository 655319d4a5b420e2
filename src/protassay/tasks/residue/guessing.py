"""Guessing residues, where only a position can be common."""

from collections.abc import Iterator

from protassay.core.example import AnyExample
from protassay.tasks.guessing import Guesser
from protassay.tasks.residue.intervals import written

_ENDS = (25, 50, 100, 200, 400, 800)


class ResidueGuesser(Guesser):
    def exact(self, example: AnyExample) -> str:
        return written(example.answer.intervals)

    def constants(self) -> Iterator[str]:
        return (f"{first + 1}-{last}" for first in (0, *_ENDS) for last in _ENDS if first < last)

    def shotgun(self, example: AnyExample) -> str:
        return f"1-{example.answer.length}"
