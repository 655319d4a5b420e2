"""Telling which sequences are variants of one protein, and what its wild type is."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein, Prefix

from protassay.core.text import positions_by

Letters = NDArray[np.uint8]
"""Sequences of one length as ASCII codes, a row for each."""

_MAX_SUBSTITUTED = 0.2
# Shorter peptides differ in one residue by chance.
_MIN_LENGTH = 10
_MIN_VARIANTS = 3
_SAMPLE = 500
_MAX_SHIFTED = 0.2
# Among other proteins, a few near copies are no scan.
_MIN_VARIANTS_AMONG_OTHERS = 8
_NAMED_SUBSTITUTION = re.compile(r"([A-Z])([1-9][0-9]{0,5})([A-Z])")


class Substitution(NamedTuple):
    position: int
    """From 0."""
    wild: str
    mutant: str

    @property
    def name(self) -> str:
        return f"{self.wild}{self.position + 1}{self.mutant}"

    @property
    def undone(self) -> "Substitution":
        return Substitution(self.position, self.mutant, self.wild)


class Variant(NamedTuple):
    wild_type: str
    substitutions: tuple[Substitution, ...]
    """Empty for the wild type itself."""

    @property
    def sites(self) -> list[tuple[str, int]]:
        """The positions that differ, each with its wild type, since a table may hold several."""
        return [(self.wild_type, each.position) for each in self.substitutions]


def max_substitutions(length: int) -> int:
    """Return how far apart two sequences may be, and still count as variants of one protein."""
    return max(1, int(_MAX_SUBSTITUTED * length))


def as_letters(sequences: Sequence[str]) -> Letters:
    return np.frombuffer("".join(sequences).encode("ascii"), np.uint8).reshape(len(sequences), -1)


def named_substitutions(name: str) -> list[Substitution]:
    """Return those in a name such as K2C:L4W, or none if it is any other text."""
    found = [_NAMED_SUBSTITUTION.fullmatch(part) for part in re.split(r"[:;,/+_ ]+", name)]
    return [Substitution(int(each[2]) - 1, each[1], each[3]) for each in found if each] if all(found) else []


def mutated(sequence: str, substitutions: Iterable[Substitution]) -> str | None:
    """Return the sequence with these substitutions, or None if it lacks a residue that they replace.

    >>> mutated("MKVL", named_substitutions("K2C:L4W")), mutated("MKVL", named_substitutions("K3C"))
    ('MCVW', None)
    """
    for position, wild, mutant in substitutions:
        if sequence[position : position + 1] != wild:
            return None
        sequence = sequence[:position] + mutant + sequence[position + 1 :]
    return sequence


def find_variants(
    sequences: Sequence[str], stated: Mapping[str, str] | None = None, central: Collection[str] = ()
) -> dict[str, Variant]:
    """Return the sequences that differ from a wild type only by substitutions, each with those.

    `stated` gives the wild types of some. For the others, it has the residue that most variants have at each position.
    Where no residue has a majority, as in a combinatorial library, it has the commonest among the `central` sequences.

    >>> find_variants(["MKVLAGSDEF", "MCVLAGSDEF", "MKVLWGSDEF", "GGG"])["MKVLWGSDEF"]
    Variant(wild_type='MKVLAGSDEF', substitutions=(Substitution(position=4, wild='A', mutant='W'),))
    """
    wild_types = {sequence: wild for sequence, wild in (stated or {}).items() if len(wild) == len(sequence)}
    known, is_central = sorted(set(wild_types.values())), set(central).__contains__
    others = sorted(each for each in set(sequences) - wild_types.keys() if len(each) >= _MIN_LENGTH)
    for length, places in positions_by(map(len, others)).items():
        alike = [others[place] for place in places]
        letters, flags = as_letters(alike), np.array(list(map(is_central, alike)))
        for wild_type, members in _scans(letters, [each for each in known if len(each) == length], flags):
            wild_types.update((alike[member], wild_type) for member in members)
    variants: dict[str, Variant] = {}
    described = list(wild_types)
    for wild_type, places in positions_by(wild_types.values()).items():
        variants.update(_compared(wild_type, [described[place] for place in places]))
    return variants


def is_evident(wild_type: str, sequences: Sequence[str]) -> bool:
    """Say whether most of these variants have the wild type's residue, at every position."""
    return bool((2 * (as_letters(sequences) == as_letters([wild_type])).sum(axis=0) > len(sequences)).all())


def _scans(letters: Letters, known: Sequence[str], is_central: NDArray[np.bool_]) -> Iterator[tuple[str, list[int]]]:
    """Yield each wild type with the rows of its variants. No row is given twice."""
    is_free, radius = np.ones(len(letters), bool), max_substitutions(letters.shape[1])

    def near(centre: Letters) -> NDArray[np.intp]:
        return np.flatnonzero(is_free & (np.count_nonzero(letters != centre, axis=1) <= radius))

    for wild_type in known:
        is_free[members := near(as_letters([wild_type]))] = False
        yield wild_type, members.tolist()
    for seed, min_variants in _seeds(letters):
        if len(seed := seed[is_free[seed]]) < min_variants or not len(members := near(_commonest(letters[seed]))):
            continue
        centre = _commonest(letters[members])
        if is_central[members].any():
            has_majority = 2 * (letters[members] == centre).sum(axis=0) > len(members)
            centre = np.where(has_majority, centre, _commonest(letters[members[is_central[members]]]))
        if len(members := near(centre)) >= min_variants:
            is_free[members] = False
            if not _are_shifted(letters[members], centre):
                yield centre.tobytes().decode(), members.tolist()
            elif len(members) > _MAX_SHIFTED * len(letters):
                # The rest are more of the same, though a short shift cannot be told from substitutions.
                return


def _are_shifted(members: Letters, centre: Letters) -> bool:
    """Deletions at different places have one length too, and look like runs of substitutions."""
    sample = members[:: 1 + len(members) // _SAMPLE]
    apart = np.count_nonzero(sample != centre, axis=1)
    edits = np.array([Levenshtein.distance(row.tobytes(), centre.tobytes()) for row in sample])
    return bool((edits < apart).mean() > _MAX_SHIFTED)


def first_differences(sequences: Sequence[str]) -> list[int] | None:
    """Return where each sequence first departs from the others, if most are one protein with a few edits of any kind.

    >>> first_differences(["MKVLAGSDEF", "MKLAGSDEF", "MKVLAGSWDEF", "MKVLAGSDEF"])
    [10, 2, 7, 10]
    """
    sample = following = sorted(sequences)[:: 1 + len(sequences) // _SAMPLE]
    for position in range(max(map(len, sample))):
        [(letter, _)] = Counter(each[position : position + 1] for each in following).most_common(1)
        following = [each for each in following if each[position : position + 1] == letter]
    usual, radius = following[0], max_substitutions(len(following[0]))
    near = sum(Levenshtein.distance(each, usual, score_cutoff=radius) <= radius for each in sample)
    if len(usual) < _MIN_LENGTH or near < _MIN_VARIANTS or 2 * near <= len(sample):
        return None
    return [Prefix.similarity(each, usual) for each in sequences]


def _seeds(letters: Letters) -> Iterator[tuple[NDArray[np.intp], int]]:
    """Yield rows that may be variants of one protein: all of them, and then those that share half their sequence."""
    yield np.arange(len(letters)), _MIN_VARIANTS
    middle, sharing = letters.shape[1] // 2, list[list[int]]()
    for half in (letters[:, :middle], letters[:, middle:]):
        sharing += positions_by(row.tobytes() for row in half).values()
    for rows in sorted((rows for rows in sharing if len(rows) >= _MIN_VARIANTS_AMONG_OTHERS), key=len, reverse=True):
        yield np.array(rows), _MIN_VARIANTS_AMONG_OTHERS


def _commonest(letters: Letters) -> Letters:
    present = np.flatnonzero(np.bincount(letters.ravel())).astype(np.uint8)
    commonest: Letters = present[np.argmax([(letters == letter).sum(axis=0) for letter in present], axis=0)]
    return commonest


def _compared(wild_type: str, sequences: Sequence[str]) -> dict[str, Variant]:
    found: list[list[Substitution]] = [[] for _ in sequences]
    rows, positions = np.nonzero(as_letters(sequences) != as_letters([wild_type]))
    for row, position in zip(rows.tolist(), positions.tolist(), strict=True):
        found[row].append(Substitution(position, wild_type[position], sequences[row][position]))
    return {sequence: Variant(wild_type, tuple(its)) for sequence, its in zip(sequences, found, strict=True)}
