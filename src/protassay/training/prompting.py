"""A catalogue in a user's own words."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from protassay.core.errors import InputError
from protassay.core.marking import asking_for_a_mark
from protassay.runs.inference.templates import Hit, PromptTemplate, shown_hits
from protassay.tasks.registry import serving_of
from protassay.training.catalogue import Catalogue, Item
from protassay.training.looking_up import Libraries


def reworded(
    catalogue: Catalogue, template: PromptTemplate | None, system: str | None, libraries: Libraries, top: int
) -> Catalogue:
    shows_hits = bool(template and template.shows_hits)
    if shows_hits and not libraries(catalogue.searched_as(catalogue.task)).rows:
        raise InputError("a template that shows hits needs training rows; give some with --train or --kb")

    def hits_of(items: Sequence[Item]) -> Iterator[Sequence[Hit]]:
        library = libraries(catalogue.searched_as(items[0].task))
        found = library.find([item.example for item in items], as_new=True)
        return (shown_hits(*each, top) if each else () for each in found)

    def asked(items: Sequence[Item]) -> Iterator[Item]:
        for item, hits in zip(items, hits_of(items) if shows_hits and items else [()] * len(items), strict=True):
            text = template.render(item.task, item.example.question, item.row, hits) if template else None
            yield item._replace(templated=text, system=system)

    return replace(catalogue, items={key: list(asked(items)) for key, items in catalogue.items.items()})


def paying_only_marks(catalogue: Catalogue) -> Catalogue:
    """Return the catalogue as trainers take an export: its prompts ask for a marked answer, and only that is paid."""
    if serving_of(catalogue.task).is_published(catalogue.reward):
        return catalogue
    items = {
        key: [item._replace(templated=asking_for_a_mark(item.prompt, item.system)) for item in items]
        for key, items in catalogue.items.items()
    }
    return replace(catalogue, items=items, pays_only_marks=True)
