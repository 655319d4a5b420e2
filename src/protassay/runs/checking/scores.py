"""Whether a folder's figures follow from its counts."""

import math
from collections.abc import Iterator, Mapping, Sequence, Set
from typing import Any

import numpy as np
import polars as pl

from protassay.core.summary import Leakage
from protassay.metrics.fmax import f1_at_fmax
from protassay.metrics.judged import JUDGE
from protassay.metrics.metric import Floats, Metric, Totals
from protassay.runs.checking.findings import for_examples
from protassay.runs.scoring.results import summarise
from protassay.runs.storage.finished import FinishedRun
from protassay.runs.storage.label_scores import F1_AT_FMAX
from protassay.tasks.registry import TASKS

_WORKED_OUT = {"task", "examples", "groups", "metric", "leakage", "results", "pairs", "agreement"}
_ALWAYS_THE_SAME = {"value", "examples", "answered", "unparsed", "truncated", "failed", *Leakage.model_fields}
# The last digits of a sum vary with the machine, and a p-value is rounded to six.
_TOLERANCE, _TOLERANCE_OF_P = 1e-8, 2e-5
_Path = tuple[str, ...]


def has_todays_statistics(run: FinishedRun) -> bool:
    """The first releases resampled rows."""
    return run.manifest.grouped_by is not None


def metrics_of(run: FinishedRun, settings: Mapping[str, str] | None = None) -> list[Metric]:
    """Return the run's metrics, or those of them that these settings compute in the same way."""
    stored = run.settings
    same = {name for name, how in stored.items() if settings is None or settings.get(name) == how}
    return [metric for metric in TASKS[run.manifest.task].task.metrics if metric.name in same]


def summary_differences(run: FinishedRun) -> Iterator[str]:
    again = summarise(run.results, run.examples, run.manifest, run.settings).model_dump(include=_WORKED_OUT)
    stored = dict(_leaves((), run.summary.model_dump(include=_WORKED_OUT, exclude_unset=True)))
    found = dict(_leaves((), again))
    means = {metric.name for metric in metrics_of(run) if metric.per_example} - {JUDGE}
    # A later release may add fields, so only those that were stored count.
    for path, value in stored.items():
        is_compared = has_todays_statistics(run) or _has_the_same_rule(path, stored, found, means)
        if is_compared and path[-1] != "signature" and not _agree(path, value, found.get(path)):
            yield f"summary.json: {'.'.join(path)} is {value}, and the examples' grades give {found.get(path)}"


def _leaves(path: _Path, node: Any) -> Iterator[tuple[_Path, Any]]:
    if isinstance(node, dict | list):
        for key, child in node.items() if isinstance(node, dict) else enumerate(node):
            yield from _leaves((*path, str(key)), child)
    else:
        yield path, node


def _has_the_same_rule(path: _Path, stored: Mapping[_Path, Any], found: Mapping[_Path, Any], means: Set[str]) -> bool:
    """In every release that holds for a score or a count, and for a margin in a mean between the same two results."""
    if path[-1] not in _ALWAYS_THE_SAME or found.get(path) is None:
        return False
    if path[-1] != "value" or (metric := stored.get((*path[:-1], "metric"))) is None:
        return True
    sides = ((*path[:-1], name) for name in ("metric", "baseline", "a", "b"))
    return metric in means and all(stored.get(side) == found.get(side) for side in sides)


def _agree(path: Sequence[str], stored: Any, found: Any) -> bool:
    if isinstance(stored, float) and isinstance(found, float):
        tolerance = _TOLERANCE_OF_P if path[-1] == "p_value" else _TOLERANCE
        return math.isclose(stored, found, rel_tol=tolerance, abs_tol=_TOLERANCE)
    return bool(stored == found)


def samples_of(run: FinishedRun, name: str) -> list[pl.DataFrame]:
    return list(run.table.filter(pl.col("result") == name).iter_slices(run.summary.examples))


def table_differences(run: FinishedRun) -> Iterator[str]:
    about = run.examples
    for name, result in run.results.items():
        for rows, counts in zip(samples_of(run, name), result.samples, strict=True):
            for column in (each for each in about.columns if not rows[each].equals(about[each])):
                yield f"examples.parquet: {column} is not the same for {name} as for the first result"
            metrics = [each for each in metrics_of(run) if each.per_example and each.name in rows.columns]
            expected = {metric.name: metric.compute(Totals.each_alone(counts)) for metric in metrics}
            # Earlier releases did not write it.
            if rows[F1_AT_FMAX].count() and (each_f1 := f1_at_fmax(counts)) is not None:
                expected[F1_AT_FMAX] = each_f1
            for column, values in expected.items():
                if ids := _where_unequal(rows["id"], rows[column].cast(pl.Float64, strict=False).to_numpy(), values):
                    yield f"examples.parquet: {column} of {name} is not that of counts.npz {for_examples(ids)}"


def count_differences(
    ids: pl.Series, stored: Mapping[str, Floats], found: Mapping[str, Floats], metrics: Sequence[Metric]
) -> Iterator[str]:
    """Yield the first metric in which two sets of counts differ: the others mostly follow from the same cause."""
    for metric in sorted(metrics, key=lambda each: not each.per_example):
        totals = Totals.each_alone if metric.per_example else Totals.whole
        before, now = (metric.compute(totals(each)) for each in (stored, found))
        if unequal := _where_unequal(ids.head(len(before)), before, now):
            how = for_examples(unequal) if metric.per_example else f"({now[0]:.6g}, not {before[0]:.6g})"
            yield f"another {metric.name} {how}"
            return


def _where_unequal(ids: pl.Series, first: Floats, second: Floats) -> list[str]:
    return ids.filter(~np.isclose(first, second, rtol=_TOLERANCE, atol=_TOLERANCE, equal_nan=True)).to_list()
