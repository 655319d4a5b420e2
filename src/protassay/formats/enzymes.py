"""Enzyme Commission (EC) numbers, in cells and in prose."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from protassay.core.errors import excerpt
from protassay.formats.lists import item_texts, read_collection
from protassay.formats.rows import Row

EC_COLUMNS = ("ec_number", "ec_numbers", "ec")
LEVELS = 4

_UNKNOWN = r"[-\u2010-\u2015\u2212xX]"
_END = r"(?![^\W_]|\.\d)"
_WHOLE = re.compile(
    rf"(?<!\d)(?<!\d\.)\d{{1,2}}(?:\.(?:\d{{1,3}}|{_UNKNOWN})){{2}}\.(?:[nNBM]?\d{{1,4}}|{_UNKNOWN}){_END}"
)
_SHORT = rf"[1-7](?:\.\d{{1,3}}){{0,2}}(?:\.{_UNKNOWN}){{0,2}}"
# Without "EC" before it, a shorter number could be a score or a count.
_SHORT_IN_PROSE = re.compile(rf"(?:\bEC[ :]{{0,2}}|(?<![\w.])(?=\d\.\d+\.[\d-]))({_SHORT}){_END}")
_PREFIX = re.compile(r"^EC[ :_-]*", re.IGNORECASE)
_ITEM = re.compile(r"(?:EC[ :_-]*)?[^\s;,|\[\]]+", re.IGNORECASE)
_NONE = re.compile(r"\W*(?:none|null|nan|na|n/a)?\W*", re.IGNORECASE)
_NAMED_IN_UNIPROT = re.compile(rf"\bEC[ =]({_WHOLE.pattern})")
_EXTENT = re.compile(rf"(?:EC[ :]{{0,2}})?\d+(?:\.(?:[nNBM]?\d+|{_UNKNOWN})){{0,3}}")
_DOTTED = re.compile(r"\d+(?:\.[\w-]+){2,}")
# CATH's architectures go in tens and fives. Where EC has the same subclass, it has few numbers at the third level.
_IN_EC_RANGE = re.compile(
    r"[1-7]\.(?:(?:10|15|20)\.(?:[1-49]|9[89]|-)|(?!10|15|20)(?:1?\d|2[1-4]|9[7-9]|-)\.(?:[1-3]?\d|9[89]|-))\."
)


def _canonical(number: str) -> str:
    levels = [level.replace("N", "n") if level[-1].isdigit() else "-" for level in number.split(".")]
    return ".".join(levels + ["-"] * (LEVELS - len(levels)))


def as_ec_number(text: str, *, may_be_short: bool = False) -> str | None:
    """Return a number with all four levels. One or two levels alone are a number only with "EC", or if allowed.

    >>> as_ec_number("EC:1.1.1.n2"), as_ec_number("3.4.21"), as_ec_number("EC 3.4"), as_ec_number("3.4")
    ('1.1.1.n2', '3.4.21.-', '3.4.-.-', None)
    """
    number = _PREFIX.sub("", text).removesuffix(".")
    is_short = (may_be_short or number != text.removesuffix(".") or number.count(".") == 2) and number.count(".") < 3
    return _canonical(number) if _WHOLE.fullmatch(number) or (is_short and re.fullmatch(_SHORT, number)) else None


def find_ec_numbers(text: str) -> Iterator[tuple[int, str]]:
    """Yield each number with its position. Beside a whole number, a short one only explains its class.

    >>> list(find_ec_numbers("A peptidase (EC 3.4), so 3.4.21.- or EC3.4.21.4."))
    [(25, '3.4.21.-'), (39, '3.4.21.4')]
    """
    if whole := list(_WHOLE.finditer(text)):
        yield from ((match.start(), _canonical(match[0])) for match in whole)
        return
    short = [(match.start(), _canonical(match[1])) for match in _SHORT_IN_PROSE.finditer(text)]
    deepest = min((number.count("-") for _, number in short), default=0)
    yield from (found for found in short if found[1].count("-") == deepest)


def end_of_ec_number(text: str, start: int) -> int:
    """Return where a number ends that `find_ec_numbers` found."""
    return number.end() if (number := _EXTENT.match(text, start)) else start


def are_ec_numbers(words: Iterable[str]) -> bool:
    """Say whether the dotted numbers among these words are mostly EC numbers, as CATH's and ECOD's are not.

    >>> are_ec_numbers(["1.10.3.2", "3.4.21"]), are_ec_numbers(["1.10.10.10", "3.40.50.300"])
    (True, False)
    """
    votes = []
    for word in words:
        if (number := as_ec_number(word)) or _DOTTED.fullmatch(word):
            votes.append(bool(number and (_PREFIX.match(word) or _IN_EC_RANGE.match(number))))
    return 2 * sum(votes) >= len(votes) > 0


@lru_cache(maxsize=1 << 14)
def ec_parents(number: str) -> frozenset[str]:
    """Return the classes that hold a number.

    >>> sorted(ec_parents("3.4.21.-"))
    ['3.-.-.-', '3.4.-.-']
    """
    levels = number.split(".")
    return frozenset(_canonical(".".join(levels[:depth])) for depth in range(1, LEVELS)) - {number}


def read_ec_numbers(row: Row, column: str) -> list[str]:
    listed = read_collection(row, column)
    cell = " ".join(item_texts(row, column, listed)) if isinstance(listed, list) else row.text(column)
    if _NONE.fullmatch(cell[:100]):
        return []
    numbers = []
    for item in _ITEM.findall(cell):
        if not (number := as_ec_number(item, may_be_short=True)):
            raise row.error(f'{column} holds "{excerpt(item)}"; expected EC numbers such as 1.1.1.1 or 3.4.-.-')
        numbers.append(number)
    return numbers


def cited_ec_numbers(text: str) -> frozenset[str]:
    """Return the numbers in UniProt's protein names and comments.

    >>> cited_ec_numbers("Alcohol dehydrogenase (EC 1.1.1.1)")
    frozenset({'1.1.1.1'})
    """
    return frozenset(map(_canonical, _NAMED_IN_UNIPROT.findall(text)))


def stated_ec_numbers(row: Row) -> frozenset[str]:
    """Return the numbers in a row's own column for them, or else those that UniProt's texts cite."""
    if column := next((name for name in EC_COLUMNS if name in row.cells), None):
        return frozenset(read_ec_numbers(row, column))
    return cited_ec_numbers(" ".join(row.text(name, join=" ") for name in ("protein_names", "catalytic_activity")))


def shared_levels(first: str, second: str) -> int:
    """Count the leading levels that are the same. As in CARE, a dash matches only a dash.

    >>> shared_levels("3.4.21.4", "3.4.22.4")
    2
    """
    pairs = zip(first.split("."), second.split("."), strict=False)
    return next((level for level, (ours, theirs) in enumerate(pairs) if ours != theirs), LEVELS)
