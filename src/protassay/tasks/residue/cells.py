"""Reading a 0 or 1 for each residue, from a table's cells and from a reward's reference."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from protassay.core.errors import InputError, excerpt
from protassay.formats.rows import Row
from protassay.tasks.residue.stretches import NONE, Stretch, disjoint, runs, written

LABEL_COLUMNS = ("label", "labels")

_FLAGS = {**dict.fromkeys(("0", "0.", "0.0", "false"), 0), **dict.fromkeys(("1", "1.", "1.0", "true"), 1)}
_WRAPPING = re.compile(r"""np\.\w+|^(?:c|array|tensor)(?=\()|, ?dtype=[\w.]+|[\s,;|'"()\[\]{}]+""")
_CUT_SHORT = re.compile(r"\.\.\.|\u2026")
_MISSING = frozenset(("", "na", "n/a", "nan", "null", "none", "<na>"))
_NAMED = re.compile(r"\d{1,9}(?:-\d{1,9})?")
_WRITTEN = re.compile(r"(.*?)(?: \(of (\d{1,9}) residues\))?", re.DOTALL)
_LONGEST_CLASS_NUMBER = 9


class Marked(NamedTuple):
    stretches: tuple[Stretch, ...]
    length: int
    """Of the protein, or 0 if a reference does not say."""
    entry: str = ""
    """The InterPro entry that the residues belong to, if the table names it."""

    @property
    def text(self) -> str:
        return written(self.stretches) + (f" (of {self.length} residues)" if self.length else "")

    @property
    def flags(self) -> list[int]:
        flags = [0] * self.length
        for first, last, _ in self.stretches:
            flags[first - 1 : last] = [1] * (last - first + 1)
        return flags


def label_column(row: Row) -> str:
    return next((name for name in LABEL_COLUMNS if name in row.cells), LABEL_COLUMNS[0])


def _items(row: Row) -> list[str]:
    cell = row.cells.get(column := label_column(row))
    text = (" ".join(map(str, cell)) if isinstance(cell, list) else row.text(column)).lower()
    items = [] if text in _MISSING else _WRAPPING.sub(" ", text).split()
    return list(items[0]) if len(items) == 1 and items[0].isdecimal() else items


def looks_like_flags(row: Row) -> bool:
    """Class numbers may be 0 and 1 too, but a protein has each of them once."""
    items = [] if isinstance(row.cells.get(label_column(row)), dict) else _items(row)
    flags = [item for item in items if item in _FLAGS]
    is_one_number = row.text(label_column(row), join=" ").isdecimal() if flags else False
    return len(flags) > (_LONGEST_CLASS_NUMBER if is_one_number else 2) and 2 * len(flags) > len(items)


def read_flags(row: Row, length: int) -> Marked | None:
    column, items = label_column(row), _items(row)
    if not items:
        return None
    flags = list(map(_FLAGS.get, items))
    if None in flags:
        if _CUT_SHORT.search(stranger := items[at := flags.index(None)]):
            raise row.error(f'{column} was cut short with "..." when it was saved; save it again whole')
        raise row.error(f'{column} holds "{excerpt(stranger)}" at position {at + 1}; expected 0 or 1 for each residue')
    if length and len(flags) != length:
        raise row.error(f"{column} has {len(flags):,} values and the sequence {length:,} residues; expected one each")
    return Marked(tuple(runs(flag or 0 for flag in flags)), len(flags), row.text("interpro_id", join="; "))


def as_marked(reference: Any) -> Marked:
    """Read a reference: a 0 or 1 for each residue, or stretches as `Marked.text` writes them.

    >>> as_marked([0, 1, 1, 0]).text, as_marked("2-3 (of 4 residues)").flags, as_marked("12-40, 55").text
    ('2-3 (of 4 residues)', [0, 1, 1, 0], '12-40, 55')
    """
    is_list = isinstance(reference, Iterable) and not isinstance(reference, str)
    text = f"[{', '.join(map(str, reference))}]" if is_list else str(reference).strip()
    row = Row(Path("a reference"), 1, {"label": text})
    items = _items(row)
    # "101" is a position, and "0101" or "[1]" is not.
    is_position = text.isdecimal() and len(text) <= _LONGEST_CLASS_NUMBER and text[0] != "0"
    if not is_position and _FLAGS.keys() >= set(items) and (marked := read_flags(row, 0)):
        return marked
    named, length = found.groups() if (found := _WRITTEN.fullmatch(text)) else (text, None)
    names = [] if named.lower() == NONE else _WRAPPING.sub(" ", named.replace("\u2013", "-")).split()
    if (names or named.lower() == NONE) and all(map(_NAMED.fullmatch, names)):
        stretches = list(map(Stretch.named, names))
        if all(0 < each.first <= each.last <= int(length or each.last) for each in stretches):
            return Marked(tuple(disjoint(stretches)), int(length or 0))
    raise InputError(
        f'a reference is "{excerpt(text)}"; expected a 0 or 1 for each residue, or ranges such as 12-40, 55'
    )
