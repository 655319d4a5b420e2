"""What the report's charts show. `templates/charts.html.j2` draws them for the page, and `figures` for a paper."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import ceil, floor, log10
from typing import NamedTuple

from protassay.core.summary import Summary
from protassay.datasets.leakage import IDENTITY_BINS
from protassay.reports import wording

# The share of a bin's width over which the results are spread, so that their intervals do not cover each other.
_SPREAD = 0.4
_MAX_STEPS = 5


class Point(NamedTuple):
    x: float
    """In bins, counted from 0."""
    value: float
    interval: tuple[float, float] | None


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    min_step: float = 0

    def share(self, value: float) -> float:
        """Return how far along the axis a value lies, from 0 to 1."""
        return (value - self.low) / (self.high - self.low)

    def ticks(self) -> dict[float, str]:
        """Return round values on the axis, with their labels.

        >>> list(Axis(-0.3, 1).ticks().values()), list(Axis(0, 2200, min_step=1).ticks().values())
        (['0.0', '0.5', '1.0'], ['0', '500', '1,000', '1,500', '2,000'])
        """
        shortest = max((self.high - self.low) / _MAX_STEPS, self.min_step)
        power = 10.0 ** floor(log10(shortest))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= shortest)
        decimals = max(-floor(log10(step)), 0)
        multiples = range(ceil(self.low / step), floor(self.high / step) + 1)
        return {multiple * step: f"{multiple * step:,.{decimals}f}" for multiple in multiples}


@dataclass(frozen=True)
class IdentityChart:
    """The scores and the number of examples in each bin of identity to the best training hit."""

    lines: Mapping[str, list[Point]]
    score_axis: Axis
    counts: Mapping[str, int]

    @property
    def count_axis(self) -> Axis:
        return Axis(0, 1.1 * max(1, *self.counts.values()), min_step=1)


def identity_chart(summary: Summary) -> IdentityChart:
    results, ends = wording.scored(summary), [*wording.scale(summary)]
    lines: dict[str, list[Point]] = {}
    for number, (name, result) in enumerate(results):
        shift = _SPREAD * ((number + 0.5) / len(results) - 0.5)
        lines[name] = []
        for key, group in result.groups["identity"].items():
            if score := group.metrics.get(summary.metric):
                interval = (score.low, score.high) if wording.has_interval(score, group.groups) else None
                lines[name].append(Point(IDENTITY_BINS.index(key) + shift, score.value, interval))
                ends += [score.value, *(interval or ())]
    bins = results[0][1].groups["identity"]
    counts = {name: bins[name].examples if name in bins else 0 for name in IDENTITY_BINS}
    return IdentityChart(lines, Axis(min(ends), max(ends)), counts)
