"""`search`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

from protassay.alignment.blast_table import write_hits
from protassay.alignment.index import Hits, SequenceIndex
from protassay.alignment.relation import Relation
from protassay.api.arguments import local, opened, public, reading_options, searcher_for
from protassay.api.options import Data, SearchOptions
from protassay.core.errors import InputError, listing
from protassay.core.example import Protein
from protassay.core.limits import DEFAULT_IDENTITY
from protassay.core.progress import announce, begin_stage
from protassay.core.text import AnyPath
from protassay.datasets.reading import Reading
from protassay.datasets.sources import check_mapping, proteins_of, read_source
from protassay.formats.outputs import Outputs
from protassay.formats.rows import Table
from protassay.formats.sequences import dna_notes
from protassay.formats.structure_folders import read_structures
from protassay.formats.structures import is_structure_file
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
    by_structure, top = options["by"] == "structure", options["top"]
    if (by_structure or options["sensitive"]) and (options["engine"] != "builtin" or options["scheduler"]):
        flag = "--by structure" if by_structure else "--sensitive"
        raise InputError(f"{flag} compares every pair on this machine, so it takes no --engine or --scheduler")
    with searcher_for(options) as searcher:
        inputs = opened(queries, "queries"), opened(targets, "targets")
        (asked, searched), paths = _read(inputs, reading_options(options), by_structure)
        outputs = Outputs("search", [local(out)], paths)
        advance, sequences = begin_stage("Searching", len(asked)), [query.sequence for query in asked]
        if by_structure:
            from protassay.alignment.structural import StructureIndex

            found = StructureIndex(searched, searcher).search(asked, top=top)
        elif options["sensitive"]:
            from protassay.alignment.sensitive import SensitiveIndex

            found = SensitiveIndex(searched, searcher).search(sequences, top=top)
        else:
            found = SequenceIndex(searched, searcher, Relation(DEFAULT_IDENTITY)).search(sequences, top=top)
        counts = []

        def counted() -> Iterator[tuple[str, Hits]]:
            for query, hits in zip(asked, found, strict=True):
                yield query.id, hits
                counts.append(len(hits))
                advance(1)

        with outputs:
            write_hits(local(out), counted(), searched)
    return SearchSummary(len(asked), len(searched), sum(counts), sum(map(bool, counts)))


def _read(
    inputs: Sequence[Path | Table], reading: Reading, by_structure: bool
) -> tuple[list[list[Protein]], list[Sequence[Path]]]:
    """Return the proteins of each input, and the files that they came from."""
    proteins, sources = [], []
    paths: list[Sequence[Path]] = []
    for each in inputs:
        if by_structure and isinstance(each, Path) and (files := _structure_files(each)):
            proteins.append(read_structures(each))
            paths.append(files)
        elif isinstance(each, Path) and is_structure_file(each):
            raise InputError(f"{each}: is a structure file; add --by structure")
        else:
            sources.append(read_source(each, [PlainSequences], reading, needs_labels=False))
            proteins.append(proteins_of(sources[-1]))
            paths.append(sources[-1].paths)
    if sources:
        check_mapping(inputs[0], sources, reading)
    announce([*(note for source in sources for note in source.notes), *dna_notes(proteins[0] + proteins[1])])
    if by_structure:
        for each, read in zip(inputs, proteins, strict=True):
            _check_structures(each if isinstance(each, Path) else each.path, read)
    return proteins, paths


def _structure_files(path: Path) -> list[Path]:
    return list(filter(is_structure_file, path.rglob("*") if path.is_dir() else [path]))


def _check_structures(path: Path, proteins: Sequence[Protein]) -> None:
    lacking = [protein.id for protein in proteins if not protein.structure]
    if len(lacking) == len(proteins):
        raise InputError(f"{path}: has no structures; --by structure needs a 3di column, or PDB or mmCIF files")
    if lacking:
        announce([f"{path}: left out {len(lacking):,} of {len(proteins):,}, with no structure: {listing(lacking)}."])
