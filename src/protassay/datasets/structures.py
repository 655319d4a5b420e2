"""Giving rows their structures: from a `3di` column, from SaProt's paired letters, or from a folder of files."""

from collections.abc import Sequence
from pathlib import Path

from protassay.core.errors import InputError
from protassay.core.example import Protein
from protassay.core.parallel import thread_pool
from protassay.formats.rows import Entry, Row
from protassay.formats.three_di import read_3di, split_paired
from protassay.tasks.layout import Layout

STRUCTURE_COLUMN = "3di"


def read_protein(layout: Layout, row: Row, name: str) -> Protein:
    sequence = layout.read_sequence(row)
    try:
        structure = read_3di(cell, sequence) if (cell := row.text(STRUCTURE_COLUMN)) else ""
    except ValueError as error:
        raise row.error(str(error)) from None
    written = row.cells.get(layout.sequence)
    if not structure and isinstance(written, str) and written != sequence and (paired := split_paired(written)):
        structure = paired[1] if paired[0] == sequence else ""
    return Protein(name, sequence, structure)


def add_structures(folder: Path, entries: Sequence[Entry], layout: Layout) -> None:
    """Put each file's 3Di in its row. A row with no file keeps what it has."""
    from protassay.formats.structure_folders import structures_in

    if layout.partner:
        raise InputError("--structures is for rows of one protein, and these have two")
    proteins = [Protein(entry.id, layout.read_sequence(entry.row)) for entry in entries]
    with thread_pool(None) as pool:
        structures = structures_in(folder, proteins, pool)
    if not any(structures):
        raise InputError(f"{folder}: no file is named for the id of a row, as {proteins[0].id}.pdb would be")
    for entry, structure in zip(entries, structures, strict=True):
        if structure:
            entry.row.put(STRUCTURE_COLUMN, structure)
