"""The fields in FASTA headers."""

from protassay.formats.rows import Row


def stated_split(row: Row) -> str:
    """Return the split that a record's header names, as it is spelled there, or nothing."""
    return row.text("split") or row.text("set")
