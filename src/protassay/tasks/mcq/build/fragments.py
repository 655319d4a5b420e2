"""A labelled fragment, and the pool of labels that its distractors are drawn from."""

from pathlib import Path
from typing import NamedTuple

from protassay.core.errors import InputError, excerpt
from protassay.formats.files import read_text
from protassay.formats.records import INTERPRO_ID
from protassay.formats.rows import Row
from protassay.formats.sequences import read_sequence

DEFAULT_SPLIT = "test"


class Fragment(NamedTuple):
    uid: str
    sequence: str
    """With `|` between its parts."""
    entry: str
    split: str
    number: int | None
    """VenusX's own number for the entry."""


def as_fragment(row: Row, uid: str, split: str | None) -> Fragment:
    number = row.text("interpro_label").removesuffix(".0")
    if number and not (number.isdecimal() and len(number) < 18):
        raise row.error(f'interpro_label is "{excerpt(number)}"; expected a whole number')
    sequence = read_sequence(row, "seq_fragment", in_parts=True)
    return Fragment(uid, sequence, row.required("correct_ipr"), split or DEFAULT_SPLIT, int(number) if number else None)


def read_pool(path: Path) -> list[str]:
    """Return the InterPro accessions in any text file, such as a list, a table or JSON."""
    if not (labels := sorted(set(INTERPRO_ID.findall(read_text(path))))):
        raise InputError(f"{path}: names no InterPro entry; expected accessions such as IPR000001")
    return labels
