import numpy as np
import polars as pl
import pytest
from scipy.stats import bootstrap, spearmanr
from sklearn import metrics

import protassay
from protassay.metrics.bootstrap import Bootstrap
from protassay.metrics.metric import Metric, Totals, mean_metric
from tests.support.tables import protein

SCORES = np.random.default_rng(1).random(400)
ROWS = [f"{row:03}" for row in range(400)]


def resampled(metric, groups, seed=0, **columns):
    columns["examples"] = np.ones(len(groups))
    return np.concatenate([metric.compute(Totals(columns, each)) for each in Bootstrap(groups, seed).weights()])


def mean_interval(scores, groups=ROWS, seed=0):
    return Bootstrap(groups, seed).interval(resampled(mean_metric("x"), groups, seed, x=scores), (0, 1))


def test_the_interval_agrees_with_scipy():
    theirs = bootstrap([SCORES], np.mean, method="percentile", rng=np.random.default_rng(2)).confidence_interval
    value, low, high = mean_interval(SCORES)
    assert value == pytest.approx(SCORES.mean())
    # The ends of 1,000 resamples vary by about 0.001 here.
    assert (low, high) == pytest.approx(tuple(theirs), abs=0.004)


def test_the_seed_decides_the_interval_and_the_order_of_the_rows_does_not():
    assert mean_interval(SCORES) == mean_interval(SCORES[::-1], ROWS[::-1]) != mean_interval(SCORES, seed=1)


def test_differences_are_paired():
    better, worse = (resampled(mean_metric("x"), ROWS, x=scores) for scores in (SCORES + 0.001, SCORES))
    assert Bootstrap(ROWS, 0).interval(better - worse, (-1, 1)) == pytest.approx((0.001, 0.001, 0.001))


def test_copies_in_a_group_add_no_certainty():
    assert mean_interval(SCORES[:40].repeat(10), np.repeat(ROWS[:40], 10)) == mean_interval(SCORES[:40], ROWS[:40])


def test_few_groups_of_unequal_size_still_hold_the_truth():
    random, sizes = np.random.default_rng(0), np.array([30, 18, 12, 8, 6, 5, 4, 3, 2, 2, 1, 1, 1, 1])
    groups = np.repeat(ROWS[:14], sizes)
    intervals = [mean_interval(random.random(14).repeat(sizes), groups) for _ in range(300)]
    assert 0.93 <= np.mean([low <= 0.5 <= high for _, low, high in intervals]) < 1


def test_under_ten_groups_nothing_is_ruled_out():
    assert mean_interval(np.full(9, 0.626), ROWS[:9]) == (0.626, 0, 1)


def test_a_metric_may_be_computed_from_the_weights():
    def spearman(totals):
        drawn = ([totals.columns[name].repeat(weights.astype(int)) for name in "xy"] for weights in totals.weights)
        return np.array([spearmanr(*pair).statistic for pair in drawn])

    x, y = SCORES[:60], SCORES[:60] + SCORES[60:120]
    values = resampled(Metric("spearman", spearman, per_example=False), ROWS[:60], x=x, y=y)
    value, low, high = Bootstrap(ROWS[:60], 0).interval(values, (-1, 1))
    assert low < value == pytest.approx(spearmanr(x, y).statistic)
    assert 0.1 < high - low < 0.5


@pytest.mark.slow
def test_every_label_metric_is_scikit_learn_s_on_each_resample():
    """A third of the replies name a label that no row has, and most of those no other reply names."""
    random, ids = np.random.default_rng(0), ROWS[:150]
    true = np.array([f"1.1.1.{each}" for each in random.integers(1, 40, 150)])
    named = np.where(random.random(150) < 0.33, [f"2.1.1.{each}" for each in random.integers(1, 200, 150)], true)
    table = pl.DataFrame({"id": ids, "sequence": [protein(row, 30) for row in ids], "label": true, "split": "test"})
    scores = (
        protassay.score(table, dict(zip(ids, named.tolist(), strict=True)), group="none").results["replies"].metrics
    )
    _, (true, named) = np.unique([true, named], return_inverse=True)
    theirs = []
    for rows in random.integers(150, size=(400, 150)):
        macro = metrics.precision_recall_fscore_support(true[rows], named[rows], average="macro", zero_division=0)
        theirs.append([*macro[:3], metrics.matthews_corrcoef(true[rows], named[rows])])
    for name, values in zip(("macro_precision", "macro_recall", "macro_f1", "mcc"), np.transpose(theirs), strict=True):
        # The ends of so few resamples vary by about 0.006.
        assert (scores[name].low, scores[name].high) == pytest.approx(np.quantile(values, [0.025, 0.975]), abs=0.02)
