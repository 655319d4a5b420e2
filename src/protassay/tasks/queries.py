"""Proteins to search with or for, from FASTA or any table with sequences."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from protassay.core.example import Protein
from protassay.core.progress import notices
from protassay.formats.fasta import fasta_rows
from protassay.formats.files import numbered_lines, read_head
from protassay.formats.kinds import FASTA
from protassay.formats.sequences import SequenceFaults
from protassay.tasks.partition import check_mapping, unique_ids
from protassay.tasks.sequences import Unlabelled
from protassay.tasks.sources import Source, read_source


def proteins_of(source: Source) -> list[Protein]:
    read, names = Unlabelled().read_sequence, unique_ids(source.entries)
    return [Protein(name, read(entry.row)) for name, entry in zip(names, source.entries, strict=True)]


def stream_proteins(path: Path, columns: Mapping[str, str]) -> Iterator[Protein]:
    """Yield a file's proteins; FASTA is read only as far as they are asked for."""
    if FASTA.fits(read_head(path)):
        faults = SequenceFaults()
        for row in faults.usable(fasta_rows(numbered_lines(path), path), may_skip=True):
            yield Protein(row.required("id"), Unlabelled().read_sequence(row))
        notes = list(faults.notes())
    else:
        source = read_source(path, Unlabelled.name, columns, needs_labels=False)
        check_mapping(path, [source], columns)
        yield from proteins_of(source)
        notes = source.notes
    for note in notes:
        notices.warning("%s", note)
