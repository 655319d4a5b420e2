"""Finding replies in the files that other tools write: a column of them, scored labels, or a matrix of scores."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from protassay.core.errors import InputError, excerpt, listing
from protassay.core.text import encodable, numbered_repeats, positions_by
from protassay.datasets.folders import is_table
from protassay.formats.cafa import is_prediction_file, read_as_replies
from protassay.formats.files import read_head, uncompressed_name
from protassay.formats.rows import Row, Table, column_name, map_columns
from protassay.formats.tables import read_table
from protassay.tasks.task import Layout

RESULT_NAME = "replies"
_IDS = ("id", "protein_id", "entry", "entry_id", "entryid", "uid", "accession", "target", "query", "protein")
_REPLIES = (
    *("response", "prediction", "predictions", "predicted", "pred", "completion", "generation", "generated"),
    *("generated_text", "generated_response", "model_output", "model_response", "output", "answer"),
)
_LABELS = ("label", "term", "go_id", "go_term", "go", "ec", "ec_number", "class")
_SCORES = ("score", "probability", "prob", "confidence")
_ABOUT_A_REPLY = ("model", "sample", "truncated", "finish_reason")


@dataclass(frozen=True)
class ReplySet:
    """One result's rows, with their cells under `id` and `reply`."""

    name: str
    rows: Sequence[Row]


def reply_files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    if (path / "manifest.json").exists() and (path / "replies.jsonl").exists():
        return [path / "replies.jsonl"]
    if not (files := [each for each in sorted(path.iterdir()) if each.is_file() and is_table(each)]):
        raise InputError(f"{path}: holds no table of replies")
    return files


def read_replies(source: Path | Table, mapping: Mapping[str, str], columns: Sequence[str], notes: list[str]) -> Table:
    named = [column_name(name) for name in (*columns, mapping.get("reply", "reply"))]
    if isinstance(source, Path) and is_prediction_file(source, named[0]) and not _has_further_columns(source):
        notes.append(f"{source.name}: took the first three columns as an id, a label and its score.")
        return read_as_replies(source)
    expected = {*_IDS, *named, *map(column_name, mapping.values())}
    table = read_table(source, expected) if isinstance(source, Path) else source
    map_columns(table, {name: mapping[name] for name in ("id", "reply", "label", "score", "model") if name in mapping})
    return table


def _has_further_columns(path: Path) -> bool:
    """Beside a model's name or a rank, only the header tells which column is the score."""
    header = list(map(column_name, re.split("[,;\t]", read_head(path).lstrip().partition("\n")[0])))
    return len(header) > 3 and not set(header).isdisjoint(_SCORES)


def mapped_replies(replies: Mapping[Any, Any]) -> Table:
    path = Path("<replies>")
    rows = [Row(path, number, {"id": key, "reply": reply}) for number, (key, reply) in enumerate(replies.items(), 1)]
    return Table(path, ["id", "reply"], rows, {})


def file_names(tables: Sequence[Table]) -> list[str]:
    """Name each table for its file, or for its folder where files share a name."""
    stems = [uncompressed_name(table.path).stem.strip("<>") for table in tables]
    names = [
        table.path.absolute().parent.name if stems.count(stem) > 1 and table.path.exists() else stem
        for stem, table in zip(stems, tables, strict=True)
    ]
    return numbered_repeats(list(map(encodable, names)))


class ReplyFinder:
    def __init__(self, layout: Layout, is_example: Callable[[str], bool], columns: Sequence[str]) -> None:
        """`columns` are those that the user named as holding replies."""
        self._layout, self._is_example, self._named = layout, is_example, list(map(column_name, columns))
        self.notes: list[str] = []

    def sets(self, table: Table, name: str | None) -> Iterator[ReplySet]:
        """Yield a set for each reply column and model. `name` is the file's, where there are several files."""
        key = self._id_column(table)
        models = positions_by(row.text("model") for row in table.rows) if "model" in table.columns else {}
        parts = {model: [table.rows[at] for at in rows] for model, rows in models.items() if len(models) > 1}
        readers, taken = self._readers(table, key)
        if taken != ["reply"] or key != "id":
            spelled = _spelled(table, key) if key[0] != "#" else "the first column"
            self.notes.append(f"{table.path.name}: took {spelled} as the id, and {' and '.join(taken)}.")
        for model, rows in (parts or {"": table.rows}).items():
            for column, read in readers.items():
                words = [name, model, table.headers.get(column, column) if len(readers) > 1 else None]
                yield ReplySet(encodable(":".join(filter(None, words))) or RESULT_NAME, read(rows))

    def _id_column(self, table: Table) -> str:
        named = [column for column in _IDS if column in table.columns]
        if "id" in named:
            return "id"
        # Row numbers, as pandas writes them first, are not taken for ids: a silent shift would go unseen.
        for column in (*named, *table.columns[:1]):
            cells = (row.text(column, join="") for row in table.rows)
            if any(self._is_example(cell) and (column in named or not cell.isdigit()) for cell in cells):
                return column
        if named:
            return named[0]
        raise InputError(
            f"{table.path}: replies need the column id, and the table has {listing(table.columns, 12) or 'none'}; "
            "map yours with --column id=THEIRS"
        )

    def _readers(self, table: Table, key: str) -> tuple[dict[str, Callable[[Sequence[Row]], list[Row]]], list[str]]:
        """Return how to read each result, and the words for what was taken."""
        columns, spelled = table.columns, partial(_spelled, table)
        if missing := [column for column in self._named if column not in columns and table.headers]:
            raise InputError(f"{table.path}: has no column {listing(missing)}; there are {listing(columns, 12)}")
        chosen = [column for column in self._named if column in columns] or ["reply"] * ("reply" in columns)
        label, score = (next((name for name in names if name in columns), None) for names in (_LABELS, _SCORES))
        if not chosen and label and score:
            taken = [f"{spelled(label)} as a label with {spelled(score)} as its score"]
            return {"": lambda rows: _from_pairs(rows, key, label, score)}, taken
        others = [name for name in table.headers if name not in (key, *_IDS, *_ABOUT_A_REPLY) and name[0] != "#"]
        free = [name for name in others if name not in self._layout.names | {"split"}]
        share, stranger = _numbers_among(table.rows[:20], free)
        if not chosen and len(free) > 1 and share >= 0.9:
            taken = [f"{len(free):,} columns, from {spelled(free[0])} to {spelled(free[-1])}, as labels with scores"]
            return {"": lambda rows: _from_matrix(rows, key, {name: table.headers[name] for name in free})}, taken
        # Beside other columns, one that is named as the data's answer may well be that.
        likely = others if len(others) == 1 else [name for name in free if name in _REPLIES]
        if not chosen and len(likely) != 1:
            if stranger and share > 0.5:
                row, column = stranger
                raise row.error(
                    f'{spelled(column)} is "{excerpt(str(row.cells[column]))}", but a matrix holds only scores; if one '
                    "column holds the replies, name it with --reply-column"
                )
            raise InputError(
                f"{table.path}: replies need the column reply, and the table has {listing(columns, 12) or 'none'}; "
                f"name yours with --reply-column {likely[0] if likely else 'NAME'}"
            )
        chosen = chosen or likely
        taken = ["reply"] if chosen == ["reply"] else [f"{spelled(column)} as the reply" for column in chosen]
        return {column: _column_reader(key, column) for column in chosen}, taken


def _spelled(table: Table, column: str) -> str:
    return f'"{excerpt(table.headers.get(column, column))}"'


def _column_reader(key: str, column: str) -> Callable[[Sequence[Row]], list[Row]]:
    return lambda rows: [_as_reply(row, key, row.cells.get(column)) for row in rows]


def _as_reply(row: Row, key: str, reply: object) -> Row:
    about = {name: row.cells[name] for name in _ABOUT_A_REPLY if name in row.cells}
    return replace(row, cells={"id": row.required(key), "reply": reply, **about})


def _from_pairs(rows: Sequence[Row], key: str, label: str, score: str) -> list[Row]:
    first: dict[tuple[str, str], Row] = {}
    scores: dict[tuple[str, str], dict[str, float]] = defaultdict(dict)
    for row in rows:
        first.setdefault(reply := (row.required(key), row.text("sample")), row)
        if name := row.text(label):
            scores[reply][name] = max(scores[reply].get(name, 0), _score(row, score, row.required(score)))
    return [_as_reply(row, key, scores[reply]) for reply, row in first.items()]


def _from_matrix(rows: Sequence[Row], key: str, labels: Mapping[str, str]) -> list[Row]:
    def scores(row: Row) -> dict[str, float]:
        written = ((label.strip(), text) for column, label in labels.items() if (text := row.text(column)))
        return {label: score for label, text in written if (score := _score(row, label, text))}

    return [_as_reply(row, key, scores(row)) for row in rows]


def _number(text: str) -> float | None:
    try:
        return float({"true": "1", "false": "0"}.get(text.lower(), text).replace(",", "."))
    except ValueError:
        return None


def _score(row: Row, column: str, text: str) -> float:
    if (score := _number(text)) is None or not 0 <= score <= 1:
        raise row.error(f'{excerpt(column)} is "{excerpt(text)}"; expected a score from 0 to 1')
    return score


def _numbers_among(rows: Sequence[Row], columns: Sequence[str]) -> tuple[float, tuple[Row, str] | None]:
    """Return the share of filled cells that hold a number, and the first that does not."""
    cells = [(row, column, row.cells.get(column)) for row in rows for column in columns]
    filled = [(row, column, text) for row, column, cell in cells if cell is not None and (text := str(cell).strip())]
    others = [(row, column) for row, column, text in filled if _number(text) is None]
    return (len(filled) - len(others)) / max(len(filled), 1), next(iter(others), None)
