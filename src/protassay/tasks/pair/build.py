"""VenusX's pairing task: do two fragments belong to one InterPro entry?"""

import random
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from protassay.core.errors import InputError
from protassay.core.example import Annotated

_QUESTION = "Do these two protein fragments belong to the same InterPro entry?"
_TRIES = 200
Fragment = Annotated[str]
Pair = tuple[Fragment, Fragment]


def pair_rows(fragments: Sequence[Fragment], count: int, negatives: str, seed: int) -> list[dict[str, Any]]:
    """Return up to `count` pairs, half of them positive. Entries take turns, so that no large one fills the table."""
    drawing = _Drawing(fragments, seed)
    rows = []
    for positive in islice(drawing.positives(), max(count // 2, 1)):
        if negative := drawing.matched(positive) if negatives == "matched" else drawing.at_random():
            rows += [(positive, 1), (negative, 0)]
    if not rows:
        raise InputError("pairs need an entry with two different fragments, and a fragment of another entry")
    # Neither a row's place nor its id may tell its label.
    drawing.random.shuffle(rows)
    return [_cells(number, drawing.random.sample(pair, 2), label) for number, (pair, label) in enumerate(rows, 1)]


def _cells(number: int, pair: Sequence[Fragment], label: int) -> dict[str, Any]:
    first, second = pair
    return {
        "id": f"pair{number}",
        "a": first.protein.id,
        "b": second.protein.id,
        "sequence_a": first.protein.sequence,
        "sequence_b": second.protein.sequence,
        "label": label,
        "interpro_a": first.answer,
        "interpro_b": second.answer,
        "question": _QUESTION,
    }


class _Drawing:
    """No pair of sequences is drawn twice, and the order of the fragments decides nothing."""

    def __init__(self, fragments: Sequence[Fragment], seed: int) -> None:
        self.random = random.Random(seed)
        ordered = sorted(fragments, key=lambda each: each.protein.id, reverse=True)
        distinct = {(len(each.protein.sequence), each.protein.sequence, each.answer): each for each in ordered}
        self._by_length = [distinct[key] for key in sorted(distinct)]
        self._lengths = [len(each.protein.sequence) for each in self._by_length]
        members: dict[str, list[Fragment]] = defaultdict(list)
        self._entries_of: dict[str, set[str]] = defaultdict(set)
        for fragment in self._by_length:
            members[fragment.answer].append(fragment)
            self._entries_of[fragment.protein.sequence].add(fragment.answer)
        self._families = [members[entry] for entry in sorted(members)]
        self._drawn: set[tuple[str, ...]] = set()

    def positives(self) -> Iterator[Pair]:
        waiting = [family for family in self._families if len(family) > 1]
        self.random.shuffle(waiting)
        while waiting:
            not_spent = []
            for family in waiting:
                tries = (self.random.sample(family, 2) for _ in range(_TRIES))
                if pair := next(((first, second) for first, second in tries if self._take(first, second)), None):
                    not_spent.append(family)
                    yield pair
            waiting = not_spent

    def matched(self, positive: Pair) -> Pair | None:
        """Keep one fragment, and swap the other for one of another entry that is as nearly as long as can be found."""
        kept, swapped = positive
        length = len(swapped.protein.sequence)
        start, stop = bisect_left(self._lengths, length), bisect_left(self._lengths, length + 1)
        for attempt in range(_TRIES):
            reach = int(1.2 ** max(attempt - 20, 0)) - 1
            other = self._by_length[self.random.randrange(max(start - reach, 0), min(stop + reach, len(self._lengths)))]
            if self._is_negative(kept, other) and self._take(kept, other):
                return kept, other
        return None

    def at_random(self) -> Pair | None:
        for _ in range(_TRIES):
            first, second = (self.random.choice(self.random.choice(self._families)) for _ in range(2))
            if self._is_negative(first, second) and self._take(first, second):
                return first, second
        return None

    def _is_negative(self, first: Fragment, second: Fragment) -> bool:
        return self._entries_of[first.protein.sequence].isdisjoint(self._entries_of[second.protein.sequence])

    def _take(self, first: Fragment, second: Fragment) -> bool:
        key = tuple(sorted((first.protein.sequence, second.protein.sequence)))
        is_new = key not in self._drawn
        self._drawn.add(key)
        return is_new
