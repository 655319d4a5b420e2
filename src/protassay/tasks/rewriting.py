"""Writing a data set's rows again with a new `split` column, and every other column as it was."""

from collections.abc import Sequence
from pathlib import Path

from protassay.core.errors import InputError
from protassay.formats.fasta import FASTA_SUFFIXES, format_fasta
from protassay.formats.files import uncompressed_name, write_text
from protassay.formats.table_output import require_table_name, write_table
from protassay.tasks.sources import Entry, Source


def check_format(path: Path, source: Source) -> None:
    suffix = uncompressed_name(path).suffix.lower()
    if suffix in FASTA_SUFFIXES:
        if not all(table.is_fasta for table in source.tables):
            raise InputError(f"{path}: FASTA would lose the table's other columns; write .parquet, .csv or .jsonl")
    else:
        require_table_name(path, ".fasta")


def write_with_splits(path: Path, source: Source, splits: Sequence[str]) -> None:
    labelled = list(zip(source.entries, splits, strict=True))
    labelled += ((Entry(row, "", None, ""), "dropped") for table in source.tables for row in table.skipped)
    if uncompressed_name(path).suffix.lower() in FASTA_SUFFIXES:
        cells = ((entry.row.as_read, split) for entry, split in labelled)
        write_text(path, format_fasta((row["header"] or row["id"], split, row["sequence"]) for row, split in cells))
        return
    headers = {name: header for table in source.tables for name, header in table.headers.items()} | {"split": "split"}
    # Subtasks that were file names would be lost in one file.
    adds_subtask = len(source.tables) > 1 and len({entry.subtask for entry in source.entries}) > 1
    if adds_subtask:
        headers.setdefault("subtask", "subtask")
    records = []
    for entry, split in labelled:
        added = {"split": split} | ({"subtask": entry.subtask} if adds_subtask else {})
        records.append({headers[name]: value for name, value in (entry.row.as_read | added).items()})
    types = {}
    for name, header in headers.items():
        kinds = {table.types.get(name) for table in source.tables if name in table.headers}
        types[header] = kinds.pop() if len(kinds) == 1 and name not in ("split", "subtask") else None
    write_table(path, records, types)
