"""`examples.parquet`: one row for each result, sample and example. `labels.json` names the ids in it."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl

from protassay.core.summary import Summary
from protassay.datasets.breakdowns import breakdowns
from protassay.datasets.leakage import same_label
from protassay.formats.files import write_text
from protassay.metrics.judged import JUDGE
from protassay.metrics.metric import Totals
from protassay.runs.run import Run
from protassay.runs.scoring.grading import Sampled
from protassay.runs.scoring.groups import GROUP_COLUMNS
from protassay.runs.storage.counts import damaged
from protassay.runs.storage.journal import Reply
from protassay.runs.storage.label_scores import ROWS_AT_ONCE, SCORE_COLUMNS, score_columns
from protassay.tasks.registry import TASKS, predictions_of, report_of
from protassay.tasks.report import PART_LISTS
from protassay.tasks.task import Grade, shown_truth

JUDGE_REASON = "judge_reason"
_TEXTS = pl.List(pl.String)
RELATIVE_COLUMNS = {"relative_id": pl.String(), "relative_identity": pl.Float64()}
_ADDED_LATER = {
    **dict.fromkeys(("unparsed_reason", "scored_reply", "tool_calls"), pl.String()),
    **dict.fromkeys(("implied", "ungraded"), _TEXTS),
    "sample": pl.Int64(),
    **SCORE_COLUMNS,
}
_ABOUT_REPLY = {
    **dict.fromkeys(("result", "status", "prompt", "reply", "prediction", "error"), pl.String()),
    **dict.fromkeys(("matched", "false", "missed"), _TEXTS),
    **dict.fromkeys(("prompt_tokens", "completion_tokens"), pl.Int64()),
    **_ADDED_LATER,
}
_FROM_REPLY = ("prompt", "reply", "error", "prompt_tokens", "completion_tokens")


def example_columns() -> dict[str, pl.DataType]:
    """Return the columns that are about an example, whatever its task and its reply."""
    groupings = (column for parts in TASKS.values() for column in parts.report.groupings)
    return {
        **dict.fromkeys(("id", "subtask"), pl.String()),
        **GROUP_COLUMNS,
        **dict.fromkeys(("fold", *groupings, *breakdowns(), "question", "reference", "closest_id"), pl.String()),
        "closest_identity": pl.Float64(),
        "closest_label": _TEXTS,
        **dict.fromkeys(("related", "same_label"), pl.Boolean()),
        **RELATIVE_COLUMNS,
    }


def describe_examples(run: Run, groups: pl.DataFrame) -> pl.DataFrame:
    task, found, rows = run.task, run.closest_rows(), []
    folds = {position: holdout.fold for holdout in run.holdouts for position in holdout.positions}
    stated = [column for column in breakdowns() if column in task.layout.also_read]
    for position, example in enumerate(run.examples):
        row: dict[str, object] = {
            "id": example.id,
            "subtask": example.subtask or None,
            "fold": folds[position],
            **{column: example.extras[column] or None for column in report_of(task).groupings},
            **{column: run.dataset.rows_by_id[example.id].text(column, join=" ") or None for column in stated},
            "question": run.prompts[example.id],
            "reference": shown_truth(task.truth(example)),
        }
        if found:
            closest = found[position]
            is_labelled = closest.row and closest.row.answer is not None
            label = sorted(task.label_parts(closest.row.answer)) if closest.row and is_labelled else None
            row |= closest.cells() | {"closest_label": label}
            row["same_label"] = same_label(task, example, closest.labelled_row)
        rows.append(row)
    return pl.DataFrame(rows, example_columns()).with_columns(groups)


def describe_replies(run: Run, graded: Mapping[str, Sampled], settings: Mapping[str, str]) -> Iterator[pl.DataFrame]:
    """Yield for each result and sample the columns that are about its replies."""
    answers = [example.answer for example in run.examples]
    metrics = [metric for metric in run.task.metrics if metric.per_example and metric.name in settings]
    schema = _ABOUT_REPLY | {metric.name: pl.Float64() for metric in metrics}
    schema |= {JUDGE_REASON: pl.String()} if JUDGE in settings else {}
    if not graded:
        yield pl.DataFrame(schema=schema)
    numbered = [(name, *each) for name, sampled in graded.items() for each in enumerate(sampled.samples, 1)]
    for name, sample, result in numbered:
        columns = {
            "result": [name] * len(answers),
            "sample": [sample] * len(answers),
            "status": result.statuses,
            "prediction": [grade.prediction for grade in result.grades],
            "unparsed_reason": result.unparsed_reasons,
            "scored_reply": _scored_replies(run, result.replies),
            "tool_calls": list(map(_tool_calls, result.replies)),
            **_part_lists(run, answers, result.grades),
            **score_columns(run.task, answers, result),
            **{field: [getattr(reply, field) for reply in result.replies] for field in _FROM_REPLY},
            **{metric.name: metric.compute(Totals.each_alone(result.columns)) for metric in metrics},
        }
        if result.judged:
            columns |= {
                JUDGE: [each.score for each in result.judged],
                JUDGE_REASON: [each.reason for each in result.judged],
            }
        yield pl.DataFrame(columns, schema)


def example_table(about: pl.DataFrame, replies: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """Set each result's replies beside the columns that are about the examples."""
    parts = (about.head(len(each)).hstack(each.rechunk()) for each in replies)
    return pl.concat(parts).select("result", pl.exclude("result"))


def _tool_calls(reply: Reply) -> str | None:
    uses = [use.model_dump(exclude_defaults=True) for use in reply.tool_calls or ()]
    return json.dumps(uses, indent=1, ensure_ascii=False) if uses else None


def _part_lists(run: Run, answers: Sequence[Any], grades: Sequence[Grade]) -> dict[str, pl.Series]:
    compare, batches = report_of(run.task).compare_parts, []
    for start in range(0, len(answers), ROWS_AT_ONCE):
        rows = slice(start, start + ROWS_AT_ONCE)
        compared = list(map(compare, answers[rows], grades[rows]))
        lists = {heading: [sorted(each.get(heading, ())) for each in compared] for heading in PART_LISTS}
        batches.append(pl.DataFrame(lists, dict.fromkeys(PART_LISTS, _TEXTS)))
    return pl.concat(batches).to_dict()


def _scored_replies(run: Run, replies: Sequence[Reply]) -> pl.Series:
    if all(reply.scores is None for reply in replies):
        return pl.Series([None] * len(replies), dtype=pl.String)
    write = predictions_of(run.task).scored_reply
    # Wherever the prior answers, it gives the same scores, whose text is then held once.
    keys = [id(reply if reply.scores is None else reply.scores) for reply in replies]
    distinct = dict(zip(keys, zip(run.examples, replies, strict=True), strict=True))
    texts = (
        reply.reply if reply.scores is None else write(example.question, reply.scores)
        for example, reply in distinct.values()
    )
    batches: Iterator[list[str | None]] = iter(lambda: list(islice(texts, ROWS_AT_ONCE)), [])
    column = pl.concat(pl.Series(batch, dtype=pl.String) for batch in batches)
    places = {key: place for place, key in enumerate(distinct)}
    return column if len(distinct) == len(keys) else column.gather([places[key] for key in keys])


def read_examples(path: Path, summary: Summary) -> pl.DataFrame:
    with suppress(OSError, pl.exceptions.PolarsError, pl.exceptions.PanicException):
        table = pl.read_parquet(path, glob=False)
        groupings = (column for parts in TASKS.values() for column in parts.report.groupings)
        later = _ADDED_LATER | GROUP_COLUMNS | RELATIVE_COLUMNS
        later |= dict.fromkeys(("fold", *groupings, *breakdowns()), pl.String())
        table = table.with_columns(pl.lit(None, later[name]).alias(name) for name in later if name not in table)
        names = [name for name, result in summary.results.items() for _ in range(summary.examples * result.samples)]
        if {*example_columns(), *_ABOUT_REPLY}.issubset(table.columns) and table["result"].to_list() == names:
            return table.with_columns(pl.col("sample").fill_null(1), pl.col("group").fill_null(pl.col("id")))
    raise damaged(path)


def labels_in(table: pl.DataFrame) -> list[str]:
    lists = [
        *(table[name] for name in (*PART_LISTS, "closest_label", "scored_labels")),
        table["reference"].unique().str.split(" "),
    ]
    return sorted(pl.concat(column.explode().unique() for column in lists).drop_nulls().unique())


def write_label_names(path: Path, names: Mapping[str, str]) -> None:
    if names:
        write_text(path, json.dumps(names, indent=0) + "\n")


def read_label_names(path: Path, summary: Summary, table: pl.DataFrame) -> Mapping[str, str]:
    """A folder without the file gets the names that are bundled."""
    with suppress(OSError, ValueError, AttributeError):
        return {label: str(name) for label, name in json.loads(path.read_bytes()).items()}
    return report_of(TASKS[summary.task].task()).label_names(labels_in(table))
