"""How often evolution has put each residue at each position, as a score for variants that needs no measurement."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from protassay.alignment.alphabet import ALPHABET, BLOSUM62, Codes
from protassay.alignment.residues import plain_codes
from protassay.metrics.metric import Floats
from protassay.tasks.regression.variants import Variant

AMINO_ACIDS = ALPHABET[:20]
_KINDS = len(AMINO_ACIDS)
# Robinson and Robinson (1991), in percent and in the order ARNDCQEGHILKMFPSTWYV.
_PERCENT = (7.8, 5.1, 4.5, 5.4, 1.9, 4.3, 6.3, 7.4, 2.2, 5.1, 9.0, 5.7, 2.2, 3.9, 5.2, 7.1, 5.8, 1.3, 3.2, 6.4)
_BACKGROUND = np.array(_PERCENT) / sum(_PERCENT)
# BLOSUM62 is in half bits. Row a gives the chance of each residue where a relative has a.
_ODDS = _BACKGROUND * 2 ** (BLOSUM62[:_KINDS, :_KINDS] / 2)
_REPLACEMENTS = _ODDS / _ODDS.sum(axis=1, keepdims=True)
_PSEUDOCOUNTS = 10
_NEAR_COPY = 0.8
_MAX_SEQUENCES = 3000
_NO_CODE = np.uint8(255)


@dataclass(frozen=True)
class Profile:
    frequencies: Floats
    """A row for each position, and a column for each of `AMINO_ACIDS`."""
    homologs: int

    @cached_property
    def log_odds(self) -> Floats:
        """Against the background, as in a PSSM. It has a column for every code: an unusual letter scores lowest."""
        usual = np.log(self.frequencies / _BACKGROUND)
        return np.hstack([usual, np.repeat(usual.min(axis=1, keepdims=True), len(ALPHABET) - _KINDS, axis=1)])

    @property
    def conservation(self) -> Floats:
        """Each position's relative entropy."""
        conservation: Floats = (self.frequencies * self.log_odds[:, :_KINDS]).sum(axis=1)
        return conservation

    def score(self, variant: Variant) -> float:
        """Return how much more likely the variant is than its wild type, as a logarithm."""
        total = 0.0
        for position, wild, mutant in variant.substitutions:
            before, after = self.log_odds[position, plain_codes(wild + mutant)]
            total += float(after - before)
        return total


def build_profile(wild_type: str, homologs: Codes) -> Profile:
    """Weigh sequences as EVmutation does (Hopf et al., 2017), and take PSI-BLAST's pseudocounts from BLOSUM62.

    `homologs` has a row for each relative, with the residue that faces each of the wild type's.
    """
    distinct = np.unique(homologs, axis=0)
    rows = np.vstack([plain_codes(wild_type), distinct[:: 1 + len(distinct) // _MAX_SEQUENCES]])
    weights = _weights(rows)
    counts = np.array([np.bincount(column, weights, len(ALPHABET))[:_KINDS] for column in rows.T])
    counts[counts.sum(axis=1) == 0] = _BACKGROUND
    observed = counts / counts.sum(axis=1, keepdims=True)
    mixed = counts + _PSEUDOCOUNTS * observed @ _REPLACEMENTS
    return Profile(mixed / mixed.sum(axis=1, keepdims=True), len(homologs))


def _weights(rows: Codes) -> Floats:
    """Near copies share one vote."""
    weights = np.zeros(len(rows))
    for number, row in enumerate(rows):
        if (is_residue := row < _KINDS).any():
            identical = np.count_nonzero(rows == np.where(is_residue, row, _NO_CODE), axis=1)
            weights[number] = 1 / np.count_nonzero(identical >= _NEAR_COPY * is_residue.sum())
    return weights
