"""A query and its candidates: the unit in which alignments are handed to threads or workers."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from protassay.alignment.alphabet import Codes, Indices
from protassay.alignment.relation import MAX_HIT_EVALUE, Relation, min_hit_score
from protassay.alignment.residues import Residues
from protassay.alignment.smith_waterman import find_ends
from protassay.alignment.traceback import Alignment, trace
from protassay.cluster.batches import Selection

Aligned = tuple[int, Alignment, bool]
"""A candidate, its alignment, and whether it is related to the query."""


@dataclass(frozen=True, slots=True)
class Comparison:
    """Methods name candidates by their place in `candidates`, which is the same on every machine."""

    plain: Codes
    masked: Codes
    targets: Residues
    candidates: Indices

    @classmethod
    def against(cls, plain: Codes, masked: Codes, selection: Selection[Residues]) -> "Comparison":
        return cls(plain, masked, selection.database, selection.numbers)

    def __reduce__(self) -> tuple[Any, ...]:
        return Comparison.against, (self.plain, self.masked, Selection(self.targets, self.candidates))

    @property
    def places(self) -> Indices:
        return np.arange(len(self.candidates))

    def lengths(self, places: Indices) -> Indices:
        return self.targets.lengths[self.candidates[places]]

    def ends(self, places: Indices) -> Indices:
        return find_ends(self.masked, self.targets.masked, self.targets.starts, self.candidates[places])

    def alignments(self, places: Indices, ends: Indices) -> list[Alignment]:
        return trace(self.plain, self.masked, self.targets, self.candidates[places], ends)


@dataclass(frozen=True)
class HitFinder:
    relation: Relation
    database_residues: int
    """Of the whole database, so that E-values do not depend on how the work is shared out."""
    top: int
    always_aligned: int
    max_evalue: float = MAX_HIT_EVALUE

    def __call__(self, comparison: Comparison, has_relative: bool) -> list[Aligned]:
        """Return at least the top hits, and a related one if there is any."""
        hits: list[Aligned] = []
        # The likeliest candidates give the top hits; the rest are aligned only to look for a relative.
        for places in np.split(comparison.places, [self.always_aligned]):
            for step in self._hits_in_steps(comparison, places):
                hits += step
                has_relative = has_relative or any(related for _, _, related in step)
                if has_relative and len(hits) >= self.top:
                    break
            if has_relative:
                break
        return hits

    def _hits_in_steps(self, comparison: Comparison, places: Indices) -> Iterator[list[Aligned]]:
        """Yield hits by falling score, tracing no more than are asked for. Ties stay in one step."""
        length, lengths, ends = len(comparison.plain), comparison.lengths(places), comparison.ends(places)
        scores, size = ends[:, 0], self.top
        is_hit = scores >= min_hit_score(length, self.database_residues, self.max_evalue)
        may_be_related = scores >= self.relation.min_scores(np.minimum(lengths, length))
        waiting = np.flatnonzero(is_hit | may_be_related)
        while len(waiting):
            in_step = scores[waiting] >= np.sort(scores[waiting])[-size:][0]
            rows, waiting, size = waiting[in_step], waiting[~in_step], 2 * size
            step = []
            for row, alignment in zip(rows.tolist(), comparison.alignments(places[rows], ends[rows]), strict=True):
                related = bool(may_be_related[row] and self.relation.is_close(alignment, length, int(lengths[row])))
                if related or is_hit[row]:
                    step.append((int(places[row]), alignment, related))
            yield step
