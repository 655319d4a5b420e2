"""`eval` on several tables: a run for each in a folder of its own, and the verdict across them."""

import os
import re
from collections.abc import Callable, Sequence
from os import PathLike
from pathlib import Path

from protassay.api.options import Data
from protassay.core.errors import InputError
from protassay.core.summary import DryRun, Overview, Summary
from protassay.formats.files import uncompressed_name
from protassay.formats.globs import fixed_part, is_glob
from protassay.formats.hub import located
from protassay.formats.outputs import Outputs
from protassay.formats.stored import write_stored
from protassay.reports.html import write_overview
from protassay.runs.scoring.standings import overview_of
from protassay.runs.storage.folder import RunFolder

_SUMMED_IN_A_DRY_RUN = ("examples", "requests", "prompt_tokens", "most_reply_tokens", "most_judge_requests")


def evaluate_each(
    tables: Sequence[Data], out: Path | None, evaluate: Callable[[Data, Path | None], Summary], *, dry_run: bool
) -> Overview | DryRun:
    named = _by_name(tables)
    folder, outputs = None if out is None else RunFolder(out), None
    if folder and folder.manifest.exists():
        raise InputError(f"{out} holds a run on one table; for several, choose another --out")
    if folder and not dry_run:
        outputs = Outputs("report", [folder.summary, folder.report])
    summaries = {name: evaluate(table, out and out / name) for name, table in named.items()}
    if plans := [each for each in summaries.values() if isinstance(each, DryRun)]:
        return plans[0].model_copy(
            update={key: sum(getattr(each, key) for each in plans) for key in _SUMMED_IN_A_DRY_RUN}
        )
    overview = overview_of(summaries)
    if folder and outputs:
        with outputs:
            write_stored(folder.summary, overview)
            write_overview(folder.report, overview, {name: f"{name}/{folder.report.name}" for name in summaries})
    return overview


def _by_name(tables: Sequence[Data]) -> dict[str, Data]:
    """Name each table for its file, with as many of the folders above it as tell it from the others."""
    paths = [_path_of(table, number) for number, table in enumerate(tables, 1)]
    if twice := next((path for path in paths if paths.count(path) > 1), None):
        raise InputError(f"{twice} is given twice; name each table once")
    choices = []
    for path in paths:
        stem, above = uncompressed_name(path).stem if path.is_file() else path.name, path.parts[1:-1]
        fuller = [[*above[-count:], stem] for count in range(1, len(above) + 1)]
        choices.append([_slug(parts) for parts in ([stem], *fuller[:1], [path.name], *fuller[1:], path.parts)])
    named: dict[str, Data] = {}
    for number, (table, its) in enumerate(zip(tables, choices, strict=True)):
        # Some file systems do not tell capitals apart.
        taken = {name.lower() for at, others in enumerate(choices) if at != number for name in others}
        named[next((name for name in its if name.lower() not in taken), f"{its[0]}-{number + 1}")] = table
    return named


def _path_of(table: Data, number: int) -> Path:
    """A mistyped name shows before any model is asked about the other tables."""
    if not isinstance(table, str | PathLike):
        return Path(f"data-{number}")
    if not fixed_part(path := located(table)).exists():
        raise InputError(f"{path}: no such file")
    # The Hub's cache is named for commits.
    is_as_given = str(path) != str(Path(table)) or is_glob(path)
    return Path("/", str(table).removeprefix("hf://")) if is_as_given else Path(os.path.normpath(path.absolute()))


def _slug(parts: Sequence[str]) -> str:
    return re.sub(r"[^\w.]+", "-", "-".join(parts)).strip("-.")[-100:] or "data"
