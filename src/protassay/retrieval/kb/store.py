"""A knowledge base's folder.

`kb.json` names the one data folder that counts. A build fills a new data folder and then replaces `kb.json`, so the
old base stays whole until the new one is. An old data folder that is still being read goes at the next build.
"""

import hashlib
import json
import re
import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from pydantic import BaseModel, Field

from protassay.core.errors import InputError, excerpt, listing
from protassay.formats.files import replacing
from protassay.formats.outputs import refuse_inputs
from protassay.formats.records import Record
from protassay.formats.stored import held_folder, keep_for, read_stored, remove_unless_read, write_stored
from protassay.formats.table_output import write_table

KB_FORMAT = 4
_FIRST_WITH_CHECKSUMS = 3
# Unfinished builds of earlier releases have it.
_SAMPLE_FOLDER = "sample"
_DATA_FOLDER = r"data-[0-9a-f]{16}"
_OWN_NAME = re.compile(rf"{_DATA_FOLDER}|\..*")
_FIELD_NAMES = (b'"annotated"', b'"with_go"', b'"with_interpro"', b'"with_description"', b'"embedding"')
# The files of a data folder, and how each begins.
_DATA_FILES = {
    r"(plain|masked|starts|vectors)\.npy": b"\x93NUMPY",
    r"proteins\.parquet": b"PAR1",
    r"ontology\.obo\.gz": b"\x1f\x8b",
    r"ranker-[\w-]+\.json": b'{"features"',
    r"heritability\.json": b'{"by_code"',
    r"checksums\.json": b'{\n  "',
    r"vectors\.faiss": b"IHN",
}
_TEXT_COLUMNS = [field.name for field in fields(Record) if field.type is str]
_LIST_COLUMNS = ("go", "interpro", "interpro_names", "ec", "go_evidence", "entities")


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
    checksum: str | None = None
    """Of the other fields. Formats 1 and 2 have none."""

    @property
    def title(self) -> str:
        """Its sources' names, and the digest of its content, which tells apart two bases from files of one name."""
        return f"{listing(Path(source).name for source in self.sources)} ({self.data})"


def read_info(folder: Path) -> KbInfo:
    if not (folder / "kb.json").exists():
        raise InputError(f"{folder}: holds no finished knowledge base; make one with `protassay kb build`")
    info = read_stored(folder / "kb.json", KbInfo, KB_FORMAT, "a protassay knowledge base, or a damaged one")
    stated = info.model_dump(exclude_unset=True)
    if (info.checksum or info.format >= _FIRST_WITH_CHECKSUMS) and info.checksum != _checksum(stated):
        raise damage(folder / "kb.json", "its checksum differs")
    return info


def _checksum(document: dict[str, Any]) -> str:
    others = {name: value for name, value in document.items() if name != "checksum"}
    return hashlib.sha256(json.dumps(others, sort_keys=True).encode()).hexdigest()


def open_for(reader: object, folder: Path) -> KbInfo:
    """Return what a base holds now, and keep those files for the reader even if the base is added to meanwhile."""
    while True:
        info = read_info(folder)
        keep_for(reader, folder / info.data)
        if read_info(folder) == info:
            return info


@contextmanager
def claim_store(folder: Path, inputs: Iterable[object]) -> Iterator[None]:
    """A build replaces our base, even a damaged one. It replaces nothing else, and nothing that it reads."""
    if (folder / "kb.json").exists():
        _require_own_info(folder)
    elif folder.is_dir():
        _require_unfinished_build(folder)
    stored = [path for data in _data_folders(folder) for path in data.iterdir() if _beginning(path)]
    refuse_inputs([folder / "kb.json", *stored], inputs)
    with held_folder(folder):
        yield


def _require_own_info(folder: Path) -> None:
    try:
        read_info(folder)
    except InputError:
        if not (_data_folders(folder) and _is_damaged_info((folder / "kb.json").read_bytes())):
            raise


def _is_damaged_info(content: bytes) -> bool:
    """Tell our own `kb.json`, damaged, from another program's and from that of a later release."""
    with suppress(ValueError, TypeError, KeyError, RecursionError):
        document = json.loads(content)
        if document["format"] > KB_FORMAT:
            is_one_bit_off = (document["format"] ^ KB_FORMAT).bit_count() == 1
            return bool(is_one_bit_off and document["checksum"] == _checksum(document | {"format": KB_FORMAT}))
        return sum(name in content for name in _FIELD_NAMES) >= len(_FIELD_NAMES) - 1
    is_cut_short = b'{\n  "format": '.startswith(content[:14]) and not content.rstrip().endswith(b"}")
    return is_cut_short or sum(name in content for name in _FIELD_NAMES) >= len(_FIELD_NAMES) - 1


def _require_unfinished_build(folder: Path) -> None:
    if not all(_OWN_NAME.fullmatch(path.name) for path in folder.iterdir()):
        raise InputError(f"{folder} is neither empty nor a knowledge base; choose another --out")
    for path in (path for data in _data_folders(folder) for path in data.iterdir()):
        if beginning := _beginning(path):
            with path.open("rb") as file:
                if not beginning.startswith(file.read(len(beginning))):
                    raise InputError(f"{path} belongs to no knowledge base; move it, or choose another --out")


def _data_folders(folder: Path) -> list[Path]:
    return [path for path in folder.glob("data-*") if re.fullmatch(_DATA_FOLDER, path.name) and path.is_dir()]


def _beginning(path: Path) -> bytes | None:
    return next((start for name, start in _DATA_FILES.items() if re.fullmatch(name, path.name)), None)


def commit(folder: Path, info: KbInfo) -> KbInfo:
    info = info.model_copy(update={"checksum": _checksum(info.model_dump())})
    write_stored(folder / "kb.json", info)
    for data in _data_folders(folder):
        is_own = (_beginning(path) or path.name.startswith((_SAMPLE_FOLDER, ".partial-")) for path in data.iterdir())
        if data.name != info.data and all(is_own):
            remove_unless_read(data)
    for left_by_a_kill in (folder / info.data).glob(".partial-*"):
        left_by_a_kill.unlink()
    shutil.rmtree(folder / info.data / _SAMPLE_FOLDER, ignore_errors=True)
    return info


def write_records(path: Path, records: Sequence[Record], entities: Sequence[Sequence[str]]) -> None:
    rows = [
        {name: getattr(record, name) for name in _TEXT_COLUMNS}
        | {
            "go": sorted(record.go),
            "interpro": list(record.interpro),
            "interpro_names": list(record.interpro.values()),
            "ec": sorted(record.ec),
            "go_evidence": list(record.go_evidence),
            "entities": named,
        }
        for record, named in zip(records, entities, strict=True)
    ]
    write_table(path, rows, dict.fromkeys(_TEXT_COLUMNS, str) | dict.fromkeys(_LIST_COLUMNS, pl.List(pl.String)))


def read_records(path: Path) -> tuple[list[Record], list[list[str]]]:
    with reading_stored(path):
        table = pl.read_parquet(path, glob=False)
        # Earlier formats lack these.
        for name in {"ec", "go_evidence"}.difference(table.columns):
            table = table.with_columns(pl.lit([], pl.List(pl.String)).alias(name))
        if "gene" not in table:
            table = table.with_columns(gene=pl.lit(""))
        table = table.select(*_TEXT_COLUMNS, *_LIST_COLUMNS)
        records = [
            Record(
                **dict(zip(_TEXT_COLUMNS, texts, strict=True)),
                go=frozenset(go),
                interpro=dict(zip(entries, names, strict=True)),
                ec=frozenset(numbers),
                go_evidence=tuple(map(sys.intern, codes)),
            )
            for *texts, go, entries, names, numbers, codes in table.drop("entities").iter_rows()
        ]
        return records, table["entities"].to_list()


def read_columns(path: Path) -> list[str]:
    with reading_stored(path):
        return pl.scan_parquet(path, glob=False).collect_schema().names()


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
    except MemoryError:
        raise
    # A damaged file makes each library raise what it likes.
    except (Exception, pl.exceptions.PanicException) as error:
        raise damage(path, str(error).removeprefix(f"{path}: ")) from None


def damage(path: Path, cause: str) -> InputError:
    return InputError(f"{path}: is missing or damaged ({excerpt(cause)}); `protassay kb build` repairs the base")
