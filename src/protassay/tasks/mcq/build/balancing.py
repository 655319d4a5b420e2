"""Distractors under a quota: in each split, an entry is a wrong option three times as often as it is the answer.

So each entry is right one time in four that it is offered, however common it is.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Mapping, Sequence
from itertools import combinations

from protassay.core.errors import InputError
from protassay.metrics.vocabulary import entity_key
from protassay.tasks.mcq.build.draws import draw, draws, sample
from protassay.tasks.mcq.build.fragments import Fragment
from protassay.tasks.mcq.build.interpro import InterPro

DISTRACTORS = 3
_MAX_PASSED_OVER = 500
_SHARED_RESIDUES = 10


def balanced_distractors(
    fragments: Sequence[Fragment],
    wishes: Sequence[Mapping[str, float]],
    second_answers: "SecondAnswers",
    pool: Sequence[str],
    seed: str,
) -> list[list[str]]:
    """Choose for one split's distinct fragments, which come in random order. The strongest wishes are met first."""
    quota = Counter({entry: DISTRACTORS * count for entry, count in Counter(each.entry for each in fragments).items()})
    chosen: list[list[str]] = [[] for _ in fragments]
    barred = [second_answers.of(fragment) for fragment in fragments]
    ranked = sorted((-strength, at, entry) for at, wished in enumerate(wishes) for entry, strength in wished.items())
    for _, at, entry in ranked:
        if quota[entry] and len(chosen[at]) < DISTRACTORS and entry not in barred[at]:
            chosen[at].append(entry)
            quota[entry] -= 1
    cards = ((draw(f"{seed}:{entry}:{copy}"), entry) for entry, left in quota.items() for copy in range(left))
    deck = deque(entry for _, entry in sorted(cards))
    answers = [fragment.entry for fragment in fragments]
    for at, fragment in enumerate(fragments):
        taken = barred[at].union(chosen[at])
        # Cards that do not fit go to the bottom, for later fragments.
        for _ in range(min(len(deck), _MAX_PASSED_OVER)):
            if len(chosen[at]) == DISTRACTORS:
                break
            if deck[0] in taken:
                deck.rotate(-1)
            else:
                chosen[at].append(deck.popleft())
                taken.add(chosen[at][-1])
        if missing := DISTRACTORS - len(chosen[at]):
            source = answers if len(quota.keys() - taken) >= missing else pool
            if source is pool and len(set(pool) - taken) < missing:
                raise pool_too_small(pool, fragment)
            chosen[at] += sample(source, missing, draws(f"{seed}:{at}"), taken)
    return chosen


def pool_too_small(pool: Sequence[str], fragment: Fragment) -> InputError:
    return InputError(
        f"a pool of {len(pool)} labels has too few to offer three wrong ones for {fragment.entry} "
        f"(uid {fragment.uid}); give more labels with --pool"
    )


class SecondAnswers:
    """The entries that could also be right for a fragment."""

    def __init__(self, fragments: Sequence[Fragment], entries: InterPro) -> None:
        self._entries = entries
        self._of_name: defaultdict[str, set[str]] = defaultdict(set)
        for entry, name in entries.names.items():
            self._of_name[entity_key(name)].add(entry)
        self._of_sequence: defaultdict[str, set[str]] = defaultdict(set)
        self._of_protein: defaultdict[str, set[str]] = defaultdict(set)
        on_protein = defaultdict(set)
        for fragment in fragments:
            self._of_sequence[fragment.sequence].add(fragment.entry)
            self._of_protein[fragment.uid].add(fragment.entry)
            on_protein[fragment.uid].add((fragment.entry, fragment.sequence))
        # InterPro that cover one region of some protein may well do so in this one, unlisted.
        self._overlapping: defaultdict[str, set[str]] = defaultdict(set)
        for found in on_protein.values():
            for (first, one), (second, other) in combinations(found, 2):
                if first != second and (_reaches_into(one, other) or _reaches_into(other, one)):
                    self._overlapping[first].add(second)
                    self._overlapping[second].add(first)
        self._of_entry: dict[str, set[str]] = {}

    def of(self, fragment: Fragment) -> set[str]:
        """Return the answer, and whatever shares its lineage, its name, its protein, its sequence or a region."""
        entry = fragment.entry
        if entry not in self._of_entry:
            namesakes = self._of_name[entity_key(self._entries.names.get(entry, ""))]
            self._of_entry[entry] = self._entries.lineage(entry) | namesakes | self._overlapping[entry]
        return self._of_entry[entry] | self._of_protein[fragment.uid] | self._of_sequence[fragment.sequence]


def _reaches_into(one: str, other: str) -> bool:
    return any(part[:_SHARED_RESIDUES] in other for part in one.split("|") if len(part) >= _SHARED_RESIDUES / 2)
