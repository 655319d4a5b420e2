"""Reading GO terms from a reply, and writing them as one."""

import re
from collections.abc import Collection, Iterable

from protassay.core.ontology import GO_ID, Ontology
from protassay.core.replies import marked_answers, outside_reasoning

_OTHER_SPELLING = re.compile(r"(?:GO(?:\\?_|\\:|: |\uff1a)|(?<![A-Za-z])[Gg]o:)(?=\d{7}(?!\d))")


def as_reply(terms: Iterable[str]) -> str:
    return " ".join(sorted(terms))


def final_answer(reply: str) -> str:
    """Return the part of a reply that gives its terms, or nothing if it names none outside its reasoning.

    >>> final_answer("<think>GO:0005634?</think>Not GO:0005829. Final answer: GO_0005524")
    'GO:0005524'
    """
    text = _OTHER_SPELLING.sub("GO:", outside_reasoning(reply))
    return next(filter(GO_ID.search, marked_answers(text)), "")


def name_specific_terms(ontology: Ontology, ids: Collection[str]) -> str:
    """List with their names the terms that no other of them implies."""
    terms = {term for name in ids for term in ontology.resolve(name)}
    implied = ontology.closure(parent for term in terms for parent in ontology.parents[term])
    named = [f"{ontology.ids[term]} {ontology.names[term]}" for term in terms - implied]
    return "; ".join(sorted([*named, *(name for name in ids if not ontology.resolve(name))]))
