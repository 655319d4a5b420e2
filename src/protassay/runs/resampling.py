"""Every result's scores on the same resamples. What is drawn is groups of examples, each with all of its samples."""

import io
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from protassay.core.summary import Score
from protassay.formats.cache import content_digest, read_entry, write_entry
from protassay.metrics.bootstrap import Bootstrap
from protassay.metrics.metric import Floats, Metric, Totals, mean_metric
from protassay.runs.counts import MAJORITY, Counted

BEST_OF = "best_of_"
Rows = slice | list[int]
Values = Mapping[str, Floats]
"""For each metric its value on the examples as they are, and then on each resample."""


@dataclass(frozen=True)
class Rules:
    metrics: Sequence[Metric]
    ranking: Metric
    is_chosen: bool
    """Whether the user named the ranking metric, which then decides every verdict."""
    signatures: Mapping[str, str]
    seed: int
    against: str | None


class Resampled:
    """The scores of all results on some of the examples."""

    def __init__(self, results: Mapping[str, Counted], rules: Rules, groups: Sequence[str], rows: Rows) -> None:
        """`groups` names the group of every example, and `rows` are the positions of those to take."""
        self.results, self.rules, self.rows = results, rules, rows
        self.bootstrap = Bootstrap(np.array(groups, object)[rows].tolist(), rules.seed)
        self.values = {name: self._cached(result) for name, result in results.items()}

    def scores(self, name: str) -> dict[str, Score]:
        rules, samples = self.rules, len(self.results[name].samples)
        bounds = {metric.name: metric.bounds for metric in rules.metrics}
        scores = {}
        for metric, values in self.values[name].items():
            if metric in bounds:
                signature, its_bounds = rules.signatures[metric], bounds[metric]
            else:
                of = "accuracy" if metric == MAJORITY else rules.ranking.name
                signature, its_bounds = f"{metric}|of:{rules.signatures.get(of, '')}", bounds.get(of, (0, 1))
            if not np.isnan(values[0]):
                interval = self.bootstrap.interval(values, its_bounds)._asdict()
                scores[metric] = Score(**interval, signature=signature + f"|samples:{samples}" * (samples > 1))
        return scores

    def _cached(self, result: Counted) -> Values:
        if not (result.digest and self.bootstrap.has_enough_groups):
            return self._resampled(result)
        metrics, groups = [metric.name for metric in self.rules.metrics], self.bootstrap.group_numbers.tolist()
        name = f"resamples/{content_digest([result.digest, self.rows, groups, self.rules.seed, metrics])}"
        if content := read_entry(name):
            return dict(zip(metrics, np.load(io.BytesIO(content)), strict=True))
        values = self._resampled(result)
        np.save(packed := io.BytesIO(), np.array([values[metric] for metric in metrics]))
        write_entry(name, packed.getvalue())
        return values

    def _resampled(self, result: Counted) -> Values:
        samples = [{name: column[self.rows] for name, column in counts.items()} for counts in result.samples]
        across = self._across_samples(samples) if len(samples) > 1 else {}
        blocks = defaultdict(list)
        for weights in self.bootstrap.weights():
            totals = [Totals(columns, weights) for columns in samples]
            for metric in self.rules.metrics:
                blocks[metric.name].append(np.mean([metric.compute(each) for each in totals], axis=0))
            for name, scores in across.items():
                columns = {name: np.nan_to_num(scores), "examples": np.isfinite(scores).astype(float)}
                with np.errstate(invalid="ignore"):
                    blocks[name].append(mean_metric(name).compute(Totals(columns, weights)))
        return {name: np.concatenate(parts) for name, parts in blocks.items()}

    def _across_samples(self, samples: Sequence[Mapping[str, Floats]]) -> dict[str, Floats]:
        """Return each example's score by its best sample, and by the answer that most of its samples give."""
        ranking, scores = self.rules.ranking, {}
        if ranking.per_example:
            best = np.fmin if ranking.lower_is_better else np.fmax
            each = [ranking.compute(Totals.each_alone(columns)) for columns in samples]
            scores[f"{BEST_OF}{len(samples)}"] = best.reduce(each)
        if MAJORITY in samples[0]:
            scores[MAJORITY] = samples[0][MAJORITY]
        return scores
