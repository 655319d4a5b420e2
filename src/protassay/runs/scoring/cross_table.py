"""`report --by`: every result on each combination of some breakdowns' parts."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from protassay.core.errors import InputError, listing
from protassay.core.summary import CrossTable, Part, Summary
from protassay.metrics.metric import Metric, Totals
from protassay.runs.scoring.resampling import Resampled, Rules
from protassay.runs.scoring.results import groupings_of, scores_and_verdicts
from protassay.runs.storage.counts import Counted
from protassay.runs.storage.folder import Manifest
from protassay.tasks.registry import TASKS


def breakdowns_of(summary: Summary) -> list[str]:
    first = next(iter(summary.results.values()))
    return [*(name for name, parts in first.groups.items() if parts), *TASKS[summary.task].report.metric_parts]


def cross_table(
    summary: Summary,
    counted: Mapping[str, Counted],
    examples: pl.DataFrame,
    by: Sequence[str],
    manifest: Manifest,
    *,
    is_named: bool,
) -> CrossTable:
    """`is_named` says that this report was given its metric. Breakdowns that these runs lack are passed over."""
    report, by = TASKS[summary.task].report, [name for name in by if name in breakdowns_of(summary)]
    metrics = {metric.name: metric for metric in TASKS[summary.task].task.metrics if metric.name in summary.settings}
    splitting = next((name for name in by if name in report.metric_parts), None)
    endings = report.metric_parts[splitting] if splitting else ()
    names = [name for name in metrics if not splitting or any(f"{name}_{end}" in metrics for end in endings)]
    if is_named and summary.metric not in names:
        raise InputError(f"{summary.metric} is not computed by {splitting}; choose a --metric among {listing(names)}")
    ranking = summary.metric if summary.metric in names else names[0]
    groupings = dict(groupings_of(counted, examples, report))
    if splitting:
        parts = {end: metrics.get(f"{ranking}_{end}") for end in endings}
        groupings[splitting] = {end: _where_defined(metric, counted) for end, metric in parts.items() if metric}
    signatures = {name: score.signature for each in summary.results.values() for name, score in each.metrics.items()}
    crossed = []
    for values, rows in _crossed([groupings[name] for name in by], range(len(examples))):
        ending = f"_{values[by.index(splitting)]}" if splitting else ""
        chosen = {name: replace(metrics[name + ending], name=name) for name in names}
        signed = {name: signatures.get(name + ending, "").partition("|samples:")[0] for name in names}
        is_fixed = bool(manifest.metric or splitting)
        rules = Rules(list(chosen.values()), chosen[ranking], is_fixed, signed, manifest.seed, summary.against)
        results = scores_and_verdicts(Resampled(counted, rules, examples, rows))
        # A threshold that is chosen in hindsight favours the baselines over a plain list.
        if splitting and not is_named and chosen[ranking].reads_scores:
            for name in (each for each, result in summary.results.items() if not result.gives_scores):
                results[name] = results[name].model_copy(update={"versus": None})
        crossed.append(Part(values=values, results=results))
    return CrossTable(breakdowns=by, metric=ranking, parts=crossed)


def _where_defined(metric: Metric, counted: Mapping[str, Counted]) -> list[int]:
    """Return the examples that have truth for this part of a metric, which is the same for every result."""
    values = metric.compute(Totals.each_alone(next(iter(counted.values())).counts))
    return np.flatnonzero(~np.isnan(values)).tolist()


def _crossed(
    groupings: Sequence[Mapping[str, Sequence[int]]], rows: Sequence[int]
) -> Iterator[tuple[list[str], list[int]]]:
    """Yield each combination of parts that has examples, with their positions."""
    if not groupings:
        yield [], list(rows)
        return
    among = set(rows)
    for name, positions in groupings[0].items():
        if shared := [position for position in positions if position in among]:
            for values, inner in _crossed(groupings[1:], shared):
                yield [name, *values], inner
