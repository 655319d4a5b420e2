"""Comparing a choice with annotations that were written in another form."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from protassay.core.ontology import GO_ID, Ontology
from protassay.formats.enzymes import find_ec_numbers
from protassay.formats.records import INTERPRO_ID

_WORD = re.compile(r"[^\W_]+")
_ID = re.compile(f"{GO_ID.pattern}|{INTERPRO_ID.pattern}")


class Statement(NamedTuple):
    """An annotation or a choice, as it is compared."""

    words: frozenset[str]
    ids: frozenset[str]
    numbers: frozenset[str]

    @classmethod
    def of(cls, text: str) -> "Statement":
        numbers = frozenset(number for _, number in find_ec_numbers(text))
        # An EC number's digits are no words: 1.2.3.4 is not 4.3.2.1.
        words = frozenset(word for word in _WORD.findall(text.casefold()) if not (numbers and word.isdecimal()))
        return cls(words, frozenset(_ID.findall(text)), numbers)

    @property
    def keys(self) -> frozenset[object]:
        return self.ids | self.numbers or frozenset([self.words])


def spelled_out(texts: Sequence[str], ontology: Callable[[], Ontology]) -> Iterator[str]:
    """A choice may name a GO term in words, or a more general term than a hit has. Only then is the ontology read."""
    yield from texts
    if stated := list(filter(GO_ID.fullmatch, texts)):
        go = ontology()
        for term in go.closure(chain.from_iterable(map(go.resolve, stated))):
            yield from (go.ids[term], go.names[term]) if go.parents[term] else ()
