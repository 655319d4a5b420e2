"""Nearest neighbours among embeddings: exact for few, and by FAISS's HNSW graph for many."""

from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from protassay.alignment.alphabet import Indices
from protassay.embeddings.embedder import Vectors
from protassay.formats.files import replacing

MAX_EXACT = 50_000
_ROUNDING = 1e-5
_LINKS, _BUILD_BREADTH, _SEARCH_BREADTH = 32, 128, 192


class VectorIndex:
    def __init__(self, vectors: Vectors, saved: Path | None = None) -> None:
        """The vectors have length 1. A graph is read from `saved` by memory map, or else built and written there."""
        self.vectors = vectors
        self._graph: Any = None
        # Vectors from a file need no extra, and so may come without FAISS.
        if len(vectors) <= MAX_EXACT or not find_spec("faiss"):
            return
        import faiss

        if saved and saved.exists():
            self._graph = faiss.read_index(str(saved), faiss.IO_FLAG_MMAP_IFC)
            return
        # Distances between unit vectors rank as their cosines do, and give the better graph.
        self._graph = faiss.IndexHNSWFlat(vectors.shape[1], _LINKS)
        self._graph.hnsw.efConstruction = _BUILD_BREADTH
        threads = faiss.omp_get_max_threads()
        # Several threads would build another graph each time.
        faiss.omp_set_num_threads(1)
        try:
            self._graph.add(vectors)
        finally:
            faiss.omp_set_num_threads(threads)
        if saved:
            with replacing(saved) as temporary, temporary.open("wb") as file:
                faiss.write_index(self._graph, faiss.PyCallbackIOWriter(file.write))

    def nearest(self, vector: Vectors, count: int) -> Indices:
        """Return up to `count` rows, highest cosine first."""
        if not (count := min(count, len(self.vectors))):
            return np.empty(0, np.int64)
        if self._graph is None:
            return self._exactly_nearest(vector, count)
        import faiss

        breadth = faiss.SearchParametersHNSW(efSearch=max(_SEARCH_BREADTH, count))
        _, rows = self._graph.search(vector[None], count, params=breadth)
        # FAISS pads with -1.
        return np.asarray(rows[rows >= 0])

    def _exactly_nearest(self, vector: Vectors, count: int) -> Indices:
        """Of equally close rows, the first."""
        cosines = self.vectors @ vector
        # Single precision cannot order rows that are nearly the same, so it only narrows them down.
        close = np.flatnonzero(cosines >= np.partition(cosines, -count)[-count] - _ROUNDING)
        distances = np.square(self.vectors[close] - vector).sum(axis=1)
        return close[np.argsort(distances, kind="stable")[:count]]
