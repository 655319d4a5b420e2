"""The rows that probes learn from and are asked about, and the splits that they are tuned on."""

import hashlib
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from protassay.alignment.searcher import Searcher
from protassay.core.example import Question
from protassay.probes.problem import Split
from protassay.probes.tuning import MAX_HELD, each_alone, hold_out, related_groups
from protassay.tasks.predictions import Predictions

_MIN_HELD = 20


class Labelled(NamedTuple):
    proteins: tuple[int, ...]
    """Their numbers among the vectors."""
    sequences: tuple[str, ...]
    answer: Any


class Asked(NamedTuple):
    proteins: tuple[int, ...]
    question: Question


class Tuning(NamedTuple):
    splits: list[Split]
    held_out: str
    """What the held rows are, in words."""


class TrainingRows:
    """Labelled rows, in an order that follows from their content and not from where they stand in a table."""

    def __init__(
        self,
        part: Predictions,
        training: Sequence[Labelled],
        validation: Sequence[Labelled],
        searcher: Searcher,
        seed: int,
    ) -> None:
        def place(row: Labelled) -> tuple[bytes, str]:
            labels = repr(sorted(part.task.label_parts(row.answer)))
            return hashlib.sha256(f"{seed} {sorted(row.sequences)}".encode()).digest(), labels

        self.part, self.searcher, self.seed = part, searcher, seed
        self.rows = sorted(training, key=place) + sorted(validation, key=place)[:MAX_HELD]
        self.training = len(training)
        """How many of the rows are fitted. The others are validation rows."""

    def tuning(self, enough: int, informative: Callable[[Split], Split] = lambda split: split) -> Tuning:
        """Return the soundest splits that leave some rows to try. `informative` drops held rows that decide nothing."""
        for tuning in self._tunings(enough):
            splits = [split for split in map(informative, tuning.splits) if len(split.held)]
            if sum(len(split.held) for split in splits) >= _MIN_HELD:
                break
        return Tuning(splits, tuning.held_out)

    def _tunings(self, enough: int) -> Iterator[Tuning]:
        yield Tuning([Split(np.arange(self.training), np.arange(self.training, len(self.rows)))], "the validation rows")
        sequences = [sorted(row.sequences) for row in self.rows[: self.training]]
        variants = [self.part.variant(row[0]) for row in sequences]
        if 2 * sum(variant is not None for variant in variants) > len(variants):
            positions: list[list[Hashable]] = [
                [(variant[0], position) for position, _, _ in variant[1]] if variant else [] for variant in variants
            ]
            # Among a few positions, holding one out would change the question.
            if len(groups := each_alone(positions)) >= _MIN_HELD:
                yield Tuning(hold_out(positions, groups, enough), "held-out positions of the training rows")
        else:
            families = related_groups(list(dict.fromkeys(each for row in sequences for each in row)), self.searcher)
            yield Tuning(hold_out(sequences, families, enough), "unrelated groups of the training rows")
        alone = hold_out(sequences, each_alone(sequences), enough)
        if sum(len(split.held) for split in alone) < _MIN_HELD:
            # In few pairs are both partners held out.
            whole = [[tuple(row)] for row in sequences]
            alone = hold_out(whole, each_alone(whole), enough)
        yield Tuning(alone, "training rows that were drawn at random, since too few are unrelated to the rest")
