"""The fields in FASTA headers: named ones such as `SET=train`, and those that are known by their place."""

import re
from collections.abc import Collection, Sequence

from protassay.formats.rows import Row, Table, column_name

_OUR_TAGS = {"split": re.compile(r"\ssplit=(\S+)"), "fold": re.compile(r"\sfold=(\d+)(?!\S)")}
_FIELD_NAME = re.compile(r"[\s|;]([A-Za-z]\w*)=")
_NO_FIELDS = ("id", "sequence", "header")
_TRUE = ("true", "1", "yes")
_MARK = r"(?i:(?:\w*_)?(?:train(?:ing)?|test(?:ing)?|val(?:id(?:ation)?)?|dev)(?:_\w*)?)"
_MARK_WORD = re.compile(r"train|test|val|dev", re.IGNORECASE)
# A file has one of these layouts only if every header does.
_LAYOUTS = (
    # DeepLoc adds to the location whether the protein is soluble, and marks only the test records.
    re.compile(rf"\S+\s+(?P<target>[A-Za-z./_]+)-[MSU](?:\s+(?P<set>{_MARK}))?"),
    re.compile(rf"[^\s|]+(?:\s+|\|)(?:(?P<target>[^\s|=]+)(?:\s+|\|))?(?P<set>{_MARK})"),
)
_NUMBERED_FIELD = re.compile(r"field_?([1-9]\d?)")
_BETWEEN_FIELDS = re.compile(r"\s+|\|")


def named_fields(header: str) -> dict[str, str]:
    """Return `header` without the tags that `split` writes, and each field under its column's name.

    >>> named_fields("p1 TARGET=Cell membrane SET=train fold=2")
    {'header': 'p1 TARGET=Cell membrane SET=train', 'fold': '2', 'target': 'Cell membrane', 'set': 'train'}
    """
    cells = {"header": header}
    for column, pattern in _OUR_TAGS.items():
        if tag := pattern.search(header):
            cells |= {"header": pattern.sub("", cells["header"]), column: tag[1]}
    # UniProt's and Prodigal's tags describe the protein, and `headers.py` reads them.
    if " OS=" not in header and " # " not in header:
        _, *parts = _FIELD_NAME.split(cells["header"])
        for name, value in zip(parts[::2], parts[1::2], strict=True):
            if (column := column_name(name)) not in _NO_FIELDS:
                cells.setdefault(column, value.strip(' \t,;|"'))
    return cells


def add_placed_fields(rows: Sequence[Row]) -> None:
    """Give `target` and `set` to a file whose headers hold them with no names, as in `>p1|1|training`."""
    for layout in _LAYOUTS:
        if not all(layout.fullmatch(row.cells["header"]) for row in rows):
            continue
        found = [match for row in rows if (match := layout.fullmatch(row.cells["header"]))]
        has_targets, has_marks = all(match["target"] for match in found), any(match["set"] for match in found)
        for row, match in zip(rows, found, strict=True):
            fields = {"target": match["target"]} if has_targets else {}
            if has_marks and (mark := _MARK_WORD.search(match["set"] or "train")):
                fields["set"] = mark[0]
            row.cells.update(fields)
            row.as_read.update(fields)
        return


def add_numbered_fields(table: Table, wanted: Collection[str]) -> None:
    """Give the columns among `wanted` that are named `field2` and so on. Spaces and bars part the fields."""
    for column in wanted:
        if (number := _NUMBERED_FIELD.fullmatch(column)) and column not in table.columns:
            at = int(number[1]) - 1
            fields = ["".join(_BETWEEN_FIELDS.split(row.cells["header"])[at : at + 1]) for row in table.rows]
            if any(fields):
                table.add_column(column, fields)


def stated_split(row: Row) -> str:
    """Return the split that a record's header names, as it is spelled there, or nothing."""
    if split := row.text("split"):
        return split
    split = row.text("set")
    return "validation" if split.lower() == "train" and row.text("validation").lower() in _TRUE else split
