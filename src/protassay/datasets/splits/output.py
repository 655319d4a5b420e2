"""What a split came to: its summary, and the rows with a new `split` column and every other column as it was."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import compress
from pathlib import Path
from statistics import median
from typing import Any

from pydantic import BaseModel

from protassay.alignment.residues import Indices
from protassay.core.errors import InputError
from protassay.core.example import Annotated
from protassay.core.summary import Leakage, WithTable
from protassay.datasets.sources import Entry, Source
from protassay.datasets.splits.sides import SIDE_NAMES, TRAIN
from protassay.formats.fasta import FASTA_SUFFIXES, format_fasta
from protassay.formats.files import uncompressed_name, write_text
from protassay.formats.table_output import Records, require_table_name, write_table
from protassay.tasks.task import AnyTask


class Side(BaseModel, frozen=True):
    rows: int
    median_length: float | None
    subtasks: dict[str, int]
    labels_seen_in_training: float | None
    """The share of this side's label uses whose label some training row has."""
    label_distance: float | None
    """Total variation distance between this side's label frequencies and training's: 0 alike, 1 disjoint."""


class SplitSummary(WithTable, frozen=True):
    """The outcome of a split, field for field as `--json` prints it."""

    version: str
    method: str
    max_identity: float
    seed: int
    rows: int
    splits: dict[str, Side]
    compared_with: str
    """What `before` describes: the `given` split, or a `random` one of the same size."""
    before: Leakage
    after: Leakage
    notes: list[str]


def describe_sides(task: AnyTask, rows: Sequence[Annotated[Any]], sides: Indices) -> dict[str, Side]:
    members = [list(compress(rows, sides == side)) for side in range(len(SIDE_NAMES))]
    labels = [
        Counter(part for row in group if row.answer is not None for part in task.label_parts(row.answer))
        for group in members
    ]
    several = len({row.subtask for row in rows}) > 1
    described = {}
    for name, group, counts in zip(SIDE_NAMES, members, labels, strict=True):
        seen, distance = _balance(counts, labels[TRAIN]) if counts and labels[TRAIN] else (None, None)
        described[name] = Side(
            rows=len(group),
            median_length=median(len(row.protein.sequence) for row in group) if group else None,
            subtasks=dict(sorted(Counter(row.subtask for row in group).items())) if several else {},
            labels_seen_in_training=seen,
            label_distance=distance,
        )
    return described


def _balance(counts: Mapping[str, int], training: Mapping[str, int]) -> tuple[float, float]:
    total, training_total = sum(counts.values()), sum(training.values())
    seen = sum(count for label, count in counts.items() if label in training)
    shared = sum(min(count * training_total, training.get(label, 0) * total) for label, count in counts.items())
    return seen / total, 1 - shared / (total * training_total)


def check_format(path: Path, source: Source) -> None:
    suffix = uncompressed_name(path).suffix.lower()
    if suffix in FASTA_SUFFIXES:
        if not all(table.is_fasta for table in source.tables):
            raise InputError(f"{path}: FASTA would lose the table's other columns; write .parquet, .csv or .jsonl")
    else:
        require_table_name(path, ".fasta")


def write_with_splits(path: Path, source: Source, splits: Sequence[str]) -> None:
    if uncompressed_name(path).suffix.lower() in FASTA_SUFFIXES:
        cells = ((entry.row.as_read, split) for entry, split in _every_row(source, splits))
        write_text(path, format_fasta((row["header"] or row["id"], split, row["sequence"]) for row, split in cells))
    else:
        write_table(path, *with_splits(source, splits))


def _every_row(source: Source, splits: Sequence[str]) -> Iterator[tuple[Entry, str]]:
    yield from zip(source.entries, splits, strict=True)
    yield from ((Entry(row, "", None, ""), "dropped") for table in source.tables for row in table.skipped)


def with_splits(source: Source, splits: Sequence[str]) -> tuple[Records, dict[str, Any]]:
    """Return the rows, and their columns' types."""
    headers = {name: header for table in source.tables for name, header in table.headers.items()} | {"split": "split"}
    # Subtasks that were file names would be lost in one file.
    adds_subtask = len(source.tables) > 1 and len({entry.subtask for entry in source.entries}) > 1
    if adds_subtask:
        headers.setdefault("subtask", "subtask")
    records = []
    for entry, split in _every_row(source, splits):
        added = {"split": split} | ({"subtask": entry.subtask} if adds_subtask else {})
        records.append({headers[name]: value for name, value in (entry.row.as_read | added).items()})
    types = {}
    for name, header in headers.items():
        kinds = {table.types.get(name) for table in source.tables if name in table.headers}
        types[header] = kinds.pop() if len(kinds) == 1 and name not in ("split", "subtask") else None
    return records, types
