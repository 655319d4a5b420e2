"""Telling whether a Python model is still the one that gave a saved reply.

A fingerprint is a digest of the model as it was before it was asked. What the model changes while it answers, such as
a counter or a log, is no change of model. In memory that is undone by remembering what each part was before. A file
that the model writes outlives the process, so the fingerprint names it, to be left out.
"""

import os
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from protassay.core.errors import InputError
from protassay.formats.cache import content_digest
from protassay.formats.files import file_digest
from protassay.models.object_state import ObjectState

_FORMAT = "python1"
_MAX_BYTES_READ = 10_000_000
_ABSENT = ""

_BEFORE_ASKING: dict[tuple[str, str], tuple[str, dict[str, str]]] = {}
"""For a part's name and its digest after some calls: its digest before them, and the files that the model had then."""
_WATCHED_NAMES: set[str] = set()


class ObjectFingerprint:
    is_exact = False

    def __init__(self, model: object, name: str) -> None:
        self._model, self._name = model, name
        self._lock = threading.RLock()
        self._state: ObjectState | None = None
        self._written: set[str] = set()
        self._has_answered = self._was_called = False

    def current(self) -> str:
        with self._lock:
            self._snapshot()
            return self._without(self._written)

    def matches(self, saved: str) -> bool:
        with self._lock:
            self._snapshot()
            written = set(saved.split("-")[2:])
            if is_same := saved == self._without(written):
                self._written |= written
            return is_same

    def doubt(self) -> str:
        if not (self._state and self._state.unreadable):
            return "its code, its state or a file that it names has changed"
        return (
            f"it holds a {min(self._state.unreadable)}, whose state cannot be read, so it may have changed; "
            "to resume such a model, give it a `fingerprint` attribute"
        )

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Wrap a call of the model, to learn what it changes by itself."""
        with self._lock:
            # Even in a run that saves nothing, or its counters would look like a change to an earlier run.
            if self._name in _WATCHED_NAMES:
                self._snapshot()
            before = _file_stats(self._state.paths) if self._state and not self._has_answered else None
        try:
            yield
            self._has_answered = True
        finally:
            with self._lock:
                self._was_called = True
                if self._state and before is not None:
                    after = _file_stats(self._state.paths)
                    self._written |= {_path_digest(file) for file, _ in before.items() ^ after.items()}

    def remember_own_changes(self) -> None:
        with self._lock:
            if not (self._state and self._was_called):
                return
            self._was_called, before = False, self._state.parts
            files = {file: content for file, content in self._files.items() if _path_digest(file) not in self._written}
            for name, digest in self._read_state().parts.items():
                if digest != before.get(name):
                    _BEFORE_ASKING[name, digest] = self._parts.get(name, _ABSENT), files

    def _read_state(self) -> ObjectState:
        stated = getattr(self._model, "fingerprint", None)
        if not isinstance(stated, str):
            return ObjectState(self._model)
        state = ObjectState([])
        state.parts = {"fingerprint": content_digest([stated])}
        return state

    def _snapshot(self) -> None:
        if self._state:
            return
        _WATCHED_NAMES.add(self._name)
        state = self._read_state()
        self._files = {file: _content(file, status) for file, status in _file_stats(state.paths).items()}
        parts = {name: self._before_asking(name, digest) for name, digest in state.parts.items()}
        self._parts = {name: digest for name, digest in parts.items() if digest != _ABSENT}
        # No saved fingerprint can then be equal.
        self._unknown = uuid4().hex if state.unreadable else ""
        self._state = state

    def _before_asking(self, name: str, digest: str) -> str:
        before, files = _BEFORE_ASKING.get((name, digest), (digest, {}))
        # Weights that a call loaded stand for their file only while that is unchanged.
        return before if files.items() <= self._files.items() else digest

    def _without(self, written: set[str]) -> str:
        files = sorted(item for item in self._files.items() if _path_digest(item[0]) not in written)
        digest = content_digest([sorted(self._parts.items()), files, self._unknown])
        return "-".join([_FORMAT, digest[:20], *sorted(written)])


def _file_stats(paths: Iterable[str]) -> dict[str, tuple[int, int]]:
    """Return the size and time of each file that these texts name, or that lies directly in a folder that they name."""
    found = {}
    for text in paths:
        with suppress(OSError, ValueError, RuntimeError):
            path = Path(text).expanduser()
            files = path.iterdir() if path.is_dir() else [path]
            for file in files:
                if file.is_file() and file.parts[:2] not in ((os.sep, "proc"), (os.sep, "dev")):
                    status = file.stat()
                    found[str(file)] = status.st_size, status.st_mtime_ns
    return found


def _content(file: str, status: tuple[int, int]) -> str:
    with suppress(InputError):
        if status[0] <= _MAX_BYTES_READ:
            return file_digest(Path(file))
    return repr(status)


def _path_digest(file: str) -> str:
    return content_digest([file])[:6]
