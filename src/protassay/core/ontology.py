"""An ontology as a graph of numbered terms."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

GO_ID = re.compile(r"GO:\d{7}")
ASPECTS = {"mf": "molecular function", "bp": "biological process", "cc": "cellular component"}
_ASPECT_OF_NAMESPACE = {name.replace(" ", "_"): aspect for aspect, name in ASPECTS.items()}


@dataclass(frozen=True, eq=False)
class Ontology:
    """The terms in use are numbered by depth and then by id, so parents come before their children."""

    release: str
    namespace_names: list[str]
    ids: list[str]
    names: list[str]
    synonyms: list[list[str]]
    """The exact ones."""
    namespaces: list[int]
    parents: list[list[int]]
    """By is_a and part_of, within the term's namespace."""
    depths: list[int]
    """The longest path to a root."""
    alternatives: dict[str, list[int]]
    replacements: dict[str, list[int]]
    """For each obsolete id; often empty."""
    obsolete_namespaces: dict[str, int]

    @cached_property
    def numbers(self) -> dict[str, int]:
        return dict(zip(self.ids, range(len(self.ids)), strict=True))

    @cached_property
    def aspects(self) -> list[str | None]:
        """Each namespace's GO aspect."""
        return [_ASPECT_OF_NAMESPACE.get(name) for name in self.namespace_names]

    def resolve(self, term_id: str) -> Sequence[int]:
        """Return the terms that an id stands for today: none if it is unknown, or obsolete with no replacement."""
        if (number := self.numbers.get(term_id)) is not None:
            return (number,)
        return self.alternatives.get(term_id) or self.replacements.get(term_id, ())

    def lacks_any(self, ids: Iterable[str]) -> bool:
        """Say whether some id is not in this release at all, not even as an obsolete one."""
        return any(not self.resolve(name) and name not in self.obsolete_namespaces for name in ids)

    def aspect(self, term_id: str) -> str | None:
        terms = self.resolve(term_id)
        namespace = self.namespaces[terms[0]] if terms else self.obsolete_namespaces.get(term_id)
        return None if namespace is None else self.aspects[namespace]

    def specific(self, ids: Collection[str]) -> list[str]:
        """Return, as they are written, the ids that no other of them implies."""
        resolved = list(map(self.resolve, ids))
        implied = self.closure(chain.from_iterable(map(self.parents.__getitem__, chain.from_iterable(resolved))))
        return sorted(
            name for name, terms in zip(ids, resolved, strict=True) if not (terms and implied.issuperset(terms))
        )

    def name_specific_terms(self, ids: Collection[str]) -> str:
        """List with their names the terms that no other of them implies."""
        terms = {term for name in ids for term in self.resolve(name)}
        implied = self.closure(parent for term in terms for parent in self.parents[term])
        named = [f"{self.ids[term]} {self.names[term]}" for term in terms - implied]
        return "; ".join(sorted([*named, *(name for name in ids if not self.resolve(name))]))

    def closure(self, terms: Iterable[int]) -> set[int]:
        """Return the terms with all their ancestors."""
        closed = set(terms)
        waiting, parents = list(closed), self.parents
        while waiting:
            for parent in parents[waiting.pop()]:
                if parent not in closed:
                    closed.add(parent)
                    waiting.append(parent)
        return closed


def newer_terms_notice(share: float, holders: str, release: object, fate: str) -> str:
    return (
        f"{share:.1%} of the {holders} have a term that is newer than GO release {release}, and which {fate}. "
        "To mend that, add --ontology go@current, or go@YYYY-MM-DD for the release of the data's date."
    )
