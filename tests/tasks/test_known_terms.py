"""Terms that a protein already had count neither for nor against, wherever a reply is graded."""

import polars as pl
import pytest

import protassay
from protassay.rewards import reward
from tests.support.commands import run
from tests.support.ontologies import write_lines
from tests.support.tables import ATP_BINDING, CYTOSOL, KINASE, NUCLEUS, go_row, load, mutated, protein, write_rows

TRANSFERASE, CATALYTIC, HYDROLASE, NEWER = "GO:0016740", "GO:0003824", "GO:0016787", "GO:0999999"
OWN = protein(1)
KNOWN = [TRANSFERASE, ATP_BINDING]


@pytest.fixture
def table(tmp_path):
    rows = [
        go_row("p", OWN, KNOWN, "train"),
        go_row("relative", mutated(OWN, 0.7), [KINASE, ATP_BINDING, NUCLEUS], "train"),
        go_row("other", protein(2), [ATP_BINDING, CYTOSOL], "train"),
        go_row("p", OWN, [NUCLEUS], setting="LK", known_go_ids=KNOWN),
        go_row("p", OWN, [KINASE], setting="PK", known_go_ids=KNOWN),
    ]
    return write_rows(tmp_path / "go.jsonl", rows)


def in_pk(summary, result, metric):
    return summary.results[result].groups["setting"]["PK"].metrics[metric].value


@pytest.mark.parametrize(
    ("reply", "expected"),
    [(KINASE, 1), (f"{KINASE} {ATP_BINDING} {CATALYTIC}", 1), (f"{TRANSFERASE} {ATP_BINDING}", 0)],
)
def test_known_terms_and_their_ancestors_neither_earn_nor_cost(table, reply, expected):
    summary = protassay.score(table, {"p": reply}, baselines=False)
    [name] = summary.results
    assert [in_pk(summary, name, metric) for metric in ("f1", "ontology_f1", "fmax")] == [expected] * 3
    assert in_pk(summary, name, "smin") == 0 if expected else in_pk(summary, name, "smin") > 0
    assert (summary.results[name].answered, summary.results[name].failed) == (2, 0)
    assert summary.table()["false"].list.contains(ATP_BINDING).sum() == 0


def test_a_wrong_term_still_costs(table):
    summary = protassay.score(table, {"p": f"{KINASE} {HYDROLASE} {ATP_BINDING}"}, baselines=False)
    [name] = summary.results
    # Kinase gains itself and one ancestor; hydrolase's only ancestor is known.
    assert (in_pk(summary, name, "f1"), in_pk(summary, name, "fmax")) == pytest.approx((2 / 3, 4 / 5))


def test_exported_references_carry_the_known_terms_to_the_reward(table, out):
    reply = f"{KINASE} {HYDROLASE} {ATP_BINDING}"
    protassay.export(table, to="trl", out=out)
    reference = pl.read_parquet(out / "test.parquet")["reference"].to_list()[1]
    graded = protassay.score(table, {"p": reply}, baselines=False).table()
    for name in ("f1", "ontology_f1"):
        assert reward(name, reply, reference, out) == reward(name, reply, " ".join(reference), out) == graded[name][1]
        assert reward(name, reply, reference, out) != reward(name, reply, [KINASE], out)
    assert protassay.grade("go", [reply], [reference])["fmax"] == pytest.approx(4 / 5)


@pytest.mark.parametrize("context", [None, "sequence"])
def test_baselines_look_past_the_protein_s_own_earlier_row(table, context):
    summary = protassay.evaluate(table, context=context)
    assert in_pk(summary, "nearest", "ontology_f1") == 1
    assert in_pk(summary, "consensus", "ontology_f1") == 1
    assert not any(term in reply for reply in summary.table()["reply"] for term in KNOWN)


def test_prompts_name_the_known_terms_only_if_the_context_has_them(table):
    assert f"{ATP_BINDING} ATP binding" in str(load(table, context="standard").prompts)
    assert ATP_BINDING not in str(load(table).prompts)


def test_a_row_with_nothing_new_is_no_example(tmp_path):
    rows = [go_row("a", OWN, [CATALYTIC], known_go_ids=KNOWN), go_row("b", OWN, [KINASE], known_go_ids=None)]
    assert [example.id for example in load(write_rows(tmp_path / "go.jsonl", rows)).examples] == ["b"]


def test_the_terminal_shows_each_setting_for_a_cafa_file(table, tmp_path, out):
    predictions = write_lines(tmp_path / "mine.tsv", [("p", KINASE, 0.9), ("p", CYTOSOL, 0.5)])
    printed = " ".join(run("score", table, predictions, "--out", out, "--no-baselines").stdout.split())
    assert "fmax by setting LK (1) PK (1)" in printed
    assert "0 failed" in printed


def test_terms_newer_than_the_release_get_their_share_and_the_remedy(tmp_path, out):
    rows = [go_row(str(at), protein(at), [KINASE, *[NEWER] * (not at)]) for at in range(4)]
    printed = " ".join(run("eval", write_rows(tmp_path / "go.jsonl", rows), "--out", out).stdout.split())
    assert "25.0% of the examples have a term that is newer" in printed
    assert "--ontology go@current" in printed
