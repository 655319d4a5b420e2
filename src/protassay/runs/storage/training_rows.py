"""Telling whether two runs had the same training rows."""

import hashlib
import json
from collections.abc import Iterator, Set
from typing import Any

import polars as pl

from protassay.core.errors import InputError
from protassay.core.example import Annotated
from protassay.datasets.dataset import Dataset
from protassay.datasets.structures import read_protein
from protassay.formats.rows import Row
from protassay.runs.run import Run
from protassay.tasks.task import AnyTask

# Two releases or two search engines disagree on the odd remote relative.
_MAX_DISAGREEMENT = 0.03


def training_digest(run: Run) -> tuple[str | None, int]:
    """Return the digest and the number of the training rows and any knowledge base's; None if there are none.

    It is of their sequences and answers, whatever their ids, their order and the file's format.
    """
    lines = [line for holdout in run.holdouts for line in _training_lines(holdout.dataset, holdout.fold, run)]
    if run.options.kb:
        stored = {id(rows): rows for rows in run.holdouts[0].library.rows.values()}
        lines += (_line("kb", row) for rows in stored.values() for row in rows)
    return hashlib.sha256(b"".join(sorted(lines))).hexdigest() if lines else None, len(lines)


def _training_lines(dataset: Dataset, fold: str | None, run: Run) -> Iterator[bytes]:
    if run.options.baselines:
        return (_line(fold, row) for row in dataset.training)
    # Nothing else reads them, so their faults and notes must not show.
    return (_line(fold, _read_if_sound(dataset.task, row)) for row in dataset.training_rows)


def _read_if_sound(task: AnyTask, row: Row) -> Annotated[Any] | Row:
    try:
        return Annotated(
            read_protein(task.layout, row, ""), "", task.read_answer(row), members=task.layout.read_members(row)
        )
    except InputError:
        return row


def _line(place: str | None, row: Annotated[Any] | Row) -> bytes:
    content = row.cells if isinstance(row, Row) else [row.sequences, row.answer]
    return hashlib.sha256(_ENCODER.encode([place, content]).encode()).digest()


def _plain(value: object) -> object:
    if isinstance(value, Set):
        return sorted(value)
    return vars(value) if hasattr(value, "__dict__") else str(value)


_ENCODER = json.JSONEncoder(sort_keys=True, default=_plain)


def found_other_rows(first: pl.DataFrame, second: pl.DataFrame) -> bool:
    """Say whether two runs' closest rows show other training rows, for a run that was stored with no digest."""
    both = first.join(second, on="id", suffix="_2").drop_nulls(["related", "related_2"])
    same_hit = (pl.col("closest_id") == pl.col("closest_id_2")) & (
        pl.col("closest_identity") == pl.col("closest_identity_2")
    )
    other_label = pl.col("closest_label").ne_missing(pl.col("closest_label_2"))
    if len(both.filter(same_hit & other_label)):
        return True
    other_relative = (pl.col("related") != pl.col("related_2")) | (pl.col("related") & other_label)
    return len(both.filter(other_relative)) > _MAX_DISAGREEMENT * len(both)
