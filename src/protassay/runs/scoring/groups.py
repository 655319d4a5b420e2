"""The groups of examples that intervals resample: a model that knows one of a group tends to know the rest."""

from collections.abc import Hashable, Sequence

import polars as pl

from protassay.alignment.searcher import Searcher
from protassay.core.errors import InputError, excerpt, listing
from protassay.core.example import AnyExample
from protassay.core.summary import BY_COLUMN, BY_RELATIVES, BY_ROW, NO_SEQUENCES
from protassay.datasets.dataset import Dataset
from protassay.formats.cache import cached, content_digest
from protassay.formats.rows import column_name

GROUP_COLUMNS = {"group": pl.String(), "group_overlap": pl.Float64()}


def choose_grouping(dataset: Dataset, group: str | None) -> str:
    """Return what `--group` comes to for this data, as a summary's `grouped_by` names it."""
    if group is None:
        return BY_RELATIVES if all(test.protein.sequence for test in dataset.tests) else NO_SEQUENCES
    if (column := column_name(group)) == BY_ROW:
        return BY_ROW
    if column not in (columns := dataset.sources[0].columns):
        raise InputError(f'--group is "{excerpt(group)}"; expected none, or a column: {listing(sorted(columns), 12)}')
    if not any(row.text(column, join=", ") for row in dataset.rows_by_id.values()):
        raise InputError(f"{dataset.options.data}: --group names {column}, which is empty for every example")
    return BY_COLUMN + column


def group_examples(dataset: Dataset, examples: Sequence[AnyExample], grouping: str, searcher: Searcher) -> pl.DataFrame:
    """Return each example's `GROUP_COLUMNS`. A group is named by its cell, or by the first id in it."""
    names, overlaps = [example.id for example in examples], None
    if grouping.startswith(BY_COLUMN):
        column = grouping.removeprefix(BY_COLUMN)
        cells = [dataset.rows_by_id[name].text(column, join=", ") or f"({name})" for name in names]
        names = _named_by_first(cells, [cell.casefold() for cell in cells])
    elif grouping == BY_RELATIVES:
        families, overlaps = zip(*_families(dataset, examples, searcher), strict=True)
        names = _named_by_first(names, families)
    return pl.DataFrame([names, overlaps or [None] * len(names)], GROUP_COLUMNS, orient="col")


def _families(dataset: Dataset, examples: Sequence[AnyExample], searcher: Searcher) -> Sequence[tuple[int, float]]:
    sequences = [example.protein.sequence for example in examples]
    labels = ["\n".join(sorted(dataset.task.label_parts(example.answer))) for example in examples]

    def search() -> Sequence[tuple[int, float]]:
        from protassay.alignment.families import find_families

        return find_families(sequences, labels, searcher)

    return cached(f"groups/{content_digest([*sequences, *labels])}", search)


def _named_by_first(names: Sequence[str], groups: Sequence[Hashable]) -> list[str]:
    first: dict[Hashable, str] = {}
    for name, group in zip(names, groups, strict=True):
        first[group] = min(name, first.get(group, name))
    return [first[group] for group in groups]
