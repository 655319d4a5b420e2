"""Data sets on the Hugging Face Hub."""

import re
from collections.abc import Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import partial
from http import HTTPStatus
from os import PathLike
from pathlib import Path
from urllib.parse import unquote

from protassay.core.errors import InputError, excerpt, listing
from protassay.core.progress import notices
from protassay.core.text import encodable
from protassay.formats.cache import cache_folder, content_digest
from protassay.formats.files import make_folder, read_lines, write_text
from protassay.formats.globs import is_glob
from protassay.formats.hub_card import CARD_NAME
from protassay.formats.rows import Table

_ADDRESS = re.compile(r"hf://datasets/([\w.-]+/[\w.-]+)(?:@(refs/(?:convert|pr)/[^/]+|[^/]+))?(?:/(.*))?")
_IN_CACHE = re.compile(r".*/datasets--([^/]+?)--([^/]+)/snapshots/([0-9a-f]{40})(/.*)?")
_SHORT_NAMES = {
    "bioreason-pro": "wanglab/bioreason-pro-rl-reasoning-data",
    "bioreason-pro-test": "wanglab/bioreason-pro-test-data",
    "prot-inst-ood": "TimeRune/Prot-Inst-OOD",
    "venusx-evo": "Hauser7733/VenusX_Frag_Evo_MF50_MCQ4",
}
_DATA_FILES = [f"*.{suffix}*" for suffix in ("parquet", "json", "ndjson", "csv", "tsv", "txt", "xlsx", "fa", "pep")]
_PATIENCE = 30


def located(source: str | PathLike[str]) -> Path:
    """Return a path as it is, and a data set's address or short name as its place in the Hub's cache."""
    if not isinstance(source, str) or "://" not in (source := _spelled_out(source)):
        return Path(source)
    if not (address := _ADDRESS.fullmatch(source)) or ".." in Path(unquote(address[3] or "")).parts:
        raise InputError(f"{source}: expected a file, a folder or hf://datasets/OWNER/NAME[@REVISION]")
    name, revision, inside = address[1], address[2], unquote(address[3] or "").strip("/")
    revision = revision and unquote(revision).replace("~parquet", "refs/convert/parquet")
    try:
        path = _download(name, revision, inside, _DATA_FILES)
        has_tables = path.is_file() or is_glob(path) or any(next(path.rglob(each), None) for each in _DATA_FILES)
        return path if has_tables else _download(name, revision, inside, ["*.zip"])
    except Exception as error:  # The HTTP library, and so its errors, differ between versions.
        raise InputError(f"{source}: cannot be downloaded: {_cause(error)}") from None


def _download(name: str, revision: str | None, inside: str, kinds: Sequence[str]) -> Path:
    """The client falls back on its cache without a word, whole or not, so it is held to the Hub's list of files."""
    from huggingface_hub import HfApi, errors, snapshot_download

    patterns = [CARD_NAME, *([inside, *(f"{inside}/{kind}" for kind in kinds)] if inside else kinds)]
    fetch = partial(snapshot_download, name, repo_type="dataset", revision=revision)
    failure: Exception | None = None
    try:
        listed = HfApi().dataset_info(name, revision=revision, timeout=_PATIENCE)
    except (errors.RepositoryNotFoundError, errors.RevisionNotFoundError):
        raise
    except Exception as error:
        failure = error
        try:
            # Without the card, which an earlier release did not download.
            folder = Path(fetch(allow_patterns=patterns[1:], local_files_only=True))
        except errors.LocalEntryNotFoundError as absent:
            # Newer clients keep a list of files too, and this is what they raise on it.
            state = "incomplete in" if type(absent).__name__ == "IncompleteSnapshotError" else "not in"
            raise ConnectionError(f"{_cause(error)}, and the data set is {state} its cache") from None
    else:
        # First, so that a download which breaks off is known to be incomplete.
        with suppress(InputError):
            make_folder(_list_path(listed.sha).parent)
            write_text(_list_path(listed.sha), "\n".join(each.rfilename for each in listed.siblings or ()))
        folder = Path(fetch(allow_patterns=patterns))
    if not _list_path(folder.name).exists():
        notices.warning("%s: using the cached copy, which has no list of files to be checked against.", name)
        return folder / inside
    wanted = (file for file in read_lines(_list_path(folder.name)) if any(fnmatchcase(file, each) for each in patterns))
    if missing := [file for file in wanted if not (folder / file).exists()]:
        reason = f"{_cause(failure)}, and " if failure else ""
        raise ConnectionError(f"{reason}the data set is incomplete in its cache (missing: {listing(missing, 3)})")
    return folder / inside


def _list_path(commit: str | None) -> Path:
    return cache_folder() / "downloads" / f"hub-{content_digest([commit])[:32]}.txt"


def _cause(error: BaseException) -> str:
    from huggingface_hub import errors

    # The client wraps a refusal as if the file were only missing from its cache.
    if isinstance(error, errors.LocalEntryNotFoundError) and error.__cause__:
        error = error.__cause__
    status = getattr(getattr(error, "response", None), "status_code", None)
    if isinstance(error, errors.GatedRepoError):
        return "it is gated; accept its terms on the Hub, and set HF_TOKEN"
    if isinstance(error, errors.RevisionNotFoundError):
        return "it has no such revision"
    if isinstance(error, errors.RepositoryNotFoundError):
        return "there is no such data set, or it is private and HF_TOKEN is not set"
    if status == HTTPStatus.TOO_MANY_REQUESTS:
        return "the Hub limits the rate of requests (HTTP 429; wait a few minutes, or set HF_TOKEN)"
    if status == HTTPStatus.FORBIDDEN:
        return "the Hub refused the token (HTTP 403; a fine-grained HF_TOKEN needs read access to gated repositories)"
    if isinstance(error, errors.OfflineModeIsEnabled):
        return "the Hub cannot be reached, as HF_HUB_OFFLINE is set"
    if type(error) is ConnectionError:
        return str(error)
    is_unreachable = re.search("Connect|Timeout|Proxy", type(error).__name__)
    return f"the Hub cannot be reached ({excerpt(str(error), 100)})" if is_unreachable else excerpt(str(error), 200)


def pinned(path: Path | Table) -> str:
    """Return a place in the Hub's cache as the address of that very commit, and any other path as it is."""
    found = _IN_CACHE.fullmatch(Path(str(path)).as_posix())
    return f"hf://datasets/{found[1]}/{found[2]}@{found[3]}{found[4] or ''}" if found else encodable(str(path))


def revision_of(path: Path | Table) -> str | None:
    found = _IN_CACHE.fullmatch(Path(str(path)).as_posix())
    return found[3] if found else None


def _spelled_out(source: str) -> str:
    """A file or folder of that name comes first.

    >>> _spelled_out("Prot-Inst-OOD@v2/dataset")
    'hf://datasets/TimeRune/Prot-Inst-OOD@v2/dataset'
    """
    for short, full in _SHORT_NAMES.items():
        named = re.match(rf"(?:{short}|{full}|{full.partition('/')[2]})(?=[@/]|$)", source, re.IGNORECASE)
        if named and not (Path(named[0]).exists() or Path(source).exists()):
            return f"hf://datasets/{full}{source[named.end() :]}"
    return source
