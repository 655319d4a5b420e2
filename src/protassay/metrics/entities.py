"""Finding biological entities in text."""

import hashlib
import re
from collections.abc import Mapping

from ahocorasick_rs import AhoCorasick, Implementation, MatchKind

from protassay.core.text import composed

# Hyphens and spaces only separate tokens; other punctuation counts, as in H(+).
_TOKEN = re.compile(r"[^\W_]+|[^\w\s\-\u2010-\u2015\u2212]")


def entity_key(name: str) -> str:
    """Return the form in which names are compared.

    >>> entity_key("UDP-   glucose") == entity_key("udp glucose")
    True
    """
    # Each token carries a space on both sides, so a match can only begin and end at a word boundary.
    return f" {'  '.join(_TOKEN.findall(composed(name).lower()))} "


class Vocabulary:
    """Names, keyed by `entity_key`, and the entity that each one stands for."""

    def __init__(self, entities: Mapping[str, str]) -> None:
        self.entities = entities
        self._entities = list(entities.values())
        self._matcher = AhoCorasick(list(entities), MatchKind.LeftmostLongest, False, Implementation.ContiguousNFA)
        listed = "\n".join(sorted(f"{key}={entity}" for key, entity in entities.items()))
        self.digest = hashlib.sha256(listed.encode()).hexdigest()[:12]

    def extract(self, text: str) -> frozenset[str]:
        """Return the entities that a text names; where names overlap, the leftmost and longest wins.

        >>> vocabulary = Vocabulary({entity_key(name): name for name in ("SH3", "SH3 binding", "PDZ")})
        >>> sorted(vocabulary.extract("PDZ7 and SH3-binding motifs"))
        ['SH3 binding']
        """
        matches = self._matcher.find_matches_as_indexes(entity_key(text))
        return frozenset(self._entities[index] for index, _, _ in matches)
