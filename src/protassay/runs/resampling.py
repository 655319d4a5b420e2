"""Scores with intervals, and paired differences. What is resampled is examples, each with all of its samples."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from protassay.core.summary import Difference, Group, Pair, Score
from protassay.formats.cache import content_digest, read_entry, write_entry
from protassay.metrics.metric import AS_LIST, RESAMPLES, Floats, Metric, as_list, interval, resample
from protassay.runs.counts import MAJORITY, Counted

FEWEST_EXAMPLES = 10
"""Resampling fewer says little about examples that were not drawn."""
# With fewer examples that differ, even a clean sweep happens by chance more than one time in twenty.
_FEWEST_DIFFERING = 6
BEST_OF = "best_of_"


@dataclass(frozen=True)
class Rules:
    metrics: Sequence[Metric]
    ranking: Metric
    is_chosen: bool
    """Whether the user named the ranking metric, which then decides every verdict."""
    signatures: Mapping[str, str]
    seed: int
    against: str | None


def deciding_metric(metrics: Sequence[Metric], *, with_scores: bool) -> Metric:
    return next(metric for metric in metrics if with_scores or not metric.reads_scores)


class Resampled:
    """Every result's metrics on the same resamples of some examples."""

    def __init__(self, counted: Mapping[str, Counted], rules: Rules, rows: slice | list[int]) -> None:
        self._counted, self.rules, self._rows = counted, rules, rows
        values = {name: self._cached(result) for name, result in counted.items()}
        self._values = {name: as_given for name, (as_given, _) in values.items()}
        self._as_lists = {name: as_lists for name, (_, as_lists) in values.items() if as_lists}
        self._size = len(next(iter(counted.values())).counts["examples"][rows]) if counted else 0

    def _cached(self, result: Counted) -> Sequence[Mapping[str, Floats]]:
        if not result.digest:
            return self._resampled(result)
        metrics = [metric.name for metric in self.rules.metrics]
        name = f"resamples/{content_digest([result.digest, self._rows, self.rules.seed, metrics])}"
        if (content := read_entry(name)) is None:
            forms = self._resampled(result)
            write_entry(name, np.array([values for form in forms for values in form.values()]).tobytes())
            return forms
        values = np.frombuffer(content).reshape(-1, RESAMPLES + 1)
        listed = (metric.name for metric in self.rules.metrics if metric.reads_scores)
        return dict(zip(metrics, values, strict=False)), dict(zip(listed, values[len(metrics) :], strict=False))

    def _resampled(self, result: Counted) -> Sequence[Mapping[str, Floats]]:
        """Return its metrics as it was given, and as a plain list those that read scores."""
        values, listed, metrics = [], [], self.rules.metrics
        for counts in result.samples:
            totals = resample({key: column[self._rows] for key, column in counts.items()}, self.rules.seed)
            values.append({metric.name: metric.compute(totals) for metric in metrics})
            # A run of an earlier release did not count the lists of the results that give scores.
            if not result.gives_scores or any(key.startswith(AS_LIST) for key in totals):
                lists = as_list(totals)
                listed.append({each.name: each.compute(lists) for each in metrics if each.reads_scores})
        return _mean(values), _mean(listed) if listed else {}

    def group(self, name: str) -> Group:
        rules, result = self.rules, self._counted[name]
        signed = [(metric, values, rules.signatures[metric]) for metric, values in self._values[name].items()]
        if (samples := len(result.samples)) > 1:
            signed = [(metric, values, f"{signature}|samples:{samples}") for metric, values, signature in signed]
            signed += self._across_samples(result)
        scores = {}
        for metric, values, signature in signed:
            if not np.isnan(values[0]):
                value, low, high = interval(values)
                scores[metric] = Score(value=value, low=low, high=high, signature=signature)
        deciding = rules.ranking if rules.is_chosen else deciding_metric(rules.metrics, with_scores=result.gives_scores)
        return Group(examples=self._size, metrics=scores, versus=self.difference(name, deciding))

    def _across_samples(self, result: Counted) -> Iterator[tuple[str, Floats, str]]:
        ranking, samples, columns = self.rules.ranking, len(result.samples), {}
        if ranking.per_example:
            best = np.fmin if ranking.lower_is_better else np.fmax
            columns[f"{BEST_OF}{samples}"] = best.reduce([ranking.compute(counts) for counts in result.samples])
        if MAJORITY in result.counts:
            columns[MAJORITY] = result.counts[MAJORITY]
        for name, column in columns.items():
            scores = column[self._rows]
            totals = resample({name: np.nan_to_num(scores), "examples": ~np.isnan(scores) * 1.0}, self.rules.seed)
            of = self.rules.signatures.get("accuracy" if name == MAJORITY else ranking.name, "")
            with np.errstate(invalid="ignore"):
                yield name, totals[name] / totals["examples"], f"{name}|of:{of}|samples:{samples}"

    def difference(self, name: str, metric: Metric) -> Difference | None:
        """Compare a list with its rivals' lists, and scores with their scores."""
        result, against = self._counted[name], self.rules.against
        form = self._as_lists if metric.reads_scores and not result.gives_scores else self._values
        values = {other: scores[metric.name] for other, scores in form.items() if not np.isnan(scores[metric.name][0])}
        rivals = [each for each in values if (each == against if against else self._counted[each].kind == "baseline")]
        if name in rivals or name not in values or result.mostly_failed or not rivals:
            return None
        best = (min if metric.lower_is_better else max)(rivals, key=lambda other: round(values[other][0], 12))
        value, low, high = self._paired(name, best, metric, values)
        return Difference(baseline=best, metric=metric.name, value=value, low=low, high=high)

    def pair(self, first: str, second: str) -> Pair:
        metric = self.rules.ranking
        values = {name: self._values[name][metric.name] for name in (first, second)}
        value, low, high = self._paired(first, second, metric, values)
        return Pair(a=first, b=second, metric=metric.name, value=value, low=low, high=high)

    def _paired(
        self, first: str, second: str, metric: Metric, values: Mapping[str, Floats]
    ) -> tuple[float, float, float]:
        value, low, high = interval(values[first] - values[second])
        if self._size < FEWEST_EXAMPLES and (low or high):
            high = max(1.0, *(interval(values[each])[2] for each in (first, second)))
            low = -high
        elif metric.per_example and self._differing(first, second, metric) < _FEWEST_DIFFERING:
            low, high = min(low, 0.0), max(high, 0.0)
        return value, low, high

    def _differing(self, first: str, second: str, metric: Metric) -> int:
        results = self._counted[first], self._counted[second]
        # BLEU has no count of its own name, and its value on one example says little.
        if metric.name not in results[0].counts:
            return self._size
        ours, theirs = (np.mean([counts[metric.name] for counts in each.samples], axis=0) for each in results)
        return int(np.count_nonzero(abs(ours - theirs)[self._rows] > 1e-12))


def _mean(samples: Sequence[Mapping[str, Floats]]) -> dict[str, Floats]:
    return {name: np.mean([sample[name] for sample in samples], axis=0) for name in samples[0]}
