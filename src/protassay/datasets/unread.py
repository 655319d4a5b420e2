"""What an audit did not read, and so cannot call free of leaks."""

import re
from collections.abc import Iterator
from pathlib import Path

from protassay.core.errors import InputError
from protassay.core.text import counted
from protassay.datasets.dataset import Dataset
from protassay.datasets.folders import is_table
from protassay.datasets.placing import places, split_name
from protassay.datasets.sources import Source
from protassay.formats.fasta import fasta_rows
from protassay.formats.fasta_fields import stated_split
from protassay.formats.files import is_archive, numbered_lines, read_head
from protassay.formats.kinds import FASTA
from protassay.formats.sequences import read_sequence
from protassay.formats.tables import read_table

_RESIDUES = re.compile(r"[A-Z]{25}")
_ROWS_SEEN = 100


def unread_parts(dataset: Dataset) -> Iterator[str]:
    given = [dataset.options.data, dataset.options.train]
    read = {path.resolve() for path in given if isinstance(path, Path)}
    read.update(path.resolve() for source in dataset.sources for path in source.paths)
    for root, source in zip(given, dataset.sources, strict=False):
        for table in source.tables:
            if skipped := sum(split_name(stated_split(row)) != "dropped" for row in table.skipped):
                yield f"{table.path}: {counted(skipped, 'record')} skipped"
        if isinstance(root, Path) and root.is_dir():
            for path in _files(root):
                if path.resolve() not in read and _may_hold_other_proteins(path, root, source, dataset):
                    yield f"{path}: passed over"
        else:
            yield from (f"{root}: {name} was passed over" for name in source.passed_over)


def _files(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.glob("[!.]*")):
        if path.is_file():
            yield path
        elif path.is_dir() and not (path / "replies.jsonl").exists():
            yield from _files(path)


def _may_hold_other_proteins(path: Path, root: Path, source: Source, dataset: Dataset) -> bool:
    [(split, _)] = places([path], root)
    if is_archive(path):
        was_read = any(each.is_relative_to(path) for each in source.paths)
        return bool(split) and not was_read
    if not (split or is_table(path)):
        return False
    try:
        if not (head := read_head(path)) and path.stat().st_size and is_table(path):
            head = str([row.cells for row in read_table(path, set()).rows[:_ROWS_SEEN]])
        if not FASTA.fits(head):
            return bool(_RESIDUES.search(head))
        # Many data sets give their sequences twice, in tables and as FASTA.
        entries = (entry for entry in source.entries if split in (None, entry.split))
        known = {dataset.task.layout.read_sequence(entry.row) for entry in entries}
        return any(read_sequence(row, "sequence") not in known for row in fasta_rows(numbered_lines(path), path))
    except InputError:
        return True
