"""Replies that were made elsewhere, matched to the examples."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from itertools import compress
from pathlib import Path
from typing import Any

from protassay.core.errors import InputError, listing
from protassay.core.example import AnyExample
from protassay.core.limits import MAX_REPLY_BYTES
from protassay.core.replies import cut_in_reasoning, message_text
from protassay.core.summary import Summary
from protassay.core.text import encodable
from protassay.formats.cafa import is_prediction_file, read_as_replies
from protassay.formats.fasta import matching_key
from protassay.formats.rows import Row, Table, column_name, map_columns
from protassay.formats.tables import read_table
from protassay.models.responses import CUT_OFF
from protassay.runs.journal import Answers, Reply
from protassay.runs.predicting import as_reply
from protassay.tasks.task import AnyTask

RESULT_NAME = "replies"
_REPLY_COLUMNS = ("id", "reply")


def read_replies(source: Path | Table, mapping: Mapping[str, str]) -> Table:
    if isinstance(source, Path) and is_prediction_file(source, column_name(mapping.get("reply", "reply"))):
        return read_as_replies(source)
    expected = {*_REPLY_COLUMNS, *map(column_name, mapping.values())}
    table = read_table(source, expected) if isinstance(source, Path) else source
    map_columns(table, {name: mapping[name] for name in _REPLY_COLUMNS if name in mapping})
    if missing := [column for column in _REPLY_COLUMNS if column not in table.columns]:
        raise InputError(
            f"{table.path}: replies need the column {' and '.join(missing)}, and the table has "
            f"{listing(table.columns, 12) or 'none'}; map yours with --column {missing[0]}=THEIRS"
        )
    return table


def mapped_replies(replies: Mapping[Any, Any]) -> Table:
    path = Path("<replies>")
    rows = [Row(path, number, {"id": key, "reply": reply}) for number, (key, reply) in enumerate(replies.items(), 1)]
    return Table(path, list(_REPLY_COLUMNS), rows, {})


class GivenReplies:
    def __init__(self, table: Table, task: AnyTask, examples: Sequence[AnyExample]) -> None:
        self._by_id: dict[str, Reply] = {}
        self._unknown: dict[str, None] = {}
        self._repeated: dict[str, None] = {}
        self._typical_id, named = examples[0].id, _accepted_ids(examples)
        models: dict[str, str] = {}
        for row in table.rows:
            given = row.required("id")
            if (example := named.get(given) or named.get(matching_key(given))) is None:
                self._unknown[given] = None
                continue
            if models.setdefault(example.id, row.text("model")) != row.text("model"):
                raise row.error(f"a second model answers {given}; score one model's replies at a time")
            reply = _reply(row, task, example)
            if example.id in self._by_id:
                self._repeated[example.id] = None
            if reply.reply is not None or example.id not in self._by_id:
                self._by_id[example.id] = reply
        if {"truncated", "finish_reason"}.isdisjoint(table.columns):
            cut = cut_in_reasoning([reply.reply or "" for reply in self._by_id.values()])
            for key in compress(self._by_id, cut):
                self._by_id[key] = self._by_id[key].model_copy(update={"truncated": True})

    def to(self, examples: Sequence[AnyExample]) -> Answers:
        missing = partial(Reply, model=RESULT_NAME, reply=None, error="no reply has this id")
        return [[self._by_id.get(example.id) or missing(id=example.id)] for example in examples]

    def noted_in(self, summary: Summary) -> Summary:
        notes, unknown, repeated = list(summary.notes), list(self._unknown), list(self._repeated)
        if unknown:
            notes.append(
                f"{len(unknown):,} unknown ids in the replies were not graded: {listing(unknown)}. "
                f"The examples have ids such as {self._typical_id}."
            )
        if repeated:
            notes.append(
                f"{len(repeated):,} ids are repeated in the replies, and the last reply to each was graded: "
                f"{listing(repeated)}."
            )
        return summary.model_copy(update={"unknown_ids": unknown, "repeated_ids": repeated, "notes": notes})


def _accepted_ids(examples: Sequence[AnyExample]) -> dict[str, AnyExample]:
    """An id may lack its subtask, or be spelled as an accession, where only one example can be meant."""
    full = [example.id for example in examples]
    bare = [example.id.removeprefix(f"{example.subtask}/") for example in examples]
    accepted: dict[str, AnyExample] = {}
    for names in (list(map(matching_key, bare)), bare, full):
        uses = Counter(names)
        accepted |= {name: example for name, example in zip(names, examples, strict=True) if uses[name] == 1}
    return accepted


def _reply(row: Row, task: AnyTask, example: AnyExample) -> Reply:
    cell = row.cells.get("reply")
    messages = cell if isinstance(cell, list) else [cell]
    if messages and all(isinstance(message, Mapping) and "role" in message for message in messages):
        text: str | None = encodable(message_text(cell))
    elif isinstance(cell, Mapping):
        # A table gives every row every label, with nulls.
        scores = {label: score for label, score in cell.items() if score is not None}
        text = as_reply(task, example.question, scores, f"{row.path}, row {row.number}: the reply")
    elif isinstance(cell, Collection) and not isinstance(cell, str | bytes):
        text = as_reply(task, example.question, cell, f"{row.path}, row {row.number}: the reply")
    else:
        text = row.raw_text("reply")
    if text and len(text.encode()) > MAX_REPLY_BYTES:
        raise row.error(f"the reply is longer than the limit of {MAX_REPLY_BYTES // 10**6} MB")
    return Reply(
        model=RESULT_NAME,
        id=example.id,
        reply=text,
        error="the reply is null" if text is None else None,
        truncated=row.text("truncated").lower() == "true" or row.text("finish_reason").lower() in CUT_OFF,
    )
