"""What `score` is given: the data, and each result's replies."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from protassay.api.arguments import data_options, opened, several, task_options
from protassay.api.options import Data, ScoreOptions
from protassay.core.errors import InputError
from protassay.datasets.dataset import Dataset
from protassay.formats.rows import Table
from protassay.runs.given import ExampleIds
from protassay.runs.reply_tables import ReplyFinder, ReplySet, file_names, mapped_replies, read_replies, reply_files

Replies = Data | Mapping[Any, Any] | Sequence[Data | Mapping[Any, Any]]


@dataclass(frozen=True)
class ScoreInputs:
    dataset: Dataset
    ids: ExampleIds
    sets: list[ReplySet]
    files: list[Path]
    """Those that the replies were read from."""
    notes: list[str]


def read_score_inputs(data: Data, replies: Replies, options: ScoreOptions) -> ScoreInputs:
    source = replace(data_options(data, options), needs_sequences=options["baselines"])
    columns = several(options["reply_columns"])
    tables: list[Table] = []
    notes: list[str] = []
    is_lone = len(listed := [replies] if isinstance(replies, Mapping) else several(replies)) == 1
    for each in listed:
        found = mapped_replies(each) if isinstance(each, Mapping) else opened(each, "replies")
        is_lone &= not (isinstance(found, Path) and found.is_dir())
        files: Sequence[Path | Table] = reply_files(found) if isinstance(found, Path) else [found]
        tables += (read_replies(file, source.columns, columns, notes) for file in files)
    if not tables:
        raise InputError("name at least one table of replies")
    dataset = Dataset(source, task_options(options), other_columns={name for each in tables for name in each.columns})
    ids = ExampleIds(dataset.examples)
    finder = ReplyFinder(dataset.task.layout, lambda key: bool(ids.find(key)), columns)
    by_file = zip(tables, [None] if is_lone else file_names(tables), strict=True)
    sets = [each for table, name in by_file for each in finder.sets(table, name)]
    return ScoreInputs(dataset, ids, sets, [table.path for table in tables], [*notes, *finder.notes])
