"""The proteins to annotate."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from protassay.annotation.findings import Query
from protassay.core.errors import InputError
from protassay.core.example import Protein
from protassay.core.progress import announce, say_read
from protassay.core.text import counted
from protassay.datasets.reading import Reading
from protassay.datasets.sources import check_mapping, proteins_of, read_source
from protassay.embeddings.given import TableProtein
from protassay.formats.fasta import fasta_rows
from protassay.formats.files import numbered_lines, read_head
from protassay.formats.headers import Header, after_id, read_header
from protassay.formats.kinds import FASTA
from protassay.formats.origins import ORIGIN_COLUMNS, gene_of_row, name_of_row, taxon_of_row
from protassay.formats.rows import Row, Table
from protassay.formats.sequences import SequenceFaults, dna_notes, read_sequence
from protassay.tasks.task import PlainSequences


class Queries:
    """Read through at once, so that no fault can end a job late. A FASTA file is then read again rather than held."""

    def __init__(self, source: Path | Table, reading: Reading) -> None:
        self._fasta = source if isinstance(source, Path) and FASTA.fits(read_head(source)) else None
        self._held = [] if self._fasta else _read_whole(source, reading)
        self.count, self.taxa = 0, set[str]()
        faults, dna = SequenceFaults(allow_dna=reading.allow_dna), []
        for query in map(_record, faults.usable(_rows(self._fasta), may_skip=True)) if self._fasta else self._held:
            self.count += 1
            self.taxa.update(filter(None, [query.stated.taxon]))
            if dna_notes([Protein(query.id, query.sequence)]):
                dna.append(Protein(query.id, query.sequence[:100]))
        self.count += len(faults.skipped)
        if self._fasta:
            skipped = f", {len(faults.skipped):,} skipped" if faults.skipped else ""
            say_read(f"{source}: no labels; id, sequence; {counted(self.count - len(faults.skipped), 'row')}{skipped}")
        announce([*faults.notes(), *dna_notes(dna)])

    def __iter__(self) -> Iterator[Query]:
        return map(_record, _rows(self._fasta)) if self._fasta else iter(self._held)

    def to_embed(self) -> tuple[list[TableProtein], int]:
        """Return the usable ones as a file of vectors may know them, and the number of all."""
        usable = [TableProtein(query.sequence, (query.id,), row) for row, query in enumerate(self) if query.sequence]
        return usable, self.count


def _rows(fasta: Path) -> Iterator[Row]:
    return fasta_rows(numbered_lines(fasta), fasta)


def _record(row: Row) -> Query:
    try:
        return Query(row.required("id"), read_sequence(row, "sequence"), *_own_words(row))
    except InputError as error:
        return Query(row.required("id"), "", *_own_words(row), fault=str(error).removeprefix(str(row.error(""))))


def _own_words(row: Row) -> tuple[str, Header]:
    """Return what the user says of a protein, as written and as understood. No label is read: it may be the truth."""
    header, name, gene = row.text("header"), name_of_row(row), gene_of_row(row)
    said = read_header(header)
    words = after_id(header) or "; ".join(filter(None, [name, gene, row.text("description", join=" ")]))
    return words, Header(name or said.name, gene or said.gene, said.taxon or taxon_of_row(row), said.ec)


def _read_whole(source: Path | Table, reading: Reading) -> list[Query]:
    read = read_source(source, [PlainSequences], reading, needs_labels=False)
    check_mapping(source, [read], replace(reading, named_columns=ORIGIN_COLUMNS))
    announce(read.notes)
    return [
        Query(protein.id, protein.sequence, *_own_words(entry.row))
        for protein, entry in zip(proteins_of(read), read.entries, strict=True)
    ]
