"""A data set's proteins, numbered, with the ids and row numbers that a file of vectors may know them by."""

from collections.abc import Iterable, Sequence
from typing import Any

from protassay.core.example import Annotated, AnyExample
from protassay.datasets.dataset import Dataset, annotated
from protassay.embeddings.from_file import Wanted
from protassay.embeddings.given import TableProtein
from protassay.formats.rows import Row
from protassay.retrieval.kb.embedding import stored_proteins
from protassay.retrieval.kb.knowledge_base import KnowledgeBase


class TableProteins:
    """Holds the examples' proteins, and those of the labelled training rows, in every fold."""

    def __init__(self, dataset: Dataset, examples: Sequence[AnyExample]) -> None:
        self._dataset = dataset
        tables = [table for source in dataset.sources for table in source.tables]
        self.rows = len(tables[0].rows) if len(tables) == 1 else None
        """Nobody could tell in what order several tables' rows stand."""
        self._places = {id(row): place for place, row in enumerate(tables[0].rows)}
        self._numbers: dict[TableProtein, int] = {}
        self._by_row: dict[int, tuple[int, ...]] = {}
        self._by_record: dict[int, tuple[int, ...]] = {}
        self._add((example, dataset.rows_by_id[example.id]) for example in examples)
        for part in dataset.folds.values() or [dataset]:
            self._add(zip(part.training, part.training_rows, strict=True))

    @property
    def proteins(self) -> list[TableProtein]:
        return list(self._numbers)

    def numbers(self, record: Annotated[Any]) -> tuple[int, ...]:
        """Return the places of its proteins among all."""
        return self._by_record[id(record)]

    def add_validation(self) -> list[Annotated[Any]]:
        """Add the labelled validation rows, unless they are evaluated or trained on, and return them."""
        dataset = self._dataset
        trained = set(map(id, dataset.training_rows))
        entries = [
            entry
            for source in dataset.sources
            for entry in source.entries
            if entry.split == "validation" != dataset.split and id(entry.row) not in trained
        ]
        records = annotated(dataset.task, entries)
        self._add(zip(records, (entry.row for entry in entries), strict=True))
        return [record for record in records if record.answer is not None]

    def _add(self, records: Iterable[tuple[Annotated[Any], Row]]) -> None:
        for record, row in records:
            if record.answer is None:
                continue
            if id(row) not in self._by_row:
                numbers = [self._numbers.setdefault(each, len(self._numbers)) for each in self._named(record, row)]
                self._by_row[id(row)] = tuple(numbers)
            self._by_record[id(record)] = self._by_row[id(row)]

    def _named(self, record: Annotated[Any], row: Row) -> list[TableProtein]:
        if record.members:
            return [TableProtein(each.sequence, (each.id,) if each.id else ()) for each in record.members]
        full = record.protein.id
        ids = dict.fromkeys([full, full.removeprefix(f"{record.subtask}/"), row.text("id") or full])
        return [TableProtein(record.protein.sequence, tuple(ids), self._places.get(id(row)))]


def embedded_proteins(dataset: Dataset, examples: Sequence[AnyExample], base: KnowledgeBase | None) -> Wanted:
    """Return what `--embedding` must have vectors for: the examples, and all that they are looked up in."""
    table = TableProteins(dataset, examples)
    if base is None:
        return table.proteins, table.rows
    asked = {number for example in examples for number in table.numbers(example)}
    proteins = table.proteins[: len(asked)]
    if not base.info.embedding:
        proteins += stored_proteins(base.records)[0]
    return proteins, table.rows
