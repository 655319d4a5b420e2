"""A protein's product name, gene and EC numbers, hedged by how well its hits match."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from protassay.alignment.index import Hits
from protassay.annotation.findings import Finding, ProductSource
from protassay.annotation.nomenclature import is_gene_symbol, is_hedged, product_name, stated_name, unhedged
from protassay.formats.headers import Header
from protassay.formats.records import Record

UNNAMED = "hypothetical protein"
_SURE_IDENTITY, _SURE_COVERAGE, _GENE_IDENTITY = 0.6, 0.8, 0.45
_MIN_COVERAGE, _MAX_EVALUE, _FRAGMENT = 0.6, 1e-5, 0.9
# A hit with this share of the best one's score is as good a witness.
_NEARLY_BEST = 0.8
_MIN_FOR_A_DOMAIN = 0.5
_DOMAIN = re.compile(r"(?i)domain|_dom\b|terminal|repeat|motif|site|fold")


class Naming(NamedTuple):
    product: str
    source: ProductSource
    gene: str = ""
    ec: Sequence[str] = ()
    note: str = ""
    witnesses: Sequence[int] = ()
    """The places of the hits that gave the name, the gene and the numbers."""


def name_protein(hits: Hits, records: Sequence[Record], findings: Sequence[Finding]) -> Naming:
    if not len(hits):
        return Naming(*_by_entry(findings), note="No similar protein is in the base.")
    bits, identity, coverage, held = hits.bits, hits.identity, hits.mutual_coverage, [records[row] for row in hits.rows]
    # A name describes a whole protein, so a shared domain is not enough.
    whole = [at for at in range(len(hits)) if hits.evalue(at) <= _MAX_EVALUE and _is_whole(hits, at, coverage[at])]
    close = [at for at in whole if bits[at] >= _NEARLY_BEST * bits[0]]
    numbers = _ec_numbers(findings, [held[at] for at in close])
    with_gene = [at for at in close if identity[at] >= _GENE_IDENTITY and is_gene_symbol(held[at].gene)][:1]
    gene = held[with_gene[0]].gene if with_gene else ""
    witnesses = [*with_gene, *(next(at for at in close if number in held[at].ec) for number in numbers)]
    names = {at: name for at in whole if (name := product_name(held[at].name))}
    if not names:
        note = "No similar protein has a name." if whole else "No hit matches well enough, from end to end, to name it."
        return Naming(*_by_entry(findings), gene, numbers, note, witnesses)
    votes: Counter[str] = Counter()
    for at, name in names.items():
        votes[unhedged(name).casefold()] += bits[at] ** 5
    sure = [at for at in close if at in names and identity[at] >= _SURE_IDENTITY and coverage[at] >= _SURE_COVERAGE]
    at = sure[0] if sure else max(names, key=lambda at: votes[unhedged(names[at]).casefold()])
    part = " It matches only a part of that protein." if coverage[at] < _MIN_COVERAGE else ""
    note = f"Named after {held[at].id}, {identity[at]:.0%} identical.{part}"
    # Another hit's gene would contradict the name.
    gene = gene if gene.casefold() == held[at].gene.casefold() or not held[at].gene else ""
    if sure and not is_hedged(names[at]):
        return Naming(names[at], "hit", gene, numbers, note, [at, *witnesses])
    return Naming(f"putative {unhedged(names[at])}", "putative", gene, numbers, note, [at, *witnesses])


def keeping_stated(inferred: Naming, stated: Header) -> Naming:
    """Let the user's own name, gene and EC numbers stand. The base fills in what they leave open."""
    naming = inferred._replace(gene=stated.gene or inferred.gene, ec=stated.ec or inferred.ec)
    if not (name := stated_name(stated.name)):
        return naming
    agrees = unhedged(name).casefold() == unhedged(inferred.product).casefold()
    # The gene of a hit with another name could contradict the user's.
    gene = naming.gene if agrees or naming.gene.casefold() in name.casefold().split() else stated.gene
    note = f"The name is from your file. The base gives {inferred.product}. {inferred.note}"
    return naming._replace(product=name, source="header", gene=gene, note=note)


def _is_whole(hits: Hits, place: int, coverage: float) -> bool:
    """Draft genomes hold pieces of well-known proteins, too."""
    aligned = hits.alignment(place)
    of_query = (aligned.query_stop - aligned.query_start) / hits.query_length
    return bool(coverage >= _MIN_COVERAGE or min(aligned.identity, of_query) >= _FRAGMENT)


def _ec_numbers(findings: Sequence[Finding], witnesses: Sequence[Record]) -> list[str]:
    """A finding's confidence takes for granted that the protein is an enzyme, so one of its closest hits must be."""
    likely = [each.label for each in findings if each.kind == "ec" and each.label]
    numbers = [number for number in likely if any(number in record.ec for record in witnesses)]
    return [
        number
        for number in numbers
        if "-" not in number or not any(other.startswith(number.partition("-")[0]) for other in set(numbers) - {number})
    ]


def _by_entry(findings: Sequence[Finding]) -> tuple[str, ProductSource]:
    for each in findings:
        is_likely = each.kind == "interpro" and (each.confidence or 0) >= _MIN_FOR_A_DOMAIN
        if is_likely and (name := product_name(each.name or "")):
            if _DOMAIN.search(name):
                return f"{re.sub(r'(?i)(?: domain|_dom| protein)$', '', name)} domain-containing protein", "entry"
            return f"{re.sub(r'(?i)(?: (?:super)?family| protein)+$', '', name)} family protein", "entry"
    return UNNAMED, ""
