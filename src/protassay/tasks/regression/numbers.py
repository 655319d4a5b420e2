"""Finding the number that a reply gives as its answer. Time is linear in the reply's length."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from protassay.core.replies import marked_answers

ANSWER_FORM = "[ANSWER]X[/ANSWER]"
MAX_MAGNITUDE = 1e60
"""With larger numbers, a product of variances could overflow."""

PLAIN_NUMBER = re.compile(r"[-+]?(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][-+]?[0-9]++)?")
_SUPERSCRIPTS = "\u207b\u207a\u2070\u00b9\u00b2\u00b3\u2074\u2075\u2076\u2077\u2078\u2079"
_RAISED = re.compile(f"[{_SUPERSCRIPTS}]+")
_FROM_RAISED = str.maketrans(_SUPERSCRIPTS, "-+0123456789")
_AS_ASCII = str.maketrans(
    {
        **dict.fromkeys("\u2212\u2010\u2011\u2012\u2013\ufe63\uff0d", "-"),
        **dict.fromkeys("\u00d7\u00b7\u22c5", "x"),
        **dict.fromkeys("\u00a0\u2009\u202f", " "),
        **dict.fromkeys("${}`"),
        **dict(zip(map(chr, range(0xFF10, 0xFF1A)), "0123456789", strict=True)),
        "\uff0e": ".",
    }
)
_SPELLINGS = {
    r"\times": "x",
    r"\cdot": "x",
    r"\pm": "\u00b1",
    "+/-": "\u00b1",
    r"\approx": "~",
    r"\,": "",
    "\u2212 ": "-",
}
_EXPONENT = r"\(?([-+]?[0-9]{1,4})\)?"
# A digit that follows a letter is part of a name, as in H24C, TEM-1 or mol^-1.
_NUMBER = re.compile(
    r"(?<![A-Za-z0-9^])(?<![A-Za-z^]-)(?<![0-9]\.)(?P<sign>-|(?:minus|negative) )?"
    r"(?:10(?:\^|\*\*)(?P<power>\(?[-+]?[0-9]{1,4}\)?)|"
    r"(?P<digits>(?P<grouped>[1-9][0-9]{0,2}(?:,[0-9]{3}){1,9}(?![0-9])(?:\.[0-9]++)?)|"
    r"[0-9]++(?:[.,][0-9]++)?|\.[0-9]++)"
    rf"(?:e(?P<exponent>[-+]?[0-9]++)| ?[x*] ?10(?:\^|\*\*|(?=-))(?P<times>{_EXPONENT}))?)",
    re.IGNORECASE,
)
_JOINS_A_RANGE = re.compile(r"\s?(?:\u00b0?[A-Za-z%]{1,2}\s)?(?:-|to|\u2014)\s?", re.IGNORECASE)
_NO_ANSWER_BEFORE = re.compile(
    r"(?:\b(?:pH|positions?|residues?|sites?|codon|step|figure|table|out of|et al\.,?|"
    r"(?:confidence|certainty|probability)(?: is| of|:)?|scale (?:of|from))|\u00b1|[0-9] ?/) ?\Z",
    re.IGNORECASE,
)
_NO_ANSWER_AFTER = re.compile(
    r"(?:st|nd|rd|th)\b|[ -]?(?:residues?|amino[ -]acids?|aa|mutations?|substitutions?|scale)\b|"
    r" ?% (?:CI|confiden|sure|certain|identi)",
    re.IGNORECASE,
)
_ASIDE_BEFORE = re.compile(
    r"\b(?:at|than|versus|vs\.?|where|compared (?:to|with)|relative to|not|"
    r"wild[- ]?type(?:'s)?(?: is| of| ?[=:])?) ?\Z",
    re.IGNORECASE,
)
_STARTS_AN_ITEM = re.compile(r"(?<=\n)[0-9]{1,2}[.)] ")
_CONTEXT = 24


class _Mention(NamedTuple):
    value: float
    start: int
    stop: int


def read_number(text: str) -> float | None:
    """Return the number in a reply's marked answer, or else the last one that is no aside. Units are not converted.

    >>> read_number("For H24C in TEM-1, I expect \u22121.2 \u00b1 0.3 kcal/mol at 25 \u00b0C.")
    -1.2
    >>> read_number("[ANSWER]3 x 10^-4 M[/ANSWER] or 7"), read_number("Between 60 and 65.")
    (0.0003, 62.5)
    """
    if PLAIN_NUMBER.fullmatch(text):
        return _within_limit(float(text))
    text = text.rpartition(ANSWER_FORM)[2] or text
    for part in marked_answers(text):
        if mentions := _best_mentions(_in_ascii(part)):
            return _within_limit(mentions[-1 if part is text else 0].value)
        # An answer such as "unknown" is not made up for by a number in the prose before it.
        if part.strip():
            return None
    return None


def _within_limit(number: float) -> float | None:
    return number if abs(number) <= MAX_MAGNITUDE else None


def _in_ascii(text: str) -> str:
    for spelling, plain in _SPELLINGS.items():
        text = text.replace(spelling, plain)
    return _RAISED.sub(lambda raised: "^" + raised[0].translate(_FROM_RAISED), text).translate(_AS_ASCII)


def _best_mentions(text: str) -> list[_Mention]:
    """Return the numbers in bold, or else those in the main clause, or else those in brackets and comparisons."""
    bold, plain, asides = [], [], []
    depth = position = 0
    for mention in _with_ranges(text):
        between, position = text[position : mention.start], mention.start
        depth = max(0, depth + between.count("(") - between.count(")"))
        before, after = (
            text[max(0, mention.start - _CONTEXT) : mention.start],
            text[mention.stop : mention.stop + _CONTEXT],
        )
        if _NO_ANSWER_BEFORE.search(before) or _NO_ANSWER_AFTER.match(after) or _STARTS_AN_ITEM.match(text, position):
            continue
        if depth or _ASIDE_BEFORE.search(before):
            asides.append(mention)
        elif before.rstrip("~\u2248").endswith("**"):
            bold.append(mention)
        else:
            plain.append(mention)
    return bold or plain or asides[:1]


def _with_ranges(text: str) -> Iterator[_Mention]:
    """A range stands for its middle, so that a wide one gains nothing."""
    earlier: _Mention | None = None
    for found in _NUMBER.finditer(text):
        mention = _Mention(_value(found), *found.span())
        if earlier and _is_range(text, earlier, mention):
            yield _Mention((earlier.value + mention.value) / 2, earlier.start, mention.stop)
            earlier = None
            continue
        if earlier:
            yield earlier
        earlier = mention
    if earlier:
        yield earlier


def _is_range(text: str, first: _Mention, second: _Mention) -> bool:
    between, before = text[first.stop : second.start], text[max(0, first.start - _CONTEXT) : first.start].lower()
    if between.endswith(" and "):
        return before.endswith("between ") and len(between) < _CONTEXT
    return bool(_JOINS_A_RANGE.fullmatch(between))


def _value(found: re.Match[str]) -> float:
    digits = (found["digits"] or "1").replace(",", "" if found["grouped"] else ".")
    exponent = (found["power"] or found["exponent"] or found["times"] or "0").strip("()")
    return float(f"{'-' if found['sign'] else ''}{digits}e{exponent}")
