"""Telling a column of classes from one of measurements, or of a label for each residue."""

import re
from collections.abc import Sequence
from itertools import chain, islice

from protassay.core.errors import excerpt
from protassay.formats.enzymes import EC_COLUMNS
from protassay.formats.rows import Row, Table
from protassay.tasks.label.cells import MAYBE_MISSING, NUMBER, label_column, split_items
from protassay.tasks.layout import SEQUENCE_ALIASES

_SAMPLE = 2000
_NEARLY_ALL = 0.9
_MIN_RESIDUES = 10
_MIN_ROWS_OF_INTEGERS = 100
_LIST_MARKS = re.compile(r"""[\s,;'"\[\]]+""")
_INTEGER = re.compile(r"[-+]?\d+")
_COMMA_PAIR = re.compile(r"\d+,\d+")
_TWO_LEVELS = re.compile(r"[1-7]\.[1-9]\d{0,2}")
_CENSORED = "<>=~\u2264\u2265 "


def why_no_classes(table: Table) -> str | None:
    # Every so many rows, because a table may be sorted by its labels.
    rows = table.rows[:: 1 + len(table.rows) // _SAMPLE]
    labelled = [(row, text) for row in rows if (text := _cell(row))]
    if not labelled or (column := label_column(labelled[0][0])) in (*EC_COLUMNS, "interpro_id"):
        return None
    first, example = labelled[0]
    found = f'{column} holds "{excerpt(example, 30)}" in row {first.number}'
    if _labels_each_residue(labelled[:100]):
        return (
            f"{found}: a label for each residue, not a class of the protein. The residue task takes 0 or 1 for each "
            "residue, and - for an unknown one, so mark one state with 1 and the others with 0"
        )
    if are_measurements([text for _, text in labelled]):
        return (
            f"{found}: these are measurements, not classes, so the table is for --task regression; "
            'if they are classes after all, write a word before each, as in "class 1.5"'
        )
    return None


def _cell(row: Row) -> str:
    cell = row.cells.get(label_column(row))
    if isinstance(cell, dict | bytes):
        return ""
    text = row.text(label_column(row), join="; ")
    return "" if text in MAYBE_MISSING else text


def _labels_each_residue(labelled: Sequence[tuple[Row, str]]) -> bool:
    lengths = []
    for row, text in labelled:
        sequence = next((row.cells[name] for name in ("sequence", *SEQUENCE_ALIASES) if row.cells.get(name)), "")
        length = sum(map(str.isalpha, str(sequence)))
        sizes = len(text), len(_LIST_MARKS.split(text.strip("[]'\" ")))
        if length >= _MIN_RESIDUES and length in sizes:
            lengths.append(length)
        # With no sequence to count, only its form shows it: a long word of few letters.
        elif not length and len(text) >= 5 * _MIN_RESIDUES and len(set(text)) <= _MIN_RESIDUES:
            lengths.append(len(text))
    # Peptides of one length may be as long as their classes' names.
    is_no_accident = len(set(lengths)) > 1 or max(lengths, default=0) >= 3 * _MIN_RESIDUES
    return is_no_accident and 2 * len(lengths) > len(labelled)


def are_measurements(cells: Sequence[str]) -> bool:
    """Whole numbers are class ids, unless hardly any is used twice.

    >>> are_measurements(["41.37", "44", "47,6"]), are_measurements(["51", "128", "3,7"])
    (True, False)
    """
    items = split_items(chain.from_iterable(_listed(cell) for cell in islice(cells, _SAMPLE)))
    numbers = [bare for item in items if NUMBER.fullmatch(bare := item.lstrip(_CENSORED))]
    if not numbers or len(numbers) < _NEARLY_ALL * len(items):
        return False
    fractions = [number for number in numbers if not (_INTEGER.fullmatch(number) or _COMMA_PAIR.fullmatch(number))]
    if fractions:
        # The first two levels of EC or CATH, such as 3.40, look like fractions too, but they recur.
        return not (all(map(_TWO_LEVELS.fullmatch, numbers)) and 2 * len(numbers) >= 3 * len(set(numbers)))
    parts = [part for number in numbers for part in number.split(",")]
    if _NEARLY_ALL * len(numbers) <= len(parts) - len(numbers):
        # A comma in nearly every cell is a decimal comma, unless what stands after it also stands before it.
        before, after = ({number.split(",")[side] for number in numbers} for side in (0, -1))
        return len(after - before) > max(2, len(after) / 2)
    distinct = set(parts)
    if sum(part.startswith("-") for part in distinct) > 1 and len(distinct) > _MIN_RESIDUES:
        return True
    return len(parts) >= _MIN_ROWS_OF_INTEGERS and len(distinct) > _NEARLY_ALL * len(parts)


def _listed(cell: str) -> list[str]:
    return _LIST_MARKS.split(cell) if cell.startswith("[") and cell.endswith("]") else [cell]
