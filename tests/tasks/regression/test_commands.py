"""What every task has: prompts, predictors, folds, exports and the server."""

import re

import numpy as np
import polars as pl
import pytest

import protassay
from protassay.rewards import reward
from tests.support.chat_server import completion, prompt_of
from tests.support.scans import scan
from tests.support.served import play, serving

DATA = scan(12).with_columns(pl.col("DMS_score") * 10, split=pl.Series(["train", "train", "test"] * 76))
TEST = DATA.filter(split="test")


@pytest.mark.slow
def test_a_model_is_asked_in_each_style_and_plotted(server, out):
    truth = dict(TEST.select("mutant", "DMS_score").rows())

    def respond(body, request):
        name = prompt_of(body).rpartition("from the wild type: ")[2].split()[0]
        return completion(f"For {name} I expect {truth[name]} units at 25 \u00b0C.")

    server.respond = respond
    styles = ["zero-shot", "few-shot", "rapm"]
    summary = protassay.evaluate(DATA, models="openai:m", base_url=server.url, prompts=styles, limit=8, out=out)
    assert [result.metrics["rmse"].value for result in summary.models.values()] == [0, 0, 0]
    prompts = list(map(prompt_of, server.bodies))
    assert all("Most measured values lie between" in prompt for prompt in prompts)
    assert sum("Reply: [ANSWER]" in prompt for prompt in prompts) == 8
    drawn = re.findall(r'class="points" d="([^"]+)"', (out / "report.html").read_text())
    assert len(drawn) == len(summary.results)
    across, down = np.array(re.findall(r"M([\d.]+) ([\d.]+)h0", drawn[0]), float).T
    assert np.corrcoef([TEST["DMS_score"][:8], across, down])[0] == pytest.approx([1, 1, -1], abs=1e-4)


@pytest.mark.slow
def test_a_predictor_returns_numbers_and_is_fitted_for_each_fold():
    class Means:
        name = "means"

        def fit(self, train):
            self.means = dict(train.group_by(pl.col("id").str.head(-1)).agg(pl.mean("target")).rows())

        def predict(self, questions):
            return np.array([self.means[name[:-1]] for name in questions["id"]], np.float32)

    data = DATA.drop("split").with_columns(fold=pl.int_range(pl.len()) % 3)
    results = protassay.evaluate(data, predictors=[Means()], split="folds").results
    assert results["means"].metrics["rmse"].value == pytest.approx(results["site_mean"].metrics["rmse"].value)


@pytest.mark.slow
def test_an_export_s_grader_pays_what_score_does(tmp_path):
    protassay.export(DATA, to="trl", out=tmp_path / "trl")
    references = pl.read_parquet(tmp_path / "trl" / "test.parquet")["reference"]
    scored = protassay.score(DATA, dict.fromkeys(TEST["mutant"], "3.0"), baselines=False).table()["closeness"]
    assert [reward("closeness", "3.0", truth, grader=tmp_path / "trl") for truth in references] == scored.to_list()
    known = DATA.filter(split="train")["DMS_score"]
    assert scored[0] == pytest.approx(
        0.5 ** (abs(TEST["DMS_score"][0] - 3) / (known - known.median()).abs().mean()), 1e-5
    )


@pytest.mark.slow
def test_the_server_pays_closeness(tmp_path):
    DATA.write_csv(tmp_path / "scan.csv")
    with serving(tmp_path / "scan.csv") as client:
        task = client.list_tasks("test")[0]
        assert [play(client, task, reply).reward for reply in (str(TEST["DMS_score"][0]), "No idea.")] == [1, 0]
