"""Sequences as arrays of residue codes, with low-complexity regions masked."""

import math
import re
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise

import numpy as np
import pyopal
import pytantan
from numpy.typing import NDArray

GAP_OPEN = 11
GAP_EXTEND = 1
# pyopal's opening cost includes the gap's first residue.
ALIGNER = pyopal.Aligner("BLOSUM62", gap_open=GAP_OPEN + GAP_EXTEND, gap_extend=GAP_EXTEND)
ALPHABET = str(ALIGNER.alphabet)
UNKNOWN = ALPHABET.index("X")
BLOSUM62 = np.array([ALIGNER.scoring_matrix[letter] for letter in ALPHABET], dtype=np.int8)

_RARE_AS_UNKNOWN = str.maketrans("UOJ", "XXX")
_CODE_OF_LETTER = bytes.maketrans(ALPHABET.encode(), bytes(range(len(ALPHABET))))
_LETTER_OF_CODE = bytes.maketrans(bytes(range(len(ALPHABET))), ALPHABET.encode())
_MASKED_AT_ONCE = 1000

Codes = NDArray[np.uint8]
Indices = NDArray[np.int64]

# Long repeats are judged in stretches of 60; a short remainder stays with the last one.
_REPEAT = re.compile(r"[a-z]{1,100}(?![a-z])|[a-z]{60}")
_LEAST_DIVERSE_BITS = 3.6


@dataclass(frozen=True)
class Residues:
    """Sequences end to end: sequence i lies between `starts[i]` and `starts[i + 1]`."""

    plain: Codes
    masked: Codes
    starts: Indices

    def joined(self, others: Sequence["Residues"]) -> "Residues":
        parts = [self, *others]
        return Residues(
            np.concatenate([part.plain for part in parts]),
            np.concatenate([part.masked for part in parts]),
            np.cumsum(np.concatenate([[0], *(part.lengths for part in parts)])),
        )

    def __len__(self) -> int:
        return len(self.starts) - 1

    @cached_property
    def lengths(self) -> Indices:
        return np.diff(self.starts)

    def __getitem__(self, span: slice) -> "Residues":
        first, last, _ = span.indices(len(self))
        start, stop = self.starts[first], self.starts[last]
        return Residues(self.plain[start:stop], self.masked[start:stop], self.starts[first : last + 1] - start)

    def sequence(self, number: int) -> tuple[Codes, Codes]:
        """Return one sequence, plain and masked."""
        span = slice(self.starts[number], self.starts[number + 1])
        return self.plain[span], self.masked[span]

    def take(self, numbers: Indices) -> "Residues":
        """Return the sequences with these numbers."""
        spans = [slice(0), *map(slice, self.starts[numbers].tolist(), self.starts[numbers + 1].tolist())]
        plain, masked = (np.concatenate([codes[span] for span in spans]) for codes in (self.plain, self.masked))
        return Residues(plain, masked, np.append(0, np.cumsum(self.lengths[numbers])))

    def masked_only(self) -> "Residues":
        """Return sequences that pickle to half the size, for work that never reads the plain residues."""
        return Residues(self.masked, self.masked, self.starts)

    def blocks(self, size: int) -> list[slice]:
        """Cut into runs of whole sequences with about `size` residues each."""
        cuts = np.searchsorted(self.starts, np.arange(0, self.starts[-1], size))
        return [slice(*pair) for pair in pairwise(sorted({*cuts.tolist(), len(self)}))]


def letters(codes: Codes) -> bytes:
    return codes.tobytes().translate(_LETTER_OF_CODE)


def scorable(sequence: str) -> str:
    """Replace the letters that BLOSUM62 lacks."""
    return sequence.translate(_RARE_AS_UNKNOWN)


def encode(sequences: Sequence[str], executor: Executor, *, lightly: bool = False) -> Residues:
    sequences = [scorable(sequence) for sequence in sequences]
    chunks = [sequences[start : start + _MASKED_AT_ONCE] for start in range(0, len(sequences), _MASKED_AT_ONCE)]
    masked = "".join("".join(chunk) for chunk in executor.map(partial(mask, lightly=lightly), chunks))
    starts = np.cumsum([0, *map(len, sequences)], dtype=np.int64)
    return Residues(_codes("".join(sequences)), _codes(masked), starts)


def plain_codes(sequence: str) -> Codes:
    return _codes(scorable(sequence))


def _codes(text: str) -> Codes:
    return np.frombuffer(bytearray(text, "ascii").translate(_CODE_OF_LETTER), dtype=np.uint8)


def mask(sequences: Sequence[str], *, lightly: bool = False) -> list[str]:
    """Replace low-complexity stretches with X.

    tantan also flags tandem copies of real domains, such as zinc fingers and WD40 repeats. Masking those would
    hide whole families from the search, so flagged stretches with a diverse composition are kept.
    `lightly` asks tantan for the certainty that DIAMOND and MMseqs2 do, instead of its default.
    """
    finder = pytantan.RepeatFinder(pytantan.default_scoring_matrix(protein=True), protein=True)
    flagged = (finder.mask_repeats(sequence, threshold=0.9 if lightly else 0.5) for sequence in sequences)
    return [text if text.isupper() else _REPEAT.sub(_mask_unless_diverse, text) for text in flagged]


def _mask_unless_diverse(repeat: re.Match[str]) -> str:
    residues = repeat[0]
    if len(kinds := set(residues)) < 2**_LEAST_DIVERSE_BITS:
        return "X" * len(residues)
    shares = [residues.count(kind) / len(residues) for kind in sorted(kinds)]
    entropy = -sum(share * math.log2(share) for share in shares)
    return residues.upper() if entropy >= _LEAST_DIVERSE_BITS else "X" * len(residues)
