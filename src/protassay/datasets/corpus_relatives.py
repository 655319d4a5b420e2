"""The search of a corpus for a run. Its progress is in the cache, so every run on the same data shares it."""

from collections.abc import Collection
from functools import partial

from protassay.alignment.relation import Relation
from protassay.alignment.searcher import Searcher
from protassay.core.example import Annotated, Protein
from protassay.core.progress import say_read
from protassay.core.text import counted
from protassay.datasets.corpus import Corpus
from protassay.datasets.corpus_search import Progress, announce_resuming, search_corpus
from protassay.formats.cache import content_digest, read_entry, write_entry
from protassay.formats.files import file_digest
from protassay.retrieval.saved_hits import engine_version


def corpus_relatives(
    corpus: Corpus, sequences: Collection[str], searcher: Searcher, relation: Relation
) -> tuple[set[str], list[str]]:
    """Return the sequences that have a relative in the corpus, and notes about its records."""
    asked = sorted(sequences)
    queries = [Annotated(Protein(str(number), sequence), "", None) for number, sequence in enumerate(asked)]
    inputs = [file_digest(corpus.path), corpus.allow_dna, relation, engine_version(searcher.engine_name), *asked]
    entry = f"corpora/{content_digest(inputs)}"
    if saved := read_entry(entry):
        progress = Progress.model_validate_json(saved)
    else:
        progress = Progress.begun(corpus, queries, {})
    survey = progress.survey
    say_read(f"{corpus.path}: the corpus; {counted(survey.proteins, 'sequence')}")
    if progress.searched < survey.proteins:
        if progress.searched:
            announce_resuming(progress)
        progress = search_corpus(corpus, queries, progress, searcher, relation, partial(_save, entry))
    related = {sequence for sequence, best in zip(asked, progress.found, strict=True) if best.closest.related}
    notes = [f"In the corpus: {note}" for note in survey.notes]
    return related, notes + [f"Not searched: {part}." for part in survey.unread or ()]


def _save(entry: str, progress: Progress) -> None:
    write_entry(entry, progress.model_dump_json().encode())
