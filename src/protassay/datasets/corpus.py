"""Reading a FASTA file of any size, one part at a time."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from pydantic import BaseModel

from protassay.core.errors import InputError
from protassay.core.example import Protein
from protassay.core.limits import EVIDENCE_HITS
from protassay.core.progress import begin_stage
from protassay.core.text import counted
from protassay.datasets.placing import split_name
from protassay.formats.fasta import fasta_rows
from protassay.formats.fasta_fields import stated_split
from protassay.formats.files import numbered_lines, read_head
from protassay.formats.kinds import FASTA
from protassay.formats.rows import Row, Table
from protassay.formats.sequences import dna_notes, read_sequence, refuse_dna

PART_RESIDUES = 20_000_000
# What a protein's objects weigh, in residues, so that a corpus of peptides needs no more memory.
_PROTEIN_WEIGHT = 50
_SKIPPED = "Records that hold no protein were skipped"


class Survey(BaseModel, frozen=True):
    """What a first reading tells. E-values need the size of the whole corpus before any part is searched."""

    proteins: int
    residues: int
    only_train: bool
    """Whether some headers say `split=train`, so that the others are no training rows."""
    notes: list[str]
    unread: list[str] | None = None
    """None in the progress that the first releases saved."""


@dataclass(frozen=True)
class Corpus:
    path: Path
    allow_dna: bool = False

    @classmethod
    def of(cls, train: Path | Table | None, data: Path | Table, *, allow_dna: bool) -> "Corpus | None":
        """A pipe cannot be read twice, and a file that also holds the test rows is read whole anyway."""
        if not (isinstance(train, Path) and FASTA.fits(read_head(train))):
            return None
        return (
            None if isinstance(data, Path) and train.resolve().is_relative_to(data.resolve()) else cls(train, allow_dna)
        )

    def stand_in(self) -> Table:
        """Return a table that says what kind of training rows these are: sequences with no labels."""
        row = Row(self.path, 1, {"id": "0", "sequence": "X"})
        return Table(self.path, list(row.cells), [row], {}, is_fasta=True)

    def survey(self) -> Survey:
        advance, first = begin_stage("Reading the corpus", None), list[Protein]()
        proteins, residues, faults = Counter[str](), Counter[str](), Counter[str]()
        first_fault: dict[str, str] = {}

        def note(fault: str, where: str) -> None:
            faults[fault] += 1
            first_fault.setdefault(fault, where)

        for protein, split in self._proteins(note):
            proteins[split] += 1
            residues[split] += len(protein.sequence)
            if len(first) < EVIDENCE_HITS:
                first.append(protein)
            advance(1)
        used = [split for split in proteins if _is_used(split, "train" in proteins)]
        if not used:
            raise InputError(next(iter(first_fault.values()), f"{self.path}: holds no training rows"))
        if not self.allow_dna:
            refuse_dna(first, self.path)
        unread = [f"{self.path}: {counted(faults[_SKIPPED], 'record')} skipped"] if faults[_SKIPPED] else []
        if unused := sum(count for split, count in proteins.items() if split not in (*used, "test", "dropped")):
            unread.append(f"{self.path}: {counted(unused, 'record')} not marked train, beside those that are")
        return Survey(
            unread=unread,
            proteins=sum(proteins[split] for split in used),
            residues=sum(residues[split] for split in used),
            only_train="train" in proteins,
            notes=[f"{fault} ({count:,}). The first: {first_fault[fault]}." for fault, count in faults.items()]
            + dna_notes(first),
        )

    def parts(self, survey: Survey, start: int) -> Iterator[list[Protein]]:
        used = (protein for protein, split in self._proteins(lambda *_: None) if _is_used(split, survey.only_train))
        part, size = [], 0
        for protein in islice(used, start, None):
            part.append(protein)
            if (size := size + len(protein.sequence) + _PROTEIN_WEIGHT) >= PART_RESIDUES:
                yield part
                part, size = [], 0
        if part:
            yield part

    def _proteins(self, note: Callable[[str, str], object]) -> Iterator[tuple[Protein, str]]:
        for row in fasta_rows(numbered_lines(self.path), self.path, numbers_repeats=False):
            split = split_name(stated_split(row))
            try:
                protein = Protein(row.cells["id"], read_sequence(row, "sequence"))
            except InputError as error:
                if split != "dropped":
                    note(_SKIPPED, f"{error}, in {row.cells['id']}")
                continue
            if "*" in row.cells["sequence"].rstrip("*"):
                note("Sequences have a stop (*) inside, which is read as an unknown residue", protein.id)
            yield protein, split


def _is_used(split: str, only_train: bool) -> bool:
    return split == "train" if only_train else split != "dropped"
