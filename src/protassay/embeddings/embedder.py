"""Protein embeddings from ESM-2, through transformers: the mean of the last layer over the residues."""

import hashlib
import math
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from importlib.util import find_spec
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from protassay.alignment.searcher import Searcher
from protassay.core.errors import ModelError
from protassay.core.progress import begin_stage, notices
from protassay.embeddings.esm import EsmModel
from protassay.formats.cache import cache_folder

Vectors = NDArray[np.float32]
CONTEXT = 1022
# A CPU is fastest on batches that stay in its cache.
_BATCH_TOKENS = {"cpu": 1024, "mps": 8192, "cuda": 32_768}
_SAVED_AT_ONCE = 128
_QUEUED_AT_ONCE = 256 * _SAVED_AT_ONCE

_FORMAT = 1


def can_embed() -> bool:
    return all(map(find_spec, ("torch", "transformers", "faiss")))


def windows(sequence: str) -> list[str]:
    """Cut a sequence into the fewest equal pieces that fit the model.

    >>> [len(window) for window in windows("M" * 1023)]
    [511, 512]
    """
    count, length = math.ceil(len(sequence) / CONTEXT), len(sequence)
    return [sequence[number * length // count : (number + 1) * length // count] for number in range(count)]


class Embedder:
    def __init__(self, name: str, searcher: Searcher, *, first_token: bool = False) -> None:
        """`first_token` takes the CLS token of a sequence's beginning instead, as RAPM's code does."""
        if not can_embed():
            raise ModelError(f'{name} needs torch, transformers and faiss; in a clone, run: pip install ".[embed]"')
        self.name = str(Path(name).resolve()) if Path(name).is_dir() else name
        self._model = EsmModel(self.name, first_token)
        self.fingerprint = self._model.fingerprint
        has_one_device = self._model.device != "cpu" and searcher.workers is searcher.executor
        self._map: Callable[..., Iterator[Vectors]] = map if has_one_device else searcher.workers.map
        self._cache = VectorCache(self.fingerprint)
        self.known: dict[str, Vectors] = {}
        """Vectors that are stored elsewhere, by sequence."""

    def embed(self, sequences: Sequence[str]) -> Vectors:
        """Return a vector of length 1 for each sequence. Finished ones are cached, so an interrupted call resumes."""
        vectors = {sequence: self.known[sequence] for sequence in sequences if sequence in self.known}
        vectors |= self._cache.get(set(sequences) - vectors.keys())
        missing = sorted(set(sequences) - vectors.keys(), key=lambda sequence: (len(sequence), sequence))
        advance = begin_stage("Embedding", len(missing)) if missing else lambda steps: None
        for start in range(0, len(missing), _QUEUED_AT_ONCE):
            with _one_thread_each():
                for made in self._embed_in_parts(missing[start : start + _QUEUED_AT_ONCE]):
                    self._cache.put(made)
                    vectors |= made
                    advance(len(made))
        return np.array([vectors[sequence] for sequence in sequences], np.float32).reshape(-1, self._model.width)

    def _embed_in_parts(self, sequences: Sequence[str]) -> Iterator[dict[str, Vectors]]:
        tokens = _BATCH_TOKENS[self._model.device]
        step = _SAVED_AT_ONCE * tokens // _BATCH_TOKENS["cpu"]
        parts = [sequences[start : start + step] for start in range(0, len(sequences), step)]
        longest = CONTEXT if self._model.first_token else None
        batches = [_batches([sequence[:longest] for sequence in part], tokens) for part in parts]
        summed = self._map(self._model, ([window for window, _ in batch] for batch in chain.from_iterable(batches)))
        for part, its_batches in zip(parts, batches, strict=True):
            sums = np.zeros((len(part), self._model.width), np.float32)
            for batch in its_batches:
                np.add.at(sums, [number for _, number in batch], next(summed))
            yield dict(zip(part, sums / np.linalg.norm(sums, axis=1, keepdims=True), strict=True))


def _batches(sequences: Sequence[str], tokens: int) -> list[list[tuple[str, int]]]:
    """Group windows of like length, each with the number of its sequence."""
    pieces = [(window, number) for number, sequence in enumerate(sequences) for window in windows(sequence)]
    batches: list[list[tuple[str, int]]] = [[]]
    for piece in sorted(pieces, key=lambda piece: -len(piece[0])):
        if batches[-1] and (len(batches[-1]) + 1) * (len(batches[-1][0][0]) + 2) > tokens:
            batches.append([])
        batches[-1].append(piece)
    return batches


@contextmanager
def _one_thread_each() -> Iterator[None]:
    """A batch on each core is faster than all cores on each batch, and gives the same bits for any `--threads`."""
    import torch

    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)


class VectorCache:
    def __init__(self, fingerprint: str) -> None:
        self._path = cache_folder() / f"embeddings-{_FORMAT}" / f"{fingerprint}.sqlite"
        self._has_warned = False

    def get(self, sequences: Iterable[str]) -> dict[str, NDArray[np.float32]]:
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
