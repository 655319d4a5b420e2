"""The table of `report --by`, for every format. Its last breakdown runs across, and any others down."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from protassay.core.summary import CrossTable, Group, Part, Summary
from protassay.reports import wording
from protassay.reports.score_table import ScoreTable
from protassay.tasks.registry import TASKS

# More do not fit across a page, with their intervals.
_MAX_ACROSS = 3


class Cell(NamedTuple):
    value: str = "-"
    interval: tuple[float, float] | None = None
    is_best: bool = False


class Block(NamedTuple):
    """The rows for one part of the breakdowns that run down."""

    down: tuple[str, ...]
    rows: dict[str, list[Cell]]
    examples: list[str]


class Grid(NamedTuple):
    across: list[str]
    blocks: list[Block]


@dataclass(frozen=True)
class CrossView:
    data_set: str
    summary: Summary
    table: CrossTable

    @classmethod
    def of(cls, summaries: Mapping[str, Summary]) -> list["CrossView"]:
        return [cls(name, summary, summary.by) for name, summary in summaries.items() if summary.by]

    @property
    def down(self) -> list[str]:
        return self.table.breakdowns[:-1]

    @property
    def title(self) -> str:
        return " by ".join([self.table.metric, *filter(None, [" and ".join(self.table.breakdowns)])])

    @property
    def caption(self) -> str:
        summary, metric = self.summary, self.table.metric
        on = f" on {self.data_set}" if self.data_set else ""
        caption = f"{self.title}{on}, with 95% bootstrap intervals in brackets. The best is in bold."
        caption += " Lower is better." if wording.lower_is_better(summary, metric) else ""
        reads_scores = any(each.name == metric and each.reads_scores for each in TASKS[summary.task].task.metrics)
        if reads_scores and (plain := [name for name, result in summary.results.items() if not result.gives_scores]):
            caption += f" With no scores, and so no choice of threshold: {', '.join(plain)}."
        return caption

    @property
    def names(self) -> list[str]:
        return [name for names in ScoreTable({"": self.summary}).rows.values() for name in names]

    def grids(self, width: int = _MAX_ACROSS) -> Iterator[Grid]:
        parts = {
            (tuple(each.values[:-1]), each.values[-1] if each.values else "all"): each for each in self.table.parts
        }
        downs, acrosses = (list(dict.fromkeys(side)) for side in zip(*parts, strict=True))
        acrosses.sort(key=self._order)
        for start in range(0, len(acrosses), width):
            across = acrosses[start : start + width]
            rows = ((down, [parts.get((down, name)) for name in across]) for down in downs)
            yield Grid(across, [self._block(down, shown) for down, shown in rows if any(shown)])

    def _order(self, value: str) -> int:
        """The first block may lack some of the parts."""
        last, first = "".join(self.table.breakdowns[-1:]), next(iter(self.summary.results.values()))
        order = list(first.groups.get(last) or TASKS[self.summary.task].report.metric_parts.get(last, [value]))
        return order.index(value)

    def _block(self, down: tuple[str, ...], parts: Sequence[Part | None]) -> Block:
        rows = {name: [self._cell(part, name) if part else Cell() for part in parts] for name in self.names}
        return Block(down, rows, [f"{_size(part).examples:,}" if part else "0" for part in parts])

    def _cell(self, part: Part, name: str) -> Cell:
        finished = (each for each, result in self.summary.results.items() if result.is_finished)
        scores = {each: score for each in finished if (score := part.results[each].metrics.get(self.table.metric))}
        if not (score := scores.get(name)):
            return Cell()
        best = min if wording.lower_is_better(self.summary, self.table.metric) else max
        interval = (score.low, score.high) if wording.has_interval(score, _size(part).groups) else None
        return Cell(
            f"{score.value:.3f}",
            interval,
            round(score.value, 3) == best(round(each.value, 3) for each in scores.values()),
        )

    def records(self, breakdowns: Sequence[str]) -> Iterator[dict[str, Any]]:
        """Yield a row for each part and result, with every metric."""
        for part in self.table.parts:
            values = dict.fromkeys(breakdowns) | dict(zip(self.table.breakdowns, part.values, strict=True))
            for name in self.names:
                result, group = self.summary.results[name], part.results[name]
                record: dict[str, Any] = {"result": name, "kind": result.kind, "data_set": self.data_set, **values}
                record |= {"examples": group.examples, "groups": group.groups}
                for metric, score in group.metrics.items() if result.is_finished else ():
                    record |= {metric: score.value, f"{metric}_low": score.low, f"{metric}_high": score.high}
                for field in (
                    "verdict",
                    "adjusted_verdict",
                    "baseline",
                    "metric",
                    "value",
                    "low",
                    "high",
                    "detectable",
                ):
                    record[f"versus_{field}"] = getattr(group.versus, field, None)
                yield record


def _size(part: Part) -> Group:
    return next(iter(part.results.values()))
