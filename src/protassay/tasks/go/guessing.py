"""Guessing GO terms, where a term also stands for its ancestors."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from protassay.core.example import AnyExample
from protassay.tasks.guessing import Guesser, by_frequency, first_few

if TYPE_CHECKING:
    from protassay.tasks.go.task import GoTask


class GoGuesser(Guesser):
    task: "GoTask"

    def exact(self, example: AnyExample) -> str:
        return " ".join(sorted(example.answer))

    def specific(self, example: AnyExample) -> str:
        return " ".join(self.task.ontology.specific(example.answer))

    def constants(self) -> Iterator[str]:
        yield from super().constants()
        ontology = self.task.ontology
        stated = ([term for name in example.answer for term in ontology.resolve(name)] for example in self.examples)
        yield from first_few(by_frequency(map(ontology.ids.__getitem__, ontology.closure(each)) for each in stated))
