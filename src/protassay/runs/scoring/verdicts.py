"""Whether one result beats another. That depends on the two alone, and the margin is the difference of their scores."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

import numpy as np

from protassay.core.summary import Difference, Margin, Pair, Verdict
from protassay.metrics.bootstrap import Interval, holm
from protassay.metrics.metric import Metric
from protassay.runs.scoring.resampling import Resampled
from protassay.runs.scoring.unfinished import is_mostly_unfinished, room_to_change
from protassay.runs.storage.counts import Counted

# With fewer groups that differ, even a clean sweep happens by chance more than one time in twenty.
_MIN_DIFFERING = 6
# So many must be expected to differ, for six to do so four times in five.
_DIFFERING_TO_DETECT = 8
_Key = TypeVar("_Key")
_Margin = TypeVar("_Margin", bound=Margin)


def deciding_metric(metrics: Sequence[Metric], results: Sequence[Counted]) -> Metric:
    """Only where every model gives scores may a threshold be chosen in hindsight. The baselines answer both ways."""
    scored = [result.gives_scores(metrics) for result in results if result.kind == "model"]
    return next(metric for metric in metrics if (scored and all(scored)) or not metric.reads_scores)


def versus(resampled: Resampled, name: str, metric: Metric | None = None) -> Difference | None:
    """Compare a result with the baseline that is best in the metric, or with the result that the user named."""
    rivals = resampled.rivals
    metric = metric or _metric_for(resampled, [name, *rivals])
    if not rivals or name in rivals or not all(_has_score(resampled, each, metric) for each in (name, *rivals)):
        return None
    best = (min if metric.lower_is_better else max)(
        rivals, key=lambda rival: round(resampled.values[rival][metric.name][0], 12)
    )
    return Difference(baseline=best, **_compare(resampled, name, best, metric))


def pair(resampled: Resampled, first: str, second: str) -> Pair | None:
    metric = _metric_for(resampled, [first, second])
    if not all(_has_score(resampled, each, metric) for each in (first, second)):
        return None
    return Pair(a=first, b=second, **_compare(resampled, first, second, metric))


def adjusted(margins: Mapping[_Key, _Margin | None]) -> dict[_Key, _Margin]:
    """Give each comparison the verdict that allows for there being so many."""
    made = {key: margin for key, margin in margins.items() if margin}
    stands = holm([1.0 if margin.p_value is None else margin.p_value for margin in made.values()])
    return {
        key: margin.model_copy(update={"adjusted_verdict": margin.verdict if is_clear else "undecided"})
        for (key, margin), is_clear in zip(made.items(), stands, strict=True)
    }


def _metric_for(resampled: Resampled, names: Sequence[str]) -> Metric:
    rules = resampled.rules
    return rules.ranking if rules.is_chosen else deciding_metric(rules.metrics, [resampled.results[n] for n in names])


def _has_score(resampled: Resampled, name: str, metric: Metric) -> bool:
    return not (np.isnan(resampled.values[name][metric.name][0]) or is_mostly_unfinished(resampled.results[name]))


def _compare(resampled: Resampled, first: str, second: str, metric: Metric) -> dict[str, Any]:
    """Return the fields of a `Margin`. The interval is widened wherever the resamples alone would claim too much."""
    bootstrap, span = resampled.bootstrap, metric.bounds[1] - metric.bounds[0]
    ours, theirs = (resampled.values[name][metric.name] for name in (first, second))
    value, low, high = interval = bootstrap.interval(ours - theirs, (-span, span))
    if not bootstrap.has_enough_groups:
        return {"metric": metric.name, **interval._asdict(), "verdict": "undecided"}
    detectable = bootstrap.detectable(interval)
    (we_fall, we_rise), (they_fall, they_rise) = (
        room_to_change(resampled.results[name], metric, values[0], resampled.rows)
        for name, values in ((first, ours), (second, theirs))
    )
    down, up = we_fall + they_rise, we_rise + they_fall
    if withheld := len({_side(low + shift, high + shift) for shift in (-down, 0, up)}) > 1:
        low, high = max(low - down, -span), min(high + up, span)
    if _differing(resampled, first, second, metric) < _MIN_DIFFERING:
        low, high, detectable = min(low, 0), max(high, 0), max(detectable, _DIFFERING_TO_DETECT / bootstrap.groups)
    # Resampling shifts a score over rare classes, and must not make a winner of the lower score.
    side = _side(low, high) if _side(low, high) == np.sign(value) else 0
    verdict: Verdict = "undecided" if not side else "beats" if (side < 0) == metric.lower_is_better else "loses"
    interval = Interval(value, round(low, 12), round(high, 12))
    return {
        "metric": metric.name,
        **interval._asdict(),
        "verdict": verdict,
        "p_value": None if withheld else float(f"{bootstrap.p_value(interval):.6g}"),
        "detectable": round(min(detectable, span), 9),
        "withheld": withheld,
    }


def _side(low: float, high: float) -> int:
    return 1 if low > 0 else -1 if high < 0 else 0


def _differing(resampled: Resampled, first: str, second: str, metric: Metric) -> int:
    """Count the groups in which the two results do not score alike."""
    bootstrap, results = resampled.bootstrap, (resampled.results[first], resampled.results[second])
    # A pooled metric has no count of its own name, and its value on one example says little.
    if not metric.per_example or metric.name not in results[0].counts:
        return bootstrap.groups
    ours, theirs = (np.mean([counts[metric.name] for counts in each.samples], axis=0) for each in results)
    return len(set(bootstrap.group_numbers[abs(ours - theirs)[resampled.rows] > 1e-12].tolist()))
