"""Telling a whole knowledge base from a damaged one, before compiled code trusts its arrays."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from protassay.alignment.alphabet import UNKNOWN
from protassay.alignment.residues import plain_codes
from protassay.core.errors import InputError
from protassay.formats.files import file_digest, read_bytes, write_text
from protassay.formats.records import Record
from protassay.retrieval.kb.store import KbInfo, damage, map_array, read_columns, read_records, reading_stored

RESIDUE_ARRAYS = ("plain", "masked", "starts")
_CHECKSUMS = "checksums.json"
_FIELDS = (
    *("id", "sequence", "name", "subtask", "description", "metadata"),
    *("go", "interpro", "ec", "gene", "go_evidence"),
)


def data_name(
    records: Iterable[Record], obo: bytes, settings: tuple[str, str | None, int, str], fields: Sequence[str] = _FIELDS
) -> str:
    """Name a data folder for all that it is made from. `settings` are the version, embedder, seed and engine."""
    digest = hashlib.sha256(obo + repr(settings).encode())
    for record in records:
        digest.update(json.dumps([getattr(record, name) for name in fields], default=sorted, sort_keys=True).encode())
    return f"data-{digest.hexdigest()[:16]}"


def counts_of(records: Sequence[Record]) -> dict[str, Any]:
    """Return the counts that `kb.json` holds, by their names there."""
    return {
        "proteins": len(records),
        "annotated": sum(record.is_annotated for record in records),
        "with_go": sum(bool(record.go) for record in records),
        "with_interpro": sum(bool(record.interpro) for record in records),
        "with_description": sum(bool(record.description) for record in records),
        "with_ec": sum(bool(record.ec) for record in records),
    }


class FinishedFiles:
    """The files of a data folder that are whole. A build keeps these, so it resumes, and makes the others again."""

    def __init__(self, data: Path) -> None:
        self._data, self._digests = data, dict[str, str]()
        with suppress(InputError):
            listed = _read_checksums(data)
            self._digests = {name: digest for name, digest in listed.items() if _has_digest(data / name, digest)}

    def __contains__(self, path: Path) -> bool:
        return path.name in self._digests

    def add(self, path: Path) -> None:
        self._digests[path.name] = file_digest(path)
        write_text(self._data / _CHECKSUMS, json.dumps(self._digests, indent=2, sort_keys=True) + "\n")


def require_whole(folder: Path, info: KbInfo) -> None:
    data = folder / info.data
    if not info.checksum:
        _require_consistent(data, info)
        return
    for name, digest in _read_checksums(data).items():
        if not _has_digest(data / name, digest):
            raise damage(data / name, f"it does not fit {_CHECKSUMS}")


def _read_checksums(data: Path) -> dict[str, str]:
    with reading_stored(path := data / _CHECKSUMS):
        return dict(json.loads(path.read_bytes()))


def _has_digest(path: Path, digest: str) -> bool:
    with suppress(InputError):
        return file_digest(path) == digest
    return False


def _require_consistent(data: Path, info: KbInfo) -> None:
    """Formats 1 and 2 have no checksums. But the folder's name is a digest of the proteins, which give the rest."""
    table, ontology = data / "proteins.parquet", data / "ontology.obo.gz"
    records, _ = read_records(table)
    with reading_stored(ontology):
        obo = read_bytes(ontology)
    stored = read_columns(table)
    settings = info.version, info.embedding.fingerprint if info.embedding else None, info.seed, info.engine
    if data_name(records, obo, settings, [name for name in _FIELDS if name in stored]) != info.data:
        raise damage(table, "it does not fit kb.json")
    if any(getattr(info, name) != count for name, count in counts_of(records).items()):
        raise damage(data.parent / "kb.json", f"it does not fit {table.name}")
    sequences = sorted({record.sequence for record in records[: info.annotated]})
    plain, starts = plain_codes("".join(sequences)), np.cumsum([0, *map(len, sequences)], dtype=np.int64)
    arrays: list[NDArray[Any]] = [plain, plain, starts]
    for name, expected in zip(RESIDUE_ARRAYS, arrays, strict=True):
        found = map_array(path := data / f"{name}.npy")
        if (found.dtype, found.shape) != (expected.dtype, expected.shape):
            raise damage(path, f"it does not fit {table.name}")
        differing = found[found != expected]
        if (differing != UNKNOWN).any() if name == "masked" else len(differing):
            raise damage(path, f"it does not fit {table.name}")
    if info.embedding:
        vectors = map_array(path := data / "vectors.npy")
        is_table = vectors.dtype == np.float32 and vectors.ndim == 2 and len(vectors) == info.annotated
        if not (is_table and np.allclose(np.einsum("ij,ij->i", vectors, vectors), 1, atol=0.01)):
            raise damage(path, "it holds no unit vector for each protein")
