"""BLAST's tabular format (`-outfmt 6`)."""

import re
from collections.abc import Iterable, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

from protassay.formats.files import write_chunks
from protassay.formats.grids import as_inert_cell
from protassay.formats.table_output import is_plain_text_name, write_batches
from protassay.search.index import Hit
from protassay.search.relation import bit_score

_COLUMNS = {
    "qseqid": str,
    "sseqid": str,
    "pident": float,
    **dict.fromkeys(("length", "mismatch", "gapopen", "qstart", "qend", "sstart", "send"), int),
    "evalue": float,
    "bitscore": float,
}
_BREAKS = re.compile(r"[\t\r\n]")
_ROWS_AT_ONCE = 50_000


def write_hits(path: Path, queries: Iterable[Sequence[tuple[str, str, Hit]]]) -> None:
    """Write each query's (query id, target id, hit): as BLAST does, or with a header if the name asks for a table."""
    if is_plain_text_name(path):
        write_chunks(path, ("".join(_line(*found) for found in hits) for hits in queries))
        return
    records = (_record(*found) for found in chain.from_iterable(queries))
    write_batches(path, iter(lambda: list(islice(records, _ROWS_AT_ONCE)), []), _COLUMNS)


def _line(query: str, target: str, hit: Hit) -> str:
    return "\t".join([*(as_inert_cell(_BREAKS.sub(" ", name)) for name in (query, target)), *_figures(hit)]) + "\n"


def _record(query: str, target: str, hit: Hit) -> dict[str, Any]:
    cells = zip(_COLUMNS.items(), (query, target, *_figures(hit)), strict=True)
    return {name: kind(cell) for (name, kind), cell in cells}


def _figures(hit: Hit) -> list[str]:
    found = hit.alignment
    counts = found.length, found.length - found.identical - found.gap_columns, found.gaps
    positions = found.query_start + 1, found.query_stop, found.target_start + 1, found.target_stop
    scores = f"{hit.evalue:.2e}", f"{bit_score(found.score):.1f}"
    return [f"{100 * found.identity:.3f}", *map(str, counts + positions), *scores]
