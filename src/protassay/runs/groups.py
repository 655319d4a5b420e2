"""The groups of examples that intervals resample: a model that knows one of a group tends to know the rest."""

from collections.abc import Hashable, Sequence

from protassay.alignment.searcher import Searcher
from protassay.core.errors import InputError, excerpt, listing
from protassay.core.example import AnyExample
from protassay.core.summary import BY_COLUMN, BY_RELATIVES, BY_ROW, NO_SEQUENCES
from protassay.datasets.dataset import Dataset
from protassay.formats.cache import cached, content_digest
from protassay.formats.rows import column_name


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


def group_names(dataset: Dataset, examples: Sequence[AnyExample], grouping: str, searcher: Searcher) -> list[str]:
    """Name each example's group: by its cell, or by the first id among its relatives, or by its own id."""
    ids = [example.id for example in examples]
    if grouping.startswith(BY_COLUMN):
        column = grouping.removeprefix(BY_COLUMN)
        cells = [dataset.rows_by_id[name].text(column, join=", ") or f"({name})" for name in ids]
        return _named_by_first(cells, [cell.casefold() for cell in cells])
    if grouping != BY_RELATIVES:
        return ids
    sequences = [example.protein.sequence for example in examples]
    labels = ["\n".join(sorted(dataset.task.label_parts(example.answer))) for example in examples]

    def search() -> list[int]:
        from protassay.alignment.families import find_families

        return find_families(sequences, labels, searcher)

    return _named_by_first(ids, cached(f"groups/{content_digest([*sequences, *labels])}", search))


def _named_by_first(names: Sequence[str], groups: Sequence[Hashable]) -> list[str]:
    first: dict[Hashable, str] = {}
    for name, group in zip(names, groups, strict=True):
        first[group] = min(name, first.get(group, name))
    return [first[group] for group in groups]
