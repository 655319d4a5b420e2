"""What each column of a table was taken for, so that none is passed over that matters."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from protassay.core.errors import excerpt, listing
from protassay.core.text import counted
from protassay.datasets.structures import STRUCTURE_COLUMN
from protassay.formats.rows import Entry, Table, column_name
from protassay.tasks.registry import parts_of
from protassay.tasks.task import AnyTask

_OF_ANY_TASK = ("id", "split", "subtask", STRUCTURE_COLUMN)
_UNMARKED = "in no split"


def _taken(table: Table, task: type[AnyTask]) -> dict[str, list[str]]:
    """Return each column that the task reads, with the table's own columns that it comes from."""
    layout = task.layout
    # Prompts show these only on request.
    optional = () if "context" in parts_of(task).takes else layout.optional
    read = (
        "id",
        *layout.sequences,
        *(layout.partner_ids if layout.partner else ()),
        *layout.required,
        *layout.question,
        *optional,
        *task.layout.answer_columns(table),
    )
    return {name: table.taken_from.get(name, [name]) for name in (*read, *_OF_ANY_TASK) if name in table.columns}


def unused_columns(table: Table, task: type[AnyTask], ignored: Collection[str] = ()) -> list[str]:
    used = {*table.taken_from, *map(column_name, ignored), *(["header"] if table.is_fasta else [])}
    for name, origins in _taken(table, task).items():
        used.update([name, *origins])
        if name not in table.taken_from:
            table.refuse_twins([name])
    return [column for column in table.columns if column not in used]


def readable_columns(task: type[AnyTask]) -> set[str]:
    """Return every name that means something to a task."""
    names = {*_OF_ANY_TASK, "fold", "qualifier"}
    for form in (task, *parts_of(task).training_forms):
        names.update(
            form.layout.names,
            form.layout.aliases,
            form.layout.telling,
            form.layout.also_read,
            form.layout.extra_columns,
        )
    return names


def describe_column(table: Table, name: str) -> str:
    origins = table.taken_from.get(name, [name])
    return name if origins == [name] else f"{name} from {' + '.join(excerpt(table.spelling(each)) for each in origins)}"


def _describe_columns(table: Table, task: type[AnyTask]) -> str:
    taken = [describe_column(table, name) for name in _taken(table, task)]
    others = [table.spelling(column) for column in unused_columns(table, task) if not column.startswith("#")]
    return ", ".join(taken) + (f"; other columns: {listing(others, 8)}" if others else "")


def describe_reading(source: object, tables: Iterable[Table], task: type[AnyTask], entries: Sequence[Entry]) -> str:
    tables = list(tables)
    columns = " / ".join(dict.fromkeys(_describe_columns(table, task) for table in tables))
    splits = Counter(entry.split for entry in entries)
    rows = counted(len(entries), "row")
    if splits.keys() != {None}:
        rows += f" ({listing((f'{count:,} {split or _UNMARKED}' for split, count in splits.most_common()), 8)})"
    if skipped := sum(len(table.skipped) for table in tables):
        rows += f", {skipped:,} skipped"
    return f"{source}: {f'task {task.name}' if task.layout.answers else 'no labels'}; {columns}; {rows}"
