"""`--embedding FILE`: vectors from a file, in place of an encoder's."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np

from protassay.alignment.searcher import Searcher
from protassay.core.errors import InputError, excerpt
from protassay.embeddings.embedder import Embedder, SequenceEmbedder, Vectors
from protassay.embeddings.given import GivenVectors, TableProtein
from protassay.formats.vector_files import names_vector_file, open_vectors

Wanted = tuple[Sequence[TableProtein], int | None]
"""All the proteins that will be asked for, and the number of their table's rows if those have an order."""
FROM_FILE = "file-"
"""How the fingerprint of a file's vectors begins."""
_SAME_VECTOR = 0.99


def open_embedder(
    name: str | Path, searcher: Searcher, wanted: Callable[[], Wanted], *, first_token: bool = False
) -> SequenceEmbedder:
    """`name` is an encoder or a file. A file is read and checked at once."""
    if names_vector_file(name):
        return FileEmbedder(Path(name), *wanted())
    return Embedder(str(name), searcher, first_token=first_token)


class FileEmbedder:
    def __init__(
        self,
        path: Path,
        proteins: Sequence[TableProtein],
        table_rows: int | None,
        stored: Mapping[str, Vectors] | None = None,
    ) -> None:
        """`stored` holds a knowledge base's vectors by sequence, which the file's must be of a kind with."""
        self.name, stored = str(path.resolve()), stored or {}
        vectors = GivenVectors(str(path), open_vectors(path), proteins, table_rows).means()
        self.width = len(next(iter(stored.values()))) if stored else vectors.shape[1]
        if proteins and vectors.shape[1] != self.width:
            raise InputError(f"{path}: its vectors have length {vectors.shape[1]:,}, and the base's {self.width:,}")
        for protein, vector in zip(proteins, vectors, strict=True):
            if not vector.any():
                raise InputError(f"{path}: the vector of {protein} is all zeros, and so has no cosine with any other")
            vector /= np.linalg.norm(vector.astype(float))
            if protein.sequence in stored and vector @ stored[protein.sequence] < _SAME_VECTOR:
                raise InputError(f"{path}: the base has another vector for {protein}, so it is of another model")
        # Of several rows with one sequence, the same one whatever their order.
        by_name = sorted(range(len(proteins)), key=lambda number: proteins[number][:2], reverse=True)
        self.known = {proteins[number].sequence: vectors[number] for number in by_name} | dict(stored)
        digest = hashlib.sha256()
        for sequence, vector in self.known.items():
            digest.update(sequence.encode() + vector.tobytes())
        self.fingerprint = FROM_FILE + digest.hexdigest()[:16]

    def embed(self, sequences: Sequence[str]) -> Vectors:
        if missing := next((sequence for sequence in sequences if sequence not in self.known), None):
            raise InputError(f"{self.name}: has no vector for the sequence {excerpt(missing)}; give an encoder instead")
        return np.array([self.known[sequence] for sequence in sequences], np.float32).reshape(-1, self.width)
