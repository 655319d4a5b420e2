"""Finding biological entities in text, with a vocabulary from metadata, the Gene Ontology and users' lists."""

import functools
import hashlib
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence

from protassay.core.ontology import Ontology
from protassay.core.text import composed

# Hyphens and spaces only separate tokens; other punctuation counts, as in H(+).
_TOKEN = re.compile(r"[^\W_]+|[^\w\s\-\u2010-\u2015\u2212]")

_COEFFICIENT_OR_ARTICLE = re.compile(r"^(?:(?:\d+n?|n|\(n\s?[+-]\s?\d+\)|an?) (?=\S))+")
_SENTENCE_END = re.compile(r"\.$|[a-z)]{2}\. [A-Z]")
# Not one inside brackets, as in PI(18:0;O).
_SEMICOLON = re.compile(r";(?![^()\[\]]{0,80}[)\]])")
_MAX_WORDS_IN_A_NAME = 10
_MAX_COMMAS_IN_A_NAME = 6
_PHRASING_SHARE = 0.01
_PHRASING_TEXTS = 3


def entity_key(name: str) -> str:
    """Return the form in which names are compared.

    >>> entity_key("UDP-   glucose") == entity_key("udp glucose")
    True
    """
    # Each token carries a space on both sides, so one key begins another only at a word boundary.
    return f" {'  '.join(_tokens(name))} "


def _tokens(text: str) -> list[str]:
    return _TOKEN.findall(composed(text).lower())


class _Continuations(dict[str, dict[str, str]]):
    """For the beginning of a key, each token that may follow and the longer beginning that it makes.

    A trie that grows as texts need it: an automaton of GO's names takes seconds to build, and cannot be stored.
    """

    def __init__(self, keys: Iterable[str]) -> None:
        self._keys = sorted(keys)

    def __missing__(self, beginning: str) -> dict[str, str]:
        keys, opening, longer = self._keys, f"{beginning} ", {}
        at = bisect_left(keys, opening)
        while at < len(keys) and keys[at].startswith(opening):
            token = keys[at][len(opening) :].partition(" ")[0]
            longer[token] = f"{opening}{token} "
            # "!" sorts just after the space, so this skips the other keys with that token.
            at = bisect_left(keys, f"{opening}{token}!", at + 1)
        self[beginning] = longer
        return longer


class Vocabulary:
    """Names, keyed by `entity_key`, and the entity that each one stands for."""

    def __init__(self, entities: Mapping[str, str]) -> None:
        self.entities = entities
        self._after = _Continuations(entities)

    @functools.cached_property
    def digest(self) -> str:
        listed = "\n".join(sorted(f"{key}={entity}" for key, entity in self.entities.items()))
        return hashlib.sha256(listed.encode()).hexdigest()[:12]

    def extract(self, text: str) -> frozenset[str]:
        """Return the entities that a text names; where names overlap, the leftmost and longest wins.

        >>> vocabulary = Vocabulary({entity_key(name): name for name in ("SH3", "SH3 binding", "PDZ")})
        >>> sorted(vocabulary.extract("PDZ7 and SH3-binding motifs"))
        ['SH3 binding']
        """
        tokens, after, entities = [*_tokens(text), " "], self._after, self.entities
        first, found, matched_to = after[""], set(), 0
        for start, token in enumerate(tokens):
            if token in first and start >= matched_to:
                key: str | None = first[token]
                longest, stop = "", start + 1
                while key:
                    if key in entities:
                        longest, matched_to = key, stop
                    key, stop = after[key].get(tokens[stop]), stop + 1
                if longest:
                    found.add(entities[longest])
        return frozenset(found)


_GENERIC = frozenset(
    entity_key(word + plural)
    for word in (
        *("a", "an", "the", "and", "or", "in", "of", "is", "protein", "domain", "motif", "region", "site"),
        *("family", "sequence", "enzyme", "activity", "function", "process", "binding", "cell", "repeat"),
        *("molecular function", "biological process", "cellular component"),
    )
    for plural in ("", "s")
)
_DOMAIN = entity_key("domain")


def build_vocabulary(
    references: Sequence[tuple[str, str]], ontology: Ontology, listed: Sequence[Sequence[str]] = ()
) -> Vocabulary:
    """Return the vocabulary for (reference text, metadata) pairs. `listed` entities are a name and its synonyms."""
    entities = dict(_ontology_names(ontology))
    for names in listed:
        entity = entities.get(entity_key(names[0]), names[0])
        entities |= dict.fromkeys(map(entity_key, names), entity)
    known = set(entities)
    for metadata in sorted({metadata for _, metadata in references}):
        for name in metadata_entities(metadata, known):
            entities.setdefault(entity_key(name), name)
    entities = {key: name for key, name in entities.items() if key not in _GENERIC and _has_word(key)}
    entities |= _domain_forms(entities)
    vocabulary = Vocabulary(entities)
    if phrasing := _phrasing(references, vocabulary):
        return Vocabulary({key: name for key, name in entities.items() if name not in phrasing})
    return vocabulary


def metadata_entities(metadata: str, known: Container[str]) -> Iterator[str]:
    """Yield the entities that a metadata cell lists. `known` holds the keys of names that stay whole.

    >>> list(metadata_entities("PDZ, SH3 | 2 H2O + H(+) =   an aldehyde | Binds IgA.", set()))
    ['PDZ', 'SH3', 'H2O', 'H(+)', 'aldehyde']
    """
    for group in _groups(" ".join(metadata.split())):
        if " = " in group:
            names = [_COEFFICIENT_OR_ARTICLE.sub("", side) for side in re.split(" [=+] ", group.rstrip("."))]
        elif _SENTENCE_END.search(group):
            continue
        else:
            names = list(_split_list(group, known))
        for name in names:
            if name and name.count(" ") < _MAX_WORDS_IN_A_NAME:
                # Swiss-Prot wraps its lines after hyphens.
                yield name.replace("- ", "-")


def _groups(metadata: str) -> Iterator[str]:
    """Split at bars, and at the semicolons of anything but a sentence."""
    for group in metadata.split(" | "):
        is_prose = " = " not in group and _SENTENCE_END.search(group)
        yield from [group] if is_prose else map(str.strip, _SEMICOLON.split(group))


def _split_list(group: str, known: Container[str]) -> Iterator[str]:
    pieces = group.split(", ")
    start = 0
    while start < len(pieces):
        stops = range(min(len(pieces), start + 1 + _MAX_COMMAS_IN_A_NAME), start + 1, -1)
        stop = next((stop for stop in stops if entity_key(", ".join(pieces[start:stop])) in known), start + 1)
        yield ", ".join(pieces[start:stop])
        start = stop


@functools.lru_cache(maxsize=2)
def _ontology_names(ontology: Ontology) -> Mapping[str, str]:
    names = {entity_key(name): name for name in ontology.names}
    for name, synonyms in zip(ontology.names, ontology.synonyms, strict=True):
        for synonym in synonyms:
            names.setdefault(entity_key(synonym), name)
    return names


def _domain_forms(entities: Mapping[str, str]) -> dict[str, str]:
    """Make InterPro's "SH3 domain", its plural and the metadata's "SH3" one entity."""
    forms = {}
    for key, name in entities.items():
        if key.endswith(_DOMAIN):
            stem = key.removesuffix(_DOMAIN)
            forms[key] = forms[stem + entity_key("domains")] = entities.get(stem, name)
    return forms


def _has_word(key: str) -> bool:
    return any(map(str.isalpha, key))


def _phrasing(references: Sequence[tuple[str, str]], vocabulary: Vocabulary) -> set[str]:
    """Return the entities that many texts name and no metadata does: words of a template."""
    described = {(text, metadata) for text, metadata in references if metadata}
    uses = Counter(entity for text, _ in described for entity in vocabulary.extract(text))
    many = max(_PHRASING_TEXTS, _PHRASING_SHARE * len(described))
    frequent = {entity for entity, count in uses.items() if count >= many}
    for metadata in {metadata for _, metadata in described}:
        frequent -= vocabulary.extract(metadata)
    return frequent
