"""For one query, the labels worth ranking and what speaks for each."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from protassay.alignment.residues import Indices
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


@dataclass(frozen=True)
class Candidates:
    labels: Indices
    features: NDArray[np.float32]
    """A row for each label."""
    context_columns: int
    """So many of the first features describe the query. More of any other can only speak for a label."""
    rough: Floats
    """A probability from the votes alone, for a reference that is too small to fit a ranker on."""

    def where(self, kept: NDArray[np.bool_]) -> "Candidates":
        return replace(self, labels=self.labels[kept], features=self.features[kept], rough=self.rough[kept])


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
    return Candidates(chosen, table, len(context), _rough(prior, by_kind[0], by_kind[1:])).where(kept)


def _rough(prior: Floats, alignments: Features, others: Sequence[Features]) -> Floats:
    """Trust the alignments as far as the best one is identical, and the prior and the other kinds for the rest."""
    trust = 0.95 * np.sqrt(alignments.context[0])
    background = np.mean([prior, *(features.votes[0] for features in others)], axis=0)
    return np.asarray(np.clip(trust * alignments.votes[:2].mean(axis=0) + (1 - trust) * background, 0.002, 0.98))
