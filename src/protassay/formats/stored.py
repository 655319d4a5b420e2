"""What protassay stores: JSON documents with a format version, in folders that one process writes at a time."""

import json
import os
import shutil
import sys
import weakref
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from filelock import FileLock, Timeout
from pydantic import BaseModel

from protassay.core.errors import InputError
from protassay.formats.files import make_folder, write_text

_Stored = TypeVar("_Stored", bound=BaseModel)


def write_stored(path: Path, document: BaseModel) -> None:
    write_text(path, document.model_dump_json(indent=2) + "\n")


def read_stored(path: Path, model: type[_Stored], newest_format: int, what: str) -> _Stored:
    try:
        document = json.loads(path.read_bytes())
        if isinstance(document, dict) and isinstance(found := document.get("format"), int) and found > newest_format:
            raise InputError(f"{path}: has format {found}, and this protassay reads {newest_format}; upgrade it")
        return model.model_validate(document)
    except FileNotFoundError:
        raise InputError(f"{path}: no such file") from None
    except (OSError, ValueError, RecursionError):
        raise InputError(f"{path}: not the file of {what}") from None


@contextmanager
def held_folder(path: Path) -> Iterator[None]:
    make_folder(path)
    # Taking the lock empties its file.
    if (file := path / ".lock").is_file() and file.stat().st_size:
        raise InputError(f"{file} exists and is not from protassay; move it, or choose another --out")
    # The system releases this lock when its holder dies, so a killed process leaves nothing to clean up.
    lock = FileLock(file, blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(f"{path} is in use by another protassay process; wait, or choose another --out") from None
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from None
    try:
        yield
    finally:
        lock.release()


def keep_for(reader: object, folder: Path) -> None:
    """Keep a folder from `remove_unless_read` for as long as the reader lives. It need not be writable."""
    with suppress(OSError):
        weakref.finalize(reader, os.close, descriptor := os.open(folder, os.O_RDONLY))
        _lock(descriptor, to_read=True)


def remove_unless_read(folder: Path) -> None:
    with suppress(OSError), ExitStack() as stack:
        stack.callback(os.close, descriptor := os.open(folder, os.O_RDONLY))
        _lock(descriptor, to_read=False)
        shutil.rmtree(folder, ignore_errors=True)


def _lock(descriptor: int, *, to_read: bool) -> None:
    # filelock has no shared lock that works in a read-only folder.
    if sys.platform != "win32":
        import fcntl

        try:
            fcntl.flock(descriptor, fcntl.LOCK_SH if to_read else fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise
        except OSError:
            return  # Some network file systems cannot lock a folder.


def manifest_path(table: Path) -> Path:
    return table.with_name(f"{table.name}.manifest.json")


def files_beside(table: Path) -> tuple[Path, Path]:
    """Return the paths of a table's manifest and card."""
    return manifest_path(table), table.with_name(f"{table.name}.card.md")
