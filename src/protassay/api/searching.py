"""`search`."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from protassay.api.arguments import AnyPath, announce, local, require_positive
from protassay.core import limits
from protassay.core.progress import begin_stage
from protassay.formats.files import prepare_output
from protassay.formats.hub import located
from protassay.formats.table_output import require_text_name
from protassay.search.blast_table import write_hits
from protassay.search.index import Hit, SequenceIndex
from protassay.search.relation import Relation
from protassay.search.searcher import open_searcher
from protassay.tasks.partition import check_mapping, dna_notes
from protassay.tasks.queries import proteins_of
from protassay.tasks.sequences import Unlabelled
from protassay.tasks.sources import read_source


@dataclass(frozen=True)
class SearchSummary:
    queries: int
    targets: int
    hits: int
    queries_with_hits: int


def search_sequences(
    queries: AnyPath,
    targets: AnyPath,
    *,
    out: AnyPath,
    top: int = limits.DEFAULT_TOP,
    columns: Mapping[str, str] | None = None,
    engine: str = "builtin",
    scheduler: str | None = None,
    threads: int | None = None,
) -> SearchSummary:
    """Write each query's best hits among the targets in BLAST's 12 columns: `protassay search`."""
    require_positive(top=top, threads=threads)
    require_text_name(local(out), or_table=True)
    with open_searcher(engine, threads, scheduler) as searcher:
        paths = located(queries), located(targets)
        sources = [read_source(path, Unlabelled.name, columns or {}, needs_labels=False) for path in paths]
        check_mapping(paths[0], sources, columns or {})
        asked, searched = map(proteins_of, sources)
        prepare_output(local(out), (table.path for source in sources for table in source.tables))
        announce([*(note for source in sources for note in source.notes), *dna_notes(asked + searched)])
        del sources
        advance = begin_stage("Searching", len(asked))
        index = SequenceIndex(searched, searcher, Relation(limits.DEFAULT_IDENTITY))
        counts = []

        def hits() -> Iterator[list[tuple[str, str, Hit]]]:
            for query, matches in zip(asked, index.search([query.sequence for query in asked], top=top), strict=True):
                yield [(query.id, searched[hit.target].id, hit) for hit in matches.hits]
                counts.append(len(matches.hits))
                advance(1)

        write_hits(local(out), hits())
    return SearchSummary(len(asked), len(searched), sum(counts), sum(map(bool, counts)))
