"""Annotations as tables and plain lists."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from pathlib import Path
from typing import Any

from protassay.annotation.findings import Annotation, Finding
from protassay.core.ontology import ASPECTS
from protassay.formats.files import write_chunks
from protassay.formats.grids import as_inert_cell
from protassay.formats.table_output import write_batches

_ROWS_AT_ONCE = 5000
_FINDINGS = {"query": str, **dict.fromkeys(Finding._fields, str), "confidence": float, "supporters": int, "base": str}
_PROTEINS = {
    **dict.fromkeys(("query", "product", "gene", "ec", "go_mf", "go_bp", "go_cc", "interpro", "best_hit"), str),
    "identity": float,
    "coverage": float,
    **dict.fromkeys(("note", "inferred_product", "header", "base"), str),
}


def write_findings(path: Path, annotations: Iterable[Annotation], base: str) -> int:
    """Like each writer here, return how many rows were written."""
    rows = ({"query": each.id, **finding._asdict(), "base": base} for each in annotations for finding in each.findings)
    return _write_rows(path, rows, _FINDINGS)


def write_proteins(path: Path, annotations: Iterable[Annotation], base: str) -> int:
    return _write_rows(path, (_protein_row(each) | {"base": base} for each in annotations), _PROTEINS)


def write_cafa(path: Path, annotations: Iterable[Annotation]) -> int:
    lines = (f"{as_word(each.id)}\t{term}\t{score:.3f}\n" for each in annotations for term, score in each.scores)
    return write_lines(path, lines)


def write_gene2go(path: Path, annotations: Iterable[Annotation]) -> int:
    """topGO takes only a gene's first line, so each has one."""
    lines = (f"{as_word(each.id)}\t{', '.join(term.id for term in each.terms)}\n" for each in annotations if each.terms)
    return write_lines(path, lines)


def _protein_row(annotation: Annotation) -> dict[str, Any]:
    best = annotation.hits[0] if annotation.hits else None
    texts = {
        "query": annotation.id,
        "product": annotation.product,
        "gene": annotation.gene,
        "ec": ";".join(annotation.ec),
        **{f"go_{name}": ";".join(term.id for term in annotation.terms if term.aspect == name) for name in ASPECTS},
        "interpro": ";".join(annotation.labels("interpro")),
        "inferred_product": annotation.inferred_product,
        "header": annotation.description,
    }
    row = {name: text or None for name, text in texts.items()} | {
        "best_hit": best and best.id,
        "identity": best and best.identity,
        "coverage": best and round((best.stop - best.start + 1) / annotation.length, 3),
        "note": annotation.note,
    }
    return {name: row[name] for name in _PROTEINS if name in row}


def as_word(text: str) -> str:
    return as_inert_cell("_".join(text.split()))


def _write_rows(path: Path, rows: Iterator[Mapping[str, Any]], types: Mapping[str, Any]) -> int:
    sizes: list[int] = []
    write_batches(path, _batches(rows, sizes), types)
    return sum(sizes)


def write_lines(path: Path, lines: Iterator[str], head: str = "") -> int:
    sizes: list[int] = []
    write_chunks(path, chain([head], map("".join, _batches(lines, sizes))))
    return sum(sizes)


def _batches(rows: Iterator[Any], sizes: list[int]) -> Iterator[list[Any]]:
    while batch := list(islice(rows, _ROWS_AT_ONCE)):
        sizes.append(len(batch))
        yield batch
