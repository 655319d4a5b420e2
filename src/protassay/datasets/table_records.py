"""Annotated proteins from a table or FASTA that has their sequences."""

import re
from collections import Counter
from collections.abc import Iterator

from protassay.core.errors import InputError
from protassay.core.example import Protein
from protassay.core.progress import announce
from protassay.datasets.dataset import read_sources
from protassay.datasets.entries import fingerprint, told_apart
from protassay.datasets.placing import split_name
from protassay.datasets.reading import DataOptions
from protassay.formats.enzymes import stated_ec_numbers
from protassay.formats.headers import read_header
from protassay.formats.origins import ORIGIN_COLUMNS, gene_of_row, name_of_row, origin_of_row
from protassay.formats.records import (
    INTERPRO_ID,
    EvidenceFilter,
    Record,
    coded,
    describe_function,
    is_evidence_code,
    stated_terms,
)
from protassay.formats.rows import Row, column_name
from protassay.formats.sequences import dna_notes
from protassay.tasks.registry import records_of
from protassay.tasks.task import TaskOptions, TaskRows

_NAMED_ENTRY = re.compile(rf"({INTERPRO_ID.pattern})(?:: (.+?)(?: \(\w+\))?(?: \[[\d-]+\])?$)?", re.MULTILINE)
RECORD_COLUMNS = frozenset((*ORIGIN_COLUMNS, "evidence", "interpro_ids", "preferred_name", "header"))


def read_records(options: DataOptions, evidence: EvidenceFilter, columns: set[str]) -> Iterator[Record]:
    [source] = read_sources(options, [column_name(theirs) for theirs in options.columns.values()], needs_labels=False)
    if source.task.layout.partner:
        raise InputError(f"{options.data}: holds pairs, whose labels say nothing of one protein")
    columns.update(source.columns)
    splits = Counter(entry.split for entry in source.entries)
    # Test rows in a knowledge base would answer their own questions.
    split = split_name(options.split or ("train" if "train" in splits else "all"))
    entries = [
        entry for entry in source.entries if entry.split == split or (split == "all" and entry.split != "dropped")
    ]
    if not entries:
        raise InputError(f'{options.data}: no row is in the split "{split}"')
    if left_out := len(source.entries) - len(entries):
        source.notes.append(f"{options.data}: {left_out:,} rows outside the split {split} are left out; see --split.")
    several = len({entry.subtask for entry in entries}) > 1 or "subtask" in source.columns
    reader = source.set_up(TaskOptions(), TaskRows())
    sequences = [reader.layout.read_sequence(entry.row) for entry in entries]
    proteins = [Protein(entry.id, text) for entry, text in zip(entries, sequences, strict=True)]
    announce([*source.notes, *dna_notes(proteins)])
    # A protein may have many rows. Only another sequence under the same id is another protein.
    keys = [(f"{entry.subtask}\n{entry.id}", text) for entry, text in zip(entries, sequences, strict=True)]
    distinct = list(dict.fromkeys(keys))
    uses = Counter(name for name, _ in distinct)
    fingerprints = [fingerprint([text]) if uses[name] > 1 else "" for name, text in distinct]
    names = dict(zip(distinct, told_apart([name for name, _ in distinct], fingerprints), strict=True))
    for entry, key in zip(entries, keys, strict=True):
        row, name, sequence = entry.row, names[key], key[1]
        comments = row.text("function_cc") or row.text("protein_function"), row.text("catalytic_activity")
        description, metadata = describe_function(*map(evidence.supported, comments))
        # The text task makes a description of every comment, whatever its evidence.
        if not (evidence.covers_comments and any(comments)) or not {"description", "output"}.isdisjoint(row.as_read):
            description, metadata = row.text("description") or description, row.text("metadata", join=" | ") or metadata
        header, (terms, code) = read_header(row.text("header")), _supported_terms(row, evidence)
        yield Record(
            name.removeprefix(f"{entry.subtask}\n"),
            sequence,
            name_of_row(row) or header.name,
            entry.subtask if several else "",
            description,
            metadata,
            frozenset(terms),
            records_of(reader).read_entries(row) or _listed_entries(row),
            stated_ec_numbers(row).union(records_of(reader).read_enzymes(row)),
            gene_of_row(row) or header.gene,
            origin_of_row(row),
            coded((term, code) for term in terms) if code else (),
        )


def _supported_terms(row: Row, evidence: EvidenceFilter) -> tuple[list[str], str]:
    """Return a row's terms, and their evidence code if it has one."""
    terms = stated_terms(row)
    code = row.text("evidence", join=" ").upper() if terms and "evidence" in row.cells else ""
    if is_evidence_code(code):
        return terms if evidence.keeps(code) else [], code
    evidence.note_unstated(terms)
    return terms, ""


def _listed_entries(row: Row) -> dict[str, str]:
    cells = (row.text(column, join="\n") for column in ("interpro", "interpro_ids", "interpro_formatted"))
    return dict(_NAMED_ENTRY.findall("\n".join(cells)))
