"""Reading any mix of annotated proteins into one list."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from protassay.core.errors import InputError, listing
from protassay.core.progress import announce, say_read
from protassay.core.text import counted
from protassay.datasets.accounting import describe_column, readable_columns
from protassay.datasets.joining import Join, Key
from protassay.datasets.layouts import every_form
from protassay.datasets.placing import split_name
from protassay.datasets.reading import DataOptions
from protassay.datasets.split_marks import read_split_marks
from protassay.datasets.table_records import RECORD_COLUMNS, read_records
from protassay.formats.annotations import read_gaf, read_labels_by_id, read_matches
from protassay.formats.enzyme_transfers import Transfers, is_enzyme_classes, is_enzyme_file, read_transfers
from protassay.formats.enzymes import EC_COLUMNS
from protassay.formats.files import read_head
from protassay.formats.id_tables import is_id_table, read_id_table
from protassay.formats.kinds import FASTA, FLAT_FILE, GAF, INTERPROSCAN
from protassay.formats.origins import Origin
from protassay.formats.records import (
    EvidenceFilter,
    Record,
    coded,
)
from protassay.formats.rows import Table, column_name
from protassay.formats.swissprot import read_swissprot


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
    transfers = None
    for source in sources:
        head = read_head(source.data) if isinstance(source.data, Path) else ""
        if isinstance(source.data, Path) and is_enzyme_file(head):
            transfers = read_transfers(source.data)
            say_read(f"{source.data}: ENZYME's entries; {counted(len(transfers.successors), 'transferred number')}")
            continue
        if is_enzyme_classes(head):
            announce([f"{source.data} only names the classes of enzymes, and was passed over."])
            continue
        for record in _read(source, head, evidence, columns):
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
    return _renumbered(list(proteins.values()), transfers) if transfers else list(proteins.values())


def _renumbered(records: Sequence[Record], transfers: Transfers) -> list[Record]:
    changed = {number for record in records for number in record.ec if transfers.current(number) != number}
    if changed:
        numbers = counted(len(changed), "transferred EC number")
        announce([f"Replaced by its successor: {numbers} ({listing(sorted(changed))})."])
    return [
        replace(each, ec=frozenset(map(transfers.current, each.ec))) if each.ec & changed else each for each in records
    ]


def _check_mapping(sources: Sequence[DataOptions], columns: set[str]) -> None:
    """A `--column` may be meant for any one of the sources."""
    readable = RECORD_COLUMNS.union(*map(readable_columns, every_form()))
    for name, theirs in sources[0].columns.items() if sources else ():
        if column_name(theirs) not in columns:
            there = listing(sorted(columns), 12) or "none"
            raise InputError(f"{sources[0].data}: --column {name}={theirs} names no column; there are {there}")
        if column_name(name) not in readable:
            raise InputError(
                f"--column {name}={theirs} would not be used, since no column {name} is read here; expected a name "
                "such as id, sequence, go_ids, ec_number, description, protein_names, gene or evidence"
            )


def _read(source: DataOptions, head: str, evidence: EvidenceFilter, columns: set[str]) -> Iterable[Record]:
    """`columns` gains those of a table."""
    if isinstance(source.data, Table):
        return read_records(source, evidence, columns)
    path = source.data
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
    return read_records(source, evidence, columns)


def _described(path: Path, kind: str, records: Iterable[Record]) -> Iterator[Record]:
    ids = set()
    for record in records:
        ids.add(record.id)
        yield record
    say_read(f"{path}: {kind}; {counted(len(ids), 'protein')}")


def _matched(path: Path, *, with_terms: bool) -> Iterator[Record]:
    for match in read_matches(path):
        entries = {match.entry: match.name} if match.entry else {}
        terms = frozenset(match.go if with_terms else ())
        codes = coded((term, "IEA") for term in terms)
        yield Record(match.protein, go=terms, interpro=entries, origin=Origin(md5=match.md5), go_evidence=codes)


def _training_rows(table: Table, options: DataOptions) -> Table:
    """As in a table with sequences, test rows stay out of a knowledge base."""
    if options.split == "all":
        return table
    ignored = {"id", "go_ids", "split", *table.taken_from.get("id", ()), *map(column_name, options.ignored_columns)}
    read_split_marks(table, [name for name in table.columns if name not in ignored], None)
    splits = [split_name(row.text("split")) for row in table.rows]
    if wanted := split_name(options.split or "train") if "train" in splits else None:
        rows = [row for row, split in zip(table.rows, splits, strict=True) if split == wanted]
        if left_out := len(table.rows) - len(rows):
            announce([f"{options.data}: {left_out:,} rows outside the split {wanted} are left out; see --split."])
        table.rows = rows
    return table
