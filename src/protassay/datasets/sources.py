"""Finding the rows of a file or folder, each with its id, split and subtask."""

import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from protassay.core.errors import InputError, listing
from protassay.core.example import Protein
from protassay.core.progress import announce
from protassay.core.text import numbered_repeats
from protassay.datasets.folders import places, split_name, tables_in
from protassay.datasets.layouts import (
    conform,
    do_without_sequences,
    drop_other_instructions,
    has_sequences,
    known_columns,
    recognise_task,
    set_up,
)
from protassay.formats.fasta import fasta_rows
from protassay.formats.files import is_archive, numbered_lines, read_head
from protassay.formats.kinds import FASTA
from protassay.formats.rows import Row, Table, column_name, map_columns
from protassay.formats.sequences import SequenceFaults, read_sequence
from protassay.formats.tables import read_table
from protassay.tasks.task import AnyTask, PlainSequences, TaskOptions, TaskRows


@dataclass(frozen=True, kw_only=True)
class Reading:
    """What the user says about how tables are to be read."""

    columns: Mapping[str, str] = field(default_factory=dict)
    ignored_columns: Collection[str] = ()
    label_columns: Sequence[str] = ()
    sequences: Path | Table | None = None
    allow_dna: bool = False


@dataclass(slots=True)
class Entry:
    row: Row
    id: str
    split: str | None
    subtask: str


@dataclass
class Source:
    task: type[AnyTask]
    tables: list[Table]
    entries: list[Entry]
    notes: list[str]

    @property
    def columns(self) -> set[str]:
        return {column for table in self.tables for column in table.columns}

    @property
    def paths(self) -> list[Path]:
        """Every file that was read."""
        return [table.path for table in self.tables]

    @property
    def skipped(self) -> int:
        """How many records hold no protein, and so are not among the entries."""
        return sum(len(table.skipped) for table in self.tables)

    def set_up(self, options: TaskOptions, rows: TaskRows) -> AnyTask:
        return set_up(self.task, options, rows, self.tables[0].path)

    def without_labels(self) -> "Source":
        for table in self.tables:
            conform(table, PlainSequences)
        return replace(self, task=PlainSequences)


def read_source(
    source: Path | Table,
    among: Sequence[type[AnyTask]],
    reading: Reading | Mapping[str, str],
    *,
    needs_labels: bool,
    needs_sequences: bool = True,
) -> Source:
    """Read rows for the first of these tasks that they fit."""
    mapping = reading.columns if isinstance(reading, Reading) else reading
    expected, path = known_columns() | {column_name(theirs) for theirs in mapping.values()}, Path(str(source))
    is_folder = isinstance(source, Path) and (path.is_dir() or is_archive(path))
    tables: list[Table] = []
    notes: list[str] = []
    found: Iterable[Table]
    if isinstance(source, Table):
        found = [source]
    else:
        found = tables_in(path, expected, notes) if is_folder else [read_table(path, expected)]
    for table in found:
        map_columns(table, mapping)
        if not needs_sequences:
            do_without_sequences(table)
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
    task = recognise_task(tables, among, needs_labels=needs_labels)
    for table in tables:
        conform(table, task)
        faults = SequenceFaults()
        table.rows, table.skipped = list(faults.usable(table.rows, may_skip=table.is_fasta)), faults.skipped
        notes += faults.notes()
    placed = [(None, "")] if isinstance(source, Table) else places([table.path for table in tables], path)
    return Source(task, tables, _entries(tables, placed), notes)


def _entries(tables: list[Table], placed: Sequence[tuple[str | None, str]]) -> list[Entry]:
    entries = []
    rows_before: Counter[tuple[str | None, str]] = Counter()
    for table, place in zip(tables, placed, strict=True):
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


def proteins_of(source: Source) -> list[Protein]:
    read, names = PlainSequences().read_sequence, unique_ids(source.entries)
    return [Protein(name, read(entry.row)) for name, entry in zip(names, source.entries, strict=True)]


def stream_proteins(source: Path | Table, columns: Reading | Mapping[str, str]) -> Iterator[Protein]:
    """Yield a file's proteins; FASTA is read only as far as they are asked for."""
    if isinstance(source, Path) and FASTA.fits(read_head(source)):
        faults = SequenceFaults()
        for row in faults.usable(fasta_rows(numbered_lines(source), source), may_skip=True):
            yield Protein(row.required("id"), read_sequence(row, "sequence"))
        announce(faults.notes())
    else:
        read = read_source(source, [PlainSequences], columns, needs_labels=False)
        check_mapping(source, [read], columns)
        announce(read.notes)
        yield from proteins_of(read)


def check_mapping(
    path: Path | Table, sources: Sequence[Source], reading: Reading | Mapping[str, str], others: Collection[str] = ()
) -> None:
    mapping = reading.columns if isinstance(reading, Reading) else reading
    columns = {column for source in sources for column in source.columns}
    for name, theirs in mapping.items():
        if column_name(theirs) not in columns.union(others):
            raise InputError(
                f"{path}: --column {name}={theirs} names no column; there are {listing(sorted(columns), 12)}"
            )


def unique_ids(entries: Sequence[Entry]) -> list[str]:
    several = len({entry.subtask for entry in entries}) > 1
    return numbered_repeats([f"{entry.subtask}/{entry.id}" if several else entry.id for entry in entries])
