"""Folders that one process writes at a time, and that are not removed while others read them."""

import os
import shutil
import sys
import weakref
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from protassay.core.errors import InputError
from protassay.formats.files import make_folder


@contextmanager
def held_folder(path: Path) -> Iterator[None]:
    make_folder(path)
    # The system releases this lock when its holder dies, so a killed process leaves nothing to clean up.
    lock = FileLock(path / ".lock", blocking=False)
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
