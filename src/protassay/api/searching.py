"""`search`."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Unpack

from protassay.alignment.blast_table import write_hits
from protassay.alignment.index import Hits, SequenceIndex
from protassay.alignment.relation import Relation
from protassay.api.arguments import local, opened, public, reading_options, searcher_for
from protassay.api.options import Data, SearchOptions
from protassay.core.limits import DEFAULT_IDENTITY
from protassay.core.progress import announce, begin_stage
from protassay.core.text import AnyPath
from protassay.datasets.sources import check_mapping, proteins_of, read_source
from protassay.formats.outputs import Outputs
from protassay.formats.sequences import dna_notes
from protassay.formats.table_output import require_text_name
from protassay.tasks.task import PlainSequences


@dataclass(frozen=True)
class SearchSummary:
    """How many queries and targets there were, and how many hits were written."""

    queries: int
    targets: int
    hits: int
    queries_with_hits: int


@public
def search_sequences(queries: Data, targets: Data, *, out: AnyPath, **options: Unpack[SearchOptions]) -> SearchSummary:
    """Write each query's best hits among the targets in BLAST's 12 columns: `protassay search`."""
    require_text_name(local(out), or_table=True)
    with searcher_for(options) as searcher:
        given, reading = (opened(queries, "queries"), opened(targets, "targets")), reading_options(options)
        sources = [read_source(each, [PlainSequences], reading, needs_labels=False) for each in given]
        check_mapping(given[0], sources, reading)
        asked, searched = map(proteins_of, sources)
        outputs = Outputs("search", [local(out)], [source.paths for source in sources])
        announce([*(note for source in sources for note in source.notes), *dna_notes(asked + searched)])
        del sources
        advance = begin_stage("Searching", len(asked))
        index = SequenceIndex(searched, searcher, Relation(DEFAULT_IDENTITY))
        counts = []

        def found() -> Iterator[tuple[str, Hits]]:
            sequences = [query.sequence for query in asked]
            for query, hits in zip(asked, index.search(sequences, top=options["top"]), strict=True):
                yield query.id, hits
                counts.append(len(hits))
                advance(1)

        with outputs:
            write_hits(local(out), found(), searched)
    return SearchSummary(len(asked), len(searched), sum(counts), sum(map(bool, counts)))
