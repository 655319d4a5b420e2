"""FASTA as a table of `id`, `sequence` and `header`, with the header's fields and any line of labels as columns."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from protassay.core.errors import InputError
from protassay.core.text import composed
from protassay.formats.fasta_fields import add_placed_fields, named_fields
from protassay.formats.files import split_lines
from protassay.formats.grids import from_inert_cell
from protassay.formats.kinds import BROKEN_OFF, refuse_broken_download
from protassay.formats.label_lines import halves, is_surely_labelled, looks_labelled
from protassay.formats.rows import Row, Table

FASTA_SUFFIXES = (".fasta", ".fa", ".faa", ".fas", ".pep")
_ACCESSION = re.compile(r"(?:sp|tr|ref|gb|emb)\|([^|]+)(?:\|[^|]*)?|UniProt(?:KB)?:(.+)", re.IGNORECASE)
_RESIDUES_A_LINE = 60
_RECORDS_TO_TELL_BY = 50


class _Record(NamedTuple):
    line: int
    header: str
    lines: list[str]


def parse_fasta(text: str, path: Path) -> Table:
    rows = list(fasta_rows(enumerate(split_lines(text), 1), path))
    add_placed_fields(rows)
    columns = list(dict.fromkeys(chain(("id", "sequence", "header"), chain.from_iterable(row.cells for row in rows))))
    return Table(path, columns, rows, {name: name for name in columns}, is_fasta=True)


def fasta_rows(lines: Iterable[tuple[int, str]], path: Path, *, numbers_repeats: bool = True) -> Iterator[Row]:
    """Yield the records as they are read. A repeated id gets `#2`, `#3` and so on, which takes memory."""
    records = _records(lines, path)
    first_records = list(islice(records, _RECORDS_TO_TELL_BY))
    has_labels = 2 * sum(looks_labelled(each.lines) for each in first_records) > len(first_records)
    is_alignment = _is_alignment(first_records)
    uses: Counter[str] = Counter()
    for position, (number, header, parts) in enumerate(chain(first_records, records)):
        name = first = header.split(maxsplit=1)[0] if header else str(position)
        while name in uses:
            uses[first] += 1
            name = f"{first}#{uses[first]}"
        if numbers_repeats:
            uses[name] = 1
        row = Row(path, number, {"id": name, "sequence": "".join(parts), "header": header})
        if "=" in header:
            row.cells.update(named_fields(header))
        if (has_labels and len(parts) > 1) or (len(parts) == 2 and is_surely_labelled(parts)):
            if not (parted := halves(parts)):
                raise row.error(f"the labels below the sequence of {name} are not as long as it; expected one each")
            row.cells["sequence"], row.cells["label"] = parted
        # gffread and other translators write a stop as a dot.
        if "." in (sequence := row.cells["sequence"]) and not (is_alignment or _has_gaps(sequence)):
            row.put("sequence", sequence.replace(".", "*"))
        yield row


def _has_gaps(sequence: str) -> bool:
    return "-" in sequence or ".." in sequence or sequence.startswith(".")


def _is_alignment(records: Sequence[_Record]) -> bool:
    sequences = ["".join(record.lines) for record in records]
    has_inserts = any(not (sequence.isupper() or sequence.islower()) for sequence in sequences)
    return len(sequences) > 1 and len(set(map(len, sequences))) == 1 and (has_inserts or any(map(_has_gaps, sequences)))


def _records(lines: Iterable[tuple[int, str]], path: Path) -> Iterator[_Record]:
    start, header = 0, ""
    parts: list[str] = []
    for number, line in lines:
        # Most lines are plain residues, which bytes tell far faster than text.
        if start and line.isascii() and line.encode().isalpha():
            parts.append(line)
            continue
        if BROKEN_OFF in line:
            refuse_broken_download(line, path, number)
        # Files joined with `cat` keep their byte order marks, and one may lack its last newline.
        line = line.lstrip("\ufeff").strip()
        if line.startswith((";", "#")):
            continue
        residues, begins_record, next_header = line.partition(">")
        if residues := residues.rstrip("\ufeff "):
            if not start:
                raise InputError(f'{path}, line {number}: expected a FASTA header, which begins with ">"')
            parts.append(residues)
        if begins_record:
            if start:
                yield _Record(start, header, parts)
            start, header, parts = number, next_header.strip(), []
    if start:
        yield _Record(start, header, parts)


def stated_id(row: Row) -> str:
    """Return a record's id as its header has it, though it be another's too."""
    return (row.text("header").split(maxsplit=1) or [row.text("id")])[0]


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


def format_fasta(records: Iterable[tuple[str, Mapping[str, object], str, str]]) -> str:
    """Return FASTA for (header, tags, sequence, labels). A sequence with a line of labels below it is not wrapped."""
    lines = []
    for header, tags, sequence, labels in records:
        tagged = (f"{name}={value}" for name, value in tags.items() if value is not None)
        lines.append(">" + " ".join([*header.splitlines(), *tagged]))
        if labels:
            lines += [sequence, labels]
        else:
            lines += (sequence[at : at + _RESIDUES_A_LINE] for at in range(0, len(sequence), _RESIDUES_A_LINE))
    return "\n".join([*lines, ""])
