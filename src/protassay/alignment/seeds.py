"""Spaced seeds over a reduced alphabet, and finding those that two sets of sequences share.

Both sets' seeds are sorted, so the queries' index is read from start to end instead of at random. Each entry carries
a fingerprint of the 32 residues around its seed, so nearly all chance matches are dismissed by comparing two
fingerprints, without touching either sequence.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from protassay.alignment import simd
from protassay.alignment.alphabet import ALPHABET, PADDING, Codes, Indices
from protassay.alignment.residues import Residues
from protassay.core.jit import compiled, inlined, wide

_GROUPS = ("KR", "EDQ", "N", "C", "G", "H", "ILVM", "FY", "W", "P", "ST", "A")
_SHAPES = ("1101011", "111000101", "10110000011")
_PLACES, _PLACES_BEFORE = 32, 11
_SPACING = 32
_LOOK_AHEAD = 16
_UNSORTED_BITS = 5

_GROUP_COUNT = len(_GROUPS)
# Four bits hold a group. Two spare values stand for all else in queries and in targets, so that it never matches.
QUERY_FILLER, TARGET_FILLER = 14, 15
_GROUP_OF = np.array(
    [next((i for i, group in enumerate(_GROUPS) if letter in group), -1) for letter in ALPHABET.ljust(PADDING + 1)],
    np.int8,
)
_OFFSETS = np.array([[offset for offset, mark in enumerate(shape) if mark == "1"] for shape in _SHAPES])
SHAPE_COUNT, _WEIGHT = _OFFSETS.shape
_KEYS = _GROUP_COUNT**_WEIGHT
Int32s = NDArray[np.int32]


class Strip(NamedTuple):
    """Masked sequences in a row, with enough padding between them that no window needs to know where they end."""

    codes: Codes
    starts: Indices
    stops: Indices
    owners: Int32s
    """The sequence at each position."""
    groups: NDArray[np.int8]
    planes: Indices
    """Row r has bit b of the groups at positions 32r to 32r + 63 in column b."""


class Seeds(NamedTuple):
    """The seeds of one shape, sorted by key."""

    bounds: Int32s
    """Those of key k lie between `bounds[k]` and `bounds[k + 1]`."""
    positions: Int32s


class SeedIndex(NamedTuple):
    bounds: Int32s
    positions: Int32s
    fingerprints: Int32s
    """A column for each seed, with a row for each bit of the groups."""


def lay_out(sequences: Residues, numbers: Indices, filler: int) -> Strip:
    lengths = sequences.lengths[numbers]
    stops = np.cumsum(lengths + _SPACING)
    size = int(stops[-1]) + _SPACING
    codes, owners = np.full(size, PADDING, np.uint8), np.zeros(size, np.int32)
    groups, planes = np.full(size + 2 * _PLACES, -1, np.int8), np.zeros((size // _PLACES + 1, 4), np.int64)
    strip = Strip(codes, stops - lengths, stops, owners, groups, planes)
    _fill_strip(sequences.masked, sequences.starts[numbers], filler, strip)
    return strip


@compiled
def _fill_strip(codes: Codes, sources: Indices, filler: int, strip: Strip) -> None:
    laid, starts, stops, owners, groups, planes = strip
    for number in range(len(sources)):
        for position in range(starts[number], stops[number]):
            code = codes[np.uint64(sources[number] + position - starts[number])]
            at = np.uint64(position)
            laid[at], owners[at], groups[at] = code, number, _GROUP_OF[code]
    for row in range(len(planes)):
        for bit in range(4):
            word = 0
            for place in range(_PLACES):
                group = groups[np.uint64(row * _PLACES + place)]
                word |= ((group if group >= 0 else filler) >> bit & 1) << place
            planes[row, bit] = word
            if row:
                planes[row - 1, bit] |= word << _PLACES


def sorted_seeds(strip: Strip, shape: int) -> Seeds:
    bounds, positions, _ = _sorted(strip, shape, 0)
    return Seeds(bounds, positions.copy())


def roughly_sorted_seeds(strip: Strip, shape: int) -> tuple[Int32s, Int32s]:
    """Return the seeds' positions and keys, in enough order that the part of an index in use stays in the cache."""
    return _sorted(strip, shape, _UNSORTED_BITS)[1:]


def _sorted(strip: Strip, shape: int, unsorted_bits: int) -> tuple[Int32s, Int32s, Int32s]:
    bounds = np.zeros((_KEYS >> unsorted_bits) + 3, np.int32)
    keys, positions, ordered = np.empty((3, len(strip.codes)), np.int32)
    _fill_keys(strip.groups, _OFFSETS[shape], keys)
    _sort_seeds(keys, unsorted_bits, bounds, positions, ordered)
    return bounds, positions[: bounds[-1]], ordered


@compiled
def _fill_keys(groups: NDArray[np.int8], offsets: Indices, keys: Int32s) -> None:
    """A seed with a residue of no group gets a negative key."""
    keys[:] = 0
    for offset in offsets:
        shifted = groups[offset:]
        for position in range(len(keys)):
            group = np.int32(shifted[position])
            keys[position] = np.int32(keys[position] * _GROUP_COUNT) + group | keys[position] >> 31 | group >> 31


@compiled
def _sort_seeds(keys: Int32s, unsorted_bits: int, bounds: Int32s, positions: Int32s, ordered: Int32s) -> None:
    for key in keys:
        if key >= 0:
            bounds[np.uint64((key >> unsorted_bits) + 2)] += 1
    before = 0
    for slot in range(len(bounds)):
        before += bounds[slot]
        bounds[slot] = before
    for position, key in enumerate(keys):
        if key >= 0:
            after = np.uint64((key >> unsorted_bits) + 1)
            place = np.uint32(bounds[after])
            positions[place], ordered[place], bounds[after] = position, key, place + 1


def index_seeds(strip: Strip, shape: int) -> SeedIndex:
    seeds = sorted_seeds(strip, shape)
    fingerprints = np.zeros((4, len(seeds.positions) + simd.FINGERPRINTS_AT_ONCE), np.int32)
    _fill_fingerprints(strip.planes, seeds.positions, fingerprints)
    return SeedIndex(seeds.bounds, seeds.positions, fingerprints)


@compiled
def _fill_fingerprints(planes: Indices, positions: Int32s, fingerprints: Int32s) -> None:
    for entry in range(len(positions)):
        for bit, word in enumerate(_fingerprint(planes, positions[entry])):
            fingerprints[bit, entry] = word


@inlined
def _fingerprint(planes: Indices, position: int) -> tuple[int, int, int, int]:
    row, shift = np.uint64((position - _PLACES_BEFORE) >> 5), (position - _PLACES_BEFORE) & 31
    return planes[row, 0] >> shift, planes[row, 1] >> shift, planes[row, 2] >> shift, planes[row, 3] >> shift


@compiled
def match_seeds(
    index: SeedIndex,
    planes: Indices,
    positions: Int32s,
    keys: Int32s,
    max_mismatches: int,
    start: int,
    batch: int,
    found: Indices,
) -> tuple[int, int]:
    """Fill `found` with about a batch of groups of matches; return their count, and the target seed to go on from.

    A group is the first of 16 entries, a bit for each that matches, and the target's position. Writing each group, and
    counting only those with a match, saves a branch that no processor could predict.
    """
    bounds, _, fingerprints = index
    stride, count = fingerprints.shape[1], 0
    for seed in range(start, len(positions)):
        if count >= batch:
            return count, seed
        soon = positions[np.uint64(min(seed + _LOOK_AHEAD, len(positions) - 1))]
        simd.prefetch(planes, ((soon - _PLACES_BEFORE) >> 5) * 4)
        simd.prefetch(planes, ((soon - _PLACES_BEFORE) >> 5) * 4 + 3)
        position, key = positions[np.uint64(seed)], keys[np.uint64(seed)]
        first, second, third, fourth = _fingerprint(planes, position)
        entry, end = wide(bounds[np.uint64(key)]), wide(bounds[np.uint64(key + 1)])
        while True:
            similar = simd.similar_fingerprints(
                fingerprints, stride, entry, max_mismatches, first, second, third, fourth
            )
            similar &= (1 << min(end - entry, simd.FINGERPRINTS_AT_ONCE)) - 1
            found[np.uint64(count), 0], found[np.uint64(count), 1] = entry << 16 | similar, position
            count += similar != 0
            entry += simd.FINGERPRINTS_AT_ONCE
            if entry >= end:
                break
    return count, len(positions)


def shared_seeds(seeds: Seeds, index: SeedIndex) -> tuple[Int32s, Int32s]:
    """Return the positions and keys of those seeds whose key the index has too."""
    keys = np.flatnonzero(index.bounds[1 : _KEYS + 1] != index.bounds[:_KEYS]).astype(np.int32)
    positions, ordered = np.empty((2, int((seeds.bounds[keys + 1] - seeds.bounds[keys]).sum())), np.int32)
    _copy_seeds(seeds.bounds, seeds.positions, keys, positions, ordered)
    return positions, ordered


@compiled
def _copy_seeds(bounds: Int32s, source: Int32s, keys: Int32s, positions: Int32s, ordered: Int32s) -> None:
    count = 0
    for number, key in enumerate(keys):
        simd.prefetch(source, bounds[keys[min(number + 4, len(keys) - 1)]])
        for entry in range(bounds[key], bounds[key + 1]):
            positions[np.uint64(count)], ordered[np.uint64(count)] = source[np.uint64(entry)], key
            count += 1
