"""Corpus BLEU with one reference and no smoothing, and ROUGE as the rouge-score package gives it with no stemmer."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
from rapidfuzz.distance import LCSseq

from protassay.metrics.metric import Counts, Floats, Metric, Totals
from protassay.metrics.overlap import overlap

_MAX_ORDER = 4
_WORD = re.compile(r"\w+")

_ROUGE_WORD = re.compile(r"[a-z0-9]+")


def words(text: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(text)]


def metadata_words(text: str, metadata: str) -> str:
    """Reduce a text as the RAPM code's Meta-BLEU does, which makes false entities free.

    >>> metadata_words("It has PDZ, SH2 and SH3 domains", "SH3, PDZ")
    'pdz sh3'
    """
    allowed = set(words(metadata))
    return " ".join(word for word in words(text) if word in allowed)


def bleu_counts(family: str, predicted: Sequence[object], reference: Sequence[object]) -> Counts:
    counts: Counts = {}
    for order in range(1, _MAX_ORDER + 1):
        counts[f"{family}_shared{order}"] = shared_ngrams(predicted, reference, order)
        counts[f"{family}_predicted{order}"] = ngram_total(predicted, order)
        counts[f"{family}_reference{order}"] = ngram_total(reference, order)
        counts[f"{family}_short{order}"] = len(predicted) < order
    return counts


def bleu_metric(family: str, max_order: int, meaning: str = "") -> Metric:
    """Return BLEU over a family's counts.

    nltk, behind the published figures, charges a prediction shorter than n one wrong n-gram, so a short right answer
    cannot score 1. Entity-BLEU charges nothing, and leaves out orders that no reference can fill.
    """
    as_nltk = family != "entity_bleu"

    def compute(totals: Totals) -> Floats:
        shared, predicted, reference, short = (
            np.array([totals[f"{family}_{count}{order}"] for order in range(1, max_order + 1)])
            for count in ("shared", "predicted", "reference", "short")
        )
        counted = (reference > 0) | as_nltk
        precisions = np.where(counted, shared / np.maximum(predicted + short * as_nltk, 1), 1.0)
        precision = precisions.prod(axis=0) ** (1 / np.maximum(counted.sum(axis=0), 1))
        brevity = np.exp(np.minimum(0, 1 - reference[0] / np.maximum(predicted[0], 1)))
        return np.where(counted[0], precision * brevity, 0.0)

    return Metric(f"{family}{max_order}", compute, meaning=meaning)


def rouge_words(text: str) -> list[str]:
    return _ROUGE_WORD.findall(text.lower())


def rouge_l(predicted: list[str], expected: list[str]) -> float:
    return overlap(LCSseq.similarity(predicted, expected), len(predicted), len(expected)).f1


def rouge(prediction: str, reference: str) -> Counts:
    """Return ROUGE-L, ROUGE-1 and ROUGE-2; each is 0 when either text has no word.

    >>> rouge("binds ATP", "ATP binds")
    {'rouge_l': 0.5, 'rouge1': 1.0, 'rouge2': 0.0}
    """
    predicted, expected = rouge_words(prediction), rouge_words(reference)
    scores = {"rouge_l": rouge_l(predicted, expected)}
    for order in (1, 2):
        shared = shared_ngrams(predicted, expected, order)
        scores[f"rouge{order}"] = overlap(shared, ngram_total(predicted, order), ngram_total(expected, order)).f1
    return scores


def ngram_total(tokens: Sequence[object], order: int) -> int:
    return max(len(tokens) - order + 1, 0)


def shared_ngrams(first: Sequence[object], second: Sequence[object], order: int) -> int:
    """Count the n-grams in both, each at most as often as the other side has it.

    >>> shared_ngrams("a a a b".split(), "a a c".split(), 1)
    2
    """
    return (_ngrams(first, order) & _ngrams(second, order)).total()


def _ngrams(tokens: Sequence[object], order: int) -> Counter[tuple[object, ...]]:
    return Counter(zip(*(tokens[shift:] for shift in range(order)), strict=False))
