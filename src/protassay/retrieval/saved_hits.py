"""Hits that a build keeps on disk as it finds them, since the search is its slowest step."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np
import polars as pl

from protassay.alignment.index import Hits
from protassay.alignment.traceback import Alignment
from protassay.formats.files import make_folder
from protassay.formats.table_output import write_frame


def save_hits(folder: Path, found: Mapping[int, Hits]) -> None:
    """`found` holds the hits of reference rows that are not saved yet."""
    make_folder(folder)
    columns = {
        "row": list(found),
        "rows": [hits.rows.tolist() for hits in found.values()],
        "alignments": [hits.alignments.ravel().tolist() for hits in found.values()],
        "target_lengths": [hits.target_lengths.tolist() for hits in found.values()],
        "rest": [[hits.query_length, hits.database_residues, int(hits.related)] for hits in found.values()],
    }
    types = dict.fromkeys(columns, pl.List(pl.Int64)) | {"row": pl.Int64()}
    write_frame(folder / f"{min(found)}.parquet", pl.DataFrame(columns, types))


def saved_hits(folder: Path) -> dict[int, Hits]:
    found = {}
    for path in folder.glob("[0-9]*.parquet"):
        # What cannot be read is searched again.
        with suppress(OSError, pl.exceptions.PolarsError):
            for row, rows, aligned, lengths, (length, residues, related) in pl.read_parquet(path, glob=False).rows():
                alignments = np.array(aligned, np.int32).reshape(-1, len(Alignment._fields))
                found[row] = Hits(
                    np.array(rows, np.int64), alignments, np.array(lengths, np.int32), length, residues, bool(related)
                )
    return found
