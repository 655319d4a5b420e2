"""CAID's layout for predictions: a FASTA header, and then a line for each residue with its score."""

import re
from pathlib import Path

from protassay.core.errors import InputError, excerpt
from protassay.formats.files import numbered_lines
from protassay.formats.rows import Row, Table

_START = re.compile(r'^"?>.*\n(?:[\s,;]*\n)?[ "]*\d+[\s,;"]+[A-Za-z][\s,;"]+[-\d.]', re.MULTILINE)
_HEADER = re.compile(r">\s*([^\s,;]+)")
_BETWEEN_CELLS = re.compile(r" *[\t;] *| +")


def is_caid_file(head: str) -> bool:
    return bool(_START.search(head))


def read_caid(path: Path) -> Table:
    """Return a row for each protein: its `id`, its scores as the `reply`, and its letters as `residues`.

    A fourth column holds the method's own 0 or 1, which stands in for a missing score.
    """
    rows: list[Row] = []
    for number, written in numbered_lines(path):
        line = written.replace('"', "").lstrip("\ufeff").strip(" \t,;")
        if header := _HEADER.match(line):
            rows.append(Row(path, number, {"id": header[1], "reply": [], "residues": []}))
        elif rows and line and not line.startswith("#"):
            scores, letters = rows[-1].cells["reply"], rows[-1].cells["residues"]
            letter, score = _residue(line, len(scores) + 1, f"{path}, line {number}")
            letters.append(letter)
            scores.append(score)
    for row in rows:
        row.cells["reply"] = row.cells["reply"] or None
        row.cells["residues"] = "".join(row.cells["residues"])
    return Table(path, ["id", "reply", "residues"], rows, {})


def _residue(line: str, expected: int, where: str) -> tuple[str, float]:
    cells = line.replace(" ", "").split(",") if line.lstrip("0123456789")[:1] == "," else _BETWEEN_CELLS.split(line)
    if len(cells) < 3 or not cells[0].isdecimal() or len(cells[1]) != 1:
        raise InputError(f'{where}: holds "{excerpt(line)}"; expected a position, its residue and its score')
    if cells[0].lstrip("0") != str(expected):
        raise InputError(f"{where}: the position is {excerpt(cells[0])}; expected {expected}, as residues count from 1")
    written = next(filter(None, cells[2:]))
    try:
        score = float(written.replace(",", "."))
    except ValueError:
        score = -1
    if not 0 <= score <= 1:
        raise InputError(f'{where}: the score is "{excerpt(written)}"; expected a number from 0 to 1')
    return cells[1].upper(), score
