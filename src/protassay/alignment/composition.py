"""Composition-based statistics (Schäffer et al., 2001): sequences rich in the same residues score high by chance."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from protassay.alignment.alphabet import BLOSUM62, Codes

_AMINO_ACIDS = 20
_USUAL_LAMBDA = 0.3176
_SCALES = np.linspace(0.5, 1, 26)
_ODDS = np.exp(_USUAL_LAMBDA * _SCALES[:, None, None] * BLOSUM62[:_AMINO_ACIDS, :_AMINO_ACIDS])


def composition_scales(query: Codes, targets: Sequence[Codes]) -> NDArray[np.float64]:
    """Return for each target what its score with the query is worth, from 0.5 to 1, given the two compositions.

    That is Karlin and Altschul's lambda for the pair, as a share of the usual one: the largest at which the expected
    odds of a random pair of residues stay below 1.
    """
    shares = np.array([_shares(target) for target in targets]).reshape(-1, _AMINO_ACIDS)
    expected_odds = shares @ (_shares(query) @ _ODDS).T
    return np.asarray(_SCALES[np.maximum((expected_odds <= 1).sum(axis=1) - 1, 0)])


def _shares(codes: Codes) -> NDArray[np.float64]:
    counts = np.bincount(codes, minlength=_AMINO_ACIDS)[:_AMINO_ACIDS]
    return np.asarray(counts / max(counts.sum(), 1))
