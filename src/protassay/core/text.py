"""Text that came from users and models."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from os import PathLike
from typing import TypeVar

AnyPath = str | PathLike[str]
_Key = TypeVar("_Key", bound=Hashable)


def encodable(text: str) -> str:
    r"""Replace lone surrogates, which JSON can carry but no UTF-8 file can.

    >>> encodable("a\ud83d")
    'a?'
    """
    return text if text.isascii() else text.encode(errors="replace").decode()


def composed(text: str) -> str:
    r"""Return the form in which texts are compared: an accent may be stored with its letter, or after it.

    >>> composed("e\u0301") == "\u00e9"
    True
    """
    return unicodedata.normalize("NFC", text)


def printable(text: str) -> str:
    r"""Spell out control characters, so that a terminal shows them instead of obeying them.

    >>> print(printable("red\x1b[31m"))
    red\x1b[31m
    """
    return "".join(mark if mark.isprintable() else mark.encode("unicode_escape").decode() for mark in text)


def counted(number: int, noun: str, plural: str = "") -> str:
    """Return a number with its noun.

    >>> counted(1, "example"), counted(1200, "reply", "replies")
    ('1 example', '1,200 replies')
    """
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def numbered_repeats(names: Sequence[str]) -> list[str]:
    """Tell repeated names apart, in order.

    >>> numbered_repeats(["a", "b", "a", "a#3", "a"])
    ['a', 'b', 'a#2', 'a#3', 'a#4']
    """
    taken = set(names)
    uses: Counter[str] = Counter()
    numbered = []
    for name in names:
        uses[name] += 1
        while uses[name] > 1 and f"{name}#{uses[name]}" in taken:
            uses[name] += 1
        numbered.append(name if uses[name] == 1 else f"{name}#{uses[name]}")
    return numbered


def positions_by(names: Iterable[_Key]) -> dict[_Key, list[int]]:
    positions = defaultdict(list)
    for position, name in enumerate(names):
        positions[name].append(position)
    return positions
