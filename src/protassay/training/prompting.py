"""A catalogue in a user's own words, and the training rows that those may look up."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from protassay.alignment.searcher import Searcher
from protassay.core.errors import InputError
from protassay.core.text import positions_by
from protassay.retrieval.reference import Evidence, ReferenceSet
from protassay.runs.templates import PromptTemplate, shown_hits
from protassay.tasks.lookup import Lookup
from protassay.training.catalogue import Catalogue, Item


class Library:
    """The training rows of each subtask. No protein finds itself, or a copy of its sequence."""

    def __init__(self, catalogue: Catalogue, searcher: Searcher) -> None:
        rows = [item.example for item in catalogue.items.get(("train", None), ())]
        if not rows:
            raise InputError("a template that shows hits needs training rows, and the data has none")
        own = {name: [rows[at] for at in each] for name, each in positions_by(row.subtask for row in rows).items()}
        self._lookups = {
            subtask: catalogue.task.lookup(ReferenceSet(members, searcher, hide_copies=True))
            for subtask, members in {"": rows, **own}.items()
        }

    def lookup(self, item: Item) -> Lookup:
        return self._lookups.get(item.example.subtask, self._lookups[""])

    def evidence(self, items: Sequence[Item]) -> Iterator[Evidence]:
        for positions in positions_by(item.example.subtask for item in items).values():
            self.lookup(items[positions[0]]).reference.evidence([items[at].example.question for at in positions])
        return (self.lookup(item).reference.evidence([item.example.question])[0] for item in items)


def reworded(
    catalogue: Catalogue, template: PromptTemplate | None, system: str | None, searcher: Searcher, top: int
) -> Catalogue:
    library = Library(catalogue, searcher) if template and template.shows_hits else None

    def asked(items: Sequence[Item]) -> Iterator[Item]:
        found = library.evidence(items) if library else iter(())
        for item in items:
            hits = shown_hits(library.lookup(item), next(found), top) if library else ()
            text = template.render(item.task, item.example.question, item.row, hits) if template else None
            yield item._replace(templated=text, system=system)

    return replace(catalogue, items={key: list(asked(items)) for key, items in catalogue.items.items()})
