"""What a catalogue's examples may be looked up in: its own training rows, `--train`, or a knowledge base."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path

from protassay.alignment.searcher import Searcher
from protassay.core.progress import announce
from protassay.datasets.dataset import Dataset, LabelledRows, rows_by_subtask
from protassay.retrieval.kb.knowledge_base import KnowledgeBase
from protassay.runs.library import Library
from protassay.runs.run import stored_rows
from protassay.tasks.task import AnyTask
from protassay.training.catalogue import Catalogue

Libraries = Callable[[AnyTask], Library]
"""For the catalogue's task, or a part of it, the proteins that have an answer there."""


def open_libraries(
    dataset: Dataset, catalogue: Catalogue, searcher: Searcher, kb: Path | None, max_identity: float | None
) -> Libraries:
    base = KnowledgeBase(kb) if kb else None
    subtasks = list(dict.fromkeys(item.example.subtask for item in catalogue.whole))
    if dataset.options.train:
        training = list(zip(dataset.training, dataset.task.rows.training, strict=True))
    else:
        training = [(item.example, item.row) for item in catalogue.items.get(("train", None), ())]

    def rows_for(task: AnyTask) -> Mapping[str, LabelledRows]:
        is_whole, notes = task is catalogue.task, list[str]()
        if base:
            return stored_rows(task, base, subtasks, may_be_empty=not is_whole)
        rows = [read if is_whole else replace(read, answer=task.read_answer(row)) for read, row in training]
        found = rows_by_subtask(rows, subtasks, notes, may_pool=bool(dataset.options.train))
        if is_whole:
            announce(notes)
        return found

    @cache
    def library(task: AnyTask) -> Library:
        if not base:
            return Library(task, rows_for(task), searcher, hide_from_identity=max_identity)
        # A base may well hold the test proteins, whose labels must reach no training prompt.
        whole = Library(
            task,
            rows_for(task),
            searcher,
            hide_from_identity=max_identity,
            hide_copies=True,
            entry_names=base.entry_names,
        )
        return whole.without(catalogue.held_out)

    return library
