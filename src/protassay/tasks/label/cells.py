"""Reading the labels in a table's cells."""

import re
from collections.abc import Container, Iterable
from functools import lru_cache
from itertools import chain

from protassay.core.errors import excerpt
from protassay.core.text import composed
from protassay.formats.enzymes import EC_COLUMNS, are_ec_numbers, as_ec_number, read_ec_numbers
from protassay.formats.lists import item_texts, read_collection
from protassay.formats.records import INTERPRO_ID
from protassay.formats.rows import Row

LABEL_COLUMNS = ("label", "labels", *EC_COLUMNS, "interpro_id")
NUMBER = re.compile(r"[-+\u2212]?(?:\d+(?:[.,]\d*)?|\.\d+)(?:[eE][-+]?\d+)?")
MAYBE_MISSING = frozenset(("NA", "N/A", "n/a", "null", "NULL"))
"""Among ids or numbers these mark a missing label. Among names they are names: NA is influenza's neuraminidase."""

_MISSING = frozenset(("", "#N/A", "NaN", "nan", "<NA>"))
_SEPARATOR = re.compile(r"[;|\n]")
_BETWEEN_IDS = re.compile(r"(?<!EC)(?<!EC:)[,\s]+")
_WHOLE_NUMBER = re.compile(r"(-?\d+)\.0+")
_DOTTED_NUMBER = re.compile(r"\d+(?:\.\d+){2,}")
_NUMBERS = re.compile(r"\d+(?:, ?\d+)+")


def label_column(row: Row) -> str:
    return next((name for name in LABEL_COLUMNS if name in row.cells), "label")


def written_labels(row: Row) -> list[str]:
    """Return the items of a row's cell in their order, for a `LabelSyntax` to read."""
    if (column := label_column(row)) in EC_COLUMNS:
        return read_ec_numbers(row, column)
    listed = read_collection(row, column)
    if isinstance(listed, dict):
        raise row.error(f'{column} holds "{excerpt(row.text(column))}"; expected a label, or a list of labels')
    items = split_items(item_texts(row, column, listed) if isinstance(listed, list) else [row.text(column)])
    for item in items if column == "interpro_id" else ():
        if item not in MAYBE_MISSING and not all(is_entry(word.upper()) for word in _words(item)):
            raise row.error(f'interpro_id holds "{excerpt(item)}"; expected accessions such as IPR000001')
    return items


def split_items(texts: Iterable[str]) -> list[str]:
    """Split at semicolons, bars and line ends.

    >>> split_items(["Cell  membrane; 1.0", "nan"])
    ['Cell membrane', '1']
    """
    items = (" ".join(part.split()) for text in texts for part in _SEPARATOR.split(composed(text)))
    return [whole[1] if (whole := _WHOLE_NUMBER.fullmatch(item)) else item for item in items if item not in _MISSING]


class LabelSyntax:
    """How a data set writes its labels, which only all of them together show.

    >>> items = ["EC 3.4", "ipr000001, IPR000002", "NA"]
    >>> LabelSyntax(items).labels(items)
    ['3.4.-.-', 'IPR000001', 'IPR000002']
    >>> items = ["3.40.50", "NA", "Gram+"]
    >>> LabelSyntax(items).labels(items)
    ['3.40.50', 'NA', 'Gram+']
    """

    def __init__(self, items: Iterable[str], *, has_enzymes: bool = False) -> None:
        """`has_enzymes` says that the dotted numbers are EC numbers, however they look."""
        others = set(items) - MAYBE_MISSING
        self.has_enzymes = has_enzymes or are_ec_numbers(chain.from_iterable(map(_words, others)))
        self._ids = {item: self.ids_in(item) for item in others}
        has_names = any(
            not (ids or NUMBER.fullmatch(item) or _NUMBERS.fullmatch(item)) for item, ids in self._ids.items()
        )
        self._missing = MAYBE_MISSING if others and not has_names else frozenset()

    def labels(self, items: Iterable[str]) -> list[str]:
        """Spell ids in one way, and leave names as they are."""
        labels: list[str] = []
        for item in items:
            if item not in self._missing:
                labels += (self._ids[item] if item in self._ids else self.ids_in(item)) or [item]
        return labels

    def ids_in(self, item: str) -> list[str]:
        """Return nothing unless the item is all ids."""
        ids = [self._as_id(word) for word in _words(item)]
        return ids if all(ids) else []

    def _as_id(self, word: str) -> str:
        if is_entry(word.upper()):
            return word.upper()
        if self.has_enzymes:
            return as_ec_number(word) or ""
        return word if _DOTTED_NUMBER.fullmatch(word) else ""


def _words(item: str) -> list[str]:
    return _BETWEEN_IDS.split(item.strip("[], "))


def is_entry(label: str) -> bool:
    return bool(INTERPRO_ID.fullmatch(label))


@lru_cache(maxsize=1 << 14)
def is_ec(label: str) -> bool:
    return as_ec_number(label) == label


def split_at_commas(label: str, stands_alone: Container[str]) -> list[str]:
    """A comma may be part of a name, so it separates only numbers, and names that other rows have alone.

    >>> split_at_commas("a, b", {"a", "b"}), split_at_commas("a, c", {"a", "b"}), split_at_commas("3,7", ())
    (['a', 'b'], ['a, c'], ['3', '7'])
    """
    parts = [part.strip() for part in label.split(",")]
    return parts if all(part.isdecimal() or part.lower() in stands_alone for part in parts) else [label]
