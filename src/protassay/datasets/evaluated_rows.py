"""Which of the data's rows are evaluated: a split, a fold, or every fold in turn."""

import re
from collections import Counter
from collections.abc import Set

from protassay.core.errors import InputError, listing
from protassay.datasets.placing import split_name
from protassay.datasets.reading import DataOptions
from protassay.datasets.sources import Source
from protassay.formats.rows import Entry, Row

ALL_FOLDS = "folds"
_MAX_FOLDS = 100
_FOLD = re.compile(r"(?:fold_?)?([0-9]{1,9})")


def evaluated_entries(
    data: Source, options: DataOptions, notes: list[str], *, scores: bool
) -> tuple[str | None, list[Entry]]:
    present = {entry.split for entry in data.entries} - {"dropped"}
    split = split_name(options.split or "test")
    if not (options.split or "test" in present or options.by_earlier_rules):
        split = _in_place_of_test(options, present, notes, scores=scores)
    if is_by_folds(data, split):
        return split, _in_any_fold(data, options, notes)
    if (fold := _FOLD.fullmatch(split)) and "fold" in data.columns and all(e.split != split for e in data.entries):
        _hold_out(data, split, int(fold[1]))
    if chosen := [entry for entry in data.entries if entry.split == split]:
        if unassigned := sorted({entry.row.path.name for entry in data.entries if entry.split is None}):
            notes.append(f"No split is given for {listing(unassigned)}; those rows are not used.")
        usual = {split, "train", "validation", "test", "dropped"}
        if others := Counter(entry.split for entry in data.entries if entry.split and entry.split not in usual):
            notes.append(f"{others.total():,} rows in other splits are not used: {listing(others)}.")
        return split, chosen
    names = listing(sorted({entry.split for entry in data.entries if entry.split})) or "none"
    is_marked = bool(present - {None}) and not options.by_earlier_rules
    if split != "test" or (options.split and is_marked):
        raise InputError(f'{options.data}: no row is in the split "{split}"; its splits are: {names}')
    if is_marked and "train" in present and None in present:
        notes.append("The data has no test rows, so those that are in no split are evaluated.")
        return None, [entry for entry in data.entries if entry.split is None]
    notes.append("The data has no test rows, so it is evaluated whole and is not its own reference.")
    return None, [entry for entry in data.entries if entry.split != "dropped"]


def _in_place_of_test(options: DataOptions, present: Set[str | None], notes: list[str], *, scores: bool) -> str:
    """Return the split to evaluate where there are no test rows, or "test" for all but the training rows."""
    others = sorted(name for name in present if name and name != "train")
    if "validation" in others or ("train" in present and len(others) == 1):
        split = "validation" if "validation" in others else others[0]
        notes.append(f"The data has no test rows, so the {split} rows are evaluated.")
        return split
    if "train" in present and None not in present:
        if others:
            raise InputError(f"{options.data}: has no test rows; choose one of {listing(others, 12)} with --split")
        if scores:
            raise InputError(
                f"{options.data}: has only training rows; to score those, add --split train, or make test rows with "
                "`protassay split`"
            )
    return "test"


def is_by_folds(data: Source, split: str | None) -> bool:
    return split == ALL_FOLDS and all(entry.split != split for entry in data.entries)


def fold_of(row: Row) -> str:
    return row.text("fold").removesuffix(".0")


def _in_any_fold(data: Source, options: DataOptions, notes: list[str]) -> list[Entry]:
    if options.train:
        raise InputError("--split folds trains on the other folds; leave out --train")
    entries = [entry for entry in data.entries if fold_of(entry.row) and entry.split != "dropped"]
    if not 2 <= len(folds := {fold_of(entry.row) for entry in entries}) <= _MAX_FOLDS:
        raise InputError(
            f"{options.data}: --split folds needs a column named fold with 2 to {_MAX_FOLDS} values, and finds "
            f"{len(folds):,}; make one with `protassay split --folds 5`, or map yours with --column fold=THEIRS"
        )
    if without := sum(entry.split != "dropped" for entry in data.entries) - len(entries):
        notes.append(f"{without:,} rows have no fold, and are not used.")
    for entry in data.entries:
        entry.split = None if fold_of(entry.row) and entry.split != "dropped" else "dropped"
    return entries


def _hold_out(data: Source, split: str, number: int) -> None:
    """Make one fold the split to evaluate, and the others the training rows."""
    folds = [fold_of(entry.row) for entry in data.entries]
    if str(number) not in folds:
        raise InputError(
            f"{data.tables[0].path}: has no fold {number}; its folds are {listing(sorted({*folds} - {''}))}"
        )
    for entry, fold in zip(data.entries, folds, strict=True):
        entry.split = split if fold == str(number) else "train" if fold else "dropped"
