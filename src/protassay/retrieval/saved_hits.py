"""Hits on disk, since the search is the slowest step: a run's in the cache, and a build's in its own folder."""

import io
import shutil
import subprocess
import zipfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from protassay.alignment.index import Hits
from protassay.formats.cache import read_entry, write_entry
from protassay.formats.files import make_folder, write_bytes


def engine_version(engine: str) -> str:
    """The built-in engine's version is that of the code, which names every entry already."""
    if engine == "builtin" or not (program := shutil.which(engine)):
        return engine
    done = subprocess.run([program, "version"], stdin=subprocess.DEVNULL, capture_output=True, check=False)
    return f"{engine} {done.stdout.decode(errors='replace')}"


def cache_hits(digest: str, found: Sequence[Hits]) -> None:
    write_entry(f"hits/{digest}", _packed(dict(enumerate(found))))


def cached_hits(digest: str) -> list[Hits] | None:
    content = read_entry(f"hits/{digest}")
    return None if content is None else list(_unpacked(content).values())


def save_hits(folder: Path, found: Mapping[int, Hits]) -> None:
    """`found` holds the hits of reference rows that are not saved yet."""
    make_folder(folder)
    write_bytes(folder / f"{min(found)}.npz", _packed(found))


def saved_hits(folder: Path) -> dict[int, Hits]:
    found: dict[int, Hits] = {}
    for path in folder.glob("[0-9]*.npz"):
        # What cannot be read, or fails the archive's checksum, is searched again.
        with suppress(OSError, ValueError, EOFError, zipfile.BadZipFile):
            found |= _unpacked(path.read_bytes())
    return found


def _packed(found: Mapping[int, Hits]) -> bytes:
    queries = [[key, len(hits), hits.query_length, hits.database_residues, hits.related] for key, hits in found.items()]
    arrays = zip(*((hits.rows, hits.alignments, hits.target_lengths) for hits in found.values()), strict=True)
    np.savez(content := io.BytesIO(), queries, *map(np.concatenate, arrays))
    return content.getvalue()


def _unpacked(content: bytes) -> dict[int, Hits]:
    queries, *arrays = np.load(io.BytesIO(content)).values()
    parts = zip(*(np.split(array, np.cumsum(queries[:-1, 1])) for array in arrays), strict=True)
    return {
        key: Hits(rows, alignments, lengths, length, residues, bool(related))
        for (key, _, length, residues, related), (rows, alignments, lengths) in zip(
            queries.tolist(), parts, strict=True
        )
    }
