"""Precision, recall and F1: of two sets, and averaged over labels so that a rare one counts as much as a common one."""

from collections.abc import Sequence, Set
from typing import NamedTuple

import numpy as np

from protassay.metrics.classification import marks, numbered
from protassay.metrics.metric import Floats, Metric, Totals, ratio


class Overlap(NamedTuple):
    precision: float
    recall: float
    f1: float


def overlap(shared: float, predicted: float, reference: float) -> Overlap:
    """Score an overlap from its sizes; all zero when nothing is shared."""
    if not shared:
        return Overlap(0.0, 0.0, 0.0)
    return Overlap(shared / predicted, shared / reference, 2 * shared / (predicted + reference))


def set_overlap(predicted: Set[str], reference: Set[str]) -> Overlap:
    """Score two sets; all zero when either is empty.

    >>> set_overlap({"GO:0005524"}, {"GO:0005524", "GO:0005634", "GO:0016301", "GO:0005737"})
    Overlap(precision=1.0, recall=0.25, f1=0.4)
    """
    return overlap(len(predicted & reference), len(predicted), len(reference))


def label_columns(answers: Sequence[str], chosen: Sequence[str | None]) -> dict[str, Floats]:
    """Return sparse tables of examples by labels."""
    numbers = numbered(answers)

    def table(labels: Sequence[str | None]) -> Floats:
        return marks([[] if label is None else [label] for label in labels], numbers)

    right = [answer if answer == label else None for answer, label in zip(answers, chosen, strict=True)]
    return {"label_true": table(answers), "label_chosen": table(chosen), "label_right": table(right)}


def _macro_f1(totals: Totals) -> Floats:
    scores = ratio(2 * totals["label_right"], totals["label_true"] + totals["label_chosen"])
    return ratio(scores.sum(axis=1), np.count_nonzero(totals["label_true"], axis=1))


MACRO_F1 = Metric(
    "macro_f1",
    _macro_f1,
    per_example=False,
    meaning="The F1 of each right answer, averaged so that a rare one counts as much as a common one.",
)
