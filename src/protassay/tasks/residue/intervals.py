"""Stretches of a sequence, kept as their ends, since a reply may name any number of residues."""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from protassay.core.limits import MIN_CONFIDENCE

LIKELY = MIN_CONFIDENCE
NONE = "none"


class Stretch(NamedTuple):
    """Positions count from 1, and include both ends."""

    first: int
    last: int
    score: float = 1.0

    @classmethod
    def named(cls, name: str, score: float = 1.0) -> "Stretch":
        first, _, last = name.partition("-")
        return cls(int(first), int(last or first), score)

    @property
    def name(self) -> str:
        return f"{self.first}-{self.last}" if self.last > self.first else str(self.first)

    @property
    def size(self) -> int:
        return self.last - self.first + 1


def runs(scores: Iterable[float]) -> list[Stretch]:
    """Return the stretches of equal score above 0.

    >>> written(runs([0, 1, 1, 0.25]))
    '2-3, 4 (0.25)'
    """
    found, last = [], 0
    for score, same in groupby(scores):
        first, last = last + 1, last + len(list(same))
        if score > 0:
            found.append(Stretch(first, last, float(score)))
    return found


def written(stretches: Iterable[Stretch]) -> str:
    return ", ".join(each.name if each.score == 1 else f"{each.name} ({each.score!r})" for each in stretches) or NONE


def disjoint(stretches: Iterable[Stretch]) -> list[Stretch]:
    """Sort and join stretches. Where they overlap, the highest score counts.

    >>> written(disjoint([Stretch(5, 9, 0.2), Stretch(1, 6), Stretch(7, 7)]))
    '1-7, 8-9 (0.2)'
    """
    waiting = sorted((each for each in stretches if each.score > 0), reverse=True)
    begun: list[tuple[float, int]] = []
    joined: list[Stretch] = []
    for first, after in pairwise(sorted({edge for each in waiting for edge in (each.first, each.last + 1)})):
        while waiting and waiting[-1].first == first:
            heapq.heappush(begun, (-waiting[-1].score, waiting.pop().last))
        while begun and begun[0][1] < first:
            heapq.heappop(begun)
        if begun:
            score = -begun[0][0]
            goes_on = joined and joined[-1].last == first - 1 and joined[-1].score == score
            joined.append(Stretch(joined.pop().first if goes_on else first, after - 1, score))
    return joined


def likely(stretches: Iterable[Stretch], least: float = LIKELY) -> list[Stretch]:
    return disjoint(Stretch(each.first, each.last) for each in stretches if each.score >= least)


def divided(stretches: Sequence[Stretch], by: Sequence[Stretch]) -> Iterator[tuple[Stretch, bool]]:
    """Cut stretches at the ends of others, and say of each piece whether it lies in one. Both must be disjoint.

    >>> [(piece.name, inside) for piece, inside in divided([Stretch(1, 9)], [Stretch(4, 5)])]
    [('1-3', False), ('4-5', True), ('6-9', False)]
    """
    at = 0
    for first, last, score in stretches:
        while first <= last:
            while at < len(by) and by[at].last < first:
                at += 1
            inside = at < len(by) and by[at].first <= first
            end = last if at == len(by) else min(last, by[at].last if inside else by[at].first - 1)
            yield Stretch(first, end, score), inside
            first = end + 1


def without(stretches: Sequence[Stretch], others: Sequence[Stretch]) -> list[Stretch]:
    return [piece for piece, is_inside in divided(stretches, others) if not is_inside]
