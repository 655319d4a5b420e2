"""Telling DNA and RNA from protein. Their letters are all amino acids too, so only their shares can tell."""

import re
from collections import Counter

from protassay.core.errors import InputError, excerpt
from protassay.formats.rows import Row

_NUCLEOTIDES = re.compile(r"[ACGTUNRYKMSWBDHV\s.*`-]*+", re.IGNORECASE)
_MIN_LENGTH = 40
_REMEDY = "give proteins, or add --allow-dna to read the letters as amino acids"


def is_dna(sequence: str) -> bool:
    """A real protein may be a repeat of alanine, glycine and threonine, but then lacks one of the four bases.

    >>> is_dna("ATGGCC" * 10), is_dna("AATAATPA" * 10), is_dna("GAGAGT" * 10), is_dna("ATGGCC")
    (True, False, False, False)
    """
    return bool(_NUCLEOTIDES.fullmatch(sequence)) and _has_shares_of_dna(_letters(sequence))


def _letters(sequence: str) -> Counter[str]:
    upper = sequence.upper().replace("U", "T")
    return Counter({letter: upper.count(letter) for letter in set(upper) if letter.isalpha()})


def _has_shares_of_dna(letters: Counter[str]) -> bool:
    bases = [letters[base] for base in "ACGT"]
    return letters.total() >= _MIN_LENGTH and all(bases) and sum(bases) + letters["N"] >= 0.9 * letters.total()


class DnaCheck:
    """Refuses a long sequence of DNA at once, and short ones if a file has nothing else."""

    def __init__(self) -> None:
        self._first: Row | None = None
        self._short: Counter[str] = Counter()
        self._has_protein = False

    def see(self, sequence: str, row: Row) -> None:
        if not _NUCLEOTIDES.fullmatch(sequence):
            self._has_protein = True
        elif _has_shares_of_dna(letters := _letters(sequence)):
            name = excerpt(row.text("id")) or "the sequence"
            raise InputError(f"{row.path}: {name} looks like DNA or RNA (row {row.number}); {_REMEDY}")
        else:
            self._first = self._first or row
            self._short += letters

    def finish(self) -> None:
        if self._first and not self._has_protein and _has_shares_of_dna(self._short):
            raise InputError(f"{self._first.path}: the sequences look like DNA or RNA; {_REMEDY}")
