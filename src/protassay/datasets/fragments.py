"""The labelled fragments that questions are built from: VenusX's tables, or InterProScan's matches."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from protassay.core.errors import InputError, excerpt, listing
from protassay.core.example import Annotated
from protassay.core.progress import announce, notices
from protassay.datasets.dataset import annotated
from protassay.datasets.entries import without_mark
from protassay.datasets.reading import DataOptions, Reading
from protassay.datasets.sources import check_mapping, read_source, stream_proteins
from protassay.formats.annotations import Match, read_matches, was_scanned
from protassay.formats.fasta import accessions
from protassay.formats.files import file_digest
from protassay.formats.hub import located
from protassay.formats.rows import Entry, column_name
from protassay.formats.table_output import write_rows
from protassay.tasks.mcq.build.builder import COLUMNS, Builder
from protassay.tasks.mcq.build.fragments import DEFAULT_SPLIT, Fragment, as_fragment
from protassay.tasks.mcq.build.interpro import InterPro
from protassay.tasks.mcq.build.provenance import QuestionSet, Recipe
from protassay.tasks.mcq.fragments import FragmentTask

_LABELS_LISTED = 30


class Gathered(NamedTuple):
    fragments: list[Fragment]
    files: list[Path]
    dropped: dict[str, int]


def gather_fragments(recipe: Recipe, entries: InterPro, *, with_dropped: bool = False) -> Gathered:
    path = located(recipe.fragments)
    reading = Reading(columns=recipe.columns, ignored_columns=recipe.ignored_columns, allow_dna=recipe.allow_dna)
    if recipe.fasta and recipe.entry_type:
        files = [path, Path(recipe.fasta)]
        fragments = scanned_fragments(path, files[1], recipe.entry_type, entries, Reading(allow_dna=recipe.allow_dna))
    else:
        fragments, files = read_fragments(path, recipe.annotation, reading)
    if not with_dropped and (left_out := sum(fragment.split == "dropped" for fragment in fragments)):
        notices.warning("%s rows are marked dropped and are left out.", f"{left_out:,}")
        fragments = [fragment for fragment in fragments if fragment.split != "dropped"]
    unknown = Counter(fragment.entry for fragment in fragments if fragment.entry not in entries.names)
    if unknown and not recipe.drop_unknown:
        raise InputError(
            f"{recipe.fragments}: the entry list lacks the labels of {unknown.total():,} rows: "
            f"{listing(sorted(unknown), _LABELS_LISTED)}; use its InterPro release, or --drop-unknown"
        )
    if not (kept := [fragment for fragment in fragments if fragment.entry not in unknown]):
        raise InputError(f"{recipe.fragments}: no fragment has a label in the entry list")
    return Gathered(kept, files, dict(sorted(unknown.items())))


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


def original_fragments(manifest: QuestionSet | None, entries: InterPro) -> list[Fragment] | None:
    """Return the fragments that a table can be built from again, if their files are here and unchanged."""
    if not manifest or manifest.split_again:
        return None
    sources = [each for each in manifest.inputs if each.role == "fragments"]
    if not all(Path(each.name).is_file() and file_digest(Path(each.name)) == each.sha256 for each in sources):
        return None
    recipe = manifest.recipe.model_copy(update={"drop_unknown": True})
    # The first release made questions of dropped rows too.
    return gather_fragments(recipe, entries, with_dropped="dropped" in manifest.splits).fragments


def write_sample_questions(samples: Path, out: Path) -> None:
    fragments, _ = read_fragments(samples / "fragments.parquet", "Dom", Reading())
    entries = InterPro.read(samples / "entry.list", samples / "ParentChildTreeFile.txt")
    write_rows(out, Builder(entries, "Dom", "balanced").build(fragments), COLUMNS)


def labelled_fragments(sources: Sequence[DataOptions]) -> tuple[list[Annotated[str]], list[Path]]:
    """Return the fragments of all splits with their entries, each under an id of its own, and the files read."""
    entries, files, task = list[Entry](), list[Path](), FragmentTask()
    for options in sources:
        source = read_source(options.data, [FragmentTask], options, needs_labels=True)
        check_mapping(options.data, [source], options)
        announce(source.notes)
        entries += (entry for entry in source.entries if entry.split != "dropped")
        files += source.paths
    return [row for row in annotated(task, entries) if row.answer is not None], files
