"""An export's folder as data: the rows that its tables keep, in their words, graded as by its grader."""

import tempfile
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from protassay.core.errors import InputError, excerpt
from protassay.core.example import AnyExample
from protassay.core.limits import GRADER_FILE
from protassay.core.progress import say_read
from protassay.datasets.accounting import describe_reading
from protassay.datasets.export_source import GRADING_FILES, grader_digest, option_files, read_source_file
from protassay.datasets.reading import Reading
from protassay.datasets.sources import Source
from protassay.formats.export_tables import SOURCE_FILE, TABLE_FILES, ExportedRow, read_exported_rows
from protassay.formats.files import file_digest, read_text
from protassay.formats.rows import Entry, column_name
from protassay.tasks.registry import prompts_of
from protassay.tasks.task import AnyTask, TaskOptions, TaskRows


class ExportFolder:
    """The tables say which rows count and how they are asked, so a user may filter or reword them further.

    The task is set up on all the rows that the export was made from, as its grader was.
    """

    def __init__(self, path: Path) -> None:
        self.path, self._scratch = path, tempfile.TemporaryDirectory()
        self._stored = stored = read_source_file(path / SOURCE_FILE, Path(self._scratch.name))
        self.settings, self._tables = stored.about.settings, stored.about.contents.tables
        self._require_own_grader()
        self._all_rows = [entry.row for source in stored.sources for entry in source.entries]
        self._exported = self._read_tables()
        self.data, *self.further_training = stored.sources
        if unknown := self._exported.keys() - {entry.name for entry in self.data.entries}:
            raise self._exported[min(unknown)].row.error(
                f'the id "{excerpt(min(unknown))}" is not one of this export, so its sequence is not known'
            )
        self.data.entries = self._kept(self.data.entries)
        files = [path / name for name in (SOURCE_FILE, GRADER_FILE, *filter(None, self._tables.values()))]
        for source in stored.sources:
            source.stored_in = files
        say_read(describe_reading(path, self.data.tables, self.data.task, self.data.entries))

    def _require_own_grader(self) -> None:
        with suppress(ValueError, RecursionError):
            if grader_digest(read_text(self.path / GRADER_FILE)) == self._stored.about.contents.grader_sha256:
                return
        raise InputError(
            f"{self.path / GRADER_FILE}: is not the grader that was exported with these rows; export again"
        )

    def _read_tables(self) -> dict[str, ExportedRow]:
        rows: dict[str, ExportedRow] = {}
        self._split_of: dict[str, str] = {}
        for split, name in self._tables.items():
            if name is None:
                continue
            if name not in TABLE_FILES or not (self.path / name).is_file():
                raise InputError(f"{self.path}: this export has lost its {excerpt(name)}; copy or export it again")
            for row in read_exported_rows(self.path / name):
                # A trainer's table may repeat a row, to show it more often.
                if self._split_of.setdefault(row.id, split) != split:
                    raise row.row.error(f'"{excerpt(row.id)}" is among the {self._split_of[row.id]} rows too')
                rows.setdefault(row.id, row)
        return rows

    def _kept(self, entries: Sequence[Entry]) -> list[Entry]:
        """Rows that were never on offer stay: those with no label, and the training rows of an export for lm-eval."""
        kept, offered = [], set(map(id, self._stored.offered))
        for entry in entries:
            if split := self._split_of.get(entry.name):
                # The rows of a table that names no split are exported for training, and are evaluated whole.
                is_moved = split != (entry.split or "train")
                kept.append(replace(entry, split=split) if is_moved else entry)
            elif id(entry.row) not in offered:
                kept.append(entry)
        return kept

    def require_same_reading(
        self, reading: Reading, task: str | None, other_columns: Collection[str], *, has_train: bool
    ) -> None:
        """The options that say how to read a table can still be meant for `--train`, or for `other_columns`."""
        if task not in (None, self.data.task.name):
            raise self._fixes("--label-columns" if reading.label_columns else "--task")
        if not has_train and reading.label_columns:
            raise self._fixes("--label-columns")
        if not has_train and any(column_name(theirs) not in other_columns for theirs in reading.columns.values()):
            raise self._fixes("--column")

    def set_up(self, data: Source, given: TaskOptions, rows: TaskRows) -> AnyTask:
        """Return the export's task. An option may repeat what the export was made with, and may not change it."""
        about = self._stored.about
        files = {option: self._files_of(option, given) for option in GRADING_FILES}
        options = replace(given, aspect=about.aspect, context=about.context, **files)
        own = set(map(id, self._all_rows))
        everything = [*self._all_rows, *(row for row in rows.all if id(row) not in own)]
        rows = replace(rows, all=everything, grader_training=self._stored.training)
        changed = {"rotate": given.rotate, "protocol": given.protocol != "default"}
        changed["aspect"] = given.aspect not in (None, about.aspect)
        if given.fields is not None and list(given.fields) != about.context:
            asked = data.set_up(replace(options, context=given.context), rows)
            changed["context"] = list(prompts_of(asked).context) != about.context
        for option, is_changed in changed.items():
            if is_changed:
                raise self._fixes(f"--{option}")
        return data.set_up(options, rows)

    def _files_of(self, option: str, given: TaskOptions) -> Any:
        stored, named = self._stored.files[option], option_files(given, option)
        if None in stored:
            if not named:
                raise InputError(f"{self.path}: its --{option} was read from a pipe, so it has no copy; give it again")
            return getattr(given, option)
        copies = list(filter(None, stored))
        if named and list(map(file_digest, named)) != list(map(file_digest, copies)):
            raise self._fixes(f"--{option}")
        return copies if option == "entities" else next(iter(copies), None)

    def _fixes(self, flag: str) -> InputError:
        return InputError(
            f"{self.path}: is an export, whose rows, prompts and grader {flag} would change; leave it out, "
            "or give the table that the export was made from"
        )

    def require_exported(self, task: AnyTask, examples: Iterable[AnyExample]) -> None:
        """Refuse examples that the tables lack, or give another answer to."""
        for example in examples:
            if not (exported := self._exported.get(example.id)):
                splits = " and ".join(self._tables)
                raise InputError(f"{self.path}: has prompts only for its {splits} rows; choose those with --split")
            if exported.reference != task.truth(example):
                raise exported.row.error("its right answer is not the one that was exported; export the table again")

    def prompt(self, example_id: str) -> str:
        return self._exported[example_id].prompt

    def system(self, example_ids: Iterable[str]) -> str | None:
        """Return the system message of these examples."""
        first, *others = (self._exported[name] for name in example_ids)
        if other := next((each for each in others if each.system != first.system), None):
            raise other.row.error(f"its system message is not that of row {first.row.number}; a run has only one")
        return first.system or None
