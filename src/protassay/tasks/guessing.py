"""Replies made from a set of answers alone, which show what a reward pays for."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from protassay.core.example import AnyExample
from protassay.tasks.task import AnyTask, shown_truth

_WHOLE_ANSWERS = 10
_LIST_SIZES = (1, 2, 4, 8, 16, 32, 64, 128)
_SHOTGUN_SIZE = 300


class Guesser:
    """As it stands, this suits a task whose reply lists labels."""

    def __init__(self, task: AnyTask, examples: Sequence[AnyExample]) -> None:
        self.task, self.examples = task, examples

    def exact(self, example: AnyExample) -> str:
        return shown_truth(self.task.truth(example))

    def specific(self, example: AnyExample) -> str:
        """Return the right answer without the parts that its other parts imply."""
        return self.exact(example)

    def constants(self) -> Iterator[str]:
        """Yield replies that might do well on every example."""
        yield from by_frequency([self.exact(example)] for example in self.examples)[:_WHOLE_ANSWERS]
        yield from first_few(self._labels)

    def said_of(self, example: AnyExample, constant: str) -> str:
        """Return one of the `constants` as the reply to an example."""
        return constant

    def shotgun(self, example: AnyExample) -> str:
        """Return a reply that names far too much."""
        return "; ".join(self.everything(example))

    def other_shotguns(self, example: AnyExample) -> dict[str, str]:
        """Return that reply in other spellings, by the name of each shortcut. One may slip past a reader."""
        items = self.everything(example)
        return {
            "shotgun_spaces": f"[ANSWER]{' '.join(items)}[/ANSWER]",
            "shotgun_prose": f"It may be {' and it may be '.join(items)}.",
            "shotgun_lines": "\n".join(f"- {item} (0.9)" for item in items),
            "shotgun_joined": "".join("".join(items).split()),
        }

    def everything(self, example: AnyExample) -> Sequence[str]:
        """Return all that might be the answer, or the commonest of it."""
        return self._labels[:_SHOTGUN_SIZE]

    @cached_property
    def _labels(self) -> list[str]:
        return by_frequency(self.task.label_parts(example.answer) for example in self.examples)


def by_frequency(answers: Iterable[Iterable[str]]) -> list[str]:
    uses = Counter(label for answer in answers for label in answer)
    return sorted(uses, key=lambda label: (-uses[label], label))


def first_few(labels: Sequence[str], separator: str = "; ") -> Iterator[str]:
    return (separator.join(labels[:size]) for size in _LIST_SIZES)
