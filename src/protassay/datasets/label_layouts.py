"""Labels that a table spreads out: over a column of 0 and 1 for each class, or over several rows."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from protassay.core.errors import InputError, excerpt, listing
from protassay.datasets.entries import cell_texts
from protassay.formats.lists import item_texts, read_collection
from protassay.formats.records import is_negated
from protassay.formats.rows import Entry, Row, Table
from protassay.tasks.task import AnyTask

_WORDS = {"true": True, "yes": True, "false": False, "no": False, "": False}


def join_label_columns(table: Table, names: Sequence[str]) -> None:
    """Give each row the `label` list of the classes that it has. A class is named as its column is headed."""
    columns = list(dict.fromkeys(table.column_of(name) for name in names if name.strip()))
    if missing := [column for column in columns if column not in table.columns]:
        there = listing(map(table.spelling, flag_columns(table)), 20) or "none"
        raise InputError(f"{table.path}: --label-columns names {listing(missing)}; the columns of 0 and 1 are: {there}")
    labels = [[table.spelling(column) for column in columns if _has_class(table, row, column)] for row in table.rows]
    table.add_column("label", labels)
    table.taken_from["label"] = columns


def _has_class(table: Table, row: Row, column: str) -> bool:
    if (flag := _as_flag(row.text(column))) is None:
        raise row.error(f'{table.spelling(column)} holds "{excerpt(row.text(column))}"; expected 0 or 1')
    return flag


def _as_flag(text: str) -> bool | None:
    try:
        return {0.0: False, 1.0: True}.get(float(text.replace(",", ".")))
    except ValueError:
        return _WORDS.get(text.lower())


def flag_columns(table: Table) -> list[str]:
    """Return the columns that hold only 0 and 1."""

    def holds_flags(column: str) -> bool:
        cells = {str(row.cells.get(column)).strip().lower() for row in table.rows[:1000]} - {"none", ""}
        return bool(cells) and None not in map(_as_flag, cells)

    return [column for column in table.columns if not column.startswith("#") and holds_flags(column)]


def drop_negated_labels(table: Table, task: type[AnyTask]) -> list[str]:
    """A NOT row says what a protein lacks. Its sequence still counts. Return any notes."""
    negated = list(filter(is_negated, table.rows)) if task.layout.lists_labels else []
    for row in negated:
        for column in _answer_columns(task, [row]):
            row.put(column, None)
    return [f"{table.path.name}: {len(negated):,} rows say NOT, and give no label."] if negated else []


def merged_by_protein(entries: Sequence[Entry], task: type[AnyTask]) -> list[Entry]:
    """Make one entry of those with one id and sequence, which differ only in their labels."""
    layout = task.layout
    by_id = defaultdict(list)
    for entry in entries if layout.lists_labels else ():
        if entry.fingerprint:
            alike = cell_texts(entry.row, (layout.sequence, "fold", *layout.optional, *task.layout.extra_columns))
            by_id[entry.id, entry.split, entry.subtask, *alike].append(entry)
    absorbed: set[int] = set()
    for group in (group for group in by_id.values() if len(group) > 1):
        first, *others = sorted(group, key=lambda entry: entry.fingerprint)
        rows = [entry.row for entry in group]
        for column in _answer_columns(task, rows):
            first.row.put(column, sorted({label for row in rows for label in _items(row, column)} - {""}))
        absorbed.update(map(id, others))
    return [entry for entry in entries if id(entry) not in absorbed]


def _answer_columns(task: type[AnyTask], rows: Iterable[Row]) -> set[str]:
    return {column for row in rows for column in task.layout.answers if column in row.cells}


def _items(row: Row, column: str) -> list[str]:
    listed = read_collection(row, column)
    if isinstance(listed, list):
        return item_texts(row, column, listed)
    return [label.strip() for label in row.text(column).split(";")]
