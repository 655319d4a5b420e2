import json
import re
import subprocess
import sys

import polars as pl
import pytest

import protassay
from protassay.annotation.annotator import Annotator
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
    monkeypatch.setattr("protassay.annotation.job._BATCH", 2)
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


@pytest.fixture
def many(tmp_path):
    return write_fasta(tmp_path / "many.fasta", ((row["id"], row["sequence"]) for row in family_rows(30, 2, "test")))


def test_a_killed_job_goes_on_after_its_last_batch_and_writes_the_same(kb, many, tmp_path, monkeypatch):
    monkeypatch.setattr("protassay.annotation.job._BATCH", 20)
    program = (
        "import itertools, os, sys, protassay; from protassay.annotation import job as annotation_job, annotator\n"
        "annotation_job._BATCH, calls, real = 20, itertools.count(), annotator.Annotator.annotate\n"
        "annotator.Annotator.annotate = lambda *given: os.kill(os.getpid(), 9) if next(calls) == 2 else real(*given)\n"
        "protassay.annotate(sys.argv[1], kb=sys.argv[2], out=sys.argv[3])"
    )
    out = tmp_path / "out" / "a.tsv"
    assert (subprocess.run([sys.executable, "-c", program, many, kb, out]).returncode, out.exists()) == (-9, False)
    assert protassay.annotate(many, kb=kb, out=out).resumed == 40
    assert protassay.annotate(many, kb=kb, out=tmp_path / "whole.tsv").resumed == 0
    assert (out.read_text(), list(out.parent.iterdir())) == ((tmp_path / "whole.tsv").read_text(), [out])


@pytest.mark.parametrize(("change", "resumed"), [("nothing", 20), ("option", 0), ("sequence", 0), ("damage", 0)])
def test_only_whole_batches_of_the_same_job_are_taken_up(kb, many, tmp_path, monkeypatch, change, resumed):
    monkeypatch.setattr("protassay.annotation.job._BATCH", 20)
    real, out = Annotator.annotate, tmp_path / "a.tsv"

    def stop_at_the_second(annotator, batch):
        if batch[0].id != "test0_0":
            raise KeyboardInterrupt
        return real(annotator, batch)

    with monkeypatch.context() as patch:
        patch.setattr(Annotator, "annotate", stop_at_the_second)
        assert "interrupted; the same command goes on" in run("annotate", many, "--kb", kb, "--out", out).stderr
    if change == "sequence":
        many.write_text(many.read_text().replace("\n", "\nW", 1))
    if change == "damage":
        next(tmp_path.glob(".a.tsv.batches/*.json")).write_text("[{")
    assert (
        protassay.annotate(many, kb=kb, out=out, min_confidence=0.5 if change == "option" else None).resumed == resumed
    )


def test_a_log_shows_the_time_left(kb, many, tmp_path, monkeypatch):
    monkeypatch.setattr("protassay.annotation.job._BATCH", 20)
    monkeypatch.setattr("protassay.cli.console._SECONDS_BETWEEN_LOG_LINES", 0)
    done = run("annotate", many, "--kb", kb, "--out", tmp_path / "a.tsv")
    assert re.search(r"Annotating: 20 of 60, 0:00:\d\d left", done.stderr)


def test_no_time_left_is_guessed_from_one_step(kb, many, tmp_path, monkeypatch):
    monkeypatch.setattr("protassay.annotation.job._BATCH", 1)
    monkeypatch.setattr("protassay.cli.console._SECONDS_BETWEEN_LOG_LINES", 0)
    done = run("annotate", many, "--kb", kb, "--out", tmp_path / "a.tsv")
    assert re.search(r"Annotating: 1 of 60\nAnnotating: 2 of 60, \S+ left", done.stderr)
