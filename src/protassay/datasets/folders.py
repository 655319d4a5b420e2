"""The tables in a folder or a zip file, and the split and subtask that each one's path gives it."""

import functools
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Sequence, Set
from pathlib import Path

from protassay.core.errors import InputError
from protassay.formats.files import is_archive, read_head, read_members, uncompressed_name
from protassay.formats.rows import Table, column_name
from protassay.formats.tables import TABLE_SUFFIXES, parse_table, read_table

_SPLITS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("test", "testing"), "test"),
    **dict.fromkeys(("validation", "valid", "val", "dev"), "validation"),
}
_SPLIT_IN_NAME = re.compile(rf"(?<![a-z])({'|'.join(_SPLITS)})(?![a-z])", re.IGNORECASE)
_SHARD = re.compile(r"[-_]?(?:part|shard|chunk)?[-_]?\d+(?:-of-\d+(?:-[0-9a-f]+)?)?$")
_DOCUMENT = re.compile(r"(?:readme|licen[cs]e|citation|changelog|notice|requirements|credits)\b", re.IGNORECASE)
_BESIDE_DATA = ("reference", "references", "scripts", "docs")
_SIGN_OF_SEQUENCES = re.compile(r"""[A-Z]{25}|(?i:\b(?:sequence|seq_fragment)["']?[\t,;:\n])""")


@functools.lru_cache
def split_name(text: str) -> str:
    name = column_name(text)
    return _SPLITS.get(name, name)


def tables_in(root: Path, expected: Set[str], notes: list[str]) -> Iterator[Table]:
    """A file that cannot be read is an error, unless it plainly is no table of sequences."""
    found = list(_files(root)) if root.is_dir() else [root]
    files = _data_files([path for path in found if is_table(path)], root, notes)
    for path in files:
        try:
            yield read_table(path, expected)
        except InputError:
            is_named_as_data = _SPLIT_IN_NAME.search(path.name) or ".jsonl" in path.suffixes
            if is_named_as_data or not (head := read_head(path)) or _SIGN_OF_SEQUENCES.search(head):
                raise
            notes.append(f"{path.name} is no table of sequences and was passed over.")
    # An archive beside tables is taken to be where they came from.
    for archive in () if files else filter(is_archive, found):
        try:
            for path, content in read_members(archive, is_table):
                yield parse_table(content, path, expected)
        except (zipfile.BadZipFile, OSError, EOFError, RuntimeError) as error:
            raise InputError(f"{archive}: not a readable zip file: {error}") from None


def _files(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        # A run folder kept among the data is no part of it.
        if path.is_dir() and not path.name.startswith(".") and not (path / "replies.jsonl").exists():
            yield from _files(path)
        elif not path.is_dir():
            yield path


def is_table(path: Path) -> bool:
    is_hidden = path.name.startswith((".", "~$")) or _DOCUMENT.match(path.name)
    return not is_hidden and uncompressed_name(path).suffix.lower() in TABLE_SUFFIXES


def _data_files(files: Sequence[Path], root: Path, notes: list[str]) -> list[Path]:
    """A data set on the Hub keeps its rows in `data`, and what they were made from beside it."""
    tops = [path.relative_to(root).parts[0].lower() for path in files]
    others = set(tops).intersection(_BESIDE_DATA if "data" in tops else ())
    notes += (f"The folder {name} beside data was passed over." for name in sorted(others))
    return [path for path, top in zip(files, tops, strict=True) if top not in others]


def places(paths: Sequence[Path], root: Path) -> list[tuple[str | None, str]]:
    """Return the split and the subtask that each table's path gives it.

    >>> places([Path("d/test_mf.csv"), Path("d/test_bp.csv"), Path("d/train-0001.csv")], Path("d"))
    [('test', 'mf'), ('test', 'bp'), ('train', '')]
    """
    named = [_name_parts(_relative_name(path, root)) for path in paths]
    endings: defaultdict[tuple[str | None, str], set[str]] = defaultdict(set)
    for split, subtask, ending in named:
        endings[split, subtask].add(ending)
    # An ending names a subtask only if it tells files of one held-out split apart.
    telling = {
        (subtask, ending)
        for (split, subtask), its_endings in endings.items()
        if len(its_endings) > 1 and split != "train"
        for ending in its_endings
    }
    found = [
        (split, f"{subtask}/{ending}".strip("/") if (subtask, ending) in telling else subtask)
        for split, subtask, ending in named
    ]
    # With one file or folder for each split, such as old_train and new_test, the rest of the name is noise.
    if len({place for place in found if place[0]}) == len({split for split, _ in found if split}):
        return [(split, "" if split else subtask) for split, subtask in found]
    return found


def _relative_name(path: Path, root: Path) -> str:
    parts = uncompressed_name(path.relative_to(root) if path != root else Path(root.name)).with_suffix("").parts
    # An archive, and the folder in it that bears its name, are only wrapping.
    wrapping = {Path(part).stem for part in (root.name, *parts) if part.lower().endswith(".zip")}
    kept = [part for part in parts[:-1] if part.removesuffix(".zip") not in wrapping]
    is_numbered_shard = kept and re.fullmatch(r"\d{4,5}", parts[-1])
    return "/".join(kept if is_numbered_shard else [*kept, parts[-1]])


def _name_parts(name: str) -> tuple[str | None, str, str]:
    """Return the split, the subtask and any further ending, as in Evo/train-0001, Evo_train, train/Evo or test_mf."""
    words = list(_SPLIT_IN_NAME.finditer(name))
    if len(splits := {split_name(word[1]) for word in words}) != 1:
        return None, name, ""
    before, after = name[: words[0].start()].strip("/_-. "), name[words[0].end() :]
    if "/" in after and not before:
        return splits.pop(), _SHARD.sub("", after[1:]).strip("/"), ""
    return splits.pop(), before, _SHARD.sub("", after).strip("/_-. ")
