"""From the rows that answer one example, in whatever order, to its one reply."""

import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from protassay.core.errors import InputError, excerpt, listing
from protassay.core.example import AnyExample
from protassay.core.limits import MAX_REPLY_BYTES
from protassay.core.replies import message_text
from protassay.core.text import encodable
from protassay.formats.label_rows import RowLabels
from protassay.formats.rows import Row
from protassay.models.responses import ABORTED, CUT_OFF
from protassay.runs.predictions.columns import REPEAT_COLUMNS, as_number
from protassay.runs.predictions.predictors import as_reply
from protassay.runs.predictions.tables import PredictionRows
from protassay.runs.storage.journal import Reply
from protassay.tasks.registry import predictions_of
from protassay.tasks.task import AnyTask

_MAX_WORDS_IN_A_LABEL = 4
_AMBIGUOUS_RESIDUES = "XUOBZJ"


class RowReader:
    def __init__(self, predictions: PredictionRows, task: AnyTask) -> None:
        self._predictions, self._task = predictions, task
        self.repeated: dict[str, None] = {}
        """The examples whose whole reply stands in the table more than once."""

    def reply(self, rows: Sequence[Row], example: AnyExample, key: str, is_shared: bool) -> Reply:
        """`key` is the reply's id. `is_shared` says that the rows answer other examples too, with the same question."""
        if len(rows) == 1:
            return self._whole(rows[0], example, key)
        # A call that failed gives way to the one that was made in its place.
        rows = [row for row in rows if not _has_failed(row)] or rows
        if predictions_of(self._task).kind == "number":
            rows = [row for row in rows if row.cells.get("reply") != ""] or rows
        if all(isinstance(row.cells.get("reply"), RowLabels) for row in rows):
            return self._whole(_joined(rows, is_shared=is_shared), example, key)
        replies = [self._whole(row, example, key) for row in rows]
        if len({reply.reply for reply in replies}) == 1:
            if len(rows) > 1:
                self.repeated[example.id] = None
            return max(replies, key=lambda reply: reply.truncated)
        if is_shared or not self._lists_labels:
            raise _several_replies(rows, is_shared=is_shared)
        labelled = [replace(row, cells=row.cells | {"reply": self._labels(row)}) for row in rows]
        return self._whole(_joined(labelled, is_shared=is_shared), example, key)

    @cached_property
    def _lists_labels(self) -> bool:
        """Say whether the table's replies are each one label, but for a few classes that the data lacks."""
        rows = [row for row in self._predictions.rows if not isinstance(row.cells.get("reply"), RowLabels)]
        if any(isinstance(row.cells.get("reply"), list | dict) for row in rows):
            return False
        texts = Counter(row.text("reply") for row in rows)
        others = [text for text in texts if text and not predictions_of(self._task).named_label(text)]
        are_short = all(len(text.split()) <= _MAX_WORDS_IN_A_LABEL and ";" not in text for text in others)
        return are_short and 2 * sum(texts[text] for text in others) < len(self._predictions.rows) - texts[""]

    def _labels(self, row: Row) -> RowLabels:
        if isinstance(cell := row.cells.get("reply"), RowLabels):
            return cell
        text = row.text("reply")
        return RowLabels({predictions_of(self._task).named_label(text) or text: 1.0} if text else {})

    def _whole(self, row: Row, example: AnyExample, key: str) -> Reply:
        cell, ending = _unpacked(row.cells.get("reply"))
        messages = cell if isinstance(cell, list) else [cell]
        where = f"{row.path}, row {row.number}: the reply"
        if messages and all(isinstance(message, Mapping) and "role" in message for message in messages):
            text: str | None = encodable(message_text(cell))
        elif isinstance(cell, Mapping):
            # A table gives every row every label, with nulls.
            scores = {label: score for label, score in cell.items() if score is not None}
            text = as_reply(self._task, example.question, scores, where)
        elif isinstance(cell, list) and all(isinstance(item, str) for item in cell):
            text = row.text("reply", join="\n")
        elif isinstance(cell, Collection) and not isinstance(cell, str | bytes):
            text = as_reply(self._task, example.question, cell, where)
            _require_residues(row, example)
        else:
            text = Row(row.path, row.number, {"reply": cell}).raw_text("reply")
        if text and len(text.encode()) > MAX_REPLY_BYTES:
            raise row.error(f"the reply is longer than the limit of {MAX_REPLY_BYTES // 10**6} MB")
        ending = ending or row.text("finish_reason")
        if ABORTED.search(ending):
            return Reply(model=self._predictions.name, id=key, reply=None, error="the server aborted the reply")
        return Reply(
            model=self._predictions.name,
            id=key,
            reply=text,
            error="the reply is null" if text is None else None,
            truncated=row.text("truncated").lower() == "true" or ending.lower() in CUT_OFF,
        )


def _has_failed(row: Row) -> bool:
    cell, ending = _unpacked(row.cells.get("reply"))
    return cell is None or bool(ABORTED.search(ending or row.text("finish_reason")))


def _unpacked(cell: Any) -> tuple[Any, str]:
    """Return the message of a whole chat completion, as Inspect and batch jobs save one, and why it ended."""
    if isinstance(cell, Mapping) and isinstance(cell.get("body"), Mapping):
        cell = cell["body"]
    if not (isinstance(cell, Mapping) and isinstance(choices := cell.get("choices"), list)):
        return cell, ""
    choice = choices[0] if choices and isinstance(choices[0], Mapping) else {}
    ending = choice.get("finish_reason") or choice.get("stop_reason") or ""
    return choice.get("message", choice.get("text")), str(ending)


def _require_residues(row: Row, example: AnyExample) -> None:
    pairs = zip(row.text("residues"), example.question.sequence, strict=False)
    for position, (theirs, ours) in enumerate(pairs, 1):
        if theirs != ours and theirs not in _AMBIGUOUS_RESIDUES and ours not in _AMBIGUOUS_RESIDUES:
            raise row.error(
                f"residue {position} of {excerpt(example.id)} is {theirs} here and {ours} in the data, so these scores "
                "are for another sequence"
            )


def _joined(rows: Sequence[Row], *, is_shared: bool) -> Row:
    """Return one row with all the labels: by their rank if they have one, and else by name."""
    if _differing(rows) or (is_shared and len({row.text("id") for row in rows}) > 1):
        raise _several_replies(rows, is_shared=is_shared)

    def place(row: Row) -> tuple[float, list[str]]:
        rank = as_number(row.text("rank"))
        return math.inf if rank is None or math.isnan(rank) else rank, list(row.cells["reply"])

    labels = RowLabels()
    for row in sorted(rows, key=place):
        labels.add(row.cells["reply"])
    return replace(rows[0], cells={"id": rows[0].cells["id"], "reply": labels})


def _differing(rows: Sequence[Row]) -> str | None:
    """Return a column which shows that rows are of different runs."""
    present = (name for name in REPEAT_COLUMNS if name in rows[0].cells)
    return next((name for name in present if len({row.text(name) for row in rows}) > 1), None)


def _several_replies(rows: Sequence[Row], *, is_shared: bool) -> InputError:
    found = f"{rows[0].path}, rows {listing(str(row.number) for row in rows)}: the id {excerpt(rows[0].text('id'))}"
    if column := _differing(rows):
        remedy = f"to grade them all, add --column {REPEAT_COLUMNS[column]}={column}"
    elif is_shared:
        remedy = "the data has that id in several rows too, so add a column that tells them apart, such as setting"
    else:
        remedy = "keep one, or number them in a column named sample, or name yours with --column sample=THEIRS"
    return InputError(f"{found} has several replies, and the order of rows does not choose among them; {remedy}")
