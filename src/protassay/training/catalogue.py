"""Every row of a data set as a question to train or test on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from protassay.core.errors import InputError
from protassay.core.example import AnyExample, Example, Protein
from protassay.core.progress import announce, notices
from protassay.datasets.dataset import Dataset
from protassay.datasets.entries import unique_ids
from protassay.formats.rows import Row
from protassay.tasks.registry import serving_of
from protassay.tasks.task import AnyTask, Truth
from protassay.training.grader import choose_reward

SplitType = Literal["train", "validation", "test"]
# Test rows come first, so that they keep the ids that `eval` gives them.
_SPLITS: tuple[SplitType, ...] = ("test", "validation", "train")


class Shortcuts(NamedTuple):
    """What a row pays with no model. These are the names of exported columns."""

    echo_reward: float = 0.0
    nearest_reward: float | None = None
    closest_identity: float | None = None


class Item(NamedTuple):
    task: AnyTask
    example: AnyExample
    row: Row
    templated: str | None = None
    system: str | None = None
    baselines: Shortcuts = Shortcuts()
    is_looked_up: bool = False
    """Whether `nearest` answers it from a hit, and not by a guess."""

    @property
    def prompt(self) -> str:
        return self.templated or self.task.prompt(self.example.question)

    @property
    def truth(self) -> Truth:
        return self.task.truth(self.example)


Rows = Mapping[SplitType, Sequence[Item]]


@dataclass(frozen=True)
class Catalogue:
    name: str
    """Of its environment."""
    task: AnyTask
    reward: str
    items: dict[tuple[SplitType, str | None], list[Item]]
    """By split, and by the part of the task that is asked, or None for all of it."""
    twins: Mapping[AnyTask, AnyTask] = field(default_factory=dict)
    """Where a task only words another's questions differently, that other."""
    pays_only_marks: bool = False

    def searched_as(self, task: AnyTask) -> AnyTask:
        """Twins have the same answers, so they share one index."""
        return self.twins.get(task, task)

    @property
    def splits(self) -> dict[SplitType, list[Item]]:
        """Those that have rows, with the whole task asked."""
        return {split: items for (split, part), items in self.items.items() if items and part is None}

    @property
    def whole(self) -> list[Item]:
        return [item for items in self.splits.values() for item in items]

    @property
    def held_out(self) -> list[AnyExample]:
        return [item.example for split, items in self.splits.items() if split != "train" for item in items]


def load_catalogue(dataset: Dataset, reward: str | None, *, with_parts: bool = False) -> Catalogue:
    """The task, with its weights and vocabulary, is the one that `score` would use."""
    task, entries = dataset.task, dataset.sources[0].entries
    reward = choose_reward(task, reward)
    announce(dataset.sources[0].notes)
    # Now, so that no episode waits for the grader to be built.
    task.grade("", task.truth(dataset.examples[0]))
    tasks: dict[str | None, AnyTask] = {None: task}
    tasks.update(serving_of(task).served_parts().items() if with_parts else ())
    # A table that names no split is for training; beside named splits, such rows are nobody's.
    unnamed = None if any(entry.split for entry in entries) else "train"
    placed = [(split, entry) for split in _SPLITS for entry in entries if (entry.split or unnamed) == split]
    if not placed:
        raise InputError(f"{dataset.options.data}: no row is in the split train, validation or test")
    if left_out := sum(entry.split != "dropped" for entry in entries) - len(placed):
        notices.warning("%s rows are not in train, validation or test, and are left out.", f"{left_out:,}")
    items: dict[tuple[SplitType, str | None], list[Item]] = {}
    for (split, entry), name in zip(placed, unique_ids([entry for _, entry in placed]), strict=True):
        question = task.read_question(entry.row)
        protein = Protein(name, question.sequence)
        for part, asked in tasks.items():
            served = items.setdefault((split, part), [])
            if (answer := asked.read_answer(entry.row)) is not None:
                served.append(
                    Item(asked, Example(protein, entry.subtask, answer, question, members=question.members), entry.row)
                )
    return Catalogue(task.name, task, reward, items)
