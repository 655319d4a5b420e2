"""How well each GO annotation passes between relatives, learned from a base's own rows.

The consensus learns one rule for all terms: a close hit's terms are likely. But a screen may give half of one
organism's proteins "plasma membrane", whatever their family. Relatives then share the term little more often than
strangers do, and a hit that has it says little about a protein of another organism.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from protassay.alignment.index import Hits
from protassay.core.ontology import Ontology
from protassay.formats.records import Record
from protassay.metrics.fmax import ScoredTerms
from protassay.metrics.metric import Floats, ratio
from protassay.metrics.propagation import Integers
from protassay.retrieval.labels import Labels, closed_and_ranked
from protassay.retrieval.reference import ReferenceSet

_MAX_SAMPLE, _MIN_WITH_HITS, _RELATIVES = 4000, 50, 5
_IDENTITY_BANDS = (0.3, 0.4, 0.6)
# In proteins: how much evidence it takes to move an estimate, and from how much it counts as measured.
_PRIOR_WEIGHT, _WELL_MEASURED = 5, 20
_MIN_USUAL_KAPPA = 0.1
# Chosen on proteins of other organisms, with bases of M. tuberculosis and of yeast.
_CHANCE_EXPONENT = 4
_SAME_IDENTITY, _SAME_COVERAGE = 0.98, 0.9


class Stated(NamedTuple):
    """An annotation as its source gave it, without the ancestors that it implies."""

    term: int
    code: str
    """Empty where the source gives no evidence code."""


class Heritability(BaseModel, frozen=True):
    """The share of a confidence that is kept, by the annotation of the hit that it rests on."""

    by_code: dict[str, float] = {}
    by_term: dict[str, dict[str, float]] = {}
    """By GO id and then by code: a further factor, for the terms that have one below 1."""

    def doubted(self) -> list[str]:
        """Return the GO ids that keep less than half of a confidence, whatever their code, the worst first."""
        kept = {name: max(by_code.values()) for name, by_code in self.by_term.items()}
        return sorted((name for name in kept if kept[name] < 0.5), key=kept.__getitem__)


def stated_annotations(record: Record, ontology: Ontology) -> list[Stated]:
    pairs = [text.partition(" ")[::2] for text in record.go_evidence]
    pairs += ((name, "") for name in record.go.difference(name for name, _ in pairs))
    resolved = {Stated(term, code) for name, code in pairs for term in ontology.resolve(name)}
    return sorted(each for each in resolved if ontology.parents[each.term])


def fit_heritability(
    reference: ReferenceSet, records: Sequence[Record], labels: Labels, ontology: Ontology
) -> Heritability:
    """Measure Cohen's kappa for each annotation: how far beyond its prevalence a holder's relatives have the term."""
    labelled = np.flatnonzero(labels.covered.any(axis=1)).tolist()
    rows = reference.shuffled(labelled)[:_MAX_SAMPLE]
    found = reference.leave_one_out(rows) if len(rows) >= _MIN_WITH_HITS else []
    numbers: dict[Stated, int] = {}
    trials, with_hits = [], 0
    for row, evidence in zip(rows, found, strict=False):
        held, hits = set(labels.of(row).tolist()), evidence.hits
        relatives = hits.where(np.flatnonzero(labels.covered[hits.rows].any(axis=1))[:_RELATIVES])
        with_hits += bool(len(relatives))
        for relative, identity in zip(relatives.rows.tolist(), relatives.identity.tolist(), strict=True):
            for each in stated_annotations(records[relative], ontology):
                trials.append((numbers.setdefault(each, len(numbers)), each.term in held, identity, len(relatives)))
    if with_hits < _MIN_WITH_HITS:
        return Heritability()
    tried, is_shared, identities, relative_counts = map(np.array, zip(*trials, strict=True))
    terms, codes = map(np.array, zip(*numbers, strict=True))
    # Over all proteins, since a screen often gives one its only term of an aspect.
    prevalence = labels.holders[terms[tried]] / len(labelled)
    gained, possible = (is_shared - prevalence) / relative_counts, (1 - prevalence) / relative_counts
    bands = np.digitize(identities, _IDENTITY_BANDS)
    by_code, passing = _against_the_usual(tried, bands, gained, possible, codes)
    # Of the relatives that share a term, the part that does so by descent and not by chance.
    by_descent = ratio(passing, passing + labels.frequencies[terms] * (1 - passing))
    by_term: defaultdict[str, dict[str, float]] = defaultdict(dict)
    for (term, code), factor in sorted(zip(numbers, np.round(by_descent**_CHANCE_EXPONENT, 2).tolist(), strict=True)):
        by_term[ontology.ids[term]][code] = factor
    lowered = {name: factors for name, factors in by_term.items() if min(factors.values()) < 1}
    return Heritability(by_code=by_code, by_term=lowered)


def _against_the_usual(
    tried: Integers, bands: Integers, gained: Floats, possible: Floats, codes: NDArray[np.str_]
) -> tuple[dict[str, float], Floats]:
    """Return how well each code passes, and each annotation, where 1 is as well as is usual in this base."""
    amounts = _sums(tried, possible)
    # So that a few common terms do not decide what is usual.
    say = _PRIOR_WEIGHT / np.maximum(amounts, _PRIOR_WEIGHT)
    usual = ratio(_sums(bands, gained * say[tried]), _sums(bands, possible * say[tried]))
    seen = _sums(tried, gained)
    expected = _sums(tried, possible * np.maximum(usual, _MIN_USUAL_KAPPA)[bands])
    names, code_of = np.unique(codes, return_inverse=True)
    of_codes = (_sums(code_of, seen * say) + _PRIOR_WEIGHT) / (_sums(code_of, expected * say) + _PRIOR_WEIGHT)
    # Common terms are general ones, which pass better than the rest, so they are held against each other.
    measured = ratio(seen, expected)[amounts >= _WELL_MEASURED]
    yardstick = max(float(np.median(measured)), 1) if len(measured) else 1
    passing = (seen / yardstick + _PRIOR_WEIGHT * of_codes[code_of]) / (expected + _PRIOR_WEIGHT)
    by_code = {name: round(max(factor, 0), 2) for name, factor in zip(names.tolist(), of_codes.tolist(), strict=True)}
    # One code alone is the usual, and the consensus has learned that.
    by_code = {name: factor for name, factor in by_code.items() if factor < 1 < len(names)}
    return by_code, np.clip(passing, 0, 1)


class Discount:
    """Lowers the confidence of each GO term as far as the hits have it only by annotations that pass poorly.

    So an ancestor, such as "cell periphery", cannot take the place of the term that it was implied by. An excluded term
    is an annotation that does not pass at all.
    """

    def __init__(
        self,
        heritability: Heritability,
        records: Sequence[Record],
        labels: Labels,
        ontology: Ontology,
        excluded: Collection[int] = (),
    ) -> None:
        self._heritability, self._records, self._labels = heritability, records, labels
        self._ontology, self._excluded = ontology, excluded

    def applied(self, hits: Sequence[Hits], scored: Iterable[ScoredTerms]) -> list[ScoredTerms]:
        """Return each query's terms again, likeliest first. No term scores above its ancestors."""
        # A protein that is the query itself passes nothing on, so its annotations count in full.
        are_same = [(each.identity >= _SAME_IDENTITY) & (each.mutual_coverage >= _SAME_COVERAGE) for each in hits]
        voters = [
            list(zip(each.rows.tolist(), same.tolist(), strict=True)) for each, same in zip(hits, are_same, strict=True)
        ]
        support, lowered = self._support(set().union(*voters)), []
        for found, own, (terms, scores) in zip(hits, voters, scored, strict=True):
            votes = (found.bits / found.bits.max(initial=1)) ** 5
            kept = _weighted_mean([support[voter] for voter in own], votes, self._background)
            lowered.append(ScoredTerms(terms, scores * kept[terms]))
        # Even a least confidence of 0 must not list an excluded term.
        ranked = closed_and_ranked(self._labels, lowered)
        return [ScoredTerms(terms[scores > 0], scores[scores > 0]) for terms, scores in ranked]

    @cached_property
    def _background(self) -> Floats:
        """For a term that no hit has, and that is suggested by the base as a whole."""
        rows = range(0, len(self._records), 1 + len(self._records) // _MAX_SAMPLE)
        support, unseen = self._support([(row, False) for row in rows]), np.ones(len(self._labels.names))
        unseen[list(self._excluded)] = 0
        return _weighted_mean(list(support.values()), np.ones(len(rows)), unseen)

    def _support(self, voters: Collection[tuple[int, bool]]) -> dict[tuple[int, bool], ScoredTerms]:
        """Give each of a row's terms the share that is kept of the best annotation that implies it."""
        stated = []
        for row, is_same in voters:
            annotations = stated_annotations(self._records[row], self._ontology)
            terms = np.array([each.term for each in annotations], np.int64)
            stated.append(ScoredTerms(terms, np.array([self._kept(each, is_same) for each in annotations], float)))
        return dict(zip(voters, closed_and_ranked(self._labels, stated), strict=True))

    def _kept(self, annotation: Stated, is_same_protein: bool) -> float:
        if annotation.term in self._excluded:
            return 0
        if is_same_protein:
            return 1
        by_code = self._heritability.by_term.get(self._ontology.ids[annotation.term], {})
        return self._heritability.by_code.get(annotation.code, 1) * by_code.get(annotation.code, 1)


def _weighted_mean(voters: Sequence[ScoredTerms], votes: Floats, otherwise: Floats) -> Floats:
    """Return each term's mean score among the voters that have it."""
    if not voters:
        return otherwise
    terms, scores = map(np.concatenate, zip(*voters, strict=True))
    weights = np.repeat(votes, [len(each.terms) for each in voters])
    held, places = np.unique(terms, return_inverse=True)
    means = otherwise.copy()
    means[held] = _sums(places, weights * scores) / _sums(places, weights)
    return means


def _sums(groups: Integers, values: Floats) -> Floats:
    return np.asarray(np.bincount(groups, values), float)
