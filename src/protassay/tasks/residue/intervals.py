"""Intervals of a sequence, kept as their ends, since a reply may name any number of residues."""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from protassay.core.limits import MIN_CONFIDENCE

LIKELY = MIN_CONFIDENCE
NONE = "none"


class Interval(NamedTuple):
    """Positions count from 1, and include both ends."""

    first: int
    last: int
    score: float = 1.0

    @classmethod
    def named(cls, name: str, score: float = 1.0) -> "Interval":
        first, _, last = name.partition("-")
        return cls(int(first), int(last or first), score)

    @property
    def name(self) -> str:
        return f"{self.first}-{self.last}" if self.last > self.first else str(self.first)

    @property
    def size(self) -> int:
        return self.last - self.first + 1


def runs(scores: Iterable[float]) -> list[Interval]:
    """Return the intervals of equal score above 0.

    >>> written(runs([0, 1, 1, 0.25]))
    '2-3, 4 (0.25)'
    """
    found, last = [], 0
    for score, same in groupby(scores):
        first, last = last + 1, last + len(list(same))
        if score > 0:
            found.append(Interval(first, last, float(score)))
    return found


def written(intervals: Iterable[Interval]) -> str:
    return ", ".join(each.name if each.score == 1 else f"{each.name} ({each.score!r})" for each in intervals) or NONE


def disjoint(intervals: Iterable[Interval]) -> list[Interval]:
    """Sort and join intervals. Where they overlap, the highest score counts.

    >>> written(disjoint([Interval(5, 9, 0.2), Interval(1, 6), Interval(7, 7)]))
    '1-7, 8-9 (0.2)'
    """
    waiting = sorted((each for each in intervals if each.score > 0), reverse=True)
    begun: list[tuple[float, int]] = []
    joined: list[Interval] = []
    for first, after in pairwise(sorted({edge for each in waiting for edge in (each.first, each.last + 1)})):
        while waiting and waiting[-1].first == first:
            heapq.heappush(begun, (-waiting[-1].score, waiting.pop().last))
        while begun and begun[0][1] < first:
            heapq.heappop(begun)
        if begun:
            score = -begun[0][0]
            goes_on = joined and joined[-1].last == first - 1 and joined[-1].score == score
            joined.append(Interval(joined.pop().first if goes_on else first, after - 1, score))
    return joined


def likely(intervals: Iterable[Interval], least: float = LIKELY) -> list[Interval]:
    return disjoint(Interval(each.first, each.last) for each in intervals if each.score >= least)


def divided(intervals: Sequence[Interval], by: Sequence[Interval]) -> Iterator[tuple[Interval, bool]]:
    """Cut intervals at the ends of others, and say of each piece whether it lies in one. Both must be disjoint.

    >>> [(piece.name, inside) for piece, inside in divided([Interval(1, 9)], [Interval(4, 5)])]
    [('1-3', False), ('4-5', True), ('6-9', False)]
    """
    at = 0
    for first, last, score in intervals:
        while first <= last:
            while at < len(by) and by[at].last < first:
                at += 1
            inside = at < len(by) and by[at].first <= first
            end = last if at == len(by) else min(last, by[at].last if inside else by[at].first - 1)
            yield Interval(first, end, score), inside
            first = end + 1


def without(intervals: Sequence[Interval], others: Sequence[Interval]) -> list[Interval]:
    return [piece for piece, is_inside in divided(intervals, others) if not is_inside]
