"""The built-in engine. Queries are indexed and targets stream past, so its memory does not grow with the database."""

import threading
from collections.abc import Iterator
from concurrent.futures import Executor
from typing import Any, NamedTuple

import numpy as np

from protassay.alignment import diagonals, seeds
from protassay.alignment.alphabet import Codes, Indices
from protassay.alignment.clusters import Clusters
from protassay.alignment.diagonals import DIAGONAL, QUERY, SCORE, TARGET, Filters
from protassay.alignment.engine import Sensitivity, scattered
from protassay.alignment.relation import min_hit_score
from protassay.alignment.residues import Residues, cut
from protassay.cluster.batches import Selection

_QUERY_BLOCK = 1_200_000
_TARGET_BLOCK = 400_000
_KEPT_BLOCK = 3_000_000
_MAX_CLUSTER_SAMPLE = 64
_FILTERS = {"quick": Filters(17, 42, 46, 74), "usual": Filters(19, 40, 43, 67), "thorough": Filters(20, 38, 42, 60)}
_UNCHANGING = Filters(19, 40, 51, 0)
# A short query in a small database has hits with low scores, and the band sees only part of an alignment.
_SHARE_IN_THE_BAND = 0.75


class BuiltinEngine:
    def candidates(
        self, queries: Residues, targets: Residues, sensitivity: Sensitivity, executor: Executor
    ) -> Iterator[Indices]:
        clusters = Clusters(targets)
        for block in queries.blocks(_QUERY_BLOCK):
            found = _segments(queries[block], targets, clusters.representatives, _FILTERS[sensitivity], executor)
            for number, rows in enumerate(found, block.start):
                yield _likeliest_first(rows, queries.sequence(number)[1], clusters, None)

    def earlier_candidates(
        self, sequences: Residues, sensitivity: Sensitivity, executor: Executor
    ) -> Iterator[Indices]:
        clusters = Clusters(sequences)
        for block in sequences.blocks(_QUERY_BLOCK):
            earlier = clusters.representatives[clusters.representatives < block.stop]
            found = _segments(sequences[block], sequences, earlier, _FILTERS[sensitivity], executor)
            for number, rows in enumerate(found, block.start):
                yield _likeliest_first(rows[rows[:, TARGET] < number], sequences.sequence(number)[1], clusters, number)


class _KeptBlock(NamedTuple):
    selection: Selection[Residues]
    strip: seeds.Strip
    sorted_seeds: list[seeds.Seeds]


class ResidentEngine(BuiltinEngine):
    """The same search for a few queries at a time. It keeps the targets' sorted seeds, at 15 bytes a residue."""

    def __init__(self) -> None:
        self._kept: dict[int, tuple[Clusters, list[_KeptBlock]]] = {}

    def candidates(
        self, queries: Residues, targets: Residues, sensitivity: Sensitivity, executor: Executor
    ) -> Iterator[Indices]:
        if id(targets) not in self._kept:
            clusters = Clusters(targets)
            parts = (Selection(targets, part) for part in _parts(targets, clusters.representatives, _KEPT_BLOCK))
            self._kept[id(targets)] = clusters, list(executor.map(_keep, parts))
        clusters, kept = self._kept[id(targets)]
        for block in queries.blocks(_QUERY_BLOCK):
            found = executor.map(_Scanner(queries[block], _FILTERS[sensitivity], len(targets.plain)).scan_kept, kept)
            by_query = _by_query([each.selection.numbers for each in kept], list(found), block.stop - block.start)
            for number, rows in enumerate(by_query, block.start):
                yield _likeliest_first(rows, queries.sequence(number)[1], clusters, None)


def _keep(block: Selection[Residues]) -> _KeptBlock:
    strip = seeds.lay_out(block.database, block.numbers, seeds.TARGET_FILLER)
    found = [seeds.sorted_seeds(strip, shape) for shape in range(seeds.SHAPE_COUNT)]
    # Copies, because an empty view would hold on to the whole.
    lean = strip._replace(owners=strip.owners[:0].copy(), groups=strip.groups[:0].copy())
    return _KeptBlock(block, lean, found)


def unchanging_candidates(queries: Residues, targets: Residues, executor: Executor) -> Iterator[Indices]:
    """Yield the same candidates in the same order in every release: stored questions are rebuilt from them."""
    for block in queries.blocks(_QUERY_BLOCK):
        for rows in _segments(queries[block], targets, np.arange(len(targets)), _UNCHANGING, executor):
            yield rows[:, TARGET].astype(np.int64)


def _segments(
    queries: Residues, targets: Residues, searched: Indices, filters: Filters, executor: Executor
) -> list[seeds.Int32s]:
    parts = _parts(targets, searched, _TARGET_BLOCK)
    found = list(
        executor.map(_Scanner(queries, filters, len(targets.plain)), (Selection(targets, part) for part in parts))
    )
    return _by_query(parts, found, len(queries))


def _parts(targets: Residues, searched: Indices, size: int) -> list[Indices]:
    return [searched[block] for block in cut(np.append(0, np.cumsum(targets.lengths[searched])), size)]


def _by_query(parts: list[Indices], found: list[seeds.Int32s], queries: int) -> list[seeds.Int32s]:
    """Return for each query a row for each promising target, highest score first."""
    for part, rows in zip(parts, found, strict=True):
        rows[:, TARGET] = part[rows[:, TARGET]]
    rows = np.concatenate([np.empty((0, 4), np.int32), *found])
    rows = rows[np.lexsort((rows[:, TARGET], (rows[:, QUERY].astype(np.int64) << 32) - rows[:, SCORE]))]
    return np.split(rows, np.searchsorted(rows[:, QUERY], np.arange(1, queries)))


def _likeliest_first(rows: seeds.Int32s, query: Codes, clusters: Clusters, before: int | None) -> Indices:
    """Put a cluster's members in its representative's place. A few of those `before` a sequence join it to all."""
    if not (clustered := clusters.has_members[rows[:, TARGET]]).any():
        return rows[:, TARGET].astype(np.int64)
    targets, scores = [rows[~clustered, TARGET].astype(np.int64)], [rows[~clustered, SCORE].astype(np.int64)]
    for representative, score, diagonal in rows[clustered][:, [TARGET, SCORE, DIAGONAL]].tolist():
        members = clusters.members(representative)
        if before is None:
            targets.append(members)
            scores.append(clusters.scores(query, representative, diagonal))
        else:
            targets.append(scattered(members[: np.searchsorted(members, before)], _MAX_CLUSTER_SAMPLE, before))
            scores.append(np.full(len(targets[-1]), score))
    ranked: Indices = np.sort(np.concatenate(targets) - (np.concatenate(scores) << 32)) & 0xFFFFFFFF
    return ranked


class _Scanner:
    """The index is some 65 times the size of its queries, so it is built where it is used."""

    def __init__(self, queries: Residues, filters: Filters, database_residues: int) -> None:
        self._queries, self._filters, self._database_residues = queries, filters, database_residues
        hit_scores = np.array([min_hit_score(length, database_residues) for length in queries.lengths.tolist()])
        self._enough = np.minimum(_SHARE_IN_THE_BAND * hit_scores, filters.min_band_score).astype(np.int64)
        self._indexing = threading.Lock()
        self._indexed: tuple[seeds.Strip, list[seeds.SeedIndex]] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return _Scanner, (self._queries.masked_only(), self._filters, self._database_residues)

    def _index(self) -> tuple[seeds.Strip, list[seeds.SeedIndex]]:
        strip = seeds.lay_out(self._queries, np.arange(len(self._queries)), seeds.QUERY_FILLER)
        return strip, [seeds.index_seeds(strip, shape) for shape in range(seeds.SHAPE_COUNT)]

    def __call__(self, block: Selection[Residues]) -> seeds.Int32s:
        """Return rows of query, place in the block, score and diagonal."""
        return self.scan_kept(_KeptBlock(block, seeds.lay_out(block.database, block.numbers, seeds.TARGET_FILLER), []))

    def scan_kept(self, kept: _KeptBlock) -> seeds.Int32s:
        block, targets, sorted_seeds = kept
        with self._indexing:
            queries, indexes = self._indexed = self._indexed or self._index()
        if (rows := diagonals.find_segments(queries, indexes, targets, self._filters, sorted_seeds)) is None:
            half = len(block.numbers) // 2
            first, second = (self(Selection(block.database, part)) for part in np.split(block.numbers, [half]))
            second[:, TARGET] += half
            return np.concatenate([first, second])
        rows = rows[diagonals.band_scores(rows, queries, targets, self._enough) >= self._enough[rows[:, QUERY]]]
        rows[:, DIAGONAL] -= targets.starts[rows[:, TARGET]] - queries.starts[rows[:, QUERY]]
        return np.array(rows[:, : DIAGONAL + 1], np.int32)
