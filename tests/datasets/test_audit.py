import json
import subprocess
from pathlib import Path

import polars as pl
import pytest

import protassay
from tests.support.commands import run
from tests.support.tables import KINASE, NUCLEUS, go_row, mutated, protein, write_fasta, write_rows


@pytest.fixture
def data(tmp_path):
    rows = [go_row(f"t{number}", protein(number), [KINASE], "train") for number in range(3)]
    rows += [
        go_row("copy", protein(0), [KINASE]),
        go_row("=cousin", mutated(protein(1), 0.6), [NUCLEUS]),
        go_row("new", protein(8), [KINASE]),
        go_row("newer", protein(9), [KINASE]),
    ]
    return write_rows(tmp_path / "go.jsonl", rows)


def test_an_audit_gives_rates_distribution_and_closest_examples(data, out, engine):
    done = run("audit", data, "--out", out, "--json", "--engine", engine)
    audit = json.loads(done.stdout)
    assert [audit[field] for field in ("related", "label_match", "no_hit", "duplicates")] == [0.5, 0.25, 0.5, 1]
    assert audit["identity"] == {"no hit": 2, "<30": 0, "30-50": 0, "50-70": 1, "70-90": 0, "90+": 1}
    assert audit == json.loads((out / "audit.json").read_text())
    closest = pl.read_csv(out / "closest.tsv", separator="\t")
    assert closest.select("id", "closest_id").rows() == [
        ("copy", "t0"),
        ("'=cousin", "t1"),
        ("new", None),
        ("newer", None),
    ]


@pytest.mark.parametrize("number", [1, 2, 3])
def test_every_field_of_a_stored_audit_keeps_its_meaning(data, number):
    stored = protassay.Audit.model_validate_json(
        (Path(__file__).parents[1] / f"fixtures/audit-format-{number}.json").read_text()
    )
    varying = dict.fromkeys(("format", "version", "related_at"), True)
    if number < 3:
        varying |= {"relatives": True, "relatives_complete": True}
    varying["closest"] = {"__all__": {"evalue", "coverage", "related_up_to"}}
    assert protassay.audit(data).model_dump(exclude=varying) == stored.model_dump(exclude=varying)


def test_eval_reports_the_same_leakage(data, out, engine):
    leakage = protassay.evaluate(data, out=out, engine=engine).leakage.model_dump()
    assert leakage.items() <= protassay.audit(data).model_dump().items()


@pytest.mark.parametrize(
    ("options", "status"), [([0.5], 0), ([0.49], 1), ([0.25, "--max-identity", 0.7], 0), ([50], 2)]
)
def test_fail_above_is_a_gate(data, options, status):
    assert run("audit", data, "--fail-above", *options).exit_code == status


def test_plain_fasta_has_no_label_match_and_peptides_are_related(tmp_path):
    shared = {"site": "HCIAGLGR", "collagen": "GPPGPPGAPGPPGPPGPPGAPGPPGPPGPP"}
    files = [write_fasta(tmp_path / f"{name}.fasta", shared | {name: protein(name)}) for name in ("a", "b")]
    audit = protassay.audit(files[0], train=files[1])
    assert (audit.related, audit.label_match, audit.pooled) == (2 / 3, None, None)
    assert "66.7% of 3 test examples" in run("audit", files[0], "--train", files[1]).stdout


def test_labelled_tests_can_be_audited_against_fasta(data, tmp_path):
    audit = protassay.audit(data, train=write_fasta(tmp_path / "pretraining.fasta", {"x": protein(9)}))
    assert (audit.related, audit.label_match) == (0.25, None)


def test_fragments_need_no_options(tmp_path):
    rows = [
        {"uid": "u", "interpro_id": "IPR1", "seq_fragment": "HCIA|GLGR", "split": split} for split in ("train", "test")
    ]
    assert protassay.audit(write_rows(tmp_path / "f.jsonl", rows)).label_match == 1


def test_pooling_shows_what_leaks_between_subtasks(tmp_path):
    for subtask, (train, test) in {"x": (0, 1), "y": (1, 2)}.items():
        rows = [go_row("t", protein(train), [KINASE], "train"), go_row("q", protein(test), [KINASE])]
        write_rows(tmp_path / f"{subtask}.jsonl", rows)
    audit = protassay.audit(tmp_path)
    assert {name: found.related for name, found in audit.subtasks.items()} == {"x": 0, "y": 0}
    assert (audit.related, audit.pooled.related, audit.pooled.duplicates) == (0.5, 0.5, 1)


def test_a_table_with_only_train_rows_cannot_be_audited(tmp_path):
    with pytest.raises(protassay.InputError, match="needs test rows and other, training rows"):
        protassay.audit(write_rows(tmp_path / "go.jsonl", [go_row("t", protein(0), [KINASE], "train")]))


def test_the_paper_s_protocol_runs_its_exact_command(data, mmseqs, monkeypatch):
    commands, real_run = [], subprocess.run
    monkeypatch.setattr(
        subprocess, "run", lambda command, **options: commands.append(command) or real_run(command, **options)
    )
    audit = protassay.audit(data, protocol="paper")
    assert [" ".join(command[1:]) for command in commands] == [
        "easy-search --max-accept 1 -e 1e5 -v 0 test_seqs.fasta train_seqs.fasta result.m8 tmp"
    ]
    assert [row.paper_hit_id for row in audit.closest[:2]] == ["t0", "t1"]
    assert audit.label_match == sum(row.paper_hit_id is not None for row in audit.closest if row.id != "=cousin") / 4
    assert "first accepted" in audit.notes[-1]
