"""A knowledge base: a reference set on disk. A build keeps each finished file, so it resumes where it stopped."""

import gzip
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from protassay.alignment.residues import Residues, encode
from protassay.alignment.searcher import Searcher
from protassay.core.errors import InputError, listing
from protassay.core.example import Annotated, Protein
from protassay.core.ontology import newer_terms_notice
from protassay.core.progress import announce, notices
from protassay.core.version import __version__
from protassay.embeddings.embedder import Embedder, SequenceEmbedder, can_embed
from protassay.embeddings.vectors import VectorIndex
from protassay.formats.cache import cached
from protassay.formats.files import make_folder, read_bytes, write_bytes, write_text
from protassay.formats.obo import load_ontology
from protassay.formats.records import Record
from protassay.metrics.vocabulary import build_vocabulary
from protassay.retrieval.builder import build_reference
from protassay.retrieval.consensus import Consensus, Ranker, fit_digest
from protassay.retrieval.heritability import Heritability, fit_heritability
from protassay.retrieval.kb.integrity import RESIDUE_ARRAYS, FinishedFiles, counts_of, data_name, require_whole
from protassay.retrieval.kb.store import (
    KB_FORMAT,
    EmbeddingModel,
    KbInfo,
    commit,
    map_array,
    open_for,
    read_records,
    reading_stored,
    write_array,
    write_records,
)
from protassay.retrieval.labels import Labels, description_labels, flat_labels, go_labels
from protassay.retrieval.reference import ReferenceSet

_SAVED_AT_ONCE = 500
_HERITABILITY = "heritability.json"


class KnowledgeBase:
    def __init__(self, folder: Path, unfinished: KbInfo | None = None) -> None:
        """`unfinished` describes the base that this process is writing."""
        self.folder, self.info = folder, unfinished or open_for(self, folder)
        self.data, self._is_unfinished = folder / self.info.data, bool(unfinished)
        if not unfinished:
            require_whole(folder, self.info)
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
        if self.info.with_ec:
            kinds["ec"] = flat_labels([record.ec for record in self.records])
        if self.info.with_description:
            kinds["description"] = flat_labels(self._entities)
        return kinds

    @cached_property
    def entry_names(self) -> dict[str, str]:
        return {entry: name for record in self.records for entry, name in record.interpro.items() if name}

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

    def reference_set(
        self, searcher: Searcher, embedder: SequenceEmbedder | None, *, hide_from_identity: float | None = None
    ) -> ReferenceSet:
        residues = Residues(*(map_array(self.data / f"{name}.npy") for name in RESIDUE_ARRAYS))
        vectors = None
        if embedder:
            with reading_stored(self.data / "vectors.faiss"):
                vectors = VectorIndex(map_array(self.data / "vectors.npy"), self.data / "vectors.faiss")
        rows = [Annotated(Protein(record.id, record.sequence), record.subtask, record) for record in self.records]
        return build_reference(
            rows,
            searcher,
            embedder=embedder,
            # An annotation cites significant hits only.
            finds_weak_hits=False,
            seed=self.info.seed,
            hide_from_identity=hide_from_identity,
            entry_names=self.entry_names,
            stored_residues=residues,
            stored_vectors=vectors,
            # So that an interrupted build resumes its search.
            caches_hits=self._is_unfinished,
            own_rows_at_once=_SAVED_AT_ONCE,
        )

    def consensuses(self, reference: ReferenceSet) -> Iterator[tuple[str, Consensus]]:
        # One wrong bit in a ranker can crash LightGBM or change its scores, and only a checksum would show it.
        if not self.info.checksum:
            notices.info("%s has no checksums, so its rankers are fitted again; `kb build` stores them.", self.folder)
        for kind, labels in self.labels.items():
            with reading_stored(path := self.ranker_file(kind, embedded=bool(reference.embeddings))):
                stored = Ranker.model_validate_json(path.read_bytes()) if self.info.checksum and path.exists() else None
            yield kind, Consensus(reference, labels, stored=stored)

    def heritability(self, reference: ReferenceSet) -> Heritability:
        """Of its GO terms. A base of format 3 or earlier stores none."""
        if self.info.checksum and (path := self.data / _HERITABILITY).exists():
            with reading_stored(path):
                return Heritability.model_validate_json(path.read_bytes())
        labels, ontology = self.labels["go"], load_ontology(self.ontology_file)
        name = f"rankers/{fit_digest(reference, labels, [reference.alignments], _HERITABILITY, self.info.data)}"
        fitted = cached(name, lambda: fit_heritability(reference, self.records, labels, ontology).model_dump())
        return Heritability.model_validate(fitted)

    def ranker_file(self, kind: str, *, embedded: bool) -> Path:
        return self.data / (f"ranker-{kind}-embedded.json" if embedded else f"ranker-{kind}.json")


@dataclass(frozen=True)
class BuildPlan:
    sources: list[str]
    ontology: Path
    embedder: SequenceEmbedder | None
    seed: int


def write_base(folder: Path, records: Sequence[Record], plan: BuildPlan, searcher: Searcher) -> KbInfo:
    records = sorted(records, key=lambda each: (not each.is_annotated, each.id, each.subtask, each.sequence))
    obo, embedder = read_bytes(plan.ontology), plan.embedder
    info = _describe(records, plan, obo, searcher.engine_name)
    data, sequences = folder / info.data, [record.sequence for record in records[: info.annotated]]
    make_folder(data)
    finished = FinishedFiles(data)
    if (path := data / "ontology.obo.gz") not in finished:
        write_bytes(path, gzip.compress(obo, compresslevel=6, mtime=0))
        finished.add(path)
    if (path := data / "proteins.parquet") not in finished:
        described = [(record.description, record.metadata) for record in records if record.description]
        vocabulary = build_vocabulary(described, load_ontology(plan.ontology)) if described else None
        entities = [description_labels(record.description, vocabulary) if vocabulary else [] for record in records]
        write_records(path, records, entities)
        finished.add(path)
    if not all(data / f"{name}.npy" in finished for name in RESIDUE_ARRAYS):
        residues = encode(sorted(set(sequences)), searcher.workers)
        for name in RESIDUE_ARRAYS:
            write_array(path := data / f"{name}.npy", getattr(residues, name))
            finished.add(path)
    if embedder and (path := data / "vectors.npy") not in finished:
        write_array(path, embedder.embed(sequences))
        finished.add(path)
    if (graph := data / "vectors.faiss") not in finished:
        graph.unlink(missing_ok=True)
    base = KnowledgeBase(folder, info)
    reference = base.reference_set(searcher, embedder)
    if graph.exists():
        finished.add(graph)
    # Also without embeddings, so that the base serves where torch is not installed.
    for embedded in {False, bool(embedder)}:
        kinds = reference.kinds if embedded else [reference.alignments]
        for kind, labels in base.labels.items():
            path = base.ranker_file(kind, embedded=embedded)
            stored = Ranker.model_validate_json(path.read_bytes()) if path in finished else None
            write_text(path, Consensus(reference, labels, kinds=kinds, stored=stored).ranker.model_dump_json())
            finished.add(path)
    if info.with_go and (path := data / _HERITABILITY) not in finished:
        write_text(path, base.heritability(reference).model_dump_json())
        finished.add(path)
    return commit(folder, info)


def _describe(records: Sequence[Record], plan: BuildPlan, obo: bytes, engine: str) -> KbInfo:
    if not any(record.is_annotated for record in records):
        raise InputError(
            f"{listing(plan.sources)}: no protein has a GO term, InterPro entry, EC number or description; "
            "give FASTA together with a GAF or an InterProScan TSV"
        )
    ontology, embedder = load_ontology(plan.ontology), plan.embedder
    if unknown := sorted(
        term for term in frozenset().union(*(each.go for each in records)) if not ontology.resolve(term)
    ):
        notices.warning(
            "GO release %s lacks %s of the terms, which are kept but never predicted: %s.",
            *(ontology.release, f"{len(unknown):,}", listing(unknown)),
        )
        terms = [record.go for record in records if record.go]
        if lacking := sum(map(ontology.lacks_any, terms)):
            share = lacking / len(terms)
            announce([newer_terms_notice(share, "annotated proteins", ontology.release, "is never predicted")])
    return KbInfo(
        format=KB_FORMAT,
        version=__version__,
        data=data_name(records, obo, (__version__, embedder.fingerprint if embedder else None, plan.seed, engine)),
        **counts_of(records),
        ontology=ontology.release,
        embedding=EmbeddingModel(name=embedder.name, fingerprint=embedder.fingerprint) if embedder else None,
        engine=engine,
        seed=plan.seed,
        sources=list(dict.fromkeys(plan.sources)),
    )
