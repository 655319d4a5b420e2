"""Telling part of a data set from the whole of it, by what an unfinished download leaves behind."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from protassay.core.errors import InputError, listing

_NUMBERED = re.compile(r"(.*?)(\d{1,6})([-_]of[-_])(\d{1,6})(?:-[0-9a-f]{8,})?(\..*)", re.IGNORECASE)
# Of browsers, the Hub's client, aria2 and rclone.
_UNFINISHED = (".part", ".partial", ".crdownload", ".download", ".incomplete", ".aria2")
_LFS_POINTER = b"version https://git-lfs"
_MAX_POINTER_BYTES = 1024


def require_all_shards(files: Iterable[Path], is_wanted: Callable[[Path], bool] = lambda path: True) -> None:
    """Refuse files named as in `train-00001-of-00003.parquet`, unless all three are there or some are not wanted."""
    numbers = defaultdict(set)
    for path in files:
        # Such a name may also be a fold's, which is whole in itself.
        if (name := _NUMBERED.fullmatch(path.name)) and not re.search(r"(?i)(fold|rep|seed|split)[-_]?$", name[1]):
            before, number, of, total, suffix = name.groups()
            numbers[path.parent, before, of, total, suffix].add(number)
    for (folder, before, of, total, suffix), found in numbers.items():
        present, width = set(map(int, found)), min(map(len, found))
        # Most count from 0, and some from 1.
        first = 1 if int(total) in present and 0 not in present else 0
        absent = [number for number in range(first, first + int(total)) if number not in present]
        names = (f"{before}{number:0{width}}{of}{total}{suffix}" for number in absent)
        missing = [name for name in names if is_wanted(folder / name)]
        if missing:
            raise InputError(
                f"{folder}: holds {len(present):,} of the {int(total):,} shards of {before.rstrip('-_.') or 'data'}, "
                f"so the download is incomplete (missing: {listing(missing, 3)}); download it again"
            )


def require_finished(files: Iterable[Path], is_table: Callable[[Path], bool]) -> None:
    for path in files:
        # aria2 writes to the file itself, and keeps its progress beside it.
        table = path.parent / path.stem
        is_unfinished = path.suffix.lower() in _UNFINISHED and is_table(table)
        if is_unfinished and (path.suffix == ".aria2" or not table.is_file() or not table.stat().st_size):
            raise InputError(f"{path} is an unfinished download; finish it, or delete that file")
        if is_table(path) and _is_lfs_pointer(path):
            raise InputError(f"{path} is only Git LFS's pointer to the file; run git lfs pull")


def _is_lfs_pointer(path: Path) -> bool:
    with suppress(OSError):
        return (
            path.is_file() and path.stat().st_size < _MAX_POINTER_BYTES and path.read_bytes().startswith(_LFS_POINTER)
        )
    return False
