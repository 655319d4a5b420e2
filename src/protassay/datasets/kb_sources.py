"""Reading any mix of annotated proteins into one list."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from protassay.core.errors import InputError, listing
from protassay.core.example import Protein
from protassay.core.progress import announce, say_read
from protassay.core.text import counted
from protassay.datasets.accounting import describe_column, readable_columns
from protassay.datasets.dataset import DataOptions, read_sources
from protassay.datasets.entries import fingerprint, told_apart
from protassay.datasets.folders import split_name
from protassay.datasets.joining import Join, Key
from protassay.datasets.layouts import every_form
from protassay.datasets.split_marks import read_split_marks
from protassay.formats.annotations import read_gaf, read_labels_by_id, read_matches
from protassay.formats.enzymes import EC_COLUMNS, stated_ec_numbers
from protassay.formats.files import read_head
from protassay.formats.headers import read_header
from protassay.formats.id_tables import is_id_table, read_id_table
from protassay.formats.kinds import FASTA, FLAT_FILE, GAF, INTERPROSCAN
from protassay.formats.origins import ORIGIN_COLUMNS, gene_of_row, origin_of_row
from protassay.formats.records import (
    INTERPRO_ID,
    EvidenceFilter,
    Record,
    describe_function,
    is_evidence_code,
    stated_terms,
)
from protassay.formats.rows import Row, Table, column_name
from protassay.formats.sequences import dna_notes
from protassay.formats.swissprot import read_swissprot
from protassay.tasks.task import TaskOptions, TaskRows

_NAMED_ENTRY = re.compile(rf"({INTERPRO_ID.pattern})(?:: (.+?)(?: \(\w+\))?(?: \[[\d-]+\])?$)?", re.MULTILINE)
_NAME_COLUMNS = ("protein_names", "protein_name", "product")
_RECORD_COLUMNS = frozenset((*_NAME_COLUMNS, *ORIGIN_COLUMNS, "evidence", "interpro_ids", "preferred_name", "header"))


def gather(
    known: Iterable[Record], sources: Sequence[DataOptions], evidence: EvidenceFilter, unplaced: set[str] | None = None
) -> list[Record]:
    """Return the known proteins with what the sources add. Rows with one id, sequence and subtask become one.

    `unplaced` gains the ids that have annotations and no sequence.
    """
    proteins = {(record.id, record.sequence, record.subtask): record for record in known}
    annotations: dict[str, list[Record]] = defaultdict(list)
    seen: set[Key] = set()
    columns: set[str] = set()
    for source in sources:
        for record in _read(source, evidence, columns):
            key = record.id, record.sequence, record.subtask
            if record.sequence:
                evidence.tally["proteins", "repeated"] += key in seen
                seen.add(key)
                proteins[key] = proteins[key].updated(record) if key in proteins else record
            else:
                annotations[str(source.data)].append(record)
    _check_mapping(sources, columns)
    if annotations:
        join = Join(proteins, seen)
        for path, records in annotations.items():
            strangers = join.add(path, records)
            if unplaced is not None:
                unplaced |= strangers
    return list(proteins.values())


def _check_mapping(sources: Sequence[DataOptions], columns: set[str]) -> None:
    """A `--column` may be meant for any one of the sources."""
    readable = _RECORD_COLUMNS.union(*map(readable_columns, every_form()))
    for name, theirs in sources[0].columns.items() if sources else ():
        if column_name(theirs) not in columns:
            there = listing(sorted(columns), 12) or "none"
            raise InputError(f"{sources[0].data}: --column {name}={theirs} names no column; there are {there}")
        if column_name(name) not in readable:
            raise InputError(
                f"--column {name}={theirs} would not be used, since no column {name} is read here; expected a name "
                "such as id, sequence, go_ids, ec_number, description, protein_names, gene or evidence"
            )


def _read(source: DataOptions, evidence: EvidenceFilter, columns: set[str]) -> Iterable[Record]:
    """`columns` gains those of a table."""
    if isinstance(source.data, Table):
        return _read_table(source, evidence, columns)
    path, head = source.data, read_head(source.data)
    if FLAT_FILE.fits(head):
        return _described(path, FLAT_FILE.name, read_swissprot(path, evidence))
    if GAF.fits(head):
        if not (records := read_gaf(path, evidence)):
            raise InputError(
                f"{path}: no annotation is left after --evidence and the NOT rows; --evidence all keeps every code"
            )
        return _described(path, GAF.name, records)
    if INTERPROSCAN.fits(head):
        return _described(path, INTERPROSCAN.name, _matched(path, with_terms=evidence.accepts("IEA")))
    if not FASTA.fits(head) and is_id_table(head, source.columns):
        table = read_id_table(path, source.columns)
        columns.update(table.columns)
        taken = (name for name in ("id", "go_ids", *EC_COLUMNS, "evidence", "qualifier") if name in table.columns)
        kind = "labels by id; " + ", ".join(describe_column(table, name) for name in taken)
        return _described(path, kind, read_labels_by_id(_training_rows(table, source), evidence))
    return _read_table(source, evidence, columns)


def _described(path: Path, kind: str, records: Iterable[Record]) -> Iterator[Record]:
    ids = set()
    for record in records:
        ids.add(record.id)
        yield record
    say_read(f"{path}: {kind}; {counted(len(ids), 'protein')}")


def _matched(path: Path, *, with_terms: bool) -> Iterator[Record]:
    for match in read_matches(path):
        entries = {match.entry: match.name} if match.entry else {}
        yield Record(match.protein, go=frozenset(match.go if with_terms else ()), interpro=entries, md5=match.md5)


def _training_rows(table: Table, options: DataOptions) -> Table:
    """As in a table with sequences, test rows stay out of a knowledge base."""
    if options.split == "all":
        return table
    ignored = {"id", "go_ids", "split", *table.taken_from.get("id", ()), *map(column_name, options.ignored_columns)}
    notes = read_split_marks(table, [name for name in table.columns if name not in ignored], None)
    splits = [split_name(row.text("split")) for row in table.rows]
    if wanted := split_name(options.split or "train") if "train" in splits else None:
        rows = [row for row, split in zip(table.rows, splits, strict=True) if split == wanted]
        if left_out := len(table.rows) - len(rows):
            notes.append(f"{options.data}: {left_out:,} rows outside the split {wanted} are left out; see --split.")
        table.rows = rows
    announce(notes)
    return table


def _read_table(options: DataOptions, evidence: EvidenceFilter, columns: set[str]) -> Iterator[Record]:
    [source] = read_sources(options, [column_name(theirs) for theirs in options.columns.values()], needs_labels=False)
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
    sequences = [reader.read_sequence(entry.row) for entry in entries]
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
        header = read_header(row.text("header"))
        yield Record(
            name.removeprefix(f"{entry.subtask}\n"),
            sequence,
            next(filter(None, (row.text(column, join="; ") for column in _NAME_COLUMNS)), header.name),
            entry.subtask if several else "",
            description,
            metadata,
            frozenset(_supported_terms(row, evidence)),
            reader.read_entries(row) or _listed_entries(row),
            stated_ec_numbers(row).union(reader.read_enzymes(row)),
            gene_of_row(row) or header.gene,
            origin_of_row(row),
        )


def _supported_terms(row: Row, evidence: EvidenceFilter) -> list[str]:
    terms = stated_terms(row)
    code = row.text("evidence", join=" ").upper() if terms and "evidence" in row.cells else ""
    if is_evidence_code(code):
        return terms if evidence.keeps(code) else []
    evidence.note_unstated(terms)
    return terms


def _listed_entries(row: Row) -> dict[str, str]:
    cells = (row.text(column, join="\n") for column in ("interpro", "interpro_ids", "interpro_formatted"))
    return dict(_NAMED_ENTRY.findall("\n".join(cells)))
