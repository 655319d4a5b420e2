"""Annotations as tables, and in the formats that other tools read."""

import re
from collections.abc import Iterable, Iterator, Mapping
from datetime import date
from itertools import chain, islice
from pathlib import Path
from typing import Any

from protassay.annotation.findings import Annotation, Finding
from protassay.core.ontology import ASPECTS, Ontology
from protassay.core.progress import notices
from protassay.core.version import __version__
from protassay.formats.fasta import plain_id
from protassay.formats.files import write_chunks
from protassay.formats.grids import as_inert_cell
from protassay.formats.table_output import write_batches

_ROWS_AT_ONCE = 5000
_FINDINGS = {"query": str, **dict.fromkeys(Finding._fields, str), "confidence": float, "supporters": int}
_PROTEINS = {
    **dict.fromkeys(("query", "product", "gene", "ec", "go_mf", "go_bp", "go_cc", "interpro", "best_hit"), str),
    "identity": float,
    "coverage": float,
    "note": str,
}
_UNIPROT = re.compile(r"(?:[OPQ]\d[A-Z\d]{3}\d|[A-NR-Z]\d(?:[A-Z][A-Z\d]{2}\d){1,2})(?:-\d+)?")
_IN_GAF = {"mf": ("enables", "F"), "bp": ("involved_in", "P"), "cc": ("located_in", "C")}
_COMPLEX, _UNIDENTIFIED = "GO:0032991", "32644"


def write_findings(path: Path, annotations: Iterable[Annotation]) -> int:
    """Like each writer here, return how many rows were written."""
    rows = ({"query": each.id, **finding._asdict()} for each in annotations for finding in each.findings)
    return _write_rows(path, rows, _FINDINGS)


def write_proteins(path: Path, annotations: Iterable[Annotation]) -> int:
    return _write_rows(path, map(_protein_row, annotations), _PROTEINS)


def write_cafa(path: Path, annotations: Iterable[Annotation]) -> int:
    lines = (f"{_word(each.id)}\t{term}\t{score:.3f}\n" for each in annotations for term, score in each.scores)
    return _write_lines(path, lines)


def write_gene2go(path: Path, annotations: Iterable[Annotation]) -> int:
    """topGO takes only a gene's first line, so each has one."""
    lines = (f"{_word(each.id)}\t{', '.join(term.id for term in each.terms)}\n" for each in annotations if each.terms)
    return _write_lines(path, lines)


def write_gaf(path: Path, annotations: Iterable[Annotation], ontology: Ontology) -> int:
    """This goes through the annotations twice."""
    today, taken, lacks_taxon = date.today(), {each.id for each in annotations}, False
    complexes = set(ontology.resolve(_COMPLEX))

    def lines() -> Iterator[str]:
        nonlocal lacks_taxon
        for each in (each for each in annotations if each.terms):
            name = plain_id(each.id)
            while name in taken and name != each.id:
                name += "_"
            taken.add(name)
            lacks_taxon |= not each.taxon
            about = (
                as_inert_cell(each.product),
                "",
                "protein",
                f"taxon:{each.taxon or _UNIDENTIFIED}",
                f"{today:%Y%m%d}",
            )
            for term in (term for term in each.terms if term.aspect):
                relation, letter = _IN_GAF[term.aspect or ""]
                relation = "part_of" if complexes & ontology.closure(ontology.resolve(term.id)) else relation
                hit, symbol = plain_id(term.supporter), _word(each.gene.replace("|", " ")) or name
                claim = relation, term.id, f"protassay:{__version__}", "IEA", f"{_database(hit)}:{hit}", letter
                yield "\t".join([_database(name), name, symbol, *claim, *about, "protassay", "", "\n"])

    head = f"!gaf-version: 2.2\n!generated-by: protassay\n!date-generated: {today}\n!go-version: {ontology.release}\n"
    written = _write_lines(path, lines(), head)
    if lacks_taxon:
        notices.warning("A GAF must name a taxon, so it says %s (unidentified); see --taxon.", _UNIDENTIFIED)
    return written


def _database(name: str) -> str:
    return "UniProtKB" if _UNIPROT.fullmatch(name) else "protassay"


def _protein_row(annotation: Annotation) -> dict[str, Any]:
    best = annotation.hits[0] if annotation.hits else None
    texts = {
        "query": annotation.id,
        "product": annotation.product,
        "gene": annotation.gene,
        "ec": ";".join(annotation.ec),
        **{f"go_{name}": ";".join(term.id for term in annotation.terms if term.aspect == name) for name in ASPECTS},
        "interpro": ";".join(annotation.labels("interpro")),
    }
    return {name: text or None for name, text in texts.items()} | {
        "best_hit": best and best.id,
        "identity": best and best.identity,
        "coverage": best and round((best.stop - best.start + 1) / annotation.length, 3),
        "note": annotation.note,
    }


def _word(text: str) -> str:
    return as_inert_cell("_".join(text.split()))


def _write_rows(path: Path, rows: Iterator[Mapping[str, Any]], types: Mapping[str, Any]) -> int:
    sizes: list[int] = []
    write_batches(path, _batches(rows, sizes), types)
    return sum(sizes)


def _write_lines(path: Path, lines: Iterator[str], head: str = "") -> int:
    sizes: list[int] = []
    write_chunks(path, chain([head], map("".join, _batches(lines, sizes))))
    return sum(sizes)


def _batches(rows: Iterator[Any], sizes: list[int]) -> Iterator[list[Any]]:
    while batch := list(islice(rows, _ROWS_AT_ONCE)):
        sizes.append(len(batch))
        yield batch
