"""Whether a run's baselines and leakage figures follow from the data."""

from collections.abc import Collection, Iterator

import polars as pl

from protassay.runs.checking.findings import CheckedRun, for_examples
from protassay.runs.checking.scores import count_differences, metrics_of, samples_of
from protassay.runs.scoring.baselines import BaselineResults
from protassay.runs.storage.example_table import RELATIVE_COLUMNS
from protassay.runs.storage.finished import FinishedRun
from protassay.runs.storage.training_rows import found_other_rows
from protassay.tasks.task import AnyTask

_WHAT = "the baselines and the leakage figures, worked out again from the data"


def check_baselines(
    checked: CheckedRun, run: FinishedRun, again: BaselineResults, task: AnyTask, *, skipped: Collection[str]
) -> None:
    """`skipped` are the columns about examples that were not worked out again."""
    differences = [*_about_examples(run, again.examples, skipped), *_of_baselines(run, again, task)]
    if not differences or run.is_of_this_release:
        checked.record(_WHAT, differences)
    elif found_other_rows(run.examples, again.examples):
        checked.record(_WHAT, ["the examples have other closest training rows than in the run"])
    else:
        checked.unchecked.append(
            f"the baselines: an earlier release made them, and today's differ ({differences[0]}); "
            "the closest training rows agree"
        )
    stored = [name for name, result in run.results.items() if result.kind == "baseline"]
    if others := [name for name in stored if name not in again.counted]:
        checked.unchecked.append(f"{', '.join(others)}: graded again, but not fitted again")


def _about_examples(run: FinishedRun, found: pl.DataFrame, skipped: Collection[str]) -> Iterator[str]:
    stored = run.examples
    found = stored.select("id").join(found, on="id", how="left", maintain_order="left")
    if stored["relative_id"].is_null().all() and not run.is_of_this_release:
        # The first releases named no relative.
        skipped = {*skipped, *RELATIVE_COLUMNS}
    for column in (each for each in stored.columns if each not in skipped):
        before, now = (table[column].cast(stored[column].dtype) for table in (stored, found))
        if before.dtype.is_float():
            before, now = before.round(9), now.round(9)
        if ids := stored["id"].filter(before.ne_missing(now)).to_list():
            yield f"the data gives another {column} {for_examples(ids)}"


def _of_baselines(run: FinishedRun, again: BaselineResults, task: AnyTask) -> Iterator[str]:
    ids, metrics = run.examples["id"], metrics_of(run, task.metric_settings())
    position = {name: row for row, name in enumerate(again.examples["id"])}
    if position.keys() != set(ids) or not again.packed_replies:
        return
    rows = [position[name] for name in ids]
    for name, found in again.counted.items():
        if name not in run.results:
            yield f"the run lacks the baseline {name}"
            continue
        [stored] = samples_of(run, name)
        differences = list(count_differences(ids, run.results[name].counts, found.of(rows).counts, metrics))
        replies = again.replies(name)["reply"][rows]
        if not differences and (changed := ids.filter(stored["reply"].ne_missing(replies)).to_list()):
            differences.append(f"another reply {for_examples(changed)}")
        yield from (f"{name}: the data gives {each}" for each in differences)
