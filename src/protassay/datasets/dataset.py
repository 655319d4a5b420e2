"""From DATA and its options to a task, its labelled test rows, and the training rows to look them up in."""

import copy
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

from protassay.core.errors import InputError, listing
from protassay.core.example import Annotated, AnyExample, Example, Protein
from protassay.core.text import positions_by
from protassay.datasets.accounting import readable_columns
from protassay.datasets.entries import unique_ids
from protassay.datasets.evaluated_rows import evaluated_entries, fold_of, is_by_folds
from protassay.datasets.exports import ExportFolder
from protassay.datasets.label_layouts import merged_by_protein
from protassay.datasets.layouts import every_form, missing_columns, task_named
from protassay.datasets.reading import DataOptions, Reading
from protassay.datasets.sources import Source, check_mapping, read_source
from protassay.datasets.structures import add_structures, read_protein
from protassay.formats.export_tables import is_export
from protassay.formats.rows import Entry, Row
from protassay.formats.sequences import dna_notes
from protassay.tasks.registry import parts_of, prompts_of
from protassay.tasks.task import AnyTask, PlainSequences, TaskOptions, TaskRows

LabelledRows = Sequence[Annotated[Any]]


class Dataset:
    """Each part is read when it is first needed."""

    def __init__(
        self,
        options: DataOptions,
        task_options: TaskOptions | None = None,
        *,
        needs_labels: bool = True,
        scores: bool = True,
        other_columns: Collection[str] = (),
    ) -> None:
        """An audit needs no labels, and neither it nor an export `scores` a model.

        `other_columns` are those of further tables that `--column` may name.
        """
        self.options = options
        self.export = ExportFolder(options.data) if is_export(options.data) else None
        self.sources = read_sources(
            options, other_columns, needs_labels=needs_labels, takes_partners=not needs_labels, export=self.export
        )
        self.notes = [note for source in self.sources for note in source.notes]
        for source in self.sources:
            source.entries = merged_by_protein(source.entries, source.task)
        self.split, evaluated = evaluated_entries(self.sources[0], options, self.notes, scores=scores and needs_labels)
        # A model learns from an export's own training rows, whatever `--train` they were looked up in.
        has_both = self.export and len(self.sources) > 1 and not options.train
        self._exported_training = _training(self.sources[:1], evaluated) if has_both else []
        self._training = [*self._exported_training, *_training(self.sources, [*evaluated, *self._exported_training])]
        everything = [entry for source in self.sources for entry in source.entries]
        parts = ([entry.row for entry in each] for each in (everything, self._training, evaluated))
        set_up = partial(self.export.set_up, self.sources[0]) if self.export else self.sources[0].set_up
        self.task = set_up(task_options or TaskOptions(), TaskRows(self.sources[0].columns, *parts))
        self._tests = list(zip(annotated(self.task, evaluated), (entry.row for entry in evaluated), strict=True))
        if needs_labels or any(test.answer is not None for test, _ in self._tests):
            self._tests = [(test, row) for test, row in self._tests if test.answer is not None]
        asked = self.task.layout.answer_name
        if not self._tests:
            raise InputError(f"{options.data}: no row to evaluate has a {asked} to predict")
        if left_out := len(evaluated) - len(self._tests):
            self.notes.append(f"{left_out:,} of {len(evaluated):,} rows have no {asked} to predict and are left out.")
        self.tests = [test for test, _ in self._tests]
        self.notes += dna_notes([test.protein for test in self.tests])
        self.training_rows = [entry.row for entry in self._training]
        self.folds = self._folds(evaluated) if is_by_folds(self.sources[0], self.split) else {}
        """With `--split folds`, the same data with each fold held out. This whole then has no training rows."""

    def _folds(self, entries: Sequence[Entry]) -> dict[str, "Dataset"]:
        folds = {}
        for name in positions_by(fold_of(row) for _, row in self._tests):
            folds[name] = fold = copy.copy(self)
            fold._tests = [(test, row) for test, row in self._tests if fold_of(row) == name]
            fold._training = [entry for entry in entries if fold_of(entry.row) != name]
            fold.tests, fold.training_rows = [test for test, _ in fold._tests], [each.row for each in fold._training]
            fold.notes, fold.folds = [], {}
        return dict(sorted(folds.items()))

    @cached_property
    def examples(self) -> list[AnyExample]:
        task, used = self.task, {row.path for _, row in self._tests}
        for table in self.sources[0].tables:
            missing = [column for column in task.layout.question if column not in table.columns]
            if missing and table.path in used:
                raise missing_columns(table, type(task), missing)
        examples = []
        for test, row in self._tests:
            extras = {column: row.text(column, join=" ") for column in task.layout.extra_columns}
            examples.append(Example.asking(test, task.read_question(row), extras))
        if self.export:
            self.export.require_exported(task, examples)
        return examples

    @cached_property
    def held_out(self) -> LabelledRows:
        """The evaluated proteins, and those of any test or validation split, which need no answer here."""
        others = (entry for entry in self.sources[0].entries if entry.split in ("test", "validation"))
        read = self.task.layout.read_sequence
        return [*self.tests, *(Annotated(Protein(each.id, read(each.row)), each.subtask, None) for each in others)]

    @cached_property
    def rows_by_id(self) -> dict[str, Row]:
        return {test.protein.id: row for test, row in self._tests}

    @cached_property
    def prompts(self) -> dict[str, str]:
        if self.export:
            return {example.id: self.export.prompt(example.id) for example in self.examples}
        return {example.id: self.task.prompt(example.question) for example in self.examples}

    def first(self, limit: int | None) -> list[AnyExample]:
        """Take examples from each subtask in turn, so that a higher limit only adds to a lower one."""
        subtasks = positions_by(example.subtask for example in self.examples).values()
        turns = sorted(turn for positions in subtasks for turn in enumerate(positions))
        return [self.examples[position] for position in sorted(position for _, position in turns[:limit])]

    @cached_property
    def training(self) -> LabelledRows:
        """A row with no label has None as its answer."""
        rows = annotated(self.task, self._training)
        if unlabelled := sum(row.answer is None for row in rows):
            self.notes.append(
                f"{unlabelled:,} training rows have no {self.task.layout.answer_name}; they count for leakage, "
                "but teach no baseline."
            )
        self.notes += dna_notes([row.protein for row in rows])
        return rows

    @cached_property
    def training_by_subtask(self) -> Mapping[str, LabelledRows]:
        """The training rows for each of the tests' subtasks; empty when there are none at all."""
        subtasks = list(dict.fromkeys(test.subtask for test in self.tests))
        if prompts_of(self.task).retrieval.pools_subtasks and self.training:
            return dict.fromkeys(subtasks, self.training)
        count = len(self._exported_training)
        own, others = (self.training[:count], self.training[count:]) if count else ([], self.training)
        found = rows_by_subtask(others, subtasks, [] if own else self.notes, may_pool=len(self.sources) > 1)
        for subtask, rows in rows_by_subtask(own, subtasks, [], may_pool=False).items():
            found[subtask] = [*rows, *found.get(subtask, ())]
        return found


def read_sources(
    options: DataOptions,
    other_columns: Collection[str] = (),
    *,
    needs_labels: bool,
    takes_partners: bool = False,
    export: ExportFolder | None = None,
) -> list[Source]:
    """Read DATA, unless it is an `export` that has been read, and then any `--train`."""
    named = options.task or ("label" if options.label_columns else None)
    among = task_named(named, needs_labels=needs_labels).forms if named else every_form()
    read = partial(read_source, reading=options, needs_labels=needs_labels, takes_partners=takes_partners)
    if export:
        export.require_same_reading(options, named, other_columns, has_train=bool(options.train))
        sources = [export.data, *(() if options.train else export.further_training)]
    else:
        sources = [read(options.data, among)]
    if options.train:
        among = [
            sources[0].task,
            *parts_of(sources[0].task).training_forms,
            *(() if needs_labels else [*among, PlainSequences]),
        ]
        sources.append(read(options.train, among))
        if not issubclass(sources[1].task, sources[0].task):
            # Labels can be compared only if both sides have the same kind.
            sources = [source.without_labels() for source in sources]
    check_mapping(options.data, sources, options if needs_labels else _for_any_task(options), other_columns)
    if options.sequences and not any(source.sequence_file for source in sources):
        raise InputError(f"{options.data}: has sequences of its own, so --sequences would not be used; leave it out")
    if options.structures:
        add_structures(
            options.structures, [entry for each in sources for entry in each.entries], sources[0].task.layout
        )
    return sources


def _for_any_task(options: DataOptions) -> Reading:
    """Where labels may be set aside, the user need not leave their columns out of the command."""
    if options.named_columns is None:
        return options
    return replace(options, named_columns={*options.named_columns}.union(*map(readable_columns, every_form())))


def annotated(task: AnyTask, entries: Sequence[Entry]) -> list[Annotated[Any]]:
    return [annotated_row(task, entry, name) for entry, name in zip(entries, unique_ids(entries), strict=True)]


def annotated_row(task: AnyTask, entry: Entry, name: str) -> Annotated[Any]:
    protein, members = read_protein(task.layout, entry.row, name), task.layout.read_members(entry.row)
    return Annotated(protein, entry.subtask, task.read_answer(entry.row), members=members)


def _training(sources: Sequence[Source], evaluated: Sequence[Entry]) -> list[Entry]:
    entries = [entry for entry in sources[-1].entries if entry.split == "train"]
    if len(sources) > 1 and not entries:
        entries = [entry for entry in sources[-1].entries if entry.split != "dropped"]
    real_path = {table.path: table.path.resolve() for source in sources for table in source.tables}
    asked = {(real_path[entry.row.path], entry.row.number) for entry in evaluated}
    return [entry for entry in entries if (real_path[entry.row.path], entry.row.number) not in asked]


def rows_by_subtask(
    training: LabelledRows, subtasks: Sequence[str], notes: list[str], *, may_pool: bool
) -> dict[str, LabelledRows]:
    named = {
        name: [training[at] for at in rows] for name, rows in positions_by(row.subtask for row in training).items()
    }
    if not named:
        return {}
    # Training rows that name none of the subtasks are meant for all of them.
    if (may_pool or list(named) == [""]) and named.keys().isdisjoint(subtasks):
        return dict.fromkeys(subtasks, training)
    # So are those of a folder, for the test files in it that differ by aspect or the like.
    own = {subtask: subtask if subtask in named else subtask.rpartition("/")[0] for subtask in subtasks}
    if without := [subtask for subtask in subtasks if own[subtask] not in named]:
        notes.append(f"No training rows for {listing(without)}, so nothing can be looked up there.")
    if unused := [subtask for subtask in named if subtask not in own.values()]:
        notes.append(f"Training rows of subtasks with no example are not used: {listing(unused)}.")
    return {subtask: named.get(own[subtask], []) for subtask in subtasks}
