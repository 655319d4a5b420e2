"""`examples.parquet`: one row for each result and example."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import polars as pl

from protassay.leakage.lookup import Neighbours
from protassay.leakage.rates import same_label
from protassay.runs.counts import damaged
from protassay.runs.grading import Graded
from protassay.runs.summary import Summary
from protassay.tasks.dataset import Dataset
from protassay.tasks.task import AnyExample, AnyTask

_TEXTS = pl.List(pl.String)
_ADDED_LATER = ("unparsed_reason", "scored_reply")
ABOUT_EXAMPLE = pl.Schema(
    {
        **dict.fromkeys(("id", "subtask", "distractor_source", "question", "reference", "closest_id"), pl.String()),
        "closest_identity": pl.Float64(),
        "closest_label": _TEXTS,
        "related": pl.Boolean(),
        "same_label": pl.Boolean(),
    }
)
ABOUT_REPLY = pl.Schema(
    {
        **dict.fromkeys(("result", "status", "prompt", "reply", "prediction", "error"), pl.String()),
        **dict.fromkeys(("matched", "false", "missed"), _TEXTS),
        **dict.fromkeys(("prompt_tokens", "completion_tokens"), pl.Int64()),
        **dict.fromkeys(_ADDED_LATER, pl.String()),
    }
)
_FROM_REPLY = ("prompt", "reply", "error", "prompt_tokens", "completion_tokens")


def describe_examples(
    dataset: Dataset, examples: Sequence[AnyExample], found: Sequence[Neighbours] | None
) -> pl.DataFrame:
    task, rows = dataset.task, []
    for position, example in enumerate(examples):
        row: dict[str, object] = {
            "id": example.id,
            "subtask": example.subtask or None,
            "distractor_source": dataset.distractor_sources.get(example.id),
            "question": task.prompt(example.question),
            "reference": task.show_answer(example),
        }
        if found:
            closest = found[position].best_row
            label = sorted(task.label_parts(closest.answer)) if closest and closest.answer is not None else None
            row |= found[position].closest() | {
                "closest_label": label,
                "same_label": same_label(task, example, found[position].labelled_row),
            }
        rows.append(row)
    return pl.DataFrame(rows, ABOUT_EXAMPLE)


def describe_replies(
    task: AnyTask, examples: Sequence[AnyExample], about: pl.DataFrame, graded: Mapping[str, Graded]
) -> pl.DataFrame:
    expected = [task.label_parts(example.answer) for example in examples]
    metrics = [metric for metric in task.metrics if metric.per_example]
    schema = ABOUT_REPLY | {metric.name: pl.Float64() for metric in metrics}
    parts = [about.clear().hstack(pl.DataFrame(schema=schema))]
    for name, result in graded.items():
        pairs = [(set(grade.predicted_parts), truth) for grade, truth in zip(result.grades, expected, strict=True)]
        columns = {
            "result": [name] * len(examples),
            "status": result.statuses,
            "prediction": [grade.prediction for grade in result.grades],
            "unparsed_reason": result.unparsed_reasons,
            "scored_reply": result.scored_replies or pl.Series([None] * len(examples)),
            "matched": [sorted(predicted & truth) for predicted, truth in pairs],
            "false": [sorted(predicted - truth) for predicted, truth in pairs],
            "missed": [sorted(truth - predicted) for predicted, truth in pairs],
            **{field: [getattr(reply, field) for reply in result.replies] for field in _FROM_REPLY},
            **{metric.name: metric.compute(result.columns) for metric in metrics},
        }
        parts.append(about.hstack(pl.DataFrame(columns, schema)))
    return pl.concat(parts).select("result", pl.exclude("result"))


def read_examples(path: Path, summary: Summary) -> pl.DataFrame:
    with suppress(OSError, pl.exceptions.PolarsError, pl.exceptions.PanicException):
        table = pl.read_parquet(path, glob=False)
        table = table.with_columns(pl.lit(None, pl.String).alias(name) for name in _ADDED_LATER if name not in table)
        names = [name for name in summary.results for _ in range(summary.examples)]
        if {*ABOUT_EXAMPLE, *ABOUT_REPLY}.issubset(table.columns) and table["result"].to_list() == names:
            return table
    raise damaged(path)
