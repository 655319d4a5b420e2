"""The baselines that look at the two sequences alone."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from protassay.alignment.relation import bit_score
from protassay.alignment.searcher import Searcher
from protassay.alignment.traceback import best_score

Pair = tuple[str, str]
# The bits beyond chance at which an alignment counts as a yes, and how gently the probability rises there.
_SIGNIFICANT_BITS, _SOFTNESS = 7, 10


@dataclass(frozen=True)
class PairBaseline:
    name: str
    method: Callable[[list[Pair]], Iterable[float]]

    def predict(self, questions: pl.DataFrame) -> list[str]:
        pairs = [in_order(*pair) for pair in questions.select("sequence_a", "sequence_b").iter_rows()]
        return [f"{probability:.9f}" for probability in self.method(pairs)]


def in_order(first: str, second: str) -> Pair:
    return (first, second) if first <= second else (second, first)


def length_ratio(pair: Pair) -> float:
    shorter, longer = sorted(map(len, pair))
    return shorter / longer


def bits_beyond_chance(pair: Pair) -> float:
    """Return the local alignment's bit score, less what two unrelated sequences of these lengths reach."""
    first, second = pair
    return float(bit_score(np.array(best_score(first, [second])))) - math.log2(len(first) * len(second))


def _similarities(searcher: Searcher, pairs: Sequence[Pair]) -> Iterable[float]:
    for bits in searcher.executor.map(bits_beyond_chance, pairs):
        # A logistic curve would round all close pairs to 1, and so lose their order.
        yield 0.5 + 0.5 * (bits - _SIGNIFICANT_BITS) / (abs(bits - _SIGNIFICANT_BITS) + _SOFTNESS)


def untrained_baselines(searcher: Searcher) -> list[PairBaseline]:
    return [
        PairBaseline("length", partial(map, length_ratio)),
        PairBaseline("similarity", partial(_similarities, searcher)),
    ]
