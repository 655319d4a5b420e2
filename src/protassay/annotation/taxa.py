"""Which GO terms cannot occur in an organism."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from protassay.core.errors import InputError, listing
from protassay.core.ontology import Ontology
from protassay.core.progress import notices
from protassay.formats.taxa import NAME_AN_ANCESTOR, TaxonConstraints

_REGULATION = re.compile(r"(?:positive |negative )?regulation of (.+)")
_ORGANELLE = re.compile(r"organell|^endomembrane system|^membrane-enclosed lumen")
_BETWEEN_SPECIES, _NUCLEUS = "GO:0044419", "GO:0005634"


@dataclass(frozen=True)
class Taxa:
    """The taxa that the queries belong to, as far as their constraints apply."""

    given: str = ""
    """Its rules hold for every query, whatever the header says."""
    titles: list[str] = field(default_factory=list)
    forbidden: dict[str, list[str]] = field(default_factory=dict)
    """By taxon, the GO ids that a rule names."""
    overruled: tuple[str, ...] = ()
    """The headers' taxa that are known not to lie within the given one."""

    def to_report(self, in_header: str) -> str:
        """A header names the organism, where the user may have named only a group that GO's taxonomy has."""
        return in_header if in_header and in_header not in self.overruled else self.given


def choose_taxa(given: str | None, in_headers: Collection[str], folder: Path | None) -> Taxa:
    """The rules must be at hand if any taxon is known. A taxon that the user names must also be one of GO's."""
    if given and given.strip().lower() == "none":
        return Taxa()
    if not (given or in_headers):
        if folder:
            raise InputError("--constraints needs --taxon, since no header of the queries has OX=")
        return Taxa()
    try:
        rules = TaxonConstraints(folder) if folder else TaxonConstraints.downloaded()
    except InputError as error:
        if folder:
            raise
        raise InputError(
            f"{error}. Give GO's taxon files as --constraints DIR, or keep impossible terms with --taxon none"
        ) from None
    known = {taxon: today for taxon in sorted(in_headers) if (today := rules.known(taxon))}
    if given:
        taxon = rules.taxon(given)
        overruled = tuple(stated for stated, today in known.items() if not rules.is_within(today, taxon))
        if others := [rules.title(known[each]) for each in overruled if not rules.is_within(taxon, known[each])]:
            notices.warning("--taxon %s overrules the headers that say %s.", rules.title(taxon), listing(others))
        return Taxa(taxon, [rules.title(taxon)], {taxon: sorted(rules.forbidden(taxon))}, overruled)
    if lacking := sorted(set(in_headers) - known.keys()):
        notices.warning(
            "GO's small taxonomy lacks OX=%s, so those proteins keep impossible terms; %s.",
            *(listing(lacking), NAME_AN_ANCESTOR),
        )
    forbidden = {taxon: sorted(rules.forbidden(today)) for taxon, today in known.items()}
    return Taxa("", list(map(rules.title, known.values())), forbidden)


def impossible_terms(ontology: Ontology, forbidden: Collection[str]) -> NDArray[np.bool_]:
    """Mark the forbidden terms, their kinds and parts, and their regulation.

    A pathogen may regulate a process that only its host has, so interactions between species are spared that last rule.
    """
    by_rule = with_descendants(ontology, {term for name in forbidden for term in ontology.resolve(name)})
    # GO names every such term by one pattern, and the bundled release keeps no edges for it.
    names = {ontology.names[term] for term in by_rule}
    regulating = {
        term for term, name in enumerate(ontology.names) if (found := _REGULATION.match(name)) and found[1] in names
    }
    spared = with_descendants(ontology, set(ontology.resolve(_BETWEEN_SPECIES)))
    marked = np.zeros(len(ontology.ids), bool)
    marked[list(by_rule | (with_descendants(ontology, regulating) - spared))] = True
    return marked


def misleading_terms(ontology: Ontology, impossible: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Mark the general words for organelles too, in a taxon with no nucleus.

    GO allows them for the sake of a few bacteria. But they would take the rows of the nucleus and the mitochondrion.
    """
    if not any(impossible[term] for term in ontology.resolve(_NUCLEUS)):
        return impossible
    return np.asarray(impossible | [bool(_ORGANELLE.search(name)) for name in ontology.names])


def with_descendants(ontology: Ontology, terms: set[int]) -> set[int]:
    found = set(terms)
    # Parents come before their children.
    for term, parents in enumerate(ontology.parents):
        if not found.isdisjoint(parents):
            found.add(term)
    return found
