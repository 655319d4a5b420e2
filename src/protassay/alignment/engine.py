"""What a search engine does: it proposes pairs.

Every proposed pair is then aligned and judged the same way, so engines differ only in what they miss.
"""

from collections.abc import Iterator
from concurrent.futures import Executor
from typing import Literal, Protocol

import numpy as np

from protassay.alignment.alphabet import Indices
from protassay.alignment.residues import Residues

Sensitivity = Literal["quick", "usual", "thorough"]


class Engine(Protocol):
    def candidates(
        self, queries: Residues, targets: Residues, sensitivity: Sensitivity, executor: Executor
    ) -> Iterator[Indices]:
        """Yield for each query, in order, the numbers of the targets that may align with it, likeliest first.

        No target is listed twice. Peptides and identical sequences may be missed: callers find those themselves.
        """

    def earlier_candidates(
        self, sequences: Residues, sensitivity: Sensitivity, executor: Executor
    ) -> Iterator[Indices]:
        """Do the same for each sequence against those before it, so that each pair comes up once.

        Of many nearly identical targets, a sample is enough.
        """


def by_query(triples: Indices, queries: int) -> list[Indices]:
    """Turn rows of (query, target, score) into each query's targets, highest score first."""
    query, target, score = triples.T
    order = np.lexsort((target, -score, query))
    return np.split(target[order], np.searchsorted(query[order], np.arange(1, queries)))[:queries]


def scattered(items: Indices, max_count: int, turn: int) -> Indices:
    """Return at most so many items, evenly spread and others at each turn, so that none becomes a hub."""
    if len(items) <= max_count:
        return items
    return items[(np.arange(max_count) * len(items) + turn * 2_654_435_761 % len(items)) // max_count]
