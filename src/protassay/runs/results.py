"""From counts to a summary: every result, on all examples and on each group of them."""

from collections.abc import Collection, Mapping, Sequence
from itertools import combinations, starmap

import polars as pl

from protassay.core.errors import InputError, excerpt, listing
from protassay.core.summary import Leakage, Result, Summary, Tokens
from protassay.core.text import positions_by
from protassay.core.version import __version__
from protassay.datasets.leakage import IDENTITY_BINS, identity_bin, leakage_from_flags
from protassay.metrics.judged import JUDGE, agreement
from protassay.metrics.metric import RESAMPLES
from protassay.runs.counts import UNPARSED, Counted
from protassay.runs.folder import RUN_FORMAT, Manifest
from protassay.runs.resampling import Resampled, Rules, deciding_metric
from protassay.tasks import TASKS
from protassay.tasks.task import AnyTask

Groupings = Mapping[str, Mapping[str, Sequence[int]]]
"""For each way of grouping, the positions of each group's examples."""


def require_metric(name: str | None, offered: Collection[str]) -> None:
    if name is not None and name not in offered:
        raise InputError(f'--metric is "{excerpt(name)}"; here there are {listing(offered, 30)}')


def summarise(
    counted: Mapping[str, Counted],
    examples: pl.DataFrame,
    manifest: Manifest,
    settings: Mapping[str, str],
    against: str | None = None,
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
    chosen = [metric for metric in metrics if metric.name == manifest.metric]
    ranking = chosen[0] if chosen else deciding_metric(metrics, with_scores=with_scores)
    rules = Rules(metrics, ranking, bool(chosen), signed, manifest.seed, against)
    overall = Resampled(counted, rules, slice(None))
    results = _results(counted, _groupings(examples, task), overall)
    for name, result in results.items():
        if ranking.name not in result.metrics:
            raise InputError(f"{ranking.name} has no value for {name} on these examples; choose another --metric")
    models = [name for name, result in counted.items() if result.kind == "model" and not result.mostly_failed]
    return Summary(
        format=RUN_FORMAT,
        version=__version__,
        task=task.name,
        data=manifest.data,
        examples=len(examples),
        metric=ranking.name,
        context=manifest.context,
        details={},
        leakage=leakage_in(examples),
        results=results,
        pairs=list(starmap(overall.pair, combinations(models, 2))),
        against=against,
        agreement=_agreement(counted, metrics[0].name) if JUDGE in settings else {},
        notes=[],
        settings=dict(settings),
    )


def _agreement(counted: Mapping[str, Counted], metric: str) -> dict[str, float]:
    found = {name: agreement(result.samples, metric) for name, result in counted.items()}
    return {name: value for name, value in found.items() if value is not None}


def _results(counted: Mapping[str, Counted], groupings: Groupings, overall: Resampled) -> dict[str, Result]:
    groups = {
        grouping: {name: Resampled(counted, overall.rules, list(positions)) for name, positions in members.items()}
        for grouping, members in groupings.items()
    }
    results = {}
    for name, result in counted.items():
        totals, scores = {key: int(tally.sum()) for key, tally in result.tallies.items()}, overall.group(name)
        tokens = {side: totals.pop(f"{side}_tokens") for side in Tokens.model_fields if f"{side}_tokens" in totals}
        differences = (overall.difference(name, metric) for metric in overall.rules.metrics)
        reasons = {key.removeprefix(UNPARSED): totals.pop(key) for key in list(totals) if key.startswith(UNPARSED)}
        results[name] = Result(
            kind=result.kind,
            samples=len(result.samples),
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
