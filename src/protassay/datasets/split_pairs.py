"""Leakage between every two splits. A model is fitted on the training rows, and chosen on the validation rows."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set
from itertools import permutations
from pathlib import Path

from protassay.alignment.relation import Relation
from protassay.alignment.searcher import Searcher
from protassay.core.limits import DEFAULT_IDENTITY
from protassay.datasets.closest import Closest, LeakageFigures, examine, figures_of
from protassay.datasets.dataset import Dataset, LabelledRows, annotated
from protassay.formats.rows import Entry
from protassay.tasks.task import AnyTask

TRAIN = "train"
_NO_SPLIT = "unassigned"
Splits = Mapping[str, LabelledRows]


class SplitPair(LeakageFigures, frozen=True):
    """How much of one split stands in another."""

    split: str
    against: str

    @classmethod
    def of(cls, split: str, against: str, examined: Sequence[Closest]) -> "SplitPair":
        return cls(**figures_of(examined).model_dump(), split=split, against=against)

    def finding(self) -> str:
        return (
            f"{self.related:.1%} of the {self.examples:,} {self.split} rows have a relative among the {self.against} "
            f"rows, and {self.duplicates:,} a copy"
        )


def held_out_splits(dataset: Dataset) -> dict[str, LabelledRows]:
    """Return every row that is neither a training row nor dropped, by split. The evaluated rows come first."""
    rows, (data, *others) = dataset.task.rows, dataset.sources
    evaluated = set(map(id, rows.evaluated))
    real = {table.path: table.path.resolve() for source in dataset.sources for table in source.tables}

    def place(entry: Entry) -> tuple[Path, int]:
        return real[entry.row.path], entry.row.number

    taken = {(real[row.path], row.number) for row in (*rows.training, *rows.evaluated)}
    by_split = defaultdict(list)
    for entry in data.entries:
        if entry.split not in (TRAIN, "dropped") and place(entry) not in taken:
            by_split[entry.split or _NO_SPLIT].append(entry)
    # The test rows of --train are another benchmark's, but its other rows may have shaped the model.
    taken.update(map(place, data.entries))
    for entry in (entry for source in others for entry in source.entries):
        if entry.split not in (TRAIN, "test", "dropped") and place(entry) not in taken:
            by_split[f"--train {entry.split or _NO_SPLIT}"].append(entry)
    # A row with no label leaks like any other. With an aspect, the user has chosen the rows that have one.
    tests = annotated(dataset.task, [entry for entry in data.entries if id(entry.row) in evaluated])
    return {
        dataset.split or "test": dataset.tests if dataset.task.options.aspect else tests,
        **{name: annotated(dataset.task, by_split[name]) for name in sorted(by_split)},
    }


def against_training(
    task: AnyTask, held_out: Splits, training: LabelledRows, searcher: Searcher, relation: Relation
) -> Iterator[SplitPair]:
    for name, rows in held_out.items() if training else ():
        yield SplitPair.of(name, TRAIN, examine(task, rows, training, searcher, relation).pooled)


def among_held_out(task: AnyTask, held_out: Splits, searcher: Searcher, relation: Relation) -> Iterator[SplitPair]:
    """Both ways round, since a small split may lie whole in a large one."""
    for name, other in permutations(held_out, 2):
        yield SplitPair.of(name, other, examine(task, held_out[name], held_out[other], searcher, relation).pooled)


def validation_notes(dataset: Dataset, examples: LabelledRows, searcher: Searcher) -> Iterator[str]:
    """Say if the examples stand among the validation rows, which the figures against training do not show."""
    entries = [entry for entry in dataset.sources[0].entries if entry.split == "validation"]
    if entries and dataset.split not in ("validation", TRAIN, None):
        task, relation = dataset.task, Relation(DEFAULT_IDENTITY)
        examined = examine(task, examples, annotated(task, entries), searcher, relation).pooled
        if (pair := SplitPair.of("evaluated", "validation", examined)).related:
            yield f"{pair.finding()}. The leakage figures are against the training rows; `protassay audit` has both."


def exported_leakage(
    dataset: Dataset, searcher: Searcher | None, left_out: Set[int] = frozenset()
) -> tuple[list[SplitPair], list[str]]:
    """Return the leakage of an export, and what to say of it. `left_out` has the `id` of each row that it drops.

    Without a searcher there are no figures, and only copies are found.
    """
    task, entries = dataset.task, [each for each in dataset.sources[0].entries if id(each.row) not in left_out]
    sides = {name: annotated(task, [each for each in entries if each.split == name]) for name in ("test", "validation")}
    if not (held_out := {name: rows for name, rows in sides.items() if rows}):
        return [], []
    training = annotated(task, [each for each in entries if each.split == TRAIN])
    training += dataset.training if dataset.options.train else ()
    advice = "`protassay split` makes sides that do not leak."
    if not searcher:
        return [], [f"{finding}; {advice}" for finding in _copies(held_out, training)]
    relation = Relation(DEFAULT_IDENTITY)
    pairs = [
        *against_training(task, held_out, training, searcher, relation),
        *among_held_out(task, held_out, searcher, relation),
    ]
    leaking = [pair for pair in pairs if pair.related and pair.against != "test"]
    return pairs, [f"The {pair.split} rows leak: {pair.finding()}; {advice}" for pair in leaking]


def _copies(held_out: Splits, training: LabelledRows) -> Iterator[str]:
    sides = {TRAIN: training, **held_out}
    for name, other in (("test", TRAIN), ("validation", TRAIN), ("test", "validation")):
        sequences = {row.sequences for row in sides.get(other, ())}
        if copies := sum(row.sequences in sequences for row in sides.get(name, ())):
            yield f"The {name} rows leak: {copies:,} of {len(sides[name]):,} have a copy among the {other} rows"
