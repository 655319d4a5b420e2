"""What `score` is given: the data, and each result's replies."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from protassay.api.arguments import data_options, opened, several, task_options
from protassay.api.options import Data, ScoreOptions
from protassay.core.errors import InputError, listing
from protassay.datasets.accounting import readable_columns
from protassay.datasets.dataset import Dataset
from protassay.formats.rows import Table, column_name
from protassay.runs.predictions.example_ids import ExampleIds
from protassay.runs.predictions.files import ReplyFiles, file_names, reply_files
from protassay.runs.predictions.tables import PredictionRows, ReplyFinder, mapped_replies

Replies = Data | Mapping[Any, Any] | Sequence[Data | Mapping[Any, Any]]
# The names that `--column` may give a column of replies.
_OF_REPLIES = ("reply", "score", "rank", "sample", "model", "truncated", "finish_reason")
_OF_EITHER = ("id", "label", "sequence", "subtask", "setting", "a", "b", "sequence_a", "sequence_b")


@dataclass(frozen=True)
class ScoreInputs:
    dataset: Dataset
    ids: ExampleIds
    sets: list[PredictionRows]
    files: list[Path]
    """Those that the replies were read from."""
    notes: list[str]


def read_score_inputs(data: Data, replies: Replies, options: ScoreOptions) -> ScoreInputs:
    source = replace(data_options(data, options), needs_sequences=options["baselines"])
    given = {column_name(name): theirs for name, theirs in source.columns.items()}
    mapping = {name: theirs for name, theirs in given.items() if name in _OF_REPLIES + _OF_EITHER}
    columns = several(options["reply_columns"])
    if columns and "reply" in mapping:
        raise InputError("--column reply= and --reply-column both name the replies; give one of them")
    found, is_lone = _sources(replies)
    dataset = Dataset(source, task_options(options), other_columns=set(map(column_name, mapping.values())))
    ids = ExampleIds(dataset.examples, dataset.rows_by_id)

    def is_example(key: str) -> bool:
        return bool(ids.find(key))

    files = ReplyFiles(dataset.task, is_example, mapping, columns)
    tables = list(map(files.table, found))
    in_data = {column for each in dataset.sources for column in each.columns}
    finders = [ReplyFinder(table, dataset.task, is_example, columns, in_data) for table in tables]
    for name, theirs in mapping.items():
        is_for_data = name in _OF_EITHER and name in readable_columns(type(dataset.task))
        used = (name in finder.used and name in table.taken_from for table, finder in zip(tables, finders, strict=True))
        if not (any(used) or (is_for_data and column_name(theirs) in in_data)):
            raise _unused(name, theirs, tables)
    notes = files.notes
    by_file = zip(finders, [None] if is_lone else file_names(tables), strict=True)
    sets = [each for finder, name in by_file for each in finder.sets(name, notes)]
    return ScoreInputs(dataset, ids, sets, [table.path for table in tables], notes)


def _sources(replies: Replies) -> tuple[list[Path | Table], bool]:
    """Return each file and table, and whether one was given alone."""
    listed = [replies] if isinstance(replies, Mapping) else several(replies)
    sources: list[Path | Table] = []
    is_lone = len(listed) == 1
    for each in listed:
        found = mapped_replies(each) if isinstance(each, Mapping) else opened(each, "replies")
        is_lone &= not (isinstance(found, Path) and found.is_dir())
        sources += reply_files(found) if isinstance(found, Path) else [found]
    if not sources:
        raise InputError("name at least one table of replies")
    return sources, is_lone


def _unused(name: str, theirs: str, tables: Sequence[Table]) -> InputError:
    if holder := next((table for table in tables if name in table.taken_from), None):
        return InputError(f"{holder.path}: --column {name}={theirs} would not be used, since each row is a whole reply")
    columns = listing(dict.fromkeys(header for table in tables for header in table.headers.values()), 12)
    there = f"the replies have {columns}" if columns else "the replies have no header"
    return InputError(f"{tables[0].path}: --column {name}={theirs} names no column that is read for it; {there}")
