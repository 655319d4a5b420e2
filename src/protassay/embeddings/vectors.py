"""Nearest neighbours among embeddings, with FAISS: exact for few, HNSW for many."""

from pathlib import Path
from typing import Any

import numpy as np

from protassay.alignment.residues import Indices
from protassay.embeddings.embedder import Vectors
from protassay.formats.files import replacing

MAX_EXACT = 50_000
_LINKS, _BUILD_BREADTH, _SEARCH_BREADTH = 32, 128, 192


class VectorIndex:
    def __init__(self, vectors: Vectors, saved: Path | None = None) -> None:
        """The vectors have length 1. A graph is read from `saved` by memory map, or else built and written there."""
        import faiss

        self.vectors = vectors
        self._graph: Any = None
        if len(vectors) <= MAX_EXACT:
            return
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
        import faiss

        if not (count := min(count, len(self.vectors))):
            return np.empty(0, np.int64)
        if self._graph is None:
            _, rows = faiss.knn(vector[None], self.vectors, count)
        else:
            breadth = faiss.SearchParametersHNSW(efSearch=max(_SEARCH_BREADTH, count))
            _, rows = self._graph.search(vector[None], count, params=breadth)
        # FAISS pads with -1.
        return np.asarray(rows[rows >= 0])
