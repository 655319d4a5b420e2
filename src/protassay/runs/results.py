"""From counts to results: scores with intervals, and differences from the best baseline."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

import numpy as np
import polars as pl

from protassay.core.summary import Difference, Group, Leakage, Result, Score, Summary, Tokens
from protassay.core.text import positions_by
from protassay.core.version import __version__
from protassay.datasets.leakage import IDENTITY_BINS, identity_bin, leakage_from_flags
from protassay.metrics.metric import AS_LIST, RESAMPLES, Floats, Metric, as_list, interval, resample
from protassay.runs.counts import UNPARSED, Counted
from protassay.runs.folder import RUN_FORMAT, Manifest
from protassay.tasks import TASKS
from protassay.tasks.task import AnyTask

FEWEST_EXAMPLES = 10
"""Resampling fewer says little about examples that were not drawn."""
# With fewer examples that differ, even a clean sweep happens by chance more than one time in twenty.
_FEWEST_DIFFERING = 6

Groupings = Mapping[str, Mapping[str, Sequence[int]]]
"""For each way of grouping, the positions of each group's examples."""


def deciding_metric(metrics: Sequence[Metric], *, with_scores: bool) -> Metric:
    return next(metric for metric in metrics if with_scores or not metric.reads_scores)


def summarise(
    counted: Mapping[str, Counted], examples: pl.DataFrame, manifest: Manifest, settings: Mapping[str, str]
) -> Summary:
    """Return the summary, but for its details and notes. `examples` has a row about each."""
    task = TASKS[manifest.task]
    metrics = [metric for metric in task.metrics if metric.name in settings]
    signed = {
        name: f"{name}|{each}|version:{__version__}|bootstrap:{RESAMPLES}|seed:{manifest.seed}"
        for name, each in settings.items()
    }
    # Rank by a metric that reads scores only if every model gives them, or a paper's protocol asks for it.
    scored = [result.gives_scores for result in counted.values() if result.kind == "model"]
    with_scores = manifest.protocol != "default" or (bool(scored) and all(scored))
    return Summary(
        format=RUN_FORMAT,
        version=__version__,
        task=task.name,
        data=manifest.data,
        examples=len(examples),
        metric=deciding_metric(metrics, with_scores=with_scores).name,
        context=manifest.context,
        details={},
        leakage=leakage_in(examples),
        results=_results(
            counted, _groupings(examples, task), partial(_Resampled, counted, metrics, signed, manifest.seed)
        ),
        notes=[],
        settings=dict(settings),
    )


def _results(
    counted: Mapping[str, Counted], groupings: Groupings, resampled: Callable[[slice | list[int]], "_Resampled"]
) -> dict[str, Result]:
    overall = resampled(slice(None))
    groups = {
        grouping: {name: resampled(list(positions)) for name, positions in members.items()}
        for grouping, members in groupings.items()
    }
    results = {}
    for name, result in counted.items():
        totals, scores = {key: int(tally.sum()) for key, tally in result.tallies.items()}, overall.group(name)
        tokens = {side: totals.pop(f"{side}_tokens") for side in Tokens.model_fields if f"{side}_tokens" in totals}
        differences = (overall.difference(name, metric) for metric in overall.metrics if metric.name in scores.metrics)
        reasons = {key.removeprefix(UNPARSED): totals.pop(key) for key in list(totals) if key.startswith(UNPARSED)}
        results[name] = Result(
            kind=result.kind,
            answered=totals.pop("answered"),
            unparsed=totals.pop("unparsed"),
            truncated=totals.pop("truncated"),
            failed=totals.pop("failed"),
            tokens=Tokens(**tokens) if tokens else None,
            adjustments=dict(result.adjustments),
            context=result.context,
            details=totals,
            metrics=scores.metrics,
            groups={
                grouping: {group: compared.group(name) for group, compared in members.items()}
                for grouping, members in groups.items()
            },
            versus=scores.versus,
            differences={difference.metric: difference for difference in differences if difference},
            gives_scores=result.gives_scores,
            unparsed_reasons={reason: count for reason, count in reasons.items() if count},
            commonest_failure=result.commonest_failure,
        )
    return results


class _Resampled:
    """Every result's metrics on the same resamples of some examples."""

    def __init__(
        self,
        counted: Mapping[str, Counted],
        metrics: Sequence[Metric],
        signatures: Mapping[str, str],
        seed: int,
        rows: slice | list[int],
    ) -> None:
        self._counted, self.metrics, self._signatures, self._rows = counted, metrics, signatures, rows
        self._values: dict[str, dict[str, Floats]] = {}
        self._as_lists: dict[str, dict[str, Floats]] = {}
        for name, result in counted.items():
            totals = resample({key: column[rows] for key, column in result.counts.items()}, seed)
            self._size = int(totals["examples"][0])
            self._values[name] = {metric.name: metric.compute(totals) for metric in metrics}
            # A run of an earlier release did not count the lists of the results that give scores.
            if not result.gives_scores or any(key.startswith(AS_LIST) for key in totals):
                listed = as_list(totals)
                self._as_lists[name] = {each.name: each.compute(listed) for each in metrics if each.reads_scores}

    def group(self, name: str) -> Group:
        scores = {}
        for metric in self.metrics:
            if not np.isnan((values := self._values[name][metric.name])[0]):
                value, low, high = interval(values)
                scores[metric.name] = Score(value=value, low=low, high=high, signature=self._signatures[metric.name])
        deciding = deciding_metric(self.metrics, with_scores=self._counted[name].gives_scores)
        return Group(examples=self._size, metrics=scores, versus=self.difference(name, deciding))

    def difference(self, name: str, metric: Metric) -> Difference | None:
        """Compare a list with the baselines' lists, and scores with their scores."""
        result = self._counted[name]
        form = self._as_lists if metric.reads_scores and not result.gives_scores else self._values
        values = {other: scores[metric.name] for other, scores in form.items()}
        baselines = [other for other in values if self._counted[other].kind == "baseline"]
        if result.kind == "baseline" or result.mostly_failed or not baselines:
            return None
        best = (min if metric.lower_is_better else max)(baselines, key=lambda other: round(values[other][0], 12))
        value, low, high = interval(values[name] - values[best])
        if self._size < FEWEST_EXAMPLES and (low or high):
            high = max(1.0, *(interval(values[each])[2] for each in (name, best)))
            low = -high
        elif metric.per_example and self._differing(name, best, metric) < _FEWEST_DIFFERING:
            low, high = min(low, 0.0), max(high, 0.0)
        return Difference(baseline=best, metric=metric.name, value=value, low=low, high=high)

    def _differing(self, first: str, second: str, metric: Metric) -> int:
        ours, theirs = (self._counted[name].counts for name in (first, second))
        # BLEU has no count of its own name, and its value on one example says little.
        if metric.name not in ours:
            return self._size
        return int(np.count_nonzero(ours[metric.name][self._rows] != theirs[metric.name][self._rows]))


def leakage_in(examples: pl.DataFrame) -> Leakage | None:
    if examples["related"].has_nulls():
        return None
    flags = examples["related"], examples["same_label"], examples["closest_id"].is_null()
    return leakage_from_flags(*(column.to_list() for column in flags))


def _groupings(examples: pl.DataFrame, task: type[AnyTask]) -> Groupings:
    groupings: dict[str, Mapping[str, Sequence[int]]] = {"identity": {}, "relation": {}}
    if leakage_in(examples):
        bins = positions_by(map(identity_bin, examples["closest_identity"]))
        relation = positions_by("related" if related else "unrelated" for related in examples["related"])
        groupings["identity"] = {name: bins[name] for name in IDENTITY_BINS if name in bins}
        groupings["relation"] = dict(sorted(relation.items()))
    subtasks = positions_by(examples["subtask"].fill_null(""))
    is_listed = len(subtasks) > 1 or task.groups_a_lone_subtask
    groupings["subtask"] = {name: rows for name, rows in subtasks.items() if is_listed and (name or len(subtasks) > 1)}
    for column in task.groupings:
        groups = positions_by(examples[column].fill_null(""))
        groupings[column] = {name: groups[name] for name in sorted(groups) if name}
    return groupings
