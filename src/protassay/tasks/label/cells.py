"""Reading the labels in a table's cells."""

import re
from collections.abc import Container, Iterable

from protassay.core.errors import excerpt
from protassay.core.text import composed
from protassay.formats.enzymes import EC_COLUMNS, as_ec_number, read_ec_numbers
from protassay.formats.lists import item_texts, read_collection
from protassay.formats.records import INTERPRO_ID
from protassay.formats.rows import Row

LABEL_COLUMNS = ("label", "labels", *EC_COLUMNS, "interpro_id")
_MISSING = frozenset(("", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "null", "NULL", "<NA>"))
_SEPARATOR = re.compile(r"[;|\n]")
_BETWEEN_IDS = re.compile(r"(?<!EC)(?<!EC:)[,\s]+")
_WHOLE_NUMBER = re.compile(r"(-?\d+)\.0+")


def stated_labels(row: Row) -> list[str]:
    """Return a row's labels in their order, with commas between names left as they are."""
    column = next((name for name in LABEL_COLUMNS if name in row.cells), "label")
    if column in EC_COLUMNS:
        return read_ec_numbers(row, column)
    listed = read_collection(row, column)
    labels = as_labels(item_texts(row, column, listed) if isinstance(listed, list) else [row.text(column)])
    if isinstance(listed, dict):
        raise row.error(f'{column} holds "{excerpt(row.text(column))}"; expected a label, or a list of labels')
    if column == "interpro_id" and (stranger := next((name for name in labels if not is_entry(name)), None)):
        raise row.error(f'interpro_id holds "{excerpt(stranger)}"; expected accessions such as IPR000001')
    return labels


def as_labels(texts: Iterable[str]) -> list[str]:
    """Split at semicolons and bars, and spell ids in one way.

    >>> as_labels(["Cell  membrane; EC 3.4", "ipr000001, IPR000002", "1.0"])
    ['Cell membrane', '3.4.-.-', 'IPR000001', 'IPR000002', '1']
    """
    labels: list[str] = []
    for item in (" ".join(part.split()) for text in texts for part in _SEPARATOR.split(composed(text))):
        if item not in _MISSING:
            ids = [_as_id(word) for word in _BETWEEN_IDS.split(item.strip("[], "))]
            whole = _WHOLE_NUMBER.fullmatch(item)
            labels += filter(None, ids) if all(ids) else [whole[1] if whole else item]
    return labels


def _as_id(word: str) -> str | None:
    return word.upper() if is_entry(word.upper()) else as_ec_number(word)


def is_entry(label: str) -> bool:
    return bool(INTERPRO_ID.fullmatch(label))


def is_ec(label: str) -> bool:
    return as_ec_number(label) == label


def split_at_commas(label: str, stands_alone: Container[str]) -> list[str]:
    """A comma may be part of a name, so it separates only numbers, and names that other rows have alone.

    >>> split_at_commas("a, b", {"a", "b"}), split_at_commas("a, c", {"a", "b"}), split_at_commas("3,7", ())
    (['a', 'b'], ['a, c'], ['3', '7'])
    """
    parts = [part.strip() for part in label.split(",")]
    return parts if all(part.isdecimal() or part.lower() in stands_alone for part in parts) else [label]
