"""The graph of related sequences, and cutting pieces out of it."""

import heapq
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse import csgraph

from protassay.alignment.alphabet import Indices
from protassay.core.jit import compiled

Flags = NDArray[np.bool_]
_STARTS = 1000
# Growth stops once its rim is this many times the piece wanted: it has run into a large family.
_WIDEST_RIM = 2
_OUTSIDE, _RIM, _PIECE = 0, 1, 2


class RelationGraph:
    """Vertices are distinct sequences, each weighing as many rows as hold it."""

    def __init__(self, weights: Indices, pairs: Indices) -> None:
        self.weights = weights
        pairs = pairs[pairs[:, 0] != pairs[:, 1]]
        links = sparse.csr_array((np.ones(len(pairs), bool), tuple(pairs.T)), shape=(len(weights),) * 2)
        self._links = (links + links.T).tocsr()
        self._starts, self._others = np.array(self._links.indptr, np.int64), np.array(self._links.indices, np.int64)

    def neighbours(self, vertex: int) -> Indices:
        return self._others[int(self._starts[vertex]) : int(self._starts[vertex + 1])]

    def components(self) -> list[Indices]:
        return groups_of(self.component_numbers())

    def component_numbers(self, present: Flags | None = None) -> Indices:
        """A vertex that is not `present` links nothing, and is a component of its own."""
        links = self._links
        if present is not None:
            first, second = links.nonzero()
            kept = present[first] & present[second]
            links = sparse.csr_array((np.ones(kept.sum(), bool), (first[kept], second[kept])), shape=links.shape)
        return np.asarray(csgraph.connected_components(links, directed=False)[1], np.int64)

    def cheapest_pieces(self, starts: Indices, present: Flags, max_rows: int) -> Iterator[tuple[Indices, Indices]]:
        """Yield (piece, rim): a piece has no neighbour but its rim, and those with the lightest rim a row come first.

        Pieces grow from the first of `starts` and total at most `max_rows`. Each is cleared from `present`, with
        its rim, once the caller comes back for the next.
        """
        queue = [(0.0, turn, start) for turn, start in enumerate(starts[:_STARTS].tolist())]
        while queue and max_rows > 0:
            _, turn, start = heapq.heappop(queue)
            if not present[start]:
                continue
            state = _grow(self._starts, self._others, self.weights, present, start, max_rows)
            piece, rim = np.flatnonzero(state == _PIECE), np.flatnonzero(state == _RIM)
            if not len(piece):
                continue
            cost = float(self.weights[rim].sum() / self.weights[piece].sum())
            # A cost in the queue may date from before other pieces were cut.
            if queue and cost > queue[0][0]:
                heapq.heappush(queue, (cost, turn, start))
                continue
            yield piece, rim
            present[piece] = present[rim] = False
            max_rows -= int(self.weights[piece].sum())


def groups_of(labels: Indices) -> list[Indices]:
    """Return the vertices of each label, ascending."""
    order = np.argsort(labels, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)


@compiled
def _grow(starts: Indices, others: Indices, weights: Indices, present: Flags, start: int, max_rows: int) -> Indices:
    """Grow a piece by the rim vertex that widens the rim least; return the states at its best rim-to-size ratio."""
    state = np.zeros(len(weights), np.int64)
    outside_rows = np.zeros(len(weights), np.int64)
    rim, arrivals, taken = [start], [start], [start for _ in range(0)]
    state[start] = _RIM
    rim_rows, rows = weights[start], 0
    best_ratio, best_taken, best_arrivals = np.inf, 0, 0
    while rim and rim_rows <= _WIDEST_RIM * max_rows + weights[start]:
        choice, least = -1, np.inf
        for place, vertex in enumerate(rim):
            if outside_rows[vertex] - weights[vertex] < least and rows + weights[vertex] <= max_rows:
                choice, least = place, outside_rows[vertex] - weights[vertex]
        if choice < 0:
            break
        chosen = rim.pop(choice)
        state[chosen] = _PIECE
        taken.append(chosen)
        rows += weights[chosen]
        rim_rows -= weights[chosen]
        for vertex in others[starts[chosen] : starts[chosen + 1]]:
            if present[vertex] and state[vertex] == _OUTSIDE:
                state[vertex] = _RIM
                rim.append(vertex)
                arrivals.append(vertex)
                rim_rows += weights[vertex]
                for other in others[starts[vertex] : starts[vertex + 1]]:
                    if state[other] == _RIM:
                        outside_rows[other] -= weights[vertex]
                    elif present[other] and state[other] == _OUTSIDE:
                        outside_rows[vertex] += weights[other]
        if rim_rows / rows <= best_ratio:
            best_ratio, best_taken, best_arrivals = rim_rows / rows, len(taken), len(arrivals)
    state[:] = _OUTSIDE
    for turn in range(best_arrivals):
        state[arrivals[turn]] = _RIM
    for turn in range(best_taken):
        state[taken[turn]] = _PIECE
    return state
