"""Amino-acid sequences as people paste them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from protassay.core.errors import InputError, excerpt, listing
from protassay.core.example import Protein
from protassay.core.limits import MAX_RESIDUES
from protassay.formats.rows import Row

NOT_GIVEN = object()
"""Stands in each row of a table that has no sequences and needs none."""

_FILLER = r"\s.\-`\u200b\ufeff"
_NOT_A_RESIDUE = re.compile(rf"[^A-Za-z{_FILLER}]")
_NOT_A_RESIDUE_OR_JOIN = re.compile(rf"[^A-Za-z|{_FILLER}]")
_FILLERS = re.compile(rf"[{_FILLER}]+")
# What databases and scripts write where they have no sequence. These words are all amino-acid letters.
_PLACEHOLDER = re.compile(
    r"(?i)\b(?:sequence|(?:un)?available|not found|annotated)\b|^(?:none|null|unknown|missing|error|obsolete|deleted)\b"
)
_LONGEST_PLACEHOLDER = 100
_CUT_SHORT = re.compile(r"[A-Za-z]{10,}+ ?\.\.\. ?[A-Za-z]*+")
_NUCLEOTIDES = re.compile(r"[ACGTUN]{40,}")


def read_sequence(row: Row, column: str, *, in_parts: bool = False) -> str:
    """Return a cell's residues in upper case, without spaces, gaps, code fences or a final stop.

    A stop inside it becomes an unknown residue. With `in_parts`, `|` may join the parts of a fragment, and is kept.
    """
    if row.cells.get(column) is NOT_GIVEN:
        return ""
    sequence = row.text(column)
    if len(sequence) < _LONGEST_PLACEHOLDER and _PLACEHOLDER.search(sequence):
        raise row.error(f'{column} is "{excerpt(sequence)}"; expected amino-acid letters')
    if not (sequence.isascii() and sequence.isalpha()):
        sequence = _without_final_stop(sequence).replace("*", "X")
        if stray := (_NOT_A_RESIDUE_OR_JOIN if in_parts else _NOT_A_RESIDUE).search(sequence):
            raise row.error(f'{column} holds "{stray[0]}" at position {stray.start() + 1}; expected amino-acid letters')
        if _CUT_SHORT.fullmatch(sequence):
            raise row.error(f'{column} was cut short with "..." when it was saved; save it again whole')
        sequence = _FILLERS.sub("", sequence).strip("|")
    if not sequence:
        raise row.error(f"{column} is empty")
    if len(sequence) > MAX_RESIDUES:
        raise row.error(f"{column} has {len(sequence):,} residues; the limit is {MAX_RESIDUES:,}")
    return sequence.upper()


def _without_final_stop(sequence: str) -> str:
    return sequence.rstrip("` \n*")


class SequenceFaults:
    """What was wrong with a file's sequences, though the rest can be used."""

    def __init__(self) -> None:
        self.skipped: list[Row] = []
        self._causes: list[str] = []
        self._with_stops: list[Row] = []

    def usable(self, rows: Iterable[Row], *, may_skip: bool) -> Iterator[Row]:
        """A FASTA record that holds no protein may be skipped, so that it does not end a proteome."""
        has_yielded = False
        for row in rows:
            try:
                if may_skip:
                    read_sequence(row, "sequence")
            except InputError as error:
                self.skipped.append(row)
                self._causes.append(str(error))
                continue
            cell = row.cells.get("sequence") or row.cells.get("seq_fragment")
            if isinstance(cell, str) and "*" in cell and "*" in _without_final_stop(cell):
                self._with_stops.append(row)
            has_yielded = True
            yield row
        if self._causes and not has_yielded:
            raise InputError(self._causes[0])

    def notes(self) -> Iterator[str]:
        if self.skipped:
            yield (
                f"Records that hold no protein were skipped ({len(self.skipped):,}): {_named(self.skipped)}. "
                f"The first: {self._causes[0]}."
            )
        if stopped := self._with_stops:
            yield (
                f"{stopped[0].path}: sequences with a stop (*) inside, which is read as an unknown residue "
                f"({len(stopped):,}): {_named(stopped)}."
            )


def _named(rows: Iterable[Row]) -> str:
    return listing((row.text("id") or f"row {row.number}" for row in rows), 20)


def dna_notes(proteins: Sequence[Protein]) -> list[str]:
    dna = [protein.id for protein in proteins if _NUCLEOTIDES.fullmatch(protein.sequence)]
    return [f"These sequences look like DNA or RNA, not protein: {listing(dna)}."] if dna else []


def refuse_dna(proteins: Sequence[Protein], path: Path) -> None:
    if dna := [protein.id for protein in proteins if _NUCLEOTIDES.fullmatch(protein.sequence)]:
        raise InputError(f"{path}: {listing(dna)} look like DNA or RNA; translate them, or add --allow-dna")
