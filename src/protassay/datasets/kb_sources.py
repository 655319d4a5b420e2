"""Reading any mix of annotated proteins into one list."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from protassay.core.errors import InputError, listing
from protassay.core.example import Protein
from protassay.core.progress import announce, notices
from protassay.core.text import numbered_repeats
from protassay.datasets.dataset import DataOptions, read_sources
from protassay.datasets.folders import split_name
from protassay.formats.annotations import is_term_list, read_gaf, read_matches, read_term_list
from protassay.formats.enzymes import stated_ec_numbers
from protassay.formats.fasta import accessions, matching_key, plain_id
from protassay.formats.files import read_head
from protassay.formats.headers import read_header
from protassay.formats.kinds import FASTA, FLAT_FILE, GAF, INTERPROSCAN
from protassay.formats.origins import gene_of_row, origin_of_row
from protassay.formats.records import INTERPRO_ID, EvidenceFilter, Record, describe_function, stated_terms
from protassay.formats.rows import Row, Table
from protassay.formats.sequences import dna_notes
from protassay.formats.swissprot import read_swissprot
from protassay.tasks.task import TaskOptions, TaskRows

_NAMED_ENTRY = re.compile(rf"({INTERPRO_ID.pattern})(?:: (.+?)(?: \(\w+\))?(?: \[[\d-]+\])?$)?", re.MULTILINE)
_NAME_COLUMNS = ("protein_names", "protein_name", "product")


def gather(
    known: Iterable[Record], sources: Sequence[DataOptions], evidence: EvidenceFilter, unplaced: set[str] | None = None
) -> list[Record]:
    """Return the known proteins with what the sources add. Rows with one id, sequence and subtask become one.

    `unplaced` gains the ids that have annotations and no sequence.
    """
    proteins = {(record.id, record.sequence, record.subtask): record for record in known}
    annotations: dict[str, list[Record]] = defaultdict(list)
    seen = set()
    for source in sources:
        for record in _read(source, evidence):
            key = record.id, record.sequence, record.subtask
            if record.sequence:
                evidence.tally["proteins", "repeated"] += key in seen
                seen.add(key)
                proteins[key] = proteins[key].updated(record) if key in proteins else record
            else:
                annotations[str(source.data)].append(record)
    keys_of = defaultdict(list)
    for key in proteins if annotations else ():
        for name in accessions(key[0]):
            keys_of[name].append(key)
    # As our own GAF spells them, unless that is another protein's id.
    respelled = {plain_id(name): keys for name, keys in keys_of.items()}
    keys_of.update({name: keys for name, keys in respelled.items() if name not in keys_of})
    for path, records in annotations.items():
        for record in records:
            for key in keys_of.get(record.id) or keys_of.get(matching_key(record.id), []):
                proteins[key] = proteins[key].updated(record)
        named = {record.id for record in records}
        if (strangers := {name for name in named - keys_of.keys() if matching_key(name) not in keys_of}) == named:
            raise InputError(
                f"{path}: none of its proteins ({listing(sorted(named), 3)}) has a sequence; add their FASTA"
            )
        if unplaced is not None:
            unplaced |= strangers
        if strangers:
            notices.warning(
                "%s: %s of its proteins have no sequence and are left out: %s.",
                path,
                f"{len(strangers):,}",
                listing(sorted(strangers)),
            )
    return list(proteins.values())


def _read(source: DataOptions, evidence: EvidenceFilter) -> Iterable[Record]:
    if isinstance(source.data, Table):
        return _read_table(source, evidence)
    path, head = source.data, read_head(source.data)
    if FLAT_FILE.fits(head):
        return read_swissprot(path, evidence)
    if GAF.fits(head):
        if not (records := read_gaf(path, evidence)):
            raise InputError(f"{path}: no annotation is left after --evidence and the NOT rows")
        return records
    if INTERPROSCAN.fits(head):
        inferred = evidence.accepts("IEA")
        return (
            Record(
                match.protein,
                go=frozenset(match.go if inferred else ()),
                interpro={match.entry: match.name} if match.entry else {},
            )
            for match in read_matches(path)
        )
    if not FASTA.fits(head) and is_term_list(head, source.columns):
        return read_term_list(path, source.columns, evidence)
    return _read_table(source, evidence)


def _read_table(options: DataOptions, evidence: EvidenceFilter) -> Iterator[Record]:
    [source] = read_sources(options, needs_labels=False)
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
    ids = (
        (entry.row.text("header").split() or [entry.id])[0] if source.tables[0].is_fasta else entry.id
        for entry in entries
    )
    keys = [(f"{entry.subtask}\n{name}", text) for entry, name, text in zip(entries, ids, sequences, strict=True)]
    distinct = list(dict.fromkeys(keys))
    names = dict(zip(distinct, numbered_repeats([name for name, _ in distinct]), strict=True))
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
            frozenset(stated_terms(row)),
            reader.read_entries(row) or _listed_entries(row),
            stated_ec_numbers(row).union(reader.read_enzymes(row)),
            gene_of_row(row) or header.gene,
            origin_of_row(row),
        )


def _listed_entries(row: Row) -> dict[str, str]:
    cells = (row.text(column, join="\n") for column in ("interpro", "interpro_ids", "interpro_formatted"))
    return dict(_NAMED_ENTRY.findall("\n".join(cells)))
