"""Writing tables, in the format that a file's name asks for."""

import csv
import io
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

from protassay.core.errors import InputError, excerpt
from protassay.formats.files import partial_prefix, replacing, uncompressed_name, write_bytes, write_chunks
from protassay.formats.grids import as_inert_cell

if TYPE_CHECKING:
    from polars import DataFrame

WRITABLE_SUFFIXES = (".parquet", ".jsonl", ".json", ".csv", ".tsv")
_TEXT_SUFFIXES = (".txt", ".tab", ".m8", ".b6", ".blast", ".out", ".cafa")
_ROWS_AT_ONCE = 10_000
Records = Sequence[Mapping[str, Any]]


def write_table(path: Path, records: Records, types: Mapping[str, Any]) -> None:
    """`types` names the columns in order, each with its Parquet type, or None to infer that."""
    if _suffix(path) == ".parquet":
        write_frame(path, records_frame(path, records, types))
    else:
        write_batches(path, [records], types)


def records_frame(path: Path, records: Records, types: Mapping[str, Any]) -> "DataFrame":
    return _frame(path, ([record.get(name) for record in records] for name in types), types)


def write_rows(path: Path, rows: Sequence[Sequence[Any]], types: Mapping[str, Any]) -> None:
    """Write rows that have a cell for each column, which takes far less memory than records."""
    if _suffix(path) == ".parquet":
        write_frame(path, _frame(path, ([row[at] for row in rows] for at in range(len(types))), types))
    else:
        parts = (rows[start : start + _ROWS_AT_ONCE] for start in range(0, len(rows), _ROWS_AT_ONCE))
        write_batches(path, ([dict(zip(types, row, strict=True)) for row in part] for part in parts), types)


def write_frame(path: Path, frame: "DataFrame", *, rows_in_a_group: int | None = None) -> None:
    """Write Parquet. A group of rows is encoded whole, which takes several times its memory."""
    content = io.BytesIO()
    frame.write_parquet(content, row_group_size=rows_in_a_group)
    write_bytes(path, content.getvalue())


def require_table_name(path: Path, *others: str) -> None:
    if _suffix(path) not in WRITABLE_SUFFIXES or (_suffix(path) == ".parquet" and path.suffix.lower() != ".parquet"):
        raise InputError(f"{path}: expected a name that ends in {', '.join([*WRITABLE_SUFFIXES, *others])}")


def require_text_name(path: Path, *, or_table: bool) -> None:
    """Refuse a name that promises a format other than the tab-separated text that it would get."""
    allowed = (*WRITABLE_SUFFIXES, *_TEXT_SUFFIXES) if or_table else (".tsv", *_TEXT_SUFFIXES)
    if _suffix(path) not in (*allowed, "") or (_suffix(path) == ".parquet" != path.suffix.lower()):
        raise InputError(f"{path}: expected a name that ends in {', '.join(allowed)}")


def is_plain_text_name(path: Path) -> bool:
    return _suffix(path) in (".tsv", "", *_TEXT_SUFFIXES)


def write_batches(path: Path, batches: Iterable[Records], types: Mapping[str, Any]) -> None:
    """Write a table while holding one batch of it. A name that says no format gets TSV."""
    if _suffix(path) == ".parquet":
        import polars as pl

        with (
            replacing(path) as temporary,
            TemporaryDirectory(dir=path.parent, prefix=partial_prefix(path.parent)) as folder,
        ):
            for number, records in enumerate(chain([[]], batches)):
                write_table(Path(folder, f"{number:09}.parquet"), records, types)
            try:
                pl.scan_parquet(sorted(Path(folder).iterdir()), glob=False).sink_parquet(temporary)
            except pl.exceptions.PolarsError as error:  # How polars reports a full disk.
                raise OSError(excerpt(str(error), 120)) from None
    elif _suffix(path) in (".json", ".jsonl"):
        write_chunks(path, _json(chain.from_iterable(batches), as_array=_suffix(path) == ".json"))
    else:
        header = [dict(zip(types, types, strict=True))]
        write_chunks(path, (_delimited(records, types, _suffix(path)) for records in chain([header], batches)))


def _suffix(path: Path) -> str:
    return uncompressed_name(path).suffix.lower()


def _json(records: Iterable[Mapping[str, Any]], *, as_array: bool) -> Iterator[str]:
    lines = (json.dumps(record, default=str) for record in records)
    if as_array:
        return chain(["["], (",\n"[not number :] + line for number, line in enumerate(lines)), ["\n]\n"])
    return (line + "\n" for line in lines)


def _delimited(records: Records, columns: Iterable[str], suffix: str) -> str:
    lines: list[str] = []
    # With CRLF as its line end, the writer quotes cells that hold either character.
    writer = csv.writer(SimpleNamespace(write=lines.append), delimiter="," if suffix == ".csv" else "\t")
    writer.writerows([_cell(record.get(column)) for column in columns] for record in records)
    return "".join(line.removesuffix("\r\n") + "\n" for line in lines)


def _cell(value: object) -> str:
    if isinstance(value, list | dict):
        return json.dumps(value, default=str)
    return "" if value is None else as_inert_cell(str(value))


def _frame(path: Path, cells: Iterable[list[Any]], types: Mapping[str, Any]) -> "DataFrame":
    import polars as pl

    columns = []
    for (name, kind), values in zip(types.items(), cells, strict=True):
        try:
            # polars would turn such a mix into text that cannot be read back.
            if len(kinds := set(map(type, values)) - {type(None)}) > 1 and kinds & {list, dict}:
                raise TypeError("it mixes lists, objects and plain values")
            columns.append(pl.Series(name, values, kind, strict=False))
        except (pl.exceptions.PolarsError, TypeError, ValueError, OverflowError) as error:
            raise InputError(
                f"{path}: Parquet cannot hold the column {name} ({excerpt(str(error))}); write .jsonl instead"
            ) from None
    return pl.DataFrame(columns)
