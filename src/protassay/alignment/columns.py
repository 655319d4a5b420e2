"""Which residues an alignment pairs.

A search keeps only an alignment's ends and its number of gaps. Those confine its path to a narrow band.
"""

import numpy as np

from protassay.alignment.alphabet import BLOSUM62, GAP_EXTEND, GAP_OPEN, Codes, Indices
from protassay.alignment.comparison import Comparison
from protassay.alignment.residues import Residues
from protassay.alignment.traceback import Alignment
from protassay.core.jit import compiled

_DEAD = -(1 << 40)
# How a cell was reached, and whether a gap that ends in it began earlier.
_FROM_ABOVE, _FROM_LEFT, _ABOVE_GOES_ON, _LEFT_GOES_ON = 1, 2, 4, 8


def paired_positions(query: Codes, target: Codes, alignment: Alignment) -> Indices:
    """Return for each aligned residue of the query its position in the target, or -1 where it faces a gap."""
    ours = query[alignment.query_start : alignment.query_stop]
    theirs = target[alignment.target_start : alignment.target_stop]
    inserted = (alignment.gap_columns + len(ours) - len(theirs)) // 2
    paired = _banded(ours, theirs, inserted, alignment.gap_columns + 1)
    return np.where(paired < 0, -1, paired + alignment.target_start)


def align_pair(query: Codes, target: Codes) -> Alignment | None:
    """Return the best local alignment, significant or not."""
    pair = Comparison(query, query, Residues(target, target, np.array([0, len(target)])), np.zeros(1, np.int64))
    ends = pair.ends(pair.places)
    return pair.alignments(pair.places, ends)[0] if ends[0, 0] else None


@compiled
def _banded(query: Codes, target: Codes, inserted: int, width: int) -> Indices:
    """Align from end to end. In row i, lane k holds the cell of column i + k - inserted."""
    moves = np.zeros((len(query) + 1, width), np.uint8)
    best, in_gap = np.full(width + 1, _DEAD), np.full(width + 1, _DEAD)
    for row in range(len(query) + 1):
        across = left = _DEAD
        for lane in range(width):
            column, cell, down, move = row + lane - inserted, _DEAD, _DEAD, 0
            if row == 0 and column == 0:
                cell = 0
            elif 0 <= column <= len(target):
                if row and column:
                    cell = best[lane] + BLOSUM62[query[row - 1], target[column - 1]]
                move += _ABOVE_GOES_ON * (in_gap[lane + 1] > best[lane + 1] - GAP_OPEN)
                move += _LEFT_GOES_ON * (across > left - GAP_OPEN)
                down = max(in_gap[lane + 1], best[lane + 1] - GAP_OPEN) - GAP_EXTEND
                across = max(across, left - GAP_OPEN) - GAP_EXTEND
                if max(down, across) > cell:
                    move += _FROM_ABOVE if down >= across else _FROM_LEFT
                    cell = max(down, across)
            best[lane], in_gap[lane], moves[row, lane], left = cell, down, move, cell
    paired = np.full(len(query), -1)
    row, column, way = len(query), len(target), 0
    while row and column:
        move = moves[row, column - row + inserted]
        way = way or move & (_FROM_ABOVE | _FROM_LEFT)
        if way == _FROM_ABOVE:
            row, way = row - 1, way if move & _ABOVE_GOES_ON else 0
        elif way == _FROM_LEFT:
            column, way = column - 1, way if move & _LEFT_GOES_ON else 0
        else:
            row, column = row - 1, column - 1
            paired[row] = column
    return paired
