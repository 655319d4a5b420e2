"""The one rule for writing: a command replaces only its own earlier output, unchanged, and never what it reads."""

import os
import tempfile
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from types import TracebackType

from protassay.core.errors import InputError
from protassay.formats.files import file_digest, held_back, make_folder
from protassay.formats.marks import read_mark, remove_marked, write_mark
from protassay.formats.signatures import recorded_digests, signature_of

_ADVICE = "move or delete it, or choose another --out"


class Outputs:
    """The files that one command may write. Making this refuses any that it must not, so make it before slow work.

    Inside `with`, whatever is written to these paths is held back. It is put in place at the end, all together, and
    only if nothing failed. An earlier output that was not written again is then removed, since it is out of date.
    """

    def __init__(
        self,
        command: str,
        paths: Iterable[Path],
        inputs: Iterable[object] = (),
        *,
        journals: Iterable[Path] = (),
        known: Collection[Path] = (),
    ) -> None:
        """`inputs` may hold the command's options as they are: whatever names a file counts.

        `journals` are read back and added to as the work goes, so they are neither held back nor marked, and the
        user may edit them. `known` are files that the caller can show to be the command's own, even with no mark.
        """
        self._command, self._known, self._journals = command, known, list(journals)
        self._finished: dict[Path, Path | None] = dict.fromkeys(paths)
        self._paths = [*self._journals, *self._finished]
        self._only_if_equal: set[Path] = set()
        refuse_inputs(self._paths, inputs)
        for path in self._paths:
            self._require_own(path)
        self._states = {path: _state(path) for path in self._finished}
        for path in {_target(path).parent: path for path in self._paths}.values():
            _require_writable(path)

    def _require_own(self, path: Path) -> None:
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is not a plain file; choose another --out")
        # An empty file, such as a script's temporary one, has nothing to lose.
        if not path.exists() or not path.stat().st_size:
            return
        mark = None if path in self._journals else read_mark(_target(path))
        if mark and mark.command != self._command:
            raise InputError(f"{path} is the output of `protassay {mark.command}`; {_ADVICE}")
        if digests := mark.sha256 if mark else recorded_digests(path, self._command):
            if file_digest(path) not in digests:
                raise InputError(f"{path} has changed since protassay wrote it; {_ADVICE}")
        elif path not in self._known:
            self._require_own_content(path)

    def _require_own_content(self, path: Path) -> None:
        if not signature_of(path, self._command):
            raise self._foreign(path)
        if path in self._journals:
            return
        present = [other for other in self._paths if other.is_file()]
        marked = [other.stat().st_mtime_ns for other in present if read_mark(_target(other))]
        # Most editors save a new file, which has no mark.
        if marked and path.stat().st_mtime_ns >= max(marked):
            raise InputError(f"{path} has changed since protassay wrote it; {_ADVICE}")
        signatures = (signature_of(other, self._command) for other in present)
        is_among_ours = len(self._paths) > 1 and (marked or any(each and each.is_unique for each in signatures))
        if not is_among_ours:
            # It may be edited, or another program's in the same layout.
            self._only_if_equal.add(path)

    def _foreign(self, path: Path) -> InputError:
        return InputError(f"{path} exists and belongs to no protassay {self._command}; {_ADVICE}")

    def __enter__(self) -> None:
        self._token = held_back.set(self._finished)

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        held_back.reset(self._token)
        try:
            if error is None:
                self._put_in_place()
        finally:
            for finished in filter(None, self._finished.values()):
                finished.unlink(missing_ok=True)

    def _put_in_place(self) -> None:
        for path, state in self._states.items():
            # The work may have taken hours.
            if _state(path) != state:
                self._require_own(path)
        written = {path: finished for path, finished in self._finished.items() if finished}
        digests = {path: file_digest(finished) for path, finished in written.items()}
        for path in sorted(self._only_if_equal & written.keys()):
            if file_digest(path) != digests[path]:
                raise self._foreign(path)
        try:
            for path, finished in written.items():
                write_mark(finished, _target(path), self._command, digests[path])
            for path, finished in written.items():
                finished.replace(_target(path))
            for path in self._finished.keys() - written.keys() - self._only_if_equal:
                if path.is_file() and path.stat().st_size:
                    remove_marked(_target(path))
        except OSError as failure:
            raise InputError(f"{path}: cannot be written: {failure.strerror}") from None


def refuse_inputs(paths: Iterable[Path], inputs: Iterable[object]) -> None:
    read = set(_files_among(inputs))
    for path in paths:
        if _file_id(path) in read:
            raise InputError(f"{path} is also an input; choose another --out")


def _target(path: Path) -> Path:
    """A link is the user's own, so it stays, and the file that it points to is written."""
    return Path(os.path.realpath(path)) if path.is_symlink() else path


def _files_among(values: Iterable[object]) -> Iterator[tuple[int, int]]:
    for value in values:
        if isinstance(value, str | os.PathLike):
            if found := _file_id(value):
                yield found
        elif isinstance(value, list | tuple):
            yield from _files_among(value)
        elif isinstance(value, Mapping):
            yield from _files_among(value.values())


def _file_id(path: str | os.PathLike[str]) -> tuple[int, int] | None:
    """Every name of one file gives the same, through links of either kind."""
    with suppress(OSError, ValueError):
        return (status := Path(path).stat()).st_dev, status.st_ino
    return None


def _state(path: Path) -> tuple[int, int, int] | None:
    with suppress(OSError):
        return (status := path.stat()).st_ino, status.st_size, status.st_mtime_ns
    return None


def _require_writable(path: Path) -> None:
    make_folder(folder := _target(path).parent)
    try:
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from None
