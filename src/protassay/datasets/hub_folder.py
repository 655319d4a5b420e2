"""A table as a data set for Hugging Face's Hub: a Parquet file for each split, and a card."""

import hashlib
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

import polars as pl

from protassay.core.errors import InputError
from protassay.datasets.sources import Source
from protassay.datasets.splits.output import with_splits
from protassay.formats.files import read_chunks, read_text, write_text
from protassay.formats.marks import read_mark
from protassay.formats.outputs import Outputs
from protassay.formats.rows import column_name
from protassay.formats.table_output import records_frame, write_frame

CARD = "README.md"
_SEAL = re.compile(r"<!-- protassay card 1 (\w{16}) -->\n\Z")
_LISTED_FILE = re.compile(r'^ +path: "(data/\w+\.parquet)"$', re.MULTILINE)
_ORDER = {"train": 0, "validation": 1, "test": 2}


def split_tables(source: Source, mapping: Mapping[str, str]) -> dict[str, pl.DataFrame]:
    """Return the rows that are used, by split. `mapping` renames columns, so that no reader needs `--column`."""
    has_splits = any(entry.split for entry in source.entries)
    splits = [entry.split or ("dropped" if has_splits else "test") for entry in source.entries]
    # One frame, so that every split has the same types, as `load_dataset` requires.
    table = records_frame(source.tables[0].path, *with_splits(source, splits, None))
    header = {column_name(name): name for name in table.columns}
    renamed = {column_name(ours): header[column_name(theirs)] for ours, theirs in mapping.items()}
    renamed.pop("split", None)
    replaced = {*renamed.values(), *(header[name] for name in renamed if name in header)} - {"split"}
    kept = (pl.col(name) for name in table.columns if name not in replaced)
    table = table.select(*(pl.col(theirs).alias(ours) for ours, theirs in renamed.items()), *kept)
    if not any(entry.row.text("id") for entry in source.entries):
        # Such rows go by their place in the file, which would change; replies to the table must still fit.
        ids = [entry.id for entry in source.entries]
        table = table.select(pl.Series("id", ids), pl.exclude("id", header.get("id", "id")))
    names = sorted(set(splits) - {"dropped"}, key=lambda name: (_ORDER.get(name, len(_ORDER)), name))
    return {name: table.filter(pl.col("split") == name) for name in names}


def data_file(split: str) -> str:
    return f"data/{split}.parquet"


class HubFolder:
    """The card ends in its own checksum and lists the files, so an export is known even after a trip through git."""

    def __init__(self, folder: Path, splits: Iterable[str], inputs: Iterable[object]) -> None:
        self._folder, card = folder, folder / CARD
        earlier = []
        if card.is_file() and card.stat().st_size:
            seal = _SEAL.search(text := read_text(card))
            if not seal or seal[1] != _checksum(text[: seal.start()]):
                raise InputError(f"{card} was edited, or is not from protassay; move it, or choose another --out")
            earlier = [card, *(folder / name for name in _LISTED_FILE.findall(text.partition("\n---\n")[0]))]
        # The Hub would publish it as part of the data set.
        for other in sorted(folder.glob("data/[!.]*")):
            if other not in earlier:
                raise InputError(f"{other} belongs to no protassay export; choose another --out")
        # Beside a marked card, a file with no mark took the place of ours.
        known = [path for path in earlier if path == card or (not read_mark(card) and _is_parquet(path))]
        paths = [card, *(folder / data_file(split) for split in splits), *earlier]
        self._outputs = Outputs("export", paths, inputs, known=known)

    def write(self, tables: Mapping[str, pl.DataFrame], card: str) -> list[str]:
        files = {data_file(split): table for split, table in tables.items()}
        with self._outputs:
            write_text(self._folder / CARD, f"{card}<!-- protassay card 1 {_checksum(card)} -->\n")
            for name, table in files.items():
                write_frame(self._folder / name, table)
        return [CARD, *files]


def _is_parquet(path: Path) -> bool:
    return path.is_file() and next(read_chunks(path), b"").startswith(b"PAR1")


def _checksum(card: str) -> str:
    return hashlib.sha256(card.encode()).hexdigest()[:16]
