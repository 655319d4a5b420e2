import json

import polars as pl
import pytest

import protassay
from tests.support.commands import run
from tests.support.tables import contents, mcq_rows, write_rows


@pytest.fixture
def replies(tmp_path):
    return lambda *pairs: write_rows(tmp_path / "given.jsonl", [{"id": key, "reply": text} for key, text in pairs])


def test_every_example_stays_in_the_denominator_and_odd_ids_are_reported(questions, replies, out):
    given = replies(("q0", "C"), ("q1", "C"), ("q1", "C"), ("q2", "hm"), ("q3", None), ("q4", "B"), ("zz", "C"))
    done = run("score", questions, given, "--out", out, "--json")
    summary = json.loads(done.stdout)
    result = summary["results"]["replies"]
    assert [result[count] for count in ("answered", "unparsed", "truncated", "failed")] == [3, 1, 0, 2]
    assert result["metrics"]["accuracy"]["value"] == pytest.approx(2 / 6)
    assert (summary["unknown_ids"], summary["repeated_ids"]) == (["zz"], ["q1"])
    assert "zz" in done.stderr
    assert "q1" in done.stderr
    assert done.exit_code == 1
    assert summary == json.loads((out / "summary.json").read_text())
    table = pl.read_parquet(out / "examples.parquet")
    assert table["status"].to_list() == ["answered", "answered", "unparsed", "failed", "answered", "failed"]
    assert table["accuracy"].to_list() == [1, 1, 0, 0, 0, 0]


def test_an_eval_journal_scores_as_it_did(server, questions, tmp_path, out):
    first = protassay.evaluate(questions, out=tmp_path / "eval", models=["openai:m"], base_url=server.url)
    second = protassay.score(questions, tmp_path / "eval" / "replies.jsonl", out=out)
    assert second.results["replies"].metrics == first.results["openai:m"].metrics


def test_two_models_replies_are_not_mixed(questions, tmp_path, out):
    given = write_rows(tmp_path / "two.jsonl", [{"model": name, "id": "q0", "reply": name} for name in "CD"])
    results = protassay.score(questions, given, out=out, limit=1).models
    assert {name: each.metrics["accuracy"].value for name, each in results.items()} == {"C": 1, "D": 0}


def test_an_eval_folder_is_not_overwritten(server, questions, replies, out):
    protassay.evaluate(questions, out=out, models=["openai:m"], base_url=server.url)
    before = contents(out)
    with pytest.raises(protassay.InputError, match="holds a run of `protassay eval`"):
        protassay.score(questions, replies(("q0", "A")), out=out)
    assert contents(out) == before


def test_reply_columns_can_be_mapped(questions, tmp_path, out):
    given = tmp_path / "given.csv"
    given.write_text("Question,Output\nq0,C\n")
    summary = protassay.score(questions, given, out=out, columns={"id": "Question", "reply": "Output"}, limit=1)
    assert summary.results["replies"].metrics["accuracy"].value == 1


def test_an_id_needs_its_subtask_only_where_it_is_ambiguous(tmp_path, replies, out):
    first, second, third = mcq_rows(3)
    other = first | {"seq_fragment": third["seq_fragment"]}
    data = write_rows(
        tmp_path / "two.jsonl", [first, second, *({**row, "annotation": "Act"} for row in (other, third))]
    )
    summary = protassay.score(data, replies(("Evo/q0", "B"), ("Act/q0", "C"), ("q1", "A"), ("q2", "C")), out=out)
    groups = summary.results["replies"].groups["subtask"]
    assert {name: group.metrics["accuracy"].value for name, group in groups.items()} == {"Evo": 0, "Act": 1}
    with pytest.raises(protassay.InputError, match=r"q0 stands for 2 examples.*Evo/q0, Act/q0"):
        protassay.score(data, replies(("q0", "C")))


def test_a_reply_past_the_limit_is_refused(questions, replies, out):
    with pytest.raises(protassay.InputError, match=r"row 1: .* 10 MB"):
        protassay.score(questions, replies(("q0", "C" * 10_000_001)), out=out)
