"""A wild type's relatives, lined up with it: from an alignment, or by searching a FASTA file."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from protassay.alignment.alphabet import UNKNOWN, Codes
from protassay.alignment.columns import align_pair, paired_positions
from protassay.alignment.index import SequenceIndex
from protassay.alignment.relation import Relation, evalue
from protassay.alignment.residues import plain_codes
from protassay.alignment.searcher import Searcher
from protassay.alignment.traceback import Alignment
from protassay.core.errors import InputError
from protassay.core.example import Protein
from protassay.core.limits import DEFAULT_IDENTITY
from protassay.core.progress import begin_stage
from protassay.formats.fasta import fasta_rows
from protassay.formats.files import numbered_lines
from protassay.formats.rows import Row
from protassay.formats.sequences import SequenceFaults, read_sequence

_MAX_HITS = 5000
_MAX_EVALUE = 1e-3
_SEARCHED_AT_ONCE = 250_000
_RECORDS_TO_TELL_BY = 200
_IN_BLOCKS = ("# STOCKHOLM", "CLUSTAL", "MUSCLE")
_GAPS_AS_UNKNOWN = str.maketrans("-.~*", "XXXX")
_INSERTED = re.compile(r"[a-z.]+")
# HH-suite stores predicted secondary structure as further records.
_ANNOTATIONS = ("ss_", "sa_", "aa_")


def find_homologs(path: Path, wild_types: Sequence[str], searcher: Searcher) -> dict[str, Codes]:
    """Return for each wild type a row for each relative, with the residue that faces each of its own, or `UNKNOWN`."""
    records = _records(path)
    first = list(islice(records, _RECORDS_TO_TELL_BY))
    if not first:
        raise InputError(f"{path}: holds no sequence; --homologs takes an alignment or a FASTA file")
    if any("-" in row.cells["sequence"] for row in first) or _has_insertions(first):
        alignment = _aligned([*first, *records])
        return {wild_type: _columns_facing(wild_type, alignment) for wild_type in wild_types}
    return _searched(SequenceFaults(allow_dna=False).usable(chain(first, records), may_skip=True), wild_types, searcher)


def _records(path: Path) -> Iterator[Row]:
    lines = (each for each in numbered_lines(path) if each[1].strip())
    head = list(islice(lines, 1))
    if head and head[0][1].lstrip("\ufeff").startswith(_IN_BLOCKS):
        return _from_blocks(lines, path)
    rows = fasta_rows(chain(head, lines), path, numbers_repeats=False)
    return (row for row in rows if not row.cells["id"].startswith(_ANNOTATIONS))


def _from_blocks(lines: Iterable[tuple[int, str]], path: Path) -> Iterator[Row]:
    """Read Stockholm and Clustal, in which each line is a name and a part of its sequence."""
    parts: dict[str, list[str]] = defaultdict(list)
    starts: dict[str, int] = {}
    for number, line in lines:
        if line.startswith("//"):
            break
        if not line.startswith(("#", " ", "\t")):
            name, *rest = line.split()
            starts.setdefault(name, number)
            parts[name] += rest[:1]
    return (Row(path, starts[name], {"id": name, "sequence": "".join(its)}) for name, its in parts.items())


def _has_insertions(rows: Sequence[Row]) -> bool:
    """In A3M, the capitals of every sequence line up."""
    sequences = [row.cells["sequence"] for row in rows]
    lengths = {len(_INSERTED.sub("", sequence)) for sequence in sequences}
    return len(lengths) == 1 and lengths != {0} and len(set(map(len, sequences))) > 1


def _aligned(rows: Sequence[Row]) -> Codes:
    sequences = ["".join(row.cells["sequence"].split()).rstrip("\0") for row in rows]
    if len(set(map(len, sequences))) > 1 and not sequences[0].islower():
        sequences = [_INSERTED.sub("", sequence) for sequence in sequences]
    for row, sequence in zip(rows, sequences, strict=True):
        if len(sequence) != len(sequences[0]):
            raise row.error(
                f"{row.cells['id']} has {len(sequence):,} aligned columns, and the first sequence has "
                f"{len(sequences[0]):,}; give a whole alignment, or sequences with no gaps"
            )
        if stray := re.search(r"[^A-Za-z.~*-]", sequence):
            raise row.error(f'{row.cells["id"]} holds "{stray[0]}"; expected amino-acid letters and gaps')
    return plain_codes("".join(sequences).upper().translate(_GAPS_AS_UNKNOWN)).reshape(len(rows), -1)


def _columns_facing(wild_type: str, alignment: Codes) -> Codes:
    """Go by the row that is most like the wild type, which may cover only a part of it."""
    query, is_residue = plain_codes(wild_type), alignment != UNKNOWN
    rows = (row[kept].tobytes() for row, kept in zip(alignment, is_residue, strict=True))
    closest = int(process.cdist([query.tobytes()], list(rows), scorer=Levenshtein.distance).argmin())
    found: list[tuple[Alignment, int]] = []
    for row in {0, closest}:
        pair = align_pair(query, alignment[row, is_residue[row]]) if is_residue[row].any() else None
        if pair and evalue(pair.score, len(query), alignment.shape[1]) <= _MAX_EVALUE:
            found.append((pair, row))
    if not found:
        return np.empty((0, len(query)), np.uint8)
    pair, row = max(found)
    paired = paired_positions(query, alignment[row, is_residue[row]], pair)
    facing = np.full((len(alignment), len(query)), UNKNOWN, np.uint8)
    columns = np.flatnonzero(is_residue[row])[paired[paired >= 0]]
    facing[:, pair.query_start + np.flatnonzero(paired >= 0)] = alignment[:, columns]
    return facing


def _searched(rows: Iterator[Row], wild_types: Sequence[str], searcher: Searcher) -> dict[str, Codes]:
    begin_stage("Searching for homologs", len(wild_types))
    found: dict[str, list[Codes]] = {wild_type: [] for wild_type in wild_types}
    while batch := [
        Protein(str(row.number), read_sequence(row, "sequence")) for row in islice(rows, _SEARCHED_AT_ONCE)
    ]:
        index = SequenceIndex(batch, searcher, Relation(DEFAULT_IDENTITY))
        searched = index.search(wild_types, top=_MAX_HITS, sensitivity="thorough")
        for wild_type, hits in zip(wild_types, searched, strict=True):
            for place, row in enumerate(hits.rows):
                found[wild_type].append(_facing(wild_type, batch[row].sequence, hits.alignment(place)))
    return {wild_type: np.array(its, np.uint8).reshape(-1, len(wild_type)) for wild_type, its in found.items()}


def _facing(wild_type: str, relative: str, alignment: Alignment) -> Codes:
    target, facing = plain_codes(relative), np.full(len(wild_type), UNKNOWN, np.uint8)
    paired = paired_positions(plain_codes(wild_type), target, alignment)
    facing[alignment.query_start : alignment.query_stop] = np.where(paired < 0, UNKNOWN, target[paired])
    return facing
