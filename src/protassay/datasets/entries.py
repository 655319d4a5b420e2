"""Rows with their id, split and subtask, and the names that tell apart rows with one id."""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

from protassay.core.text import encodable, numbered_repeats, positions_by
from protassay.datasets.placing import split_name
from protassay.formats.fasta import stated_id
from protassay.formats.rows import Entry, Row, Table
from protassay.tasks.task import AnyTask

Place = tuple[str | None, str]
"""The split and the subtask that a table's path gives it."""
_MARK = re.compile(r"(?:#[0-9a-f]{6,})?(?:#[A-Z]{2})?(?:#\d+)?$")
_FIRST_SPLITS = ("test", "validation", "train")


def entries_of(tables: Sequence[Table], places: Sequence[Place], task: type[AnyTask], *, by_row: bool) -> list[Entry]:
    """With `by_row`, rows with one id are told apart only by their order."""
    entries = []
    rows_before: Counter[Place] = Counter()
    for table, place in zip(tables, places, strict=True):
        split, subtask = place
        has_splits = any(row.text("split") for row in table.rows)
        has_ids = any(row.text("id") for row in table.rows)
        may_be_numbered = table.is_fasta and not by_row and "id" not in table.taken_from
        for index, row in enumerate(table.rows, rows_before[place]):
            name = row.required("id") if has_ids else str(index)
            entries.append(
                Entry(
                    row,
                    stated_id(row) if may_be_numbered and "#" in name else name,
                    split_name(row.required("split")) if has_splits else split,
                    unicodedata.normalize("NFKC", row.text("subtask") or subtask),
                )
            )
        rows_before[place] += len(table.rows)
    if not by_row and len({entry.id for entry in entries}) < len(entries):
        _add_fingerprints(entries, task)
    return entries


def _add_fingerprints(entries: Sequence[Entry], task: type[AnyTask]) -> None:
    layout, uses = task.layout, Counter((entry.id, entry.subtask) for entry in entries)
    columns = (*layout.sequences, *layout.answers, *layout.required, *layout.question, *layout.optional)
    for entry in entries:
        if uses[entry.id, entry.subtask] > 1:
            entry.fingerprint = fingerprint(cell_texts(entry.row, (*columns, *task.layout.extra_columns)))


def cell_texts(row: Row, columns: Iterable[str]) -> list[str]:
    """Return cells as text, whatever they hold."""
    cells = ((column, row.cells.get(column)) for column in columns)
    return [str(cell) if isinstance(cell, dict | bytes) else row.text(column, join=" ") for column, cell in cells]


def fingerprint(texts: Iterable[str]) -> str:
    return hashlib.sha256(encodable("\0".join(filter(None, texts))).encode()).hexdigest()


def told_apart(names: Sequence[str], fingerprints: Sequence[str]) -> list[str]:
    """Give each of the things that share a name a name of its own, whatever their order. Copies are numbered.

    >>> told_apart(["a", "b", "a", "b", "c"], ["7f03aa11", "5e", "09bc44ff", "5e", ""])
    ['a#7f03aa', 'b', 'a#09bc44', 'b#2', 'c']
    """
    if len(set(names)) == len(names):
        return list(names)
    marked = list(names)
    for name, positions in positions_by(names).items():
        distinct = {fingerprints[at] for at in positions}
        length = 6 if len({each[:6] for each in distinct}) == len(distinct) else None
        for at in positions if len(distinct) > 1 else ():
            marked[at] = f"{name}#{fingerprints[at][:length]}"
    return numbered_repeats(marked)


def without_mark(name: str) -> str:
    """Return the id that a name was made from, by `told_apart` or by a setting such as #PK."""
    return _MARK.sub("", name)


def unique_ids(entries: Sequence[Entry]) -> list[str]:
    """Each split is named on its own, so that a test row has one id whichever rows stand beside it."""
    if all(entry.name for entry in entries):
        return numbered_repeats([entry.name for entry in entries])
    several = len({entry.subtask for entry in entries}) > 1
    names = [f"{entry.subtask}/{entry.id}" if several else entry.id for entry in entries]
    if len(set(names)) == len(names) or not any(entry.fingerprint for entry in entries):
        return numbered_repeats(names)
    by_split = positions_by(entry.split or "" for entry in entries)
    order: list[int] = []
    marked: list[str] = []
    for split in dict.fromkeys([*_FIRST_SPLITS, *sorted(by_split)]):
        order += (positions := by_split.get(split, []))
        marked += told_apart([names[at] for at in positions], [entries[at].fingerprint for at in positions])
    return [name for _, name in sorted(zip(order, numbered_repeats(marked), strict=True))]
