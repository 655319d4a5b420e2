"""Files in and out: compression, encodings and atomic writes."""

import hashlib
import os
import platform
import re
import shutil
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import partial
from pathlib import Path

from xopen import xopen

from protassay.core.errors import InputError
from protassay.core.limits import MAX_EXPANSION, MAX_LINE_BYTES, MAX_RESIDUES
from protassay.core.parallel import is_running, usable_memory
from protassay.core.progress import notices

BUNDLED = Path(__file__).parent.parent / "data"
COMPRESSED_SUFFIXES = (".gz", ".zst", ".xz", ".bz2")
_HAS_NO_LINES = re.compile(rb"PAR1|PK\x03\x04|(?:\xef\xbb\xbf)?\s*\[\s*[\[{]")
_CHUNK = 1 << 20
_BLOCK = 4 * _CHUNK

held_back: ContextVar[dict[Path, Path | None]] = ContextVar("held_back")
"""A command's outputs, each with its finished file if it has one. `Outputs` puts them all in place together."""


def uncompressed_name(path: Path) -> Path:
    """Return the path without its compression suffix.

    >>> uncompressed_name(Path("train.csv.gz")).name
    'train.csv'
    """
    return path.with_suffix("") if path.suffix.lower() in COMPRESSED_SUFFIXES else path


def read_bytes(path: Path) -> bytes:
    """Return a file's content, decompressed."""
    return b"".join(read_chunks(path))


def read_chunks(path: Path) -> Iterator[bytes]:
    with _reading(path):
        yield from _checked_chunks(path)


def file_digest(path: Path) -> str:
    """Of an output that is finished but not yet in place, this is the digest that it will have."""
    with _reading(path), (held_back.get({}).get(path) or path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except FileNotFoundError:
        raise InputError(f"{path}: no such file or folder") from None
    except MemoryError:
        raise InputError(f"{path}: too large for the memory that is left") from None
    except Exception as error:  # Every compression library has error classes of its own.
        raise InputError(f"{path}: cannot be read: {getattr(error, 'strerror', None) or error}") from None


def _checked_chunks(path: Path) -> Iterator[bytes]:
    total = open_line = lines = 0
    has_lines = True
    with path.open("rb") as file, xopen(file, "rb", threads=0) as stream:
        while chunk := stream.read(_CHUNK):
            has_lines = has_lines and bool(total or not _HAS_NO_LINES.match(chunk))
            end = b"\n" if b"\n" in chunk else b"\r"
            first_break = chunk.find(end)
            open_line += len(chunk) if first_break < 0 else first_break
            if open_line > MAX_LINE_BYTES and has_lines:
                raise InputError(f"{path}, line {lines + 1}: longer than the limit of {MAX_LINE_BYTES // 10**6} MB")
            if first_break >= 0:
                open_line = len(chunk) - chunk.rfind(end) - 1
                lines += chunk.count(end)
            total += len(chunk)
            # Against the bytes read so far, so that a bomb of any size is stopped early.
            if file.seekable():
                check_expansion(path, total, file.tell(), has_distinct_rows=partial(_has_distinct_rows, chunk))
            yield chunk


def _has_distinct_rows(chunk: bytes) -> bool:
    return len(chunk) < _CHUNK or len(set(chunk.replace(b"}", b"\n").split(b"\n"))) >= _CHUNK // MAX_RESIDUES


def check_expansion(
    path: Path,
    unpacked: int,
    packed: int,
    always_allowed: int = 2 * MAX_LINE_BYTES,
    *,
    has_distinct_rows: Callable[[], bool] = lambda: False,
) -> None:
    """Mutants of one protein pack as well as a bomb does, so rows that differ may fill a share of the memory."""
    if unpacked <= max(always_allowed, packed * MAX_EXPANSION):
        return
    if not has_distinct_rows():
        raise InputError(f"{path}: expands past the limit of {MAX_EXPANSION} times its size")
    if unpacked > usable_memory() // 4:
        raise InputError(
            f"{path}: expands past the limit of {MAX_EXPANSION} times its size and a quarter of the memory"
        )


def is_archive(path: Path) -> bool:
    return path.suffix.lower() == ".zip" and path.is_file()


def read_members(archive: Path, is_wanted: Callable[[Path], bool]) -> Iterator[tuple[Path, bytes]]:
    """Yield the wanted files in a zip file, each under a path as if it were a folder."""
    with zipfile.ZipFile(archive) as opened:
        members = {archive / each.filename.lstrip("/"): each for each in opened.infolist() if not each.is_dir()}
        wanted = sorted(path for path in members if is_wanted(path))
        check_expansion(archive, sum(members[path].file_size for path in wanted), archive.stat().st_size)
        for path in wanted:
            with _reading(path):
                yield path, opened.read(members[path])


def decode(data: bytes, path: Path, first_line: int = 1) -> str:
    """Return a file's text. Any encoding but Unicode's can only be guessed, so a notice shows how it was read."""
    import chardet

    # What Windows and Excel for the Mac save. Among the rarer encodings, a few Western accents would be misread.
    usual = chardet.EncodingEra.MODERN_WEB | chardet.EncodingEra.LEGACY_MAC
    encoding = chardet.detect(data, encoding_era=usual, max_bytes=len(data) or 1)["encoding"] or "utf-8"
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = first_line + data.count(b"\n", 0, error.start)
        raise InputError(f"{path}, line {line}: not a table or text in any usual encoding; save it as UTF-8") from None
    is_guessed = not (text.isascii() or encoding.lower().startswith("utf"))
    if is_guessed and (word := re.search(r"\w{0,20}[^\0-\x7f]\S{0,20}", text)):
        notices.warning(
            '%s is not UTF-8. Read as %s, it holds "%s"; if that is wrong, save it as UTF-8.', path, encoding, word[0]
        )
    return text


def read_text(path: Path) -> str:
    return _with_plain_line_ends(decode(read_bytes(path), path))


def read_lines(path: Path) -> list[str]:
    return read_text(path).split("\n")


def read_blocks(path: Path) -> Iterator[tuple[int, str]]:
    """Yield a text file a few megabytes of whole lines at a time, each with the number of its first line."""
    line, waiting = 1, b""
    chunks = read_chunks(path)
    for chunk in chunks:
        waiting += chunk
        # Only UTF-8 can be cut at a newline byte, or decoded apart from the rest.
        if len(waiting) >= _BLOCK and (end := waiting.rfind(b"\n") + 1):
            if not _is_utf8(waiting[:end]):
                waiting += b"".join(chunks)
                break
            text = _with_plain_line_ends(waiting[:end].decode("utf-8-sig"))
            yield line, text
            line, waiting = line + text.count("\n"), waiting[end:]
    if waiting:
        yield line, _with_plain_line_ends(decode(waiting, path, line))


def _is_utf8(data: bytes) -> bool:
    with suppress(UnicodeDecodeError):
        return b"\0" not in data[:4] and bool(data.isascii() or data.decode())
    return False


def numbered_lines(path: Path) -> Iterator[tuple[int, str]]:
    for first, text in read_blocks(path):
        yield from enumerate(text.removesuffix("\n").split("\n"), first)


def read_head(path: Path) -> str:
    """Return how a file begins, roughly, to tell its format by; nothing for a folder, a pipe or a binary table."""
    head = next(read_chunks(path), b"")[:50_000] if path.is_file() else b""
    if head.startswith((b"PAR1", b"PK\x03\x04")):
        return ""
    # Formats are told by their ASCII, which UTF-16 only pads with zeros.
    return _with_plain_line_ends(head.replace(b"\0", b"").decode("ascii", "ignore"))


def split_lines(text: str) -> list[str]:
    """Split at LF, CRLF and CR only; `str.splitlines` also splits at characters that JSON strings hold."""
    return _with_plain_line_ends(text).split("\n")


def _with_plain_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path that becomes `path` only once it is written whole."""
    outputs = held_back.get({})
    folder = path.resolve().parent if path in outputs and path.is_symlink() else path.parent
    temporary = folder / f"{partial_prefix(folder)}{path.name[-100:]}"
    try:
        yield temporary
        with temporary.open("rb+") as written:
            os.fsync(written.fileno())
        if path in outputs:
            outputs[path] = temporary
        else:
            temporary.replace(path)
    except OSError as error:
        # What is written may be computed on the way, and that work may fail on a file of its own.
        if error.filename and not Path(os.fsdecode(error.filename)).is_relative_to(folder):
            raise
        raise InputError(f"{path}: cannot be written: {error.strerror or error}") from None
    finally:
        if not outputs.get(path):
            with suppress(OSError):
                temporary.unlink()


def partial_prefix(folder: Path) -> str:
    """Return how this process's unfinished files begin, and remove those of a killed process on this machine."""
    host = hashlib.sha256(platform.node().encode()).hexdigest()[:6]
    with suppress(OSError):
        for left in folder.glob(".partial-*"):
            if (owner := re.match(rf"\.partial-(\d{{1,9}})(?:@{host})?-", left.name)) and not is_running(int(owner[1])):
                if left.is_dir():
                    shutil.rmtree(left)
                else:
                    left.unlink()
    return f".partial-{os.getpid()}@{host}-"


def write_bytes(path: Path, content: bytes) -> None:
    with replacing(path) as temporary:
        temporary.write_bytes(content)


def write_text(path: Path, text: str) -> None:
    write_chunks(path, [text])


def write_chunks(path: Path, chunks: Iterable[str]) -> None:
    """Write UTF-8 text as it comes, compressed if the name says so."""
    with replacing(path) as temporary, xopen(temporary, "wb", threads=0) as stream:
        for chunk in chunks:
            stream.write(chunk.encode(errors="replace"))


def make_folder(path: Path) -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{path}: cannot be used as a folder: {error.strerror}") from None
