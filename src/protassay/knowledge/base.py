"""A stored knowledge base, opened for retrieval."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from protassay.core.errors import InputError
from protassay.core.example import Protein
from protassay.core.progress import notices
from protassay.formats.obo import load_ontology
from protassay.knowledge.consensus import Consensus, Ranker
from protassay.knowledge.labels import Labels, flat_labels, go_labels
from protassay.knowledge.retrieval import Retriever
from protassay.knowledge.store import KbInfo, map_array, open_for, read_records, reading_stored
from protassay.search.esm import Embedder, can_embed
from protassay.search.residues import Residues
from protassay.search.searcher import Searcher
from protassay.search.vectors import VectorIndex

RESIDUE_ARRAYS = ("plain", "masked", "starts")


class KnowledgeBase:
    def __init__(self, folder: Path, info: KbInfo | None = None) -> None:
        """`info` is given by the process that is writing the base."""
        self.folder, self.info = folder, info or open_for(self, folder)
        self.data = folder / self.info.data
        self.all_records, entities = read_records(self.data / "proteins.parquet")
        # Proteins with no annotation come last. They are kept for later sources, and are never retrieved.
        self.records, self._entities = self.all_records[: self.info.annotated], entities[: self.info.annotated]
        self.ontology_file = self.data / "ontology.obo.gz"

    @cached_property
    def labels(self) -> dict[str, Labels]:
        """Each kind of annotation that the base has."""
        kinds = {}
        if self.info.with_go:
            kinds["go"] = go_labels(load_ontology(self.ontology_file), (record.go for record in self.records))
        if self.info.with_interpro:
            kinds["interpro"] = flat_labels([record.interpro for record in self.records])
        if self.info.with_description:
            kinds["description"] = flat_labels(self._entities)
        return kinds

    def embedder(self, named: str | None, searcher: Searcher, *, required: bool = False) -> Embedder | None:
        """Return the base's own model, which knows the stored vectors. `named` may say where that model is now."""
        stored = self.info.embedding
        if stored and not (named or required or can_embed()):
            notices.warning(
                '%s has embeddings, which need `pip install ".[embed]"`; using alignments alone.', self.folder
            )
            return None
        refusal = InputError(
            f"{self.folder} was built with {stored.name if stored else 'no embedding model'}, and "
            f"{named or 'what that name now loads'} is another model; build the base again to change it"
        )
        if not stored:
            if named:
                raise refusal
            return None
        if named and named != stored.name and not (Path(named).is_dir() or Path(stored.name).is_absolute()):
            raise refusal
        embedder = Embedder(named or stored.name, searcher)
        if embedder.fingerprint != stored.fingerprint:
            raise refusal
        vectors = map_array(self.data / "vectors.npy")
        embedder.known.update(zip((record.sequence for record in self.records), vectors, strict=True))
        return embedder

    def retriever(self, searcher: Searcher, embedder: Embedder | None) -> Retriever:
        residues = Residues(*(map_array(self.data / f"{name}.npy") for name in RESIDUE_ARRAYS))
        vectors = None
        if embedder:
            with reading_stored(self.data / "vectors.faiss"):
                vectors = VectorIndex(map_array(self.data / "vectors.npy"), self.data / "vectors.faiss")
        proteins = [Protein(record.id, record.sequence) for record in self.records]
        return Retriever(proteins, searcher, embedder, residues=residues, vectors=vectors)

    def consensuses(self, retriever: Retriever, *, embedded: bool) -> Iterator[tuple[str, Consensus]]:
        for kind, labels in self.labels.items():
            path = self.ranker_file(kind, embedded=embedded)
            with reading_stored(path):
                stored = Ranker.model_validate_json(path.read_bytes()) if path.exists() else None
            yield kind, Consensus(retriever, labels, self.info.seed, embedded=embedded, stored=stored)

    def ranker_file(self, kind: str, *, embedded: bool) -> Path:
        return self.data / f"ranker-{kind}{'-embedded' * embedded}.json"
