import json

import polars as pl
import pytest

import protassay
from protassay.retrieval.reference import ReferenceSet
from tests.support.chat_server import completion, error
from tests.support.commands import run
from tests.support.families import family_rows, family_terms
from tests.support.ontologies import write_lines
from tests.support.tables import protein, read_rows, write_fasta, write_rows

pytestmark = pytest.mark.slow

MEMBER = family_rows(1, 1, "test")[0]["sequence"]


@pytest.fixture(scope="module")
def kb(tmp_path_factory):
    folder, rows = tmp_path_factory.mktemp("base"), family_rows(30, 6)
    for number, row in enumerate(rows):
        family = number // 6
        row |= {"interpro": f"IPR{family:06};", "description": f"=A ZF{family} protein.", "metadata": f"ZF{family}"}
    protassay.kb_build(write_rows(folder / "rows.jsonl", rows), out=folder / "kb")
    return folder / "kb"


@pytest.fixture
def queries(tmp_path):
    return write_fasta(tmp_path / "q.fasta", {"member one": MEMBER, "stranger": protein("stranger")})


def test_each_finding_has_a_confidence_and_its_hits_and_no_evidence_is_said(kb, queries, tmp_path):
    summary = protassay.annotate(queries, kb=kb, out=tmp_path / "a.jsonl", min_confidence=0.6)
    *findings, last = read_rows(tmp_path / "a.jsonl")
    assert (summary.queries, summary.no_evidence, last["query"], last["kind"]) == (2, 1, "stranger", "no evidence")
    assert {row["label"] or row["name"] for row in findings} >= {*family_terms(0), "IPR000000", "=A ZF0 protein."}
    assert all(row["evidence"].startswith("train0_") and 0.6 <= row["confidence"] <= 1 for row in findings)


def test_every_table_format_holds_the_same_rows_and_text_stays_text(kb, queries, tmp_path):
    for name in ("a.parquet", "a.json", "a.csv"):
        protassay.annotate(queries, kb=kb, out=tmp_path / name)
    rows = json.loads((tmp_path / "a.json").read_text())
    assert pl.read_parquet(tmp_path / "a.parquet").to_dicts() == rows
    assert pl.read_csv(tmp_path / "a.csv")["name"].to_list() == [
        f"'{row['name']}" if row["kind"] == "description" else row["name"] for row in rows
    ]


def test_cafa_output_is_read_by_the_evaluator(kb, queries, tmp_path):
    assert run("annotate", queries, "--kb", kb, "--out", tmp_path / "p" / "ours.tsv", "--format", "cafa").exit_code == 0
    truth = write_lines(tmp_path / "truth", [("member", term) for term in family_terms(0)])
    result = protassay.cafa(next(kb.glob("*/ontology.obo.gz")), tmp_path / "p", truth)
    assert [row["f"] for row in result.best["f"]] == [1, 1, 1]
    assert "stranger" not in (tmp_path / "p" / "ours.tsv").read_text()


def test_queries_are_read_a_batch_at_a_time_and_a_late_bad_record_is_skipped(kb, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr("protassay.retrieval.annotation_writer._BATCH", 2)
    sizes, retrieve = [], ReferenceSet.retrieve
    monkeypatch.setattr(
        ReferenceSet, "retrieve", lambda *given, **named: sizes.append(len(given[1])) or retrieve(*given, **named)
    )
    protassay.annotate(
        write_fasta(tmp_path / "q.fasta", enumerate([MEMBER] * 5 + ["MK7"])), kb=kb, out=tmp_path / "a.tsv"
    )
    assert sizes == [2, 2, 1]
    assert 'row 11: sequence holds "7"' in caplog.text


def test_a_model_writes_an_answer_from_the_hits_and_only_failures_are_asked_again(kb, queries, tmp_path, server):
    command = ["annotate", queries, "--kb", kb, "--out", tmp_path / "a.jsonl", "--model", "openai:m"]
    command += ["--base-url", server.url, "--concurrency", 1]
    server.script(completion('{"description": "A zinc finger."}'), error(400, "too long"))
    assert run(*command).exit_code == 1
    server.script(completion("Unknown."))
    assert run(*command).exit_code == 0
    prompts = [body["messages"][0]["content"] for body in server.bodies]
    assert (len(prompts), "=A ZF0 protein." in prompts[0], "found none" in prompts[2]) == (3, True, True)
    assert [row["name"] for row in read_rows(tmp_path / "a.jsonl") if row["kind"] == "answer"] == [
        "A zinc finger.",
        "Unknown.",
    ]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.jsonl", "q.fasta"]
