"""Files that a user may also name by a URL or a release."""

import hashlib
from os import PathLike
from pathlib import Path

from protassay.formats.cache import cache_folder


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
