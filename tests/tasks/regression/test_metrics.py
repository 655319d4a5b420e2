"""The metrics against SciPy and scikit-learn."""

import json

import numpy as np
import polars as pl
import pytest
from scipy.stats import pearsonr, spearmanr
from sklearn.metrics import mean_absolute_error, root_mean_squared_error

import protassay
from protassay.metrics.metric import Totals
from protassay.tasks.regression.metrics import METRICS
from tests.support.commands import run
from tests.support.scans import scan

ORACLES = {
    "spearman": lambda *pair: spearmanr(*pair)[0],
    "pearson": lambda *pair: pearsonr(*pair)[0],
    "rmse": root_mean_squared_error,
    "mae": mean_absolute_error,
}
COMPUTE = {metric.name: metric.compute for metric in METRICS}


def values(scored):
    return {name: scored.metrics[name].value for name in ORACLES}


def expected(predicted, truth):
    return pytest.approx({name: oracle(predicted, truth) for name, oracle in ORACLES.items()}, abs=1e-9)


@pytest.mark.parametrize("name", ORACLES)
@pytest.mark.parametrize("offset", [0, 1e6])
def test_a_weight_counts_as_copies_and_assays_are_averaged(name, offset):
    chance = np.random.default_rng(0)
    truth, assays = chance.normal(size=90).round(1) + offset, chance.integers(3, size=90)
    predicted, weights = truth + chance.normal(size=90).round(), chance.poisson(1, (5, 90))
    totals = Totals({"predicted": predicted, "truth": truth, "assay": assays}, weights.astype(float))
    for drawn, found in zip(weights, COMPUTE[name](totals), strict=True):
        parts = (np.repeat(np.arange(90), drawn * (assays == assay)) for assay in range(3))
        assert found == pytest.approx(np.mean([ORACLES[name](predicted[at], truth[at]) for at in parts]), abs=1e-9)


@pytest.mark.parametrize("name", ["spearman", "pearson"])
def test_a_constant_prediction_scores_0_and_an_assay_of_one_value_is_left_out(name):
    columns = {"predicted": [0.1, 0.1, 0.1, 1, 2, 3, 4], "truth": [1, 2, 3, 1, 2, 5, 5], "assay": [0, 0, 0, 1, 1, 2, 2]}
    totals = Totals({key: np.array(cells, float) for key, cells in columns.items()}, np.ones((1, 7)))
    assert COMPUTE[name](totals).tolist() == pytest.approx([0.5])


def test_missing_predictions_are_ranked_in_the_middle_and_the_covered_rows_are_scored_too():
    data = scan(12)
    truth = data["DMS_score"].to_numpy()
    own_scale = 40 * truth - 300 + np.random.default_rng(0).normal(0, 20, len(data))
    gappy = np.where(np.arange(len(data)) % 7, own_scale, np.nan)
    replies = data.select("mutant", whole=own_scale, gappy=pl.Series(gappy).fill_nan(None))
    results = protassay.score(data, replies, reply_columns=["whole", "gappy"]).results
    covered = ~np.isnan(gappy)
    assert values(results["whole"]) == expected(own_scale, truth)
    assert values(results["gappy"]) == expected(np.nan_to_num(gappy, nan=np.nanmedian(gappy)), truth)
    assert results["gappy"].unparsed == (~covered).sum()
    for result in results.values():
        assert values(result.groups["covered"]["all"]) == expected(own_scale[covered], truth[covered])


def test_assays_with_their_own_scales_are_averaged(tmp_path):
    first, second = scan(6), scan(9).with_columns(pl.col("DMS_score") * 100 + 500)
    (tmp_path / "dms").mkdir()
    first.write_csv(tmp_path / "dms" / "ONE_2015.csv")
    second.write_csv(tmp_path / "dms" / "TWO_2016.csv")
    replies = pl.concat(
        table.select(id=f"{name}/" + pl.col("mutant"), reply=sign * pl.col("DMS_score"))
        for name, table, sign in (("ONE_2015", first, 1), ("TWO_2016", second, -1))
    )
    replies.write_csv(tmp_path / "mine.csv")
    done = run("score", tmp_path / "dms", tmp_path / "mine.csv", "--out", tmp_path / "run")
    assert "ProteinGym averages by protein and then by function" in " ".join(done.output.split())
    [result] = json.loads((tmp_path / "run" / "summary.json").read_text())["results"].values()
    assert result["metrics"]["spearman"]["value"] == 0


@pytest.mark.parametrize("metric", ["spearman", "rmse"])
def test_too_few_groups_give_no_interval_and_a_run_that_opens(metric, tmp_path):
    data = scan(3).with_columns(split=pl.Series(["train", "test", "train"] * 19))
    replies = data.filter(split="test").select("mutant", reply="DMS_score")
    protassay.score(data, replies, out=tmp_path / "run", metric=metric)
    result = protassay.report(tmp_path / "run").results["replies"]
    assert result.metrics["rmse"].value == 0
    assert result.versus.verdict == "undecided"
