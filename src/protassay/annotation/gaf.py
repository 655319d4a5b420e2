"""Annotations as a GAF 2.2 file, within GO's rules for one."""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from pathlib import Path

from protassay.annotation.findings import Annotation
from protassay.annotation.writers import as_word, write_lines
from protassay.core.ontology import Ontology
from protassay.core.progress import notices
from protassay.core.text import counted
from protassay.core.version import __version__
from protassay.formats.fasta import plain_id
from protassay.formats.grids import as_inert_cell

# GO's names for databases, and the forms of their ids.
_DATABASES = {
    "UniProtKB": re.compile(r"([OPQ]\d[A-Z\d]{3}\d|[A-NR-Z]\d(?:[A-Z][A-Z\d]{2}\d){1,2})(-\d+)?"),
    "RefSeq": re.compile(r"[ANWXY]P_\d+(?:\.\d+)?"),
    "NCBI_GP": re.compile(r"[A-Z]{3}\d{5}(?:\d\d)?\.\d+"),
    "SGD": re.compile(r"S\d{9}"),
    "ENSEMBL": re.compile(r"ENS[A-Z]*P\d{11}"),
}
_RELATIONS = {"mf": ("enables", "F"), "bp": ("involved_in", "P"), "cc": ("located_in", "C")}
_COMPLEX, _UNIDENTIFIED = "GO:0032991", "32644"


def write_gaf(
    path: Path, annotations: Iterable[Annotation], ontology: Ontology, barred: set[str], about: Sequence[str]
) -> int:
    """This goes through the annotations twice."""
    today, taken, left_out, lacks_taxon = date.today(), set(), 0, False
    for each in annotations:
        taken.add(each.id)
        left_out += sum(term.id in barred for term in each.terms)
        lacks_taxon |= bool(each.terms) and not each.taxon

    def lines() -> Iterator[str]:
        for each in (each for each in annotations if each.terms):
            name = plain_id(each.id)
            while name in taken and name != each.id:
                name += "_"
            taken.add(name)
            yield from _lines(each, name, ontology, barred, today)

    head = [
        "gaf-version: 2.2",
        "generated-by: protassay",
        f"date-generated: {today}",
        f"go-version: {ontology.release}",
        *(" ".join(sentence.split()) for sentence in about),
        f"Left out as too general, by GORULE:0000005 and GORULE:0000008: {counted(left_out, 'annotation')}.",
    ]
    written = write_lines(path, lines(), "".join(f"!{line}\n" for line in head))
    if lacks_taxon:
        notices.warning("A GAF must name a taxon, so it says %s (unidentified); see --taxon.", _UNIDENTIFIED)
    return written


def _lines(protein: Annotation, name: str, ontology: Ontology, barred: set[str], today: date) -> Iterator[str]:
    complexes, isoform = set(ontology.resolve(_COMPLEX)), ""
    if (accession := _DATABASES["UniProtKB"].fullmatch(name)) and accession[2]:
        name, isoform = accession[1], f"UniProtKB:{name}"
    subject = _database(name), name, as_word(protein.gene.replace("|", " ")) or name
    about = as_inert_cell(protein.product), "", "protein", f"taxon:{protein.taxon or _UNIDENTIFIED}", f"{today:%Y%m%d}"
    for term in protein.terms:
        if not term.aspect or term.id in barred:
            continue
        relation, letter = _RELATIONS[term.aspect]
        relation = "part_of" if complexes & ontology.closure(ontology.resolve(term.id)) else relation
        hit = plain_id(term.supporter)
        claim = relation, term.id, f"protassay:{__version__}", "IEA", f"{_database(hit)}:{hit}", letter
        yield "\t".join([*subject, *claim, *about, "protassay", "", isoform]) + "\n"


def _database(name: str) -> str:
    return next((database for database, form in _DATABASES.items() if form.fullmatch(name)), "protassay")
