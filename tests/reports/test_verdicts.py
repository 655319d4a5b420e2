import json
import re
from html.parser import HTMLParser

import polars as pl
import pytest

import protassay
from protassay.reports.caveats import caveats
from protassay.reports.verdict_table import VerdictTable
from tests.support.chat_server import error
from tests.support.commands import run
from tests.support.constant import Constant
from tests.support.families import family_rows
from tests.support.tables import KINASE, NUCLEUS, mcq_row, mcq_rows, protein, write_rows


def words(summary):
    return " ".join([VerdictTable(summary).headline, *caveats(summary)])


@pytest.mark.slow
def test_a_model_is_compared_with_the_best_baseline(data, out):
    results = protassay.evaluate(data, out=out, models=[Constant(f"{KINASE} {NUCLEUS}")]).results
    assert results["m"].versus == results["m"].differences["ontology_f1"]
    assert results["m"].differences["smin"].value < 0
    versus = results["m"].differences["f1"]
    assert (versus.baseline, versus.metric) == ("nearest", "f1")
    assert 0 < versus.low < versus.value == pytest.approx(1 - 10 / 12 * 2 / 3)
    assert results["nearest"].versus is None


@pytest.mark.parametrize(
    ("reply", "context", "verdict"),
    [
        (f"{KINASE} {NUCLEUS}", "sequence", "m beats a sequence search, nearest, in ontology_f1"),
        (f"{KINASE} {NUCLEUS}", "standard", "m beats the best baseline, nearest, .* it saw id, sequence;"),
        (KINASE, "sequence", "m cannot be told apart from a sequence search"),
        ("no idea", "sequence", "m loses to a sequence search"),
    ],
)
@pytest.mark.slow
def test_the_verdict_claims_only_what_was_shown(data, out, reply, context, verdict):
    summary = protassay.evaluate(data, out=out, models=[Constant(reply)], context=context)
    assert re.match(verdict, words(summary))
    assert VerdictTable(summary).headings == ["all 12 examples", "the 2 with no training relative"]


@pytest.mark.slow
def test_the_verdict_warns_of_replies_that_were_cut_off(data, tmp_path, out):
    rows = [{"id": f"q{at}", "reply": KINASE, "finish_reason": "stop" if at else "length"} for at in range(12)]
    replies = write_rows(tmp_path / "replies.jsonl", rows)
    assert "cut off" in words(protassay.score(data, replies, out=tmp_path / "scored"))


@pytest.mark.slow
def test_the_report_is_self_contained_and_holds_the_figures(data, out):
    summary = protassay.evaluate(data, out=out, models=[Constant(KINASE)])
    page = (out / "report.html").read_text()
    score = summary.results["nearest"].metrics["f1"]
    for text in (
        VerdictTable(summary).headline,
        *caveats(summary),
        f"{score.low:.3f} to {score.high:.3f}",
        "83.3%",
        score.signature,
    ):
        assert text in page
    assert not re.search(r"<link|src=|url\((?!#)|https?://", page)


def test_outside_text_stays_text_in_the_page_and_the_terminal(server, tmp_path, out):
    hostile = "<img src=x>[red]\x1b[2J"
    rows = [row | {"annotation": f"{hostile}{number}"} for number, row in enumerate(mcq_rows(2))]
    server.script(error(400, hostile))
    model = ["--model", f"openai:{hostile}", "--base-url", server.url]
    done = run("eval", write_rows(tmp_path / "q.jsonl", rows), "--out", out, *model)
    assert "\x1b" not in done.output
    assert r"[red]\x1b[2J" in done.stdout
    assert r"[red]\x1b[2J" in done.stderr
    parser, tags = HTMLParser(), []
    parser.handle_starttag = lambda tag, attributes: tags.append(tag)
    parser.feed(page := (out / "report.html").read_text())
    assert "&lt;img src=x&gt;" in page
    assert "img" not in tags


@pytest.fixture(scope="module")
def families(tmp_path_factory):
    folder = tmp_path_factory.mktemp("families")
    rows = family_rows(20, 5) + family_rows(24, 1, "test")
    protassay.evaluate(data := write_rows(folder / "go.jsonl", rows), out=folder / "run")
    return data, pl.read_parquet(folder / "run" / "examples.parquet")


@pytest.mark.parametrize("baseline", ["prior", "nearest", "consensus"])
@pytest.mark.parametrize("column", ["reply", "scored_reply"])
@pytest.mark.slow
def test_a_baseline_s_own_replies_score_as_it_does(families, tmp_path, out, baseline, column):
    data, table = families
    table.filter(result=baseline).select("id", reply=column).write_ndjson(tmp_path / "replies.jsonl")
    summary = protassay.score(data, tmp_path / "replies.jsonl", out=out)
    ours, theirs = summary.results["replies"], summary.results[baseline]
    alike = ("ontology_f1", "list_fmax", "f1") if column == "reply" else ("fmax", "weighted_fmax", "smin")
    assert [ours.metrics[name] for name in alike] == [theirs.metrics[name] for name in alike]
    assert ours.gives_scores == (column == "scored_reply" and theirs.gives_scores)
    assert ours.versus.metric == summary.metric == ("fmax" if ours.gives_scores else "ontology_f1")
    against_itself = [each for each in ours.differences.values() if each.baseline == baseline]
    assert baseline != "consensus" or ours.versus in against_itself
    for difference in against_itself:
        if difference.metric in alike:
            assert (difference.value, difference.low, difference.high) == (0, 0, 0)


@pytest.mark.slow
def test_one_score_for_every_term_is_a_list(families, tmp_path, out):
    data, table = families
    replies = table.filter(result="consensus").select("id", pl.col("reply").str.replace_all(r"(\d{7})", "$1 0.9\n"))
    replies.write_ndjson(tmp_path / "replies.jsonl")
    versus = protassay.score(data, tmp_path / "replies.jsonl", out=out).results["replies"].versus
    assert (versus.metric, versus.value) == ("ontology_f1", 0)


@pytest.mark.parametrize("limit", [1, 5, 9])
@pytest.mark.slow
def test_a_handful_of_examples_gives_no_significance(data, out, limit):
    summary = protassay.evaluate(data, out=out, models=[Constant(f"{KINASE} {NUCLEUS}")], limit=limit)
    versus = summary.results["m"].versus
    assert versus.low < 0 < versus.value < versus.high
    assert versus.verdict == "undecided"
    assert f"intervals and verdicts need 10 groups, not {limit} example" in words(summary)


def test_nor_do_a_handful_of_differences_among_many(tmp_path, out):
    rows = [mcq_row(f"q{at}", protein(at, 30), "IPR000001" if at < 5 else "IPR000002") for at in range(100)]
    data = write_rows(tmp_path / "q.jsonl", [*rows, mcq_row("t", protein("t"), "IPR000002", "train")])
    replies = write_rows(tmp_path / "r.jsonl", [{"id": row["uid"], "reply": row["correct_letter"]} for row in rows])
    versus = protassay.score(data, replies, out=out).results["replies"].versus
    assert (versus.low, versus.value) == (0, 0.05)


@pytest.mark.slow
def test_a_model_whose_calls_mostly_failed_gets_a_cause_and_no_verdict(server, data, out):
    server.script(*(error(400, f"request req_{at}a blocked") for at in range(6)), *(error(400, "other") for _ in "ab"))
    done = run("eval", data, "--out", out, "--model", "openai:m", "--base-url", server.url, "--concurrency", 1)
    assert json.loads((out / "summary.json").read_text())["results"]["openai:m"]["versus"] is None
    assert re.search(r"openai:m( +-)+ *\n", done.stdout)
    for text in (" ".join(done.stdout.split()), (out / "report.html").read_text()):
        assert "no verdict, because 8 of 12 replies failed" in text
        assert "HTTP 400: request req_0a blocked" in text


def test_baselines_that_learnt_from_other_labels_are_no_measure():
    rows = {"id": ["a", "b"], "split": ["train", "test"], "sequence": [protein("a"), protein("b")]}
    for label, is_warned in ((NUCLEUS, True), (KINASE, False)):
        summary = protassay.score(pl.DataFrame(rows | {"go_ids": [label, KINASE]}), {"b": KINASE})
        assert ("Every baseline scores 0" in words(summary)) == is_warned
