"""The training pairs as a network of proteins, and what it says of a new pair."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from protassay.alignment.alphabet import Indices
from protassay.metrics.metric import Floats

# A protein's share of positive pairs starts from this many pairs of the average kind.
_PRIOR_PAIRS = 1.0


class Partner(NamedTuple):
    """One protein of a pair, as the training set knows it."""

    own: int | None
    """Its number, if it is a training protein."""
    relatives: Mapping[int, float]
    """Other training proteins, closest first, each with a similarity from 0 to 1."""

    @property
    def lookalikes(self) -> Mapping[int, float]:
        return self.relatives if self.own is None else {self.own: 1.0, **self.relatives}


class Network:
    def __init__(self, pairs: Indices, labels: Floats, proteins: int) -> None:
        self.prior = float((labels.sum() + 0.5) / (len(labels) + 1))
        self.pairs = np.bincount(pairs.ravel(), minlength=proteins)
        self.positives = np.bincount(pairs.ravel(), labels.repeat(2), proteins)
        shares = (self.positives + _PRIOR_PAIRS * self.prior) / (self.pairs + _PRIOR_PAIRS)
        self._log_odds = logit(shares) - logit(self.prior)
        self._labels: dict[int, dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
        self._bound: dict[int, set[int]] = defaultdict(set)
        for (first, second), label in zip(pairs.tolist(), labels.tolist(), strict=True):
            for one, other in {(first, second), (second, first)}:
                self._labels[one][other].append(label)
                if label:
                    self._bound[one].add(other)

    def record(self, partner: Partner) -> float:
        """Return how much a protein's training pairs, or else its closest relative's, raise the log-odds of a yes."""
        known = (protein for protein in partner.lookalikes if self.pairs[protein])
        return float(self._log_odds[protein]) if (protein := next(known, None)) is not None else 0.0

    def similar_pairs(self, first: Partner, second: Partner) -> list[tuple[float, float]]:
        """Return the similarity and the label of each training pair that resembles both partners."""
        others, found = second.lookalikes, list[tuple[float, float]]()
        for protein, similarity in first.lookalikes.items():
            partners = self._labels.get(protein, {})
            for other in others.keys() & partners.keys():
                found += ((float(np.sqrt(similarity * others[other])), label) for label in partners[other])
        return sorted(found, reverse=True)

    def nearest(self, first: Partner, second: Partner) -> float:
        """Copy the most similar pair's label, the more surely the more similar it is. Equally similar ones vote."""
        if not (similar := self.similar_pairs(first, second)):
            return self.prior
        best = similar[0][0]
        label = np.mean([label for similarity, label in similar if similarity == best])
        return float(self.prior + (label - self.prior) * (0.5 + best / 2))

    def features(self, first: Partner, second: Partner) -> list[float]:
        """Return the same whichever partner comes first."""
        similar = self.similar_pairs(first, second)
        closest = [max((each for each, label in similar if label == wanted), default=0) for wanted in (1, 0)]
        summed = [sum(each for each, label in similar if label == wanted) for wanted in (1, 0)]
        ours, theirs = (self._bound.get(next(iter(each.lookalikes), -1), set()) for each in (first, second))
        shared = len(ours & theirs)
        described = sorted(map(self._described, (first, second)))
        records = self.record(first) + self.record(second)
        return [records, *closest, *summed, shared, shared / (len(ours | theirs) or 1), *described[0], *described[1]]

    def _described(self, partner: Partner) -> tuple[float, ...]:
        relatives, weights = list(partner.relatives), np.array(list(partner.relatives.values()))
        of_relatives = float(weights @ self._log_odds[relatives] / (weights.sum() + 0.1))
        own = (0, 0) if partner.own is None else (self.positives[partner.own], self.pairs[partner.own])
        return self.record(partner), of_relatives, float(weights.max(initial=0)), *map(float, own)
