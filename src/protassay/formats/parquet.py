"""Parquet tables."""

from pathlib import Path
from typing import TYPE_CHECKING

from protassay.core.errors import InputError, excerpt
from protassay.core.limits import MAX_RESIDUES
from protassay.formats.files import check_expansion
from protassay.formats.rows import Row, Table, name_columns

if TYPE_CHECKING:
    import polars as pl

# More than for text, since a table with repeated values packs far better.
_ALWAYS_ALLOWED = 500_000_000


def parse_parquet(data: bytes, path: Path) -> Table:
    import polars as pl

    from protassay.formats.parquet_footer import declared_size

    declared, rows = declared_size(data)

    def check(unpacked: int) -> None:
        # Each row that differs from the others takes some room in the file, and its text is in the declared size.
        is_table = rows <= len(data) and unpacked <= min(rows * 2 * MAX_RESIDUES, 10 * declared)
        check_expansion(path, unpacked, len(data), _ALWAYS_ALLOWED, has_distinct_rows=lambda: is_table)

    check(declared)
    try:
        frame = pl.read_parquet(data)
        check(sum(map(_text_size, frame)))
        return frame_table(frame, path)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError, ValueError, OverflowError) as error:
        raise InputError(f"{path}: not a readable Parquet file: {excerpt(str(error), 120)}") from None


def frame_table(frame: "pl.DataFrame", path: Path) -> Table:
    names = name_columns(frame.columns, str(path))
    rows = [Row(path, at, dict(zip(names, cells, strict=True))) for at, cells in enumerate(frame.iter_rows(), 1)]
    return Table(path, list(names), rows, names, dict(zip(names, frame.dtypes, strict=True)))


def _text_size(column: "pl.Series") -> int:
    """Return the bytes of text in a column. One stored text may fill any number of cells, each of which gets a copy."""
    import polars as pl

    if isinstance(column.dtype, pl.List | pl.Array):
        return _text_size(column.explode())
    if isinstance(column.dtype, pl.Struct):
        return sum(map(_text_size, column.struct.unnest()))
    if isinstance(column.dtype, pl.Enum | pl.Categorical):
        counts = column.alias("text").drop_nulls().value_counts()
        return sum(len(text) * count for text, count in counts.iter_rows())
    if column.dtype in (pl.String, pl.Binary):
        return int(column.cast(pl.Binary).bin.size().cast(pl.Int64).sum())
    return 0
