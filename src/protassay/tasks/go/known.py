"""Terms that a protein already had. They and their ancestors count neither for nor against a reply."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from protassay.core.errors import InputError
from protassay.core.ontology import GO_ID, Ontology

KNOWN_COLUMN = "known_go_ids"
EARLIER_COLUMN = "old_go_ids"
"""In a table by date: the further terms that the old files gave a protein, with evidence that was not kept."""
CITATIONS_COLUMN, PAPER_COLUMN = "gain_citations", "paper"
_MARK = "known:"
_MARKED_OR_NOT = re.compile(f"(?:{_MARK})?{GO_ID.pattern}")

GoTerms = Mapping[str, str | None]
"""Term ids as stored, each with its aspect where that is known."""


class GainedTerms(dict[str, str | None]):
    """An answer that adds to known terms."""

    def __init__(self, terms: GoTerms, known: Iterable[str]) -> None:
        super().__init__(terms)
        self.known = frozenset(known)


def known_ids(answer: GoTerms) -> frozenset[str]:
    return answer.known if isinstance(answer, GainedTerms) else frozenset()


def as_truth(answer: GoTerms) -> list[str]:
    """Return one list, which every trainer can carry to its reward.

    >>> as_truth(GainedTerms({"GO:0016301": "mf"}, ["GO:0005524"]))
    ['GO:0016301', 'known:GO:0005524']
    """
    return sorted(answer) + sorted(_MARK + name for name in known_ids(answer))


def read_truth(truth: Any) -> tuple[set[str], set[str]]:
    """Return a reference's true ids and its known ones."""
    if not isinstance(truth, Iterable):
        raise InputError(f"a GO reference is {type(truth).__name__}; expected a list of ids, or text that holds them")
    items = set(_MARKED_OR_NOT.findall(truth) if isinstance(truth, str) else truth)
    marked = {item for item in items if isinstance(item, str) and item.startswith(_MARK)}
    return items - marked, {item.removeprefix(_MARK) for item in marked}


@dataclass(frozen=True)
class Known:
    ontology: Ontology
    ids: Collection[str]
    terms: frozenset[int]
    """With their ancestors."""

    @classmethod
    def of(cls, ontology: Ontology, ids: Collection[str]) -> "Known":
        return cls(ontology, ids, frozenset(ontology.closure(term for name in ids for term in ontology.resolve(name))))

    def holds(self, name: str) -> bool:
        terms = self.ontology.resolve(name)
        return all(term in self.terms for term in terms) if terms else name in self.ids

    def others(self, names: Iterable[str]) -> set[str]:
        return {name for name in names if not self.holds(name)} if self.ids else set(names)
