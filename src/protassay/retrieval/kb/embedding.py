"""Where the vectors of new proteins come from, for a knowledge base that has vectors of its own."""

from collections.abc import Callable, Iterable
from pathlib import Path

from protassay.alignment.searcher import Searcher
from protassay.core.errors import InputError
from protassay.core.progress import notices
from protassay.embeddings.embedder import SequenceEmbedder
from protassay.embeddings.from_file import FROM_FILE, FileEmbedder, Wanted
from protassay.embeddings.given import TableProtein
from protassay.formats.records import Record
from protassay.formats.vector_files import names_vector_file
from protassay.retrieval.kb.knowledge_base import KnowledgeBase
from protassay.retrieval.kb.store import map_array


def base_embedder(
    base: KnowledgeBase,
    named: str | Path | None,
    searcher: Searcher,
    wanted: Callable[[], Wanted],
    *,
    required: bool = False,
) -> SequenceEmbedder | None:
    """Return the base's own encoder, or if it was built from a file of vectors, the `named` file's."""
    stored = base.info.embedding
    if not (stored and stored.fingerprint.startswith(FROM_FILE)):
        return base.embedder(str(named) if named else None, searcher, required=required)
    if not (named or required):
        notices.warning(
            "%s was built with a file of vectors; using alignments alone, unless --embedding gives the queries'.",
            base.folder,
        )
        return None
    if named and not names_vector_file(named):
        raise InputError(f"{base.folder} was built with the file {stored.name}, so --embedding must be a file too")
    vectors = map_array(base.data / "vectors.npy")
    known = dict(zip((record.sequence for record in base.records), vectors, strict=True))
    return FileEmbedder(Path(named or stored.name), *wanted(), stored=known)


def stored_proteins(records: Iterable[Record]) -> Wanted:
    return [TableProtein(record.sequence, (record.id,)) for record in records if record.is_annotated], None
