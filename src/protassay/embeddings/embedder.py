"""Protein embeddings from a transformers encoder: in batches, through windows, and cached."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from importlib.util import find_spec
from itertools import chain
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from protassay.alignment.searcher import Searcher
from protassay.core.errors import ModelError
from protassay.core.progress import begin_stage, unseen
from protassay.embeddings.cache import VectorCache
from protassay.embeddings.encoder import Encoder
from protassay.embeddings.loading import MAX_CONTEXT, one_thread_each

Vectors = NDArray[np.float32]
# A CPU is fastest on batches that stay in its cache.
BATCH_TOKENS = {"cpu": 1024, "mps": 8192, "cuda": 32_768}
_SAVED_AT_ONCE = 128
_QUEUED_AT_ONCE = 256 * _SAVED_AT_ONCE
_STREAMED_AT_ONCE = 64


class SequenceEmbedder(Protocol):
    """Gives the vectors that retrieval compares."""

    name: str
    fingerprint: str
    """Differs whenever the vectors do."""
    known: dict[str, Vectors]
    """Vectors that are stored elsewhere, by sequence."""

    def embed(self, sequences: Sequence[str]) -> Vectors:
        """Return a vector of length 1 for each sequence."""


def can_embed() -> bool:
    return all(map(find_spec, ("torch", "transformers")))


def encoder_name(name: str) -> str:
    """Return a name that loads the same encoder from any folder, or say what must be installed first."""
    if not can_embed():
        raise ModelError(f'{name} needs torch and transformers; in a clone, run: pip install ".[embed]"')
    return str(Path(name).resolve()) if Path(name).is_dir() else name


def windows(sequence: str, context: int = MAX_CONTEXT) -> list[str]:
    """Cut a sequence into the fewest equal pieces that fit the model.

    >>> [len(window) for window in windows("M" * 1023)]
    [511, 512]
    """
    count, length = math.ceil(len(sequence) / context), len(sequence)
    return [sequence[number * length // count : (number + 1) * length // count] for number in range(count)]


class Embedder:
    """Embeds with an encoder. Finished vectors are cached, so an interrupted call resumes."""

    def __init__(self, name: str, searcher: Searcher, *, first_token: bool = False, layer: int | None = None) -> None:
        """`first_token` takes the CLS token of a sequence's beginning instead of the mean, as RAPM's code does."""
        self.name = encoder_name(name)
        self._encoder = Encoder(self.name, first_token, layer)
        self.fingerprint = self._encoder.fingerprint
        has_one_device = self._encoder.device != "cpu" and searcher.workers is searcher.executor
        self._map: Callable[..., Iterator[list[Vectors]]] = map if has_one_device else searcher.workers.map
        self._sums_cache = VectorCache(self.fingerprint)
        self._residues_cache = VectorCache(f"{self.fingerprint}-residues")
        self.known: dict[str, Vectors] = {}

    def embed(self, sequences: Sequence[str]) -> Vectors:
        """Return a vector of length 1 for each sequence."""
        is_new = np.array([sequence not in self.known for sequence in sequences], bool)
        sums = self._sums([sequence for sequence in sequences if sequence not in self.known])
        vectors = np.empty((len(sequences), self._encoder.width), np.float32)
        vectors[is_new] = sums / np.linalg.norm(sums, axis=1, keepdims=True)
        for row in np.flatnonzero(~is_new).tolist():
            vectors[row] = self.known[sequences[row]]
        return vectors

    def means(self, sequences: Sequence[str]) -> Vectors:
        """Return for each sequence the mean over its residues."""
        sums = self._sums(sequences)
        sums /= np.array(list(map(len, sequences)), np.float32)[:, None]
        return sums

    def residues(self, sequences: Iterable[str]) -> Iterator[tuple[str, Vectors]]:
        """Yield each distinct sequence with a vector for each residue. Only a few are in memory at a time."""
        ordered = _by_length(sequences)
        advance = begin_stage("Embedding residues", len(ordered))
        for start in range(0, len(ordered), _STREAMED_AT_ONCE):
            part = ordered[start : start + _STREAMED_AT_ONCE]
            found = self._residues_cache.get(part)
            if missing := [sequence for sequence in part if sequence not in found]:
                with one_thread_each():
                    [encoded] = self._by_window([missing], partial(self._encoder, per_residue=True))
                made = {each: np.concatenate([encoded[window] for window in self._windows(each)]) for each in missing}
                self._residues_cache.put(made)
                found |= made
            yield from ((sequence, found[sequence].reshape(len(sequence), -1)) for sequence in part)
            advance(len(part))

    def _sums(self, sequences: Sequence[str]) -> Vectors:
        sums = self._sums_cache.get(set(sequences))
        missing = _by_length(set(sequences) - sums.keys())
        advance = begin_stage("Embedding", len(missing)) if missing else unseen
        step = _SAVED_AT_ONCE * BATCH_TOKENS[self._encoder.device] // BATCH_TOKENS["cpu"]
        for first in range(0, len(missing), _QUEUED_AT_ONCE):
            queued = missing[first : first + _QUEUED_AT_ONCE]
            parts = [queued[start : start + step] for start in range(0, len(queued), step)]
            with one_thread_each():
                for part, encoded in zip(parts, self._by_window(parts, self._encoder), strict=True):
                    made = {}
                    for sequence in part:
                        # The order decides the last bit, and knowledge bases hold sums that were made in this one.
                        longest_first = sorted(self._windows(sequence), key=len, reverse=True)
                        made[sequence] = np.sum([encoded[window] for window in longest_first], axis=0)
                    self._sums_cache.put(made)
                    sums |= made
                    advance(len(made))
        return np.array([sums[sequence] for sequence in sequences], np.float32).reshape(-1, self._encoder.width)

    def _windows(self, sequence: str) -> list[str]:
        context = self._encoder.context
        return windows(sequence[:context] if self._encoder.first_token else sequence, context)

    def _by_window(
        self, parts: Sequence[Sequence[str]], encode: Callable[[Sequence[str]], list[Vectors]]
    ) -> Iterator[dict[str, Vectors]]:
        """Yield for each part what the windows of its sequences give. All parts are queued at once."""
        tokens = BATCH_TOKENS[self._encoder.device]
        batches = [_batches(chain.from_iterable(map(self._windows, part)), tokens) for part in parts]
        encoded = self._map(encode, chain.from_iterable(batches))
        for its_batches in batches:
            made: dict[str, Vectors] = {}
            for batch in its_batches:
                made.update(zip(batch, next(encoded), strict=True))
            yield made


def _by_length(sequences: Iterable[str]) -> list[str]:
    return sorted(set(sequences), key=lambda sequence: (len(sequence), sequence))


def _batches(pieces: Iterable[str], tokens: int) -> list[list[str]]:
    """Group windows of like length."""
    batches: list[list[str]] = [[]]
    for piece in sorted(pieces, key=lambda piece: -len(piece)):
        if batches[-1] and (len(batches[-1]) + 1) * (len(batches[-1][0]) + 2) > tokens:
            batches.append([])
        batches[-1].append(piece)
    return batches
