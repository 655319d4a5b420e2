"""The one place where a reference set is put together."""

from collections.abc import Mapping, Sequence
from typing import Any

from protassay.alignment.residues import Residues
from protassay.alignment.searcher import Searcher
from protassay.core.example import Annotated
from protassay.core.limits import EVIDENCE_HITS
from protassay.embeddings.embedder import Embedder
from protassay.embeddings.vectors import VectorIndex
from protassay.retrieval.evidence.alignment import Alignments
from protassay.retrieval.evidence.embedding import Embeddings
from protassay.retrieval.evidence.kind import EvidenceKind
from protassay.retrieval.reference import ReferenceSet


def build_reference(
    rows: Sequence[Annotated[Any]],
    searcher: Searcher,
    *,
    embedder: Embedder | None = None,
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
    return ReferenceSet(
        rows=rows,
        alignments=alignments,
        other_kinds=[*kinds, *other_kinds],
        seed=seed,
        hide_copies=hide_copies,
        hide_from_identity=hide_from_identity,
        entry_names=entry_names or {},
    )
