"""A colour and a marker for each result, so that it is known in grey print too."""

from collections.abc import Iterable
from itertools import cycle
from typing import Any, NamedTuple

from protassay.core.summary import Result

_COLOURS = {
    "model": ("#2f7de1", "#d55e00", "#cc79a7", "#8a5cd6", "#56b4e9", "#c9384f", "#e69f00"),
    "baseline": ("#009e73", "#c99400", "#8795a5", "#8c6d4f", "#5f9ea0"),
}
# By matplotlib's name: the character that the page's legend shows, and the SVG path that its chart draws.
_MARKERS = {
    "o": ("●", "M-2.6 0a2.6 2.6 0 1 0 5.2 0a2.6 2.6 0 1 0-5.2 0"),
    "s": ("■", "M-2.4-2.4h4.8v4.8h-4.8z"),
    "^": ("▲", "M0-3.2 3 2.4H-3z"),
    "D": ("◆", "M0-3.3 3.3 0 0 3.3-3.3 0z"),
    "v": ("▼", "M0 3.2 3-2.4H-3z"),
    "*": ("★", "M0-4 2.4 3.2-3.8-1.2H3.8L-2.4 3.2z"),
}


class Style(NamedTuple):
    colour: str
    marker: str
    is_dashed: bool

    @property
    def line(self) -> dict[str, Any]:
        """As matplotlib takes it."""
        return {"color": self.colour, "marker": self.marker, "ls": "--" if self.is_dashed else "-"}

    @property
    def symbol(self) -> str:
        return _MARKERS[self.marker][0]

    @property
    def svg_path(self) -> str:
        return _MARKERS[self.marker][1]


def styles_of(results: Iterable[tuple[str, Result]]) -> dict[str, Style]:
    """Give each result the next colour and marker of its kind. Baselines are dashed."""
    unused = {kind: zip(cycle(colours), cycle(_MARKERS)) for kind, colours in _COLOURS.items()}
    styles = {}
    for name, result in dict(results).items():
        colour, marker = next(unused[result.kind])
        styles[name] = Style(colour, marker, is_dashed=result.kind == "baseline")
    return styles
