"""Results by metrics on one data set, or by data sets: the table behind every format."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from protassay.core.summary import Score, Summary
from protassay.reports import wording
from protassay.tasks.registry import TASKS


@dataclass(frozen=True)
class Column:
    data_set: str
    summary: Summary
    metric: str

    @property
    def ranks(self) -> bool:
        return self.metric == self.summary.metric

    @property
    def lower_is_better(self) -> bool:
        return wording.lower_is_better(self.summary, self.metric)

    def score(self, name: str) -> Score | None:
        result = self.summary.results.get(name)
        return result.metrics.get(self.metric) if result and result.is_finished else None

    def interval(self, name: str) -> tuple[float, float] | None:
        score = self.score(name)
        return (score.low, score.high) if score and wording.has_interval(score, self.summary.groups) else None

    def is_best(self, name: str) -> bool:
        """Scores that print alike are tied."""
        values = {each: round(score.value, 3) for each in self.summary.results if (score := self.score(each))}
        return name in values and values[name] == (min if self.lower_is_better else max)(values.values())


@dataclass(frozen=True)
class ScoreTable:
    summaries: Mapping[str, Summary]
    every_metric: bool = False

    @property
    def is_by_data_set(self) -> bool:
        return len(self.summaries) > 1

    @cached_property
    def columns(self) -> list[Column]:
        return [Column(name, each, metric) for name, each in self.summaries.items() for metric in self._metrics(each)]

    def _metrics(self, summary: Summary) -> list[str]:
        parts, names = TASKS[summary.task], wording.metric_names(summary)
        if self.every_metric:
            return names
        of_samples = (name for name in names if all(name != metric.name for metric in parts.task.metrics))
        chief = dict.fromkeys(
            [summary.metric, *(name for name in parts.report.terminal_metrics if name in names), *of_samples]
        )
        return [summary.metric] if self.is_by_data_set else list(chief)

    @cached_property
    def rows(self) -> dict[str, list[str]]:
        """The models, then the baselines; each by their rank on the first data set that has them."""
        ranked = [item for summary in self.summaries.values() for item in wording.ranked(summary)]
        kinds = {kind: [name for name, each in ranked if each.kind == kind] for kind in ("model", "baseline")}
        return {kind: list(dict.fromkeys(names)) for kind, names in kinds.items() if names}

    @property
    def facts(self) -> dict[str, list[str]]:
        """What a reader needs beside the scores, with a cell for each column."""
        facts = {"examples": [f"{each.summary.examples:,}" if each.ranks else "" for each in self.columns]}
        facts["groups resampled"] = [f"{each.summary.groups or 0:,}" if each.ranks else "" for each in self.columns]
        leakages = [each.summary.leakage if each.ranks else None for each in self.columns]
        if any(leakages):
            facts["with a training relative"] = [f"{each.related:.1%}" if each else "" for each in leakages]
        return facts

    @property
    def caption(self) -> str:
        return f"Scores on {', '.join(self.summaries)}, with 95% bootstrap intervals in brackets. The best is in bold."
