"""What a split came to: its summary, and the rows with a new `split` column and all but the old marks as it was."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import chain, compress
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from pydantic import BaseModel, Field

from protassay.alignment.alphabet import Indices
from protassay.core.errors import InputError
from protassay.core.example import Annotated
from protassay.core.summary import Leakage, WithTable
from protassay.datasets.sources import Source
from protassay.datasets.split_marks import remarked
from protassay.datasets.splits.graph import Flags
from protassay.datasets.splits.partition import DROPPED, SPLIT_NAMES, TRAIN
from protassay.datasets.splits.plan import Request
from protassay.formats.fasta import FASTA_SUFFIXES, format_fasta
from protassay.formats.fasta_fields import named_fields
from protassay.formats.files import uncompressed_name, write_text
from protassay.formats.rows import Entry
from protassay.formats.table_output import Records, require_table_name, write_table
from protassay.tasks.registry import relatedness_of
from protassay.tasks.task import AnyTask

SEARCH_METHODS = ("graph", "purge", "paper")
Folds = Sequence[int | None] | None


class SplitFacts(BaseModel, frozen=True):
    rows: int
    median_length: float | None
    subtasks: dict[str, int]
    labels_seen_in_training: float | None
    """The share of this split's label uses whose label some training row has."""
    label_distance: float | None
    """Total variation distance between this split's label frequencies and training's: 0 alike, 1 disjoint."""
    strata_distance: float | None = None
    """The same for the values of `stratify`."""
    groups: int | None = None
    """How many values of `group` it holds."""


class SplitSummary(WithTable, frozen=True):
    """The outcome of a split, field for field as `--json` prints it."""

    version: str
    method: str
    max_identity: float
    seed: int
    rows: int
    splits: dict[str, SplitFacts]
    folds: list[SplitFacts] = Field(default_factory=list)
    """Each against all the others. With folds, `splits`, `before` and `after` have fold 0 as the test split."""
    compared_with: str
    """What `before` describes: the `given` split, or a `random` one of the same size."""
    before: Leakage
    after: Leakage
    notes: list[str]
    by: str = "sequence"

    @property
    def rule(self) -> str:
        if self.method not in SEARCH_METHODS:
            return self.method
        by_identity = f"{self.method} at {self.max_identity:.0%} identity"
        return f"{by_identity}, and by structure" if self.by == "structure" else by_identity


class Describer:
    def __init__(self, task: AnyTask, rows: Sequence[Annotated[Any]], request: Request) -> None:
        self._rows, self._request = rows, request
        has_labels = relatedness_of(task).compares_labels
        self._labels = [task.label_parts(row.answer) if has_labels and row.answer is not None else () for row in rows]

    def by_split(self, splits: Indices) -> dict[str, SplitFacts]:
        return {name: self._split(splits == split, splits == TRAIN) for split, name in enumerate(SPLIT_NAMES)}

    def folds(self, splits: Indices) -> list[SplitFacts]:
        order = self._request.splits if self._request.folds else []
        return [self._split(splits == split, ~np.isin(splits, [split, DROPPED])) for split in order]

    def _split(self, members: Flags, training: Flags) -> SplitFacts:
        def balance(values: Sequence[Collection[str]]) -> tuple[float, float] | tuple[None, None]:
            own, theirs = (Counter(chain.from_iterable(compress(values, each))) for each in (members, training))
            return _balance(own, theirs) if own and theirs else (None, None)

        rows, groups = list(compress(self._rows, members)), self._request.groups
        seen, distance = balance(self._labels)
        several = len({row.subtask for row in self._rows}) > 1
        return SplitFacts(
            rows=len(rows),
            median_length=median(len(row.protein.sequence) for row in rows) if rows else None,
            subtasks=dict(sorted(Counter(row.subtask for row in rows).items())) if several else {},
            labels_seen_in_training=seen,
            label_distance=distance,
            strata_distance=balance(self._request.strata or ())[1],
            groups=len(set(compress(groups, members)) - {""}) if groups else None,
        )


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


def write_with_splits(path: Path, source: Source, splits: Sequence[str], folds: Folds) -> None:
    if uncompressed_name(path).suffix.lower() in FASTA_SUFFIXES:
        cells = ((entry.row.as_read, added) for entry, added in _every_row(source, splits, folds))
        records = ((row["header"] or row["id"], added, row["sequence"], _label_line(row)) for row, added in cells)
        write_text(path, format_fasta(records))
    else:
        write_table(path, *with_splits(source, splits, folds))


def _label_line(cells: Mapping[str, Any]) -> str:
    """A label that is a field of the header is written with that."""
    return "" if "label" in named_fields(cells["header"]) else cells.get("label", "")


def _every_row(source: Source, splits: Sequence[str], folds: Folds) -> Iterator[tuple[Entry, dict[str, Any]]]:
    """Yield each row with the cells that it gains."""
    skipped = [Entry(row, "", None, "") for table in source.tables for row in table.skipped]
    columns = {"split": [*splits, *["dropped"] * len(skipped)]} | (
        {"fold": [*folds, *[None] * len(skipped)]} if folds else {}
    )
    for entry, *cells in zip([*source.entries, *skipped], *columns.values(), strict=True):
        yield entry, dict(zip(columns, cells, strict=True))


def with_splits(source: Source, splits: Sequence[str], folds: Folds) -> tuple[Records, dict[str, Any]]:
    """Return the rows, and their columns' types."""
    headers = {name: header for table in source.tables for name, header in table.headers.items()} | {"split": "split"}
    if folds:
        headers["fold"] = "fold"
    # Subtasks that were file names would be lost in one file.
    adds_subtask = len(source.tables) > 1 and len({entry.subtask for entry in source.entries}) > 1
    if adds_subtask:
        headers.setdefault("subtask", "subtask")
    # Marks in other columns, such as FLIP's set and validation, would contradict the new ones.
    marks = {(table.path, split): remarked(table, split) for table in source.tables for split in {*splits, "dropped"}}
    rewritten = {"split", "subtask"}.union(*marks.values())
    records = []
    for entry, added in _every_row(source, splits, folds):
        added = marks[entry.row.path, added["split"]] | added
        added |= {"subtask": entry.subtask} if adds_subtask else {}
        added |= source.task.layout.cells_from_path(entry.row)
        headers |= {name: name for name in added if name not in headers}
        records.append({headers[name]: value for name, value in (entry.row.as_read | added).items()})
    types = {}
    for name, header in headers.items():
        kinds = {table.types.get(name) for table in source.tables if name in table.headers}
        types[header] = kinds.pop() if len(kinds) == 1 and name not in rewritten else None
    return records, types | ({"fold": None} if folds else {})
