"""A summary in sentences, for the terminal and the report alike."""

from math import ceil

from protassay.core.summary import BY_ROW, NO_SEQUENCES, Result, Score, Summary
from protassay.core.text import counted
from protassay.datasets.breakdowns import shares_in_words
from protassay.metrics.bootstrap import MIN_GROUPS
from protassay.runs.scoring.resampling import BEST_OF
from protassay.runs.storage.counts import MAJORITY
from protassay.tasks.baselines import BASELINE_MEANINGS, OF_OUTSIDE_HITS
from protassay.tasks.registry import TASKS


def meaning(summary: Summary, baseline: str) -> str:
    name, meanings = without_run(baseline), {**BASELINE_MEANINGS, **TASKS[summary.task].report.baseline_meanings}
    return meanings.get(name, OF_OUTSIDE_HITS if name.startswith("nearest-") else "a baseline")


def without_run(baseline: str) -> str:
    return baseline.partition(" (")[0]


def task_title(summary: Summary) -> str:
    return TASKS[summary.task].report.title or summary.task


def title(summary: Summary) -> str:
    size = counted(summary.examples, "example")
    if summary.groups and summary.grouped_by not in (None, BY_ROW, NO_SEQUENCES):
        size += f" in {counted(summary.groups, 'group')}"
    return f"{task_title(summary)}: {size}"


def lower_is_better(summary: Summary, metric: str) -> bool:
    name = summary.metric if metric.startswith(BEST_OF) else metric
    return any(each.name == name and each.lower_is_better for each in TASKS[summary.task].task.metrics)


def metric_names(summary: Summary) -> list[str]:
    """Return the ranking metric, then each other one that some result has."""
    return list(dict.fromkeys([summary.metric, *(name for each in summary.results.values() for name in each.metrics)]))


def definition(summary: Summary, metric: str) -> str:
    meanings = {each.name: each.meaning for each in TASKS[summary.task].task.metrics}
    meanings[MAJORITY] = "The share of examples where the answer that most samples gave is right."
    if metric.startswith(BEST_OF):
        meanings[metric] = f"The {summary.metric} of each example's best sample, picked with the answer in hand."
    return f"{meanings[metric]} {'Lower' if lower_is_better(summary, metric) else 'Higher'} is better."


def ranked(summary: Summary) -> list[tuple[str, Result]]:
    sign = 1 if lower_is_better(summary, summary.metric) else -1
    finished = [(name, result) for name, result in summary.results.items() if result.is_finished]
    finished.sort(key=lambda item: sign * item[1].metrics[summary.metric].value)
    return finished + [(name, result) for name, result in summary.results.items() if not result.is_finished]


def scored(summary: Summary) -> list[tuple[str, Result]]:
    return [(name, result) for name, result in ranked(summary) if result.is_finished]


def scale(summary: Summary) -> tuple[float, float]:
    """Return the ends of an axis for the ranking metric: 0 and 1, unless a score lies outside them."""
    scores = [result.metrics[summary.metric] for _, result in scored(summary)]
    ends = [each.value for each in scores]
    ends += (end for each in scores if has_interval(each, summary.groups) for end in (each.low, each.high))
    return min([0.0, *ends]), max([1.0, *map(ceil, ends)])


def score_to_beat(summary: Summary) -> str:
    if not (results := scored(summary)):
        return f"No baseline has a score in {summary.metric}."
    name, best = results[0]
    value = best.metrics[summary.metric].value
    finding = f"The score to beat is {summary.metric} {value:.3f}, by {name}: {meaning(summary, name)}."
    metric = next(iter(best.metrics))
    if metric == summary.metric or not any(result.gives_scores for _, result in results):
        return finding
    value, name = max((result.metrics[metric].value, name) for name, result in results)
    return f"{finding} For a model that scores its terms it is {metric} {value:.3f}, by {name}."


def has_interval(score: Score, groups: int | None) -> bool:
    """Too few groups give none, and nor do groups that all score alike."""
    return (groups is None or groups >= MIN_GROUPS) and score.low < score.high


def leakage_sentence(summary: Summary) -> str | None:
    if not (leakage := summary.leakage):
        return None
    same = "" if leakage.label_match is None else f" {leakage.label_match:.1%} have the same label as their best hit,"
    sentence = (
        f"Leakage: {leakage.related:.1%} of the examples have a related training sequence,{same} "
        f"and {leakage.no_hit:.1%} have no hit."
    )
    return f"{sentence} Of all, {shares_in_words(shares)}." if (shares := leakage.further_shares) else sentence


def agreement_sentence(summary: Summary) -> str | None:
    if not summary.agreement:
        return None
    each = ", ".join(f"{value:.2f} for {name}" for name, value in summary.agreement.items())
    return f"Agreement of the judge with {next(iter(summary.settings))}, as Spearman's correlation: {each}."


def detail_sentences(summary: Summary) -> list[str]:
    return list(TASKS[summary.task].report.sentences(summary))
