"""The one way in for tables. The content decides the format, whatever the file is called."""

import re
from collections.abc import Set
from pathlib import Path
from typing import Any

from protassay.core.errors import InputError
from protassay.formats.fasta import FASTA_SUFFIXES, parse_fasta
from protassay.formats.files import decode, read_bytes, split_lines, uncompressed_name
from protassay.formats.grids import parse_delimited
from protassay.formats.json_records import parse_json
from protassay.formats.kinds import FASTA, refuse_broken_download, refuse_other_kinds
from protassay.formats.parquet import frame_table, parse_parquet
from protassay.formats.rows import Row, Table, name_columns
from protassay.formats.workbooks import parse_workbook

TABLE_SUFFIXES = (".parquet", ".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".txt", ".xlsx", *FASTA_SUFFIXES)
_JSON_START = re.compile(r'\s*(\{|\[\s*["\[{\]])')


def read_table(path: Path, expected: Set[str]) -> Table:
    """Read a table. `expected` holds column names by which a header is told from a title above it."""
    return parse_table(read_bytes(path), path, expected)


def parse_table(data: bytes, path: Path, expected: Set[str]) -> Table:
    suffix = uncompressed_name(path).suffix.lower()
    if data.startswith(b"PAR1") or suffix == ".parquet":
        return parse_parquet(data, path)
    if data.startswith(b"PK\x03\x04") or suffix == ".xlsx":
        return parse_workbook(data, path, expected)
    text = decode(data, path)
    del data
    refuse_broken_download(text, path)
    head = "\n".join(split_lines(text[:50_000]))
    if FASTA.fits(head):
        return parse_fasta(text, path)
    refuse_other_kinds(head, path, "a table")
    if suffix in FASTA_SUFFIXES:
        return parse_fasta(text, path)
    if _JSON_START.match(text) or suffix in (".json", ".jsonl", ".ndjson"):
        return parse_json(text, path)
    return parse_delimited(text, path, expected)


def memory_table(frame: Any, name: Path) -> Table:
    """Return the rows of a pandas or polars DataFrame, or an Arrow table. `name` stands for it in messages."""
    if not hasattr(frame, "iloc"):
        import polars as pl

        return frame_table(frame.collect() if isinstance(frame, pl.LazyFrame) else pl.DataFrame(frame), name)
    if frame.ndim != 2:
        raise InputError(f"{name} is a pandas Series; expected a DataFrame, or for replies a dict")
    # Cell by cell, because pandas allows columns of mixed types, and Arrow does not.
    frame = frame.reset_index(level=[level for level in frame.index.names if level and level not in frame.columns])
    names = name_columns(map(str, frame.columns), str(name))
    records = frame.astype(object).where(frame.notna(), None).itertuples(index=False, name=None)
    rows = [Row(name, at, dict(zip(names, map(_plain, cells), strict=True))) for at, cells in enumerate(records, 1)]
    return Table(name, list(names), rows, names)


def _plain(cell: Any) -> Any:
    if hasattr(cell, "tolist"):
        return cell.tolist()
    return list(cell) if isinstance(cell, set | frozenset | tuple) else cell
