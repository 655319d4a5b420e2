"""`content_score`: how much of what the reference claims a reply says, less what it adds.

It depends on the two texts and on bundled tables alone, never on the data set or the run.
"""

import functools
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from protassay.core.ontology import GO_ID
from protassay.formats.obo import load_ontology
from protassay.metrics.vocabulary import entity_key
from protassay.tasks.task import Explanation
from protassay.tasks.text.claims import Claim, claim_key, read_claims
from protassay.tasks.text.lexicon import EVERYDAY_WEIGHT, is_everyday

CONTENT_FORMULA = 1
"""Raise it with any change that moves a score, in the word lists too, so that runs are not wrongly compared."""

_RUN_LENGTH = 5
_PART_CREDIT = 0.8
_PARENT_CREDIT = 0.5
_CLAIM_POWER = 1.5
_RECALL_POWER = 1.5
_FIRST_ADDITIONS_COST = 0.2
_STATED_ALLOWANCE = 3.0
_ASIDE_ALLOWANCE = 20.0
_MOST_WORDS_IN_A_GO_NAME = 4
_HALF = 0.5


class ContentMatch(NamedTuple):
    score: float
    explanation: Explanation


class _Said:
    """All that one text asserts, or all that it denies."""

    def __init__(self, claims: Iterable[Claim]) -> None:
        self.words: set[str] = set()
        self._terms: set[int] = set()
        self._implied: set[int] = set()
        for claim in claims:
            self.words.update(claim.words)
            if (term := _go_term(claim)) is not None:
                self._terms.add(term)
                self._implied |= _with_ancestors(term)
        self._runs: set[str] = set().union(*map(_letter_runs, self.words))

    def credit(self, word: str) -> float:
        """Return 1 for a word that is said, and a part for one that shares runs of letters with those that are."""
        if word in self.words:
            return 1.0
        runs = _letter_runs(word)
        return 0.0 if runs.isdisjoint(self._runs) else _PART_CREDIT * len(runs & self._runs) / len(runs)

    def covers(self, claim: Claim) -> float:
        """Return the share of a claim, by weight, that is said."""
        if self.words.issuperset(claim.words):
            return 1.0
        term = _go_term(claim)
        if term in self._implied:
            return 1.0
        share = sum([weight * self.credit(word) for word, weight in claim.words.items()]) / sum(claim.words.values())
        names_parent = term is not None and not self._terms.isdisjoint(load_ontology(None).parents[term])
        return max(share, _PARENT_CREDIT * names_parent)


def match_content(reply: str, reference: str) -> ContentMatch:
    """Score a reply from 0 to 1, and list the claims behind the score.

    >>> score, why = match_content("It has an SH3 and a PDZ domain.", "The predicted domains are: SH2, SH3")
    >>> round(score, 2), why
    (0.26, Explanation(matched=['SH3'], false=['PDZ'], missed=['SH2']))
    """
    expected, given = _claims(reference), _claims(reply)
    if not expected:
        # Where there is nothing to find, only the reference itself is known to be right.
        is_same = bool(reply) and entity_key(reply) == entity_key(reference)
        return ContentMatch(float(is_same), Explanation([], _texts(given), []))
    in_reference, in_reply = _by_denial(expected), _by_denial(given)
    credits = [_credit(claim, in_reply, in_reference) for claim in expected]
    supports = [in_reference[claim.is_denied].covers(claim) for claim in given]
    # By the root, so that a long name does not outweigh several short ones.
    sizes = [sum(claim.words.values()) ** 0.5 for claim in expected]
    recall = max(0.0, sum(size * credit for size, credit in zip(sizes, credits, strict=True)) / sum(sizes))
    stated, aside = _added_weight(given, supports, in_reference)
    added = stated + aside
    scale = (1 + sum(size * size for size in sizes)) ** 0.5
    # The first additions cost most, so that padding shows even beside a long reference.
    score = recall**_RECALL_POWER * (1 - _FIRST_ADDITIONS_COST * added**2 / (added**2 + 1))
    score /= 1 + (stated / _STATED_ALLOWANCE + aside / _ASIDE_ALLOWANCE) / scale
    enough = _HALF**_CLAIM_POWER
    explanation = Explanation(
        matched=_texts(claim for claim, credit in zip(expected, credits, strict=True) if credit > enough),
        false=_texts(claim for claim, support in zip(given, supports, strict=True) if support <= _HALF),
        missed=_texts(claim for claim, credit in zip(expected, credits, strict=True) if credit <= enough),
    )
    return ContentMatch(score, explanation)


def _claims(text: str) -> list[Claim]:
    claims = read_claims(GO_ID.sub(_go_name, text))
    for claim in claims:
        # One everyday word that names nothing is likelier to be phrasing than a claim.
        if len(claim.words) == 1 and claim.pieces[0].islower() and is_everyday(*claim.words) and not _go_term(claim):
            claim.words = dict.fromkeys(claim.words, EVERYDAY_WEIGHT)
    return claims


def _by_denial(claims: Sequence[Claim]) -> Mapping[bool, _Said]:
    return {denied: _Said([claim for claim in claims if claim.is_denied is denied]) for denied in (False, True)}


def _credit(claim: Claim, in_reply: Mapping[bool, _Said], in_reference: Mapping[bool, _Said]) -> float:
    """Return up to 1 for a claim of the reference that the reply makes, and down to -1 for one it contradicts."""
    credit: float = in_reply[claim.is_denied].covers(claim) ** _CLAIM_POWER
    opposite = not claim.is_denied
    if in_reply[opposite].words:
        # The reference may itself use these words both ways, as in "binds heme a, but not heme b".
        credit -= max(0.0, in_reply[opposite].covers(claim) - in_reference[opposite].covers(claim)) ** 2
    return credit


def _added_weight(
    claims: Sequence[Claim], supports: Sequence[float], in_reference: Mapping[bool, _Said]
) -> tuple[float, float]:
    """Weigh the words that the reference lacks, each once: those in the first statement, and those after it."""
    totals = [0.0, 0.0]
    seen: set[str] = set()
    for claim, support in zip(claims, supports, strict=True):
        if support < 1:
            credit = in_reference[claim.is_denied].credit
            new = sum([weight * (1 - credit(word)) for word, weight in claim.words.items() if word not in seen])
            # A further word in a right claim is mostly a detail, not an error.
            totals[claim.is_aside] += new * (1 - support)
            seen.update(claim.words)
    return totals[0], totals[1]


def _texts(claims: Iterable[Claim]) -> list[str]:
    return list(dict.fromkeys(claim.text for claim in claims))


@functools.lru_cache(maxsize=1 << 16)
def _letter_runs(word: str) -> frozenset[str]:
    starts = range(0 if " " in word else len(word) - _RUN_LENGTH + 1)
    return frozenset(word[start : start + _RUN_LENGTH] for start in starts)


def _go_name(found: re.Match[str]) -> str:
    ontology = load_ontology(None)
    return f", {ontology.names[terms[0]]}, " if (terms := ontology.resolve(found[0])) else found[0]


def _go_term(claim: Claim) -> int | None:
    return _go_terms().get(tuple(claim.words))


@functools.cache
def _go_terms() -> Mapping[tuple[str, ...], int]:
    """Short names only: a longer one shares most of its words with its synonyms and parents anyway."""
    ontology = load_ontology(None)
    synonyms = [(name, term) for term, names in enumerate(ontology.synonyms) for name in names]
    named = [*zip(ontology.names, range(len(ontology.names)), strict=True), *synonyms]
    terms: dict[tuple[str, ...], int] = {}
    for name, term in sorted(named, key=lambda pair: pair[0].count(" ")):
        if name.count(" ") < _MOST_WORDS_IN_A_GO_NAME:
            terms.setdefault(claim_key(name), term)
    return terms


@functools.lru_cache(maxsize=1 << 14)
def _with_ancestors(term: int) -> frozenset[int]:
    return frozenset(load_ontology(None).closure([term]))
