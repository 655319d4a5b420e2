"""The columns of `examples.parquet` that show what a result with scores gave each example."""

import heapq
from collections.abc import Sequence
from typing import Any

import polars as pl

from protassay.metrics.fmax import f1_at_fmax
from protassay.runs.scoring.grading import Graded
from protassay.tasks.predictor import ListedScores
from protassay.tasks.task import AnyTask, Grade

F1_AT_FMAX = "f1_at_fmax"
SCORE_COLUMNS: dict[str, pl.DataType] = {
    "scored_labels": pl.List(pl.String),
    "label_scores": pl.List(pl.Float64),
    F1_AT_FMAX: pl.Float64(),
}
ROWS_AT_ONCE = 1000
"""In Python's own lists and strings, all rows at once would take several times the memory of the table."""
# A classifier may score thousands.
_HIGHEST_KEPT = 20


def score_columns(task: AnyTask, answers: Sequence[Any], result: Graded) -> dict[str, pl.Series]:
    batches = []
    for start in range(0, len(answers), ROWS_AT_ONCE):
        rows = slice(start, start + ROWS_AT_ONCE)
        kept = [_worth_showing(task, *graded) for graded in zip(answers[rows], result.grades[rows], strict=True)]
        lists = {
            "scored_labels": [list(scores) or None for scores in kept],
            "label_scores": [list(scores.values()) or None for scores in kept],
        }
        batches.append(pl.DataFrame(lists, {name: SCORE_COLUMNS[name] for name in lists}))
    each_f1 = f1_at_fmax(result.columns)
    f1_column = pl.Series([None] * len(answers) if each_f1 is None else each_f1, dtype=pl.Float64)
    return pl.concat(batches).to_dict() | {F1_AT_FMAX: f1_column}


def _worth_showing(task: AnyTask, answer: Any, grade: Grade) -> dict[str, float]:
    """Return the scores of the named labels, the true ones and the likeliest others, highest first."""
    scores, labels = grade.scores, {*grade.parts, *task.label_parts(answer)}
    if isinstance(scores, ListedScores):
        # It has chosen its list by a cut-off of its own, and its likeliest others are the ancestors of that list.
        scores = scores.as_dict()
    elif grade.has_scores:
        labels.update(heapq.nlargest(_HIGHEST_KEPT, scores, key=scores.__getitem__))
    else:
        return {}
    return {label: scores[label] for label in sorted(labels & scores.keys(), key=lambda each: (-scores[each], each))}
