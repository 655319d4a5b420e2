"""Residue codes and their scores."""

import numpy as np
import pyopal
from numpy.typing import NDArray

GAP_OPEN = 11
GAP_EXTEND = 1
# pyopal's opening cost includes the gap's first residue.
ALIGNER = pyopal.Aligner("BLOSUM62", gap_open=GAP_OPEN + GAP_EXTEND, gap_extend=GAP_EXTEND)
ALPHABET = str(ALIGNER.alphabet)
UNKNOWN = ALPHABET.index("X")
BLOSUM62 = np.array([ALIGNER.scoring_matrix[letter] for letter in ALPHABET], dtype=np.int8)

PADDING = 31
"""The code of what lies beyond a sequence's ends."""
PADDED_SCORES = np.pad(BLOSUM62, (0, PADDING + 1 - len(ALPHABET)), constant_values=-100)

Codes = NDArray[np.uint8]
Indices = NDArray[np.int64]
