"""Train and test marks in a column of any name: words, as in SaProt's `stage`, or flags, as in FLIP's `validation`."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice

from protassay.core.errors import InputError, listing
from protassay.datasets.placing import split_name
from protassay.formats.rows import Row, Table

_SPLITS = ("train", "validation", "test")
_MARK = re.compile(
    r"(?:^|_)(?:train(?:ing)?|test(?:ing)?|val(?:id(?:ation)?)?|dev|eval(?:uation)?|h[oe]ld_?out)(?:set)?(?:[_\d]|$)"
)
_FLAG_NAME = re.compile(r"(?:is_?|in_|for_|use_for_)?([a-z]+?|h[oe]ld_out)(?:_?(?:set|split|flag|mask))?")
_FLAGS = {
    **dict.fromkeys(("true", "1", "1.0", "yes", "y", "t", "x", "wahr", "vrai"), True),
    **dict.fromkeys(("false", "0", "0.0", "no", "n", "f", "falsch", "faux", "", "na", "nan", "none"), False),
}
_MAX_MARKS = 20


def read_split_marks(table: Table, unused: Sequence[str], of_path: str | None) -> None:
    """Give the table the `split` that its unused columns state, or stop if that is unclear."""
    words = [column for column in unused if _holds_marks(table, column)]
    flags = {column: split for column in unused if (split := _flagged_split(table, column))}
    if not (words or flags):
        return
    if any(row.text("split") for row in table.rows):
        _check_against_own_split(table, words, flags)
        return
    if len({tuple(_marks(table, column)) for column in words}) > 1:
        raise _unclear(table, words, "disagree")
    marks = _marks(table, words[0]) if words else [""] * len(table.rows)
    if words and (strangers := sorted(set(marks) - {*_SPLITS, "dropped"})):
        if "" in strangers:
            raise table.rows[marks.index("")].error(
                f"{table.spelling(words[0])} holds train and test marks, but none for this row; fill it in, "
                f"or pass the column over with --ignore-column {words[0]}"
            )
        if not {"train", "test"} <= set(marks) or any(map(_MARK.search, strangers)):
            raise _unclear(table, words, f"include {listing(strangers)}")
    marks = [_with_flags(table, row, mark, flags, of_path) for row, mark in zip(table.rows, marks, strict=True)]
    if of_path and of_path not in marks:
        raise _unclear(table, [*words, *flags], f"disagree with the file's name, which says {of_path}")
    table.add_column("split", marks)
    table.taken_from["split"] = [*words, *flags]


def _check_against_own_split(table: Table, words: Sequence[str], flags: Mapping[str, str]) -> None:
    """Other marks must agree, unless the user chose the column, or `split` wrote it into a FASTA header."""
    is_chosen = "split" in table.taken_from or table.is_fasta
    own = _marks(table, "split")
    agreeing = [column for column in words if _marks(table, column) == own]
    for column, split in flags.items():
        flagged = [at for at, row in enumerate(table.rows) if _is_set(row, column)]
        is_within_training = "validation" not in own and {own[at] for at in flagged} == {"train"}
        if split == "validation" and is_within_training and len(agreeing) >= len(words):
            for at in flagged:
                own[at] = split
                table.rows[at].put("split", split)
        if flagged == [at for at, mark in enumerate(own) if mark == split]:
            agreeing.append(column)
    if not is_chosen and (others := [column for column in (*words, *flags) if column not in agreeing]):
        raise _unclear(table, ["split", *others], "disagree")
    table.taken_from["split"] = [*table.taken_from.get("split", ["split"]), *agreeing]


def remarked(table: Table, split: str) -> dict[str, object]:
    """Return the cells that put a row in this split, for each of the table's own columns of marks."""
    columns = (column for column in table.taken_from.get("split", ()) if column in table.headers)
    return {column: flagged == split if (flagged := _flagged_split(table, column)) else split for column in columns}


def _with_flags(table: Table, row: Row, mark: str, flags: Mapping[str, str], of_path: str | None) -> str:
    flagged = {split for column, split in flags.items() if _is_set(row, column)}
    stated = flagged | {mark} - {""}
    # Validation rows are taken out of the training rows.
    if stated == {"train", "validation"}:
        return "validation"
    if len(stated) > 1:
        raise _unclear(table, list(flags), f"put row {row.number} in both {' and '.join(sorted(stated))}")
    if stated:
        return stated.pop()
    unflagged = [split for split in (of_path, "train", "test") if split and split not in flags.values()]
    return unflagged[0] if unflagged else "dropped"


def _marks(table: Table, column: str) -> list[str]:
    return [split_name(row.text(column)) for row in table.rows]


def _holds_marks(table: Table, column: str) -> bool:
    cells = (row.cells.get(column) for row in table.rows)
    distinct: set[str] = set()
    for cell in cells:
        if isinstance(cell, str):
            distinct.add(cell)
        elif cell is not None and cell == cell:
            return False
        if len(distinct) > _MAX_MARKS:
            return False
    names = {split_name(cell) for cell in distinct} - {""}
    marks = {name for name in names if name.count("_") < 3 and _MARK.search(name)}
    # "valid" beside "invalid" is a check, and "Val" among amino acids a residue.
    is_telling = any(re.search("train|test|out", name) for name in marks) or marks == names == {"validation"}
    if marks == {"validation"} and any(cell.strip().lower() == "valid" for cell in distinct):
        return False
    return is_telling and (2 * len(marks) >= len(names) or {"train", "test"} <= marks)


def _flagged_split(table: Table, column: str) -> str | None:
    """Return the split that a column such as is_test says yes or no to."""
    word = named[1] if (named := _FLAG_NAME.fullmatch(column)) else ""
    split = "test" if re.fullmatch("h[oe]ld_?out", word) else split_name(word)
    if split not in _SPLITS or not all(_flag_text(row, column) in _FLAGS for row in table.rows):
        return None
    flagged = sum(_is_set(row, column) for row in table.rows)
    # Where most rows are "valid", the word means sound.
    return split if flagged and not (word == "valid" and 2 * flagged >= len(table.rows)) else None


def _flag_text(row: Row, column: str) -> str:
    return "?" if isinstance(row.cells.get(column), dict | bytes) else row.text(column, join=" ").lower()


def _is_set(row: Row, column: str) -> bool:
    return _FLAGS[_flag_text(row, column)]


def _unclear(table: Table, columns: Iterable[str], cause: str) -> InputError:
    names = list(islice(columns, 5))
    return InputError(
        f"{table.path}: the train and test marks in {listing(map(table.spelling, names))} {cause}; choose a column "
        f"with --column split={names[0]}, or pass one over with --ignore-column {names[-1]}"
    )
