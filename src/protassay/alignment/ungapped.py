"""The best ungapped score of some profiles against every target: the filter of the searches that use no seeds.

Profiles are packed side by side into a tile of 32 lanes, each of which holds 12 consecutive positions. A tile's column
of scores stays in registers, so a target's residue costs one load and one addition for 32 cells.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from protassay.alignment import simd
from protassay.alignment.alphabet import Indices
from protassay.alignment.profiles import LETTERS, JointCodes, Profile, Targets, striped
from protassay.alignment.simd import LANES
from protassay.core.jit import compiled

UNITS_PER_BIT, SATURATED = 4, 255
_ROWS = 12
_TILE = _ROWS * LANES
# A lane's lowest number stands for a score of zero. Two positions with that score end any alignment.
_FLOOR, _SPACER = -128, 2
_MAX_PIECE, _OVERLAP = _TILE - _SPACER, 46
_MAX_UNITS = 60
_Bytes = NDArray[np.int8]


class _Piece(NamedTuple):
    """A profile, or a part of one that is longer than a tile."""

    number: int
    profile: Profile

    @property
    def lanes(self) -> int:
        return -(-(len(self.profile[0]) + _SPACER) // _ROWS)


def ungapped_scores(profiles: Sequence[Profile], targets: Targets, chosen: Indices | None = None) -> NDArray[np.uint8]:
    """Return each profile's score with each (chosen) target, in `UNITS_PER_BIT` and at most `SATURATED`.

    Only alignments that end at an odd position of the profile are seen, which saves a quarter of the time.
    """
    chosen = np.arange(len(targets.starts) - 1) if chosen is None else chosen
    found = np.zeros((len(profiles), len(chosen)), np.uint8)
    for pieces in _packed(profiles):
        bounds, alphabets = np.cumsum([0, *(piece.lanes for piece in pieces)]), len(pieces[0].profile)
        # The alphabets' scores are added, and their sum must be the floor between the pieces.
        parts = np.full((alphabets, _TILE, LETTERS), _FLOOR // alphabets, np.int8)
        for piece, lane in zip(pieces, bounds.tolist(), strict=False):
            units = np.rint(np.array(piece.profile) * UNITS_PER_BIT).clip(-_MAX_UNITS, _MAX_UNITS)
            parts[:, lane * _ROWS : lane * _ROWS + units.shape[1]] = units
        numbers = np.array([piece.number for piece in pieces])
        _scan(striped(list(parts), LANES, 0, np.add), *targets, chosen, bounds, numbers, found)
    return found


def _pieces(number: int, profile: Profile) -> Iterator[_Piece]:
    for start in range(0, max(len(profile[0]) - _OVERLAP, 1), _MAX_PIECE - _OVERLAP):
        yield _Piece(number, [scores[start : start + _MAX_PIECE] for scores in profile])


def _packed(profiles: Sequence[Profile]) -> list[list[_Piece]]:
    """Put each piece, the longest first, into the first tile that has room."""
    pieces = [piece for number, profile in enumerate(profiles) for piece in _pieces(number, profile)]
    tiles: list[list[_Piece]] = []
    free: list[int] = []
    for piece in sorted(pieces, key=lambda piece: -piece.lanes):
        needed = piece.lanes
        place = next((place for place, lanes in enumerate(free) if lanes >= needed), len(free))
        if place == len(free):
            tiles.append([])
            free.append(LANES)
        tiles[place].append(piece)
        free[place] -= needed
    return tiles


@compiled
def _scan(
    tile: _Bytes,
    codes: JointCodes,
    starts: Indices,
    chosen: Indices,
    bounds: Indices,
    numbers: Indices,
    found: NDArray[np.uint8],
) -> None:
    # Added twice, a piece's row of these brings any score in the other lanes down to the floor.
    masks = np.full(len(numbers) * LANES, _FLOOR, np.int8)
    for piece in range(len(numbers)):
        masks[piece * LANES + bounds[piece] : piece * LANES + bounds[piece + 1]] = 0
    for column, target in enumerate(chosen):
        lanes = _best_by_lane(tile, codes, starts[target], starts[target + 1])
        for piece in range(len(numbers)):
            mask, row = simd.load(masks, piece * LANES), np.uint64(numbers[piece])
            best = simd.highest(simd.add_saturated(simd.add_saturated(lanes, mask), mask)) - _FLOOR
            found[row, np.uint64(column)] = max(found[row, np.uint64(column)], best)


@compiled
def _best_by_lane(tile: _Bytes, codes: JointCodes, start: int, stop: int) -> Any:
    best = h0 = h1 = h2 = h3 = h4 = h5 = h6 = h7 = h8 = h9 = h10 = h11 = simd.splat(tile, _FLOOR)
    for position in range(start, stop):
        at = codes[np.uint64(position)] * _TILE
        from_lane_before = simd.rotate(h11)
        h11 = simd.add_saturated(h10, simd.load(tile, at + 11 * LANES))
        h10 = simd.add_saturated(h9, simd.load(tile, at + 10 * LANES))
        h9 = simd.add_saturated(h8, simd.load(tile, at + 9 * LANES))
        h8 = simd.add_saturated(h7, simd.load(tile, at + 8 * LANES))
        h7 = simd.add_saturated(h6, simd.load(tile, at + 7 * LANES))
        h6 = simd.add_saturated(h5, simd.load(tile, at + 6 * LANES))
        h5 = simd.add_saturated(h4, simd.load(tile, at + 5 * LANES))
        h4 = simd.add_saturated(h3, simd.load(tile, at + 4 * LANES))
        h3 = simd.add_saturated(h2, simd.load(tile, at + 3 * LANES))
        h2 = simd.add_saturated(h1, simd.load(tile, at + 2 * LANES))
        h1 = simd.add_saturated(h0, simd.load(tile, at + LANES))
        h0 = simd.add_saturated(from_lane_before, simd.load(tile, at))
        best = simd.maximum(best, simd.maximum(simd.maximum(h11, h9), h7))
        best = simd.maximum(best, simd.maximum(simd.maximum(h5, h3), h1))
    return best
