"""The labels of all a data set's rows, and the classes that they make."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import chain
from pathlib import Path

from protassay.core.errors import excerpt
from protassay.formats.enzymes import EC_COLUMNS
from protassay.formats.rows import Row
from protassay.tasks.label.cells import LabelSyntax, is_ec, label_column, split_at_commas, written_labels
from protassay.tasks.label.classes import Classes, class_key


class StatedLabels:
    def __init__(self, rows: Sequence[Row]) -> None:
        written = [(row.path, items) for row in rows if (items := written_labels(row))]
        self._is_table = bool(rows)
        has_ec_column = any(label_column(row) in EC_COLUMNS for row in rows)
        self.syntax = LabelSyntax(chain.from_iterable(items for _, items in written), has_enzymes=has_ec_column)
        self.rows = [(path, labels) for path, items in written if (labels := self.syntax.labels(items))]
        """The labels of each row that has any, with the row's file."""

    def add(self, labels: Iterable[str]) -> None:
        """Take in a reference that stands in no table."""
        self.rows.append((Path(), list(labels)))

    def of(self, row: Row) -> list[str]:
        labels = self._syntax_for(row).labels(written_labels(row))
        for label in labels if self.classes.names and self._is_mostly_ec else ():
            if label[0].isdecimal() and not is_ec(label):
                raise row.error(f'the label "{excerpt(label)}" is no EC number, as the others are')
        return self._separated(labels)

    def enzymes_of(self, row: Row) -> list[str]:
        return list(filter(is_ec, self.of(row))) if self._syntax_for(row).has_enzymes else []

    def _syntax_for(self, row: Row) -> LabelSyntax:
        if self._is_table:
            return self.syntax
        return LabelSyntax(written_labels(row), has_enzymes=label_column(row) in EC_COLUMNS)

    @cached_property
    def classes(self) -> Classes:
        """Names that look alike are different classes if one file has both, and else two files' spellings of one."""
        in_file: dict[Path, Counter[str]] = defaultdict(Counter)
        for path, labels in self.rows:
            in_file[path].update(self._separated(labels))
        uses = sum(in_file.values(), Counter[str]())
        spellings = (Counter(map(class_key, names)) for names in in_file.values())
        distinct = {key for counts in spellings for key, count in counts.items() if count > 1}
        commonest: dict[str, str] = {}
        for label in sorted(uses, key=lambda label: (-uses[label], label)):
            commonest.setdefault(class_key(label), label)
        names = [*commonest.values(), *(label for label in uses if class_key(label) in distinct)]
        return Classes(names, has_enzymes=self.syntax.has_enzymes if self._is_table else None)

    @cached_property
    def has_one_label(self) -> bool:
        return bool(self.rows) and all(len(set(self._separated(labels))) == 1 for _, labels in self.rows)

    @cached_property
    def _is_mostly_ec(self) -> bool:
        return self.syntax.has_enzymes and 2 * sum(is_ec(labels[0]) for _, labels in self.rows) > len(self.rows)

    @cached_property
    def _lone_names(self) -> set[str]:
        return {label.lower() for _, labels in self.rows for label in labels}

    def _separated(self, labels: list[str]) -> list[str]:
        if not self._is_table:
            return labels
        return [part for label in labels for part in split_at_commas(label, self._lone_names)]
