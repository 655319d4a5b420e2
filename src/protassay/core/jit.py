"""Compilation of hot loops."""

import functools
import hashlib
import inspect
import pickle
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np

from protassay.core.progress import announce

_Function = TypeVar("_Function", bound=Callable[..., Any])
wide = cast(Callable[[Any], int], np.int64)
"""Widen an integer in compiled code, where a variable that changes its type costs a second compilation."""

_SOURCE_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(r"^ *(?:from|import) (protassay[\w.]*)(?: import (\([^)]*\)|.*))?", re.MULTILINE)
_CACHE_FAULTS = (OSError, EOFError, pickle.UnpicklingError)


def compiled(function: _Function) -> _Function:
    """Compile on first use, keep the machine code on disk, and release the GIL while it runs."""
    source = Path(inspect.getfile(function))
    # numba notices changes only in a function's own file, but the machine code also holds the constants and helpers
    # that it imports. Its cache files are named for the function, so the name carries a digest of all of those.
    function.__qualname__ += f"_{source_digest(source)}"
    try:
        dispatcher = numba.njit(nogil=True, cache=True)(function)
    except RuntimeError:
        # No folder is writable, as in a read-only container.
        return cast(_Function, numba.njit(nogil=True)(function))
    dispatcher.compile = functools.partial(_compile, dispatcher.compile, source, Path(dispatcher.stats.cache_path))
    return cast(_Function, dispatcher)


def inlined(function: _Function) -> _Function:
    """Compile a small function as part of each compiled function that calls it."""
    return cast(_Function, numba.njit(inline="always")(function))


@functools.cache
def source_digest(source: Path) -> str:
    """Return a digest of a module and of every module of protassay that it imports, directly or through others."""
    digest = hashlib.sha256()
    for path in sorted(imported_sources(source)):
        digest.update(_text(path).encode())
    return digest.hexdigest()[:16]


def imported_sources(source: Path) -> set[Path]:
    found, waiting = {source}, [source]
    while waiting:
        new = set(_direct_imports(_text(waiting.pop()))) - found
        found |= new
        waiting += new
    return found


@functools.cache
def _text(source: Path) -> str:
    return source.read_text(encoding="utf-8")


def _direct_imports(text: str) -> Iterator[Path]:
    for module, names in _IMPORT.findall(text):
        stem = _SOURCE_ROOT.joinpath(*module.split("."))
        if stem.is_dir():
            paths = [stem / f"{name}.py" for name in ("__init__", *re.findall(r"\w+", names))]
            yield from filter(Path.is_file, paths)
        else:
            yield stem.with_suffix(".py")


def _compile(compile_or_load: Callable[[Any], Any], source: Path, folder: Path, signature: Any) -> Any:
    """A cache that is full or damaged costs the time to compile, and a warning."""
    try:
        _drop_outdated(source, folder)
        return compile_or_load(signature)
    except _CACHE_FAULTS as fault:
        _warn(folder, str(fault))
        for path in folder.glob(f"{source.stem}.*.nb[ic]"):
            path.unlink(missing_ok=True)
    try:
        return compile_or_load(signature)
    except OSError:
        # It is compiled by now, though it could not be saved.
        return compile_or_load(signature)


@functools.cache
def _drop_outdated(source: Path, folder: Path) -> None:
    for path in folder.glob(f"{source.stem}.*.nb[ic]"):
        if source_digest(source) not in path.name:
            path.unlink(missing_ok=True)


@functools.cache
def _warn(folder: Path, fault: str) -> None:
    announce([f"cannot use the compiled code in {folder} ({fault}), so it is compiled again"])
