"""`content_score`: how much of what the reference claims a reply says, less what it adds.

It depends on the two texts and on bundled tables alone, never on the data set or the run.
"""

import functools
import math
import operator
import re
from collections.abc import Iterable, Mapping, Sequence

from protassay.core.ontology import GO_ID
from protassay.formats.cache import cached
from protassay.formats.obo import load_ontology
from protassay.metrics.vocabulary import entity_key
from protassay.tasks.text.claims import Claim, claim_key, read_claims
from protassay.tasks.text.lexicon import EVERYDAY_WEIGHT, is_everyday

CONTENT_FORMULA = 2
"""Raise it with any change that moves a score, in the word lists too, so that runs are not wrongly compared."""

_RUN_LENGTH = 5
_PART_CREDIT = 0.8
_PARENT_CREDIT = 0.5
_POWER = 1.5
"""Above 1, so that a near miss earns less than its share of the words."""
_COST_OF_ADDING = 0.2
_ALLOWANCES = (3.0, 6.0, 20.0)
"""The added weight that halves a score, of each kind: stated, said aside, and mere phrasing."""
_MAX_WORDS_IN_A_GO_NAME = 4
_HALF = 0.5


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
                self._implied.update(_with_ancestors(term))
        self._runs: set[str] = set().union(*map(_letter_runs, self.words))

    def credit(self, word: str) -> float:
        """Return 1 for a word that is said, and a part for one that shares runs of letters with those that are."""
        if word in self.words:
            return 1.0
        runs = _letter_runs(word)
        return _PART_CREDIT * len(self._runs.intersection(runs)) / len(runs) if runs else 0.0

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


class ContentMatch:
    """A reply's claims set beside the reference's.

    >>> match = ContentMatch("It has an SH3 and a PDZ domain.", "The predicted domains are: SH2, SH3")
    >>> round(match.score, 2), match.explanation
    (0.26, {'matched': {'SH3'}, 'false': {'PDZ'}, 'missed': {'SH2'}})
    """

    def __init__(self, reply: str, reference: str) -> None:
        self._texts = reply, reference
        self._given, self._expected = _claims(reply), _claims(reference)
        in_reply, self._in_reference = _by_denial(self._given), _by_denial(self._expected)
        self._credits = [_credit(claim, in_reply, self._in_reference) for claim in self._expected]
        self._supports = [self._in_reference[claim.is_denied].covers(claim) for claim in self._given]

    @property
    def score(self) -> float:
        """From 0 to 1. Where the reference claims nothing, only its own words are known to be right."""
        if not self._expected:
            return float(bool(self._texts[0]) and len(set(map(entity_key, self._texts))) == 1)
        weights = [sum(claim.words.values()) for claim in self._expected]
        # By the root, so that a long name does not outweigh several short ones.
        sizes = list(map(math.sqrt, weights))
        recall = max(0.0, sum(map(operator.mul, sizes, self._credits)) / sum(sizes))
        stated, aside, _ = added = self._added_weight()
        # This cost rises steeply and then stops, so that a stray word is cheap but padding shows beside any reference.
        any_added = _COST_OF_ADDING * (1 - 1 / (1 + (stated + aside) ** 2))
        much_added = sum(map(operator.truediv, added, _ALLOWANCES)) / math.sqrt(1 + sum(weights))
        return math.pow(recall, _POWER) * (1 - any_added) / (1 + much_added)

    @property
    def explanation(self) -> dict[str, set[str]]:
        """The reference's claims of which the reply says over half, the rest of them, and the reply's false ones."""
        credited = zip(self._expected, self._credits, strict=True)
        matched = {claim.text for claim, credit in credited if credit > _HALF**_POWER}
        false = {claim.text for claim, support in zip(self._given, self._supports, strict=True) if support <= _HALF}
        return {"matched": matched, "false": false, "missed": {claim.text for claim in self._expected} - matched}

    def _added_weight(self) -> tuple[float, float, float]:
        """Weigh the words that the reference lacks, each once, by the kind of their claim."""
        totals = [0.0, 0.0, 0.0]
        seen: set[str] = set()
        for claim, support in zip(self._given, self._supports, strict=True):
            if support < 1:
                credit = self._in_reference[claim.is_denied].credit
                new = sum([weight * (1 - credit(word)) for word, weight in claim.words.items() if word not in seen])
                # A further word in a right claim is mostly a detail, not an error.
                totals[_kind(claim)] += new * (1 - support)
                seen.update(claim.words)
        return totals[0], totals[1], totals[2]


def _claims(text: str) -> list[Claim]:
    claims = read_claims(GO_ID.sub(_go_name, text))
    for claim in claims:
        # One everyday word that names nothing is likelier to be phrasing than a claim.
        if len(claim.words) == 1 and claim.pieces[0].islower() and is_everyday(*claim.words) and not _go_term(claim):
            claim.words = dict.fromkeys(claim.words, EVERYDAY_WEIGHT)
    return claims


def _kind(claim: Claim) -> int:
    """Return a place in `_ALLOWANCES`. A GO name is no aside, or a list of common ones would be nearly free."""
    if _go_term(claim) is not None:
        return 0
    return 2 if max(claim.words.values()) <= EVERYDAY_WEIGHT else int(claim.is_aside)


def _by_denial(claims: Sequence[Claim]) -> Mapping[bool, _Said]:
    return {denied: _Said([claim for claim in claims if claim.is_denied is denied]) for denied in (False, True)}


def _credit(claim: Claim, in_reply: Mapping[bool, _Said], in_reference: Mapping[bool, _Said]) -> float:
    """Return up to 1 for a claim of the reference that the reply makes, and down to -1 for one it contradicts."""
    credit: float = in_reply[claim.is_denied].covers(claim) ** _POWER
    opposite = not claim.is_denied
    if in_reply[opposite].words:
        # The reference may itself use these words both ways, as in "binds heme a, but not heme b".
        credit -= max(0.0, in_reply[opposite].covers(claim) - in_reference[opposite].covers(claim)) ** 2
    return credit


@functools.lru_cache(maxsize=1 << 16)
def _letter_runs(word: str) -> tuple[str, ...]:
    starts = range(0 if " " in word else len(word) - _RUN_LENGTH + 1)
    return tuple({word[start : start + _RUN_LENGTH] for start in starts})


def _go_name(found: re.Match[str]) -> str:
    ontology = load_ontology(None)
    return f", {ontology.names[terms[0]]}, " if (terms := ontology.resolve(found[0])) else found[0]


def _go_term(claim: Claim) -> int | None:
    return _go_terms().get(",".join(claim.words))


@functools.cache
def _go_terms() -> Mapping[str, int]:
    return cached("tables/claims", _read_go_names)


def _read_go_names() -> dict[str, int]:
    """Short names only: a longer one shares most of its words with its synonyms and parents anyway."""
    ontology = load_ontology(None)
    synonyms = [(name, term) for term, names in enumerate(ontology.synonyms) for name in names]
    named = [*zip(ontology.names, range(len(ontology.names)), strict=True), *synonyms]
    terms: dict[str, int] = {}
    for name, term in sorted(named, key=lambda pair: pair[0].count(" ")):
        if name.count(" ") < _MAX_WORDS_IN_A_GO_NAME:
            terms.setdefault(",".join(claim_key(name)), term)
    return terms


@functools.lru_cache(maxsize=1 << 14)
def _with_ancestors(term: int) -> tuple[int, ...]:
    return tuple(load_ontology(None).closure([term]))
