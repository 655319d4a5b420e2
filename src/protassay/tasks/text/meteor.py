"""METEOR (Lavie and Agarwal, 2007) as nltk computes it, without the stage that needs WordNet's synonyms."""

import functools
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

from protassay.metrics.stemming import porter_stem

_RECALL_SHARE = 0.9
_MAX_PENALTY = 0.5
_PENALTY_POWER = 3

_stem = functools.lru_cache(maxsize=1 << 16)(porter_stem)


def meteor(predicted: Sequence[str], expected: Sequence[str]) -> float:
    """Score two lists of tokens; 0 when they share none. Even a text against itself falls short of 1.

    >>> meteor(["Binds", "ATP"], ["binding", "ATP"])
    0.9375
    """
    pairs = sorted(_align(predicted, expected).items())
    if not pairs:
        return 0.0
    mean = len(pairs) / (_RECALL_SHARE * len(expected) + (1 - _RECALL_SHARE) * len(predicted))
    chunks = 1 + sum(after != (before[0] + 1, before[1] + 1) for before, after in pairwise(pairs))
    return mean * (1 - _MAX_PENALTY * (chunks / len(pairs)) ** _PENALTY_POWER)


def _align(predicted: Sequence[str], expected: Sequence[str]) -> dict[int, int]:
    """Pair equal tokens, then equal stems. Like nltk, go greedily from the end, whatever chunks that gives."""
    partners: dict[int, int] = {}
    for form in (str.lower, lambda token: _stem(token.lower())):
        taken, free = set(partners.values()), defaultdict(list)
        for position, token in enumerate(expected):
            if position not in taken:
                free[form(token)].append(position)
        for position in reversed(range(len(predicted))):
            if position not in partners and (positions := free.get(form(predicted[position]))):
                partners[position] = positions.pop()
    return partners
