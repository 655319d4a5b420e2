"""BLAST's tabular format (`-outfmt 6`)."""

import functools
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np

from protassay.alignment.index import Hits
from protassay.alignment.relation import evalue
from protassay.alignment.traceback import Alignment
from protassay.core.example import Protein
from protassay.formats.files import write_chunks
from protassay.formats.grids import as_inert_cell
from protassay.formats.table_output import is_plain_text_name, write_batches

_COLUMNS = {
    "qseqid": str,
    "sseqid": str,
    "pident": float,
    **dict.fromkeys(("length", "mismatch", "gapopen", "qstart", "qend", "sstart", "send"), int),
    "evalue": float,
    "bitscore": float,
}
_FIGURES = "\t".join(["%.3f", *["%d"] * 7, "%.2e", "%.1f"])
_Row = tuple[str, str, str]
"""The query, the target, and the other columns as text."""
_BREAKS = re.compile(r"[\t\r\n]")
_ROWS_AT_ONCE = 20_000


def write_hits(path: Path, found: Iterable[tuple[str, Hits]], targets: Sequence[Protein]) -> None:
    """Write each query's hits as BLAST does, or with a header if the name asks for a table."""
    rows = chain.from_iterable(_rows(query, hits, targets) for query, hits in found)
    batches = iter(lambda: list(islice(rows, _ROWS_AT_ONCE)), [])
    if is_plain_text_name(path):
        write_chunks(path, ("".join(map(_line, batch)) for batch in batches))
    else:
        write_batches(path, (list(map(_record, batch)) for batch in batches), _COLUMNS)


def _rows(query: str, hits: Hits, targets: Sequence[Protein]) -> Iterator[_Row]:
    found = Alignment._make(hits.alignments.T)
    counts = found.length, found.length - found.identical - found.gap_columns, found.gaps
    positions = found.query_start + 1, found.query_stop, found.target_start + 1, found.target_stop
    integers = np.stack(counts + positions, axis=1).tolist()
    columns = hits.rows.tolist(), hits.identity.tolist(), hits.alignments[:, 0].tolist(), hits.bits.tolist()
    for row, identity, score, bits, whole in zip(*columns, integers, strict=True):
        expected = evalue(score, hits.query_length, hits.database_residues)
        yield query, targets[row].id, _FIGURES % (100 * identity, *whole, expected, bits)


def _line(row: _Row) -> str:
    return f"{_name(row[0])}\t{_name(row[1])}\t{row[2]}\n"


@functools.lru_cache(maxsize=1 << 16)
def _name(name: str) -> str:
    return as_inert_cell(_BREAKS.sub(" ", name))


def _record(row: _Row) -> dict[str, Any]:
    cells = [*row[:2], *row[2].split("\t")]
    return {name: kind(cell) for (name, kind), cell in zip(_COLUMNS.items(), cells, strict=True)}
