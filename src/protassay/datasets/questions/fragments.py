"""Labelled fragments, from VenusX's tables or from InterProScan's matches."""

import re
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from protassay.core.errors import InputError, excerpt, listing
from protassay.core.progress import announce
from protassay.datasets.entries import without_mark
from protassay.datasets.questions.interpro import InterPro
from protassay.datasets.reading import Reading
from protassay.datasets.sources import check_mapping, read_source, stream_proteins
from protassay.formats.annotations import Match, read_matches, was_scanned
from protassay.formats.fasta import accessions
from protassay.formats.files import read_text
from protassay.formats.records import INTERPRO_ID
from protassay.formats.rows import Row, column_name
from protassay.formats.sequences import read_sequence
from protassay.tasks.mcq.fragments import FragmentTask

DEFAULT_SPLIT = "test"


class Fragment(NamedTuple):
    uid: str
    sequence: str
    """With `|` between its parts."""
    entry: str
    split: str
    number: int | None
    """VenusX's own number for the entry."""


def read_fragments(path: Path, annotation: str, reading: Reading) -> tuple[list[Fragment], list[Path]]:
    """Return a table's or folder's fragments, and the files that they came from."""
    source = read_source(path, [FragmentTask], reading, needs_labels=True)
    check_mapping(path, [source], reading)
    entries, subtasks = source.entries, sorted({entry.subtask for entry in source.entries})
    if len(subtasks) > 1:
        wanted = {name for name in subtasks if annotation.lower() in re.split(r"[\W_]+", name.lower())}
        if len(wanted) != 1:
            raise InputError(f"{path}: holds the sub-tasks {listing(subtasks)}; --annotation must name just one")
        entries = [entry for entry in entries if entry.subtask in wanted]
    announce(source.notes)
    fragments = [as_fragment(entry.row, entry.id, entry.split) for entry in entries]
    return fragments, list(dict.fromkeys(entry.row.path for entry in entries))


def as_fragment(row: Row, uid: str, split: str | None) -> Fragment:
    number = row.text("interpro_label").removesuffix(".0")
    if number and not (number.isdecimal() and len(number) < 18):
        raise row.error(f'interpro_label is "{excerpt(number)}"; expected a whole number')
    sequence = read_sequence(row, "seq_fragment", in_parts=True)
    return Fragment(uid, sequence, row.required("correct_ipr"), split or DEFAULT_SPLIT, int(number) if number else None)


def scanned_fragments(path: Path, fasta: Path, entry_type: str, entries: InterPro, reading: Reading) -> list[Fragment]:
    """Return a fragment for each stretch that an entry's matches cover. InterPro of unknown type are kept."""
    types = {column_name(name): name for name in entries.types.values()}
    if not (wanted := types.get(column_name(entry_type))):
        raise InputError(
            f'--entry-type is "{excerpt(entry_type)}"; the entry list has {listing(sorted(types.values()), 9)}'
        )
    proteins = stream_proteins(fasta, reading)
    sequences = defaultdict(set)
    for protein in proteins:
        for name in accessions(without_mark(protein.id)) | {protein.id}:
            sequences[name].add(protein.sequence)
    spans = defaultdict(list)
    for match in read_matches(path):
        if not match.entry or entries.types.get(match.entry, wanted) != wanted:
            continue
        sequence = _scanned_sequence(match, sequences[match.protein], path, fasta)
        length = len(sequence)
        # InterProScan may have counted a final stop.
        if not length or match.length - length not in (0, 1) or not 1 <= match.start <= match.stop <= match.length:
            found = f"has {length:,} residues" if length else "is missing"
            raise InputError(
                f"{path}, line {match.line}: {match.start}-{match.stop} of {match.length:,} residues does not fit "
                f"{excerpt(match.protein)}, which {found} in {fasta}"
            )
        spans[match.protein, match.entry, sequence].append((match.start - 1, match.stop))
    fragments: list[Fragment] = []
    for (uid, entry, sequence), matched in sorted(spans.items()):
        # Several member databases match one domain, each with its own ends.
        merged: list[list[int]] = []
        for start, stop in sorted(matched):
            if merged and 2 * (merged[-1][1] - start) > min(stop - start, merged[-1][1] - merged[-1][0]):
                merged[-1][1] = max(merged[-1][1], stop)
            else:
                merged.append([start, stop])
        fragments += (Fragment(uid, sequence[start:stop], entry, DEFAULT_SPLIT, None) for start, stop in merged)
    return fragments


def _scanned_sequence(match: Match, namesakes: set[str], path: Path, fasta: Path) -> str:
    """Return the sequence that has the match's MD5, or one whose wrong length is the plainer fault."""
    fitting = [sequence for sequence in namesakes if was_scanned(sequence, match.md5)]
    fitting = fitting or [sequence for sequence in namesakes if match.length - len(sequence) not in (0, 1)]
    if namesakes and not fitting:
        raise InputError(
            f"{path}, line {match.line}: the MD5 of {excerpt(match.protein)} is not that of its sequence in {fasta}; "
            "give the proteins that were scanned"
        )
    return min(fitting, default="")


def read_pool(path: Path) -> list[str]:
    """Return the InterPro accessions in any text file, such as a list, a table or JSON."""
    if not (labels := sorted(set(INTERPRO_ID.findall(read_text(path))))):
        raise InputError(f"{path}: names no InterPro entry; expected accessions such as IPR000001")
    return labels
