"""Amino-acid sequences as people paste them."""

import re
import string
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from protassay.core.errors import InputError, excerpt, listing
from protassay.core.example import Protein
from protassay.core.limits import MAX_RESIDUES
from protassay.formats.nucleotides import DnaCheck, is_dna
from protassay.formats.rows import Row

NOT_GIVEN = object()
"""Stands in each row of a table that has no sequences and needs none."""

_CAPITALS = string.ascii_uppercase.encode()
_FILLER = r"\s.\-`\u200b\ufeff"
_NOT_A_RESIDUE = re.compile(rf"[^A-Za-z{_FILLER}]")
_NOT_A_RESIDUE_OR_JOIN = re.compile(rf"[^A-Za-z|{_FILLER}]")
_FILLERS = re.compile(rf"[{_FILLER}]+")
# What databases and scripts write where they have no sequence. These words are all amino-acid letters.
_PLACEHOLDER = re.compile(
    r"(?i)\b(?:sequence|(?:un)?available|not found|annotated)\b|^(?:none|null|unknown|missing|error|obsolete|deleted)\b"
)
_MAX_PLACEHOLDER_LENGTH = 100
_CUT_SHORT = re.compile(r"[A-Za-z]{10,}+ ?\.\.\. ?[A-Za-z]*+")
# SaProt writes a lower-case 3Di letter after each residue, and # for either where it is not known.
_PAIRED = re.compile(r"(?=.*[a-z#])(?:[A-Z#][a-z#]){3,}+[A-Z]?")
_THREE_LETTERS = re.compile(r"(?:[A-Z][a-z]{2}-?){3,}+")
_NAMES = "Ala Cys Asp Glu Phe Gly His Ile Lys Leu Met Asn Pro Gln Arg Ser Thr Val Trp Tyr Sec Pyl Asx Glx Xaa Ter"
_LETTER_OF = dict(zip(_NAMES.split(), "ACDEFGHIKLMNPQRSTVWYUOBZX*", strict=True))
_DEAD_ENTRY = re.compile(r"(?:deleted|obsolete|(?:de)?merged(?: into .*)?)\.?", re.IGNORECASE)


def read_sequence(row: Row, column: str, *, in_parts: bool = False) -> str:
    """Return a cell's residues in upper case, without spaces, gaps, code fences or a final stop.

    A stop inside it becomes an unknown residue. With `in_parts`, `|` may join the parts of a fragment, and is kept.
    """
    if (cell := row.cells.get(column)) is NOT_GIVEN:
        return ""
    if isinstance(cell, str) and _MAX_PLACEHOLDER_LENGTH <= len(cell) <= MAX_RESIDUES and _is_all_capitals(cell):
        return cell
    sequence = row.text(column)
    if len(sequence) < _MAX_PLACEHOLDER_LENGTH and _PLACEHOLDER.search(sequence):
        raise row.error(f'{column} is "{excerpt(sequence)}"; expected amino-acid letters')
    if sequence != sequence.upper() or "#" in sequence:
        sequence = _one_letter_each(sequence)
    if not sequence.encode().isalpha():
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


def _is_all_capitals(text: str) -> bool:
    return text.isascii() and not text.encode().translate(None, _CAPITALS)


def _one_letter_each(sequence: str) -> str:
    """Read SaProt's pairs of letters, and three-letter names.

    >>> _one_letter_each("MdKv#pL#"), _one_letter_each("Met-Lys-Val"), _one_letter_each("mkvLA")
    ('MKXL', 'MKV', 'mkvLA')
    """
    if _PAIRED.fullmatch(whole := "".join(sequence.split()).strip("`*")):
        return whole[::2].replace("#", "X")
    if _THREE_LETTERS.fullmatch(whole) and _LETTER_OF.keys() >= set(names := re.findall("[A-Z][a-z]{2}", whole)):
        return "".join(map(_LETTER_OF.__getitem__, names))
    return sequence


def _without_final_stop(sequence: str) -> str:
    return sequence.rstrip("` \n*")


class SequenceFaults:
    """What was wrong with a file's sequences, though the rest can be used."""

    def __init__(self, *, allow_dna: bool) -> None:
        self._dna = None if allow_dna else DnaCheck()
        self._dead: list[Row] = []
        self.skipped: list[Row] = []
        self._faulty: list[Row] = []
        self._causes: list[str] = []
        self._with_stops: list[Row] = []

    def usable(self, rows: Iterable[Row], *, may_skip: bool) -> Iterator[Row]:
        """A FASTA record that holds no protein may be skipped, so that it does not end a proteome."""
        has_yielded = False
        for row in rows:
            cell = row.cells.get("sequence") or row.cells.get("seq_fragment")
            if not cell and _is_dead_entry(row):
                self.skipped.append(row)
                self._dead.append(row)
                continue
            try:
                if may_skip:
                    read_sequence(row, "sequence")
            except InputError as error:
                self.skipped.append(row)
                self._faulty.append(row)
                self._causes.append(str(error))
                continue
            if self._dna and isinstance(cell, str):
                self._dna.see(cell, row)
            if isinstance(cell, str) and "*" in cell and "*" in _without_final_stop(cell):
                self._with_stops.append(row)
            has_yielded = True
            yield row
        if self._causes and not has_yielded:
            raise InputError(self._causes[0])
        if self._dna:
            self._dna.finish()

    def notes(self) -> Iterator[str]:
        if dead := self._dead:
            yield f"{dead[0].path}: deleted or merged UniProt entries were skipped ({len(dead):,}): {_named(dead)}."
        if self._faulty:
            yield (
                f"Records that hold no protein were skipped ({len(self._faulty):,}): {_named(self._faulty)}. "
                f"The first: {self._causes[0]}."
            )
        if stopped := self._with_stops:
            yield (
                f"{stopped[0].path}: sequences with a stop (*) inside, which is read as an unknown residue "
                f"({len(stopped):,}): {_named(stopped)}."
            )


def _named(rows: Iterable[Row]) -> str:
    return listing((row.text("id") or f"row {row.number}" for row in rows), 20)


def _is_dead_entry(row: Row) -> bool:
    """UniProt's exports keep a row for such an accession, with a word for its name or with nothing else at all."""
    if "entry" not in row.as_read:
        return any(_DEAD_ENTRY.fullmatch(row.text(name, join=" ")) for name in ("protein_names", "protein_name"))
    others = (row.text(name, join=" ") for name in row.as_read if name not in ("from", "entry", "entry_name"))
    filled = list(filter(None, others))
    return not filled or any(map(_DEAD_ENTRY.fullmatch, filled))


def dna_notes(proteins: Sequence[Protein]) -> list[str]:
    dna = [protein.id for protein in proteins if is_dna(protein.sequence)]
    return [f"These sequences look like DNA or RNA, not protein: {listing(dna)}."] if dna else []


def refuse_dna(proteins: Sequence[Protein], path: Path) -> None:
    """For the first proteins of a file that is too large to check whole."""
    check = DnaCheck()
    for number, protein in enumerate(proteins, 1):
        check.see(protein.sequence, Row(path, number, {"id": protein.id}))
    check.finish()
