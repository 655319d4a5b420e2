"""A protein's product name, gene and EC numbers, hedged by how well its hits match."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from protassay.alignment.index import Hits
from protassay.annotation.findings import Finding
from protassay.formats.records import Record

UNNAMED = "hypothetical protein"
_SURE_IDENTITY, _SURE_COVERAGE, _GENE_IDENTITY = 0.6, 0.8, 0.45
_MIN_COVERAGE, _MAX_EVALUE, _FRAGMENT = 0.6, 1e-5, 0.9
# A hit with this share of the best one's score is as good a witness.
_NEARLY_BEST = 0.8
_MIN_FOR_A_DOMAIN = 0.5

_LOCUS = (
    r"\b(?:[A-Za-z]+\d*_\w*\d{3}\w*|(?:Rv|MT|Mb|b|CG|KIAA)\d{4,5}[A-Za-z]?|At\dg\d{5}|Y[A-P][LR]\d{3}[WC](?:-[A-Z])?)\b"
)
_SAYS_NOTHING = re.compile(
    r"(?i)^(?:(?:putative|probable|possible|conserved|predicted|unknown|unnamed|orf|protein|product)\b\W*)*$"
    r"|^(?:\w+ )?(?:uncharacteri[sz]ed|hypothetical)(?: conserved| [\d.]+ kDa)? protein\b|unknown function"
    r"|^(?:\w+:)?[A-Z]+\d[A-Z\d]{3,8}(?:\.\d+)?$"
)
# UniProt's exports put other names in brackets after the first.
_OTHER_NAMES = re.compile(r"(?: \((?:[^()]|\((?:[^()]|\([^()]*+\))*+\))*+\))++$")
_PARTS = re.compile(r" \[(?:Cleaved into|Includes):.*")
_HEDGE = re.compile(r"(?i)^(?:(?:putative|probable|possible|predicted|uncharacteri[sz]ed),? )+")
_PLACE = r"(?:mitochondrial|chloroplastic|amyloplastic|peroxisomal|glyoxysomal|lysosomal|cytoplasmic|cytosolic)"
_OF_ITS_OWN_ORGANISM = re.compile(rf"(?i:, {_PLACE}(?:/\w+)*$|^{_PLACE} )|[ /]?{_LOCUS}")
_PLAIN_WORD = re.compile(r"[A-Z][a-z]{3,}\b")
_DOMAIN = re.compile(r"(?i)domain|_dom\b|terminal|repeat|motif|site|fold")


class Naming(NamedTuple):
    product: str
    gene: str
    ec: list[str]
    note: str


def name_protein(hits: Hits, records: Sequence[Record], findings: Sequence[Finding]) -> Naming:
    if not len(hits):
        return Naming(_by_entry(findings), "", [], "No similar protein is in the base.")
    bits, identity, coverage, held = hits.bits, hits.identity, hits.mutual_coverage, [records[row] for row in hits.rows]
    # A name describes a whole protein, so a shared domain is not enough.
    whole = [at for at in range(len(hits)) if hits.evalue(at) <= _MAX_EVALUE and _is_whole(hits, at, coverage[at])]
    close = [at for at in whole if bits[at] >= _NEARLY_BEST * bits[0]]
    numbers = _ec_numbers(findings, [held[at] for at in close])
    gene = next((held[at].gene for at in close if identity[at] >= _GENE_IDENTITY and _is_symbol(held[at].gene)), "")
    names = {at: name for at in whole if (name := product_name(held[at].name))}
    if not names:
        note = "No similar protein has a name." if whole else "No hit matches well enough, from end to end, to name it."
        return Naming(_by_entry(findings), gene, numbers, note)
    votes: Counter[str] = Counter()
    for at, name in names.items():
        votes[_general(name).casefold()] += bits[at] ** 5
    sure = [at for at in close if at in names and identity[at] >= _SURE_IDENTITY and coverage[at] >= _SURE_COVERAGE]
    at = sure[0] if sure else max(names, key=lambda at: votes[_general(names[at]).casefold()])
    product = names[at] if sure and not _HEDGE.match(names[at]) else f"putative {_general(names[at])}"
    part = " It matches only a part of that protein." if coverage[at] < _MIN_COVERAGE else ""
    # Another hit's gene would contradict the name.
    gene = gene if gene.casefold() == held[at].gene.casefold() or not held[at].gene else ""
    return Naming(product, gene, numbers, f"Named after {held[at].id}, {identity[at]:.0%} identical.{part}")


def product_name(name: str) -> str:
    """Return a protein's first name, or nothing if it says nothing.

    >>> product_name("Na(+)/H(+) antiporter (EC 7.2.2.3) (Sodium/proton (H(+)) pump)")
    'Na(+)/H(+) antiporter'
    """
    name = _OTHER_NAMES.sub("", _PARTS.sub("", " ".join(name[:1000].split())))
    return "" if any(_SAYS_NOTHING.search(form) for form in (name, _general(name))) else name


def _general(name: str) -> str:
    """Leave out what is true only of the named protein itself.

    >>> _general("Probable citrate synthase Rv0889c, mitochondrial"), _general("DNA ligase")
    ('citrate synthase', 'DNA ligase')
    """
    name = _OF_ITS_OWN_ORGANISM.sub("", _HEDGE.sub("", name)).strip()
    return name[0].lower() + name[1:] if _PLAIN_WORD.match(name) else name


def _is_whole(hits: Hits, place: int, coverage: float) -> bool:
    """Draft genomes hold pieces of well-known proteins, too."""
    aligned = hits.alignment(place)
    of_query = (aligned.query_stop - aligned.query_start) / hits.query_length
    return bool(coverage >= _MIN_COVERAGE or min(aligned.identity, of_query) >= _FRAGMENT)


def _is_symbol(gene: str) -> bool:
    """A locus tag, such as sll1234, names a place in one genome."""
    return bool(gene) and not re.fullmatch(rf"{_LOCUS}|[A-Za-z]{{2,5}}\d{{4,}}[A-Za-z]?", gene)


def _ec_numbers(findings: Sequence[Finding], witnesses: Sequence[Record]) -> list[str]:
    """A finding's confidence takes for granted that the protein is an enzyme, so one of its closest hits must be."""
    likely = [each.label for each in findings if each.kind == "ec" and each.label]
    numbers = [number for number in likely if any(number in record.ec for record in witnesses)]
    return [
        number
        for number in numbers
        if "-" not in number or not any(other.startswith(number.partition("-")[0]) for other in set(numbers) - {number})
    ]


def _by_entry(findings: Sequence[Finding]) -> str:
    for kind, _, name, confidence, *_ in findings:
        if kind == "interpro" and name and (confidence or 0) >= _MIN_FOR_A_DOMAIN and not _SAYS_NOTHING.search(name):
            if _DOMAIN.search(name):
                return f"{re.sub(r'(?i)(?:,? domain|_dom)$', '', name)} domain-containing protein"
            return f"{re.sub(r'(?i)(?: (?:super)?family| protein)+$', '', name)} family protein"
    return UNNAMED
