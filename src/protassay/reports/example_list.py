"""Every example: as the JSON that the report's script lists, and as `examples.csv` for a spreadsheet."""

import json
from pathlib import Path
from typing import Any

import polars as pl

from protassay.core.summary import Summary
from protassay.formats.table_output import write_batches
from protassay.reports.wording import ranked
from protassay.tasks import TASKS

# Past about this many characters of prompts and replies, a page is slow to open and too large to send.
_TEXT_BUDGET = 30_000_000
_SHORTEST_CUT, _LONGEST_TEXT = 300, 50_000
_LISTS = ("matched", "false", "missed")
_TEXTS = ("question", "reference", "closest_label", "prompt", "reply", "error", *_LISTS)

# Excel holds 32,767 characters in a cell, and spills the rest into the next row as cells of their own.
_LONGEST_CELL = 30_000
_ROWS_AT_ONCE = 5000


def example_json(summary: Summary) -> str:
    """Each distinct text stands once, under `texts`, and columns hold its number."""
    table, task = summary.table(), TASKS[summary.task]
    metric = next(name for name in (summary.metric, *(each.name for each in task.metrics)) if name in table.columns)
    is_model = pl.col("result").is_in(list(summary.models))
    # A baseline's reply is already such a list, and a letter needs none.
    table = table.with_columns(
        pl.coalesce("error", "unparsed_reason"),
        pl.col("closest_label").list.join(" | "),
        *(pl.when(is_model & task.lists_parts).then(pl.col(name).list.join(" | ")) for name in _LISTS),
    )
    texts = (
        pl.concat([table[name].unique(maintain_order=True) for name in _TEXTS]).drop_nulls().unique(maintain_order=True)
    )
    numbers = {text: number for number, text in enumerate(texts)}
    longest = _longest_allowed(texts.str.len_chars().cast(pl.Int64))

    def columns(rows: pl.DataFrame, *names: str) -> dict[str, list[Any]]:
        return {name: list(map(numbers.get, rows[name])) if name in _TEXTS else rows[name].to_list() for name in names}

    examples = table.head(summary.examples).with_columns(pl.col("closest_identity").round(3))
    about = ("id", "question", "reference", "closest_id", "closest_identity", "closest_label", "related")
    document = {
        "metric": metric,
        "texts": [_cut(text, longest) for text in numbers],
        "examples": columns(examples, *about),
        "results": [
            {"name": name, "kind": result.kind, "score": rows[metric].fill_nan(0).round(3).to_list()}
            | columns(rows, "status", "prompt", "reply", "error", *_LISTS)
            for name, result in sorted(ranked(summary), key=lambda item: item[1].kind != "model")
            for rows in [table.filter(pl.col("result") == name)]
        ],
    }
    # With no "<", nothing in it can end the script element or open a comment.
    return json.dumps(document, separators=(",", ":"), ensure_ascii=False).replace("<", "\\u003c")


def _longest_allowed(lengths: pl.Series) -> int:
    longest = _LONGEST_TEXT
    while longest > _SHORTEST_CUT and lengths.clip(upper_bound=longest).sum() > _TEXT_BUDGET:
        longest = longest * 4 // 5
    return longest


def _cut(text: str, longest: int) -> str:
    """Keep both ends, since the answer comes last."""
    if len(text) <= longest + 100:
        return text
    half = longest // 2
    return f"{text[:half]}\n[{len(text) - 2 * half:,} more characters are in examples.parquet]\n{text[-half:]}"


def write_spreadsheet(path: Path, table: pl.DataFrame) -> None:
    flat = table.drop("question", "scored_reply").with_columns(pl.col(pl.List(pl.String)).list.join(" | "))
    flat = flat.with_columns(pl.col(pl.String).str.head(_LONGEST_CELL))
    parts = (part.to_dicts() for part in flat.iter_slices(_ROWS_AT_ONCE))
    write_batches(path, parts, dict.fromkeys(flat.columns))
