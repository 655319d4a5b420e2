"""`--split folds`."""

import polars as pl
import pytest

import protassay
from tests.support.chat_server import completion
from tests.support.tables import mutated, protein

# The fourth family lies in one fold, so nothing can be looked up for it.
TABLE = pl.DataFrame(
    {
        "id": f"p{family}_{member}",
        "sequence": mutated(protein(family, 80), 0.8, f"{family} {member}"),
        "label": f"class {family}",
        "fold": 0 if family == 3 else member,
    }
    for family in range(12)
    for member in range(3)
)


class Memoriser:
    name = "memoriser"

    def __init__(self):
        self.seen = []

    def fit(self, train):
        self.known = dict(train.select("id", "label").rows())
        self.seen.append(len(train))

    def predict(self, questions):
        return [self.known.get(name, "class 0") for name in questions["id"]]


def test_each_fold_is_held_out_in_turn_and_scores_as_it_does_alone():
    summary = protassay.evaluate(TABLE, split="folds", predictors=[predictor := Memoriser()])
    assert (summary.examples, summary.groups, predictor.seen) == (36, 12, [22, 25, 25])
    assert summary.results["memoriser"].metrics["label_f1"].value == pytest.approx(3 / 36)
    assert summary.results["nearest"].metrics["label_f1"].value == pytest.approx(33 / 36) == summary.leakage.related
    assert summary.results["memoriser"].versus.verdict == "loses"
    alone = protassay.evaluate(TABLE, split="fold0")
    for name, result in alone.results.items():
        assert summary.results[name].groups["fold"]["0"].metrics == result.metrics


@pytest.mark.slow
def test_score_takes_out_of_fold_predictions(out):
    replies = TABLE.select("id", "fold", prediction="label")
    summary = protassay.score(TABLE, replies, split="folds", out=out)
    assert (summary.unknown_ids, summary.results["replies"].answered) == ([], 36)
    assert list(protassay.report(out).results["replies"].groups["fold"]) == ["0", "1", "2"]
    assert "--split folds" in " ".join(protassay.score(TABLE, replies, split="fold0").notes)


def test_a_prompt_shows_only_rows_of_other_folds(server):
    server.respond = lambda body, request: completion("?")
    table = protassay.evaluate(TABLE, split="folds", models="openai:m", base_url=server.url, prompts="rapm").table()
    shown = {
        name: prompt.partition("Which class")[0] for name, prompt in table.drop_nulls("prompt")["id", "prompt"].rows()
    }
    assert "class 4" in shown["p4_0"]
    assert "class 3" not in shown["p3_0"]


@pytest.mark.parametrize(
    ("table", "options", "cause"),
    [(TABLE.drop("fold"), {}, "needs a column named fold"), (TABLE, {"train": TABLE.head(3)}, "leave out --train")],
)
def test_a_bad_request_is_refused(table, options, cause):
    with pytest.raises(protassay.InputError, match=cause):
        protassay.evaluate(table, split="folds", **options)
