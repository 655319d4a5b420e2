"""Hits in the cache, since the search is the slowest step."""

import io
import shutil
import subprocess
from collections.abc import Sequence

import numpy as np

from protassay.alignment.index import Hits
from protassay.formats.cache import read_entry, write_entry


def engine_version(engine: str) -> str:
    """The built-in engine's version is that of the code, which names every entry already."""
    if engine == "builtin" or not (program := shutil.which(engine)):
        return engine
    done = subprocess.run([program, "version"], stdin=subprocess.DEVNULL, capture_output=True, check=False)
    return f"{engine} {done.stdout.decode(errors='replace')}"


def cache_hits(digest: str, found: Sequence[Hits]) -> None:
    queries = [[len(hits), hits.query_length, hits.database_residues, hits.related] for hits in found]
    np.savez(
        content := io.BytesIO(),
        queries=queries,
        rows=np.concatenate([hits.rows for hits in found]),
        alignments=np.concatenate([hits.alignments for hits in found]),
        target_lengths=np.concatenate([hits.target_lengths for hits in found]),
    )
    write_entry(f"hits/{digest}", content.getvalue())


def cached_hits(digest: str) -> list[Hits] | None:
    if (content := read_entry(f"hits/{digest}")) is None:
        return None
    arrays, found, start = dict(np.load(io.BytesIO(content))), [], 0
    for count, length, residues, related in arrays["queries"].tolist():
        own = slice(start, start + count)
        rows, alignments, lengths = arrays["rows"][own], arrays["alignments"][own], arrays["target_lengths"][own]
        found.append(Hits(rows, alignments, lengths, length, residues, bool(related)))
        start += count
    return found
