"""Cells that hold a list or a mapping, as such or as the text that JSON, Python, NumPy and R make of one."""

import ast
import json
import re
from contextlib import suppress
from typing import Any

from protassay.core.errors import excerpt
from protassay.formats.rows import Row

_QUOTED = re.compile(r"""(?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")""")
_OPENS = re.compile(r"""(?:\[|c\(|\{)\s*(?:["'\]}]|np\.|-?\d[\d.]*\s*(?:[,\])}]|\s\d))|\(\s*["']""")
_ONLY_NUMBERS = re.compile(r"\[[\d\s,.-]*\]")
_WRAPPING = re.compile(r"[\s,\[\](){}]|np\.str_|^c")
_CUT_SHORT = re.compile(r"\.\.\.|\u2026")


def read_collection(row: Row, column: str) -> list[Any] | dict[Any, Any] | None:
    """Return None for a cell that is plain text, such as "[4Fe-4S] cluster", or empty."""
    cell = row.cells.get(column)
    if isinstance(cell, list | dict):
        return cell
    if not _OPENS.match(text := row.text(column)):
        return None
    between = _QUOTED.sub("", text)
    if _CUT_SHORT.search(between) or between.count("[") > between.count("]"):
        raise row.error(f"{column} was cut short when it was saved; save it again whole, as Parquet or JSON")
    if _ONLY_NUMBERS.fullmatch(text):
        return re.findall(r"[\d.-]+", text)
    with suppress(ValueError, SyntaxError, RecursionError, MemoryError, TypeError):
        with suppress(ValueError):
            if isinstance(parsed := json.loads(text), list | dict):
                return parsed
        # NumPy writes no commas, and Python would join such items into one.
        if not _WRAPPING.sub("", between):
            return [ast.literal_eval(item) for item in _QUOTED.findall(text)]
        if isinstance(parsed := ast.literal_eval(text), list | tuple | set | dict):
            return parsed if isinstance(parsed, dict) else list(parsed)
    if text.endswith(("]", "}", ")")) and _QUOTED.search(text):
        raise row.error(f'{column} holds "{excerpt(text)}", which begins as a list but cannot be read as one')
    return None


def item_texts(row: Row, column: str, items: list[Any]) -> list[str]:
    """Return a collection's items as text, each as if it were a cell."""
    return [Row(row.path, row.number, {column: item}).text(column) for item in items]
