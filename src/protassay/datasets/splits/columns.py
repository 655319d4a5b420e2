"""The columns that `--stratify` and `--group` name, and the `fold` column that `--folds` writes."""

import math
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np

from protassay.core.errors import InputError, excerpt, listing
from protassay.core.example import Annotated
from protassay.core.text import composed
from protassay.datasets.sources import Source
from protassay.formats.rows import column_name
from protassay.tasks.task import AnyTask

_RANGES = 10


def strata_of(source: Source, task: AnyTask, rows: Sequence[Annotated[Any]], theirs: str) -> Sequence[Collection[str]]:
    """Return each row's classes: the labels of an answer, the items of a list, a measurement's decile, or the text."""
    column = _column(source, "stratify", theirs)
    cells = [entry.row.cells.get(column) for entry in source.entries]
    answers = [() if row.answer is None else task.label_parts(row.answer) for row in rows]
    layout = task.layout
    answer_columns = layout.never_shown.intersection(*(table.headers for table in source.tables)) - {*layout.telling}
    if answer_columns == {column} and any(len(parts) > 1 for parts in answers):
        return answers
    if any(isinstance(cell, list) for cell in cells):
        return [{str(item) for item in (cell if isinstance(cell, list) else [cell])} for cell in cells]
    texts = _texts(source, column)
    return [[text] for text in _deciles(texts) or texts]


def groups_in(source: Source, theirs: str) -> list[str]:
    """Return each row's group, which is empty for a row in none. Capitals make no difference."""
    return [text.casefold() for text in _texts(source, _column(source, "group", theirs))]


def strata_notes(strata: Sequence[Collection[str]], theirs: str, split_count: int) -> Iterator[str]:
    counts = Counter(name for names in strata for name in names)
    if rare := sum(count < split_count for count in counts.values()):
        yield f"{rare:,} of the {len(counts):,} values of {theirs} have too few rows to be on all {split_count} sides."


def protect_fold_column(source: Source) -> None:
    """A protein's fold is also its shape, and a column of those must not be overwritten."""
    for entry in source.entries:
        if (text := entry.row.text("fold", join=" ")) and not text.removesuffix(".0").isdecimal():
            raise entry.row.error(f'--folds would overwrite the column fold, which holds "{excerpt(text)}"; rename it')


def _column(source: Source, option: str, theirs: str) -> str:
    column = column_name(theirs)
    if column != "subtask" and column not in source.columns:
        there = listing(sorted(source.columns), 12)
        raise InputError(f"{source.tables[0].path}: --{option} {excerpt(theirs)} names no column; there are {there}")
    if not any(_texts(source, column)):
        raise InputError(f"{source.tables[0].path}: --{option} {excerpt(theirs)} names a column that is empty")
    return column


def _texts(source: Source, column: str) -> list[str]:
    if column == "subtask":
        return [entry.subtask for entry in source.entries]
    return [" ".join(composed(entry.row.text(column, join=" ")).split()) for entry in source.entries]


def _deciles(texts: Sequence[str]) -> list[str] | None:
    """Whole numbers name classes, unless most of them are different."""
    try:
        numbers = np.array([float(text) if text else math.nan for text in texts])
    except ValueError:
        return None
    given = numbers[np.isfinite(numbers)]
    distinct = len(np.unique(given))
    if distinct <= _RANGES or ((given == given.round()).all() and distinct < len(given) / 2):
        return None
    ranges = np.searchsorted(np.quantile(given, np.arange(1, _RANGES) / _RANGES), numbers)
    return [str(number) if finite else "" for number, finite in zip(ranges, np.isfinite(numbers), strict=True)]
