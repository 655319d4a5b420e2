"""The built-in engine: seeds, then a score over a short window, then extension without gaps.

Queries are indexed and targets stream past the index, so its memory does not grow with the database.
"""

import threading
from collections.abc import Iterator
from concurrent.futures import Executor
from typing import Any, NamedTuple

import numpy as np

from protassay.alignment.engine import Sensitivity, by_query
from protassay.alignment.residues import BLOSUM62, Codes, Indices, Residues
from protassay.alignment.seeds import (
    SeedIndex,
    Seeds,
    drop_unmatched,
    index_queries,
    match_buffer,
    match_seeds,
    target_seeds,
)
from protassay.cluster.parcels import Selection
from protassay.core.jit import compiled

_WINDOW_BEFORE = 16
_WINDOW_AFTER = 24
_X_DROP = 20
_QUERY_BLOCK = 400_000
_FEW_RESIDUES = 20_000
_TARGET_BLOCK = 250_000


class _Filters(NamedTuple):
    most_mismatches: int
    least_window_score: int
    least_score: int


_FILTERS = {"quick": _Filters(17, 42, 55), "usual": _Filters(19, 40, 51), "thorough": _Filters(20, 36, 47)}


class BuiltinEngine:
    def candidates(
        self, queries: Residues, targets: Residues, sensitivity: Sensitivity, executor: Executor
    ) -> Iterator[Indices]:
        for block in queries.blocks(_QUERY_BLOCK):
            yield from _candidates(queries[block], targets, len(targets), _FILTERS[sensitivity], executor)

    def earlier_candidates(
        self, sequences: Residues, sensitivity: Sensitivity, executor: Executor
    ) -> Iterator[Indices]:
        for block in sequences.blocks(_QUERY_BLOCK):
            found = _candidates(sequences[block], sequences, block.stop, _FILTERS[sensitivity], executor)
            yield from (targets[targets < number] for number, targets in enumerate(found, block.start))


def _candidates(
    queries: Residues, targets: Residues, count: int, filters: _Filters, executor: Executor
) -> list[Indices]:
    """Scan the first `count` targets."""
    blocks = targets[:count].blocks(_TARGET_BLOCK)
    selections = (Selection(targets, np.arange(block.start, block.stop)) for block in blocks)
    found = list(executor.map(_Scanner(queries, filters), selections))
    for block, pairs in zip(blocks, found, strict=True):
        pairs[:, 1] += block.start
    return by_query(np.concatenate([np.empty((0, 3), np.int64), *found]), len(queries))


class _Scanner:
    """The index is some 75 times the size of its queries, so it is built where it is used."""

    def __init__(self, queries: Residues, filters: _Filters) -> None:
        self._queries, self._filters, self._indexing = queries, filters, threading.Lock()
        self._index: SeedIndex | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return _Scanner, (self._queries.masked_only(), self._filters)

    def __call__(self, block: Selection[Residues]) -> Indices:
        with self._indexing:
            index = self._index = self._index or index_queries(self._queries)
        queries, filters = self._queries, self._filters
        targets = block.database[block.numbers[0] : block.numbers[-1] + 1]
        best, seeds, matches = np.zeros((len(queries), 3), np.int64), target_seeds(targets), match_buffer(index)
        if len(queries.masked) < _FEW_RESIDUES:
            drop_unmatched(seeds, index)
        pairs = _scan(
            queries.masked, queries.starts, index, targets.masked, targets.starts, seeds, filters, best, matches
        )
        return np.array(pairs, dtype=np.int64).reshape(-1, 3)


@compiled
def _scan(
    queries: Codes,
    query_starts: Indices,
    index: SeedIndex,
    targets: Codes,
    target_starts: Indices,
    seeds: Seeds,
    filters: _Filters,
    best: Indices,
    matches: Indices,
) -> list[int]:
    """Return query, target and best ungapped score for each promising pair, end to end.

    `best` holds for each query its best segment with the current target: score, diagonal and end.
    """
    places = index.places
    pairs = [0 for _ in range(0)]
    for target in range(len(target_starts) - 1):
        start, stop = target_starts[target], target_starts[target + 1]
        first_pair, resume = len(pairs), start
        while resume < stop:
            count, resume = match_seeds(index, seeds, filters.most_mismatches, resume, stop, matches)
            for match in range(count):
                entry, position = matches[match, 0], matches[match, 1]
                seed, query = places[entry, 0], places[entry, 1]
                if position < best[query, 2] and position - seed == best[query, 1]:
                    continue
                before = min(seed - query_starts[query], position - start)
                after = min(query_starts[query + 1] - seed, stop - position)
                score = top = 0
                for offset in range(-min(before, _WINDOW_BEFORE), min(after, _WINDOW_AFTER)):
                    score += BLOSUM62[queries[np.uint64(seed + offset)], targets[np.uint64(position + offset)]]
                    score = max(score, 0)
                    top = max(top, score)
                if top < filters.least_window_score:
                    continue
                forward, reach = _extend(queries, seed, targets, position, 1, after)
                score = max(top, forward + _extend(queries, seed - 1, targets, position - 1, -1, before)[0])
                if score >= filters.least_score and score > best[query, 0]:
                    if best[query, 0] == 0:
                        pairs.append(query)
                        pairs.append(target)
                        pairs.append(0)
                    best[query, 0], best[query, 1], best[query, 2] = score, position - seed, position + reach
        for pair in range(first_pair, len(pairs), 3):
            pairs[pair + 2] = best[pairs[pair], 0]
            best[pairs[pair], 0] = 0
    return pairs


@compiled
def _extend(first: Codes, at: int, second: Codes, other_at: int, step: int, most: int) -> tuple[int, int]:
    """Return the best score of an ungapped extension, and its length."""
    score = best = length = 0
    for distance in range(most):
        score += BLOSUM62[first[np.uint64(at + step * distance)], second[np.uint64(other_at + step * distance)]]
        if score > best:
            best, length = score, distance + 1
        if score < best - _X_DROP:
            break
    return best, length
