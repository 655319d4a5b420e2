"""The logs of other harnesses as plain tables: lm-eval's samples, and Inspect's JSON."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from protassay.formats.lists import read_collection
from protassay.formats.rows import Row, Table, column_name

_RESPONSES = ("resps", "filtered_resps")


def unwrapped(table: Table, about_examples: Collection[str]) -> Table:
    """Return any other table as it is. `about_examples` are the columns that say which example a row is about."""
    if "doc_id" in table.columns and not set(_RESPONSES).isdisjoint(table.columns):
        rows = [each for row in table.rows for each in _from_lm_eval(row, about_examples)]
    elif {"eval", "samples"}.issubset(table.columns):
        rows = [each for row in table.rows for each in _from_inspect(row)]
    else:
        return table
    columns = list(dict.fromkeys(column for row in rows for column in row.cells))
    return Table(table.path, columns, rows, {column: table.spelling(column) for column in columns})


def _from_lm_eval(row: Row, about_examples: Collection[str]) -> Iterator[Row]:
    """Yield a row for each repeat. `target` is the right answer, and `doc` the row of the data."""
    doc = row.cells.get("doc")
    fields = {column_name(name): cell for name, cell in doc.items()} if isinstance(doc, Mapping) else {}
    cells = {name: cell for name, cell in fields.items() if name in about_examples}
    cells |= {name: cell for name, cell in row.cells.items() if name not in ("doc", "target")}
    texts = {column: _responses(row, column) for column in _RESPONSES if column in row.cells}
    repeats = max(map(len, texts.values()), default=1)
    for repeat in range(repeats):
        chosen = {column: each[min(repeat, len(each) - 1)] for column, each in texts.items()}
        yield Row(row.path, row.number, cells | chosen | ({"sample": repeat} if repeats > 1 else {}))


def _responses(row: Row, column: str) -> list[Any]:
    """lm-eval keeps a list of repeats for each request, and a task that generates text makes one request."""
    cell = row.cells[column]
    if isinstance(cell, str) and cell.startswith("[[") and cell.endswith("]]"):
        row = Row(row.path, row.number, {column: cell[1:-1]})
    responses = read_collection(row, column) or [cell]
    if len(responses) == 1 and isinstance(responses[0], list):
        responses = responses[0]
    if any(isinstance(each, list) for each in responses):
        raise row.error(f"{column} holds log-likelihoods, not replies; run the task with output_type: generate_until")
    return list(responses) or [None]


def _from_inspect(row: Row) -> Iterator[Row]:
    samples = row.cells.get("samples")
    if not (isinstance(samples, list) and all(isinstance(sample, Mapping) for sample in samples)):
        raise row.error("this log of Inspect holds no samples")
    for number, sample in enumerate(samples, 1):
        cells = {"id": sample.get("id"), "sample": sample.get("epoch"), "reply": sample.get("output")}
        yield Row(row.path, number, cells)
