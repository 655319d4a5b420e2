"""Finished runs, read back from their folders and sorted by the data that they ran on."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePath

import polars as pl

from protassay.core.errors import InputError
from protassay.core.progress import notices
from protassay.core.summary import Summary
from protassay.core.text import encodable
from protassay.formats.files import uncompressed_name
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

    @property
    def examples(self) -> pl.DataFrame:
        return self.table.head(self.summary.examples).select(list(example_columns()))

    @property
    def settings(self) -> dict[str, str]:
        if self.summary.settings:
            return self.summary.settings
        # The first release kept them only inside the signatures.
        scores = next(iter(self.summary.results.values())).metrics
        return {name: score.signature.partition("|")[2].rpartition("|version:")[0] for name, score in scores.items()}


def read_runs(paths: Sequence[Path]) -> list[FinishedRun]:
    distinct = {path.resolve(): path for path in paths}
    names = Counter(path.name for path in distinct)
    runs = [
        _read_run(RunFolder(given), encodable(path.name if names[path.name] == 1 else str(given)))
        for path, given in distinct.items()
    ]
    return _named_apart(runs)


def _read_run(folder: RunFolder, name: str) -> FinishedRun:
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
    counts, table = read_counts(folder.counts, summary), read_examples(folder.examples, summary)
    return FinishedRun(name, manifest, summary, counts, table, read_label_names(folder.label_names, summary, table))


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


def by_data_set(runs: Sequence[FinishedRun]) -> dict[str, list[FinishedRun]]:
    """A data set is named for its file, and for its first run if that does not tell it from another."""
    groups = defaultdict(list)
    for run in runs:
        groups[run.manifest.task, run.manifest.aspect, run.manifest.examples_sha256].append(run)
    names = [_data_name(members[0].manifest) for members in groups.values()]
    for name in dict.fromkeys(name for name in names if names.count(name) > 1):
        notices.warning("Runs on data named %s had different examples, so they stand apart and are not paired.", name)
    return {
        name if names.count(name) == 1 else f"{name} ({members[0].name})": members
        for name, members in zip(names, groups.values(), strict=True)
    }


def _data_name(manifest: Manifest) -> str:
    stem = uncompressed_name(Path(PurePath(manifest.data).name or "data")).stem.strip("<>")
    return f"{stem} {manifest.aspect}" if manifest.aspect else stem
