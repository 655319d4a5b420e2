"""Ranking all targets for a query without seeds: an ungapped scan, Forward scores, and a second look with a profile."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from protassay.alignment.alphabet import Indices
from protassay.alignment.forward import forward_scores
from protassay.alignment.profile_trace import paired_by_profile
from protassay.alignment.profiles import (
    LETTERS,
    STANDARD,
    Gaps,
    JointCodes,
    Profile,
    Substitutions,
    Targets,
    split_codes,
)
from protassay.alignment.ungapped import SATURATED, UNITS_PER_BIT, ungapped_scores

MAX_EVALUE = 10
MIN_HITS = 25
"""So many targets are reported whatever their E-values."""
USUAL_LENGTH = 150
_MAX_DOMAIN_LENGTH = 300
_MIN_CORRECTED = _MAX_PROFILE_HITS = 32
_CORRECTED_FOR_EACH_HIT = 8
_SCANNED_AGAIN = 800
_CONVINCING_EVALUE, _MIN_CONVINCING_SHARE = 0.01, 0.2
# Unrelated targets too score about this many bits more against a profile of hits than against one sequence.
_PROFILE_BONUS = 8
Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Method:
    """How a search scores a pair, and what scores unrelated proteins reach by chance.

    The Forward score is corrected for the two lengths, and for composition and repeats: what the query scores when
    read backwards is subtracted, as far as that is more than `free_reverse_bits`.
    """

    alphabets: tuple[Substitutions, ...]
    gaps: Gaps
    bits_per_doubling: float
    """What chance adds when either sequence is twice as long."""
    bits_per_length_ratio: float
    """What is subtracted when one is twice as long as the other."""
    free_reverse_bits: float
    reverse_weight: float
    """Above 1, since a composition that raises chance scores also spreads them."""
    chance_bits: float
    chance_decay: float
    """An unrelated pair scores over x with probability exp(-chance_decay * (x - chance_bits)).

    That is near enough to steer the search. An index calibrates the E-values that people read.
    """
    first_candidates: int
    further_candidates: int
    """How many of the scan's best targets get a Forward score before a profile is made, and in each round after."""
    bits_per_long_residue: float = 0
    """What chance adds for each residue that both have beyond a domain's length."""
    profile_bits: float = math.inf
    """Hits that score this much make a profile, with which the others are scored again."""

    def profile(self, query: JointCodes) -> Profile:
        letters = split_codes(query, len(self.alphabets))
        return [alphabet.of_sequence(codes) for alphabet, codes in zip(self.alphabets, letters, strict=True)]

    def log_evalues(self, scores: Floats, targets: int) -> Floats:
        return math.log(max(targets, 1)) - self.chance_decay * (scores - self.chance_bits)

    def min_score(self, evalue: float, targets: int) -> float:
        return self.chance_bits + math.log(max(targets, 1) / evalue) / self.chance_decay


class Ranked(NamedTuple):
    """Targets and their corrected scores in bits, highest first."""

    numbers: Indices
    scores: Floats

    @classmethod
    def of(cls, numbers: Indices, scores: Floats) -> "Ranked":
        # Rounded, so that the last bit of a processor's arithmetic decides no order.
        order = np.lexsort((numbers, -scores.round(2)))
        return cls(numbers[order], scores[order])

    def where(self, chosen: NDArray[np.bool_]) -> "Ranked":
        return Ranked(self.numbers[chosen], self.scores[chosen])


class Ranker:
    def __init__(self, method: Method, targets: Targets) -> None:
        self.method, self.targets = method, targets
        self._lengths = np.diff(targets.starts)
        self._log_lengths = np.log2(self._lengths / USUAL_LENGTH)

    def at_least(self, profile: Profile, numbers: Indices, min_score: float) -> Ranked:
        """Return those of these targets that score so much. A score depends on the pair alone."""
        return self._reaching(profile, numbers, self._forward(profile, numbers), min_score)

    def rank(
        self, query: JointCodes, profile: Profile, ungapped: NDArray[np.uint8], hidden: Indices, top: int
    ) -> Ranked:
        """Return the best hits, given the query's row of the scan."""
        method = self.method
        significant, convincing = (method.min_score(each, len(ungapped)) for each in (MAX_EVALUE, _CONVINCING_EVALUE))
        max_corrected = _CORRECTED_FOR_EACH_HIT * max(top, MIN_HITS)
        promise = self._promise(len(query), ungapped)
        promise[hidden] = -np.inf
        # The scan cannot tell the strongest hits apart, so they are all looked at.
        saturated = int((ungapped == SATURATED).sum())
        numbers = _take_best(promise, max(method.first_candidates, saturated))
        scores = self._forward(profile, numbers)
        floor = max(method.profile_bits, _nth_highest(scores, max_corrected))
        members, bonus = self._reaching(profile, numbers, scores, floor), 0
        if len(members.numbers) >= top:
            return members
        is_other = ~np.isin(numbers, members.numbers)
        numbers, scores = numbers[is_other], scores[is_other]
        if better := self._profile_from(query, profile, members.numbers[:_MAX_PROFILE_HITS]):
            profile, bonus = better, _PROFILE_BONUS
            scores = self._forward(profile, numbers) - bonus
            promise = self._scanned_again(profile, promise)
        while len(more := _take_best(promise, method.further_candidates)):
            latest = self._forward(profile, more) - bonus
            numbers, scores = np.append(numbers, more), np.append(scores, latest)
            # A large family has more members than one round of candidates.
            is_exhausted = (latest >= convincing).mean() < _MIN_CONVINCING_SHARE
            if is_exhausted or len(members.numbers) + (scores >= convincing).sum() >= 2 * top:
                break
        # The correction only lowers a score, so it is spent on those that may be significant or among the best.
        floor = min(significant, _nth_highest(scores, max(_MIN_CORRECTED - len(members.numbers), 1)))
        floor = max(floor, _nth_highest(scores, max_corrected))
        return _followed_by(members, self._corrected(profile, numbers, scores, floor), significant)

    def _reaching(self, profile: Profile, numbers: Indices, scores: Floats, min_score: float) -> Ranked:
        found = self._corrected(profile, numbers, scores, min_score)
        return found.where(found.scores >= min_score)

    def _promise(self, length: int, ungapped: NDArray[np.uint8]) -> Floats:
        ratios = np.abs(self._log_lengths - math.log2(length / USUAL_LENGTH))
        promise = ungapped / UNITS_PER_BIT - self._log_lengths - self.method.bits_per_length_ratio * ratios
        return np.where(ungapped == SATURATED, promise + SATURATED, promise)

    def _scanned_again(self, profile: Profile, promise: Floats) -> Floats:
        """Return what the likeliest remaining targets promise with a better profile, and rule out the rest."""
        chosen, ungapped = np.sort(_take_best(promise, _SCANNED_AGAIN)), np.zeros(len(promise), np.uint8)
        ungapped[chosen] = ungapped_scores([profile], self.targets, chosen)[0]
        again = np.full(len(promise), -np.inf)
        again[chosen] = self._promise(len(profile[0]), ungapped)[chosen]
        return again

    def _doublings(self, length: int, numbers: Indices) -> Floats:
        """Return how often the number of cells is doubled, from that of two sequences of the usual length."""
        return self._log_lengths[numbers] + math.log2(length / USUAL_LENGTH)

    def _forward(self, profile: Profile, numbers: Indices) -> Floats:
        """Return Forward scores corrected for length."""
        method, length = self.method, len(profile[0])
        ratios = np.abs(self._log_lengths[numbers] - math.log2(length / USUAL_LENGTH))
        long_residues = (np.minimum(self._lengths[numbers], length) - _MAX_DOMAIN_LENGTH).clip(0)
        scores = forward_scores(profile, method.gaps, self.targets, numbers)
        scores -= method.bits_per_doubling * self._doublings(length, numbers)
        scores -= method.bits_per_length_ratio * ratios + method.bits_per_long_residue * long_residues
        return scores

    def _corrected(self, profile: Profile, numbers: Indices, scores: Floats, floor: float) -> Ranked:
        numbers, scores = numbers[scores >= floor], scores[scores >= floor]
        reverse = forward_scores([each[::-1] for each in profile], self.method.gaps, self.targets, numbers)
        excess = reverse - self._doublings(len(profile[0]), numbers) - self.method.free_reverse_bits
        return Ranked.of(numbers, scores - self.method.reverse_weight * excess.clip(0))

    def _profile_from(self, query: JointCodes, profile: Profile, hits: Indices) -> Profile | None:
        """Return None if no hit differs from the query."""
        codes, starts = self.targets
        others = [hit for hit in hits.tolist() if not np.array_equal(codes[starts[hit] : starts[hit + 1]], query)]
        if not others:
            return None
        paired = paired_by_profile(profile, self.method.gaps, self.targets, np.array(others))
        unknown = STANDARD * (LETTERS + 1)
        rows = np.vstack([query, np.where(paired < 0, unknown, codes[paired + starts[others, None]])])
        alphabets = self.method.alphabets
        letters = split_codes(rows, len(alphabets))
        return [alphabet.of_alignment(each) for alphabet, each in zip(alphabets, letters, strict=True)]


def _take_best(promise: Floats, count: int) -> Indices:
    """Return the most promising targets, and put them at minus infinity, like those that are not to be taken."""
    threshold = np.partition(promise, -count)[-count] if count < len(promise) else -np.inf
    numbers = np.flatnonzero((promise >= threshold) & (promise > -np.inf))
    numbers = numbers[np.argsort(-promise[numbers], kind="stable")][:count]
    promise[numbers] = -np.inf
    return numbers


def _nth_highest(scores: Floats, count: int) -> float:
    return float(np.partition(scores, -count)[-count]) if count <= len(scores) else -math.inf


def _followed_by(members: Ranked, others: Ranked, significant: float) -> Ranked:
    """The hits that made a profile would score too well with it. They keep their scores, and stay ahead of the rest."""
    if not len(members.numbers):
        return others
    room = max(members.scores[-1] - significant, 1)
    base = members.scores[-1] - room
    scores = np.where(others.scores > base, base + room * np.tanh((others.scores - base) / room), others.scores)
    return Ranked(np.append(members.numbers, others.numbers), np.append(members.scores, scores))
