"""A colour and a mark for each result, so that it is known in grey print too."""

from collections.abc import Iterable
from itertools import cycle
from typing import Any, NamedTuple

from protassay.core.summary import Result

_COLOURS = {
    "model": ("#2f7de1", "#d55e00", "#cc79a7", "#8a5cd6", "#56b4e9", "#c9384f", "#e69f00"),
    "baseline": ("#009e73", "#c99400", "#8795a5", "#8c6d4f", "#5f9ea0"),
}
# By matplotlib's name, with the character that the page's legend shows.
_MARKS = {"o": "●", "s": "■", "^": "▲", "D": "◆", "v": "▼", "*": "★"}


class Look(NamedTuple):
    colour: str
    marker: str
    is_dashed: bool

    @property
    def line(self) -> dict[str, Any]:
        return {"color": self.colour, "marker": self.marker, "ls": "--" if self.is_dashed else "-"}

    @property
    def symbol(self) -> str:
        return _MARKS[self.marker]


def looks_of(results: Iterable[tuple[str, Result]]) -> dict[str, Look]:
    unused = {kind: zip(cycle(colours), cycle(_MARKS)) for kind, colours in _COLOURS.items()}
    kinds = {name: result.kind for name, result in results}
    return {name: Look(*next(unused[kind]), kind == "baseline") for name, kind in kinds.items()}
