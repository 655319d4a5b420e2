"""`grading.zip`: all that grading a run's replies needs, so that a stranger can do it again without the data.

That is the examples' rows, the other rows' answers, which decide such things as a term's weight, and the files of
options such as `--ontology`. Training sequences stay out.
"""

import hashlib
import io
import json
import zipfile
import zlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import polars as pl
from pydantic import BaseModel

from protassay.core.errors import InputError
from protassay.core.example import Annotated, AnyExample, Example, Protein
from protassay.datasets.dataset import Dataset
from protassay.datasets.structures import STRUCTURE_COLUMN
from protassay.formats.files import write_bytes
from protassay.formats.remote import local_copy
from protassay.formats.rows import Row
from protassay.runs.storage.journal import Samples
from protassay.tasks.layout import SEQUENCE_ALIASES
from protassay.tasks.registry import TASKS, prompts_of
from protassay.tasks.task import AnyTask, TaskOptions, TaskRows

GRADING_FORMAT = 1
_ABOUT, _ROWS = "grading.json", "rows.json"


class _About(BaseModel, frozen=True):
    format: int
    form: str
    """The class of the task, among its layouts."""
    options: dict[str, Any]
    files: dict[str, list[str]]
    """For each option that names files, the members that hold them."""
    columns: list[str]
    paths: list[str]
    training: list[int]
    evaluated: list[int]
    grader_training: list[int] | None = None
    examples: list[tuple[str, str, int]]
    """The id, the subtask and the row of each example of the split, whatever the limit."""
    replies_sha256: dict[str, str]
    """By result."""


@dataclass(frozen=True)
class StoredGrading:
    task: AnyTask
    examples: list[AnyExample]
    replies_sha256: Mapping[str, str]


def write_grading(path: Path, dataset: Dataset, files: Collection[str], replies_sha256: Mapping[str, str]) -> None:
    """`files` are the options whose files decide a grade."""
    task, options = dataset.task, asdict(dataset.task.options)
    # As they came to be, so that a resumed run gives the same bytes.
    options |= {"context": list(prompts_of(task).context), "prompt_edition": None}
    number_of = {id(row): number for number, row in enumerate(task.rows.all)}
    paths = {each: number for number, each in enumerate(dict.fromkeys(row.path for row in task.rows.all))}
    members: dict[str, list[str]] = {}
    of_export = task.rows.grader_training
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name in files:
            given = options.pop(name)
            sources = [local_copy(each) for each in (given if isinstance(given, list | tuple) else [given]) if each]
            members[name] = [f"{name}/{number}/{source.name}" for number, source in enumerate(sources)]
            # A pipe cannot be read again, and its member is then missed.
            for member, source in zip(members[name], sources, strict=True):
                if source.is_file():
                    _add(archive, member, source.read_bytes())
        about = _About(
            format=GRADING_FORMAT,
            form=type(task).__name__,
            options=json.loads(json.dumps(options, default=str)),
            files=members,
            columns=sorted(task.rows.columns),
            paths=[each.as_posix().encode(errors="replace").decode() for each in paths],
            training=[number_of[id(row)] for row in task.rows.training],
            evaluated=[number_of[id(row)] for row in task.rows.evaluated],
            grader_training=None if of_export is None else [number_of[id(row)] for row in of_export],
            examples=[(each.id, each.subtask, number_of[id(dataset.rows_by_id[each.id])]) for each in dataset.examples],
            replies_sha256=dict(replies_sha256),
        )
        _add(archive, _ABOUT, json.dumps(about.model_dump()).encode())
        rows = [[paths[row.path], row.number, cells] for row, cells in _kept_cells(task)]
        _add(archive, _ROWS, json.dumps(rows, default=str).encode())
    write_bytes(path, content.getvalue())


def _kept_cells(task: AnyTask) -> Iterator[tuple[Row, dict[str, Any]]]:
    """A task reads the columns that its layout names, and those that it has added. The user's others stay out."""
    layout, evaluated = task.layout, set(map(id, task.rows.evaluated))
    read = {*layout.names, *layout.telling, *layout.also_read, *layout.extra_columns, *layout.partner_ids, "subtask"}
    read.update(prompts_of(task).context)
    about_the_protein = {*layout.sequences, *layout.partner_ids, *SEQUENCE_ALIASES, "id", STRUCTURE_COLUMN}
    about_the_protein.update(*(layout.aliases.get(name, ()) for name in (layout.sequence, "id")))
    for row in task.rows.all:
        left_out = () if id(row) in evaluated else about_the_protein
        kept = (name for name in row.cells if (name in read or name not in row.as_read) and name not in left_out)
        yield row, {name: row.cells[name] for name in kept}


def _add(archive: zipfile.ZipFile, name: str, content: bytes) -> None:
    # With no date, so that the same run gives the same bytes.
    archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, compresslevel=1)


def is_grading_file(path: Path) -> bool:
    with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        return {_ABOUT, _ROWS}.issubset(archive.namelist())
    return False


class DamagedGradingError(InputError):
    """Unlike a task that cannot be set up here, this is a fault of the folder."""


def read_grading(path: Path, task_name: str, scratch: Path) -> StoredGrading:
    """The files of options are unpacked into `scratch`, which must outlive the task."""
    try:
        with zipfile.ZipFile(path) as archive:
            about = _About.model_validate(_versioned(path, json.loads(archive.read(_ABOUT))))
            paths = list(map(Path, about.paths))
            rows = [Row(paths[at], number, dict(cells)) for at, number, cells in json.loads(archive.read(_ROWS))]
            options = TaskOptions(**about.options, **dict(_unpacked(archive, about.files, scratch)))
        form = {each.__name__: each for each in TASKS[task_name].forms}[about.form]
        training, evaluated = ([rows[at] for at in places] for places in (about.training, about.evaluated))
        of_export = None if about.grader_training is None else [rows[at] for at in about.grader_training]
        asked = [(name, subtask, rows[at]) for name, subtask, at in about.examples]
    except InputError:
        raise
    except (OSError, ValueError, LookupError, TypeError, EOFError, zipfile.BadZipFile, zlib.error):
        raise DamagedGradingError(f"{path.name} is missing or damaged") from None
    task = form(options, TaskRows(about.columns, rows, training, evaluated, of_export))
    return StoredGrading(task, [_example(task, *each) for each in asked], about.replies_sha256)


def _versioned(path: Path, about: Any) -> Any:
    if about["format"] > GRADING_FORMAT:
        raise InputError(f"{path}: has format {about['format']}, and this protassay reads {GRADING_FORMAT}; upgrade it")
    return about


def _unpacked(archive: zipfile.ZipFile, files: Mapping[str, Sequence[str]], scratch: Path) -> Iterator[tuple[str, Any]]:
    for name, members in files.items():
        if not set(members).issubset(archive.namelist()):
            raise InputError(f"--{name} was read from a pipe, so the folder has no copy of it")
        paths = [Path(archive.extract(member, scratch)) for member in members]
        if paths:
            yield name, paths if isinstance(getattr(TaskOptions(), name, None), tuple) else paths[0]


def _example(task: AnyTask, name: str, subtask: str, row: Row) -> AnyExample:
    layout = task.layout
    read = Annotated(
        Protein(name, layout.read_sequence(row)), subtask, task.read_answer(row), members=layout.read_members(row)
    )
    return Example.asking(
        read, task.read_question(row), {each: row.text(each, join=" ") for each in layout.extra_columns}
    )


def replies_digest(rows: pl.DataFrame, samples: Samples) -> str:
    """`rows` are one result's in `examples.parquet`, and `samples` its replies in `replies.jsonl`."""
    calls = ([call.id, call.reply] for answers in samples for variants in answers for call in variants)
    # The JSON of both lists, an item at a time: all of it at once can take gigabytes.
    digest = hashlib.sha256()
    for opening, items in ((b"[[", rows.select("id", "reply", "scored_reply").iter_rows()), (b"], [", calls)):
        digest.update(opening)
        for number, item in enumerate(items):
            digest.update((b", " if number else b"") + json.dumps(item).encode())
    digest.update(b"]]")
    return digest.hexdigest()
