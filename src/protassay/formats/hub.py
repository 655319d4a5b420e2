"""Data sets on the Hugging Face Hub."""

import re
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from urllib.parse import unquote

from protassay.core.errors import InputError, excerpt
from protassay.core.text import encodable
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


def located(source: str | PathLike[str]) -> Path:
    """Return a path as it is, and a data set's address or short name as its place in the Hub's cache."""
    if not isinstance(source, str) or "://" not in (source := _spelled_out(source)):
        return Path(source)
    if not (address := _ADDRESS.fullmatch(source)) or ".." in Path(unquote(address[3] or "")).parts:
        raise InputError(f"{source}: expected a file, a folder or hf://datasets/OWNER/NAME[@REVISION]")
    from huggingface_hub import errors, snapshot_download

    name, revision, inside = address[1], address[2], (address[3] or "").strip("/")
    revision = revision and unquote(revision).replace("~parquet", "refs/convert/parquet")
    inside = unquote(inside)

    def download(files: Sequence[str]) -> Path:
        patterns = [inside, *(f"{inside}/{pattern}" for pattern in files)] if inside else list(files)
        return Path(snapshot_download(name, repo_type="dataset", revision=revision, allow_patterns=patterns), inside)

    try:
        path = download(_DATA_FILES)
        has_tables = path.is_file() or any(next(path.rglob(pattern), None) for pattern in _DATA_FILES)
        return path if has_tables else download(["*.zip"])
    except errors.GatedRepoError:
        cause = "it is gated; accept its terms on the Hub, and set HF_TOKEN"
    except errors.RevisionNotFoundError:
        cause = "it has no such revision"
    except errors.RepositoryNotFoundError:
        cause = "there is no such data set, or it is private and HF_TOKEN is not set"
    except errors.LocalEntryNotFoundError:
        cause = "the Hub cannot be reached, and the data set is not in its cache"
    except Exception as error:  # The HTTP library, and so its errors, differ between versions.
        cause = excerpt(str(error), 200)
    raise InputError(f"{source}: cannot be downloaded: {cause}")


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
