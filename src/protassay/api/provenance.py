"""What a run was given, for its manifest: every input with its digest, and the command."""

import hashlib
import json
import re
import shlex
from collections.abc import Collection, Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, get_args, get_origin

from protassay.api.declaring import Option, options_of
from protassay.api.options import USUAL_PROMPT, EvaluateOptions, GradeOptions, ScoreOptions
from protassay.core.text import encodable
from protassay.datasets.dataset import Dataset
from protassay.formats.files import file_digest
from protassay.formats.globs import fixed_part
from protassay.formats.hub import pinned
from protassay.formats.remote import local_copy
from protassay.formats.rows import Table
from protassay.models.request import read_request, stored_request
from protassay.runs.run import Run
from protassay.runs.storage.folder import Input, Manifest
from protassay.runs.storage.training_rows import training_digest

DATA, REPLIES = "data", "replies"
DECLARED = options_of(EvaluateOptions) | options_of(ScoreOptions)
_CHANGE_NO_RESULT = ("threads", "scheduler", "concurrency", "timeout", "retries", "batch_size", "fresh", "dry_run")
# These take a name on the Hub as well as a path.
_NAME_OR_PATH = ("MODEL", "ENCODER", "EMBEDDINGS", "TOKENIZER")
_LOGIN_OR_QUERY = re.compile(r"(?<=://)[^/?#]*@|[?#].*", re.DOTALL)


def names_files(name: str) -> bool:
    """Say whether an option takes a file or a folder, from its declaration."""
    return _takes_a_path(DECLARED[name][0]) or names_models(name)


def names_models(name: str) -> bool:
    return name in DECLARED and DECLARED[name][1].metavar in _NAME_OR_PATH


def _takes_a_path(kind: Any) -> bool:
    return (get_origin(kind) or kind) in (PathLike, Path) or any(map(_takes_a_path, get_args(kind)))


def grading_files() -> list[str]:
    """Return the options whose files decide a grade."""
    return [name for name, (kind, _) in options_of(GradeOptions).items() if _takes_a_path(kind)]


def with_provenance(
    manifest: Manifest, run: Run, options: Mapping[str, Any], models: Sequence[str], replies: Sequence[Path]
) -> Manifest:
    """`models` are the names that `--model` gave, and `replies` the files that `score` read."""
    dataset, (training, rows) = run.dataset, training_digest(run)
    # A table in memory may be a stream, which cannot be read again.
    read = {name: value for name in (DATA, "train", "sequences") if (value := getattr(dataset.options, name))}
    given = {name: value for name, value in ({**options} | read).items() if name != DATA and _is_given(name, value)}
    stored = {name: _stored(name, value) for name, value in given.items()}
    files = [(DATA, read[DATA]), *((REPLIES, path) for path in replies)]
    files += ((name, each) for name in given if names_files(name) for each in _items(given[name]))
    inputs = [
        Input(option=name, name=_text(each), sha256=input_digest(each, files_read(dataset))) for name, each in files
    ]
    words = ["protassay", manifest.command, *(each.name for each in inputs if each.option in (DATA, REPLIES))]
    words += ["--out", "RUN", *(word for model in models for word in ("--model", model))]
    for name, value in stored.items():
        words += _flags(name, DECLARED[name][1], value)
    given_as = {"command_line": shlex.join(words), "options": stored, "inputs": inputs}
    return manifest.model_copy(update={"training_sha256": training, "training_rows": rows, **given_as})


def files_read(dataset: Dataset) -> list[Path]:
    return [path for source in dataset.sources for path in source.paths]


def input_digest(given: object, read: Collection[Path]) -> str | None:
    """Return None for what cannot be read again: a pipe, an object, or a name on the Hub.

    Of a folder of tables, only the files that were `read` count.
    """
    if isinstance(given, Table):
        digest = hashlib.sha256()
        for row in given.rows:
            digest.update(json.dumps(row.as_read, default=str, sort_keys=True).encode())
        return digest.hexdigest()
    if not isinstance(given, str | PathLike):
        return None
    if (path := local_copy(given)).is_file():
        return file_digest(path)
    if not (folder := fixed_part(path)).is_dir():
        return None
    files = [each for each in read if each.is_relative_to(folder) and each.is_file()] or _files_in(folder)
    digests = {each.relative_to(folder).as_posix(): file_digest(each) for each in files}
    return hashlib.sha256(json.dumps(digests, sort_keys=True).encode()).hexdigest()


def _files_in(folder: Path) -> Iterator[Path]:
    for path in folder.rglob("*"):
        if path.is_file() and not any(part.startswith(".") for part in path.relative_to(folder).parts):
            yield path


def _is_given(name: str, value: Any) -> bool:
    if name in _CHANGE_NO_RESULT or value is None or value is USUAL_PROMPT:
        return False
    if isinstance(value, int | float):
        return bool(value != DECLARED[name][1].default)
    if isinstance(value, str):
        return value != "" and (name == "prompts" or value != DECLARED[name][1].default)
    return not isinstance(value, list | tuple | Mapping) or bool(value)


def _items(value: Any) -> list[Any]:
    """Vectors in memory are one input, however they are held."""
    items = (
        list(value.values()) if isinstance(value, Mapping) else value if isinstance(value, list | tuple) else [value]
    )
    return [each for each in items if isinstance(each, str | PathLike | Table)] or [value]


def _stored(name: str, value: Any) -> Any:
    """Return an option as JSON holds it, with no secret."""
    if name == "request":
        return stored_request(read_request(value))
    if names_files(name):
        texts = list(map(_text, _items(value)))
        return texts if DECLARED[name][1].repeatable else texts[0]
    if isinstance(value, str):
        return _LOGIN_OR_QUERY.sub("", value) if DECLARED[name][1].metavar == "URL" else encodable(value)
    if isinstance(value, Mapping):
        return {encodable(key): encodable(each) for key, each in value.items()}
    if isinstance(value, bool | int | float) or hasattr(value, "item"):
        return value.item() if hasattr(value, "item") and getattr(value, "ndim", 0) == 0 else value
    return _text(value) if hasattr(value, "complete") else list(map(encodable, value))


def _text(value: object) -> str:
    if isinstance(value, str) and value.startswith(("http://", "https://")):
        return _LOGIN_OR_QUERY.sub("", value)
    if isinstance(value, Path | Table):
        return pinned(value)
    return encodable(str(value)) if isinstance(value, str | PathLike) else f"<{type(value).__name__}>"


def flag_of(name: str) -> str:
    """The data and the replies have none."""
    return DECLARED[name][1].flag or f"--{name.replace('_', '-')}" if name in DECLARED else name


def _flags(name: str, option: Option, value: Any) -> list[str]:
    flag = flag_of(name)
    if not option.metavar:
        return [flag if value else f"--no-{name}"]
    if isinstance(value, dict):
        value = [f"{key}={each}" for key, each in value.items()]
    if not isinstance(value, list):
        return [flag, str(value)]
    return [word for each in value for word in (flag, each)] if option.repeatable else [flag, ",".join(value)]
