"""From counts to a summary: every result, on all examples and on each group of them."""

from collections.abc import Collection, Mapping, Sequence
from itertools import combinations

import numpy as np
import polars as pl

from protassay.core.errors import InputError, excerpt, listing
from protassay.core.summary import BY_ROW, Difference, Group, Leakage, Result, Summary, Tokens
from protassay.core.text import positions_by
from protassay.core.version import __version__
from protassay.datasets.breakdowns import breakdowns
from protassay.datasets.leakage import IDENTITY_BINS, identity_bin, leakage_from_flags
from protassay.metrics.bootstrap import RESAMPLES
from protassay.metrics.judged import JUDGE, agreement
from protassay.runs.scoring.resampling import Resampled, Rules
from protassay.runs.scoring.unfinished import is_mostly_unfinished, what_to_change
from protassay.runs.scoring.verdicts import adjusted, deciding_metric, pair, versus
from protassay.runs.storage.counts import UNPARSED, Counted
from protassay.runs.storage.folder import RUN_FORMAT, Manifest
from protassay.tasks.registry import TASKS
from protassay.tasks.report import Report

COVERED = "covered"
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
    task, report = TASKS[manifest.task].task, TASKS[manifest.task].report
    metrics = [metric for metric in task.metrics if metric.name in settings]
    signed = {
        name: f"{name}|{each}|version:{__version__}|bootstrap:{RESAMPLES}|groups:{manifest.grouped_by or BY_ROW}"
        f"|seed:{manifest.seed}"
        for name, each in settings.items()
    }
    chosen = [metric for metric in metrics if metric.name == manifest.metric]
    # A paper's protocol ranks as the paper does, whatever the models give.
    usual = metrics[0] if manifest.protocol != "default" else deciding_metric(metrics, list(counted.values()))
    ranking = chosen[0] if chosen else usual
    rules = Rules(metrics, ranking, bool(chosen), signed, manifest.seed, against)
    overall = Resampled(counted, rules, examples, slice(None))
    if ranking.name != JUDGE and any(np.isnan(overall.values[name][ranking.name][0]) for name in counted):
        raise InputError(f"{ranking.name} has no value on these examples; choose another --metric")
    by_part = {
        breakdown: {
            name: scores_and_verdicts(Resampled(counted, rules, examples, list(rows))) for name, rows in parts.items()
        }
        for breakdown, parts in groupings_of(counted, examples, report).items()
    }
    models = [name for name, result in counted.items() if result.kind == "model"]
    pairs = adjusted({names: pair(overall, *names) for names in combinations(models, 2)})
    return Summary(
        format=RUN_FORMAT,
        version=__version__,
        task=task.name,
        data=manifest.data,
        examples=len(examples),
        groups=overall.bootstrap.groups,
        grouped_by=manifest.grouped_by,
        metric=ranking.name,
        context=manifest.context,
        details={},
        leakage=leakage_in(examples),
        results=_results(overall, by_part),
        pairs=list(pairs.values()),
        against=against,
        agreement=_agreement(counted, metrics[0].name) if JUDGE in settings else {},
        notes=[],
        settings=dict(settings),
    )


def _agreement(counted: Mapping[str, Counted], metric: str) -> dict[str, float]:
    found = {name: agreement(result.samples, metric) for name, result in counted.items()}
    return {name: value for name, value in found.items() if value is not None}


def scores_and_verdicts(resampled: Resampled) -> dict[str, Group]:
    """Return each result's scores and verdict on some of the examples."""
    bootstrap, verdicts = resampled.bootstrap, adjusted({name: versus(resampled, name) for name in resampled.results})
    sizes = {"examples": len(bootstrap.group_numbers), "groups": bootstrap.groups}
    return {
        name: Group(**sizes, metrics=resampled.scores(name), versus=verdicts.get(name)) for name in resampled.results
    }


def _results(overall: Resampled, by_part: Mapping[str, Mapping[str, Mapping[str, Group]]]) -> dict[str, Result]:
    results, whole = {}, scores_and_verdicts(overall)
    for name, result in overall.results.items():
        totals, verdict = {key: int(tally.sum()) for key, tally in result.tallies.items()}, whole[name].versus
        tokens = {side: totals.pop(f"{side}_tokens") for side in Tokens.model_fields if f"{side}_tokens" in totals}
        differences = [*(versus(overall, name, metric) for metric in overall.rules.metrics), verdict]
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
            metrics=whole[name].metrics,
            groups={
                breakdown: {part: scores[name] for part, scores in parts.items()}
                for breakdown, parts in by_part.items()
            },
            versus=verdict,
            differences={difference.metric: difference for difference in differences if difference},
            gives_scores=result.gives_scores(overall.rules.metrics),
            unparsed_reasons={reason: count for reason, count in reasons.items() if count},
            commonest_failure=result.commonest_failure,
            is_finished=_is_finished(overall, name),
            withheld=_why_withheld(overall, name, verdict),
        )
    return results


def _is_finished(overall: Resampled, name: str) -> bool:
    has_value = not np.isnan(overall.values[name][overall.rules.ranking.name][0])
    return has_value and not is_mostly_unfinished(overall.results[name])


def _why_withheld(overall: Resampled, name: str, verdict: Difference | None) -> str | None:
    results, rules = overall.results, overall.rules
    if verdict:
        blamed = [name, verdict.baseline] if verdict.withheld else []
    else:
        involved = [name] if name in overall.rivals else [name, *overall.rivals]
        blamed = [each for each in involved if not _is_finished(overall, each)]
    for each in blamed:
        if cause := what_to_change(results[each], rules.ranking):
            return cause if each == name else f"for {each}, {cause}"
    return None


def leakage_in(examples: pl.DataFrame) -> Leakage | None:
    if examples["related"].has_nulls():
        return None
    flags = examples["related"], examples["same_label"], examples["closest_id"].is_null()
    related, same_labels, no_hit = (column.to_list() for column in flags)
    return leakage_from_flags(related, same_labels, no_hit, examples.select(*breakdowns()).to_dict(as_series=False))


def groupings_of(counted: Mapping[str, Counted], examples: pl.DataFrame, report: type[Report]) -> Groupings:
    return {**_groupings(examples, report), **(_covered(counted) if report.scores_covered else {})}


def _groupings(examples: pl.DataFrame, report: type[Report]) -> Groupings:
    groupings: dict[str, Mapping[str, Sequence[int]]] = {"identity": {}, "relation": {}}
    if leakage_in(examples):
        bins = positions_by(map(identity_bin, examples["closest_identity"]))
        relation = positions_by("related" if related else "unrelated" for related in examples["related"])
        groupings["identity"] = {name: bins[name] for name in IDENTITY_BINS if name in bins}
        groupings["relation"] = dict(sorted(relation.items()))
    for column, breakdown in breakdowns().items():
        groups = positions_by(examples[column].fill_null(""))
        if parts := {name: groups[name] for name in breakdown.values if name in groups}:
            groupings[column] = parts
    subtasks = positions_by(examples["subtask"].fill_null(""))
    is_listed = len(subtasks) > 1 or report.groups_a_lone_subtask
    groupings["subtask"] = {name: rows for name, rows in subtasks.items() if is_listed and (name or len(subtasks) > 1)}
    for column in (*report.groupings, *(["fold"] if not examples["fold"].has_nulls() else [])):
        groups = positions_by(examples[column].fill_null(""))
        groupings[column] = {name: groups[name] for name in sorted(groups, key=_in_order) if name}
    return groupings


def _covered(counted: Mapping[str, Counted]) -> Groupings:
    """The examples that every result answers in every sample, if those are some and not all."""
    answered = [result.tallies["answered"] == len(result.samples) for result in counted.values()]
    covered = np.all(answered, axis=0)
    return {COVERED: {"all": np.flatnonzero(covered).tolist()}} if covered.any() and not covered.all() else {}


def _in_order(name: str) -> tuple[int, str]:
    """Fold 10 comes after fold 9."""
    return len(name) * name.isdecimal(), name
