"""Ontologies in OBO format, compiled once and cached, and files of their terms' weights."""

import functools
import hashlib
import math
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from os import PathLike
from pathlib import Path

from protassay.core.errors import InputError, excerpt, listing
from protassay.core.ontology import Ontology
from protassay.formats.cache import cached
from protassay.formats.files import BUNDLED, file_digest, read_lines, read_text
from protassay.formats.kinds import refuse_other_kinds
from protassay.formats.remote import local_copy

BUNDLED_ONTOLOGY = BUNDLED / "go.obo.xz"
_STANZA_OR_TAG = re.compile(
    r"\n[ \t]*(?:(\[\w+\])|(id|name|namespace|alt_id|is_a|is_obsolete|replaced_by|data-version|default-namespace):"
    r"[ \t]*(.*)|relationship:[ \t]*part_of[ \t]+(\S+)"
    r"|synonym:[ \t]*\"([^\"\\\n]*+(?:\\.[^\"\\\n]*+)*+)\"[ \t]+EXACT\b)"
)


_AFTER_A_NAME = re.compile(r""" (?:\{[\w:-]+=".*\}(?: ! .*)?|! .*)$""")


@dataclass(slots=True)
class _Term:
    position: int
    id: str = ""
    name: str = ""
    namespace: str = ""
    obsolete: bool = False
    parents: list[str] = field(default_factory=list)
    alternatives: list[str] = field(default_factory=list)
    replacements: list[str] = field(default_factory=list)
    synonyms: list[str] = field(default_factory=list)


def load_ontology(source: str | PathLike[str] | None) -> Ontology:
    """Read an OBO file or URL; None gives the bundled release."""
    return _bundled() if source is None else _cached(local_copy(source))


@functools.cache
def _bundled() -> Ontology:
    return _cached(BUNDLED_ONTOLOGY)


def _cached(path: Path) -> Ontology:
    # A pipe can be read only once.
    if not path.is_file():
        return _compile(path)
    return Ontology(**cached(f"ontologies/{file_digest(path)}", lambda: vars(_compile(path))))


def _compile(path: Path) -> Ontology:
    text = "\n" + read_text(path)
    header, stanzas = _parse(text)
    if not stanzas:
        refuse_other_kinds(text[1:], path, "an ontology")
        raise InputError(f"{path}: holds no [Term]; expected an ontology in OBO format")
    for term in stanzas:
        term.namespace = term.namespace or header.get("default-namespace", "")
        if not term.id:
            line = text.count("\n", 0, term.position + 1)
            raise InputError(f"{path}, line {line}: a [Term] has no id")
    release = header.get("data-version", "").removeprefix("releases/")
    terms = {term.id: term for term in stanzas if term.namespace != "external"}
    return _number(release or hashlib.sha256(text.encode()).hexdigest()[:12], terms, path)


def _parse(text: str) -> tuple[dict[str, str], list[_Term]]:
    header: dict[str, str] = {}
    terms: list[_Term] = []
    term = _Term(0)
    for match in _STANZA_OR_TAG.finditer(text):
        stanza, tag, value, whole, synonym = match.groups()
        if stanza:
            term = _Term(match.start())
            if stanza == "[Term]":
                terms.append(term)
        elif not tag:
            (term.parents if whole else term.synonyms).append(whole or _unescaped(synonym))
        elif tag == "name":
            term.name = _unescaped(
                _AFTER_A_NAME.sub("", value.strip()) if "!" in value or "{" in value else value.strip()
            )
        # Qualifiers and a comment may follow the value.
        elif not (words := value.split(maxsplit=1)):
            continue
        elif tag == "is_a":
            term.parents.append(words[0])
        elif tag == "id":
            term.id = words[0]
        elif tag == "namespace":
            term.namespace = words[0]
        elif tag == "alt_id":
            term.alternatives.append(words[0])
        elif tag == "replaced_by":
            term.replacements.append(words[0])
        elif tag == "is_obsolete":
            term.obsolete = words[0].lower() == "true"
        else:
            header[tag] = words[0]
    return header, terms


def _unescaped(text: str) -> str:
    r"""Undo OBO's backslash escapes.

    >>> _unescaped(r"1\,2-diol\Wlyase")
    '1,2-diol lyase'
    """
    return re.sub(r"\\(.)", lambda escape: " " if escape[1] in "ntW" else escape[1], text) if "\\" in text else text


def _number(release: str, terms: Mapping[str, _Term], path: Path) -> Ontology:
    live = {name: term for name, term in terms.items() if not term.obsolete}
    parents = {
        name: {parent for parent in term.parents if parent in live and live[parent].namespace == term.namespace}
        for name, term in live.items()
    }
    layers = list(_layers(parents, path))
    ordered = [live[name] for layer in layers for name in layer]
    numbers = {term.id: number for number, term in enumerate(ordered)}
    namespaces = list(dict.fromkeys(term.namespace for term in (*live.values(), *terms.values())))
    alternatives = defaultdict(list)
    for number, term in enumerate(ordered):
        for name in sorted(set(term.alternatives).difference(live)):
            alternatives[name].append(number)
    obsolete = {name: term for term in terms.values() if term.obsolete for name in (term.id, *term.alternatives)}

    def successors(name: str) -> list[int]:
        # A replacement may itself have been merged or replaced since.
        chain = [name]
        for link in chain:
            chain += (new for new in obsolete[link].replacements if new not in chain) if link in obsolete else ()
        current = ([numbers[link]] if link in numbers else alternatives.get(link, ()) for link in chain)
        return sorted({number for found in current for number in found})

    return Ontology(
        release=release,
        namespace_names=namespaces,
        ids=list(numbers),
        names=[term.name for term in ordered],
        synonyms=[term.synonyms for term in ordered],
        namespaces=[namespaces.index(term.namespace) for term in ordered],
        parents=[sorted(numbers[parent] for parent in parents[term.id]) for term in ordered],
        depths=[depth for depth, layer in enumerate(layers) for _ in layer],
        alternatives=dict(alternatives),
        replacements={name: successors(name) for name in obsolete},
        obsolete_namespaces={name: namespaces.index(term.namespace) for name, term in obsolete.items()},
    )


def _layers(parents: Mapping[str, set[str]], path: Path) -> Iterator[list[str]]:
    sorter = TopologicalSorter(parents)
    try:
        sorter.prepare()
    except CycleError as error:
        cycle = listing(sorted(set(error.args[1])), 20)
        raise InputError(f"{path}: is_a and part_of form a cycle through {cycle}") from None
    while layer := sorter.get_ready():
        yield sorted(layer)
        sorter.done(*layer)


def read_subset(path: Path, name: str) -> list[str]:
    """Return the ids of the terms that an OBO file puts in a subset."""
    tag, first_id = re.compile(rf"\n[ \t]*subset:[ \t]*{re.escape(name)}(?!\S)"), re.compile(r"\n[ \t]*id:[ \t]*(\S+)")
    stanzas = (stanza for stanza in read_text(path).split("[Term]")[1:] if name in stanza and tag.search(stanza))
    return [found[1] for stanza in stanzas if (found := first_id.search(stanza))]


def read_accretion(path: Path, term_ids: Sequence[str], default: float = 0) -> list[float]:
    """Return each term's information accretion in bits. As in CAFA, a negative or infinite value counts as 0."""
    bits: dict[str, float] = {}
    known = set(term_ids)
    for number, line in enumerate(read_lines(path), 1):
        term, *rest = re.split(r"[\s,;]+", line.replace('"', "").strip(), maxsplit=1)
        if term not in known:
            continue
        try:
            value = float("".join(rest).rstrip(",;").replace(",", "."))
        except ValueError:
            raise InputError(f'{path}, line {number}: holds "{excerpt(line)}"; expected a term and a number') from None
        bits[term] = value if 0 < value < math.inf else 0.0
    if not bits and not default:
        raise InputError(f"{path}: names no term of the ontology; expected a term and its accretion on each line")
    return [bits.get(term, default) for term in term_ids]
