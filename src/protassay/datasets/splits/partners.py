"""Splitting pairs. Families of proteins go to the splits, and a pair whose partners part is dropped."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from protassay.alignment.alphabet import Indices
from protassay.alignment.relation import Relation
from protassay.alignment.searcher import Searcher
from protassay.core.errors import InputError
from protassay.datasets.dataset import LabelledRows
from protassay.datasets.placement import protein_rows
from protassay.datasets.splits.partition import DROPPED, TEST, TRAIN
from protassay.datasets.splits.plan import Request
from protassay.datasets.splits.splitter import Splitter


class PairSplitter:
    """Each method returns a split for each row."""

    def __init__(self, rows: LabelledRows, relation: Relation, searcher: Searcher, seed: int) -> None:
        proteins = protein_rows(rows)
        number = {sequence: at for at, sequence in enumerate(proteins)}
        self._partners = np.array([[number[sequence] for sequence in row.sequences] for row in rows])
        self._splitter = Splitter(list(proteins.values()), relation, searcher, seed)
        self._proteins = len(proteins)

    def by_graph(self, request: Request) -> Indices:
        """The splits get their shares of the pairs that are kept."""
        wanted, families = request.wanted(len(self._partners)), self._splitter.families()
        parts = assign_families(families[self._partners], [wanted[split] for split in request.splits])
        of_proteins = np.array(request.splits)[parts][families]
        first, second = self._splitter.purged(of_proteins, list(combinations(request.splits, 2)))[self._partners.T]
        splits = np.where(first == second, first, DROPPED)
        if not request.counts(splits)[request.splits].all():
            raise InputError(
                f"cannot fill {len(request.splits)} splits with pairs that have no related partners across them; "
                "the proteins are too few or too alike, so raise --max-identity or ask for fewer splits"
            )
        return splits

    def purged(self, given: Indices) -> Indices:
        """Drop the training pairs that have a partner with a relative in a test pair."""
        of_proteins = np.full(self._proteins, DROPPED)
        for split in (TRAIN, TEST):
            of_proteins[self._partners[given == split]] = split
        is_clear = (self._splitter.purged(of_proteins)[self._partners] == TRAIN).all(axis=1)
        if not (is_clear & (given == TRAIN)).any():
            raise InputError("every training pair has a partner with a relative in a test pair; use --method graph")
        return np.where((given == TRAIN) & ~is_clear, DROPPED, given)


def assign_families(pairs: Indices, shares: Sequence[float]) -> Indices:
    """Return a part for each family in `pairs`. Each in turn goes to the part that is furthest from its share.

    Keeping densely linked families together would drop fewer pairs, but fill the test set with the positive ones.

    >>> assign_families(np.array([[0, 0], [1, 1], [2, 2], [3, 3], [0, 1]]), [1, 3]).tolist()
    [1, 1, 0, 1]
    """
    partners = defaultdict(list)
    for first, second in pairs.tolist():
        partners[first].append(second)
        if first != second:
            partners[second].append(first)
    uses, wanted = np.bincount(pairs.ravel()), np.array(shares) / sum(shares)
    parts, kept, used = np.full(len(uses), -1), np.zeros(len(shares)), np.zeros(len(shares))
    # A family that would fill the smallest part on its own is placed first, while it can go where there is room.
    is_large = uses > wanted.min() * uses.sum() / 2
    for family in np.argsort(-uses * is_large, kind="stable").tolist():
        if is_large[family]:
            part = np.lexsort((-wanted, (used + uses[family]) / wanted))[0]
        else:
            part = np.lexsort((-wanted, used / np.sqrt(wanted), kept / wanted))[0]
        parts[family] = part
        kept[part] += (parts[partners[family]] == part).sum()
        used[part] += uses[family]
    return parts


def pair_notes(rows: LabelledRows, splits: Indices) -> Iterator[str]:
    if dropped := int((splits == DROPPED).sum()):
        yield (
            f"{dropped:,} of {len(rows):,} pairs ({dropped / len(rows):.1%}) are dropped, so that no partner has a "
            "relative in another split. The sizes are shares of the pairs that are kept."
        )
