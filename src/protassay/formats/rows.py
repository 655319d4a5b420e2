"""A table's rows, which know where they came from."""

import math
import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from protassay.core.errors import InputError, excerpt
from protassay.core.limits import MAX_LINE_BYTES
from protassay.core.text import encodable


@dataclass(slots=True)
class Row:
    path: Path
    number: int
    """From 1: the line in a text file, the row in a spreadsheet, the record in Parquet or a JSON array."""
    cells: dict[str, Any]
    as_read: dict[str, Any] = field(init=False)
    """The cells before any `put`, for commands that write the table again."""

    def __post_init__(self) -> None:
        self.as_read = self.cells

    def put(self, column: str, value: object) -> None:
        if self.cells is self.as_read:
            self.cells = dict(self.cells)
        self.cells[column] = value

    def error(self, cause: str) -> InputError:
        return InputError(f"{self.path}, row {self.number}: {cause}")

    def raw_text(self, column: str) -> str | None:
        """Return a cell as text, or None when it is null or absent."""
        value = self.cells.get(column)
        if isinstance(value, str):
            if len(value) > MAX_LINE_BYTES:
                raise self.error(f"{column} is longer than the limit of {MAX_LINE_BYTES // 10**6} MB")
            return encodable(value)
        if value is None or (isinstance(value, float) and math.isnan(value)):
            return None
        if isinstance(value, list | dict | bytes):
            raise self.error(f"{column} holds {excerpt(repr(value))}; expected text")
        # A column of whole numbers turns into floats in many tools.
        return str(int(value) if isinstance(value, float) and value.is_integer() else value)

    def text(self, column: str, *, join: str | None = None) -> str:
        """Return a cell's trimmed text, empty when absent. With `join`, the cell may be a list."""
        value = self.cells.get(column)
        # Nearly every cell is one of these two, and a large table has millions.
        if value is None:
            return ""
        if isinstance(value, str) and value.isascii() and "\r" not in value and len(value) <= MAX_LINE_BYTES:
            return value.strip()
        if join is not None and isinstance(value, list):
            return encodable(join.join([str(item) for item in value if item is not None]))
        return (self.raw_text(column) or "").strip().replace("\r\n", "\n")

    def required(self, column: str) -> str:
        if text := self.text(column):
            return text
        raise self.error(f"{column} is empty")


@dataclass
class Table:
    path: Path
    columns: list[str]
    rows: list[Row]
    headers: Mapping[str, str]
    """How the file spells each of its own columns."""
    types: Mapping[str, Any] = field(default_factory=dict)
    """Their types, if the file is Parquet."""
    is_fasta: bool = False
    skipped: list[Row] = field(default_factory=list)
    """FASTA records and dead UniProt entries, which hold no protein and are not among `rows`."""
    taken_from: dict[str, list[str]] = field(default_factory=dict)
    """For each column that was made from others, those others."""

    def __str__(self) -> str:
        return str(self.path)

    def add_column(self, name: str, cells: Iterable[object]) -> None:
        if name not in self.columns:
            self.columns.append(name)
        for row, cell in zip(self.rows, cells, strict=True):
            row.put(name, cell)

    def copy_column(self, source: str, name: str) -> None:
        self.refuse_twins([source])
        self.add_column(name, (row.cells.get(source) for row in self.rows))
        self.taken_from[name] = self.taken_from.get(source, [source])

    def column_of(self, theirs: str) -> str:
        """Return the column that the user means by a header, which need not exist."""
        return next((name for name, header in self.headers.items() if header == theirs.strip()), column_name(theirs))

    def refuse_twins(self, columns: Iterable[str]) -> None:
        """Stop if a header differs from one of these only in its capitals or signs."""
        for column in columns:
            if any(other.startswith(f"{column}#") for other in self.columns):
                raise InputError(f'{self.path}: two columns are named "{excerpt(column)}"; rename one')

    def spelling(self, column: str) -> str:
        return self.headers.get(column, column)


def column_name(header: object) -> str:
    """Return the form in which column names are compared.

    >>> column_name(" Function [CC]")
    'function_cc'
    """
    return re.sub(r"[\W_]+", "_", unicodedata.normalize("NFKC", str(header or "")).lower()).strip("_")


def name_columns(headers: Iterable[str], where: str) -> dict[str, str]:
    """Return each header under its column's name; one with no letter, such as pandas's index, gets a number.

    >>> name_columns(["", "Gram+", "Gram-"], "a table")
    {'#0': '', 'gram': 'Gram+', 'gram#2': 'Gram-'}
    """
    named: dict[str, str] = {}
    seen = set()
    for position, header in enumerate(headers):
        name = column_name(header)
        if name and header in seen:
            raise InputError(f'{where}: two columns are named "{excerpt(name)}"; rename one')
        seen.add(header)
        named[name if name and name not in named else f"{name}#{position}"] = header
    return named


def map_columns(table: Table, mapping: Mapping[str, str]) -> None:
    """All at once, so that two columns can change names."""
    pairs = [(column_name(name), table.column_of(theirs)) for name, theirs in mapping.items()]
    cells = {theirs: [row.cells.get(theirs) for row in table.rows] for _, theirs in pairs if theirs in table.columns}
    for name, theirs in pairs:
        if theirs in cells:
            table.add_column(name, cells[theirs])
            table.taken_from[name] = [theirs]


@dataclass(slots=True)
class Entry:
    """A row with its id, its split and its subtask."""

    row: Row
    id: str
    split: str | None
    subtask: str
    fingerprint: str = ""
    """Of its sequence, question and answer, if another row has its id."""
    name: str = ""
    """The id that an export gave it, which holds whichever rows stand beside it."""
