"""The mark on each output, which says what command wrote it and what it then held.

It is an extended attribute, which adds no file to the user's folder. Where the file system has none, it is a hidden
file beside the output.
"""

import os
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, ValidationError

from protassay.core.errors import InputError
from protassay.formats.files import write_text

MARK_FORMAT = 1
_ATTRIBUTE = "user.protassay"


class Mark(BaseModel, frozen=True):
    format: int
    command: str
    sha256: list[str]
    """The file has one of these digests, unless it was changed."""


def read_mark(path: Path) -> Mark | None:
    if hasattr(os, "getxattr"):
        with suppress(OSError, ValidationError):
            return Mark.model_validate_json(os.getxattr(path, _ATTRIBUTE))
    return _read_beside(path)


def write_mark(finished: Path, path: Path, command: str, digest: str) -> None:
    """Mark a finished file that is about to become `path`."""
    mark = Mark(format=MARK_FORMAT, command=command, sha256=[digest])
    if hasattr(os, "setxattr"):
        with suppress(OSError):
            os.setxattr(finished, _ATTRIBUTE, mark.model_dump_json().encode())
            if not _read_beside(path):
                return
    if earlier := _read_beside(path):
        # A kill may come before the file is replaced, so the mark must fit the old one too.
        mark = mark.model_copy(update={"sha256": list(dict.fromkeys([*earlier.sha256[-2:], digest]))})
    elif _beside(path).exists():
        raise InputError(f"{_beside(path)} is not from protassay; move it, or choose another --out")
    write_text(_beside(path), mark.model_dump_json() + "\n")


def remove_marked(path: Path) -> None:
    path.unlink(missing_ok=True)
    if _read_beside(path):
        _beside(path).unlink()


def _beside(path: Path) -> Path:
    return path.with_name(f".{path.name}.protassay")


def _read_beside(path: Path) -> Mark | None:
    with suppress(OSError, ValidationError):
        return Mark.model_validate_json(_beside(path).read_bytes())
    return None
