"""Reading, asking and grading pairs."""

import math
from collections.abc import Sequence
from itertools import islice
from typing import Any

import numpy as np

from protassay.core.errors import InputError, excerpt
from protassay.core.example import Example, Protein, Question
from protassay.core.limits import MIN_CONFIDENCE
from protassay.core.replies import why_no_answer
from protassay.formats.rows import Row, Table
from protassay.metrics.metric import Floats
from protassay.tasks.layout import Layout
from protassay.tasks.pair.metrics import PAIR_METRICS
from protassay.tasks.pair.replies import read_probability
from protassay.tasks.task import Grade, Task

YES, NO = "1", "0"
_LABELS = {
    **dict.fromkeys(("1", "1.0", "1,0", "+1", "true", "yes", "positive"), YES),
    **dict.fromkeys(("0", "0.0", "0,0", "-1", "-1.0", "false", "no", "negative"), NO),
}
_LABEL_ALIASES = ("labels", "interaction", "interacts")
_ROWS_TO_TELL_BY = 200
_INTERACTION = "Do these two proteins interact?"


def _spellings(stems: Sequence[str], letter: str, number: int) -> tuple[str, ...]:
    return tuple(f"{stem}{ending}" for stem in stems for ending in (f"_{letter}", letter, f"_{number}", number))


_ID_STEMS = ("id", "protein", "uid", "uniprot", "interactor", "name")


class _Layout(Layout):
    def fits(self, table: Table) -> bool:
        return super().fits(table) and not self.misfit(table)

    def misfit(self, table: Table) -> str | None:
        column = next(name for name in ("label", *_LABEL_ALIASES) if name in table.columns)
        filled = filter(None, (row.text(column, join=" ").lower() for row in table.rows))
        texts = list(islice(filled, _ROWS_TO_TELL_BY))
        if others := [text for text in texts if text not in _LABELS]:
            is_a_typo = 2 * len(others) < len(texts)
            return None if is_a_typo else f'{column} holds "{excerpt(others[0])}"; a pair\'s label is 0 or 1'
        return None


class PairTask(Task[str]):
    """An answer is `YES` or `NO`."""

    name = "pair"
    layout = _Layout(
        "sequence_a",
        ("label",),
        partner="sequence_b",
        optional=("question",),
        aliases={
            "id": ("pair_id",),
            "label": _LABEL_ALIASES,
            "sequence_a": _spellings(("sequence", "seq"), "a", 1)[1:],
            "sequence_b": _spellings(("sequence", "seq"), "b", 2)[1:],
            "a": _spellings(_ID_STEMS, "a", 1),
            "b": _spellings(_ID_STEMS, "b", 2),
        },
        telling=("interpro_a", "interpro_b"),
    )
    metrics = PAIR_METRICS
    rewards = ("accuracy",)

    def read_question(self, row: Row) -> Question:
        members = self.layout.read_members(row)
        return pair_question(members, row.text("question") or _INTERACTION, with_ids="a" in self.rows.columns)

    def read_answer(self, row: Row) -> str | None:
        if (text := row.text("label")) and text.lower() not in _LABELS:
            raise row.error(f'label is "{excerpt(text)}"; expected 0 or 1')
        return _LABELS.get(text.lower())

    def prompt(self, question: Question) -> str:
        cells = question.fields
        return (
            f"{cells['question']}\n\nSequence A: {cells['sequence_a']}\n\nSequence B: {cells['sequence_b']}\n\n"
            "End your reply with yes, no, or the probability of yes from 0 to 1, in place of X: [ANSWER]X[/ANSWER]"
        )

    def example_of(self, truth: Any) -> Example[str]:
        return super().example_of(true_label(truth))

    def grade(self, reply: str, truth: Any) -> Grade:
        is_positive, probability = true_label(truth) == YES, read_probability(reply)
        if probability is None:
            # No answer is the wrong answer, for mcc as for accuracy.
            counts = {"accuracy": 0.0, "positive": is_positive, "called": not is_positive, "stated": math.nan}
            reason = why_no_answer(reply, "the answer is no yes, no, or probability from 0 to 1")
            return Grade(None, counts, unparsed_reason=reason)
        is_called = probability >= MIN_CONFIDENCE
        counts = {"accuracy": float(is_called == is_positive), "positive": is_positive, "called": is_called}
        return Grade(f"{probability:.6g}", counts | {"stated": probability}, {YES if is_called else NO})

    def pooled_columns(self, answers: Sequence[str], grades: Sequence[Grade]) -> dict[str, Floats]:
        """A pair with no prediction is ranked in the middle of those that have one."""
        stated = np.array([grade.counts["stated"] for grade in grades])
        is_missing = np.isnan(stated)
        middle = 0.5 if is_missing.all() else np.median(stated[~is_missing])
        return {"probability": np.where(is_missing, middle, stated), "stated": (~is_missing).astype(float)}

    def metric_settings(self) -> dict[str, str]:
        return {metric.name: f"yes-from:{MIN_CONFIDENCE}|missing:median" for metric in self.metrics}


def pair_question(members: tuple[Protein, ...], asked: str, *, with_ids: bool = False) -> Question:
    first, second = members
    cells = {"sequence_a": first.sequence, "sequence_b": second.sequence, "question": asked}
    return Question(first.sequence, cells | ({"a": first.id, "b": second.id} if with_ids else {}), members=members)


def is_label(truth: Any) -> bool:
    return str(truth).strip().lower() in _LABELS


def true_label(truth: Any) -> str:
    if (label := _LABELS.get(str(truth).strip().lower())) is None:
        raise InputError(f'a reference is "{excerpt(str(truth))}"; expected 0 or 1')
    return label
