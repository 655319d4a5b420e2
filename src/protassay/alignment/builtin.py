"""The built-in engine. Queries are indexed and targets stream past, so its memory does not grow with the database."""

import threading
from collections.abc import Iterator
from concurrent.futures import Executor
from typing import Any

import numpy as np

from protassay.alignment import diagonals, seeds
from protassay.alignment.crowds import Crowds
from protassay.alignment.diagonals import DIAGONAL, QUERY, SCORE, TARGET, Filters
from protassay.alignment.engine import Sensitivity, scattered
from protassay.alignment.residues import Codes, Indices, Residues, cut
from protassay.cluster.parcels import Selection

_QUERY_BLOCK = 1_200_000
_TARGET_BLOCK = 400_000
_MOST_OF_A_CROWD = 64
_FILTERS = {"quick": Filters(17, 42, 55, 72), "usual": Filters(19, 40, 51, 66), "thorough": Filters(20, 36, 47, 60)}


class BuiltinEngine:
    def candidates(
        self, queries: Residues, targets: Residues, sensitivity: Sensitivity, executor: Executor
    ) -> Iterator[Indices]:
        crowds = Crowds(targets)
        for block in queries.blocks(_QUERY_BLOCK):
            found = _segments(queries[block], targets, crowds.searched, _FILTERS[sensitivity], executor)
            for number, rows in enumerate(found, block.start):
                yield _likeliest_first(rows, queries.sequence(number)[1], crowds, None)

    def earlier_candidates(
        self, sequences: Residues, sensitivity: Sensitivity, executor: Executor
    ) -> Iterator[Indices]:
        crowds = Crowds(sequences)
        for block in sequences.blocks(_QUERY_BLOCK):
            earlier = crowds.searched[crowds.searched < block.stop]
            found = _segments(sequences[block], sequences, earlier, _FILTERS[sensitivity], executor)
            for number, rows in enumerate(found, block.start):
                yield _likeliest_first(rows[rows[:, TARGET] < number], sequences.sequence(number)[1], crowds, number)


def _segments(
    queries: Residues, targets: Residues, searched: Indices, filters: Filters, executor: Executor
) -> list[seeds.Int32s]:
    """Return for each query a row for each promising target, highest score first."""
    parts = [searched[block] for block in cut(np.append(0, np.cumsum(targets.lengths[searched])), _TARGET_BLOCK)]
    found = list(executor.map(_Scanner(queries, filters), (Selection(targets, part) for part in parts)))
    for part, rows in zip(parts, found, strict=True):
        rows[:, TARGET] = part[rows[:, TARGET]]
    rows = np.concatenate([np.empty((0, 4), np.int32), *found])
    rows = rows[np.lexsort((rows[:, TARGET], (rows[:, QUERY].astype(np.int64) << 32) - rows[:, SCORE]))]
    return np.split(rows, np.searchsorted(rows[:, QUERY], np.arange(1, len(queries))))


def _likeliest_first(rows: seeds.Int32s, query: Codes, crowds: Crowds, before: int | None) -> Indices:
    """Put each crowd's members in its leader's place. A few of those `before` a sequence are enough to join it to them."""
    if not (led := crowds.is_led[rows[:, TARGET]]).any():
        return rows[:, TARGET].astype(np.int64)
    targets, scores = [rows[~led, TARGET].astype(np.int64)], [rows[~led, SCORE].astype(np.int64)]
    for leader, diagonal in rows[led][:, [TARGET, DIAGONAL]].tolist():
        members = crowds.members(leader)
        if before is not None:
            members = scattered(members[: np.searchsorted(members, before)], _MOST_OF_A_CROWD, before)
        targets.append(members)
        scores.append(crowds.scores(query, members, diagonal))
    return np.sort(np.concatenate(targets) - (np.concatenate(scores) << 32)) & 0xFFFFFFFF


class _Scanner:
    """The index is some 65 times the size of its queries, so it is built where it is used."""

    def __init__(self, queries: Residues, filters: Filters) -> None:
        self._queries, self._filters, self._indexing = queries, filters, threading.Lock()
        self._indexed: tuple[seeds.Strip, list[seeds.SeedIndex]] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return _Scanner, (self._queries.masked_only(), self._filters)

    def _index(self) -> tuple[seeds.Strip, list[seeds.SeedIndex]]:
        strip = seeds.lay_out(self._queries, np.arange(len(self._queries)), seeds.QUERY_FILLER)
        return strip, [seeds.index_seeds(strip, shape) for shape in range(seeds.SHAPE_COUNT)]

    def __call__(self, block: Selection[Residues]) -> seeds.Int32s:
        """Return rows of query, place in the block, score and diagonal."""
        targets, filters = seeds.lay_out(block.database, block.numbers, seeds.TARGET_FILLER), self._filters
        with self._indexing:
            queries, indexes = self._indexed = self._indexed or self._index()
        segments = diagonals.no_segments()
        for shape, index in enumerate(indexes):
            found, keys = seeds.sorted_seeds(targets, shape)
            segments = diagonals.add_segments(segments, queries, index, targets, found.positions, keys, filters)
        rows = segments.rows[segments.rows[:, SCORE] > 0]
        rows = rows[diagonals.band_scores(rows, queries, targets, filters.least_band_score) >= filters.least_band_score]
        rows[:, DIAGONAL] -= targets.starts[rows[:, TARGET]] - queries.starts[rows[:, QUERY]]
        return rows[:, : DIAGONAL + 1].copy()
