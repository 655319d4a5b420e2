"""Passing many proteins' scored terms up an ontology at once, touching only the terms that they reach."""

from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from protassay.core.ontology import Ontology

Integers = NDArray[np.int64]

# One sortable number holds a term, a protein, whether the score was given for the term itself, and the score.
MAX_LEVEL = (1 << 20) - 1
_OWN = MAX_LEVEL + 1
_PROTEIN_SHIFT, _TERM_SHIFT = 21, 42
_BELOW_TERM = (1 << _TERM_SHIFT) - 1


class TermLevels(NamedTuple):
    proteins: Integers
    terms: Integers
    levels: Integers
    """Scores as whole numbers, up to MAX_LEVEL."""

    def where(self, chosen: NDArray[np.bool_] | Integers | slice) -> "TermLevels":
        return TermLevels(*(column[chosen] for column in self))

    @property
    def pairs(self) -> Integers:
        return self.terms << (_TERM_SHIFT - _PROTEIN_SHIFT) | self.proteins


class OntologyGraph:
    """An ontology's edges as arrays."""

    def __init__(self, ontology: Ontology) -> None:
        self.namespaces = np.array(ontology.namespaces, np.int64)
        self._parents = np.fromiter(chain.from_iterable(ontology.parents), np.int64)
        self._parent_counts = np.fromiter(map(len, ontology.parents), np.int64)
        self._first_parents = np.cumsum(self._parent_counts) - self._parent_counts
        self.has_parent = self._parent_counts > 0
        self._depth_starts = np.flatnonzero(np.diff(ontology.depths, prepend=-1)) << _TERM_SHIFT

    def propagate(self, given: TermLevels, *, fill: bool = False) -> TermLevels:
        """Give each ancestor the top level of its children, and return each pair once, in the order of `pairs`.

        With `fill`, a term that has a level of its own keeps it.
        """
        waiting: list[list[Integers]] = [[np.empty(0, np.int64)] for _ in self._depth_starts]

        def queue(keys: Integers) -> None:
            keys.sort()
            cuts = np.append(np.searchsorted(keys, self._depth_starts), len(keys))
            for depth in np.flatnonzero(np.diff(cuts)):
                waiting[depth].append(keys[cuts[depth] : cuts[depth + 1]])

        queue(given.pairs << _PROTEIN_SHIFT | given.levels | _OWN * fill)
        finished = [np.empty(0, np.int64)]
        while waiting:
            keys = np.sort(np.concatenate(waiting.pop()))
            keys = keys[np.diff(keys >> _PROTEIN_SHIFT, append=-1) != 0] & ~_OWN
            finished.append(keys)
            terms = keys >> _TERM_SHIFT
            counts = self._parent_counts[terms]
            edges = np.repeat(self._first_parents[terms] + counts - np.cumsum(counts), counts) + np.arange(counts.sum())
            queue(self._parents[edges] << _TERM_SHIFT | np.repeat(keys & _BELOW_TERM, counts))
        keys = np.concatenate(finished[::-1])
        return TermLevels((keys & _BELOW_TERM) >> _PROTEIN_SHIFT, keys >> _TERM_SHIFT, keys & MAX_LEVEL)
