"""Four-choice questions from labelled fragments."""

import functools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from protassay.alignment.searcher import open_searcher
from protassay.tasks.mcq.build.balancing import DISTRACTORS, SecondAnswers, balanced_distractors, pool_too_small
from protassay.tasks.mcq.build.confusions import confusions
from protassay.tasks.mcq.build.draws import draw, draws, sample
from protassay.tasks.mcq.build.fragments import Fragment
from protassay.tasks.mcq.build.interpro import InterPro
from protassay.tasks.mcq.fragments import LETTERS, OPTION_COLUMNS

COLUMNS: dict[str, type] = {
    **dict.fromkeys(("uid", "seq_fragment", "annotation"), str),
    "interpro_label": int,
    **dict.fromkeys(("correct_ipr", "correct_letter", *(name for pair in OPTION_COLUMNS for name in pair)), str),
    **dict.fromkeys(("distractor_source", "split"), str),
}
QuestionRow = tuple[Any, ...]
"""A cell for each of COLUMNS."""


@dataclass(frozen=True)
class Builder:
    entries: InterPro
    annotation: str
    distractors: str = "standard"
    pool: Sequence[str] | None = None
    """Sorted; by default the fragments' labels."""
    seed: int = 0
    threads: int | None = None
    scheduler: str | None = None

    def build(self, fragments: Sequence[Fragment]) -> list[QuestionRow]:
        labels = sorted({fragment.entry for fragment in fragments})
        numbers, names = {label: number for number, label in enumerate(labels)}, self.entries.names
        choose = self._standard if self.distractors == "standard" else self._balanced
        siblings = functools.cache(self.entries.siblings)
        questions = []
        for fragment, options in zip(fragments, choose(fragments, self.pool or labels), strict=True):
            uid, sequence, answer, split, number = fragment
            questions.append(
                (
                    *(uid, sequence, self.annotation, numbers[answer] if number is None else number),
                    *(
                        answer,
                        LETTERS[options.index(answer)],
                        *(cell for entry in options for cell in (entry, names[entry])),
                    ),
                    *(source_name(len(siblings(answer).intersection(options))), split),
                )
            )
        return questions

    def _key(self, fragment: Fragment) -> str:
        return f"{self.annotation}:{fragment.split}:{fragment.uid}:{fragment.entry}" + (
            f":{self.seed}" if self.seed else ""
        )

    def _standard(self, fragments: Sequence[Fragment], pool: Sequence[str]) -> Iterator[list[str]]:
        """The VenusX MCQ construction: siblings first, then the pool."""
        in_pool = set(pool)

        @functools.cache
        def choices(answer: str) -> tuple[list[str], set[str], int]:
            siblings = self.entries.siblings(answer)
            barred = self.entries.lineage(answer) | siblings
            return sorted(siblings), barred, len(pool) - len(barred & in_pool)

        for fragment in fragments:
            siblings, barred, available = choices(fragment.entry)
            numbers = draws(self._key(fragment))
            wrong = sample(siblings, min(DISTRACTORS, len(siblings)), numbers)
            if available < DISTRACTORS - len(wrong):
                raise pool_too_small(pool, fragment)
            wrong += sample(pool, DISTRACTORS - len(wrong), numbers, barred)
            yield _shuffled([fragment.entry, *wrong], next(numbers))

    def _balanced(self, fragments: Sequence[Fragment], pool: Sequence[str]) -> Iterator[list[str]]:
        # Rows that ask the same get the same question, wherever they stand.
        distinct = sorted(
            {each._replace(number=None) for each in fragments},
            key=lambda each: draw(f"{self._key(each)}:{each.sequence}"),
        )
        wishes: Sequence[dict[str, float]] = [{}] * len(distinct)
        if self.distractors == "hard":
            with open_searcher("builtin", self.threads, self.scheduler) as searcher:
                wishes = confusions(distinct, self.entries, searcher)
        second_answers, by_split = SecondAnswers(distinct, self.entries), defaultdict(list)
        for fragment, wished in zip(distinct, wishes, strict=True):
            by_split[fragment.split].append((fragment, wished))
        wrong: dict[Fragment, list[str]] = {}
        for split, pairs in by_split.items():
            members, wishes = zip(*pairs, strict=True)
            chosen = balanced_distractors(
                members, wishes, second_answers, pool, f"{self.annotation}:{split}:{self.seed}"
            )
            wrong.update(zip(members, chosen, strict=True))
        for each in fragments:
            options = [each.entry, *wrong[each._replace(number=None)]]
            yield _shuffled(options, draw(f"{self._key(each)}:{each.sequence}:letters"))


def source_name(siblings_offered: int) -> str:
    return "hierarchy" if siblings_offered == DISTRACTORS else "mixed" if siblings_offered else "pool"


def _shuffled(options: list[str], number: int) -> list[str]:
    shuffled = []
    while options:
        number, position = divmod(number, len(options))
        shuffled.append(options.pop(position))
    return shuffled
