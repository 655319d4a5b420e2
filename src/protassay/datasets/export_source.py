"""`source.zip`: the rows that an export was made from, as they were read, and the files that decide its grades."""

import hashlib
import json
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from protassay.core.errors import InputError
from protassay.core.text import numbered_repeats
from protassay.datasets.entries import unique_ids
from protassay.datasets.sources import Source
from protassay.formats.files import replacing
from protassay.formats.remote import local_copy
from protassay.formats.rows import Entry, Row, Table
from protassay.tasks.registry import TASKS, prompts_of
from protassay.tasks.task import AnyTask, TaskOptions

SOURCE_FORMAT = 1
GRADING_FILES = ("ontology", "ia", "entities", "enzymes")
_ABOUT = "source.json"


class ExportContents(BaseModel, frozen=True):
    """The export's other files."""

    tables: dict[str, str | None]
    """For each split that was exported, its file; None if no row of it was kept."""
    grader_sha256: str


class ExportSettings(BaseModel, frozen=True):
    """What an export was made with, besides its task's options."""

    reward: str | None = None
    """If the user chose it."""
    kb: str | None = None
    max_identity: float | None = None
    template: dict[str, str] = {}
    """A template's name and the fields that it shows, as a run's manifest has them."""


class _StoredTable(BaseModel, frozen=True):
    path: str
    columns: list[str]
    headers: dict[str, str]
    taken_from: dict[str, list[str]]
    is_fasta: bool


class _StoredSource(BaseModel, frozen=True):
    form: str
    """The class of the task, among its layouts."""
    tables: list[_StoredTable]


class About(BaseModel, frozen=True):
    format: int
    task: str
    aspect: str | None
    context: list[str]
    files: dict[str, list[str | None]]
    """For each option that names files, the members that hold them; None for a pipe, which could not be copied."""
    contents: ExportContents
    settings: ExportSettings
    sources: list[_StoredSource]
    """DATA, then any `--train`. Each has a member with a line for every row."""


@dataclass(frozen=True)
class ExportSource:
    about: About
    sources: list[Source]
    training: list[Row]
    """Those that the grader learnt from."""
    offered: list[Row]
    """Those that the export's tables would hold if none had been filtered out."""
    files: dict[str, list[Path | None]]


def write_source(
    path: Path,
    task: AnyTask,
    sources: Sequence[Source],
    offered: Mapping[int, str],
    contents: ExportContents,
    settings: ExportSettings,
) -> None:
    """`offered` has the exported id of each row that the tables would hold unfiltered, by the `id` of the row."""
    with (
        replacing(path) as temporary,
        zipfile.ZipFile(temporary, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        files = {
            option: [(f"{option}/{at}/{file.name}", file) for at, file in enumerate(option_files(task.options, option))]
            for option in GRADING_FILES
        }
        about = About(
            format=SOURCE_FORMAT,
            task=task.name,
            aspect=task.options.aspect,
            context=list(prompts_of(task).context),
            files={option: [name if file.is_file() else None for name, file in each] for option, each in files.items()},
            contents=contents,
            settings=settings,
            sources=[_described(source) for source in sources],
        )
        _add(archive, _ABOUT, [json.dumps(about.model_dump()).encode()])
        for name, file in (member for members in files.values() for member in members):
            if file.is_file():
                _add(archive, name, [file.read_bytes()])
        training = set(map(id, task.rows.training))
        for number, source in enumerate(sources):
            _add(archive, _rows_member(number), _lines(source, offered, training))


def _lines(source: Source, offered: Mapping[int, str], training: Set[int]) -> Iterator[bytes]:
    table_of = {id(row): at for at, table in enumerate(source.tables) for row in table.rows}
    for entry, name in zip(source.entries, _names(source.entries, offered), strict=True):
        key = id(entry.row)
        line = {"table": table_of[key], "name": name, "trains": key in training, "offered": key in offered}
        yield json.dumps(line | _as_stored(entry), default=str).encode() + b"\n"


def grader_digest(text: str) -> str:
    """The same however the JSON is laid out."""
    return hashlib.sha256(json.dumps(json.loads(text), sort_keys=True).encode()).hexdigest()


def _names(entries: Sequence[Entry], offered: Mapping[int, str]) -> list[str]:
    """No other row may have the name of one that is on offer."""
    others = [entry for entry in entries if id(entry.row) not in offered]
    names = numbered_repeats([*offered.values(), *unique_ids(others)])[len(offered) :]
    by_row = {**offered, **{id(entry.row): name for entry, name in zip(others, names, strict=True)}}
    return [by_row[id(entry.row)] for entry in entries]


def option_files(options: TaskOptions, option: str) -> list[Path]:
    given = getattr(options, option)
    return [local_copy(each) for each in (given if isinstance(given, list | tuple) else [given]) if each]


def _add(archive: zipfile.ZipFile, name: str, chunks: Iterable[bytes]) -> None:
    """A member that is written so has no date, and the same export then gives the same bytes."""
    with archive.open(name, "w", force_zip64=True) as member:
        member.writelines(chunks)


def _rows_member(number: int) -> str:
    return f"rows-{number}.jsonl"


def _described(source: Source) -> _StoredSource:
    tables = [
        _StoredTable(
            path=table.path.as_posix(),
            columns=table.columns,
            headers=dict(table.headers),
            taken_from=table.taken_from,
            is_fasta=table.is_fasta,
        )
        for table in source.tables
    ]
    return _StoredSource(form=source.task.__name__, tables=tables)


def _as_stored(entry: Entry) -> dict[str, Any]:
    row = entry.row
    added = {name: cell for name, cell in row.cells.items() if name not in row.as_read or cell is not row.as_read[name]}
    place = {"row": row.number, "id": entry.id, "split": entry.split, "subtask": entry.subtask}
    return place | {"cells": row.as_read, "added": added}


def read_source_file(path: Path, scratch: Path) -> ExportSource:
    """The files of options are unpacked into `scratch`, which must outlive the task."""
    try:
        with zipfile.ZipFile(path) as archive:
            stored = json.loads(archive.read(_ABOUT))
            if stored["format"] > SOURCE_FORMAT:
                raise InputError(
                    f"{path}: has format {stored['format']}, and this protassay reads {SOURCE_FORMAT}; upgrade it"
                )
            about, marked = About.model_validate(stored), {"trains": list[Row](), "offered": list[Row]()}
            sources = [_read_rows(archive, about, number, marked) for number in range(len(about.sources))]
            files = {
                option: [Path(archive.extract(member, scratch)) if member else None for member in members]
                for option, members in about.files.items()
            }
    except InputError:
        raise
    except (OSError, ValueError, LookupError, TypeError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error):
        raise InputError(f"{path}: is damaged, or not from `protassay export`; copy or export it again") from None
    return ExportSource(about, sources, marked["trains"], marked["offered"], files)


def _read_rows(archive: zipfile.ZipFile, about: About, number: int, marked: Mapping[str, list[Row]]) -> Source:
    """Each row is also added to those lists of `marked` that its line has a mark for."""
    stored, parts = about.sources[number], TASKS[about.task]
    form = {each.__name__: each for each in (*parts.forms, *parts.training_forms)}[stored.form]
    tables = [
        Table(Path(each.path), each.columns, [], each.headers, is_fasta=each.is_fasta, taken_from=each.taken_from)
        for each in stored.tables
    ]
    entries = []
    with archive.open(_rows_member(number)) as lines:
        for line in map(json.loads, lines):
            table = tables[line["table"]]
            table.rows.append(row := Row(table.path, line["row"], line["cells"]))
            for column, cell in line["added"].items():
                row.put(column, cell)
            entries.append(Entry(row, line["id"], line["split"], line["subtask"], name=line["name"]))
            for mark, rows in marked.items():
                if line[mark]:
                    rows.append(row)
    return Source(form, tables, entries, [])
