"""From a recipe's files to its fragments."""

from collections import Counter
from pathlib import Path
from typing import NamedTuple

from protassay.core.errors import InputError, listing
from protassay.core.progress import notices
from protassay.formats.hub import located
from protassay.questions.entries import Entries
from protassay.questions.fragments import Fragment, read_fragments, scanned_fragments
from protassay.questions.provenance import Recipe

_LABELS_LISTED = 30


class Gathered(NamedTuple):
    fragments: list[Fragment]
    files: list[Path]
    dropped: dict[str, int]


def gather_fragments(recipe: Recipe, entries: Entries, *, with_dropped: bool = False) -> Gathered:
    path = located(recipe.fragments)
    if recipe.fasta and recipe.entry_type:
        files = [path, Path(recipe.fasta)]
        fragments = scanned_fragments(path, files[1], recipe.entry_type, entries)
    else:
        fragments, files = read_fragments(path, recipe.annotation, recipe.columns)
    if not with_dropped and (left_out := sum(fragment.split == "dropped" for fragment in fragments)):
        notices.warning("%s rows are marked dropped and are left out.", f"{left_out:,}")
        fragments = [fragment for fragment in fragments if fragment.split != "dropped"]
    unknown = Counter(fragment.entry for fragment in fragments if fragment.entry not in entries.names)
    if unknown and not recipe.drop_unknown:
        raise InputError(
            f"{recipe.fragments}: the entry list lacks the labels of {unknown.total():,} rows: "
            f"{listing(sorted(unknown), _LABELS_LISTED)}; use its InterPro release, or --drop-unknown"
        )
    if not (kept := [fragment for fragment in fragments if fragment.entry not in unknown]):
        raise InputError(f"{recipe.fragments}: no fragment has a label in the entry list")
    return Gathered(kept, files, dict(sorted(unknown.items())))
