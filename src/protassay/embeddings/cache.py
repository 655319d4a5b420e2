"""What an encoder has computed, kept by sequence, so that nothing is computed twice and a stopped job resumes."""

import hashlib
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress

import numpy as np
from numpy.typing import NDArray

from protassay.core.progress import notices
from protassay.formats.cache import cache_folder

_FORMAT = 2


class VectorCache:
    def __init__(self, name: str) -> None:
        self._path = cache_folder() / f"embeddings-{_FORMAT}" / f"{name}.sqlite"
        self._has_warned = False

    def get(self, sequences: Iterable[str]) -> dict[str, NDArray[np.float32]]:
        """Return the values of those that are kept, each as one flat array."""
        found = {}
        with suppress(OSError, sqlite3.Error), self._opened() as database:
            for sequence in sequences:
                for (vector,) in database.execute("SELECT vector FROM vectors WHERE key = ?", [_key(sequence)]):
                    found[sequence] = np.frombuffer(vector, "<f4")
        return found

    def put(self, vectors: Mapping[str, NDArray[np.float32]]) -> None:
        rows = ((_key(sequence), vector.astype("<f4").tobytes()) for sequence, vector in vectors.items())
        try:
            with self._opened() as database:
                database.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", rows)
        except (OSError, sqlite3.Error) as error:
            if not self._has_warned:
                notices.warning("%s: %s; embeddings are not being kept for later runs.", self._path, error)
            self._has_warned = True

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(self._path, timeout=60)) as database, database:
            database.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB NOT NULL)")
            yield database


def _key(sequence: str) -> bytes:
    return hashlib.sha256(sequence.encode()).digest()
