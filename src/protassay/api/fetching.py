"""`data fetch`."""

from dataclasses import dataclass

from protassay.api.arguments import local, public
from protassay.core.text import AnyPath
from protassay.formats.releases import DATABASES, Release


@dataclass(frozen=True)
class Fetched:
    """A downloaded release. Each of `files` has its `path`, `url`, `sha256`, `bytes` and `retrieved`."""

    name: str
    release: str
    licence: str
    files: list[dict[str, str | int]]


@public
def data_fetch(name: str, *, out: AnyPath) -> Fetched:
    """Download NAME[@RELEASE], such as "go@2023-01-01", into the folder `out`: `protassay data fetch`."""
    release = Release.parse(name)
    files = [
        {"path": str(path), **record.model_dump(exclude={"format", "version"})}
        for path, record in release.fetch(local(out)).items()
    ]
    return Fetched(release.name, release.version or "current", DATABASES[release.name].licence, files)
