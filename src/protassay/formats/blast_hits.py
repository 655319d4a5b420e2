"""Another program's hits, in BLAST's 12 columns: `-outfmt 6`, `.m8`, or HHblits's `-blasttab`."""

import csv
import hashlib
import math
import re
from array import array
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from protassay.core.errors import InputError, excerpt
from protassay.formats.files import numbered_lines, uncompressed_name
from protassay.formats.grids import from_inert_cell
from protassay.formats.rows import column_name
from protassay.formats.tables import read_table

_EXPECTED = "BLAST's 12 columns, from the query and the target to the E-value and the bit score"
# The query, the target, the E-value and the bit score: where they stand, and what headers call them.
_PLACES = (0, 1, 10, 11)
_HEADERS = (
    {"qseqid", "qacc", "qaccver", "query", "query_id"},
    {"sseqid", "sacc", "saccver", "target", "target_id", "subject", "subject_id"},
    {"evalue", "e_value"},
    {"bitscore", "bit_score", "bits"},
)
# The alignment's length, and its first and last residues in the query and in the target.
_SPAN_PLACES = (3, 6, 7, 8, 9)
_SPAN_HEADERS = (
    {"length", "alnlen", "alignment_length"},
    {"qstart", "q_start"},
    {"qend", "q_end"},
    {"sstart", "tstart", "s_start", "t_start"},
    {"send", "tend", "s_end", "t_end"},
)
_TABLES = (".parquet", ".xlsx", ".json", ".jsonl", ".ndjson")
_GROUPED = re.compile(r"[1-9]\d{0,2}([.,])\d{3}")
_REMARKS = ("#", "Search has CONVERGED")
_Line = tuple[int, Sequence[str]]


@dataclass(frozen=True)
class HitTable:
    """A value for each hit, in the file's order."""

    names: list[str]
    queries: NDArray[np.int32]
    targets: NDArray[np.int32]
    """Both are positions in `names`."""
    evalues: NDArray[np.float64]
    bits: NDArray[np.float64]
    spans: NDArray[np.int32]
    """The alignment's length, then its first and last residues in the query and the target; zeros if not given."""
    self_hits: frozenset[int]
    """The names that hit their own name, with nothing to show that it is another sequence."""

    @cached_property
    def digest(self) -> str:
        digest = hashlib.sha256(repr((self.names, sorted(self.self_hits))).encode())
        for column in (self.queries, self.targets, self.evalues, self.bits, self.spans):
            digest.update(column.tobytes())
        return digest.hexdigest()


def read_hit_table(path: Path) -> HitTable:
    numbers: dict[str, int] = {}
    queries, targets, evalues, bits = array("i"), array("i"), array("d"), array("d")
    self_hits, spans = set(), array("i")
    lines = _table_lines(path) if uncompressed_name(path).suffix.lower() in _TABLES else _text_lines(path)
    first = next(lines, None)
    if first and (named := _places_in_header(first[1])):
        (query, target, evalue, score), width = named, max(named) + 1
        span = _SPAN_PLACES if named is _PLACES else _named_places(first[1], _SPAN_HEADERS)
    else:
        (query, target, evalue, score), width, span = _PLACES, _PLACES[-1] + 1, _SPAN_PLACES
        lines = chain([first] if first else [], lines)
    for number, cells in lines:
        if len(cells) < width:
            raise InputError(f"{path}, row {number}: has {len(cells)} columns; expected {_EXPECTED}")
        if not (cells[query].strip() and cells[target].strip()):
            raise InputError(f"{path}, row {number}: lacks the id of its query or its target")
        queries.append(numbers.setdefault(cells[query], len(numbers)))
        targets.append(numbers.setdefault(cells[target], len(numbers)))
        evalues.append(_number(cells[evalue], "E-value", 0, path, number))
        if (grouped := _GROUPED.fullmatch(cells[score])) and (grouped[1] == "," or "," in cells[2] + cells[evalue]):
            raise InputError(f'{path}, row {number}: the bit score is "{cells[score]}"; remove the mark for thousands')
        bits.append(_number(cells[score], "bit score", -math.inf, path, number))
        spans.extend(_span(cells, span))
        if queries[-1] == targets[-1] and not _shows_differences(cells, width):
            self_hits.add(queries[-1])
    names = [from_inert_cell(name.strip()) for name in numbers]
    columns = np.array(queries), np.array(targets), np.array(evalues), np.array(bits)
    return HitTable(names, *columns, np.array(spans).reshape(-1, len(_SPAN_PLACES)), frozenset(self_hits))


def _span(cells: Sequence[str], places: Sequence[int] | None) -> Sequence[int]:
    """Most tasks do without it, and a search by embeddings has none to give."""
    with suppress(ValueError, IndexError, OverflowError):
        if places:
            return array("i", [int(float(cells[place])) for place in places])
    return [0] * len(_SPAN_PLACES)


def _shows_differences(cells: Sequence[str], width: int) -> bool:
    """The third of the 12 columns is the identity, as a share or in percent."""
    return width > _PLACES[-1] and not re.fullmatch(r"\s*1(?:00)?(?:[.,]0*)?%?\s*", cells[2])


def _number(cell: str, name: str, minimum: float, path: Path, row: int) -> float:
    try:
        value = float(cell.replace(",", "."))
    except ValueError:
        value = math.nan
    if not (math.isfinite(value) and value >= minimum):
        raise InputError(f'{path}, row {row}: the {name} is "{excerpt(cell)}"; expected {_EXPECTED}')
    return value


def _named_places(cells: Sequence[str], headers: Sequence[set[str]]) -> Sequence[int] | None:
    names = [column_name(cell) for cell in cells]
    places = [[place for place, name in enumerate(names) if name in spellings] for spellings in headers]
    return [found[0] for found in places] if all(places) else None


def _places_in_header(cells: Sequence[str]) -> Sequence[int] | None:
    if places := _named_places(cells, _HEADERS):
        return places
    # A header in other words: the 12 columns then stand in their usual order.
    has_numbers = any(re.match(r"\s*[-+]?[\d.]", cell) for cell in cells[2:])
    return _PLACES if len(cells) > _PLACES[-1] and not has_numbers else None


def _text_lines(path: Path) -> Iterator[_Line]:
    lines = ((number, line) for number, line in numbered_lines(path) if _holds_cells(line))
    if (first := next(lines, None)) is None:
        return
    # Semicolons go with decimal commas.
    separator = next((mark for mark in "\t;," if first[1].count(mark) >= len(_HEADERS) - 1), None)
    for number, line in chain([first], lines):
        if separator and '"' in line:
            yield number, next(csv.reader([line], delimiter=separator))
        else:
            yield number, line.split(separator)


def _holds_cells(line: str) -> bool:
    return bool(line.strip(" \t,;")) and not line.startswith(_REMARKS)


def _table_lines(path: Path) -> Iterator[_Line]:
    table = read_table(path, set().union(*_HEADERS, *_SPAN_HEADERS))
    yield 1, [table.spelling(column) for column in table.columns]
    for row in table.rows:
        yield row.number, [row.text(column) for column in table.columns]
