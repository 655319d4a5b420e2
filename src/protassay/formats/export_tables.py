"""The tables that `export` writes for a trainer or for lm-eval, read back."""

from pathlib import Path
from typing import Any, NamedTuple, TypeGuard

from protassay.core.errors import InputError
from protassay.core.limits import GRADER_FILE
from protassay.formats.files import read_head
from protassay.formats.rows import Row
from protassay.formats.tables import read_table

SOURCE_FILE = "source.zip"
TABLE_FILES = tuple(f"{split}.{kind}" for split in ("test", "validation", "train") for kind in ("parquet", "jsonl"))


class ExportedRow(NamedTuple):
    row: Row
    id: str
    system: str
    prompt: str
    reference: Any


def is_export(path: object) -> TypeGuard[Path]:
    return isinstance(path, Path) and (path / SOURCE_FILE).is_file() and (path / GRADER_FILE).is_file()


def refuse_export(path: Path) -> None:
    """Say why an export, or one of its tables, cannot be read as a table of proteins."""
    if is_export(path):
        raise InputError(
            f"{path}: is an export, which is only for DATA in eval, score and audit; give the table it was made from"
        )
    folder = path.parent if path.name in TABLE_FILES else path
    tables = [folder / name for name in TABLE_FILES if (folder / name).is_file()]
    has_grader = (folder / GRADER_FILE).is_file() or (folder / SOURCE_FILE).is_file()
    if not (has_grader and tables and _holds_prompts(tables[0] if folder == path else path)):
        return
    if is_export(folder):
        raise InputError(f"{path}: is one table of an export, and holds no sequences; give its folder, {folder}")
    if (folder / SOURCE_FILE).is_file():
        raise InputError(f"{folder}: is an export that has lost its {GRADER_FILE}; copy or export it again")
    raise InputError(
        f"{folder}: is an export with no {SOURCE_FILE}, as an earlier release wrote them, so it holds no "
        "sequences; export it again, or give the table that it was made from"
    )


def _holds_prompts(path: Path) -> bool:
    if path.suffix == ".jsonl":
        return '"prompt": "' in read_head(path)
    columns = read_table(path, set()).columns
    return "prompt" in columns and not {"reference", "reward_model"}.isdisjoint(columns)


def read_exported_rows(path: Path) -> list[ExportedRow]:
    """Read a table in the layout of TRL, verl or lm-eval."""
    return [_exported(row) for row in read_table(path, set()).rows]


def _exported(row: Row) -> ExportedRow:
    cells = row.cells
    try:
        if "reward_model" in cells:
            name, reference = cells["extra_info"]["id"], cells["reward_model"]["ground_truth"]
        else:
            name, reference = cells["id"], cells["reference"]
        messages = cells["prompt"]
        if isinstance(messages, str):
            return ExportedRow(row, str(name), row.raw_text("system") or "", messages, reference)
        texts = {message["role"]: message["content"] for message in messages}
    except (LookupError, TypeError):
        raise row.error("lacks the id, the prompt or the right answer that `protassay export` wrote") from None
    is_plain = len(texts) == len(messages) and all(isinstance(text, str) for text in texts.values())
    if not is_plain or list(texts) not in (["user"], ["system", "user"]):
        raise row.error("its prompt is not one user's message, after at most one system message")
    return ExportedRow(row, str(name), texts.get("system", ""), texts["user"], reference)
