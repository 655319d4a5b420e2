"""Letters that come with a confidence. One that is less than even is not named."""

import re
from collections.abc import Mapping

from protassay.core.limits import MIN_CONFIDENCE
from protassay.tasks.confidence import is_distribution

_SHARE = r"(?:0?[.,]\d{1,20}(?:e-\d{1,3})?|1[.,]0{1,20}|\d(?:\.\d{1,20})?e-\d{1,3}|\d{1,3}(?:\.\d{1,9})? ?%)"
_WORD = r"(?:confidence|probability|score|p)"
_GAP = r"""[ \t*_`"']{0,6}"""
_SCORED_LETTER = re.compile(
    rf"""[\s,;*_`"'({{\[-]{{0,12}}([A-J])\)?{_GAP}[:=(\[|,]?{_GAP}(?:{_WORD}{_GAP}[:=]?{_GAP})?"""
    rf"""({_SHARE}|[01])(?![\w%]|\.\d)[)\]*_"']{{0,4}}""",
    re.IGNORECASE,
)
_REST = re.compile(r"[\s,;.}\])`*]*+")
# Unlike "C) 0.2 mM", which quotes the option.
_AFTER_A_LETTER = re.compile(
    rf"(?:[*_]{{0,3}}(?: ?[(\[:=]| ) ?({_SHARE})[)\]*_.]{{0,4}}[ \t]{{0,9}}(?:$|\n)"
    rf"|[*_)\]]{{0,3}}[ ,;(\[]{{1,3}}(?:with )?(?:an? )?{_WORD}(?: of)?{_GAP}[:=]?{_GAP}({_SHARE}|0(?![.,]?\d))"
    rf"|[*_)\]]{{0,3}}[ ,;(\[]{{1,3}}(?:with )?({_SHARE}) (?:confiden|probab|sure|likely))",
    re.IGNORECASE,
)


def scored_letters(text: str) -> dict[str, float]:
    """Return the scores of a text that is nothing but two or more letters, each with its score.

    >>> scored_letters('{"A": 0.1, "C": 0.9}'), scored_letters("A 0.1 mM, C 0.9 mM")
    ({'A': 0.1, 'C': 0.9}, {})
    """
    scores, end = {}, 0
    while (found := _SCORED_LETTER.match(text, end)) and found[1].upper() not in scores:
        scores[found[1].upper()], end = _share(found[2]), found.end()
    return scores if len(scores) > 1 and _REST.fullmatch(text, end) else {}


def has_confidence(text: str, position: int) -> bool:
    return bool(_AFTER_A_LETTER.match(text, position))


def confidence_after(text: str, position: int, option: str = "") -> float:
    """Return the confidence that follows a letter, or 1. A number that is the option's own text is none."""
    found = _AFTER_A_LETTER.match(text, position)
    stated = next(filter(None, found.groups())) if found else ""
    return _share(stated) if stated and stated.replace(" ", "") != option.replace(" ", "") else 1


def named(scores: Mapping[str, float]) -> list[str]:
    """Return the labels with the highest score, unless even that is too low."""
    best = max(scores.values(), default=0)
    if best < MIN_CONFIDENCE and not is_distribution(scores):
        return []
    return [label for label, score in scores.items() if score == best]


def _share(text: str) -> float:
    return float(text.rstrip(" %").replace(",", ".")) / (100 if text.endswith("%") else 1)
