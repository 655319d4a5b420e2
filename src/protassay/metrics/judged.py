"""A judging model's grades as a metric, and how far they agree with another."""

from collections.abc import Mapping, Sequence

import numpy as np

from protassay.metrics.metric import Floats, Metric, Totals

JUDGE = "judge"
_HAS_SCORE, _WAS_READ = "judge_scored", "judge_read"
_MIN_TO_CORRELATE = 5
_MIN_SCORED = 0.9


def judged_columns(scores: Sequence[float | None], was_asked: Sequence[bool]) -> dict[str, Floats]:
    has_score = np.array([score is not None for score in scores], float)
    return {
        JUDGE: np.array([score or 0.0 for score in scores]),
        _HAS_SCORE: has_score,
        _WAS_READ: has_score * was_asked,
    }


def _mean_of_scored(totals: Totals) -> Floats:
    # The judgements that could be read are no fair sample of the rest, and nor are the zeros of the empty replies.
    is_known = totals[_HAS_SCORE] >= _MIN_SCORED * totals["examples"]
    return np.where(is_known, totals[JUDGE] / np.maximum(totals[_HAS_SCORE], 1), np.nan)


JUDGE_METRIC = Metric(
    JUDGE,
    _mean_of_scored,
    meaning="A model's grade of the reply against the reference, if nine in ten judgements could be read.",
)


def agreement(samples: Sequence[Mapping[str, Floats]], other: str) -> float | None:
    """Return Spearman's correlation over the judgements that were read, if both scores vary."""
    from scipy.stats import spearmanr

    judged, scores = (np.concatenate([each[name][each[_WAS_READ] > 0] for each in samples]) for name in (JUDGE, other))
    if len(judged) < _MIN_TO_CORRELATE or not (np.ptp(judged) and np.ptp(scores)):
        return None
    return round(float(spearmanr(judged, scores).statistic), 12)
