"""Published scans and benchmarks, read as they are."""

import polars as pl
import pytest

import protassay


@pytest.fixture
def folder(shared):
    return shared / "outside" / "regression"


def scores(summary):
    return {name: result.metrics["spearman"].value for name, result in summary.results.items()}


def test_deepsequence_and_evmutation_score_as_published_on_the_rows_that_they_cover(folder):
    columns = ["mutation_effect_prediction_vae_ensemble", "mutation_effect_prediction_pairwise"]
    summary = protassay.score(
        folder / "BLAT_ECOLX_Stiffler_2015.csv.gz", folder / "blat_predictions.tsv.gz", reply_columns=columns
    )
    covered = [result.groups["covered"]["all"] for result in summary.results.values()]
    assert [(each.examples, round(each.metrics["spearman"].value, 4)) for each in covered] == [
        (4788, 0.7755),
        (4788, 0.7177),
    ]


@pytest.mark.parametrize(("name", "ridge"), [("two_vs_rest", 0.594), ("low_vs_high", 0.343)])
def test_the_ridge_scores_as_published_on_gb1(folder, name, ridge):
    found = scores(protassay.evaluate(folder / f"gb1_{name}.csv.gz"))
    assert found["ridge"] == pytest.approx(ridge, abs=0.005)
    assert max(found, key=found.get) == "consensus"


def test_on_tape_copying_a_training_row_does_well(folder):
    table = pl.read_csv(folder / "tape_stability.tsv.gz", separator="\t")
    summary = protassay.evaluate(table.filter(split="test"), train=table.filter(split="train"))
    found = scores(summary)
    assert (round(summary.leakage.within_one, 3), summary.groups) == (0.832, 17)
    assert found["consensus"] + 0.02 > found["nearest"] > 0.62
