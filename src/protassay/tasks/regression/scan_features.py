"""What is known of each substitution before it is measured, as features of variants."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from protassay.alignment.alphabet import ALPHABET, BLOSUM62, Indices
from protassay.alignment.residues import plain_codes
from protassay.metrics.metric import Floats
from protassay.tasks.regression.profile import AMINO_ACIDS, Profile
from protassay.tasks.regression.variants import Variant

# Kyte and Doolittle (1982), and Zamyatnin (1972) in cubic angstroms, in the order of AMINO_ACIDS.
_HYDROPATHY = "1.8 -4.5 -3.5 -3.5 2.5 -3.5 -3.5 -0.4 -3.2 4.5 3.8 -3.9 1.9 2.8 -1.6 -0.8 -0.7 -0.9 -1.3 4.2"
_VOLUME = "89 173 114 111 109 144 138 60 153 167 167 169 163 190 113 89 116 228 194 140"
_KINDS_OF_RESIDUE = ("P", "FWYH", "VIT", "DEKR")
# How much a substitution tells about its own position, and about the two on either side.
_ALONG_THE_CHAIN = np.array([0.2, 0.3, 0.4, 0.3, 0.2])
_MAX_SITES_OF_A_LIBRARY = 10


def _residue_properties() -> Floats:
    """Return a row for each code, of zeros for an unusual letter. Hydropathy, volume and charge come first."""
    scales = [np.array(scale.split(), float) for scale in (_HYDROPATHY, _VOLUME)]
    charges = [(residue in "KR") - (residue in "DE") for residue in AMINO_ACIDS]
    table = np.column_stack([*scales, charges, *([each in kind for each in AMINO_ACIDS] for kind in _KINDS_OF_RESIDUE)])
    table = (table - table.mean(axis=0)) / table.std(axis=0)
    table[:, len(scales) :] /= 2
    return np.pad(table, ((0, len(ALPHABET) - len(AMINO_ACIDS)), (0, 0)))


_PROPERTIES = _residue_properties()


class Described(NamedTuple):
    """Each field has a row for each variant."""

    profile: Floats
    rich: sparse.csr_array
    """For a ridge: sites, their neighbours along the chain, the residues' properties, and the profile."""
    plain: sparse.csr_array
    """For a ridge that knows only sites and substitutions."""
    for_trees: Floats


class ScanFeatures:
    """A site is a position of one wild type. Sites are numbered along all the wild types, end to end."""

    def __init__(self, training: Sequence[Variant], wild_types: Sequence[str], profiles: Mapping[str, Profile]) -> None:
        self._numbers = {wild_type: number for number, wild_type in enumerate(wild_types)}
        self._starts = np.cumsum([0, *map(len, wild_types)])
        self._wild = plain_codes("".join(wild_types)).astype(np.int64)
        self._evolution = (
            np.vstack([_evolution(len(each), profiles.get(each)) for each in wild_types]) if profiles else None
        )
        sites = np.unique(self._substitutions(training)[1])
        self._library = sites if len(sites) <= _MAX_SITES_OF_A_LIBRARY else sites[:0]

    def _substitutions(self, variants: Sequence[Variant]) -> tuple[sparse.csr_array, Indices, Indices]:
        """Return which variant has which substitution, and each substitution's site and new residue."""
        counts = np.array([len(variant.substitutions) for variant in variants])
        starts = self._starts[[self._numbers[variant.wild_type] for variant in variants]]
        listed = [each for variant in variants for each in variant.substitutions]
        sites = np.repeat(starts, counts) + np.array([each.position for each in listed], np.int64)
        cells = np.ones(len(listed)), np.arange(len(listed)), np.append(0, counts.cumsum())
        owners = sparse.csr_array(cells, shape=(len(variants), len(listed)))
        return owners, sites, plain_codes("".join(each.mutant for each in listed)).astype(np.int64)

    def describe(self, variants: Sequence[Variant]) -> Described:
        owners, sites, new = self._substitutions(variants)
        gains = np.zeros(len(sites))
        if self._evolution is not None:
            gains = self._evolution[sites, new] - self._evolution[sites, self._wild[sites]]
        rich, plain = self._linear(variants, owners, sites, new)
        return Described(owners @ gains, rich, plain, self._for_trees(owners, sites, new))

    def _linear(
        self, variants: Sequence[Variant], owners: sparse.csr_array, sites: Indices, new: Indices
    ) -> tuple[sparse.csr_array, sparse.csr_array]:
        """The smaller a block's factor, the more its weights are shrunk."""
        of_site = np.column_stack([np.ones(len(sites)), 0.35 * _PROPERTIES[new]])
        of_pair = np.einsum("ij,ik->ijk", _PROPERTIES[new], _PROPERTIES[self._wild[sites], :3])
        size = len(self._wild)
        by_substitution = _placed(sites * len(ALPHABET) + new, np.full((len(sites), 1), 0.5), size * len(ALPHABET))
        blocks = [
            _placed(sites * of_site.shape[1], of_site, size * of_site.shape[1]),
            _placed(sites, np.tile(_ALONG_THE_CHAIN, (len(sites), 1)), size + len(_ALONG_THE_CHAIN)),
            by_substitution,
            sparse.csr_array(0.3 * self._described(sites, new)),
            sparse.csr_array(0.1 * of_pair.reshape(len(sites), 3 * _PROPERTIES.shape[1])),
        ]
        numbers = np.array([self._numbers[variant.wild_type] for variant in variants])
        proteins = _placed(numbers, np.full((len(variants), 1), 3.0), len(self._numbers))
        plain = [_placed(sites, of_site[:, :1], size), by_substitution]
        return (
            sparse.hstack([*(owners @ block for block in blocks), proteins], format="csr"),
            sparse.hstack([*(owners @ block for block in plain), proteins], format="csr"),
        )

    def _for_trees(self, owners: sparse.csr_array, sites: Indices, new: Indices) -> Floats:
        """In a library of a few sites, trees also see the residue at each, and so can learn their interplay."""
        columns = [owners @ np.column_stack([self._described(sites, new), sites])]
        for site in self._library:
            change = (_PROPERTIES[new, :3] - _PROPERTIES[self._wild[site], :3]) * (sites == site)[:, None]
            columns.append(owners @ change)
        return np.hstack(columns)

    def _described(self, sites: Indices, new: Indices) -> Floats:
        old = self._wild[sites]
        after, before = _PROPERTIES[new], _PROPERTIES[old]
        columns = [np.ones(len(sites)), BLOSUM62[old, new] / 2, after, before, abs(after - before)[:, :2]]
        if self._evolution is not None:
            odds, about_site = np.split(self._evolution[sites], [len(ALPHABET)], axis=1)
            rows = np.arange(len(sites))
            gain = odds[rows, new] - odds[rows, old]
            columns += [gain, gain * about_site[:, 0], odds[rows, new], about_site, about_site[:, 2:] * after[:, :2]]
        return np.column_stack(columns)


def _evolution(length: int, profile: Profile | None) -> Floats:
    """Return for each site its log-odds; its conservation, alone and with its neighbours'; and its usual residue."""
    if not profile:
        return np.zeros((length, len(ALPHABET) + 4))
    conservation = profile.conservation / max(profile.conservation.mean(), 1e-9)
    smoothed = np.convolve(np.pad(conservation, 2, "edge"), np.full(5, 0.2), "valid")
    usual = profile.frequencies @ _PROPERTIES[: len(AMINO_ACIDS), :2]
    return np.column_stack([profile.log_odds, conservation, smoothed, usual])


def _placed(starts: Indices, cells: Floats, width: int) -> sparse.csr_array:
    """Return rows that each hold their cells from their start on, and zeros elsewhere."""
    rows, size = cells.shape
    columns = starts[:, None] + np.arange(size)
    return sparse.csr_array((cells.ravel(), columns.ravel(), size * np.arange(rows + 1)), shape=(rows, width))
