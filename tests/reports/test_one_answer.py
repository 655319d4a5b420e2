"""Each question has one answer, and none comes from part of the work."""

import polars as pl
import pytest

import protassay
from protassay.reports.caveats import caveats
from tests.support.chat_server import completion
from tests.support.commands import run
from tests.support.constant import Constant
from tests.support.tables import ATP_BINDING, KINASE, NUCLEUS, go_row, protein, text_row, write_rows

pytestmark = pytest.mark.slow

IDS = [f"q{number}" for number in range(40)]
DNA_BINDING = "GO:0003677"


@pytest.fixture(scope="module")
def table():
    """`nearest` is right on half of the examples. The others are mostly X, so that no weak hit is right by luck."""
    rows = [go_row(f"f{number}", protein(f"f{number}", 35), [ATP_BINDING], "train") for number in range(200)]
    rows += [go_row(f"t{number}", protein(number, 60), [KINASE], "train") for number in range(20)]
    sequences = [protein(number, 60) if number < 20 else "X" * 40 + protein(number, 3) for number in range(len(IDS))]
    return pl.DataFrame(rows + [go_row(*each, [KINASE]) for each in zip(IDS, sequences, strict=True)])


def right_on(number, otherwise=DNA_BINDING):
    return {name: KINASE if place < number else otherwise for place, name in enumerate(IDS)}


def scored(table, replies, **options):
    return protassay.score(table, list(replies.values()), names=list(replies), **options)


def test_a_third_model_changes_no_verdict_on_two_others(table, out):
    ranks_well = dict.fromkeys(IDS, f"{KINASE} 0.4\n{DNA_BINDING} 0.1")
    is_confident = dict.fromkeys(IDS, f"{KINASE} 0.8\n{DNA_BINDING} 0.9")
    [alone] = scored(table, {"a": ranks_well, "b": is_confident}).pairs
    among = scored(table, {"a": ranks_well, "b": is_confident, "c": right_on(30)}, out=out)
    assert (alone.metric, alone.verdict, among.metric) == ("fmax", "beats", "ontology_f1")
    assert among.pairs[0] == alone
    against = protassay.report(out, against="b").results
    for name, pair, sign in (("a", alone, 1), ("c", among.pairs[2], -1)):
        assert (against[name].versus.metric, against[name].versus.value) == (pair.metric, sign * pair.value)


@pytest.mark.parametrize("metric", [None, "fmax", "smin"])
def test_a_margin_is_the_difference_of_the_two_scores(table, metric):
    summary = scored(
        table, {"list": right_on(30), "scores": right_on(9, f"{KINASE} 0.3\n{NUCLEUS} 0.2")}, metric=metric
    )
    results = summary.results
    margins = [(pair.a, pair.b, pair) for pair in summary.pairs]
    margins += [
        (name, each.baseline, each) for name in ("list", "scores") for each in results[name].differences.values()
    ]
    for first, second, margin in margins:
        ours, theirs = (results[name].metrics[margin.metric].value for name in (first, second))
        assert margin.value == pytest.approx(ours - theirs)


def test_among_many_models_a_narrow_win_does_not_stand(table):
    others = {f"m{number}": right_on(20 + number % 2) for number in range(9)}
    alone, among = (scored(table, {"a": right_on(26)} | rest).results["a"].versus for rest in ({}, others))
    assert (alone.verdict, alone.adjusted_verdict) == ("beats", "beats")
    assert (among.verdict, among.adjusted_verdict) == ("beats", "undecided")


def test_one_table_has_every_verdict_and_each_caveat_stands_once(table, tmp_path, out):
    table.write_parquet(data := tmp_path / "go.parquet")
    files = [
        write_rows(tmp_path / f"{name}.jsonl", [{"id": key, "reply": reply} for key, reply in right_on(right).items()])
        for name, right in {"good": 40, "even": 21, "poor": 0}.items()
    ]
    printed = run("score", data, *files, "--out", out).stdout
    protassay.report(out, out=tmp_path / "paper", formats=["markdown", "latex", "csv"])
    shown = [printed, *((tmp_path / "paper" / name).read_text() for name in ("report.html", "table.md", "table.tex"))]
    for text in (" ".join(each.split()) for each in shown):
        assert all(words in text for words in ("beats nearest", "loses to nearest", "undecided against nearest"))
        assert "could show a gap of 0.2" in text
        assert text.count("what it was shown is not known") == 1
    verdicts = pl.read_csv(tmp_path / "paper" / "table.csv")["versus_verdict"].drop_nulls()
    assert verdicts.to_list() == ["beats", "undecided", "loses"]


def test_unnamed_replies_on_two_data_sets_are_not_one_model(table, tmp_path):
    for name, rows in {"a": table, "b": table.head(235)}.items():
        protassay.score(rows, right_on(30), out=tmp_path / name)
        protassay.score(rows, right_on(30), out=tmp_path / f"named-{name}", names="mine")
    overview = protassay.report([tmp_path / name for name in ("a", "b", "named-a", "named-b")], against="replies")
    models = {name: list(summary.models) for name, summary in overview.datasets.items()}
    assert models == {"data (a)": ["replies (a)", "mine"], "data (b)": ["replies (b)", "mine"]}
    assert overview.datasets["data (b)"].against == "replies (b)"


def test_a_model_that_was_always_cut_off_while_reasoning_gets_no_verdict(table, server):
    server.respond = lambda body, request: completion(f"<think>It could be {KINASE}", "length")
    asked = protassay.evaluate(table, models="openai:m", base_url=server.url)
    given = protassay.score(table, dict.fromkeys(IDS, "<think>It could be"))
    for summary, remedy in ((asked, "Raise --max-tokens"), (given, "Raise the model's token limit")):
        [result] = summary.models.values()
        assert (result.versus, result.is_finished) == (None, False)
        assert f"no verdict, because 40 of 40 replies were cut off. {remedy}" in caveats(summary)[0]


@pytest.mark.parametrize(
    ("right", "missing", "verdict", "is_withheld"),
    [(0, 16, "undecided", True), (20, 16, "undecided", True), (0, 2, "loses", False), (32, 8, "beats", False)],
)
def test_a_verdict_is_withheld_if_the_missing_work_could_change_it(table, right, missing, verdict, is_withheld):
    result = protassay.score(table, dict(list(right_on(right).items())[:-missing])).results["replies"]
    assert (result.versus.verdict, result.versus.withheld, bool(result.withheld)) == (verdict, *[is_withheld] * 2)


def test_a_few_readable_judgements_are_no_score(server):
    rows = [text_row(f"q{at}", protein(at, 40), f"It has domain {at}.", "") for at in range(20)]
    replies = {row["id"]: row["description"] for row in rows}
    readable = '{"reason": "Right.", "score": 10}'
    server.respond = lambda body, request: completion(readable if "domain 1." in str(body) else "Nice.")
    judging = {"judge": "openai:j", "judge_base_url": server.url, "metric": "judge"}
    result = protassay.score(pl.DataFrame(rows), replies, **judging).results["replies"]
    assert "judge" not in result.metrics
    assert "no grade to 19 of 20 replies" in result.withheld
    server.respond = lambda body, request: completion("Nice." if "domain 1." in str(body) else readable)
    assert protassay.score(pl.DataFrame(rows), replies, **judging).results["replies"].metrics["judge"].value == 1


def test_the_prior_is_tuned_for_the_metric_that_judges_it():
    """One term is stated most often, but the siblings that most rows have share a parent."""
    siblings = ["GO:0004672", "GO:0004396", "GO:0004017", "GO:0004797", "GO:0004335", "GO:0004370"]
    terms = [[ATP_BINDING], [ATP_BINDING], *zip(siblings)] * 4
    rows = [
        go_row(f"p{at}", protein(at, 40), list(each), "train" if at < 24 else "test") for at, each in enumerate(terms)
    ]
    for metric, constant in ((None, KINASE), ("f1", ATP_BINDING)):
        summary = protassay.evaluate(pl.DataFrame(rows), models=[Constant(constant)], metric=metric)
        prior, model = (summary.results[name].metrics[summary.metric].value for name in ("prior", "m"))
        assert prior >= model > 0.2


def test_naming_both_of_two_classes_does_not_beat_the_prior():
    rows = [
        {"sequence": protein(at, 40), "label": "ab"[at % 2], "split": "test" if at < 20 else "train"}
        for at in range(40)
    ]
    results = protassay.evaluate(pl.DataFrame(rows), models=[Constant("[ANSWER]a; b[/ANSWER]")]).results
    assert results["m"].metrics["label_f1"].value == results["prior"].metrics["label_f1"].value == pytest.approx(2 / 3)
