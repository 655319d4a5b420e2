"""An index of spaced seeds over a reduced alphabet.

Each entry carries a fingerprint of the 32 residues around its seed, so nearly all chance matches are dismissed
by comparing two fingerprints, without touching either sequence.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from protassay.alignment import simd
from protassay.alignment.residues import ALPHABET, Indices, Residues
from protassay.core.jit import compiled

_GROUPS = ("KR", "EDQ", "N", "C", "G", "H", "ILVM", "FY", "W", "P", "ST", "A")
_SHAPES = ("1101011", "111000101", "10110000011")
_PLACES = 32
_PLACES_AHEAD = 20
_BATCH = 512

_GROUP_COUNT = len(_GROUPS)
# Four bits hold a group. Two spare values pad queries and targets, so padding never matches.
_QUERY_PAD, _TARGET_PAD = 14, 15
_GROUP_OF = np.array(
    [next((i for i, group in enumerate(_GROUPS) if letter in group), -1) for letter in ALPHABET], np.int8
)
_OFFSETS = np.array([[offset for offset, mark in enumerate(shape) if mark == "1"] for shape in _SHAPES])
_SHAPE_COUNT, _WEIGHT = _OFFSETS.shape
_KEYS = _SHAPE_COUNT * _GROUP_COUNT**_WEIGHT
_Int32s = NDArray[np.int32]


class SeedIndex(NamedTuple):
    bounds: _Int32s
    """The entries of key k lie between `bounds[k]` and `bounds[k + 1]`."""
    lows: Indices
    highs: Indices
    places: _Int32s
    """Each entry's position, and the query that it lies in."""
    fullest: int
    """The most entries that one key has."""


class Seeds(NamedTuple):
    """What is looked up at each position."""

    keys: _Int32s
    """A row for each shape; -1 where it would cover a masked residue or pass the end."""
    fingerprints: Indices


def index_queries(queries: Residues) -> SeedIndex:
    keys, fingerprints = _describe(queries, _QUERY_PAD)
    bounds = np.cumsum(np.bincount(keys.ravel() + 1, minlength=_KEYS + 1), dtype=np.int32)
    # A stable order, since numpy's default differs between processors; sorting packed pairs is the fast way to it.
    packed = keys.astype(np.int64) << 32 | np.arange(len(fingerprints))
    positions = np.sort(packed.ravel())[bounds[0] :] & 0xFFFFFFFF
    lows, highs = (np.pad(words[positions], (0, simd.FINGERPRINTS_AT_ONCE)) for words in fingerprints.T)
    owners = np.repeat(np.arange(len(queries)), queries.lengths)
    places = np.stack([positions, owners[positions]], axis=1, dtype=np.int32)
    return SeedIndex(bounds - bounds[0], lows, highs, places, int(np.diff(bounds).max()))


def target_seeds(targets: Residues) -> Seeds:
    return _describe(targets, _TARGET_PAD)


@compiled
def drop_unmatched(seeds: Seeds, index: SeedIndex) -> None:
    """Blank the keys that no query has. For a few queries that is nearly all, and cheaper than looking each up."""
    keys, bounds = seeds.keys.ravel(), index.bounds
    for at in range(len(keys)):
        key = keys[at]
        keys[at] = key if bounds[max(key, 0)] < bounds[key + 1] else -1


def match_buffer(index: SeedIndex) -> Indices:
    """Return room for a full batch, and on top of it all that one position can match."""
    return np.empty((_BATCH + _SHAPE_COUNT * index.fullest, 2), np.int64)


def _describe(sequences: Residues, pad: int) -> Seeds:
    size = len(sequences.masked)
    groups = np.pad(_GROUP_OF.take(sequences.masked), (0, _OFFSETS.max()))
    keys, fingerprints = np.empty((_SHAPE_COUNT, size), np.int32), np.empty((size, 2), np.int64)
    for shape, offsets in enumerate(_OFFSETS):
        _fill_keys(groups, sequences.starts, shape, offsets, keys[shape])
    _fill_fingerprints(groups, sequences.starts, pad, fingerprints)
    return Seeds(keys, fingerprints)


@compiled
def _fill_keys(groups: NDArray[np.int8], starts: Indices, shape: int, offsets: Indices, keys: _Int32s) -> None:
    for position in range(len(keys)):
        keys[position] = shape
    for offset in offsets:
        shifted = groups[offset:]
        for position in range(len(keys)):
            key, group = keys[position], shifted[position]
            keys[position] = key * _GROUP_COUNT + group if min(key, group) >= 0 else -1
    for stop in starts[1:]:
        for position in range(max(stop - offsets[-1], 0), stop):
            keys[position] = -1


@compiled
def _fill_fingerprints(groups: NDArray[np.int8], starts: Indices, pad: int, fingerprints: Indices) -> None:
    for sequence in range(len(starts) - 1):
        start, stop = starts[sequence], starts[sequence + 1]
        low = high = 0
        for ahead in range(start + _PLACES_AHEAD - _PLACES, stop + _PLACES_AHEAD):
            group = groups[ahead] if start <= ahead < stop and groups[ahead] >= 0 else pad
            low = ((low << 1) & ~(1 << _PLACES)) | (group & 1) | ((group >> 1 & 1) << _PLACES)
            high = ((high << 1) & ~(1 << _PLACES)) | (group >> 2 & 1) | ((group >> 3) << _PLACES)
            if ahead - _PLACES_AHEAD >= start:
                fingerprints[ahead - _PLACES_AHEAD, 0] = low
                fingerprints[ahead - _PLACES_AHEAD, 1] = high


@compiled
def match_seeds(
    index: SeedIndex, seeds: Seeds, most_mismatches: int, start: int, stop: int, matches: Indices
) -> tuple[int, int]:
    """Fill `matches` with a batch of (entry, target position); return their count and the position to go on from."""
    bounds, lows, highs, places, _ = index
    keys, fingerprints = seeds
    count, last = 0, len(fingerprints) - 1
    for position in range(start, stop):
        if count >= _BATCH:
            return count, position
        low, high = fingerprints[position, 0], fingerprints[position, 1]
        for shape in range(_SHAPE_COUNT):
            key = keys[shape, position]
            if key < 0:
                continue
            # The index is larger than the cache, and waiting for it would take most of the time.
            simd.prefetch(bounds, keys[shape, min(position + 8, last)])
            soon = bounds[max(keys[shape, min(position + 4, last)], 0)]
            for line in (0, 8, 16):
                simd.prefetch(lows, soon + line)
                simd.prefetch(highs, soon + line)
            entry, end = bounds[key], bounds[key + 1]
            while entry < end:
                similar = simd.similar_fingerprints(lows, highs, entry, low, high, most_mismatches)
                similar &= (1 << min(end - entry, simd.FINGERPRINTS_AT_ONCE)) - 1
                while similar:
                    matches[count, 0], matches[count, 1] = entry + simd.lowest_bit(similar), position
                    simd.prefetch(places, 2 * matches[count, 0])
                    similar &= similar - 1
                    count += 1
                entry += simd.FINGERPRINTS_AT_ONCE
    return count, stop
