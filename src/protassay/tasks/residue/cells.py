"""Reading a 0 or 1 for each residue, from a table's cells and from a reward's reference."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from protassay.core.errors import InputError, excerpt
from protassay.formats.rows import Row
from protassay.tasks.residue.intervals import NONE, Interval, disjoint, runs, without, written

LABEL_COLUMNS = ("label", "labels")

_FLAGS = {**dict.fromkeys(("0", "0.", "0.0", "false"), 0), **dict.fromkeys(("1", "1.", "1.0", "true"), 1)}
# As CAID, PyTorch and tables' nulls mark a residue that nothing is known of.
_UNKNOWN = frozenset(("-", "?", "-1", "-1.", "-1.0", "-100", "na", "nan", "none", "null"))
_ONE_MARK_EACH = re.compile(r"[\d?-]+")
_POSITION_OR_RANGE = re.compile(r"[1-9]\d{0,8}(?:-[1-9]\d{0,8})?")
_WRAPPING = re.compile(r"""np\.\w+|^(?:c|array|tensor)(?=\()|, ?dtype=[\w.]+|[\s,;|'"()\[\]{}]+""")
_CUT_SHORT = re.compile(r"\.\.\.|\u2026")
_MISSING = frozenset(("", "na", "n/a", "nan", "null", "none", "<na>"))
_NAMED = re.compile(r"\d{1,9}(?:-\d{1,9})?")
_WRITTEN = re.compile(r"(.*?)(?: \(of (\d{1,9}) residues(?:; unknown: ([\d, -]+))?\))?", re.DOTALL)
_LONGEST_CLASS_NUMBER = 9


class Marked(NamedTuple):
    intervals: tuple[Interval, ...]
    length: int
    """Of the protein, or 0 if a reference does not say."""
    entry: str = ""
    """The InterPro entry that the residues belong to, if the table names it."""
    unknown: tuple[Interval, ...] = ()
    """The residues that are neither true nor false, and count in no score."""

    @property
    def text(self) -> str:
        unknown = f"; unknown: {written(self.unknown)}" if self.unknown else ""
        return written(self.intervals) + (f" (of {self.length} residues{unknown})" if self.length else "")

    @property
    def flags(self) -> list[int]:
        """An unknown residue has 0."""
        return self._filled(self.intervals, inside=1)

    @property
    def known(self) -> list[int]:
        return self._filled(self.unknown, inside=0)

    @property
    def known_length(self) -> int:
        return self.length - sum(each.size for each in self.unknown)

    def _filled(self, intervals: Iterable[Interval], inside: int) -> list[int]:
        values = [1 - inside] * self.length
        for first, last, _ in intervals:
            values[first - 1 : last] = [inside] * (last - first + 1)
        return values


def label_column(row: Row) -> str:
    return next((name for name in LABEL_COLUMNS if name in row.cells), LABEL_COLUMNS[0])


def _items(row: Row) -> list[str]:
    cell = row.cells.get(column := label_column(row))
    text = (" ".join(map(str, cell)) if isinstance(cell, list) else row.text(column)).lower()
    items = [] if text in _MISSING else _WRAPPING.sub(" ", text).split()
    return list(items[0]) if len(items) == 1 and _ONE_MARK_EACH.fullmatch(items[0]) else items


def looks_like_flags(row: Row) -> bool:
    """Class numbers may be 0 and 1 too, but a protein has each of them once."""
    items = [] if isinstance(row.cells.get(label_column(row)), dict) else _items(row)
    flags = [item for item in items if item in _FLAGS]
    marks = len(flags) + sum(item in _UNKNOWN for item in items)
    is_one_word = bool(flags and _ONE_MARK_EACH.fullmatch(row.text(label_column(row), join=" ")))
    return bool(flags) and marks > (_LONGEST_CLASS_NUMBER if is_one_word else 2) and 2 * marks > len(items)


def read_flags(row: Row, length: int) -> Marked | None:
    """Return None if nothing is known of any residue."""
    column, items = label_column(row), _items(row)
    if _UNKNOWN.issuperset(items):
        return None
    if strangers := set(items).difference(_FLAGS, _UNKNOWN):
        at = min(map(items.index, strangers))
        if _CUT_SHORT.search(items[at]):
            raise row.error(f'{column} was cut short with "..." when it was saved; save it again whole')
        raise row.error(
            f'{column} holds "{excerpt(items[at])}" at position {at + 1}; expected 0 or 1 for each residue, or - for '
            "an unknown one"
        )
    if length and len(items) != length:
        raise row.error(f"{column} has {len(items):,} values and the sequence {length:,} residues; expected one each")
    true, unknown = runs(_FLAGS.get(item, 0) for item in items), runs(item in _UNKNOWN for item in items)
    return Marked(tuple(true), len(items), row.text("interpro_id", join="; "), tuple(unknown))


def as_marked(reference: Any) -> Marked:
    """Read a reference: a 0 or 1 for each residue, or intervals as `Marked.text` writes them.

    >>> as_marked([0, 1, 1, 0]).text, as_marked("2-3 (of 4 residues)").flags, as_marked("12-40, 55").text
    ('2-3 (of 4 residues)', [0, 1, 1, 0], '12-40, 55')
    >>> as_marked("--110").text
    '3-4 (of 5 residues; unknown: 1-2)'
    """
    is_list = isinstance(reference, Iterable) and not isinstance(reference, str)
    text = f"[{', '.join(map(str, reference))}]" if is_list else str(reference).strip()
    row = Row(Path("a reference"), 1, {"label": text})
    items = _items(row)
    # "101" and "1-10" are positions, and "0101" or "[1]" is not.
    is_flags = not _POSITION_OR_RANGE.fullmatch(text) and _UNKNOWN.union(_FLAGS).issuperset(items)
    if is_flags and (marked := read_flags(row, 0)):
        return marked
    named, length, unknown = found.groups() if (found := _WRITTEN.fullmatch(text)) else (text, None, None)
    names = [] if named.lower() == NONE else _WRAPPING.sub(" ", named.replace("\u2013", "-")).split()
    unknowns = (unknown or "").replace(",", " ").split()
    if (names or named.lower() == NONE) and all(map(_NAMED.fullmatch, names + unknowns)):
        true, left_out = (list(map(Interval.named, each)) for each in (names, unknowns))
        if all(0 < each.first <= each.last <= int(length or each.last) for each in true + left_out):
            left_out = disjoint(left_out)
            return Marked(tuple(without(disjoint(true), left_out)), int(length or 0), unknown=tuple(left_out))
    raise InputError(
        f'a reference is "{excerpt(text)}"; expected a 0 or 1 for each residue, or ranges such as 12-40, 55'
    )
