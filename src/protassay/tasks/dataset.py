"""A data set as a task with its examples."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import cast

from protassay.core.errors import InputError
from protassay.core.example import Example
from protassay.formats.obo import load_ontology
from protassay.tasks.go import GoLabeller, GoTask, choose_context, stated_terms
from protassay.tasks.go_weights import weigh_terms
from protassay.tasks.layouts import LAYOUTS, missing_columns
from protassay.tasks.mcq import OPTION_COLUMNS, McqTask
from protassay.tasks.partition import DataOptions, Reference, partition, read_sources
from protassay.tasks.sequences import Unlabelled
from protassay.tasks.sources import Source
from protassay.tasks.task import AnyExample, AnyLabeller, AnyTask, TaskOptions
from protassay.tasks.text import TextTask


@dataclass(frozen=True)
class Dataset:
    task: AnyTask
    split: str | None
    examples: Sequence[AnyExample]
    references: Mapping[str, Reference]
    notes: Sequence[str]
    entry_names: Mapping[str, str]
    """The InterPro entries that any row offers as an option."""
    distractor_sources: Mapping[str, str]
    """By example id, where the table says."""

    def first(self, limit: int | None) -> list[AnyExample]:
        """Take examples from each subtask in turn, so that a higher limit only adds to a lower one."""
        seen: Counter[str] = Counter()
        turns = []
        for position, example in enumerate(self.examples):
            turns.append((seen[example.subtask], position))
            seen[example.subtask] += 1
        return [self.examples[position] for position in sorted(at for _, at in sorted(turns)[:limit])]


def load_dataset(options: DataOptions, task_options: TaskOptions, other_columns: Collection[str] = ()) -> Dataset:
    return dataset_of(read_sources(options, other_columns), options, task_options)


def dataset_of(sources: Sequence[Source], options: DataOptions, task_options: TaskOptions) -> Dataset:
    labeller = make_labeller(sources, task_options)
    parts = partition(labeller, sources, options)
    task = cast(AnyTask, labeller)
    if isinstance(labeller, GoLabeller):
        # All aspects, and with or without baselines, so that a reply gets one score however it is asked for.
        training = map(stated_terms, parts.training_rows)
        weighted = weigh_terms(labeller.ontology, task_options.ia, training)
        task = GoTask(
            weighted,
            task_options.aspect,
            choose_context(task_options.fields, sources[0].columns),
            task_options.protocol,
        )
    used = {row.path for row in parts.test_rows}
    for table in sources[0].tables:
        missing = [column for column in LAYOUTS[task.name].question if column not in table.columns]
        if missing and table.path in used:
            raise missing_columns(table, task.name, missing)
    examples = [
        Example(test.protein, test.subtask, test.answer, task.read_question(row))
        for test, row in zip(parts.tests, parts.test_rows, strict=True)
    ]
    offering = [*parts.training_rows, *parts.test_rows] if task.name == "mcq" else []
    entry_names = {row.text(entry): row.text(name) for row in offering for entry, name in OPTION_COLUMNS}
    sourced = zip(examples, (row.text("distractor_source") for row in parts.test_rows), strict=True)
    distractor_sources = {example.id: source for example, source in sourced if source}
    return Dataset(task, parts.split, examples, parts.references, parts.notes, entry_names, distractor_sources)


def make_labeller(sources: Sequence[Source], options: TaskOptions) -> AnyLabeller:
    data = sources[0]
    if data.task == Unlabelled.name:
        return Unlabelled()
    if options.rotate and data.task != "mcq":
        raise InputError(f"--rotate is for the mcq task, and {data.tables[0].path} holds the {data.task} task")
    if data.task == "go":
        return GoLabeller(load_ontology(options.ontology), options.aspect)
    if options.protocol != "default":
        raise InputError(f"--protocol is for the go task, and {data.tables[0].path} holds the {data.task} task")
    if options.aspect or list(options.fields or ["sequence"]) != ["sequence"]:
        flag = "--aspect" if options.aspect else "--context"
        raise InputError(f"{flag} is for the go task, and {data.tables[0].path} holds the {data.task} task")
    if data.task == "text":
        return TextTask([entry.row for source in sources for entry in source.entries], options)
    return McqTask(rotates=options.rotate)
