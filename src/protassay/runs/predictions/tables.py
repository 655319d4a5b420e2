"""Finding replies in other tools' tables: a column of them, a label on each row, or a matrix of scores."""

import math
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from protassay.core.errors import InputError, excerpt, listing
from protassay.core.progress import say_read
from protassay.core.text import counted, encodable, positions_by
from protassay.formats.label_rows import RowLabels
from protassay.formats.records import is_negated
from protassay.formats.rows import Row, Table
from protassay.runs.predictions.columns import (
    ABOUT_A_LABEL,
    ABOUT_A_REPLY,
    ABOUT_AN_EXAMPLE,
    ID_COLUMNS,
    LABEL_COLUMNS,
    NAME_OF_A_LABEL,
    RANK_COLUMN,
    REPEAT_COLUMNS,
    REPLY_COLUMNS,
    SCORE_COLUMNS,
    are_scores,
    id_column,
    numbers_among,
    read_score,
    what_is_predicted,
)
from protassay.tasks.registry import predictions_of
from protassay.tasks.task import AnyTask

RESULT_NAME = "replies"
_ROWS_TO_TELL_BY = 20


@dataclass(frozen=True)
class PredictionRows:
    """One result's rows, with their cells under `id` and `reply`, beside the cells that are no part of a reply."""

    name: str
    rows: Sequence[Row]


class _Form(NamedTuple):
    """How one result is read from a table."""

    words: str
    columns: Sequence[str]
    reply: Callable[[Row], object]
    title: str = ""


def mapped_replies(replies: Mapping[Any, Any]) -> Table:
    path = Path("<replies>")
    rows = [Row(path, number, {"id": key, "reply": reply}) for number, (key, reply) in enumerate(replies.items(), 1)]
    return Table(path, ["id", "reply"], rows, {})


class ReplyFinder:
    """One table of replies."""

    def __init__(
        self,
        table: Table,
        task: AnyTask,
        is_example: Callable[[str], bool],
        named: Sequence[str],
        data_columns: Collection[str],
    ) -> None:
        """`named` are the columns that the user named as holding replies."""
        self._table, self._task, self._data_columns = table, task, data_columns
        self._takes_numbers = predictions_of(task).kind == "number"
        self._key = id_column(table, is_example)
        self._classes = [] if named or "reply" in table.taken_from else self._class_columns()
        self._forms = self._find_forms(list(map(table.column_of, named)))
        taken = {self._key, *(column for form in self._forms for column in form.columns)}
        sources = {source for column in taken for source in table.taken_from.get(column, ())}
        # A copy of the prediction must not tell examples apart, or it would be matched with the one that it fits.
        copies = {column for column, its in table.taken_from.items() if taken.intersection(its)}
        self._kept = [column for column in table.columns if column not in taken | sources | copies]
        table.refuse_twins(taken.difference(self._classes, [self._key]) | {"model", "sample"}.intersection(self._kept))
        self.used = taken.union(name for name in self._kept if name in (*ABOUT_A_REPLY, *ABOUT_AN_EXAMPLE))
        """The columns that have an effect."""

    def sets(self, name: str | None, notes: list[str]) -> Iterator[PredictionRows]:
        """Yield a set for each reply column and model. `name` is the file's, where there are several files."""
        table, key = self._table, self._key
        models = positions_by(row.text("model") for row in table.rows) if "model" in self._kept else {}
        parts = {model: [table.rows[at] for at in rows] for model, rows in models.items() if len(models) > 1}
        spelled = self._spelled(key) if key[0] != "#" else "the first column"
        words = f"took {spelled} as the id, and {' and '.join(form.words for form in self._forms)}"
        if key != "id" or [form.columns for form in self._forms] != [["reply"]]:
            notes.append(f"{table.path.name}: {words}.")
        said = [f"{counted(len(table.rows), 'row')} of replies"]
        if table.headers:
            said.append(words)
        if "sample" in self._kept:
            said.append(f"samples from {self._spelled('sample')}")
        say_read(f"{table.path.name}: {'; '.join(said)}")
        for model, rows in (parts or {"": table.rows}).items():
            for form in self._forms:
                title = ":".join(filter(None, [name, model, form.title if len(self._forms) > 1 else None]))
                yield PredictionRows(encodable(title) or RESULT_NAME, self._rows(rows, form))

    def _rows(self, rows: Sequence[Row], form: _Form) -> list[Row]:
        rank = "rank" if "rank" in self._kept else next(filter(RANK_COLUMN.fullmatch, self._kept), "rank")
        read: list[Row] = []
        # A protein may have hundreds of rows that differ only in their label. As one row, they are matched once.
        alike: dict[tuple[str, ...], RowLabels] = {}
        for row in rows:
            key, reply = row.required(self._key), form.reply(row)
            if isinstance(reply, RowLabels) and self._table.headers:
                labels = alike.setdefault((key, *(str(row.cells.get(column)) for column in self._kept)), reply)
                if labels is not reply:
                    labels.add(reply)
                    continue
            cells = {column: row.cells[column] for column in self._kept if column in row.cells}
            read.append(Row(row.path, row.number, cells | {"id": key, "reply": reply, "rank": row.cells.get(rank)}))
        for labels in alike.values():
            labels.sort()
        return read

    def _class_columns(self) -> list[str]:
        """Return the columns of scores that are headed by a label, whatever else their names could mean."""
        columns = []
        for column, header in self._table.headers.items():
            label = predictions_of(self._task).named_label(header := header.strip())
            # A column's number is a label only where classes are numbered.
            is_label = label and column != self._key and (label == header or not header.isdigit())
            if is_label and numbers_among(self._first_rows, [column])[0] > 0:
                columns.append(column)
        return columns if len(columns) > 1 and numbers_among(self._first_rows, columns)[0] >= 0.9 else []

    @property
    def _first_rows(self) -> Sequence[Row]:
        return self._table.rows[:_ROWS_TO_TELL_BY]

    def _find_forms(self, named: Sequence[str]) -> list[_Form]:
        table = self._table
        columns = [column for column in table.columns if column not in (self._key, *self._classes)]
        if missing := [column for column in named if column not in table.columns and table.headers]:
            raise InputError(f"{table.path}: has no column {listing(missing)}; there are {listing(table.columns, 12)}")
        if chosen := [column for column in named if column in table.columns]:
            return [self._one_column(column, columns, is_named=True) for column in chosen]
        # `--column label=...` may be meant for the data, whose right answers many tools copy beside their own.
        if (
            "label" in table.taken_from
            and table.taken_from["label"][0] not in self._data_columns
            and "reply" not in table.taken_from
        ):
            return [self._label_rows("label", self._score_column(columns))]
        if self._takes_numbers and "reply" not in columns:
            return [self._one_column(self._number_column(columns), columns, is_named=True)]
        if "reply" in columns:
            return [self._one_column("reply", columns, is_named=True)]
        sources = {source for its in table.taken_from.values() for source in its}
        passed_over = {*ID_COLUMNS, *ABOUT_A_REPLY, *ABOUT_A_LABEL, *ABOUT_AN_EXAMPLE, *REPEAT_COLUMNS, *sources}
        others = [name for name in columns if name not in passed_over and (name[0] != "#" or table.spelling(name))]
        # Beside other columns, one that is named as the data's answer may well be that.
        free = [name for name in others if name not in self._task.layout.names]
        likely = [name for name in free if name in REPLY_COLUMNS] or [name for name in free if what_is_predicted(name)]
        if len(likely) == 1:
            return [self._one_column(likely[0], columns)]
        if self._classes:
            numeric = [name for name in free if are_scores(self._first_rows, name) and name not in SCORE_COLUMNS]
            return [self._matrix([name for name in table.columns if name in (*self._classes, *numeric)])]
        labels = [name for name in LABEL_COLUMNS if name in others]
        if labels and not likely:
            score = self._score_column(columns)
            rivals = [name for name in others if not (NAME_OF_A_LABEL.fullmatch(name) or RANK_COLUMN.fullmatch(name))]
            if score or labels[0] in free or rivals == labels[:1]:
                return [self._label_rows(labels[0], score)]
        share, stranger = numbers_among(self._first_rows, free)
        if len(free) > 1 and share >= 0.9:
            return [self._matrix(free)]
        if len(others) == 1 or (others := [name for name in others if name == "filtered_resps"]):
            return [self._one_column(others[0], columns)]
        if stranger and share > 0.5:
            row, column = stranger
            raise row.error(
                f'{self._spelled(column)} is "{excerpt(str(row.cells[column]))}", but a matrix holds only scores; '
                "if one column holds the replies, name it with --reply-column"
            )
        raise InputError(
            f"{table.path}: replies need the column reply, and the table has {listing(table.columns, 12) or 'none'}; "
            f"name yours with --reply-column {likely[0] if likely else 'NAME'}"
        )

    def _number_column(self, columns: Sequence[str]) -> str:
        """Several columns of numbers are several methods, or one beside the truth; never a matrix of scores."""
        table, layout = self._table, self._task.layout
        sources = {source for its in table.taken_from.values() for source in its}
        passed_over = {*ID_COLUMNS, *ABOUT_A_REPLY, *ABOUT_AN_EXAMPLE, *REPEAT_COLUMNS, *sources}
        others = [name for name in columns if name not in passed_over and (name[0] != "#" or table.spelling(name))]
        free = [name for name in others if name not in layout.names and name not in layout.never_shown]
        named = [name for name in free if name in REPLY_COLUMNS or what_is_predicted(name)]
        likely = named or [name for name in free if name in SCORE_COLUMNS] or free or others
        if len(likely) != 1:
            raise InputError(
                f"{table.path}: replies need the column reply, and the table has {listing(table.columns, 12)}; "
                "name each of yours with --reply-column NAME"
            )
        return likely[0]

    def _one_column(self, column: str, columns: Sequence[str], *, is_named: bool = False) -> _Form:
        """A score beside a reply may be a grade. It is a confidence if the user says so, or if labels compete."""
        cells = (row.cells.get(column) for row in self._first_rows)
        holds_labels = any(
            isinstance(cell, str | int) and predictions_of(self._task).named_label(str(cell).strip()) for cell in cells
        )
        names_labels = (what_is_predicted(column) or column) in LABEL_COLUMNS
        has_qualifiers = "qualifier" in columns
        if holds_labels and (
            has_qualifiers or "score" in self._table.taken_from or (names_labels and not is_named) or self._has_rivals()
        ):
            score = self._score_column(columns)
            if score or names_labels or has_qualifiers:
                return self._label_rows(column, score)
        words = f"{self._spelled(column)} as the reply"
        # A gap in a column of numbers is a method's silence, where a null reply is a call that failed.
        blank = "" if self._takes_numbers and numbers_among(self._table.rows, [column])[0] > 0.5 else None

        def reply(row: Row) -> object:
            cell = row.cells.get(column)
            return blank if cell is None or (isinstance(cell, float) and math.isnan(cell)) else cell

        return _Form(words, [column], reply, self._table.spelling(column))

    def _has_rivals(self) -> bool:
        """Say whether some example has several rows."""
        columns = [name for name in (self._key, "sample", "model", *ABOUT_AN_EXAMPLE) if name in self._table.columns]
        answered = {tuple(str(row.cells.get(name)) for name in columns) for row in self._table.rows}
        return len(answered) < len(self._table.rows)

    def _score_column(self, columns: Sequence[str]) -> str | None:
        if plain := next((name for name in SCORE_COLUMNS if name in columns), None):
            return plain
        named = [name for name in columns if not set(SCORE_COLUMNS).isdisjoint(name.split("_"))]
        fitting = [name for name in named if are_scores(self._table.rows, name)] or named
        if len(fitting) > 1:
            raise InputError(
                f"{self._table.path}: {listing(fitting)} may each be the score; choose with --column score=THEIRS"
            )
        return fitting[0] if fitting else None

    def _label_rows(self, label: str, score: str | None) -> _Form:
        named_label = cache(predictions_of(self._task).named_label)

        def labels(row: Row) -> object:
            if is_negated(row):
                return RowLabels()
            if score:
                text = row.text(label)
                return RowLabels(
                    {named_label(text) or text: read_score(row, score, row.required(score))} if text else {}
                )
            name = None if isinstance(row.cells.get(label), list | dict) else named_label(row.text(label))
            return RowLabels({name: 1.0}) if name else row.cells.get(label)

        words = f"{self._spelled(label)} as a label" + (f" with {self._spelled(score)} as its score" if score else "")
        return _Form(words, [label, *filter(None, [score])], labels, self._table.spelling(label))

    def _matrix(self, columns: Sequence[str]) -> _Form:
        headers = {column: self._table.spelling(column).strip() for column in columns}
        labels = {
            column: predictions_of(self._task).named_label(header) or header for column, header in headers.items()
        }

        def scores(row: Row) -> dict[str, float]:
            written = ((label, text) for column, label in labels.items() if (text := row.text(column)))
            return {label: score for label, text in written if (score := read_score(row, label, text))}

        ends = f"from {self._spelled(columns[0])} to {self._spelled(columns[-1])}"
        return _Form(f"{len(columns):,} columns, {ends}, as labels with scores", columns, scores)

    def _spelled(self, column: str) -> str:
        origins = self._table.taken_from.get(column, [column])
        return " with ".join(f'"{excerpt(self._table.spelling(origin))}"' for origin in origins)
