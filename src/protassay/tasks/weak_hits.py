"""How weak a hit may be for its label to answer better than the prior does."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from protassay.core.example import AnyExample
from protassay.metrics.metric import Metric, Totals, as_columns
from protassay.retrieval.evidence.kind import Evidence
from protassay.retrieval.evidence.remote import RemoteMatches
from protassay.tasks.task import AnyTask, Grade

_MAX_EVALUES = (0, 0.01, 0.1, 1, 10, math.inf)
# With too few rows to learn from.
_USUAL_MAX_EVALUE, _MIN_ROWS = 1e-4, 20


class Rehearsal(NamedTuple):
    """A training row with no significant hit, asked as if it were new."""

    example: AnyExample
    evidence: Evidence
    weak_hits: RemoteMatches


def best_max_evalue(
    task: AnyTask,
    metric: Metric,
    rehearsals: Sequence[Rehearsal],
    reply: Callable[[Rehearsal, RemoteMatches], str],
) -> float:
    """Return the limit under which these rows score best; of equals, the lowest.

    `reply` answers a row from the hits within a limit, or without any if none is.
    """
    if len(rehearsals) < _MIN_ROWS:
        return _USUAL_MAX_EVALUE
    examples: list[AnyExample] = []
    grades: list[Grade] = []
    chosen: list[list[int]] = [[] for _ in _MAX_EVALUES]
    for rehearsal in rehearsals:
        place_of: dict[str, int] = {}
        for places, limit in zip(chosen, _MAX_EVALUES, strict=True):
            if (text := reply(rehearsal, rehearsal.weak_hits.within(limit))) not in place_of:
                place_of[text] = len(grades)
                examples.append(rehearsal.example)
                grades.append(task.grade_example(rehearsal.example, [text]))
            places.append(place_of[text])
    columns = as_columns([grade.counts for grade in grades])
    if metric.name not in columns:
        columns |= task.pooled_columns([example.answer for example in examples], grades)
    weights = np.array([np.bincount(places, minlength=len(grades)) for places in chosen], float)
    scores = metric.compute(Totals(columns, weights)).round(12)
    return _MAX_EVALUES[int(np.nan_to_num(-scores if metric.lower_is_better else scores, nan=-np.inf).argmax())]
