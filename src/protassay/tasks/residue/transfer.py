"""Carrying hits' marked residues onto a query, and learning how far to trust them."""

from collections import Counter
from collections.abc import Container, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import ndimage

from protassay.alignment.alphabet import BLOSUM62, Codes
from protassay.alignment.columns import paired_positions
from protassay.alignment.residues import plain_codes
from protassay.alignment.traceback import Alignment
from protassay.core.example import Annotated
from protassay.core.progress import begin_stage
from protassay.metrics.metric import Floats, ratio
from protassay.retrieval.consensus import BOOSTING, import_lightgbm
from protassay.retrieval.evidence.kind import Evidence
from protassay.retrieval.evidence.outside import OutsideHits
from protassay.retrieval.evidence.remote import StructureHits, WeakHits
from protassay.retrieval.reference import ReferenceSet
from protassay.tasks.residue.cells import Marked
from protassay.tasks.residue.intervals import LIKELY
from protassay.tasks.residue.voters import Voters, choose_voters

_SAMPLE, _MIN_WITH_HITS, _MAX_RESIDUES = 2000, 50, 400_000
_MIN_WITH_OUTSIDE_HITS = 30
_TREES = 120
_QUERIES_AT_ONCE = 200
# How quickly a hit's say fades beyond the ends of its alignment, in residues.
_REACH = 25


class Carried(NamedTuple):
    """What one hit says of each residue of the query."""

    marked: Floats
    """Beyond the alignment, as if it went on without gaps."""
    aligned: Floats
    reach: Floats
    """1 within the alignment, falling to 0 beyond it."""
    similarity: Floats
    """Of the two residues."""


def carry(query: Codes, hit: Annotated[Marked], alignment: Alignment) -> Carried:
    """A residue that faces a gap is marked if the residues on both sides of the gap are."""
    target, flags = plain_codes(hit.protein.sequence), np.array(hit.answer.flags, float)
    start, stop, places = alignment.query_start, alignment.query_stop, np.arange(len(query))
    paired = np.where(places < start, places - start + alignment.target_start, places - stop + alignment.target_stop)
    exists = (paired >= 0) & (paired < len(target))
    within = paired_positions(query, target, alignment)
    before = np.maximum.accumulate(within).clip(alignment.target_start)
    paired[start:stop], exists[start:stop] = before, True
    paired = paired.clip(0, len(target) - 1)
    marked, similarity = flags[paired] * exists, BLOSUM62[query, target[paired]] * exists.astype(float)
    marked[start:stop] *= np.where(within < 0, flags[np.minimum(before + 1, len(target) - 1)], 1)
    similarity[start:stop] *= within >= 0
    beyond = np.maximum(start - places, places - stop + 1).clip(0)
    # A hit says nothing through its unknown residues.
    known = np.array(hit.answer.known, float)[paired] if hit.answer.unknown else 1.0
    return Carried(marked, (beyond == 0) * known, exists * known * np.exp(-beyond / _REACH), similarity)


class _Fitted(NamedTuple):
    trees: Any = None
    """None where there is too little to learn from."""
    cut_off: float = LIKELY
    """That with the best F1."""
    learned: Container[str] = ()
    """The other programs whose hits enough training rows had."""


class ResidueRanker:
    """A probability for each residue, fitted by leave-one-out on the reference set."""

    def __init__(self, reference: ReferenceSet) -> None:
        self._reference = reference
        self._kinds = [
            kind for kind in reference.other_kinds if isinstance(kind, WeakHits | StructureHits | OutsideHits)
        ]
        self._outside = [kind.name for kind in self._kinds if isinstance(kind, OutsideHits)]

    @property
    def cut_off(self) -> float:
        return self._fitted.cut_off

    def predict(self, found: Sequence[Evidence]) -> Iterator[Floats]:
        trees, _, learned = self._fitted
        found = self._reference.complete(found, self._kinds)
        if not trees:
            # A plain vote would take a chance hit at its word.
            found = [each if each.has_a_relative else each.without(each.rows) for each in found]
        for start in range(0, len(found), _QUERIES_AT_ONCE):
            batch = found[start : start + _QUERIES_AT_ONCE]
            for voters, features in self._reference.searcher.executor.map(self._described, batch):
                vote = features[:, 0].astype(float)
                scores = trees.predict(features, num_threads=1) if trees else vote
                if voters.outside and voters.outside not in learned:
                    # The trees would judge such a hit by how little alike the sequences are.
                    scores = scores + voters.trust * (vote - scores)
                yield scores

    @cached_property
    def _fitted(self) -> _Fitted:
        reference = self._reference
        rows = reference.shuffled(range(len(reference.rows)))[:_SAMPLE]
        found = reference.complete(reference.leave_one_out(rows), self._kinds) if len(rows) >= _MIN_WITH_HITS else []
        if sum(each.has_a_relative for each in found) < _MIN_WITH_HITS:
            return _Fitted()
        advance = begin_stage("Fitting the consensus", len(rows) + _TREES)
        step = 1 + sum(len(each.sequence) for each in found) // _MAX_RESIDUES
        tables, flags, uses = [], [], Counter[str | None]()
        for turn, (row, (voters, table)) in enumerate(zip(rows, map(self._described, found), strict=True)):
            uses[voters.outside] += 1
            answer = reference.rows[row].answer
            sampled = np.flatnonzero(answer.known)[turn % step :: step]
            tables.append(table[sampled])
            flags.append(np.array(answer.flags)[sampled])
            advance(1)
        features, truth, lightgbm = np.concatenate(tables), np.concatenate(flags), import_lightgbm()
        settings = BOOSTING | {
            "num_threads": 1,
            "learning_rate": 0.08,
            # So that no leaf can be about the marked residues of only a few proteins.
            "min_data_in_leaf": max(20, 10 * int(truth.sum()) // len(rows)),
        }
        booster = lightgbm.train(settings, lightgbm.Dataset(features, truth), _TREES, callbacks=[lambda _: advance(1)])
        scores = booster.predict(features, num_threads=1)

        def f1(cut_off: float) -> float:
            return float(2 * truth[scores >= cut_off].sum() / max(truth.sum() + (scores >= cut_off).sum(), 1))

        learned = [name for name in self._outside if uses[name] >= _MIN_WITH_OUTSIDE_HITS]
        return _Fitted(booster, max((0.5, 0.45, 0.4, 0.35, 0.3, 0.25, 0.2, 0.15, 0.1), key=f1), learned)

    def _described(self, evidence: Evidence) -> tuple[Voters, Any]:
        voters = choose_voters(evidence, self._reference.proteins)
        return voters, self._features(evidence.sequence, voters)

    def _features(self, sequence: str, voters: Voters) -> Any:
        """Return a row for each residue. The first column is a plain vote, for when nothing can be fitted."""
        query, hits = plain_codes(sequence), voters.hits
        said = [carry(query, self._reference.rows[row], hits.alignment(at)) for at, row in enumerate(hits.rows)]
        marked, aligned, reach, similarity = np.array(said).reshape(-1, 4, len(query)).transpose(1, 0, 2)
        relative, held = hits.bits / hits.bits.max(initial=1), marked * aligned
        weightings = np.array([relative**5, relative**2, np.ones(len(hits))])
        votes = ratio(weightings @ held, weightings @ aligned)
        wider = ratio(weightings @ (marked * reach), weightings @ reach + 0.1 * weightings.sum(axis=1, keepdims=True))
        # A good alignment may be poor just here.
        local = ndimage.uniform_filter1d(similarity, 21, axis=1) + 4

        def highest(where: Floats, values: Floats) -> Floats:
            return np.asarray((where * values.reshape(len(hits), -1 if len(hits) else 1)).max(axis=0, initial=0))

        closeness = [
            highest(where, values)
            for values in (hits.bits, hits.identity, relative, local, similarity + 5)
            for where in (held, aligned - held)
        ]
        places = np.arange(len(query))
        columns = [
            0.02 + 0.96 * votes[0],
            *votes[1:],
            *wider,
            *closeness,
            *(each.sum(axis=0) for each in (held, aligned)),
            *(highest(where * reach, relative) for where in (marked, 1 - marked)),
            *(ndimage.uniform_filter1d(wider[1], width) for width in (7, 25, 81)),
            *(ndimage.maximum_filter1d(votes[1], width) for width in (7, 25)),
            *(np.full(len(query), value) for value in (len(query), votes[1].sum(), hits.bits.max(initial=0))),
            *(places, places[::-1], query),
            *(np.full(len(query), voters.outside == name) for name in self._outside),
        ]
        return np.array(columns, np.float32).T
