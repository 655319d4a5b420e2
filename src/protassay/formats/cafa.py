"""CAFA's files: ground truth (`target term`) and predictions (`target term score`)."""

import re
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from protassay.core.errors import InputError, excerpt
from protassay.core.ontology import GO_ID
from protassay.core.progress import notices
from protassay.core.text import counted
from protassay.formats.files import read_blocks, read_head, read_text
from protassay.formats.kinds import refuse_other_kinds
from protassay.formats.rows import Row, Table, column_name

_FIELDS = ("target", "term", "score")
_SPREADSHEET_ROW = re.compile(r'^"?[^\s,;]+"?([,;]) *"?\[?\'?\w+:\w', re.MULTILINE)
_PREDICTION = re.compile(r'^[ \t]*[^\s,;{]+[ \t,;]+"?(?i:go)[:_]\d{7}"?[ \t,;]+"?[\d.]', re.MULTILINE)
_MISPLACED = re.compile(rb"^(?!#)[^\t\n]*\t(?!GO:)[^\n]*GO:\d{7}|^(?!#)[^\n]*GO:\d{7}[^\n]*GO:\d{7}", re.MULTILINE)
_OTHER_PREFIX = re.compile(rb"\b(?i:go)[:_](?=\d{7}\b)")
# As a qualifier, in any column but the target's. Spaces have become tabs, so a term's name may hold a "not" too.
_NEGATED = (
    r"[\t|]NOT(?:$|[\t|_])|\t(?i:not)(?:$|[|_]|\t(?:GO:|[A-Z]{2,3}\b|enables|involved|located|part_of|is_active|acts_"
    r"|contributes|colocalizes))"
)
_TERM_ID = re.compile(r"\w+:\w+")
_AS_TABS = bytes.maketrans(b" \v\f", b"\t\t\t")


def read_truth(path: Path) -> Iterator[pl.DataFrame]:
    """Yield a block at a time of `target` and `term`, with a row for every word that follows a line's target.

    A line with the qualifier NOT says that its target lacks the term, and is left out.
    """
    for _, text in _tab_separated(path, "a ground truth of targets and terms"):
        lines = pl.Series("line", text.decode().split("\n"))
        if (is_negated := lines.str.contains(_NEGATED) & lines.str.contains(r"\w:\w")).any():
            notices.warning("%s: left out %s with the qualifier NOT.", path, counted(int(is_negated.sum()), "line"))
        fields = lines.filter(~is_negated).str.splitn("\t", 2).struct.rename_fields(_FIELDS[:2])
        terms = pl.col("term").str.extract_all(r"[^\s,;|'\[\]{}()]+")
        yield fields.struct.unnest().with_columns(terms).explode("term").drop_nulls()


def read_term_ids(path: Path) -> set[str]:
    """Return the ids in a list of terms."""
    refuse_other_kinds(text := read_text(path), path, "a list of terms")
    return set(_TERM_ID.findall(text))


def read_predictions(path: Path) -> Iterator[pl.DataFrame]:
    """Yield every line, a block at a time, as `line` and the text of `target`, `term` and `score`.

    Titles and CAFA's own header lines come through too; callers keep the rows whose term they know.
    """
    for first_line, text in _tab_separated(path, "a file of predictions"):
        rows = pl.read_csv(
            # The header makes polars expect three fields, however few the first line has.
            "\t".join(_FIELDS).encode() + b"\n" + text,
            separator="\t",
            quote_char=None,
            infer_schema=False,
            truncate_ragged_lines=True,
            row_index_name="line",
            row_index_offset=first_line,
        )
        if text.count(b"GO:") > rows["term"].str.starts_with("GO:").sum() and (misplaced := _MISPLACED.search(text)):
            line = first_line + text.count(b"\n", 0, misplaced.start())
            raise InputError(f"{path}, line {line}: expected a target, one term and its score; give each term a line")
        yield rows


def _tab_separated(path: Path, expected: str) -> Iterator[tuple[int, bytes]]:
    delimiter = None
    for first_line, text in read_blocks(path):
        if delimiter is None:
            refuse_other_kinds(text, path, expected)
            saved_by_spreadsheet = _SPREADSHEET_ROW.search(text[:10_000])
            delimiter = saved_by_spreadsheet[1] if saved_by_spreadsheet else "\t"
        data = text.replace(delimiter, "\t").encode().translate(_AS_TABS, b'"')
        if b"go:" in data or b"Go:" in data or b"GO_" in data:
            data = _OTHER_PREFIX.sub(b"GO:", data)
        while b"\t\t" in data:
            data = data.replace(b"\t\t", b"\t")
        yield first_line, data.replace(b"\n\t", b"\n").removeprefix(b"\t")


def with_scores(rows: pl.DataFrame, path: Path) -> pl.DataFrame:
    """Turn `score` into numbers, refusing any that is missing or not from 0 to 1."""
    scores = rows["score"].cast(pl.Float64, strict=False)
    if scores.null_count():
        scores = rows["score"].str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    faulty = rows.filter(~scores.is_between(0, 1).fill_null(False))
    if len(faulty):
        line, score = faulty["line"][0], faulty["score"][0]
        cause = f'the score is "{excerpt(score)}"' if score else "the score is missing"
        raise InputError(f"{path}, line {line}: {cause}; expected a target, a term and a number from 0 to 1")
    return rows.with_columns(score=scores)


def is_prediction_file(path: Path, reply_column: str) -> bool:
    """Tell CAFA predictions from a table of replies, some of which may look the same below its header."""
    head = read_head(path)
    found = _PREDICTION.search(head)
    return bool(found and reply_column not in column_name(head[: found.start()]))


def read_as_replies(path: Path) -> Table:
    """Return a row for each target, whose reply lists its GO terms and their scores."""
    blocks, is_go = [], pl.col("term").str.contains(f"^{GO_ID.pattern}$")
    for block in read_predictions(path):
        blocks.append(with_scores(block.filter(is_go), path))
        # A name of several words pushes its score out of the third field, but its target tells it from a title.
        has_score = pl.col("score").cast(pl.Float64, strict=False).is_between(0, 1)
        if len(others := block.filter(~is_go, has_score | is_go.any().over("target"))):
            message = '%s, line %d: "%s" is no GO id; %d such predictions are not graded.'
            notices.warning(message, path, others["line"][0], excerpt(others["term"][0]), len(others))
    if not blocks:
        raise InputError(f"{path}: holds no rows")
    lines = pl.format("{} {}", "term", "score").filter(pl.col("score") > 0)
    targets = (
        pl.concat(blocks).group_by("target", maintain_order=True).agg(pl.col("line").first(), lines.str.join("\n"))
    )
    rows = [Row(path, line, {"id": target, "reply": reply}) for target, line, reply in targets.iter_rows()]
    return Table(path, ["id", "reply"], rows, {})
