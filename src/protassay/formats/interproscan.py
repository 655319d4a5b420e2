"""InterProScan's TSV, whose rows have 11 to 15 cells."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from protassay.core.errors import InputError, excerpt
from protassay.core.ontology import GO_ID
from protassay.formats.files import numbered_lines
from protassay.formats.records import INTERPRO_ID

_LEAST_CELLS, _MOST_CELLS = 11, 15


class Match(NamedTuple):
    line: int
    protein: str
    length: int
    start: int
    stop: int
    """Both count from 1, and both are included."""
    entry: str
    name: str
    go: list[str]


def read_matches(path: Path) -> Iterator[Match]:
    """Yield the matches that give an InterPro entry or GO terms; PANTHER's may give terms with no entry."""
    has_begun = False
    for number, line in numbered_lines(path):
        cells = [cell.strip(' "\ufeff') for cell in line.split("\t")]
        if not line.strip() or line.startswith("#"):
            continue
        positions = [cells[at] for at in (2, 6, 7)] if len(cells) >= _LEAST_CELLS else [""]
        if not all(cell.isdecimal() and len(cell) < 10 for cell in positions):
            # People add a header.
            if not has_begun and len(cells) >= _LEAST_CELLS and not any(map(str.isdecimal, positions)):
                has_begun = True
                continue
            raise InputError(
                f'{path}, line {number}: "{excerpt(line)}" is not an InterProScan row; expected at least '
                f"{_LEAST_CELLS} cells between tabs, with the length in cell 3 and positions in cells 7 and 8"
            )
        has_begun = True
        entry, name, terms, _ = (cells + [""] * _MOST_CELLS)[_LEAST_CELLS:_MOST_CELLS]
        entry, go = entry if INTERPRO_ID.fullmatch(entry) else "", GO_ID.findall(terms)
        if entry or go:
            length, start, stop = map(int, positions)
            yield Match(number, cells[0], length, start, stop, entry, name, go)
