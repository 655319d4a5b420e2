"""The closest training rows of a variant, by counting substitutions. It is exact, and far quicker than aligning."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from ahocorasick_rs import AhoCorasick, Implementation
from numpy.typing import NDArray

from protassay.alignment.alphabet import Indices
from protassay.core.jit import compiled
from protassay.core.text import positions_by
from protassay.metrics.metric import Floats
from protassay.tasks.regression.variants import Letters, as_letters, find_variants, max_substitutions

NO_ROW = -1
# It is short sequences that are padded to one length, and an automaton of long ones would fill the memory.
_MAX_IN_A_CONSTRUCT = 100
_Words = NDArray[np.uint64]
_LOW_BITS, _ONES, _SEVEN, _TOP_BYTE = map(np.uint64, (0x7F7F7F7F7F7F7F7F, 0x0101010101010101, 7, 56))


class Neighbours(NamedTuple):
    """For each query, the training rows of its length that are the fewest substitutions away, if any is near."""

    rows: Indices
    """The first of them, or `NO_ROW`."""
    distances: Indices
    means: Floats
    """Of their values; NaN where there is no row."""


def find_neighbours(queries: Sequence[str], targets: Sequence[str], values: Floats) -> Neighbours:
    """Return each query's closest targets, among those that may be variants of its protein.

    >>> find_neighbours(["MKVLA", "GGGGG"], ["MKVLW", "MCVLW", "MCVLA"], np.array([1.0, 7.0, 2.0]))
    Neighbours(rows=array([ 0, -1]), distances=array([ 1, -1]), means=array([1.5, nan]))
    """
    found = Neighbours(np.full(len(queries), NO_ROW), np.full(len(queries), -1), np.full(len(queries), np.nan))
    for places, rows, letters in _candidates(queries, targets):
        words = _packed(np.vstack([as_letters([queries[place] for place in places]), letters]))
        by_word, radius = np.ascontiguousarray(words[len(places) :].T), max_substitutions(letters.shape[1])
        first, distances, means = _closest(words[: len(places)], by_word, values[rows], radius)
        found.rows[places] = np.where(first == NO_ROW, NO_ROW, rows[first])
        found.distances[places], found.means[places] = distances, means
    return found


def _candidates(queries: Sequence[str], targets: Sequence[str]) -> Iterator[tuple[list[int], Indices, Letters]]:
    """Yield queries with the targets that may be near them. What is far from a wild type is far from its variants."""
    variants, by_length = find_variants(queries), positions_by(map(len, targets))
    for length, alike in positions_by(map(len, queries)).items():
        if not (length and length in by_length):
            continue
        rows, letters = np.array(by_length[length]), as_letters([targets[row] for row in by_length[length]])
        wild_types = (variants[queries[place]].wild_type if queries[place] in variants else "" for place in alike)
        for wild_type, numbers in positions_by(wild_types).items():
            places, is_near = [alike[number] for number in numbers], np.ones(len(rows), bool)
            if wild_type:
                is_near = np.count_nonzero(letters != as_letters([wild_type]), axis=1) <= 2 * max_substitutions(length)
            if is_near.any():
                yield places, rows[is_near], letters[is_near]


def pooled_with_constructs(sequences: Sequence[str], values: Floats) -> Floats:
    """Average each value with those of longer sequences that hold this one whole, which align just as well.

    >>> pooled_with_constructs(["MKVLA", "MKVLAGSS", "MCVLA"], np.array([1.0, 2.0, 7.0])).tolist()
    [1.5, 2.0, 7.0]
    """
    shortest, longest = min(map(len, sequences)), max(map(len, sequences))
    rows_of = positions_by(sequences)
    held = [sequence for sequence in rows_of if len(sequence) < longest and len(sequence) <= _MAX_IN_A_CONSTRUCT]
    if not held:
        return values
    finder = AhoCorasick(held, implementation=Implementation.NoncontiguousNFA, store_patterns=False)
    totals, counts = values.copy(), np.ones(len(values))
    for sequence, value in zip(sequences, values, strict=True):
        found = finder.find_matches_as_indexes(sequence, overlapping=True) if len(sequence) > shortest else ()
        for number in {number for number, start, stop in found if stop - start < len(sequence)}:
            totals[rows_of[held[number]]] += value
            counts[rows_of[held[number]]] += 1
    return totals / counts


def _packed(letters: Letters) -> _Words:
    """Keep the positions that vary, eight to a word."""
    varying = letters[:, (letters != letters[0]).any(axis=0)]
    return np.ascontiguousarray(np.pad(varying, ((0, 0), (0, -varying.shape[1] % 8)))).view(np.uint64)


@compiled
def _closest(queries: _Words, by_word: _Words, values: Floats, radius: int) -> tuple[Indices, Indices, Floats]:
    first, distances, means = np.full(len(queries), NO_ROW), np.full(len(queries), -1), np.full(len(queries), np.nan)
    apart = np.zeros(len(values), np.uint64)
    for query in range(len(queries)):
        apart[:] = 0
        for word in range(len(by_word)):
            ours, theirs = queries[query, word], by_word[word]
            for row in range(len(values)):
                # Letters have seven bits, so adding 127 sets the eighth in just the bytes that differ.
                differing = (((ours ^ theirs[row]) + _LOW_BITS) >> _SEVEN) & _ONES
                apart[row] += (differing * _ONES) >> _TOP_BYTE
        least, total, count = np.uint64(radius), 0.0, 0
        for row in range(len(values)):
            if apart[row] <= least:
                if apart[row] < least or not count:
                    least, total, count, first[query] = apart[row], 0.0, 0, row
                total, count = total + values[row], count + 1
        if count:
            distances[query], means[query] = least, total / count
    return first, distances, means
