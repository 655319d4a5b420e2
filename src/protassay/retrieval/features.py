"""For one query, the labels worth ranking and what speaks for each."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from protassay.alignment.alphabet import Indices
from protassay.metrics.metric import Floats, ratio
from protassay.retrieval.evidence.kind import Evidence
from protassay.retrieval.evidence.votes import Features
from protassay.retrieval.labels import Labels

FEATURES_VERSION = 1
"""Raise it whenever a feature, or the probe behind one, changes: stored rankers are then fitted again."""
# Stored rankers have this many, even without embeddings.
_MIN_CONTEXT_COLUMNS = 9
_MIN_PRIOR, _MIN_ESTIMATE, _MIN_VOTE = 0.04, 0.06, 0.02
_COMMONEST = 20
# How much of its say a kind of evidence loses to another that is sure.
_YIELDED = 0.7


class Opinion(NamedTuple):
    trust: float
    vote: Floats
    say: Floats
    """The share of each label's probability that the vote may decide."""


@dataclass(frozen=True)
class Candidates:
    labels: Indices
    features: NDArray[np.float32]
    """A row for each label."""
    context_columns: int
    """So many of the first features describe the query. More of any other can only speak for a label."""
    rough: Floats
    """A probability from the votes alone, for a reference that is too small to fit a ranker on."""
    opinions: Mapping[str, Opinion]
    """By kind, for those that know how far to trust themselves."""

    def where(self, kept: NDArray[np.bool_]) -> "Candidates":
        opinions = {kind: Opinion(trust, vote[kept], say[kept]) for kind, (trust, vote, say) in self.opinions.items()}
        return Candidates(self.labels[kept], self.features[kept], self.context_columns, self.rough[kept], opinions)

    def blended(self, probabilities: Floats, unlearned: Collection[str], min_trust: float) -> Floats:
        """Move the probabilities towards the votes of the kinds of evidence that they know too little of."""
        for kind, (trust, vote, say) in self.opinions.items():
            if kind in unlearned and trust >= min_trust:
                probabilities = (1 - say) * probabilities + say * vote
        return probabilities


def candidates(labels: Labels, evidence: Evidence, kinds: Sequence[str], estimates: Floats) -> Candidates:
    """`kinds` names the evidence to use, sequence alignments first. `estimates` are the probe's, for every label."""
    matches = [evidence.matches[kind] for kind in kinds]
    likely_anyway = (labels.frequencies >= _MIN_PRIOR) | (estimates >= _MIN_ESTIMATE)
    likely_anyway[labels.commonest[:_COMMONEST]] = True
    offered = likely_anyway.copy()
    offered[labels.held(np.concatenate([found.rows for found in matches]))] = True
    chosen = np.flatnonzero(offered & labels.informative)
    groups = labels.groups[chosen]
    # A hidden row must not speak through the prior either, least of all the query's own in leave-one-out.
    holders = labels.holders[chosen] - np.bincount(labels.holdings(evidence.hidden, chosen)[1], minlength=len(chosen))
    prior = ratio(holders, (labels.group_sizes - labels.covered[evidence.hidden].sum(axis=0))[groups])

    by_kind = [found.features(labels, chosen) for found in matches]
    context: list[Floats | Indices] = [groups, np.full(len(chosen), len(evidence.sequence))]
    support = [prior, estimates[chosen]]
    for features in by_kind:
        context += features.context
        support += [*features.votes, *features.support]
    while len(context) < _MIN_CONTEXT_COLUMNS:
        context.append(np.zeros(len(chosen)))

    top_vote = np.max([features.votes.max(axis=0) for features in by_kind], axis=0)
    table = np.array([*context, *support], np.float32).T
    kept = (likely_anyway[chosen] | (top_vote >= _MIN_VOTE)) & (holders > 0)
    trusts = {kind: found.trust for kind, found in zip(kinds, matches, strict=True) if found.trust is not None}
    opinions, others = {}, []
    for kind, features in zip(kinds, by_kind, strict=True):
        if kind not in trusts:
            others.append(features)
        elif trusts[kind]:
            rival = max((trust for other, trust in trusts.items() if other != kind), default=0)
            has_voters = features.context[0] > 0
            say = has_voters * trusts[kind] * (1 - _YIELDED * rival)
            opinions[kind] = Opinion(trusts[kind], features.votes[0], say)
    return Candidates(chosen, table, len(context), _rough(prior, by_kind[0], others), opinions).where(kept)


def _rough(prior: Floats, alignments: Features, others: Sequence[Features]) -> Floats:
    """Trust the alignments as far as the best one is identical, and the prior and the other kinds for the rest."""
    trust = 0.95 * np.sqrt(alignments.context[0])
    background = np.mean([prior, *(features.votes[0] for features in others)], axis=0)
    return np.asarray(np.clip(trust * alignments.votes[:2].mean(axis=0) + (1 - trust) * background, 0.002, 0.98))
