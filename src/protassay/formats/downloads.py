"""Downloading a file: with progress, going on where it broke off, and with a record of what came."""

import gzip
import zlib
from contextlib import suppress
from datetime import UTC, datetime
from http import HTTPStatus
from http.client import HTTPException, HTTPResponse
from pathlib import Path
from typing import BinaryIO
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from filelock import FileLock
from pydantic import BaseModel

from protassay.core.errors import InputError
from protassay.core.progress import begin_stage
from protassay.core.version import __version__
from protassay.formats.cache import cache_folder
from protassay.formats.files import file_digest, make_folder
from protassay.formats.outputs import Outputs
from protassay.formats.stored import read_stored, write_stored

DOWNLOAD_FORMAT = 1
_CHUNK = 1 << 18
_SILENT_SECONDS = 60
_BROKEN_STREAM = b"Error encountered when streaming data"
_END_BYTES = 1000


class NotOnServerError(InputError):
    """The server has no file at that address."""


class Download(BaseModel, frozen=True):
    """Where a file came from, as `FILE.source.json` records it."""

    format: int = DOWNLOAD_FORMAT
    url: str
    version: str | None = None
    """The server's ETag or date for the content."""
    sha256: str = ""
    bytes: int = 0
    retrieved: str = ""


def record_path(path: Path) -> Path:
    return path.with_name(f"{path.name}.source.json")


def recorded(path: Path) -> Download | None:
    """Return a downloaded file's record, unless the file has changed since."""
    record = _read_record(path)
    return record if record and path.is_file() and record.sha256 == file_digest(path) else None


def refuse_foreign(path: Path) -> None:
    # Whatever is in the cache is ours, and a damaged file there is simply fetched again.
    if not path.resolve().is_relative_to(cache_folder().resolve()):
        Outputs("data fetch", [path, record_path(path)])


def download(url: str, path: Path, *, may_change: bool = False) -> Download:
    """Put a URL's content at `path`, unless it is there already. With `may_change`, ask the server whether it is."""
    make_folder(path.parent)
    part = path.with_name(f".{path.name}.part")
    # The workers of one training job all ask for the same ontology at once.
    with FileLock(path.with_name(f".{path.name}.lock")):
        refuse_foreign(path)
        record = recorded(path)
        kept = record if record and record.url == url else None
        if kept and not may_change:
            return kept
        begun = _transfer(url, part, url.rstrip("/").rpartition("/")[2], kept)
        if begun is kept:
            return begun
        if fault := _sign_of_a_break(part):
            part.unlink()
            record_path(part).unlink()
            raise InputError(f"{url}: the download is incomplete, as {fault}; run the command again")
        now = datetime.now(UTC).isoformat(timespec="seconds")
        done = begun.model_copy(update={"sha256": file_digest(part), "bytes": part.stat().st_size, "retrieved": now})
        write_stored(record_path(path), done)
        part.replace(path)
        record_path(part).unlink()
        return done


def _sign_of_a_break(path: Path) -> str | None:
    """A server that streams its answer has said "200 OK" before it fails, and gives no length to check."""
    with path.open("rb") as file:
        is_gzip = file.read(2) == b"\x1f\x8b"
        file.seek(max(path.stat().st_size - _END_BYTES, 0))
        end = file.read()
    if is_gzip and _BROKEN_STREAM not in end:
        try:
            with gzip.open(path) as unpacked:
                while chunk := unpacked.read(_CHUNK):
                    end = end[-_END_BYTES:] + chunk[-_END_BYTES:]
        except (OSError, EOFError, zlib.error):
            return "its gzip stream is cut short or damaged"
    return f'the server ended it with "{_BROKEN_STREAM.decode()}"' if _BROKEN_STREAM in end else None


def _read_record(path: Path) -> Download | None:
    with suppress(InputError):
        return read_stored(record_path(path), Download, DOWNLOAD_FORMAT, "a download")
    return None


def _transfer(url: str, part: Path, name: str, kept: Download | None) -> Download:
    """Fill `part`, and try again for as long as each try gets further."""
    furthest = 0
    while True:
        try:
            return _append(url, part, name, kept)
        except (OSError, HTTPException, ValueError) as error:
            size = part.stat().st_size if part.exists() else 0
            if isinstance(error, HTTPError) and error.code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE and size:
                part.unlink()
            elif size <= furthest:
                advice = "; run the command again to go on from there" if size else ""
                got = f" after {size:,} bytes" if size else ""
                is_absent = isinstance(error, HTTPError) and error.code == HTTPStatus.NOT_FOUND
                is_absent |= isinstance(getattr(error, "reason", None), FileNotFoundError)
                kind = NotOnServerError if is_absent else InputError
                raise kind(f"{url}: cannot be downloaded{got}: {error}{advice}") from None
            furthest = max(furthest, size)


def _append(url: str, part: Path, name: str, kept: Download | None) -> Download:
    headers, begun = {"User-Agent": f"protassay/{__version__}"}, _read_record(part)
    # Without a version to hold the server to, two releases could be joined into one file.
    if begun and begun.url == url and begun.version and part.exists():
        headers |= {"Range": f"bytes={part.stat().st_size}-", "If-Range": begun.version}
    with urlopen(Request(url, headers=headers), timeout=_SILENT_SECONDS) as response:
        found = Download(url=url, version=_version(response))
        if kept and found.version and found.version == kept.version:
            return kept
        if response.headers.get_content_type() == "text/html" and response.peek(1).lstrip().startswith(b"<"):
            raise ValueError("the server sent a web page, not the file")
        goes_on = response.status == HTTPStatus.PARTIAL_CONTENT
        if goes_on and "Range" not in headers:
            raise ValueError("the server sent only a part of the file")
        if goes_on and not (found == begun and _first_byte(response) == str(part.stat().st_size)):
            part.write_bytes(b"")
            record_path(part).unlink()
            return _append(url, part, name, kept)
        with part.open("ab" if goes_on else "wb") as file:
            write_stored(record_path(part), found)
            _copy(response, file, name)
    return found


def _copy(response: HTTPResponse, file: BinaryIO, name: str) -> None:
    length = getattr(response, "length", None)  # A mirror at file:// gives none.
    whole = None if length is None else file.tell() + length
    advance, shown = begin_stage(f"Downloading {name}, kB", whole and whole // 1000), 0
    while chunk := response.read1(_CHUNK):
        file.write(chunk)
        advance(file.tell() // 1000 - shown)
        shown = file.tell() // 1000
    if whole is not None and file.tell() < whole:
        raise ConnectionError("the connection was closed early")


def _version(response: HTTPResponse) -> str | None:
    tag = response.headers["ETag"]
    # A weak tag cannot vouch for a range.
    return tag if tag and not tag.startswith("W/") else response.headers["Last-Modified"]


def _first_byte(response: HTTPResponse) -> str:
    return response.headers.get("Content-Range", "").removeprefix("bytes ").partition("-")[0]
