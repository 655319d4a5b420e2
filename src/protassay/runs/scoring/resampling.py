"""Every result's scores on the same resamples. What is drawn is groups of examples, each with all of its samples."""

import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from protassay.core.summary import Score
from protassay.formats.cache import content_digest, read_entry, write_entry
from protassay.metrics.bootstrap import Bootstrap, FoundGroups, PairBootstrap
from protassay.metrics.metric import Floats, Metric, Totals
from protassay.runs.storage.counts import MAJORITY, Counted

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

    def __init__(self, results: Mapping[str, Counted], rules: Rules, examples: pl.DataFrame, rows: Rows) -> None:
        """`examples` has a row about every example, and `rows` are the positions of those to take."""
        self.results, self.rules, self.rows = results, rules, rows
        ids, groups, overlaps, partners = examples.select("id", "group", "group_overlap", "partner_group")[rows]
        found = None if overlaps.has_nulls() else FoundGroups(ids.to_list(), overlaps.to_numpy())
        self.bootstrap = Bootstrap(groups.to_list(), rules.seed, found)
        if not partners.has_nulls():
            self.bootstrap = PairBootstrap(groups.to_list(), partners.to_list(), rules.seed)
        self.values = self._cached()

    @property
    def rivals(self) -> list[str]:
        """The results that a verdict is against: the one that the user named, or else the baselines."""
        if self.rules.against:
            return [self.rules.against]
        return [name for name, result in self.results.items() if result.kind == "baseline"]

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
                scores[metric] = Score(**interval, signature=signature + (f"|samples:{samples}" if samples > 1 else ""))
        return scores

    def _cached(self) -> dict[str, Values]:
        metrics = [metric.name for metric in self.rules.metrics]
        groups = self.bootstrap.design
        entries = {
            name: f"resamples/{content_digest([result.digest, self.rows, groups, self.rules.seed, metrics])}"
            for name, result in self.results.items()
            if result.digest and self.bootstrap.has_enough_groups
        }
        values: dict[str, Values] = {}
        for name, entry in entries.items():
            if content := read_entry(entry):
                values[name] = dict(zip(metrics, np.load(io.BytesIO(content)), strict=True))
        for name, computed in self._resampled([name for name in self.results if name not in values]).items():
            values[name] = computed
            if name in entries:
                np.save(packed := io.BytesIO(), np.array([computed[metric] for metric in metrics]))
                write_entry(entries[name], packed.getvalue())
        return values

    def _resampled(self, names: Sequence[str]) -> dict[str, Values]:
        values: dict[str, Values] = {}
        blocks_drawn = self.bootstrap.weights() if names else ()
        draws = [weights.astype(np.min_scalar_type(int(weights.max()))) for weights in blocks_drawn]
        # Some of the rows are a copy, and so are taken of one result at a time.
        for name in names:
            samples = [{key: column[self.rows] for key, column in each.items()} for each in self.results[name].samples]
            blocks = [self._weighted(samples, weights.astype(float)) for weights in draws]
            values[name] = {metric: np.concatenate([block[metric] for block in blocks]) for metric in blocks[0]}
            del samples
        return values

    def _weighted(self, samples: Sequence[Mapping[str, Floats]], weights: Floats) -> Values:
        totals = [Totals(columns, weights) for columns in samples]
        # A draw of a few pairs may hold none of them, and then has no score.
        with np.errstate(invalid="ignore"):
            values = {each.name: np.mean(list(map(each.compute, totals)), axis=0) for each in self.rules.metrics}
            for name, scores in self._across_samples(samples).items() if len(samples) > 1 else ():
                values[name] = (weights @ np.nan_to_num(scores)) / (weights @ np.isfinite(scores))
        return values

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
