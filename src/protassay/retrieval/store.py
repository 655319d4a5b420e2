"""A knowledge base's folder.

`kb.json` names the one data folder that counts. A build fills a new data folder and then replaces `kb.json`, so the
old base stays whole until the new one is. An old data folder that is still being read goes at the next build.
"""

import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from pydantic import BaseModel, Field

from protassay.core.errors import InputError, excerpt
from protassay.formats.files import replacing
from protassay.formats.records import Record
from protassay.formats.stored import held_folder, keep_for, read_stored, remove_unless_read, write_stored
from protassay.formats.table_output import write_table

KB_FORMAT = 2
SAMPLE_FOLDER = "sample"
"""In a data folder, until the build is whole."""
_DATA_FOLDER = r"data-[0-9a-f]{16}"
_OWN_NAME = re.compile(rf"{_DATA_FOLDER}|\..*")
_TEXT_COLUMNS = [field.name for field in fields(Record) if field.type is str]
_LIST_COLUMNS = ("go", "interpro", "interpro_names", "ec", "entities")


class EmbeddingModel(BaseModel, frozen=True):
    name: str
    fingerprint: str


class KbInfo(BaseModel, frozen=True):
    """A knowledge base, field for field as in its `kb.json`."""

    format: int
    version: str
    data: str = Field(pattern=f"^{_DATA_FOLDER}$")
    proteins: int
    annotated: int
    with_go: int
    with_interpro: int
    with_description: int
    with_ec: int = 0
    ontology: str
    embedding: EmbeddingModel | None
    engine: str
    seed: int
    sources: list[str]


def read_info(folder: Path) -> KbInfo:
    if not (folder / "kb.json").exists():
        raise InputError(f"{folder}: holds no finished knowledge base; make one with `protassay kb build`")
    return read_stored(folder / "kb.json", KbInfo, KB_FORMAT, "a protassay knowledge base")


def open_for(reader: object, folder: Path) -> KbInfo:
    """Return what a base holds now, and keep those files for the reader even if the base is added to meanwhile."""
    while True:
        info = read_info(folder)
        keep_for(reader, folder / info.data)
        if read_info(folder) == info:
            return info


@contextmanager
def claim_store(folder: Path) -> Iterator[None]:
    if (folder / "kb.json").exists():
        read_info(folder)
    elif folder.is_dir() and not all(_OWN_NAME.fullmatch(path.name) for path in folder.iterdir()):
        raise InputError(f"{folder} is neither empty nor a knowledge base; choose another --out")
    with held_folder(folder):
        yield


def commit(folder: Path, info: KbInfo) -> None:
    write_stored(folder / "kb.json", info)
    for path in folder.iterdir():
        if path.name != info.data and re.fullmatch(_DATA_FOLDER, path.name):
            remove_unless_read(path)
    for left_by_a_kill in (folder / info.data).glob(".partial-*"):
        left_by_a_kill.unlink()
    shutil.rmtree(folder / info.data / SAMPLE_FOLDER, ignore_errors=True)


def write_records(path: Path, records: Sequence[Record], entities: Sequence[Sequence[str]]) -> None:
    rows = [
        {name: getattr(record, name) for name in _TEXT_COLUMNS}
        | dict(
            zip(
                _LIST_COLUMNS,
                (sorted(record.go), list(record.interpro), list(record.interpro.values()), sorted(record.ec), named),
                strict=True,
            )
        )
        for record, named in zip(records, entities, strict=True)
    ]
    write_table(path, rows, dict.fromkeys(_TEXT_COLUMNS, str) | dict.fromkeys(_LIST_COLUMNS, pl.List(pl.String)))


def read_records(path: Path) -> tuple[list[Record], list[list[str]]]:
    with reading_stored(path):
        table = pl.read_parquet(path, glob=False)
        if "ec" not in table:  # Format 1.
            table = table.with_columns(ec=pl.lit([], pl.List(pl.String)))
        if "gene" not in table:
            table = table.with_columns(gene=pl.lit(""))
        table = table.select(*_TEXT_COLUMNS, *_LIST_COLUMNS)
    records = [
        Record(
            **dict(zip(_TEXT_COLUMNS, texts, strict=True)),
            go=frozenset(go),
            interpro=dict(zip(entries, names, strict=True)),
            ec=frozenset(numbers),
        )
        for *texts, go, entries, names, numbers in table.drop("entities").iter_rows()
    ]
    return records, table["entities"].to_list()


def write_array(path: Path, array: NDArray[Any]) -> None:
    with replacing(path) as temporary, temporary.open("wb") as file:
        np.save(file, array, allow_pickle=False)


def map_array(path: Path) -> NDArray[Any]:
    with reading_stored(path):
        # Copy-on-write, because numba would compile every loop again for read-only arrays.
        return np.asarray(np.load(path, mmap_mode="c", allow_pickle=False))


@contextmanager
def reading_stored(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, EOFError, RuntimeError, pl.exceptions.PolarsError) as error:
        raise InputError(f"{path}: is missing or damaged ({excerpt(str(error))}); build the base again") from None
