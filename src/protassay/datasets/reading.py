"""What the user says about a table's columns, and what can be worked out before its task is known."""

from collections.abc import Collection, Mapping, Sequence, Set
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from protassay.core.errors import InputError
from protassay.datasets.label_layouts import join_label_columns
from protassay.datasets.layouts import do_without_sequences, every_form, has_sequences, known_columns
from protassay.datasets.sequence_columns import SequencesById, holds_sequences
from protassay.formats.fasta_fields import add_numbered_fields
from protassay.formats.files import read_head
from protassay.formats.id_tables import is_id_table, read_id_table
from protassay.formats.rows import Table, column_name, map_columns
from protassay.formats.sequences import NOT_GIVEN
from protassay.formats.tables import read_table
from protassay.tasks.layout import ID_ALIASES, Layout
from protassay.tasks.task import AnyTask

_OTHER_ID_NAMES = ("acc", "accession", "sid", "seq_id", "sequence_id", "entryid", "uniprot_id", "uniprot")


@dataclass(frozen=True, kw_only=True)
class Reading:
    """The options that say how tables are read."""

    columns: Mapping[str, str] = field(default_factory=dict)
    ignored_columns: Collection[str] = ()
    label_columns: Sequence[str] = ()
    sequences: Path | Table | None = None
    allow_dna: bool = False
    needs_sequences: bool = True
    named_columns: Collection[str] | None = ()
    """Those that other options name. None stands for any, which a template may show."""
    by_earlier_rules: bool = False
    """For a run that version 0.2.0 or earlier began, whose examples must stay the same."""

    def shows(self, column: str) -> bool:
        return self.named_columns is None or column in map(column_name, self.named_columns)

    @cached_property
    def by_id(self) -> SequencesById:
        assert self.sequences
        table = self.sequences if isinstance(self.sequences, Table) else read_table(self.sequences, known_columns())
        if id_column := next((name for name in ("id", *ID_ALIASES, *_OTHER_ID_NAMES) if name in table.columns), None):
            table.copy_column(id_column, "id")
        if not {"id", "sequence"} <= set(table.columns):
            raise InputError(f"{table.path}: --sequences takes FASTA, or a table with the columns id and sequence")
        return SequencesById(table)


@dataclass(frozen=True)
class DataOptions(Reading):
    data: Path | Table
    train: Path | Table | None = None
    task: str | None = None
    split: str | None = None
    structures: Path | None = None


def read_file(path: Path, expected: Set[str], reading: Reading) -> Table:
    if reading.sequences and is_id_table(read_head(path), reading.columns):
        return read_id_table(path, reading.columns)
    return read_table(path, expected)


def complete_columns(table: Table, among: Sequence[type[AnyTask]], reading: Reading, *, is_alone: bool) -> None:
    """Add the columns that the options give, and those that can be told from the cells."""
    if table.is_fasta:
        add_numbered_fields(table, [column_name(theirs) for theirs in reading.columns.values()])
    map_columns(table, reading.columns)
    for task in among:
        _join_partners(table, task.layout, reading)
    if reading.sequences and table.rows:
        _join_sequences(table, reading, is_alone=is_alone)
    for task in among:
        task.layout.infer_columns(table)
    answers = {name for task in every_form() for name in task.layout.answers}
    unknown = [name for name in table.columns if name not in answers | {*map(column_name, reading.ignored_columns)}]
    is_inferred = not (has_sequences(table) or reading.by_earlier_rules) and _infer_sequence(table, unknown)
    # A table that is read without these keeps its row numbers as ids, since replies may go by them.
    if reading.label_columns or (is_inferred and reading.needs_sequences):
        _infer_id(table)
    if reading.label_columns and table.rows and not table.is_fasta and (is_alone or has_sequences(table)):
        join_label_columns(table, reading.label_columns)
    takes_target = "target" in unknown and "label" in {name for form in among for name in form.layout.answers}
    if takes_target and not _has_answers(table) and not holds_sequences(table, "target"):
        table.copy_column("target", "label")
    if not reading.needs_sequences:
        do_without_sequences(table)


def _infer_sequence(table: Table, columns: Sequence[str]) -> bool:
    if column := next((name for name in columns if holds_sequences(table, name)), None):
        table.copy_column(column, "sequence")
    return bool(column)


def _infer_id(table: Table) -> None:
    others = [name for name in _OTHER_ID_NAMES if name in table.columns]
    if others and {"id", "uid", *ID_ALIASES}.isdisjoint(table.columns):
        table.copy_column(others[0], "id")


def _has_answers(table: Table) -> bool:
    layouts = (task.layout for task in every_form())
    return any(name in each.never_shown - {*each.telling} for each in layouts for name in table.columns)


def _join_partners(table: Table, layout: Layout, reading: Reading) -> None:
    """Give sequences to a labelled table that names two proteins in each row."""
    if not (layout.partner and table.rows) or layout.lacks(table) != list(layout.sequences) or layout.misfit(table):
        return
    ids = layout.id_columns(table)
    if not ids or has_sequences(table):
        return
    if all(holds_sequences(table, column) for column in ids):
        for column, theirs in zip(layout.sequences, ids, strict=True):
            table.copy_column(theirs, column)
    elif reading.sequences:
        for column, theirs in zip(layout.sequences, ids, strict=True):
            table.add_column(column, reading.by_id.of_column(table, theirs))
            table.taken_from[column] = [reading.by_id.path.name]
    elif not reading.needs_sequences:
        for column in layout.sequences:
            table.add_column(column, [NOT_GIVEN] * len(table.rows))


def _join_sequences(table: Table, reading: Reading, *, is_alone: bool) -> None:
    if table.is_fasta and reading.by_id.holds_labels(table):
        table.copy_column("sequence", "label")
    elif has_sequences(table):
        return
    if is_alone or reading.by_id.is_named_in(table):
        reading.by_id.add_to(table, ("id", *ID_ALIASES, "uid"), [*map(column_name, reading.ignored_columns)])
