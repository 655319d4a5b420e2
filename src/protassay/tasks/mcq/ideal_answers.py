"""LAB-Bench's layout: an `ideal` answer beside its `distractors`, and the sequence within the question."""

import hashlib
import re

from protassay.formats.lists import item_texts, read_collection
from protassay.formats.rows import Row, Table

IDEAL_COLUMNS = ("ideal", "distractors")
_SEQUENCE = re.compile(r"(?<![A-Za-z])[A-Z]{20,}(?![A-Za-z])")


def offer_ideal_answers(table: Table, *, has_sequences: bool) -> None:
    """Add `choices` and `answer_text`, and `sequence` if the questions quote one."""
    choices = []
    for row in table.rows:
        question, ideal = row.text("question"), row.required("ideal")
        if ideal in (distractors := _distractors(row)):
            raise row.error("the ideal answer is among its distractors")
        choices.append(sorted([ideal, *distractors], key=lambda choice: _draw(row, question, choice)))
    table.add_column("choices", choices)
    table.taken_from["choices"] = list(IDEAL_COLUMNS)
    table.copy_column("ideal", "answer_text")
    quoted = [max(_SEQUENCE.findall(row.text("question")), key=len, default="") for row in table.rows]
    if any(quoted) and not has_sequences:
        if "" in quoted:
            raise table.rows[quoted.index("")].error("question quotes no sequence, though the others do")
        table.add_column("sequence", quoted)
        table.taken_from["sequence"] = ["question"]


def _distractors(row: Row) -> list[str]:
    listed = read_collection(row, "distractors")
    if not isinstance(listed, list):
        text = row.required("distractors")
        listed = text.split(next((mark for mark in "\n|;" if mark in text), "\n"))
    return list(filter(None, item_texts(row, "distractors", listed)))


def _draw(row: Row, question: str, choice: str) -> bytes:
    """The order is seeded by the row's own content, so that `eval` and `score` agree however the rows are sorted."""
    return hashlib.sha256("\0".join([row.text("sequence"), *question.split(), choice]).encode()).digest()
