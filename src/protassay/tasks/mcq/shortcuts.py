"""The options-only check: what a guesser earns who never reads the sequence."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

Posed = tuple[Sequence[str], str]
"""A question's options, and the right one."""

_GUESSERS = {
    "options_only_accuracy": "commonest answer",
    "rarest_option_accuracy": "rarest",
    "longest_option_accuracy": "longest option",
    "shortest_option_accuracy": "shortest",
}
# In standard errors. Four guessers get four tries at being lucky.
_BEYOND_LUCK = 2.5


class Shortcuts(NamedTuple):
    commonest: float
    rarest: float
    longest: float
    shortest: float
    chance: float
    questions: int

    def beats_chance(self, accuracy: float, errors: float = _BEYOND_LUCK) -> bool:
        return accuracy > self.chance + errors * math.sqrt(self.chance * (1 - self.chance) / max(self.questions, 1))

    def details(self) -> dict[str, str | int | float]:
        guessed = dict(zip(_GUESSERS, self, strict=False))
        return {"chance": self.chance, **guessed, "shortcuts": sum(map(self.beats_chance, guessed.values()))}


def measure_shortcuts(tests: Sequence[Posed], known: Iterable[str], *, knows_tests: bool) -> Shortcuts:
    """`known` are the answers that the guesser has seen. If the tests' are among them, each question's own is hidden.

    >>> measure_shortcuts([(["a", "bb"], "bb"), (["c", "bb"], "bb")], ["bb"], knows_tests=False)
    Shortcuts(commonest=1.0, rarest=0.0, longest=1.0, shortest=0.0, chance=0.5, questions=2)
    """
    frequency, size = Counter(known), max(len(tests), 1)

    def seen(option: str, answer: str) -> int:
        return frequency[option] - (knows_tests and option == answer)

    def accuracy(choose: Callable[[list[int]], int], measure: Callable[[str, str], int]) -> float:
        right = 0
        for options, answer in tests:
            values = [measure(option, answer) for option in sorted(options)]
            right += sorted(options)[values.index(choose(values))] == answer
        return right / size

    guessed = [accuracy(choose, by) for by in (seen, lambda option, _: len(option)) for choose in (max, min)]
    chance = round(sum(1 / len(options) for options, _ in tests) / size, 12)
    return Shortcuts._make([*guessed, chance, len(tests)])


def shortcut_sentence(details: Mapping[str, str | int | float]) -> str | None:
    if not details.keys() >= _GUESSERS.keys():
        return None
    scores = ", ".join(f"the {guesser} {details[name]:.3f}" for name, guesser in _GUESSERS.items())
    warning = " That is more than luck, so the options give answers away." if details["shortcuts"] else ""
    return f"Chance is {details['chance']:.3g}. Guessing from the options alone scores: {scores}.{warning}"
