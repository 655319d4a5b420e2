"""`report`: finished runs on one data set as one, paired by example."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import polars as pl

from protassay.core.errors import InputError, listing
from protassay.core.summary import BY_COLUMN, BY_ROW, NO_SEQUENCES, Summary
from protassay.core.text import encodable
from protassay.core.version import __version__
from protassay.datasets.breakdowns import breakdowns
from protassay.runs.scoring.cross_table import cross_table
from protassay.runs.scoring.curve import Origin, TrainingRuns, curve_of, training_runs
from protassay.runs.scoring.groups import GROUP_COLUMNS
from protassay.runs.scoring.results import leakage_in, summarise
from protassay.runs.storage.counts import Counted
from protassay.runs.storage.example_table import example_columns
from protassay.runs.storage.finished import FinishedRun


@dataclass(frozen=True)
class Comparison:
    summary: Summary
    counted: Mapping[str, Counted]


class Comparer:
    """All results on the examples that every run has."""

    def __init__(self, runs: Sequence[FinishedRun]) -> None:
        for run in runs[1:]:
            _require_same_settings(runs[0], run)
        # The leakage figures and the groups by identity come from one run's search.
        self._runs, self._searched = runs, next((run for run in runs if run.summary.leakage), runs[0])
        shared = set.intersection(*(set(run.examples["id"]) for run in runs))
        self.settings = {
            name: how for name, how in runs[0].settings.items() if all(run.settings.get(name) == how for run in runs)
        }
        if not (shared and self.settings):
            lacking = "metric" if shared else "example"
            raise InputError(f"{listing(run.name for run in runs)} have no {lacking} in common")
        self._grouped = min(runs, key=_trust_in_groups)
        groups = self._grouped.examples.select("id", *GROUP_COLUMNS)
        examples = self._searched.examples.filter(pl.col("id").is_in(shared))
        self._examples = examples.update(groups, on="id", include_nulls=True)
        for run in runs:
            # Only one of the runs may have looked at a corpus or at structures.
            empty = [column for column in breakdowns() if self._examples[column].is_null().all()]
            self._examples = self._examples.update(run.examples.select("id", *empty), on="id")
        self.results: dict[str, Counted] = {}
        self._tables = []
        self._origins: dict[str, Origin] = {}
        for name, origin, counted, table in _named_results(runs, self._examples["id"].to_list()):
            self.results[name], self._origins[name] = counted, origin
            replies = table.drop(list(example_columns())).with_columns(result=pl.lit(name))
            about = pl.concat([self._examples] * len(counted.samples))
            self._tables.append(about.hstack(replies).select("result", pl.exclude("result")))

    def named(self, name: str | None) -> str | None:
        """Return the result that a name stands for here. The run's name may be left out if one alone fits."""
        if name is None or name in self.results:
            return name
        meant = [each for each in self.results if each.startswith(f"{name} (")]
        return meant[0] if len(meant) == 1 else None

    @cached_property
    def training_runs(self) -> TrainingRuns:
        models = [name for name, result in self.results.items() if result.kind == "model"]
        return training_runs({name: self._origins[name] for name in models})

    def compare(
        self, seed: int, metric: str | None, against: str | None, by: Sequence[str] = (), *, curve: bool = False
    ) -> Comparison:
        """A metric, a result or a breakdown that these runs lack is passed over: another data set has it."""
        runs, searched, examples = self._runs, self._searched, self._examples
        contexts = [result.context for result in self.results.values() if result.kind == "model"]
        context = contexts[0] if contexts and all(each == contexts[0] for each in contexts) else None
        chosen = {run.manifest.metric for run in runs}
        is_named = metric in self.settings
        if not is_named:
            metric = chosen.pop() if len(chosen) == 1 else None
        grouped_by = self._grouped.manifest.grouped_by
        changes = {"seed": seed, "context": context, "metric": metric, "grouped_by": grouped_by}
        manifest = searched.manifest.model_copy(update=changes)
        summary = summarise(self.results, examples, manifest, self.settings, self.named(against))
        notes = list(_notes(runs, searched, examples, self.settings))
        if any(run.manifest.grouped_by != grouped_by for run in runs):
            notes.append(f"The runs grouped their examples in different ways; the groups are {self._grouped.name}'s.")
        summary = summary.model_copy(
            update={
                "details": searched.summary.details,
                "runs": [run.name for run in runs],
                "notes": notes,
                "by": cross_table(summary, self.results, examples, by, manifest, is_named=is_named) if by else None,
                "curve": curve_of(summary, self.training_runs) if curve and self.training_runs else None,
            }
        )
        names = {label: name for run in runs for label, name in run.label_names.items()}
        summary.keep(pl.concat(self._tables, how="diagonal"), names)
        return Comparison(summary, self.results)


def _trust_in_groups(run: FinishedRun) -> tuple[int, str]:
    """The user's own groups come first, and then those that were found."""
    grouped_by = run.manifest.grouped_by or ""
    return 0 if grouped_by.startswith(BY_COLUMN) else 2 if grouped_by in ("", BY_ROW, NO_SEQUENCES) else 1, run.name


def _require_same_settings(first: FinishedRun, other: FinishedRun) -> None:
    for stored, later in ((first, other), (other, first)):
        has_scores = any(result.details.get("replies_with_scores") for result in stored.summary.models.values())
        if has_scores and later.manifest.grouped_by and not stored.manifest.grouped_by:
            raise InputError(
                f"cannot compare {stored.name} with {later.name}: it was graded when labels of any confidence counted "
                "as named; repeat its command, which keeps its replies"
            )
    metric = next(iter(first.settings))
    # A later release may rank by a metric that an earlier one lacks; the runs then compare by those that they share.
    if metric not in other.settings or next(iter(other.settings)) not in first.settings:
        return
    if (ours := first.settings[metric]) != (theirs := other.settings[metric]):
        raise InputError(
            f"cannot compare {first.name} with {other.name}: {metric} was computed with {ours} in one and {theirs} "
            "in the other; repeat one with the other's options"
        )


def _named_results(
    runs: Sequence[FinishedRun], ids: Sequence[str]
) -> Iterator[tuple[str, Origin, Counted, pl.DataFrame]]:
    """A baseline that several runs share comes once. Other results with one name get their run's too."""
    kept: list[tuple[str, FinishedRun, Counted, pl.DataFrame]] = []
    for run in runs:
        position = {name: row for row, name in enumerate(run.examples["id"])}
        rows = [position[name] for name in ids]
        for name, result in run.results.items():
            sampled = [row + sample * len(position) for sample in range(len(result.samples)) for row in rows]
            table, counted = run.table.filter(pl.col("result") == name)[sampled], result.of(rows)
            if result.kind == "model" or not any(name == each[0] and counted.scores_as(each[2]) for each in kept):
                kept.append((name, run, counted, table))
    uses = Counter(name for name, *_ in kept)
    shared = Path(os.path.commonpath([run.folder.resolve().parent for run in runs]))
    for name, run, counted, table in kept:
        origin = Origin(
            name.removesuffix(f" ({run.name})"), encodable(run.folder.resolve().relative_to(shared).as_posix())
        )
        yield name if uses[name] == 1 else f"{name} ({run.name})", origin, counted, table


def _notes(
    runs: Sequence[FinishedRun], searched: FinishedRun, examples: pl.DataFrame, settings: Mapping[str, str]
) -> Iterator[str]:
    if larger := [run.name for run in runs if run.summary.examples > len(examples)]:
        yield f"Only the {len(examples):,} examples that every run has are compared; {listing(larger)} had more."
    if left_out := {name for run in runs for name in run.settings} - settings.keys():
        yield f"Left out, because the runs did not all compute them the same way: {listing(sorted(left_out), 12)}."
    for run in runs:
        own = leakage_in(run.examples.filter(pl.col("id").is_in(examples["id"].to_list())))
        shown = leakage_in(examples)
        if own and shown and (own.related, own.no_hit) != (shown.related, shown.no_hit):
            yield f"{run.name} found other hits; the leakage figures and groups are those of {searched.name}."
        if searched.summary.leakage and not (own or run.manifest.training_sha256):
            yield f"{run.name} names no training rows; the baselines and leakage figures are those of {searched.name}."
        if run.summary.version != __version__:
            yield f"{run.name} was graded by protassay {run.summary.version}."
    for note in dict.fromkeys(note for run in runs for note in run.summary.notes):
        yield f"{', '.join(run.name for run in runs if note in run.summary.notes)}: {note}"
