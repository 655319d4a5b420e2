"""Residue metrics, pooled over all residues of all examples."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from protassay.metrics.metric import Counts, Floats, Metric, Totals, ratio
from protassay.metrics.overlap import overlap
from protassay.metrics.ranking import average_precision, precision_recall_curve, ranking_columns
from protassay.tasks.residue.cells import Marked
from protassay.tasks.residue.intervals import Interval, divided, without


def _weighed(intervals: Sequence[Interval], truth: Marked) -> Iterator[tuple[float, int, int]]:
    """Yield scores with their numbers of true and false residues, and at last those of the residues not named.

    Positions outside the sequence are false, but no more count than it is long: one wild number would otherwise
    outweigh all other replies. Unknown residues are in no count.
    """
    true, false = sum(each.size for each in truth.intervals), truth.known_length
    false, outside = max(false - true, 0), []
    for piece, is_true in divided(without(intervals, truth.unknown), truth.intervals):
        inside = max(min(piece.last, truth.length) - max(piece.first, 1) + 1, 0) if truth.length else piece.size
        outside += [(piece.score, piece.size - inside)] if inside < piece.size else []
        true, false = true - inside * is_true, max(false - inside * (not is_true), 0)
        yield piece.score, inside * is_true, inside * (not is_true)
    allowed = truth.known_length
    for score, size in sorted(outside, reverse=True):
        yield score, 0, min(size, allowed)
        allowed -= min(size, allowed)
    yield 0, true, false


def count_residues(named: Sequence[Interval] | None, truth: Marked) -> Counts:
    """`named` is None for a reply with no answer. Saying "none" of a protein with none is wholly right."""
    *chosen, (_, missed, left) = _weighed(named or (), truth)
    right, false = sum(each[1] for each in chosen), sum(each[2] for each in chosen)
    scores = overlap(right, right + false, right + missed)
    is_rightly_empty = named is not None and not (without(named, truth.unknown) or truth.intervals)
    return {
        **{f"residue_{name}": max(value, float(is_rightly_empty)) for name, value in scores._asdict().items()},
        "right": right,
        "false": false,
        "missed": missed,
        "left": left,
    }


def scored_columns(scored: Sequence[Sequence[Interval]], truths: Sequence[Marked]) -> dict[str, Floats]:
    pairs = enumerate(zip(scored, truths, strict=True))
    owners, *columns = np.array([(at, *group) for at, pair in pairs for group in _weighed(*pair)], float).T
    return ranking_columns(len(truths), owners.astype(np.int64), *columns)


def _pooled(name: str, false: float, missed: float, meaning: str) -> Metric:
    """The weights of the two kinds of error make it precision, recall or F1."""

    def compute(totals: Totals) -> Floats:
        right, errors = totals["right"], false * totals["false"] + missed * totals["missed"]
        # With nothing to pool, one example's value must be its reward.
        return np.where(right + errors > 0, ratio(right, right + errors), _if_all_right(name, totals))

    return Metric(name, compute, meaning=meaning)


def _if_all_right(name: str, totals: Totals) -> Floats:
    return np.asarray(totals[name] == totals["examples"], float)


def _macro_f1(totals: Totals) -> Floats:
    errors = totals["false"] + totals["missed"]
    rights = np.array([totals["right"], totals["left"]])
    return ratio(ratio(2 * rights, 2 * rights + errors).sum(axis=0), np.count_nonzero(rights + errors, axis=0))


RESIDUE_METRICS = (
    _pooled("residue_f1", 0.5, 0.5, "The F1 of the named residues against the true ones, pooled over all proteins."),
    _pooled("residue_precision", 1, 0, "The share of all named residues that are true."),
    _pooled("residue_recall", 0, 1, "The share of all true residues that are named."),
    Metric(
        "aupr",
        average_precision,
        per_example=False,
        meaning="The average precision of all residues, ranked by their scores. A plain list has only two ranks.",
        curve=partial(precision_recall_curve, "Residues"),
    ),
    Metric("macro_f1", _macro_f1, per_example=False, meaning="The mean F1 of the true residues and of all the others."),
)
