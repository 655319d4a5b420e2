import numpy as np
import pytest
from scipy.stats import bootstrap

from protassay.metrics.metric import as_columns, interval, mean_metric, resample

SCORES = np.random.default_rng(1).random(400)


def means(seed=0, **results):
    totals = [resample(as_columns([{"x": score} for score in scores]), seed) for scores in results.values()]
    return [mean_metric("x").compute(sums) for sums in totals]


def test_the_interval_agrees_with_scipy():
    theirs = bootstrap([SCORES], np.mean, method="percentile", rng=np.random.default_rng(2)).confidence_interval
    value, low, high = interval(*means(a=SCORES))
    assert value == pytest.approx(SCORES.mean())
    # The ends of 1,000 resamples vary by about 0.001 here.
    assert (low, high) == pytest.approx(tuple(theirs), abs=0.004)


def test_the_seed_decides_the_interval():
    first, again, other = (interval(*means(seed, a=SCORES)) for seed in (0, 0, 1))
    assert first == again != other


def test_differences_are_paired():
    better, worse = means(a=SCORES + 0.001, b=SCORES)
    assert interval(better - worse) == pytest.approx((0.001, 0.001, 0.001))
