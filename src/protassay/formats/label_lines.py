"""Telling a line of labels below a sequence, as SignalP and CAID write it, from the sequence's next line."""

import re
from collections.abc import Sequence
from itertools import pairwise

_NUMBERS = re.compile(r"[-.,\s?]*+\d[-\d.,\s?]*+")
_USUAL_WIDTHS = (50, 60, 70, 80, 100)
# Secondary structure, topology, signal peptides and disorder.
_STATES = frozenset("BCDEGHILMOPSTUX-.")
_MAX_STATES = 10
_MIN_LENGTH = 10


def halves(lines: Sequence[str]) -> tuple[str, str] | None:
    """Return a record's sequence and labels, if its lines can be parted into the two."""
    if len(lines) < 2:
        return None
    if _NUMBERS.fullmatch(lines[-1]) and not _NUMBERS.fullmatch(lines[0]):
        start = next(at for at, line in enumerate(lines) if not any(map(str.isalpha, line)) and at)
        return "".join(lines[:start]), "".join(lines[start:])
    middle = len(lines) // 2
    sequence, labels = "".join(lines[:middle]), "".join(lines[middle:])
    return (sequence, labels) if len(labels) in (len(sequence), len(sequence.rstrip("*"))) else None


def looks_labelled(lines: Sequence[str]) -> bool:
    """Labels are numbers, or a few letters in runs. A protein's residues change at nearly every place.

    >>> looks_labelled(["MKVLAAGIWQRST", "SSSSSSOOOOOOO"]), looks_labelled(["MKVLAAGIWQRST", "DEPYNHCFKMAGT"])
    (True, False)
    """
    if not (parted := halves(lines)):
        return False
    sequence, labels = parted
    if _NUMBERS.fullmatch(labels):
        return True
    symbols = set(labels.upper())
    if len(labels) < _MIN_LENGTH or len(symbols) > _MAX_STATES or not sequence.rstrip("*").isalpha():
        return False
    # Wrapped at such a width, it may be a protein that ends in a run of one residue.
    if len(lines[0]) in _USUAL_WIDTHS and not symbols <= _STATES:
        return False
    return _change_rate(labels) < 0.6 < _change_rate(sequence)


def is_surely_labelled(lines: Sequence[str]) -> bool:
    """Say whether a record of two lines has labels though most others of its file have none."""
    return looks_labelled(lines) and (len(lines[0]) not in _USUAL_WIDTHS or not lines[1].isalpha())


def _change_rate(text: str) -> float:
    return sum(first != second for first, second in pairwise(text)) / max(1, len(text) - 1)
