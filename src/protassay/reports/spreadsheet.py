"""`examples.csv`: every example, for a spreadsheet."""

from pathlib import Path

import polars as pl

from protassay.formats.table_output import write_batches

# Excel holds 32,767 characters in a cell, and spills the rest into the next row as cells of their own.
_MAX_CELL_LENGTH = 30_000
_ROWS_AT_ONCE = 5000


def write_spreadsheet(path: Path, table: pl.DataFrame) -> None:
    flat = table.drop("question", "scored_reply", "scored_labels", "label_scores")
    flat = flat.with_columns(pl.col(pl.List(pl.String)).list.join(" | "))
    flat = flat.with_columns(pl.col(pl.String).str.head(_MAX_CELL_LENGTH))
    parts = (part.to_dicts() for part in flat.iter_slices(_ROWS_AT_ONCE))
    write_batches(path, parts, dict.fromkeys(flat.columns))
