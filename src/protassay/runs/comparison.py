"""`report`: several finished runs as one, paired by example."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from protassay.core.errors import InputError, listing
from protassay.core.summary import Summary
from protassay.core.text import encodable
from protassay.core.version import __version__
from protassay.formats.stored import read_stored
from protassay.runs.counts import Counted, read_counts
from protassay.runs.example_table import example_columns, read_examples
from protassay.runs.folder import RUN_FORMAT, Manifest, RunFolder
from protassay.runs.results import leakage_in, summarise
from protassay.tasks import TASKS


@dataclass(frozen=True)
class FinishedRun:
    name: str
    manifest: Manifest
    summary: Summary
    results: dict[str, Counted]
    table: pl.DataFrame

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
    """Refuse runs that cannot be compared."""
    distinct = {path.resolve(): path for path in paths}
    names = Counter(path.name for path in distinct)
    runs = [
        _read_run(RunFolder(given), encodable(path.name if names[path.name] == 1 else str(given)))
        for path, given in distinct.items()
    ]
    for run in runs[1:]:
        _require_same_data(runs[0], run)
    return runs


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
    return FinishedRun(
        name, manifest, summary, read_counts(folder.counts, summary), read_examples(folder.examples, summary)
    )


def compare(runs: Sequence[FinishedRun], seed: int) -> Summary:
    """Return all results on the examples that every run has."""
    # The leakage figures and the groups by identity come from one run's search.
    searched = next((run for run in runs if run.summary.leakage), runs[0])
    shared = set.intersection(*(set(run.examples["id"]) for run in runs))
    if not shared:
        raise InputError(f"{listing(run.name for run in runs)} have no example in common")
    examples = searched.examples.filter(pl.col("id").is_in(shared))
    settings = {
        name: how for name, how in runs[0].settings.items() if all(run.settings.get(name) == how for run in runs)
    }
    results, tables = {}, []
    for name, counted, table in _named_results(runs, examples["id"].to_list()):
        results[name] = counted
        replies = table.drop(list(example_columns())).with_columns(result=pl.lit(name))
        tables.append(examples.hstack(replies).select("result", pl.exclude("result")))
    contexts = [result.context for result in results.values() if result.kind == "model"]
    context = contexts[0] if contexts and all(each == contexts[0] for each in contexts) else None
    manifest = searched.manifest.model_copy(update={"seed": seed, "context": context})
    summary = summarise(results, examples, manifest, settings).model_copy(
        update={
            "details": searched.summary.details,
            "runs": [run.name for run in runs],
            "notes": list(_notes(runs, searched, examples, settings)),
        }
    )
    summary.keep(pl.concat(tables, how="diagonal"))
    return summary


def _require_same_data(first: FinishedRun, other: FinishedRun) -> None:
    refusal = f"cannot compare {first.name} with {other.name}, which ran on different data"
    for field in ("task", "aspect"):
        ours, theirs = (getattr(run.manifest, field) or "all" for run in (first, other))
        if ours != theirs:
            raise InputError(f"{refusal}: the {field} is {ours} in one and {theirs} in the other")
    if first.manifest.examples_sha256 != other.manifest.examples_sha256:
        raise InputError(f"{refusal}: {first.manifest.data} and {other.manifest.data} had other examples")
    metric = next(iter(first.settings))
    if (ours := first.settings.get(metric)) != (theirs := other.settings.get(metric)):
        raise InputError(
            f"cannot compare {first.name} with {other.name}: {metric} was computed with {ours} in one and {theirs} "
            "in the other; repeat one with the other's options"
        )


def _named_results(runs: Sequence[FinishedRun], ids: Sequence[str]) -> Iterator[tuple[str, Counted, pl.DataFrame]]:
    """A baseline that several runs share comes once. Other results with one name get their run's too."""
    kept: list[tuple[str, FinishedRun, Counted, pl.DataFrame]] = []
    for run in runs:
        position = {name: row for row, name in enumerate(run.examples["id"])}
        rows = [position[name] for name in ids]
        for name, result in run.results.items():
            table, counted = run.table.filter(pl.col("result") == name)[rows], result.of(rows)
            if result.kind == "model" or not any(name == each[0] and counted.scores_as(each[2]) for each in kept):
                kept.append((name, run, counted, table))
    uses = Counter(name for name, *_ in kept)
    for name, run, counted, table in kept:
        yield name if uses[name] == 1 else f"{name} ({run.name})", counted, table


def _notes(
    runs: Sequence[FinishedRun], searched: FinishedRun, examples: pl.DataFrame, settings: Mapping[str, str]
) -> Iterator[str]:
    if larger := [run.name for run in runs if run.summary.examples > len(examples)]:
        yield f"Only the {len(examples):,} examples that every run has are compared; {listing(larger)} had more."
    if left_out := {name for run in runs for name in run.settings} - settings.keys():
        yield f"Left out, because the runs did not all compute them the same way: {listing(sorted(left_out), 12)}."
    for run in runs:
        own = leakage_in(run.examples.filter(pl.col("id").is_in(examples["id"].to_list())))
        if own and own != leakage_in(examples):
            yield f"{run.name} searched other rows; the leakage figures and groups are those of {searched.name}."
        if run.summary.version != __version__:
            yield f"{run.name} was graded by protassay {run.summary.version}."
    for note in dict.fromkeys(note for run in runs for note in run.summary.notes):
        yield f"{', '.join(run.name for run in runs if note in run.summary.notes)}: {note}"
