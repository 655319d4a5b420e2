"""From DATA and its options to labelled test rows, and the training rows to look them up in."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from protassay.core.errors import InputError, listing
from protassay.core.example import Annotated, Protein
from protassay.core.text import numbered_repeats
from protassay.formats.rows import Row, column_name
from protassay.formats.sequences import looks_like_dna
from protassay.tasks.folders import split_name
from protassay.tasks.sources import Entry, Source, read_source
from protassay.tasks.task import AnyLabeller

Reference = Sequence[Annotated[Any]]


@dataclass(frozen=True)
class DataOptions:
    data: Path
    train: Path | None = None
    task: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    split: str | None = None
    with_references: bool = True
    needs_answers: bool = True
    """An audit can do without, for a test set whose labels are withheld."""


@dataclass(frozen=True)
class Partition:
    split: str | None
    """None when the table is evaluated whole."""
    tests: Sequence[Annotated[Any]]
    test_rows: Sequence[Row]
    training: Reference
    """A row with no label has None as its answer."""
    training_rows: Sequence[Row]
    """Given even where no references were asked for."""
    references: Mapping[str, Reference]
    """The training rows for each of the tests' subtasks; empty when there are none at all."""
    notes: Sequence[str]


def read_sources(
    options: DataOptions, other_columns: Collection[str] = (), *, needs_labels: bool = True
) -> list[Source]:
    """Read DATA, then any `--train`. `other_columns` are those of further tables that `--column` may name."""
    sources = [read_source(options.data, options.task, options.columns, needs_labels=needs_labels)]
    if options.train:
        task = sources[0].task if needs_labels else options.task
        sources.append(read_source(options.train, task, options.columns, needs_labels=needs_labels))
        if sources[0].task != sources[1].task:
            # Labels can be compared only if both sides have the same kind.
            sources = [source.as_unlabelled() for source in sources]
    check_mapping(options.data, sources, options.columns, other_columns)
    return sources


def check_mapping(
    path: Path, sources: Sequence[Source], mapping: Mapping[str, str], others: Collection[str] = ()
) -> None:
    columns = {column for source in sources for column in source.columns}
    for name, theirs in mapping.items():
        if column_name(theirs) not in columns.union(others):
            raise InputError(
                f"{path}: --column {name}={theirs} names no column; there are {listing(sorted(columns), 12)}"
            )


def partition(labeller: AnyLabeller, sources: Sequence[Source], options: DataOptions) -> Partition:
    notes = [note for source in sources for note in source.notes]
    split, evaluated = _evaluated(sources[0], options, notes)
    labelled = _read(labeller, evaluated)
    if options.needs_answers or any(test.answer is not None for test, _ in labelled):
        labelled = [(test, row) for test, row in labelled if test.answer is not None]
    answer = {"go": "GO term", "text": "description"}.get(labeller.name, "label")
    if not labelled:
        raise InputError(f"{options.data}: no row to evaluate has a {answer} to predict")
    if unlabelled := len(evaluated) - len(labelled):
        notes.append(f"{unlabelled:,} of {len(evaluated):,} rows have no {answer} to predict and are left out.")
    tests = [test for test, _ in labelled]
    entries = _training(sources, evaluated)
    training = [row for row, _ in _read(labeller, entries)] if options.with_references else []
    if unlabelled := sum(row.answer is None for row in training):
        notes.append(f"{unlabelled:,} training rows have no {answer}; they count for leakage, but teach no baseline.")
    notes += dna_notes([row.protein for row in (*tests, *training)])
    subtasks = list(dict.fromkeys(test.subtask for test in tests))
    references = _references(training, subtasks, notes, may_pool=len(sources) > 1)
    return Partition(
        split, tests, [row for _, row in labelled], training, [entry.row for entry in entries], references, notes
    )


def unique_ids(entries: Sequence[Entry]) -> list[str]:
    several = len({entry.subtask for entry in entries}) > 1
    return numbered_repeats([f"{entry.subtask}/{entry.id}" if several else entry.id for entry in entries])


def dna_notes(proteins: Sequence[Protein]) -> list[str]:
    dna = [protein.id for protein in proteins if looks_like_dna(protein.sequence)]
    return [f"These sequences look like DNA or RNA, not protein: {listing(dna)}."] if dna else []


def _read(labeller: AnyLabeller, entries: Sequence[Entry]) -> list[tuple[Annotated[Any], Row]]:
    return [
        (Annotated(Protein(name, labeller.read_sequence(row)), entry.subtask, labeller.read_answer(row)), row)
        for entry, name in zip(entries, unique_ids(entries), strict=True)
        for row in [entry.row]
    ]


def _evaluated(data: Source, options: DataOptions, notes: list[str]) -> tuple[str | None, list[Entry]]:
    split = split_name(options.split or "test")
    if chosen := [entry for entry in data.entries if entry.split == split]:
        if unassigned := sorted({entry.row.path.name for entry in data.entries if entry.split is None}):
            notes.append(f"No split is given for {listing(unassigned)}; those rows are not used.")
        usual = {split, "train", "validation", "test", "dropped"}
        if others := Counter(entry.split for entry in data.entries if entry.split and entry.split not in usual):
            notes.append(f"{others.total():,} rows in other splits are not used: {listing(others)}.")
        return split, chosen
    if split != "test":
        present = listing(sorted({entry.split for entry in data.entries if entry.split})) or "none"
        raise InputError(f'{options.data}: no row is in the split "{split}"; its splits are: {present}')
    notes.append("The data has no test rows, so it is evaluated whole and is not its own reference.")
    return None, [entry for entry in data.entries if entry.split != "dropped"]


def _training(sources: Sequence[Source], evaluated: Sequence[Entry]) -> list[Entry]:
    entries = [entry for entry in sources[-1].entries if entry.split == "train"]
    if len(sources) > 1 and not entries:
        entries = [entry for entry in sources[-1].entries if entry.split != "dropped"]
    real_path = {table.path: table.path.resolve() for source in sources for table in source.tables}
    asked = {(real_path[entry.row.path], entry.row.number) for entry in evaluated}
    return [entry for entry in entries if (real_path[entry.row.path], entry.row.number) not in asked]


def _references(
    training: Reference, subtasks: Sequence[str], notes: list[str], *, may_pool: bool
) -> dict[str, Reference]:
    by_subtask: defaultdict[str, list[Annotated[Any]]] = defaultdict(list)
    for row in training:
        by_subtask[row.subtask].append(row)
    if not by_subtask:
        return {}
    # Training rows that name none of the subtasks are meant for all of them.
    if (may_pool or list(by_subtask) == [""]) and by_subtask.keys().isdisjoint(subtasks):
        return dict.fromkeys(subtasks, training)
    # So are those of a folder, for the test files in it that differ by aspect or the like.
    own = {subtask: subtask if subtask in by_subtask else subtask.rpartition("/")[0] for subtask in subtasks}
    if without := [subtask for subtask in subtasks if own[subtask] not in by_subtask]:
        notes.append(f"No training rows for {listing(without)}, so nothing can be looked up there.")
    if unused := [subtask for subtask in by_subtask if subtask not in own.values()]:
        notes.append(f"Training rows of subtasks with no example are not used: {listing(unused)}.")
    return {subtask: by_subtask[own[subtask]] for subtask in subtasks}
