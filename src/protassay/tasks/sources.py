"""Finding the rows of a file or folder, each with its id, split and subtask."""

import unicodedata
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from protassay.core.errors import InputError, excerpt
from protassay.formats.files import is_archive
from protassay.formats.rows import Row, Table, column_name
from protassay.formats.sequences import SequenceFaults
from protassay.formats.tables import read_table
from protassay.tasks.folders import places, split_name, tables_in
from protassay.tasks.layouts import (
    KNOWN_COLUMNS,
    LAYOUTS,
    conform,
    drop_other_instructions,
    has_sequences,
    map_columns,
    recognise_task,
)


@dataclass(slots=True)
class Entry:
    row: Row
    id: str
    split: str | None
    subtask: str


@dataclass
class Source:
    task: str
    tables: list[Table]
    entries: list[Entry]
    notes: list[str]

    @property
    def columns(self) -> set[str]:
        return {column for table in self.tables for column in table.columns}

    def as_unlabelled(self) -> "Source":
        for table in self.tables:
            conform(table, "sequences")
        return replace(self, task="sequences")


def read_source(path: Path, task: str | None, mapping: Mapping[str, str], *, needs_labels: bool) -> Source:
    if task is not None and (task not in LAYOUTS or (needs_labels and not LAYOUTS[task].answers)):
        raise InputError(f'--task is "{excerpt(task)}"; expected mcq, go or text')
    expected = KNOWN_COLUMNS | {column_name(theirs) for theirs in mapping.values()}
    is_folder = path.is_dir() or is_archive(path)
    tables: list[Table] = []
    notes: list[str] = []
    for table in tables_in(path, expected, notes) if is_folder else [read_table(path, expected)]:
        map_columns(table, mapping)
        if is_folder and not has_sequences(table):
            notes.append(f"{table.path.name} has no sequence column and was passed over.")
        elif not (cause := drop_other_instructions(table, notes)):
            tables.append(table)
        elif is_folder:
            notes.append(f"{table.path.relative_to(path)} was passed over: {cause}.")
        else:
            raise InputError(f"{path}: {cause}")
    # FASTA beside tables holds their sequences again, without the labels.
    if others := [table for table in tables if not table.is_fasta]:
        notes += (f"{table.path.name} is FASTA and was passed over." for table in tables if table.is_fasta)
        tables = others
    if not any(table.rows for table in tables):
        raise InputError(f"{path}: holds no {'table of sequences' if is_folder else 'rows'}")
    task = task or recognise_task(tables[0], needs_labels=needs_labels)
    for table in tables:
        conform(table, task)
        faults = SequenceFaults()
        table.rows, table.skipped = list(faults.usable(table.rows, may_skip=table.is_fasta)), faults.skipped
        notes += faults.notes()
    return Source(task, tables, _entries(tables, path), notes)


def _entries(tables: list[Table], root: Path) -> list[Entry]:
    entries = []
    rows_before: Counter[tuple[str | None, str]] = Counter()
    for table, place in zip(tables, places([table.path for table in tables], root), strict=True):
        split, subtask = place
        has_splits = any(row.text("split") for row in table.rows)
        has_ids = any(row.text("id") for row in table.rows)
        for index, row in enumerate(table.rows, rows_before[place]):
            entries.append(
                Entry(
                    row,
                    row.required("id") if has_ids else str(index),
                    split_name(row.required("split")) if has_splits else split,
                    unicodedata.normalize("NFKC", row.text("subtask") or subtask),
                )
            )
        rows_before[place] += len(table.rows)
    return entries
