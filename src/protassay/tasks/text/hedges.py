"""Leaving out what a description gives a low confidence. Every repetition is bounded, so time is linear."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from protassay.core.limits import MIN_CONFIDENCE

_LABEL = r"""["'*]{0,2}\b(?:confidence|probability|likelihood|score)(?: score| level)?["'*]{0,3}(?: of| is)?"""
_NUMBER = r"(?<![\w.])(?:(?P<percent>\d{1,3}(?:\.\d{1,9})?) ?%|(?P<share>(?:[01]?\.\d{1,30}|\d(?=e-))(?:e-\d{1,3})?))"
_SCORE = re.compile(
    rf"(?:(?P<label>(?:,\s{{0,12}}|[(\[])?{_LABEL})[:=* ]{{0,5}}|(?P<mark>[(\[]|: ?| ?[=|] ?| [-\u2013\u2014] |\t| ))"
    rf"{_NUMBER}(?P<after> (?:confidence|confident|probability))?"
    r"(?:[)\]]|(?=\** ?(?:[,;|}\r\n]|\.(?!\w)|\Z)))",
    re.IGNORECASE,
)
_MAY_HOLD_SCORE = re.compile(r"\.\d|\d ?%|\de-")
_MEASURE = re.compile(
    r"(?:\b(?:of|to|at|is|are|by|than|about|and|or|from|pH|pI|pKa|Km|kcat|EC|bit|z)|identit\w+|similarit\w+|coverage"
    r"|content|value|ratio)[ :=(-]{0,3}\Z",
    re.IGNORECASE,
)
_ITEM_END = re.compile(r"[;\n]|\.\s")
_CLAUSE_END = re.compile(r"[;\n]|[.,:]\s|\b(?:and|but|or)\s")


class _Score(NamedTuple):
    start: int
    stop: int
    value: float


def committed(text: str) -> str:
    """Return a text without its confidences, and without the items whose confidence is under the limit.

    >>> committed("Its domains: SH2 (0.99), SH3 (0.01).")
    'Its domains: SH2 , .'
    """
    if not _MAY_HOLD_SCORE.search(text):
        return text
    scores = list(_scores(text))
    # Where every line or item of a list has one score, a comma is part of a name.
    is_list = len(scores) == sum(bool(item.strip()) for item in _ITEM_END.split(text)) > 1
    kept, end = [], 0
    for start, stop, value in scores:
        before = text[end:start]
        if value < MIN_CONFIDENCE:
            ends = (_ITEM_END if is_list else _CLAUSE_END).finditer(before.rstrip())
            before = before[: max((each.end() for each in ends), default=0)]
        kept.append(before)
        end = stop
    return "".join([*kept, text[end:]])


def _scores(text: str) -> Iterator[_Score]:
    """A number with nothing to mark it may measure anything, so it is a confidence only beside others."""
    found = [
        each for each in _SCORE.finditer(text) if not _MEASURE.search(text, max(each.start() - 20, 0), each.start())
    ]
    for each in found:
        value = float(each["share"] or 0) or float(each["percent"] or 0) / 100
        is_marked = each["label"] or each["after"] or (each["share"] and each["mark"] != " ")
        if value <= 1 and (is_marked or len(found) > 1):
            yield _Score(*each.span(), value)
