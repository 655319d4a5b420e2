"""What the options alone earn, with no look at the fragment."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from protassay.formats.rows import Row
from protassay.tasks.mcq import LETTERS, OPTION_COLUMNS, McqTask


class Shortcuts(NamedTuple):
    commonest: float
    rarest: float
    questions: int

    def notes(self) -> Iterator[str]:
        chance = 1 / len(LETTERS)
        if self.rarest > chance + 2 * math.sqrt(chance * (1 - chance) / max(self.questions, 1)):
            yield (
                f"Picking the option that is rarest in training scores {self.rarest:.2f} without the fragment, where "
                f"chance is {chance}. Split the fragments first, then build with --distractors balanced."
            )


def measure_shortcuts(rows: Sequence[Row], splits: Sequence[str]) -> Shortcuts:
    """Count each entry as the answer in the training rows, or else in all the other rows."""
    answers = [row.text("correct_ipr") or McqTask().read_answer(row) for row in rows]
    has_both = "train" in splits and "test" in splits
    used = [
        (row, answer, split) for row, answer, split in zip(rows, answers, splits, strict=True) if split != "dropped"
    ]
    frequency = Counter(answer for _, answer, split in used if split == "train" or not has_both)
    tests = [(row, answer) for row, answer, split in used if split == "test" or not has_both]

    def accuracy(choose: Callable[[list[int]], int]) -> float:
        right = 0
        for row, answer in tests:
            options = sorted(row.text(column) for column, _ in OPTION_COLUMNS)
            counts = [frequency[option] - (option == answer and not has_both) for option in options]
            right += options[counts.index(choose(counts))] == answer
        return right / max(len(tests), 1)

    return Shortcuts(accuracy(max), accuracy(min), len(tests))
