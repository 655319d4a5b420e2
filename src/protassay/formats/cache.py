"""The user's cache folder. Whatever is in it can be made again, so a cache that fails only costs time."""

import hashlib
import json
import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from protassay.core.errors import InputError
from protassay.formats.files import file_digest, make_folder, write_bytes


def cache_folder() -> Path:
    return Path(os.environ.get("PROTASSAY_CACHE") or user_cache_path("protassay"))


def read_cached(name: str) -> Any:
    """Return the JSON document kept under this name, or None."""
    try:
        return json.loads((cache_folder() / name).read_bytes())
    except (OSError, ValueError):
        return None


def write_cached(name: str, document: object) -> None:
    path = cache_folder() / name
    with suppress(InputError, OSError):
        make_folder(path.parent)
        write_bytes(path, json.dumps(document, separators=(",", ":")).encode())


def cached_table(name: str, sources: Iterable[str | Path], build: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    """Return what `build` gave before. `sources` are the files, of data and of code, that decide it."""
    digests = "".join(file_digest(Path(source)) for source in sources)
    path = f"tables/{name}-{hashlib.sha256(digests.encode()).hexdigest()[:32]}.json"
    if isinstance(stored := read_cached(path), dict):
        return stored
    write_cached(path, table := build())
    return table


def local_copy(source: str | PathLike[str]) -> Path:
    """Return a path as it is, and a URL or a release such as `go@2023-01-01` as a file that is downloaded once."""
    if isinstance(source, str) and source.startswith(("http://", "https://")):
        from protassay.formats.downloads import download

        path = cache_folder() / "downloads" / hashlib.sha256(source.encode()).hexdigest()[:32]
        if not path.exists():
            download(source, path)
        return path
    if isinstance(source, str) and "@" in source:
        from protassay.formats.releases import Release, names_release

        if names_release(source):
            return next(iter(Release.parse(source).fetch(cache_folder() / "downloads")))
    return Path(source)
