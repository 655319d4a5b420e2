"""Each model's standing across data sets. Their metrics differ, so margins are put on one scale first."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from protassay.core.summary import Difference, Overview, Score, Standing, Summary
from protassay.core.version import __version__
from protassay.metrics.bootstrap import MIN_GROUPS
from protassay.runs.storage.folder import RUN_FORMAT
from protassay.tasks.registry import TASKS


class _Share(NamedTuple):
    value: float
    half_width: float | None
    """Of its 95% interval; None with too few groups."""
    questions: frozenset[str]


def overview_of(summaries: Mapping[str, Summary]) -> Overview:
    questions = {name: frozenset(each.table()["question"].head(each.examples)) for name, each in summaries.items()}
    standings = {}
    for model in dict.fromkeys(name for summary in summaries.values() for name in summary.models):
        results = {name: each.models[model] for name, each in summaries.items() if model in each.models}
        margins = {name: each.versus for name, each in results.items() if each.versus and not each.versus.withheld}
        if not margins:
            continue
        shares = [_share(summaries[name], model, margin, questions[name]) for name, margin in margins.items()]
        verdicts = Counter(margin.verdict for margin in margins.values())
        standings[model] = Standing(
            data_sets=len(results),
            beats=verdicts["beats"],
            ties=verdicts["undecided"],
            loses=verdicts["loses"],
            **_mean_share([share for share in shares if share]),
        )
    return Overview(format=RUN_FORMAT, version=__version__, datasets=dict(summaries), standings=standings)


def _share(summary: Summary, model: str, margin: Difference, questions: frozenset[str]) -> _Share | None:
    """Return the margin over the room between the baseline and a perfect score; None if there is no room."""
    [metric] = (each for each in TASKS[summary.task].task.metrics if each.name == margin.metric)
    ours, theirs = (summary.results[name].metrics[metric.name] for name in (model, margin.baseline))
    room = metric.bounds[0 if metric.lower_is_better else 1] - theirs.value
    if abs(room) < 1e-9:
        return None
    share = margin.value / room
    if (summary.groups or summary.examples) < MIN_GROUPS:
        return _Share(share, None, questions)
    # The delta method. The two scores' covariance follows from their own intervals and that of their difference.
    of_margin, of_ours, of_theirs = (_half_width(each) ** 2 for each in (margin, ours, theirs))
    spread = (1 - share) * of_margin + share * of_ours - share * (1 - share) * of_theirs
    return _Share(share, float(np.sqrt(max(spread, 0))) / abs(room), questions)


def _half_width(interval: Score | Difference) -> float:
    return (interval.high - interval.low) / 2


def _mean_share(shares: Sequence[_Share]) -> dict[str, float | None]:
    """Data sets err independently, except as far as they ask the same questions."""
    if not shares:
        return {"share": None, "low": None, "high": None}
    mean, widths = _rounded([np.mean([each.value for each in shares])])[0], [each.half_width for each in shares]
    if None in widths:
        return {"share": mean, "low": None, "high": None}
    overlaps = np.array([[_overlap(first.questions, second.questions) for first in shares] for second in shares])
    half_width = np.sqrt(np.array(widths) @ overlaps @ np.array(widths)) / len(shares)
    low, high = _rounded([mean - half_width, min(mean + half_width, 1)])
    return {"share": mean, "low": low, "high": high}


def _overlap(first: frozenset[str], second: frozenset[str]) -> float:
    return len(first & second) / float(np.sqrt(len(first) * len(second)))


def _rounded(values: Iterable[float | np.floating]) -> list[float]:
    return [round(float(value), 9) for value in values]
