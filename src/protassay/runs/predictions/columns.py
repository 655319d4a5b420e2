"""What the columns of a table of replies hold, by their names and their cells."""

import re
from collections.abc import Callable, Sequence

from protassay.core.errors import InputError, excerpt, listing
from protassay.formats.rows import Row, Table
from protassay.runs.predictions.example_ids import SEQUENCE_COLUMNS

# These may hold a right answer or a class instead, so numbers in them are not taken for ids.
_VAGUE_IDS = ("target", "query", "protein")
ID_COLUMNS = (
    *("id", "protein_id", "entry", "entry_id", "entryid", "uid", "accession", "doc_id", "custom_id", "query_id"),
    *("sequence_id", "sequence_name", "seq_id", "qpid", *_VAGUE_IDS),
)
REPLY_COLUMNS = (
    *("response", "prediction", "predictions", "predicted", "pred", "completion", "generation", "generated"),
    *("generated_text", "generated_response", "model_output", "model_response", "output", "answer", "resps"),
)
SCORE_COLUMNS = ("score", "probability", "prob", "confidence", "ppv")
ABOUT_AN_EXAMPLE = (*SEQUENCE_COLUMNS, "subtask", "setting", "split", "header", "prompt")
REPEAT_COLUMNS = {
    **dict.fromkeys(("epoch", "seed", "run", "repeat", "replicate", "trial", "attempt", "fold", "sample_id"), "sample"),
    **dict.fromkeys(("method", "tool", "predictor", "filter"), "model"),
}
"""Columns that tell runs apart, each with the name under which `--column` makes use of it."""
ABOUT_A_REPLY = ("model", "sample", "rank", "truncated", "finish_reason")
ABOUT_A_LABEL = ("qualifier", "evidence", "aspect", "ontology", "namespace")
LABEL_COLUMNS = (
    *(
        "label",
        "term",
        "go_id",
        "goid",
        "go_term",
        "go",
        "ec",
        "ec_number",
        "go_term_ec_number",
        "class",
        "position",
        "residue_number",
    ),
)
_PREDICTED = re.compile(r"pred(?:icted|iction)?_(.+)|(.+)_pred(?:icted|iction)?")
NAME_OF_A_LABEL = re.compile(r"(?:.+_)?(?:name|description|desc)")
RANK_COLUMN = re.compile(r"(?:.+_)?(?:rank|distance|e_?value)")


def id_column(table: Table, is_example: Callable[[str], bool]) -> str:
    named = [column for column in ID_COLUMNS if column in table.columns]
    if "id" in named:
        return "id"
    # Row numbers, as pandas writes them first, are not taken for ids: a silent shift would go unseen.
    for column in (*named, *table.columns[:1], *(name for name in SEQUENCE_COLUMNS if name in table.columns)):
        takes_numbers = column in named and (column not in _VAGUE_IDS or column == table.columns[0])
        cells = (str(row.cells.get(column)).strip().removesuffix(".0") for row in table.rows)
        if any(is_example(cell) and (takes_numbers or not cell.isdigit()) for cell in cells):
            if column not in named and is_example(header := table.spelling(column)) and not header.isdigit():
                raise InputError(f"{table.path}: begins with {excerpt(header)}; add a first row that names the columns")
            return column
    if named:
        return named[0]
    raise InputError(
        f"{table.path}: replies need the column id, and the table has {listing(table.columns, 12) or 'none'}; "
        "map yours with --column id=THEIRS"
    )


def what_is_predicted(column: str) -> str | None:
    """Return what a column's name says is predicted.

    >>> what_is_predicted("predicted_ec_number"), what_is_predicted("pred_score")
    ('ec_number', None)
    """
    found = _PREDICTED.fullmatch(column)
    return name if found and (name := found[1] or found[2]) not in SCORE_COLUMNS else None


def as_number(text: str) -> float | None:
    try:
        return float({"true": "1", "false": "0"}.get(text.lower(), text).replace(",", "."))
    except ValueError:
        return None


def read_score(row: Row, column: str, text: str) -> float:
    if (score := as_number(text)) is None or not 0 <= score <= 1:
        raise row.error(f'{excerpt(column)} is "{excerpt(text)}"; expected a score from 0 to 1')
    return score


def are_scores(rows: Sequence[Row], column: str) -> bool:
    cells = (row.cells.get(column) for row in rows)
    numbers = [as_number(text) for cell in cells if cell is not None and (text := str(cell).strip())]
    return bool(numbers) and all(number is not None and 0 <= number <= 1 for number in numbers)


def numbers_among(rows: Sequence[Row], columns: Sequence[str]) -> tuple[float, tuple[Row, str] | None]:
    """Return the share of filled cells that hold a number, and the first that does not."""
    cells = [(row, column, row.cells.get(column)) for row in rows for column in columns]
    filled = [(row, column, text) for row, column, cell in cells if cell is not None and (text := str(cell).strip())]
    others = [(row, column) for row, column, text in filled if as_number(text) is None]
    return (len(filled) - len(others)) / max(len(filled), 1), next(iter(others), None)
