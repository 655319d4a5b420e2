"""The groups of examples that intervals resample: a model that knows one of a group tends to know the rest."""

from collections.abc import Hashable, Sequence
from typing import Any

import polars as pl

from protassay.alignment.searcher import Searcher
from protassay.core.errors import InputError, excerpt, listing
from protassay.core.example import Annotated, AnyExample
from protassay.core.summary import BY_COLUMN, BY_PARTNERS, BY_RELATIVES, BY_ROW, NO_SEQUENCES
from protassay.datasets.dataset import Dataset
from protassay.datasets.entries import fingerprint
from protassay.formats.cache import cached, content_digest
from protassay.formats.rows import column_name
from protassay.tasks.registry import relatedness_of

GROUP_COLUMNS = {"group": pl.String(), "group_overlap": pl.Float64(), "partner_group": pl.String()}


def choose_grouping(dataset: Dataset, group: str | None) -> str:
    """Return what `--group` comes to for this data, as a summary's `grouped_by` names it."""
    if group is None:
        if own := relatedness_of(dataset.task).grouping(dataset.tests):
            return own.name
        if dataset.task.layout.partner and all(_identities(test) != ["", ""] for test in dataset.tests):
            return BY_PARTNERS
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
    names = [example.id for example in examples]
    columns: dict[str, Sequence[object]] = {name: [None] * len(names) for name in GROUP_COLUMNS} | {"group": names}
    if grouping.startswith(BY_COLUMN):
        column = grouping.removeprefix(BY_COLUMN)
        cells = [dataset.rows_by_id[name].text(column, join=", ") or f"({name})" for name in names]
        columns["group"] = _named_by_first(cells, [cell.casefold() for cell in cells])
    elif grouping == BY_RELATIVES:
        labels = ["\n".join(sorted(dataset.task.label_parts(example.answer))) for example in examples]
        sequences = [example.protein.sequence for example in examples]
        families, columns["group_overlap"] = zip(*_families(sequences, labels, searcher), strict=True)
        columns["group"] = _named_by_first(names, families)
    elif grouping == BY_PARTNERS:
        groups = _partner_groups(examples, searcher)
        columns |= {"group": groups[::2], "partner_group": groups[1::2]}
    elif grouping not in (BY_ROW, NO_SEQUENCES) and (own := relatedness_of(dataset.task).grouping(dataset.tests)):
        of_test = dict(zip((test.protein.id for test in dataset.tests), own.groups, strict=True))
        columns["group"] = [of_test[name] for name in names]
    return pl.DataFrame(columns, GROUP_COLUMNS)


def _identities(row: Annotated[Any]) -> list[str]:
    return [protein.sequence or protein.id for protein in row.proteins]


def _partner_groups(examples: Sequence[AnyExample], searcher: Searcher) -> list[str]:
    """Return the groups of each example's two proteins in turn. Without sequences, each protein is a group."""
    proteins = [protein for example in examples for protein in example.proteins]
    names = [protein.id or fingerprint([protein.sequence])[:12] for protein in proteins]
    if not all(protein.sequence for protein in proteins):
        return names
    families = _families([protein.sequence for protein in proteins], [""] * len(proteins), searcher)
    return _named_by_first(names, [family for family, _ in families])


def _families(sequences: Sequence[str], labels: Sequence[str], searcher: Searcher) -> Sequence[tuple[int, float]]:
    def search() -> Sequence[tuple[int, float]]:
        from protassay.alignment.families import find_families

        return find_families(sequences, labels, searcher)

    return cached(f"groups/{content_digest([*sequences, *labels])}", search)


def _named_by_first(names: Sequence[str], groups: Sequence[Hashable]) -> list[str]:
    first: dict[Hashable, str] = {}
    for name, group in zip(names, groups, strict=True):
        first[group] = min(name, first.get(group, name))
    return [first[group] for group in groups]
