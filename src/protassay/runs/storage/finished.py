"""Finished runs, read back from their folders."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from protassay.core.errors import InputError
from protassay.core.summary import Summary
from protassay.core.text import encodable
from protassay.core.version import __version__
from protassay.formats.stored import read_stored
from protassay.runs.predictions.tables import RESULT_NAME
from protassay.runs.storage.counts import Counted, read_counts
from protassay.runs.storage.example_table import example_columns, read_examples, read_label_names
from protassay.runs.storage.folder import RUN_FORMAT, Manifest, RunFolder
from protassay.tasks.registry import TASKS


@dataclass(frozen=True)
class FinishedRun:
    name: str
    manifest: Manifest
    summary: Summary
    results: dict[str, Counted]
    table: pl.DataFrame
    label_names: Mapping[str, str]
    folder: Path

    @property
    def examples(self) -> pl.DataFrame:
        return self.table.head(self.summary.examples).select(list(example_columns()))

    @property
    def is_of_this_release(self) -> bool:
        return self.manifest.version == __version__ and bool(self.manifest.inputs)

    @property
    def settings(self) -> dict[str, str]:
        if self.summary.settings:
            return self.summary.settings
        # The first release kept them only inside the signatures.
        scores = next(iter(self.summary.results.values())).metrics
        return {name: score.signature.partition("|")[2].rpartition("|version:")[0] for name, score in scores.items()}


def read_runs(paths: Sequence[Path]) -> list[FinishedRun]:
    distinct = {path.resolve(): path for path in run_folders(paths)}
    names = Counter(path.name for path in distinct)
    runs = [
        read_run(folder, encodable(path.name if names[path.name] == 1 else str(folder.path)), *read_finished(folder))
        for path, folder in zip(distinct, map(RunFolder, distinct.values()), strict=True)
    ]
    return _named_apart(runs)


def run_folders(paths: Sequence[Path]) -> list[Path]:
    """A folder of runs, such as `eval` makes for several tables, stands for them all."""
    folders = []
    for path in paths:
        inner = sorted(path.iterdir()) if path.is_dir() and not RunFolder(path).manifest.exists() else []
        folders += [each for each in inner if RunFolder(each).manifest.is_file()] or [path]
    return folders


def read_finished(folder: RunFolder) -> tuple[Manifest, Summary]:
    if not (folder.manifest.exists() and folder.summary.exists()):
        raise InputError(f"{folder.path}: holds no finished run of `protassay eval` or `protassay score`")
    manifest = read_stored(folder.manifest, Manifest, RUN_FORMAT, "a protassay run")
    summary = read_stored(folder.summary, Summary, RUN_FORMAT, "a protassay run")
    if manifest.task not in TASKS:
        raise InputError(
            f"{folder.path}: holds a run of the task {manifest.task}, which this protassay lacks; upgrade it"
        )
    if not summary.results:
        raise InputError(f"{folder.path}: its run scored no model and no baseline")
    return manifest, summary


def read_run(folder: RunFolder, name: str, manifest: Manifest, summary: Summary) -> FinishedRun:
    counts, table = read_counts(folder.counts, summary), read_examples(folder.examples, summary)
    label_names = read_label_names(folder.label_names, summary, table)
    return FinishedRun(name, manifest, summary, counts, table, label_names, folder.path)


def _named_apart(runs: Sequence[FinishedRun]) -> list[FinishedRun]:
    """Results with one name share a row across data sets, so those that need not be one model get different names.

    A model that was asked with several templates gets each one's name, and replies that have no name get their run's.
    """

    def source(run: FinishedRun, result: str) -> object:
        if run.manifest.command == "score" and result.partition("#")[0] == RESULT_NAME:
            return run.name
        return run.manifest.models.get(result, {}).get("template_name")

    sources = defaultdict(set)
    for run in runs:
        for result in run.summary.models:
            sources[result].add(source(run, result))
    renamed = []
    for run in runs:
        names = {
            name: f"{name} ({source(run, name)})" if len(sources[name]) > 1 and source(run, name) else name
            for name in run.results
        }
        results = {names[name]: result for name, result in run.results.items()}
        renamed.append(replace(run, results=results, table=run.table.with_columns(pl.col("result").replace(names))))
    return renamed
