"""Sequences as arrays of residue codes, with low-complexity regions masked."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise

import numpy as np

from protassay.alignment.alphabet import ALPHABET, Codes, Indices
from protassay.alignment.repeats import mask_repeats

_RARE_AS_UNKNOWN = str.maketrans("UOJ", "XXX")
_CODE_OF_LETTER = bytes.maketrans(f"{ALPHABET}UOJ".encode(), bytes(map(ALPHABET.index, f"{ALPHABET}XXX")))
_LETTER_OF_CODE = bytes.maketrans(bytes(range(len(ALPHABET))), ALPHABET.encode())
_MASKED_AT_ONCE = 400_000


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
        return cut(self.starts, size)


def cut(starts: Indices, size: int) -> list[slice]:
    cuts = np.searchsorted(starts, np.arange(0, starts[-1], size))
    return [slice(*pair) for pair in pairwise(sorted({*cuts.tolist(), len(starts) - 1}))]


def letters(codes: Codes) -> bytes:
    return codes.tobytes().translate(_LETTER_OF_CODE)


def scorable(sequence: str) -> str:
    """Replace the letters that BLOSUM62 lacks."""
    return sequence.translate(_RARE_AS_UNKNOWN)


def encode(sequences: Sequence[str], executor: Executor, *, lightly: bool = False) -> Residues:
    """`lightly` asks for the certainty that DIAMOND and MMseqs2 mask at, instead of tantan's default."""
    plain = plain_codes("".join(sequences))
    whole = Residues(plain, plain, np.cumsum([0, *map(len, sequences)], dtype=np.int64))
    masked = executor.map(
        partial(_masked, 0.9 if lightly else 0.5), map(whole.__getitem__, whole.blocks(_MASKED_AT_ONCE))
    )
    return Residues(plain, np.concatenate([plain[:0], *masked]), whole.starts)


def _masked(certainty: float, sequences: Residues) -> Codes:
    return mask_repeats(sequences.plain, sequences.starts, certainty)


def plain_codes(sequence: str) -> Codes:
    return np.frombuffer(bytearray(sequence, "ascii").translate(_CODE_OF_LETTER), dtype=np.uint8)
