"""What a learning curve shows. `templates/curve.html.j2` draws it for the page, and `figures` for a paper."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from protassay.core.summary import Curve, CurvePoint, Score, Summary
from protassay.core.text import counted
from protassay.reports import wording
from protassay.reports.charts import Axis, Point
from protassay.reports.styles import Style, styles_of

_CHANGES = {"beats": "better", "loses": "worse", "undecided": "too close to tell"}


class Panel(NamedTuple):
    title: str
    lines: Mapping[str, list[Point]]
    """Here `x` is the step."""
    levels: Mapping[str, float]
    """The scores of the results that have no step."""


@dataclass(frozen=True)
class CurveChart:
    summary: Summary
    curve: Curve
    headings = ("result", "step", "all examples", "95% interval", "no relative", "95% interval")

    @classmethod
    def of(cls, summary: Summary) -> "CurveChart | None":
        return cls(summary, summary.curve) if summary.curve else None

    @property
    def line_styles(self) -> dict[str, Style]:
        return {line.name: self._styles[line.points[0].result] for line in self.curve.lines}

    @property
    def level_styles(self) -> dict[str, Style]:
        return {point.result: self._styles[point.result]._replace(is_dashed=True) for point in self.curve.references}

    @cached_property
    def _styles(self) -> dict[str, Style]:
        """A line's first checkpoint stands for it."""
        points = [*(line.points[0] for line in self.curve.lines), *self.curve.references]
        return styles_of((point.result, self.summary.results[point.result]) for point in points)

    @property
    def panels(self) -> list[Panel]:
        curve = self.curve
        panels = [self._panel(f"All {counted(self.summary.examples, 'example')}", "score", self.summary.groups)]
        if curve.unrelated_examples:
            title = f"The {curve.unrelated_examples:,} with no relative"
            panels.append(self._panel(title, "unrelated", curve.unrelated_groups))
        return panels

    def _panel(self, title: str, field: str, groups: int | None) -> Panel:
        lines: dict[str, list[Point]] = {line.name: [] for line in self.curve.lines}
        for line in self.curve.lines:
            for point in line.points:
                if score := getattr(point, field):
                    lines[line.name].append(Point(point.step or 0, score.value, _interval(score, groups)))
        levels = {point.result: score.value for point in self.curve.references if (score := getattr(point, field))}
        return Panel(title, lines, levels)

    @property
    def step_axis(self) -> Axis:
        steps = [point.step or 0 for line in self.curve.lines for point in line.points]
        margin = 0.04 * (max(steps) - min(steps)) or 1
        return Axis(min(steps) - margin, max(steps) + margin, min_step=1)

    @property
    def score_axis(self) -> Axis:
        """One for both panels."""
        ends = [*wording.scale(self.summary)]
        for panel in self.panels:
            ends += panel.levels.values()
            for points in panel.lines.values():
                ends += (end for point in points for end in (point.value, *(point.interval or ())))
        return Axis(min(ends), max(ends))

    def marker_step(self, level: str) -> float:
        """Return where a level's marker stands. Each has its own place, so that equal scores stay visible."""
        axis, names = self.step_axis, [point.result for point in self.curve.references]
        return axis.low + (axis.high - axis.low) * (names.index(level) + 0.6) / (len(names) + 0.5)

    def rows(self) -> list[list[str]]:
        """Return the figures under `headings`."""
        named = [(line.name, point) for line in self.curve.lines for point in line.points]
        named += ((point.result, point) for point in self.curve.references)
        return [[name, "" if point.step is None else f"{point.step:,}", *self._cells(point)] for name, point in named]

    def _cells(self, point: CurvePoint) -> list[str]:
        cells = _figures(point.score, self.summary.groups)
        if not self.curve.unrelated_examples:
            return [*cells, "", ""]
        return [*cells, *_figures(point.unrelated, self.curve.unrelated_groups)]

    def sentences(self) -> Iterator[str]:
        for line in self.curve.lines:
            if change := line.change:
                first, *_, last = (point.step for point in line.points if point.score)
                amount = f"{change.metric} changes by {change.value:+.3f}"
                if wording.has_interval(Score(**change.model_dump(), signature=""), self.summary.groups):
                    amount += f" (95% interval {change.low:+.3f} to {change.high:+.3f})"
                finding = _CHANGES[change.verdict or "undecided"]
                yield f"{line.name}, from step {first:,} to {last:,}: {amount}; {finding}."
            if unfinished := [f"{point.step:,}" for point in line.points if not point.score]:
                yield f"{line.name} has too few finished replies for a score at step {', '.join(unfinished)}."
        if self.curve.unrelated_examples is None:
            yield "No training rows were searched, so the examples with no relative are not known."
        elif not self.curve.unrelated_examples:
            yield "Every example has a relative in training, so learning cannot be told from memorising here."


def _interval(score: Score, groups: int | None) -> tuple[float, float] | None:
    return (score.low, score.high) if wording.has_interval(score, groups) else None


def _figures(score: Score | None, groups: int | None) -> list[str]:
    ends = _interval(score, groups) if score else None
    return [f"{score.value:.3f}" if score else "-", "{:.3f}-{:.3f}".format(*ends) if ends else "-"]
