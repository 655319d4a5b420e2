"""Reading the scores that a reply gives GO ids, or labels that stand in for them: in lists, prose, tables and JSON."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from protassay.core.ontology import GO_ID

_ITEM_LENGTH = 600
_LABEL = r"(?<![a-z])(?<!bit )(?<!z-)(?:confidence|conf|score|probability|prob|likelihood|certainty|weight|p(?= ?=))"
_NUMBER = (
    r"(?<![\w.])(?<!\d[,/-])(?P<number>\d{1,3}(?:\.\d{1,30})?(?:e-\d{1,3})?|\.\d{1,30}|0,\d{1,4})"
    r"(?: ?(?P<percent>\\?%|percent)|(?: ?/ ?| out of )(?P<out_of>1\.0|100|10|5|1))?(?![\w%]|[.,/-]\d|-[a-z])"
)
_CLOSING = r"""[*_`"'$ \t]{0,6}(?:$|[\r\n;)\]}|,<]|\.(?!\w)|[-\u2013\u2014:(\[]|and\b)"""
_FILLER = r"""[\s*_`"':=~\u2248(\[>]{0,8}"""
_FLAGS = re.IGNORECASE | re.MULTILINE

_ONLY_A_SCORE = re.compile(rf"({GO_ID.pattern})[ \t](0(?:\.\d{{1,30}})?|1(?:\.0{{1,30}})?)$", re.MULTILINE)
_LABELLED = re.compile(
    rf"{_LABEL}(?:[ _](?:score|level|value))?(?: (?:of|is|about|around))?{_FILLER}"
    rf"(?:(?:very )?(?:high|medium|moderate|low)[ ,(*]{{1,4}})?{_NUMBER}",
    _FLAGS,
)
_LABEL_AFTER = re.compile(rf"{_NUMBER}[*_]{{0,3}} (?:confiden|probab|likel|certain|sure)", _FLAGS)
_SET_OFF = re.compile(rf"(?<![a-z]\(){_NUMBER}(?={_CLOSING})", _FLAGS)
_FIRST = re.compile(
    rf"""[ \t*_`"':=,|()\[\]\-\u2013\u2014]{{0,8}}{_NUMBER}"""
    r"(?! ?(?:[kM]b|k?Da|[mnu\u00b5]?M|identi|similar|cover|of)\w*\b)",
    _FLAGS,
)
_OTHER_MEASURE = re.compile(
    r"(?:identity|identical|similarity|coverage|e-?value|p-?value|\bE|\bEC|\bpH|rank|rmsd|plddt)"
    r"""(?: of| is)?[\s*_`"':=~<>(]{0,5}$""",
    re.IGNORECASE,
)
_LEADING = re.compile(rf"""[\s*\u2022>|(\["'-]{{0,8}}(?:\d{{1,3}}[.)] )?[*(\[]{{0,3}}{_NUMBER}""", _FLAGS)
# A line that only adds a field to the item above it, as in YAML or a nested list.
_ITEM = re.compile(r"[^\n]*+(?:\n(?:[ \t]++|[-*_ \"]*+[\w ]{1,20}+[*_\"]{0,3}:)[^\n]*+)*+")
_OBJECT = re.compile(rf"\{{[^{{}}]{{1,{10 * _ITEM_LENGTH}}}+\}}")
_SCORE_HEADING = re.compile(rf"{_LABEL}(?![a-z])", re.IGNORECASE)
_ANY_NUMBER = re.compile(_NUMBER, re.IGNORECASE)
_RATING = re.compile(rf"(?:confidence|score|probability)[*_\"' ]{{0,3}}[:=|]|{GO_ID.pattern}\W{{1,4}}\d+ *$", _FLAGS)
_DIGIT = re.compile(r"\d")


class _Written(NamedTuple):
    value: float
    has_scale: bool
    """Whether it is a share of something, such as 90% or 9/10."""

    @classmethod
    def of(cls, number: re.Match[str], *, percent: bool = False) -> "_Written":
        whole = 100 if percent or number["percent"] else float(number["out_of"] or 0)
        return cls(float(number["number"].replace(",", ".")) / (whole or 1), bool(whole))


def written_scores(text: str) -> dict[str, float]:
    """Return the top score written for each id that has one.

    Scores above 1 put the whole reply on a scale of 10 or 100.

    >>> written_scores("GO:0005524 ATP binding (0.4), GO:0005634 nucleus; GO:0005829: 85%")
    {'GO:0005524': 0.4, 'GO:0005829': 0.85}
    """
    found = [(term, _Written(float(score), False)) for term, score in _ONLY_A_SCORE.findall(text)]
    if len(found) != text.count("GO:") and _DIGIT.search(GO_ID.sub("", text)):
        found = [*_in_tables(text)]
        found += _in_objects(text)
        placed = {term for term, _ in found}
        found += (pair for pair in _in_items(text) if pair[0] not in placed)
    highest = max((score.value for _, score in found if not score.has_scale), default=0)
    scale = 100 if highest > 10 else 10 if highest > 1 else 1
    scores: dict[str, float] = {}
    for term, (value, has_scale) in found:
        scores[term] = max(scores.get(term, 0), min(round(value if has_scale else value / scale, 12), 1.0))
    return scores


def mentions_scores(text: str) -> bool:
    """Say whether a reply seems to rate its terms, in whatever way."""
    return bool(_RATING.search(text))


def _in_tables(text: str) -> Iterator[tuple[str, _Written]]:
    """Read the column that a table's heading names as the score, so that no other column is taken for it."""
    column, delimiter, is_percent = None, "", False
    for line in text.splitlines() if _SCORE_HEADING.search(text) else ():
        if not (terms := GO_ID.findall(line)):
            mark = max("|\t,;", key=line.count)
            cells = line.split(mark)
            named = [at for at, cell in enumerate(cells) if len(cell) < 40 and _SCORE_HEADING.search(cell)]
            if named and len(cells) > 1 and not _LABELLED.search(line):
                column, delimiter, is_percent = named[0] - len(cells), mark, "%" in cells[named[0]]
                width = len(cells)
        elif column is not None and len(cells := line.split(delimiter)) == width:
            number = _ANY_NUMBER.search(cells[column][:_ITEM_LENGTH])
            if number and "GO:" not in cells[column]:
                yield from ((term, _Written.of(number, percent=is_percent)) for term in terms)


def _in_objects(text: str) -> Iterator[tuple[str, _Written]]:
    """In JSON, the score may stand before the id."""
    for fields in _OBJECT.findall(text):
        if len(terms := set(GO_ID.findall(fields))) == 1 and (number := _LABELLED.search(fields)):
            yield terms.pop(), _Written.of(number)


def _in_items(text: str) -> Iterator[tuple[str, _Written]]:
    ids = list(GO_ID.finditer(text))
    bounds = zip(
        [0, *(each.end() for each in ids)], ids, [*(each.start() for each in ids[1:]), len(text)], strict=False
    )
    whole_numbers = []
    for start, term, stop in bounds:
        item = _ITEM.match(text, term.end(), min(stop, term.end() + _ITEM_LENGTH))
        after = item[0] if item else ""
        earlier, newline, before = text[max(start, term.start() - _ITEM_LENGTH) : term.start()].rpartition("\n")
        begins_line = bool(newline) or not (start or earlier)
        if score := _after_id(after) or (_before_id(before) if begins_line else None):
            yield term[0], score
        elif number := _SET_OFF.search(after.partition("\n")[0]):
            whole_numbers.append((term[0], _Written.of(number)))
    # Whole numbers are scores only if every id has one, and they cannot be ranks.
    values = [score.value for _, score in whole_numbers]
    if len(values) == len(ids) > 1 and max(10, len(ids)) < max(values) <= 100:
        yield from whole_numbers


def _after_id(item: str) -> _Written | None:
    if not _DIGIT.search(item):
        return None
    if number := _LABELLED.search(item) or _LABEL_AFTER.search(item):
        return _Written.of(number)
    line = item.partition("\n")[0]
    if (number := _FIRST.match(line)) and _is_share(number):
        return _Written.of(number)
    for number in _SET_OFF.finditer(line):
        is_measure = _OTHER_MEASURE.search(line, max(0, number.start() - 25), number.start())
        if _is_share(number) and not is_measure and not number[0].isdigit():
            return _Written.of(number)
    return None


def _before_id(line: str) -> _Written | None:
    if not _DIGIT.search(line):
        return None
    if number := _LABELLED.search(line):
        return _Written.of(number)
    number = _LEADING.match(line)
    return _Written.of(number) if number and _is_share(number) and not number[0].strip("*-|>([ ").isdigit() else None


def _is_share(number: re.Match[str]) -> bool:
    return _Written.of(number).value <= 1
