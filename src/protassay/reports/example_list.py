"""Every example, as the JSON that the report's script lists."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import polars as pl

from protassay.core.summary import Summary
from protassay.metrics.judged import JUDGE
from protassay.reports import wording
from protassay.runs.storage.example_table import JUDGE_REASON
from protassay.runs.storage.label_scores import F1_AT_FMAX
from protassay.tasks.registry import TASKS
from protassay.tasks.report import PART_LISTS

# Past about this many characters of prompts and replies, or labels in lists, a page is slow to open and to send.
_TEXT_BUDGET, _LABEL_BUDGET = 30_000_000, 2_000_000
_SHORTEST_CUT, _MAX_TEXT_LENGTH = 300, 50_000
_SHORTEST_LIST = 20
_LISTS = ("closest_label", "scored_labels", *PART_LISTS)
_TEXTS = ("question", "reference", "prompt", "tool_calls", "reply", "error", JUDGE_REASON)
_MAX_DISPUTED = 10
_ABOUT_EXAMPLE = ("id", "question", "reference", "related", "relative_id", "relative_identity")
_ABOUT_BEST_HIT = ("closest_id", "closest_identity", "closest_label")
_ABOUT_REPLY = ("status", "prompt", "tool_calls", "reply", "error", JUDGE_REASON, "scored_labels", *PART_LISTS)
_F1_AT_FMAX_MEANING = (
    f"{F1_AT_FMAX} is an example's F1 at the thresholds that give this result its Fmax, and decides the order. "
    "A term's score is in brackets."
)


class Listed(NamedTuple):
    """An entry of the page's menu."""

    title: str
    result: str
    sample: int


def menu(summary: Summary) -> Iterator[Listed]:
    for name, result in sorted(wording.ranked(summary), key=lambda item: item[1].kind != "model"):
        for sample in range(1, result.samples + 1):
            yield Listed(f"{name}, sample {sample}" if result.samples > 1 else name, name, sample)


def example_data(summary: Summary) -> dict[str, Any]:
    """Each distinct text, label and list of labels stands once, and columns hold its number."""
    table, parts = summary.table(), TASKS[summary.task]
    is_judged = JUDGE in summary.settings
    table = table.with_columns(
        pl.coalesce("error", "unparsed_reason"),
        (pl.col(JUDGE_REASON) if is_judged else pl.lit(None, pl.String)).alias(JUDGE_REASON),
        *(
            pl.when(parts.report.lists_parts).then(pl.col(name))
            for name in (*PART_LISTS, "scored_labels", "label_scores")
        ),
    )
    texts, lists = _distinct(table, _TEXTS), _distinct(table, _LISTS)
    labels = lists.explode().drop_nulls().unique(maintain_order=True)
    most = _longest_allowed(lists.list.len(), len(labels), _SHORTEST_LIST, _LABEL_BUDGET)
    text_numbers = {text: number for number, text in enumerate(texts)}
    list_numbers = {key: number for number, key in enumerate(_joined(lists)) if key}

    def cells(column: pl.Series) -> list[Any]:
        if column.name in _LISTS:
            return list(map(list_numbers.get, _joined(column)))
        return list(map(text_numbers.get, column)) if column.name in _TEXTS else column.to_list()

    def columns(rows: pl.DataFrame, *names: str) -> dict[str, list[Any]]:
        return {name: cells(rows[name]) for name in names}

    examples, results = table.head(summary.examples), []
    for entry in menu(summary):
        rows = table.filter(result=entry.result, sample=entry.sample)
        about = {"name": entry.title, "kind": summary.results[entry.result].kind, "scores": _scores(summary, rows)}
        results.append(about | columns(rows, *_ABOUT_REPLY) | {"label_scores": _label_scores(rows, most)})
    longest = _longest_allowed(texts.str.len_chars(), _MAX_TEXT_LENGTH, _SHORTEST_CUT, _TEXT_BUDGET)
    positions = list(map(parts.report.positions, examples["reference"]))
    return {
        "texts": [_cut(text, longest) for text in texts],
        "labels": labels.to_list(),
        "names": dict(summary.label_names()),
        "lists": _numbered(lists, labels, most),
        "examples": columns(examples, *_ABOUT_EXAMPLE, *_ABOUT_BEST_HIT) | {"positions": positions},
        "results": results,
    }


def _scores(summary: Summary, rows: pl.DataFrame) -> list[dict[str, Any]]:
    """Return the scores that each of a result's rows shows, unrounded. The list is ordered by them, in turn."""
    metrics = TASKS[summary.task].task.metrics
    first = next(name for name in (summary.metric, *(each.name for each in metrics)) if name in rows.columns)
    names = dict.fromkeys([first, JUDGE] if JUDGE in summary.settings else [first])
    scores: list[dict[str, Any]] = [
        {"name": name, "lowerIsBetter": wording.lower_is_better(summary, name)} for name in names
    ]
    # The other scores take the terms from one confidence as a plain list.
    is_ranked_by_scores = any(each.reads_scores for each in metrics if each.name == summary.metric)
    has_scores = is_ranked_by_scores or any(model.gives_scores for model in summary.models.values())
    if has_scores and not rows[F1_AT_FMAX].has_nulls():
        scores.insert(0, {"name": F1_AT_FMAX, "meaning": _F1_AT_FMAX_MEANING})
    return [score | {"values": rows[score["name"]].fill_nan(None).to_list()} for score in scores]


def _label_scores(rows: pl.DataFrame, most: int) -> list[list[float] | None]:
    """They are many, so they are rounded here, to the two decimals that the page shows."""
    return rows["label_scores"].list.head(most).list.eval(pl.element().round(2)).to_list()


def _distinct(table: pl.DataFrame, names: tuple[str, ...]) -> pl.Series:
    columns = [table[name].unique(maintain_order=True) for name in names]
    return pl.concat(columns).drop_nulls().unique(maintain_order=True)


def _joined(lists: pl.Series) -> pl.Series:
    """One string a list takes far less memory than a string for each label."""
    return lists.list.join("\0")


def _numbered(lists: pl.Series, labels: pl.Series, most: int) -> list[list[int]]:
    """A list that is cut ends in the count of the labels left out, as a negative number."""
    number = {label: at for at, label in enumerate(labels)}.__getitem__
    rows = lists.to_frame().iter_rows()
    return [[*map(number, parts[:most]), *([most - len(parts)] if len(parts) > most else [])] for [parts] in rows]


def _longest_allowed(lengths: pl.Series, longest: int, shortest: int, budget: int) -> int:
    while longest > shortest and lengths.cast(pl.Int64).clip(upper_bound=longest).sum() > budget:
        longest = longest * 4 // 5
    return longest


def _cut(text: str, longest: int) -> str:
    """Keep both ends, since the answer comes last."""
    if len(text) <= longest + 100:
        return text
    half = longest // 2
    return f"{text[:half]}\n[{len(text) - 2 * half:,} more characters are in examples.parquet]\n{text[-half:]}"


def most_disputed(summary: Summary) -> list[dict[str, Any]]:
    """Return the replies on which the judge and the task's first metric are furthest apart: the models', if any."""
    if JUDGE not in summary.settings:
        return []
    metric = next(iter(summary.settings))
    gap = (pl.col(JUDGE) - pl.col(metric)).abs()
    rows = summary.table().filter(pl.col("result").is_in(list(summary.models or summary.results)), gap > 0)
    rows = rows.unique(["id", "reply"], keep="first", maintain_order=True).sort(
        gap, descending=True, maintain_order=True
    )
    found = rows.head(_MAX_DISPUTED).select("result", "id", "reference", "reply", JUDGE, JUDGE_REASON, score=metric)
    return [
        {key: _cut(cell, 1500) if isinstance(cell, str) else cell for key, cell in row.items()}
        for row in found.to_dicts()
    ]
