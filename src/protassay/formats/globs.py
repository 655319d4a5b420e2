"""Paths with wildcards, such as `data/train-*.parquet`, as users and the Hub's cards write them."""

import re
from pathlib import Path, PurePath

_WILDCARD = re.compile(r"\*\*/|\*\*|[*?]|\[[^\]/\\\[]+\]")
_MEANINGS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


def is_glob(path: Path) -> bool:
    """A file of that very name comes first."""
    return bool(_WILDCARD.search(str(path))) and not path.exists()


def fixed_part(pattern: Path) -> Path:
    """Return the folder above the first wildcard, or a path that has none.

    >>> fixed_part(Path("set/data/train-*.parquet")).as_posix()
    'set/data'
    """
    while is_glob(pattern):
        pattern = pattern.parent
    return pattern


def matches(pattern: str, path: PurePath) -> bool:
    """Say whether a relative path fits the pattern, or lies in a folder that does.

    >>> [matches(each, Path("data/a/x.csv")) for each in ("data/*.csv", "data/**/*.csv", "data", "*/[a-c]")]
    [False, True, True, True]
    """
    parts, position = [], 0
    for wildcard in _WILDCARD.finditer(pattern):
        text = wildcard[0]
        parts += [re.escape(pattern[position : wildcard.start()]), _MEANINGS.get(text, text.replace("[!", "[^"))]
        position = wildcard.end()
    try:
        return bool(re.fullmatch(f"{''.join(parts)}{re.escape(pattern[position:])}(?:/.*)?", path.as_posix()))
    except re.error:  # A range such as [9-0].
        return False
