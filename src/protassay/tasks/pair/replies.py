"""Reading a yes, a no or a probability in a reply."""

import re

from protassay.core.replies import marked_answers, outside_reasoning

_NUMBER = r"(?P<number>(?:\d{1,3}(?:[.,]\d{1,25})?|\.\d{1,25})(?:e-?\d{1,3})?)(?P<percent> ?%)?(?![\w%]|[.,]\d)"
_NO_RANGE = r"(?! ?(?:to|and|or|-) ?\d)"
_DECORATION = " \t\r\n*_`\"'.!()[]{}"
_ONLY_A_NUMBER = re.compile(_NUMBER, re.IGNORECASE)
_ANY_NUMBER = re.compile(r"[-+\u2212]?[\d.,]{1,40}(?:e[-+]?\d{1,3})?", re.IGNORECASE)
_STATED_NUMBER = re.compile(
    r"\b(?P<of>probability|likelihood|chance|score|confidence|p)\b(?:\(yes\))?[^\d\n.<>\u2212-]{0,60}?(?<![\w.])"
    + _NUMBER
    + _NO_RANGE,
    re.IGNORECASE,
)
_NUMBER_AFTER_THE_WORD = re.compile(rf"[\s*_,:;(\[]{{1,6}}{_NUMBER}[)\]*_.\s]{{0,6}}(?:$|\n)", re.IGNORECASE)
# "No" also begins "No evidence speaks against it", so it is an answer only where it stands alone.
_WORD = re.compile(
    r"(?:^|(?<=[.:!>\n\"])|(?<=\bis)|(?<=\bsay))[\s*_`\"'(]{0,6}(?:(?P<yes>yes|true)|no|false)\b"
    r"(?=[*_`\"') \t]{0,6}(?:$|[\r\n.,;:!(\[}\u2013\u2014-]|\d))",
    re.IGNORECASE,
)
_HEDGE = re.compile(
    r"\b(?:yes|true)\W{1,5}(?:(?:or|and)\W{1,5})?(?:no|false)\b(?! \w)|\bno\W{1,5}(?:(?:or|and)\W{1,5})?yes\b",
    re.IGNORECASE,
)
_CLAIM = re.compile(
    r"\b(?:they|proteins|fragments|two|pair) (?P<how>(?:[a-z']{1,12} ){0,3}?)(?:interact|bind|belong to the same)\b",
    re.IGNORECASE,
)
_DENIAL = re.compile(r"not|n't|never|unlikely", re.IGNORECASE)
_DOUBT = re.compile(r"\b(?:whether|if|do these|might|may|could)\b", re.IGNORECASE)
_MAX_LENGTH_OF_A_CLAUSE = 60


def read_probability(reply: str) -> float | None:
    """Return the probability of a yes, or None where the reply commits to nothing.

    >>> [read_probability(each) for each in ("Yes.", "[ANSWER]no[/ANSWER]", "0.25", "No (90%)", "Yes or no")]
    [1.0, 0.0, 0.25, 0.1, None]
    """
    for text in marked_answers(outside_reasoning(reply)):
        bare = text.strip(_DECORATION.replace(".", "")).rstrip(".")
        if _ANY_NUMBER.fullmatch(bare) or _ONLY_A_NUMBER.fullmatch(bare):
            return _value(_ONLY_A_NUMBER.fullmatch(bare))
        if _HEDGE.fullmatch(bare):
            return None
        if (probability := _in_prose(_HEDGE.sub(" ", text))) is not None:
            return probability
    return None


def _in_prose(text: str) -> float | None:
    words, stated = list(_WORD.finditer(text)), list(_STATED_NUMBER.finditer(text))
    beside = _NUMBER_AFTER_THE_WORD.match(text, words[-1].end()) if words else None
    number = _value(beside or (stated[-1] if stated else None))
    is_yes = bool(words[-1]["yes"]) if words else _last_claim(text)
    if is_yes is None:
        is_a_confidence = bool(stated) and stated[-1]["of"].lower() == "confidence"
        return None if is_a_confidence else number
    if number is None or number == 0.5:
        return float(is_yes)
    if is_yes:
        return max(number, 0.5)
    # Beside a no, a high number is the confidence in that no.
    return round(1 - number, 12) if number > 0.5 else number


def _last_claim(text: str) -> bool | None:
    for claim in reversed(list(_CLAIM.finditer(text))):
        clause = re.split(r"[.?!\n]", text[max(claim.start() - _MAX_LENGTH_OF_A_CLAUSE, 0) : claim.start()])[-1]
        if not _DOUBT.search(clause + claim["how"]) and not re.search("probability|likelihood|chance", clause):
            return not _DENIAL.search(clause + claim["how"])
    return None


def _value(found: re.Match[str] | None) -> float | None:
    if not found:
        return None
    value = float(found["number"].replace(",", ".")) / (100 if found["percent"] else 1)
    return value if value <= 1 else None
