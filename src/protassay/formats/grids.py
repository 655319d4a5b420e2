"""Tables laid out as a grid of cells, such as delimited text."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence, Set
from itertools import chain, islice
from pathlib import Path

from protassay.core.errors import InputError
from protassay.core.limits import MAX_LINE_BYTES
from protassay.core.text import printable
from protassay.formats.files import split_lines
from protassay.formats.rows import Row, Table, column_name, name_columns

_NumberedCells = tuple[int, Sequence[str]]
_DELIMITERS = ",\t;|"
_HEADER_SEARCH_ROWS = 30
_HEADERLESS_PAIR = re.compile(r"[A-Z]{15,}\t[^\t]+")
_LIKE_A_FORMULA = re.compile(r"'*\s*(?:[=@]|[+-](?!(?:[\d.]+(?:[eE][+-]?\d+)?)?\Z| IPR\d{6}: [^|]*\Z))")
# A list item or an aligned sequence has words, and no text, link or call with which a formula could do harm.
_WORDS = re.compile(
    r"[+-]++ *+(?![\w.]+ +\( *(?:[\d)]|\$?[A-Za-z]{1,3}\$?\d|[\w.]+ *\())(?=.*[A-Za-z]{3})[^|!\"=&]*\Z", re.DOTALL
)
_CALL = re.compile(r"[+\-*/^,;(<>] *[A-Za-z][\w.]{2,}\((?![A-Z]\)|\d?[+-]\))|[+*/^] *[A-Za-z][\w.]{2,} +\(")
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")
PAIR_COLUMNS = ("sequence", "description")


def parse_delimited(text: str, path: Path, expected: Set[str]) -> Table:
    head = split_lines(text[:1_000_000])[:_HEADER_SEARCH_ROWS]
    if "\0" in head[0]:
        raise InputError(f"{path}: not a table; expected Parquet, JSON, JSON Lines, CSV, TSV or xlsx")
    if _HEADERLESS_PAIR.fullmatch(head[0]):
        lines = enumerate((line.split("\t", 1) for line in split_lines(text)), 1)
        return grid_table(chain([(0, PAIR_COLUMNS)], lines), path, set(PAIR_COLUMNS))
    delimiter = max(_DELIMITERS, key=lambda mark: max(_header_likeness(line.split(mark), expected) for line in head))
    try:
        return grid_table(_records(text, path, delimiter, quoted=True), path, expected)
    except _QuotingError:
        if delimiter != "\t":
            raise
        # Most tools write TSV with no quoting, so a cell may begin with a quotation mark.
        return grid_table(_records(text, path, delimiter, quoted=False), path, expected)


def has_header(grid: Sequence[Sequence[str]], expected: Set[str]) -> bool:
    return any(_header_likeness(row, expected)[0] > 1 for row in grid[:_HEADER_SEARCH_ROWS])


class _QuotingError(InputError):
    pass


def _records(text: str, path: Path, delimiter: str, *, quoted: bool) -> Iterator[_NumberedCells]:
    csv.field_size_limit(MAX_LINE_BYTES)
    reader = csv.reader(
        io.StringIO(text, newline=""),
        delimiter=delimiter,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=True,
    )
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise _QuotingError(f"{path}, row {line}: {error}; check this row's quotation marks") from None


def _header_likeness(cells: Sequence[str], expected: Set[str]) -> tuple[int, bool]:
    names = [column_name(cell[:200]) for cell in cells]
    return len(expected & set(names)), sum(map(bool, names)) > 1


def grid_table(grid: Iterable[_NumberedCells], path: Path, expected: Set[str]) -> Table:
    filled = ((number, cells) for number, cells in grid if any(cell.strip() for cell in cells))
    head = list(islice(filled, _HEADER_SEARCH_ROWS))
    if not head:
        return Table(path, [], [], {})
    # Titles and comments may stand above the header.
    at = max(range(len(head)), key=lambda index: _header_likeness(head[index][1], expected))
    header_number, header = head[at]
    width = max(index + 1 for index, cell in enumerate(header) if cell.strip())
    headers = name_columns((cell.strip() for cell in header[:width]), f"{path}, row {header_number}")
    rows = []
    for number, cells in chain(head[at + 1 :], filled):
        row = Row(path, number, dict(zip(headers, map(from_inert_cell, cells), strict=False)))
        if len(cells) < width or any(cell.strip() for cell in cells[width:]):
            raise row.error(f"{len(cells)} cells under {width} columns; a delimiter is missing, or needs quoting")
        # Files joined with `cat` repeat their header.
        if cells != header:
            rows.append(row)
    return Table(path, list(headers), rows, headers)


def as_inert_cell(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run. Numbers and plain list items are left alone.

    Control characters are spelled out.

    >>> as_inert_cell("=1+1"), as_inert_cell("-1.5"), as_inert_cell("- SUM(A1)"), as_inert_cell("- Cyclin")
    ("'=1+1", '-1.5', "'- SUM(A1)", '- Cyclin')
    """
    text = _CONTROL.sub(lambda control: printable(control[0]), text)
    is_formula = _LIKE_A_FORMULA.match(text) and (not _WORDS.match(text) or _CALL.search(text))
    return f"'{text}" if is_formula else text


def from_inert_cell(text: str) -> str:
    return text[1:] if text.startswith("'") and _LIKE_A_FORMULA.match(text) else text
