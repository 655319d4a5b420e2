"""The user's cache folder. Whatever is in it can be made again, so a cache that fails only costs time."""

import functools
import hashlib
import json
import os
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import TypeVar, cast

from platformdirs import user_cache_path

from protassay.core.errors import InputError
from protassay.formats.files import BUNDLED, make_folder, replacing

MAX_BYTES = 2_000_000_000
"""Of all entries together. Downloads and embeddings, which cost far more to get again, are no entries."""
_LIBRARIES = ("lightgbm", "numba", "numpy", "polars", "pyopal", "scipy", "tokenizers")
_Document = TypeVar("_Document")


def cache_folder() -> Path:
    return Path(os.environ.get("PROTASSAY_CACHE") or user_cache_path("protassay"))


@functools.cache
def code_version() -> str:
    """Return a digest of protassay's code and data, and of the versions of the libraries that shape its results."""
    digest, package = hashlib.sha256(repr([sys.version, *map(metadata.version, _LIBRARIES)]).encode()), BUNDLED.parent
    for path in sorted({*package.rglob("*.py"), *filter(Path.is_file, BUNDLED.iterdir())}):
        digest.update(path.read_bytes())
    return digest.hexdigest()


def content_digest(parts: Iterable[object]) -> str:
    """Return a digest of values that their `repr` shows whole and in one order, unlike an array or a set."""
    digest = hashlib.sha256()
    for part in parts:
        digest.update(f"{part!r}\n".encode(errors="backslashreplace"))
    return digest.hexdigest()


def read_entry(name: str) -> bytes | None:
    """Return what this same code kept under a name, "KIND/DIGEST OF ITS INPUTS", if it is still there and whole."""
    path = _entry_path(name)
    try:
        checksum, _, content = path.read_bytes().partition(b"\n")
    except OSError:
        return None
    with suppress(OSError):
        os.utime(path)
    return content if checksum == _checksum(path, content) else None


def write_entry(name: str, content: bytes) -> None:
    path = _entry_path(name)
    with suppress(InputError, OSError):
        make_folder(path.parent)
        with replacing(path) as temporary, temporary.open("wb") as file:
            file.writelines([_checksum(path, content), b"\n", content])
        _evict_least_recently_used()


def _entry_path(name: str) -> Path:
    return cache_folder() / name.partition("/")[0] / f"{content_digest([code_version(), name])[:32]}.entry"


def _checksum(path: Path, content: bytes) -> bytes:
    digest = hashlib.sha256(path.name.encode())
    digest.update(content)
    return digest.hexdigest().encode()


def _evict_least_recently_used() -> None:
    entries = {path: path.stat() for path in cache_folder().glob(f"*/{'[0-9a-f]' * 32}.entry")}
    total = 0
    for path in sorted(entries, key=lambda path: -entries[path].st_mtime_ns):
        total += entries[path].st_size
        if total > MAX_BYTES:
            path.unlink(missing_ok=True)


def cached(name: str, build: Callable[[], _Document]) -> _Document:
    """Return the JSON document that `build` gave before under this name, or else what it gives now."""
    if (content := read_entry(name)) is None:
        document = build()
        write_entry(name, json.dumps(document, separators=(",", ":")).encode())
        return document
    return cast("_Document", json.loads(content))
