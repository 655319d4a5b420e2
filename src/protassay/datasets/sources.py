"""Finding the rows of a file or folder, each with its id, split and subtask."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from protassay.core.errors import InputError, listing
from protassay.core.example import Protein
from protassay.core.progress import announce, say_read
from protassay.datasets.accounting import describe_reading, readable_columns, unused_columns
from protassay.datasets.entries import Place, entries_of, fingerprint, unique_ids
from protassay.datasets.folders import holds_tables, tables_in
from protassay.datasets.label_layouts import drop_negated_labels
from protassay.datasets.layouts import (
    conform,
    drop_other_instructions,
    has_sequences,
    known_columns,
    recognise_task,
    set_up,
)
from protassay.datasets.placing import places
from protassay.datasets.reading import Reading, complete_columns, read_file
from protassay.datasets.sequence_columns import other_proteins, sequences_in
from protassay.datasets.split_marks import read_split_marks
from protassay.datasets.structures import read_protein
from protassay.formats.export_tables import refuse_export
from protassay.formats.fasta import fasta_rows
from protassay.formats.files import numbered_lines, read_head
from protassay.formats.kinds import FASTA
from protassay.formats.rows import Entry, Row, Table, column_name
from protassay.formats.sequences import SequenceFaults, read_sequence
from protassay.tasks.task import AnyTask, PlainSequences, TaskOptions, TaskRows


@dataclass
class Source:
    task: type[AnyTask]
    tables: list[Table]
    entries: list[Entry]
    notes: list[str]
    passed_over: list[str] = field(default_factory=list)
    """The files of a folder that may hold proteins, and were not read."""
    sequence_file: Path | None = None
    """`--sequences`, if a table took its sequences from it."""
    stored_in: Sequence[Path] = ()
    """The files of an export, which holds the tables' rows in their place."""

    @property
    def columns(self) -> set[str]:
        return {column for table in self.tables for column in table.columns}

    @property
    def paths(self) -> list[Path]:
        """Every file that was read."""
        return list(self.stored_in) or [*(table.path for table in self.tables), *filter(None, [self.sequence_file])]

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
    reading: Reading,
    *,
    needs_labels: bool,
    takes_partners: bool = False,
) -> Source:
    """Read rows for the first of these tasks that they fit.

    A further column of proteins is an error, unless `takes_partners`: then each of them is an entry with no label.
    """
    if isinstance(source, Path):
        refuse_export(source)
    notes: list[str] = []
    passed_over: list[str] = []
    tables = _tables_of(source, among, reading, notes, passed_over)
    task = recognise_task(tables, among, needs_labels=needs_labels)
    placed: Sequence[Place] = [(None, "")]
    if isinstance(source, Path):
        placed = places([table.path for table in tables], source)
    partners: dict[Path, list[str]] = {}
    for table, (split, _) in zip(tables, placed, strict=True):
        conform(table, task)
        faults = SequenceFaults(allow_dna=reading.allow_dna or reading.by_earlier_rules)
        table.rows, table.skipped = list(faults.usable(table.rows, may_skip=table.is_fasta)), faults.skipped
        notes += faults.notes()
        if reading.by_earlier_rules:
            continue
        unused = unused_columns(table, task, reading.ignored_columns)
        read_split_marks(table, unused, split)
        notes += drop_negated_labels(table, task)
        if others := other_proteins(table, task.layout.sequence, unused):
            if not takes_partners:
                raise _unused_proteins(table, task, others)
            partners[table.path] = others
    entries = entries_of(tables, placed, task, by_row=reading.by_earlier_rules)
    found = Source(task, tables, entries, notes, passed_over)
    if reading.sequences and any([reading.by_id.path.name] in table.taken_from.values() for table in tables):
        found.sequence_file = reading.by_id.path
    if partners:
        found = _with_partners(found, partners)
    # The stand-in for a streamed corpus has no headers, and is not what was read.
    if any(table.headers for table in tables):
        say_read(describe_reading(source, tables, found.task, entries))
    return found


def _tables_of(
    source: Path | Table, among: Sequence[type[AnyTask]], reading: Reading, notes: list[str], passed_over: list[str]
) -> list[Table]:
    expected = known_columns() | {column_name(name) for name in (*reading.columns.values(), *reading.label_columns)}
    is_folder = isinstance(source, Path) and holds_tables(source)
    found: Iterable[Table]
    if isinstance(source, Table):
        found = [source]
    else:
        found = tables_in(source, expected, notes) if is_folder else [read_file(source, expected, reading)]
    tables: list[Table] = []
    for table in found:
        if is_folder and isinstance(reading.sequences, Path) and table.path.resolve() == reading.sequences.resolve():
            continue
        complete_columns(table, among, reading, is_alone=not is_folder)
        if is_folder and not has_sequences(table):
            notes.append(f"{table.path.name} has no sequence column and was passed over.")
        elif not (cause := drop_other_instructions(table, notes)):
            tables.append(table)
        elif is_folder:
            notes.append(f"{table.path.name} was passed over: {cause}.")
        else:
            raise InputError(f"{source}: {cause}")
    # FASTA beside tables holds their sequences again, without the labels.
    if others := [table for table in tables if not table.is_fasta]:
        passed_over += (table.path.name for table in tables if table.is_fasta)
        notes += (f"{name} is FASTA and was passed over." for name in passed_over)
        tables = others
    if not any(table.rows for table in tables):
        raise InputError(f"{source}: holds no {'table of sequences' if is_folder else 'rows'}")
    return tables


def _unused_proteins(table: Table, task: type[AnyTask], columns: Sequence[str]) -> InputError:
    own = table.taken_from.get(task.layout.sequence, [task.layout.sequence])[0]
    return InputError(
        f"{table.path}: {listing(map(table.spelling, columns))} holds sequences too, but only those of "
        f"{table.spelling(own)} would be read; to go on without them, add --ignore-column {columns[0]}"
    )


def _with_partners(source: Source, partners: Mapping[Path, Sequence[str]]) -> Source:
    source = source.without_labels()
    for table in source.tables:
        if columns := partners.get(table.path):
            table.taken_from["sequence"] = [*table.taken_from.get("sequence", ["sequence"]), *columns]
    added = []
    for entry in source.entries:
        row = entry.row
        for column in partners.get(row.path, ()):
            # Text that is no sequence is left for the reader of sequences to refuse.
            sequences = sequences_in(row, column) or filter(None, [row.text(column, join=" ")])
            for sequence in (each for each in sequences if each.lower() not in ("na", "nan", "none", "null", "-")):
                partner = Row(row.path, row.number, {"sequence": sequence, "fold": row.cells.get("fold")})
                added.append(
                    replace(entry, row=partner, id=f"{entry.id}:{column}", fingerprint=fingerprint([sequence]))
                )
    return replace(source, entries=[*source.entries, *added])


def proteins_of(source: Source) -> list[Protein]:
    """FASTA's ids are those that it has when it is streamed, and so cannot depend on later records."""
    entries = source.entries
    is_one_fasta = len(source.tables) == 1 and source.tables[0].is_fasta and "id" not in source.tables[0].taken_from
    names = [entry.row.cells["id"] for entry in entries] if is_one_fasta else unique_ids(entries)
    return [read_protein(PlainSequences.layout, entry.row, name) for name, entry in zip(names, entries, strict=True)]


def stream_proteins(source: Path | Table, reading: Reading) -> Iterator[Protein]:
    """Yield a file's proteins; FASTA is read only as far as they are asked for."""
    if isinstance(source, Path) and FASTA.fits(read_head(source)):
        faults = SequenceFaults(allow_dna=reading.allow_dna)
        for row in faults.usable(fasta_rows(numbered_lines(source), source), may_skip=True):
            yield Protein(row.required("id"), read_sequence(row, "sequence"))
        announce(faults.notes())
    else:
        read = read_source(source, [PlainSequences], reading, needs_labels=False)
        check_mapping(source, [read], reading)
        announce(read.notes)
        yield from proteins_of(read)


def check_mapping(
    path: Path | Table, sources: Sequence[Source], reading: Reading, others: Collection[str] = ()
) -> None:
    """Refuse a `--column` that changes nothing. `others` are the columns that something else than the task uses."""
    columns = {column for source in sources for column in source.columns}
    readable = set().union(*(readable_columns(source.task) for source in sources))
    for name, theirs in reading.columns.items():
        if column_name(theirs) in others:
            continue
        if column_name(theirs) not in columns:
            raise InputError(
                f"{path}: --column {name}={theirs} names no column; there are {listing(sorted(columns), 12)}"
            )
        if not (column_name(name) in readable or reading.by_earlier_rules or reading.shows(column_name(name))):
            task = sources[0].task
            usual = ("id", task.layout.sequence, *task.layout.required, *task.layout.answers, "split", "subtask")
            raise InputError(
                f"{path}: --column {name}={theirs} would not be used, since no column {name} is read here; "
                f"expected a name such as {listing(usual, 12)}"
            )
