"""For one query, the labels worth ranking and what speaks for each."""

from typing import NamedTuple

import numpy as np

from protassay.alignment.index import Hits
from protassay.alignment.residues import Indices
from protassay.embeddings.embedder import Vectors
from protassay.metrics.metric import Floats, ratio
from protassay.retrieval.labels import Labels
from protassay.retrieval.reference import Evidence, ReferenceSet

FEATURES_VERSION = 1
"""Raise it whenever a feature, or the probe behind one, changes: stored rankers are then fitted again."""
CONTEXT_COLUMNS = 9
"""These first features describe the query. More of any other can only speak for a label."""
_MIN_PRIOR, _MIN_ESTIMATE, _MIN_VOTE = 0.04, 0.06, 0.02
_COMMONEST = 20


class Candidates(NamedTuple):
    labels: Indices
    features: Vectors
    rough: Floats
    """A probability from the votes alone, for a reference that is too small to fit a ranker on."""


def candidates(
    reference: ReferenceSet, labels: Labels, evidence: Evidence, estimates: Floats, *, embedded: bool
) -> Candidates:
    hits, neighbours = evidence.hits, evidence.neighbours if embedded else evidence.neighbours[:0]
    wanted = (labels.frequencies >= _MIN_PRIOR) | (estimates >= _MIN_ESTIMATE)
    wanted[labels.commonest[:_COMMONEST]] = True
    offered = wanted.copy()
    offered[labels.held(np.concatenate([hits.rows, neighbours]))] = True
    chosen = np.flatnonzero(offered & labels.informative)
    groups = labels.groups[chosen]
    # A hidden row must not speak through the prior either, least of all the query's own in leave-one-out.
    holders = labels.holders[chosen] - np.bincount(labels.holdings(evidence.hidden, chosen)[1], minlength=len(chosen))
    prior = ratio(holders, (labels.group_sizes - labels.covered[evidence.hidden].sum(axis=0))[groups])
    views = [_by_alignment(labels, hits, chosen)]
    background = prior
    if embedded:
        views.append(_by_embedding(labels, neighbours, reference.cosines(evidence, neighbours), chosen))
        background = (prior + views[1].votes[0]) / 2
    context = [
        groups,
        np.full(len(chosen), len(evidence.sequence)),
        *(column for view in views for column in view.context),
    ]
    context += [np.zeros(len(chosen))] * (CONTEXT_COLUMNS - len(context))
    support = [prior, estimates[chosen], *(column for view in views for column in (*view.votes, *view.support))]
    trust = 0.95 * np.sqrt(views[0].context[0])
    rough = trust * views[0].votes[:2].mean(axis=0) + (1 - trust) * background
    top_vote = np.max([view.votes.max(axis=0) for view in views], axis=0)
    kept = (wanted[chosen] | (top_vote >= _MIN_VOTE)) & (holders > 0)
    return Candidates(chosen[kept], np.array(context + support, np.float32).T[kept], np.clip(rough[kept], 0.002, 0.98))


class _View(NamedTuple):
    votes: Floats
    support: list[Floats]
    context: list[Floats]
    """The first is how close the closest voter is."""


class _Voters:
    """Reference rows, which vote on the chosen labels in the groups that they are annotated in."""

    def __init__(self, labels: Labels, rows: Indices, chosen: Indices) -> None:
        self._holders, self._held = labels.holdings(rows, chosen)
        self._covers = labels.covered[rows].astype(float)
        self._groups = labels.groups[chosen]

    def sums(self, weights: Floats) -> tuple[Floats, Floats]:
        """Return for each label the summed weights of its holders, and of all its voters."""
        holders = np.bincount(self._held, weights[self._holders], len(self._groups))
        return np.asarray(holders, float), (weights @ self._covers)[self._groups]

    def votes(self, *weightings: Floats) -> Floats:
        return ratio(*np.array([self.sums(weights) for weights in weightings]).swapaxes(0, 1))

    def highest(self, values: Floats) -> tuple[Floats, Floats]:
        """Return for each label the highest value among its holders, and among all its voters."""
        holders = np.zeros(len(self._groups))
        np.maximum.at(holders, self._held, values[self._holders].astype(float))
        return holders, (self._covers * values[:, None]).max(axis=0, initial=0)[self._groups]


def _by_alignment(labels: Labels, hits: Hits, chosen: Indices) -> _View:
    hit_bits, identity, coverage = hits.bits, hits.identity, hits.mutual_coverage
    voters, relative = _Voters(labels, hits.rows, chosen), hit_bits / hit_bits.max(initial=1)
    by_rank, everyone = 1 / np.arange(1.0, len(hits.rows) + 1), np.ones(len(hits.rows))
    votes = voters.votes(relative**5, relative, identity**4 * coverage, by_rank, everyone)
    bits, best_bits = voters.highest(hit_bits)
    pairs = [
        *(voters.highest(values) for values in (identity, coverage)),
        *(voters.sums(weights) for weights in (everyone, identity**2 * coverage)),
    ]
    support = [ratio(bits, best_bits), voters.highest(by_rank)[0], *(of_holders for of_holders, _ in pairs)]
    return _View(votes, support, [*(of_all for _, of_all in pairs), best_bits])


def _by_embedding(labels: Labels, rows: Indices, cosines: Floats, chosen: Indices) -> _View:
    voters, by_rank = _Voters(labels, rows, chosen), 1 / np.arange(1.0, len(rows) + 1)
    votes = voters.votes(by_rank, by_rank**3, np.ones(len(rows)))
    cosine, best_cosine = voters.highest(cosines)
    distances = 1.0001 - cosines
    # Raw cosines are all high; how far the closest stands out from the rest says more.
    contrast = np.full(len(chosen), distances.min(initial=2) / distances.max(initial=1e-4))
    return _View(votes, [cosine, (1.0001 - best_cosine) / (1.0001 - cosine)], [best_cosine, contrast])
