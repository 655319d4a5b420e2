"""Tables in, results out, and no file."""

import runpy
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import protassay
from protassay import InputError
from protassay.formats.files import BUNDLED
from tests.support.constant import Constant
from tests.support.families import family_rows
from tests.support.tables import KINASE, NUCLEUS, mcq_row, protein, text_row, write_rows

ROWS = [
    row | {"organism": "Yeast", "protein_function": "Gives it away"}
    for row in family_rows(6, 2) + family_rows(6, 1, "test")
]
TABLES = {
    "polars": pl.DataFrame,
    "lazy": pl.LazyFrame,
    "arrow": pa.Table.from_pylist,
    "pandas": lambda rows: pa.Table.from_pylist(rows).to_pandas(),
    "pandas with an index": lambda rows: (
        pd.DataFrame(rows).set_index("id").assign(odd=[1, "a", None] * (len(rows) // 3))
    ),
}


@pytest.fixture(autouse=True)
def _nothing_is_written(tmp_path, monkeypatch):
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
    yield
    assert not list(Path().iterdir())


class Recorder:
    name = "mine"

    def __init__(self, prediction):
        self.prediction = prediction

    def fit(self, train):
        self.train = train

    def predict(self, questions):
        self.questions = questions
        return [self.prediction] * len(questions)


@pytest.mark.parametrize("make", TABLES.values(), ids=TABLES)
@pytest.mark.slow
def test_a_table_gives_what_its_file_gives(make, tmp_path, out):
    from_file = protassay.evaluate(write_rows(tmp_path / "go.jsonl", ROWS), out=out, models=[Constant(KINASE)])
    summary = protassay.evaluate(make(ROWS[12:]), train=make(ROWS[:12]), models=[Constant(KINASE)])
    assert (summary.results, summary.leakage) == (from_file.results, from_file.leakage)
    assert summary.table().drop("subtask").equals(pl.read_parquet(out / "examples.parquet").drop("subtask"))


@pytest.mark.slow
def test_audit_and_split_take_tables():
    assert protassay.audit(pd.DataFrame(ROWS)).related == 1
    table = protassay.split(pd.DataFrame(ROWS), test_size=1 / 6).table()
    assert (table.columns, table["split"].to_list().count("test")) == (list(ROWS[0]), 3)
    assert protassay.audit(table).related == 0


def test_replies_may_be_a_mapping_or_a_table():
    texts = {row["id"]: f"{row['go_ids'][0]} 0.9\n{NUCLEUS} 0.25" for row in ROWS[12:]}
    scores = {row["id"]: {row["go_ids"][0]: np.float32(0.90001), NUCLEUS: 0.25} for row in ROWS[12:]}
    table = pd.DataFrame({"id": texts.keys(), "reply": texts.values()})
    first, *others = (protassay.score(pl.DataFrame(ROWS), each, baselines=False) for each in (texts, scores, table))
    assert others == [first, first]
    assert first.results["replies"].gives_scores


def test_a_predictor_learns_from_training_rows_and_never_sees_an_answer():
    predictor = Recorder({KINASE: 0.8, NUCLEUS: 0.1})
    summary = protassay.evaluate(pl.DataFrame(ROWS), predictors=[predictor], baselines=False, context="standard")
    assert predictor.train.select("id", "go_ids").rows() == [(row["id"], sorted(row["go_ids"])) for row in ROWS[:12]]
    assert set(predictor.questions.columns) == {"id", "subtask", "sequence", "prompt", "organism"}
    assert predictor.questions["prompt"].equals(summary.table()["question"])
    assert (summary.metric, summary.results["mine"].kind) == ("fmax", "model")


@pytest.mark.parametrize(("prediction", "consistent"), [("C", 0), ({"C": 0.6, "A": 0.4}, 0), ({"IPR000003": 1}, 1)])
def test_a_predictor_chooses_by_letter_or_by_entry(prediction, consistent):
    rows = pl.DataFrame([mcq_row("q", protein(0, 30)), mcq_row("t", protein(1, 30), split="train")])
    metrics = protassay.evaluate(rows, predictors=[Recorder(prediction)], rotate=True).results["mine"].metrics
    assert (metrics["accuracy"].value, metrics["consistent_accuracy"].value) == (1, consistent)


@pytest.mark.parametrize(
    ("prediction", "cause"),
    [
        (3, "is int; expected text, or a mapping"),
        ({KINASE: 90}, "number from 0 to 1"),
        ({"kinase": 0.5}, "is no GO id"),
    ],
)
def test_a_prediction_that_makes_no_sense_is_named(prediction, cause):
    with pytest.raises(InputError, match=f"mine: the prediction for test0_0.*{cause}"):
        protassay.evaluate(pl.DataFrame(ROWS), predictors=[Recorder(prediction)], baselines=False)


@pytest.mark.slow
def test_grade_equals_score_with_no_sequence():
    replies, references = ["It is in the nucleus.", ""], ["A kinase activity in the nucleus.", "It binds ATP."]
    rows = [text_row(str(at), "MKV", text, "") for at, text in enumerate(references)]
    scored = protassay.score(pl.DataFrame(rows), dict(enumerate(replies))).results["replies"].metrics
    assert protassay.grade("text", replies, references) == {name: score.value for name, score in scored.items()}
    assert protassay.grade("go", [KINASE], [[KINASE, NUCLEUS]])["f1"] == pytest.approx(2 / 3)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda table: protassay.evaluate(42), "data is int .*; expected text or a path or a polars, pandas or Arrow"),
        (lambda table: protassay.audit(ROWS), "data is list"),
        (lambda table: protassay.evaluate(table, limit="ten"), "limit is str .*; expected a whole number"),
        (lambda table: protassay.evaluate(table, models=[object()]), "name and complete"),
        (lambda table: protassay.evaluate(table, predictors=Recorder("")), "expected a list, each .* predict"),
        (lambda table: protassay.evaluate(table, columns=["a"]), "expected a mapping"),
        (lambda table: protassay.score(table, [1.5]), "replies is list"),
        (lambda table: protassay.split(table, test_size="0.1"), "expected a number"),
        (lambda table: protassay.grade("text", "one", "two"), "replies is str"),
        (lambda table: protassay.grade("text", ["a"], []), "1 replies and 0 references"),
        (lambda table: protassay.evaluate(table.with_columns(sequence=pl.lit("MK7"))), "<data>, row 13: sequence"),
    ],
)
def test_a_wrong_argument_says_what_was_expected(call, cause):
    with pytest.raises(InputError, match=cause):
        call(pl.DataFrame(ROWS))


@pytest.mark.slow
def test_the_example_classifier_is_scored_beside_the_baselines(tmp_path, monkeypatch, capsys):
    table = pl.read_parquet(BUNDLED / "demo" / "go.parquet")
    pl.concat([table.head(45), table.tail(5)]).write_parquet(tmp_path / "go.parquet")
    monkeypatch.setattr(sys, "argv", ["", str(tmp_path / "go.parquet")])
    runpy.run_path(Path(__file__).parents[2] / "examples" / "classifier.py")
    *printed, verdict = (line.split()[:2] for line in capsys.readouterr().out.splitlines())
    assert verdict[0] == "Against"
    assert printed == [[name, "fmax"] for name in ("composition", "prior", "nearest", "consensus")]
