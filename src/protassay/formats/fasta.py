"""FASTA as a table of `id`, `sequence` and `header`. A header's `split=NAME` and `fold=N` become columns."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from protassay.core.errors import InputError
from protassay.core.text import composed
from protassay.formats.files import split_lines
from protassay.formats.grids import from_inert_cell
from protassay.formats.rows import Row, Table

FASTA_SUFFIXES = (".fasta", ".fa", ".faa", ".fas", ".pep")
_ACCESSION = re.compile(r"(?:sp|tr|ref|gb|emb)\|([^|]+)(?:\|[^|]*)?|UniProt(?:KB)?:(.+)", re.IGNORECASE)
_TAGS = {"split": re.compile(r"\ssplit=(\S+)"), "fold": re.compile(r"\sfold=(\d+)(?!\S)")}
_RESIDUES_A_LINE = 60


def parse_fasta(text: str, path: Path) -> Table:
    rows = list(fasta_rows(enumerate(split_lines(text), 1), path))
    columns = ["id", "sequence", "header", *(tag for tag in _TAGS if any(tag in row.cells for row in rows))]
    return Table(path, columns, rows, {name: name for name in columns}, is_fasta=True)


def fasta_rows(lines: Iterable[tuple[int, str]], path: Path, *, numbers_repeats: bool = True) -> Iterator[Row]:
    """Yield each record as soon as it is whole. A repeated id gets `#2`, `#3` and so on, which takes memory."""
    uses: Counter[str] = Counter()
    for position, (number, header, sequence) in enumerate(_records(lines, path)):
        name = first = header.split(maxsplit=1)[0] if header else str(position)
        while name in uses:
            uses[first] += 1
            name = f"{first}#{uses[first]}"
        if numbers_repeats:
            uses[name] = 1
        cells = {"id": name, "sequence": sequence, "header": header}
        for column, pattern in _TAGS.items() if "=" in header else ():
            if tag := pattern.search(header):
                cells |= {"header": pattern.sub("", cells["header"]), column: tag[1]}
        yield Row(path, number, cells)


def _records(lines: Iterable[tuple[int, str]], path: Path) -> Iterator[tuple[int, str, str]]:
    start, header = 0, ""
    parts: list[str] = []
    for number, line in lines:
        # Files joined with `cat` keep their byte order marks.
        line = line.lstrip("\ufeff").strip()
        if line.startswith(">"):
            if start:
                yield start, header, "".join(parts)
            start, header, parts = number, line[1:].strip(), []
        elif line and not line.startswith((";", "#")):
            if not start:
                raise InputError(f'{path}, line {number}: expected a FASTA header, which begins with ">"')
            parts.append(line)
    if start:
        yield start, header, "".join(parts)


def accessions(name: str) -> set[str]:
    """Return the names by which an annotation file may mean the protein with this id.

    >>> sorted(accessions("sp|P12345|AATM_RABIT"))
    ['AATM_RABIT', 'P12345', 'sp|P12345|AATM_RABIT']
    """
    return {name, matching_key(name), *name.split("|")[1:], name.partition(":")[2]} - {""}


def plain_id(name: str) -> str:
    """Return an id in the few characters that GO's tools accept.

    >>> plain_id("sp|P12345|AATM_RABIT"), plain_id("gnl|Prokka|g1.t1")
    ('P12345', 'gnl_Prokka_g1.t1')
    """
    return re.sub(r"[^A-Za-z0-9_.-]|^-", "_", matching_key(name))


def matching_key(name: str) -> str:
    """Return a form of an id that is the same for its usual spellings.

    >>> matching_key("sp|P12345|AATM_RABIT"), matching_key("UniProtKB:P12345")
    ('P12345', 'P12345')
    """
    accession = _ACCESSION.fullmatch(name)
    return composed(accession[1] or accession[2] if accession else from_inert_cell(name))


def format_fasta(records: Iterable[tuple[str, Mapping[str, object], str]]) -> str:
    """Return FASTA for (header, tags, sequence)."""
    lines = []
    for header, tags, sequence in records:
        tagged = (f"{name}={value}" for name, value in tags.items() if value is not None)
        lines.append(">" + " ".join([*header.splitlines(), *tagged]))
        lines += (sequence[start : start + _RESIDUES_A_LINE] for start in range(0, len(sequence), _RESIDUES_A_LINE))
    return "\n".join([*lines, ""])
