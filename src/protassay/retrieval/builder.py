"""The one place where a reference set is put together."""

from collections.abc import Mapping, Sequence
from typing import Any

from protassay.alignment.residues import Residues
from protassay.alignment.searcher import Searcher
from protassay.core.errors import InputError
from protassay.core.example import Annotated
from protassay.core.limits import EVIDENCE_HITS
from protassay.embeddings.embedder import SequenceEmbedder
from protassay.embeddings.vectors import VectorIndex
from protassay.retrieval.evidence.alignment import Alignments
from protassay.retrieval.evidence.embedding import Embeddings
from protassay.retrieval.evidence.kind import EvidenceKind
from protassay.retrieval.evidence.remote import MAX_SCANNED_RESIDUES, StructureHits, WeakHits
from protassay.retrieval.reference import ReferenceSet

TOO_LARGE_TO_SCAN = "The reference set is too large for the sensitive search"


def build_reference(
    rows: Sequence[Annotated[Any]],
    searcher: Searcher,
    *,
    finds_weak_hits: bool = True,
    embedder: SequenceEmbedder | None = None,
    other_kinds: Sequence[EvidenceKind] = (),
    seed: int = 0,
    hide_copies: bool = False,
    hide_from_identity: float | None = None,
    entry_names: Mapping[str, str] | None = None,
    stored_residues: Residues | None = None,
    stored_vectors: VectorIndex | None = None,
    caches_hits: bool = False,
    own_rows_at_once: int | None = None,
) -> ReferenceSet:
    """Return a reference set with every kind of evidence that these inputs allow. Nothing is searched yet.

    `ReferenceSet` and `Alignments` describe the settings. A knowledge base gives its stored residues and vectors.
    """
    proteins = [row.protein for row in rows]
    alignments = Alignments(
        proteins,
        searcher,
        # A row can be kept from the other kinds of evidence only if it was aligned, so then all hits are needed.
        top=EVIDENCE_HITS if hide_from_identity is None else len(rows),
        residues=stored_residues,
        caches_hits=caches_hits,
        own_rows_at_once=own_rows_at_once,
    )
    kinds: list[EvidenceKind] = []
    if embedder:
        kinds.append(Embeddings(proteins, embedder, stored_vectors))
    residues, notes = sum(len(protein.sequence) for protein in proteins), []
    if finds_weak_hits and residues <= MAX_SCANNED_RESIDUES:
        kinds.append(WeakHits(proteins, searcher, caches_hits))
    elif finds_weak_hits:
        notes.append(
            f"{TOO_LARGE_TO_SCAN} ({residues:,} residues; the limit is "
            f"{MAX_SCANNED_RESIDUES:,}), so the baselines miss remote relatives; give another search's with --hits."
        )
    if any(protein.structure for protein in proteins):
        kinds.append(StructureHits(proteins, searcher, caches_hits))
    for kind in other_kinds:
        if any(kind.name == earlier.name for earlier in (alignments, *kinds)):
            raise InputError(f"two baselines would be named nearest-{kind.name}; rename the file of hits")
        kinds.append(kind)
    return ReferenceSet(
        rows=rows,
        alignments=alignments,
        other_kinds=kinds,
        seed=seed,
        hide_copies=hide_copies,
        hide_from_identity=hide_from_identity,
        entry_names=entry_names or {},
        notes=notes,
    )
