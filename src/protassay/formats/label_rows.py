"""Predictions with no header: on each line an id, and then any number of labels, each perhaps with a number."""

import csv
import re
from collections.abc import Callable, Container, Mapping, Sequence
from itertools import chain, pairwise
from pathlib import Path
from typing import NamedTuple

from protassay.core.errors import InputError, excerpt
from protassay.core.limits import MAX_LINE_BYTES
from protassay.formats.files import numbered_lines
from protassay.formats.rows import Row, Table, column_name

_NUMBER = r"[-+]?(?:\d+(?:[.,]\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
_ONLY_A_NUMBER = re.compile(_NUMBER)
_WITH_NUMBER = re.compile(rf"(.{{0,500}}?[^ ]) ?([/|:=( ]) ?({_NUMBER})\)?")
_DELIMITER = re.compile(r"[\t,;]")
_LINES_TO_TELL_BY = 30


class RowLabels(dict[str, float]):
    """The labels on one row, with their scores. All the rows of one protein make one prediction."""

    def add(self, others: Mapping[str, float]) -> None:
        """A label keeps its highest score."""
        for label, score in others.items():
            self[label] = max(self.get(label, 0), score)

    def sort(self) -> None:
        for label in sorted(self):
            self[label] = self.pop(label)


class _Item(NamedTuple):
    label: str
    number: float | None = None
    mark: str = ""
    """What stands between the two."""


class LabelRowReader:
    def __init__(self, is_example: Callable[[str], bool], named_label: Callable[[str], str | None]) -> None:
        self._is_example, self._named_label = is_example, named_label

    def first_line(self, head: str, column_names: Container[str]) -> int | None:
        """Return the line on which the rows begin, or None if a header stands above them."""
        lines = [(number, line) for number, line in enumerate(head.split("\n"), 1) if line.strip(' \t,;"')]
        lines = lines[:_LINES_TO_TELL_BY]
        for at, (number, line) in enumerate(lines):
            cells = _cells(line, _delimiter(line))
            below = _cells(lines[at + 1][1], _delimiter(line)) if at + 1 < len(lines) else []
            if not cells or column_name(cells[0]) in column_names or line.lstrip().startswith(("{", "[", ">")):
                return None
            if self._is_row(cells, below):
                return number
            if _delimiter(line) != " " and len(cells) > 1 and not line.startswith("#"):
                return None
        return None

    def _is_row(self, cells: Sequence[str], below: Sequence[str]) -> bool:
        # pandas heads its columns 0, 1, 2.
        if list(cells) == [str(at) for at in range(len(cells))] and below[:1] != ["1"]:
            return False
        if self._is_example(cells[0]):
            return True
        # A matrix has labels in its header, and only numbers below.
        is_matrix = len(below) == len(cells) and all(map(_ONLY_A_NUMBER.fullmatch, below[1:]))
        only_numbers = all(map(_ONLY_A_NUMBER.fullmatch, cells[1:]))
        return bool(cells[0]) and not (is_matrix or only_numbers) and self._share_of_labels([cells]) == 1

    def _share_of_labels(self, rows: Sequence[Sequence[str]]) -> float:
        items = [item for cells in rows for item in self._items(cells[1:])]
        return sum(bool(self._named_label(item.label)) for item in items) / max(len(items), 1)

    def read(self, path: Path, first_line: int, notes: list[str]) -> Table:
        lines = [(number, line) for number, line in numbered_lines(path) if number >= first_line and line[:1] != "#"]
        delimiter = next((mark for _, line in lines if (mark := _delimiter(line)) != " "), " ")
        grid = [(number, cells) for number, line in lines if (cells := _cells(line, delimiter))]
        if self._share_of_labels([cells for _, cells in grid[: 10 * _LINES_TO_TELL_BY]]) >= 0.5:
            rows, taken = self._with_labels(path, grid)
        elif wide := next(((number, cells) for number, cells in grid if len(cells) > 2), None):
            raise InputError(
                f"{path}, line {wide[0]}: there is no header, and what follows {excerpt(wide[1][0])} is no list of "
                "labels; add a first line that names the columns"
            )
        else:
            rows = [Row(path, number, {"id": cells[0], "reply": "".join(cells[1:])}) for number, cells in grid]
            taken = "the second as the reply"
        notes.append(f"{path.name} has no header: took the first column as the id, and {taken}.")
        return Table(path, ["id", "reply"], rows, {})

    def _with_labels(self, path: Path, grid: Sequence[tuple[int, list[str]]]) -> tuple[list[Row], str]:
        listed = [(Row(path, number, {"id": cells[0]}), self._items(cells[1:])) for number, cells in grid]
        are_scores = _are_confidences(listed)
        for row, items in listed:
            labels = RowLabels()
            for label, number, _ in items:
                labels.add({label: number if are_scores and number is not None else 1})
            row.cells.update(reply=labels, rank=items[0].number if items and not are_scores else None)
        taken = "the rest as labels"
        if any(item.number is not None for _, items in listed for item in items):
            taken += " with scores" if are_scores else ", all named, since their numbers are distances and no scores"
        return [row for row, _ in listed], taken

    def _items(self, cells: Sequence[str]) -> list[_Item]:
        items: list[_Item] = []
        for cell in chain.from_iterable(map(self._parts, filter(None, cells))):
            label = self._named_label(cell)
            if _ONLY_A_NUMBER.fullmatch(cell):
                # Where classes are numbered, a number may be the next label.
                is_label = label == cell and (not items or items[-1].label.isdecimal())
                if items and items[-1].number is None and not is_label:
                    items[-1] = items[-1]._replace(number=_value(cell))
                    continue
            both = None if label else _WITH_NUMBER.fullmatch(cell)
            # In a label that the data lacks, such as GO:0016301 or Type 3, a whole number is part of the name.
            if both and (self._named_label(both[1]) or not both[3].isdecimal()):
                items.append(_Item(self._named_label(both[1]) or both[1], _value(both[3]), both[2]))
            else:
                items.append(_Item(label or cell))
        return items

    def _parts(self, cell: str) -> list[str]:
        """One cell may list several labels."""
        parts = [part.strip() for part in _DELIMITER.split(cell)]
        is_list = len(parts) > 1 and not (self._named_label(cell) or _ONLY_A_NUMBER.fullmatch(cell))
        return parts if is_list and all(map(self._named_label, parts)) else [cell]


def _are_confidences(listed: Sequence[tuple[Row, list[_Item]]]) -> bool:
    """A tool lists its best label first, so distances rise along a row and confidences fall.

    CLEAN writes only the labels that it chose, each with a slash and its distance, which may be under 1.
    """
    numbers = [[item.number for item in items if item.number is not None] for _, items in listed]
    steps = [after - before for row in numbers for before, after in pairwise(row)]
    falls, rises = any(step < 0 for step in steps), any(step > 0 for step in steps)
    has_slashes = any(item.mark == "/" for _, items in listed for item in items)
    outside = [(row, item.number) for row, items in listed for item in items if not 0 <= (item.number or 0) <= 1]
    if not falls and (has_slashes or (rises and outside)):
        return False
    if outside:
        row, number = outside[0]
        raise row.error(f"a label has the number {number:g}; expected a score from 0 to 1, or distances that rise")
    return True


def _delimiter(line: str) -> str:
    return found[0] if (found := _DELIMITER.search(line)) else " "


def _cells(line: str, delimiter: str) -> list[str]:
    """A spreadsheet pads short rows with empty cells."""
    csv.field_size_limit(MAX_LINE_BYTES)
    reader = csv.reader([line.lstrip("\ufeff").replace("\0", "")], delimiter=delimiter, skipinitialspace=True)
    cells = [cell.strip() for cell in next(reader, [])]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _value(text: str) -> float:
    return float(text.replace(",", "."))
