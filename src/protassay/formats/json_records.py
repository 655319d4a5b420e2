"""Tables as JSON: an array of records, or one record a line."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from protassay.core.errors import InputError, excerpt
from protassay.core.limits import MAX_JSON_DEPTH
from protassay.formats.files import split_lines
from protassay.formats.grids import PAIR_COLUMNS
from protassay.formats.rows import Row, Table, name_columns

_TOO_DEEP = f"JSON is nested past the limit of {MAX_JSON_DEPTH} levels"
_ARRAY_OF_RECORDS = re.compile(r"\s*\[\s*[\[{\]]")
_SEQUENCE = re.compile(r"[A-Za-z*\s.-]*")
_SPACE = re.compile(r"\s*")


def parse_json(text: str, path: Path) -> Table:
    headers_of: dict[tuple[str, ...], dict[str, str]] = {}
    rows = []
    for number, record in _records(text, path):
        where = f"{path}, row {number}"
        if _is_too_deep(record):
            raise InputError(f"{where}: {_TOO_DEEP}")
        if isinstance(record, list) and len(record) == len(PAIR_COLUMNS) and _SEQUENCE.fullmatch(str(record[0])):
            record = dict(zip(PAIR_COLUMNS, record, strict=True))
        if not isinstance(record, dict):
            raise InputError(f"{where}: holds {excerpt(json.dumps(record))}; expected a JSON object")
        if (keys := tuple(record)) not in headers_of:
            headers_of[keys] = name_columns(keys, where)
        rows.append(Row(path, number, dict(zip(headers_of[keys], record.values(), strict=True))))
    headers = {name: header for named in headers_of.values() for name, header in named.items()}
    return Table(path, list(headers), rows, headers)


def _records(text: str, path: Path) -> Iterator[tuple[int, object]]:
    values = list(_values("\n".join(split_lines(text)), path))
    if _ARRAY_OF_RECORDS.match(text) and len(values) == 1 and isinstance(values[0][1], list):
        return enumerate(values[0][1], 1)
    return iter(values)


def _values(text: str, path: Path) -> Iterator[tuple[int, object]]:
    """Yield each top-level value with the line on which it starts."""
    decoder = json.JSONDecoder()
    line, previous, start = 1, 0, _after_space(text, 0)
    while start < len(text):
        line += text.count("\n", previous, start)
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            # The decoder may notice a cut record only on the next line; an array spans many lines.
            at = error.lineno if _ARRAY_OF_RECORDS.match(text, start) else line
            raise InputError(f"{path}, line {at}: not valid JSON: {error.msg.removesuffix(' at')}") from None
        except RecursionError:
            raise InputError(f"{path}, line {line}: {_TOO_DEEP}") from None
        except ValueError:
            raise InputError(f"{path}, line {line}: a number has too many digits") from None
        yield line, value
        previous, start = start, _after_space(text, end)


def _after_space(text: str, position: int) -> int:
    space = _SPACE.match(text, position)
    return space.end() if space else position


def _is_too_deep(value: object) -> bool:
    level = [value]
    for _ in range(MAX_JSON_DEPTH):
        level = [
            child
            for parent in level
            if isinstance(parent, list | dict)
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, list | dict)
        ]
        if not level:
            return False
    return True
