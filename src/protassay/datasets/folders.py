"""The tables in a folder, a zip file or a glob."""

import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence, Set
from glob import glob
from pathlib import Path

from protassay.core.errors import InputError, listing
from protassay.datasets.placing import SPLIT_IN_NAME
from protassay.formats.files import is_archive, read_head, read_members, uncompressed_name
from protassay.formats.globs import fixed_part, is_glob, matches
from protassay.formats.hub import revision_of
from protassay.formats.hub_card import Card, find_card, whole_path
from protassay.formats.rows import Table
from protassay.formats.shards import require_all_shards, require_finished
from protassay.formats.tables import TABLE_SUFFIXES, parse_table, read_table

_DOCUMENT = re.compile(r"(?:readme|licen[cs]e|citation|changelog|notice|requirements|credits)\b", re.IGNORECASE)
_BESIDE_DATA = ("reference", "references", "scripts", "docs")
_SIGN_OF_SEQUENCES = re.compile(r"""[A-Z]{25}|(?i:\b(?:sequence|seq_fragment)["']?[\t,;:\n])""")


def holds_tables(path: Path) -> bool:
    return path.is_dir() or is_archive(path) or is_glob(path)


def tables_in(root: Path, expected: Set[str], notes: list[str]) -> Iterator[Table]:
    """A file that cannot be read is an error, unless it plainly is no table of sequences.

    A file that a card names for two splits or configs comes twice.
    """
    folder = fixed_part(root)

    def is_wanted(path: Path) -> bool:
        return folder == root or matches(root.relative_to(folder).as_posix(), path.relative_to(folder))

    if folder == root:
        found = list(_files(root)) if root.is_dir() else [root]
    elif not (found := list(_matching_files(root))):
        raise InputError(f"{root}: matches no file")
    require_finished(found, is_table)
    files = list(filter(is_table, found))
    card = find_card(folder, files) if files else None
    if card and folder == root:
        _require_named_files(card, root, found, notes)
    if card and (parts := card.parts_of(files)):
        if others := [path.name for path in files if path not in parts]:
            notes.append(f"Passed over, as {card.path.name} does not name them: {listing(others)}.")
        files = [path for path in files for _ in parts.get(path, ())]
    else:
        files = _data_files(files, folder, notes)
    require_all_shards(files, is_wanted)
    for path in files:
        try:
            yield read_table(path, expected)
        except InputError:
            is_named_as_data = SPLIT_IN_NAME.search(path.name) or ".jsonl" in path.suffixes
            if is_named_as_data or not (head := read_head(path)) or _SIGN_OF_SEQUENCES.search(head):
                raise
            notes.append(f"{path.name} is no table of sequences and was passed over.")
    # An archive beside tables is taken to be where they came from.
    for archive in () if files else filter(is_archive, found):
        try:
            members = []
            for path, content in read_members(archive, is_table):
                members.append(path)
                yield parse_table(content, path, expected)
            require_all_shards(members)
        except (zipfile.BadZipFile, OSError, EOFError, RuntimeError) as error:
            raise InputError(f"{archive}: not a readable zip file: {error}") from None


def _require_named_files(card: Card, root: Path, found: Sequence[Path], notes: list[str]) -> None:
    """Every file that the card names in this folder must be there. A user may have kept only some of its configs."""
    begun = {part.config for part, pattern in card.patterns if any(card.names(pattern, path) for path in found)}
    for part, pattern in card.patterns:
        place = card.path.parent / pattern
        may_be_table = not place.suffix or "*" in place.suffix or is_table(place)
        if not (may_be_table and place.is_relative_to(whole_path(root))):
            continue
        if any(card.names(pattern, path) for path in found):
            continue
        if part.config in begun or revision_of(root):
            raise InputError(
                f"{card.path} names {pattern} for {part.split or 'its data'}, but there is no such file, "
                "so the download is incomplete; download it again, or give the files that you have by name"
            )
        if (note := f"The config {part.config} of {card.path.name} has no files here.") not in notes:
            notes.append(note)


def _matching_files(pattern: Path) -> Iterable[Path]:
    folder = fixed_part(pattern)
    names = glob(str(pattern.relative_to(folder)), root_dir=folder, recursive=True)  # noqa: PTH207
    paths = [folder / name for name in sorted(names)]
    return dict.fromkeys(file for path in paths for file in (_files(path) if path.is_dir() else [path]))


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
