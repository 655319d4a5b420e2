"""A colour and a marker for each result, so that it is known in grey print too."""

import zlib
from collections.abc import Iterable
from itertools import cycle
from typing import Any, NamedTuple

from protassay.core.summary import Result
from protassay.reports.wording import without_run

_MODEL_COLOURS = ("#2f7de1", "#d55e00", "#cc79a7", "#8a5cd6", "#56b4e9", "#c9384f", "#e69f00")
_COMMON_BASELINES = {
    "consensus": ("#009e73", "o"),
    "nearest": ("#c99400", "s"),
    "prior": ("#8795a5", "^"),
    "nearest-embedding": ("#00a3b4", "D"),
    "nearest-structure": ("#a85a32", "v"),
    "composition": ("#b59ab0", "*"),
}
_OTHER_BASELINE_COLOURS = ("#8c6d4f", "#5f9ea0", "#6b8e23", "#7f6a93", "#b0766c", "#4f7a63", "#a3a35c", "#5b6f9e")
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
    """Give each model the next colour and marker. A baseline is dashed, and looks the same whatever its rank."""
    kinds = {name: result.kind for name, result in results}
    models = [name for name, kind in kinds.items() if kind == "model"]
    styles = {
        name: Style(colour, marker, is_dashed=False)
        for name, colour, marker in zip(models, cycle(_MODEL_COLOURS), cycle(_MARKERS), strict=False)
    }
    for name in sorted(kinds.keys() - styles.keys()):
        style = _baseline_style(without_run(name))
        # Such as the same baseline of two runs.
        alike = (style._replace(marker=marker) for marker in (style.marker, *_MARKERS))
        styles[name] = next((each for each in alike if each not in styles.values()), style)
    return styles


def _baseline_style(name: str) -> Style:
    if name in _COMMON_BASELINES:
        return Style(*_COMMON_BASELINES[name], is_dashed=True)
    turns, colour = divmod(zlib.crc32(name.encode()), len(_OTHER_BASELINE_COLOURS))
    return Style(_OTHER_BASELINE_COLOURS[colour], list(_MARKERS)[turns % len(_MARKERS)], is_dashed=True)
