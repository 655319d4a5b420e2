"""Files as they are published, and as users of other tools reported them."""

import csv
import gzip
import json
import os
import signal
import unicodedata
import zipfile
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import protassay
from protassay import InputError
from protassay.formats import files
from protassay.formats.files import BUNDLED
from protassay.formats.grids import as_inert_cell
from protassay.formats.obo import load_ontology
from protassay.formats.tables import read_table
from protassay.retrieval.kb.knowledge_base import KnowledgeBase
from tests.support.commands import run, start, wait_until
from tests.support.tables import (
    ATP_BINDING,
    KINASE,
    NUCLEUS,
    go_row,
    load,
    protein,
    text_row,
    write_fasta,
    write_rows,
)

CASES = Path(__file__).parent / "cases"
TARGETS, REPLIES = CASES / "targets.fasta", CASES / "tables" / "p1_replies.jsonl"
ONTOLOGY = BUNDLED / "go.obo.xz"
GAF = f"!gaf-version: 2.2\nUniProtKB\tt1\tX\tenables\t{KINASE}\tPMID:1\tIDA\t\tF\t\t\tprotein\ttaxon:1\t20200101\tX\n"


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def written(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)
    return Path(name)


def stored(*sources):
    protassay.kb_build(sources, out="kb")
    return {record.id: record for record in KnowledgeBase(Path("kb")).records}


@pytest.mark.parametrize(
    ("name", "noticed"),
    [("unavailable.fasta", "g2"), ("empty_record.fasta", "g2"), ("inner_stop.fasta", "stop"), ("comment.txt", "")],
)
@pytest.mark.slow
def test_one_bad_record_does_not_end_a_proteome(name, noticed, caplog):
    assert protassay.search_sequences(CASES / "fasta" / name, TARGETS, out="hits.tsv").queries == 2
    assert [line.split()[:2] for line in Path("hits.tsv").read_text().splitlines()] == [["g1", "t1"], ["g3", "t2"]]
    assert (noticed in caplog.text, bool(caplog.text)) == (True, bool(noticed))
    stored(TARGETS, CASES / "sources" / "train_terms.tsv")
    caplog.clear()
    assert protassay.annotate(CASES / "fasta" / name, kb="kb", out="a.tsv").queries == 2
    assert noticed in caplog.text


def test_split_keeps_a_skipped_record_as_dropped():
    records = {f"p{at}": protein(at) for at in range(10)} | {"bad": "No protein sequence available"}
    protassay.split(write_fasta(Path("all.fasta"), records), out="split.fasta")
    assert ">bad split=dropped" in Path("split.fasta").read_text()


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ({"go_ids": f"[{KINASE}, \u2026]"}, "cut short"),
        ({"go_ids": f"['{KINASE}', '{NUCLEUS}'"}, "cut short"),
        ({"sequence": "MSANGAVWGRVRSRLRAF..."}, "cut short"),
        ({"sequence": "Sequence unavailable"}, "expected amino-acid letters"),
    ],
)
def test_a_cell_that_lost_its_content_is_an_error(cells, cause):
    with pytest.raises(InputError, match=f"row 1: .*{cause}"):
        load(write_rows(Path("go.jsonl"), [go_row("p", "MKV", [KINASE]) | cells]))
    with pytest.raises(InputError, match=r"elided\.csv, row 2: go_ids was cut short"):
        load(CASES / "tables" / "elided.csv")


def test_a_uniprot_export_by_aspect_is_a_go_table():
    summary = protassay.score(CASES / "tables" / "uniprot_aspects.tsv", REPLIES, out="run")
    assert summary.results["replies"].metrics["f1"].value == 1


@pytest.mark.parametrize("as_text", [str, json.dumps, dict])
def test_mol_instructions_keeps_its_split_and_entities(as_text):
    rows = json.loads((CASES / "tables" / "mol_instructions.json").read_text())
    rows = [row | {"metadata": as_text(json.loads(row["metadata"].replace("'", '"')))} for row in rows]
    for path in (CASES / "tables" / "mol_instructions.json", write_rows(Path("rows.jsonl"), rows)):
        dataset = load(path)
        assert [example.answer.metadata for example in dataset.examples] == ["SH3"]
        assert [len(reference) for reference in dataset.training_by_subtask.values()] == [2]


@pytest.mark.parametrize("given", ["hub", "hub/data/Protein-oriented_Instructions.zip"])
def test_mol_instructions_as_published(given):
    content = (CASES / "tables" / "mol_instructions.json").read_text()
    design = [{"instruction": "Design.", "input": "1. It binds ATP", "output": f"Here:\n```\n{protein(0)}\n```"}]
    Path("hub/data").mkdir(parents=True)
    with zipfile.ZipFile("hub/data/Protein-oriented_Instructions.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in {"domain_motif": content, "protein_function": content, "protein_design": design}.items():
            text = text if isinstance(text, str) else json.dumps(text)
            archive.writestr(f"Protein-oriented_Instructions/{name}.json", text)
        archive.writestr("__MACOSX/Protein-oriented_Instructions/._domain_motif.json", b"\0\5")
    with zipfile.ZipFile("hub/data/Molecule-oriented_Instructions.zip", "w") as archive:
        archive.writestr("a.json", json.dumps([{"instruction": "Describe.", "input": "[C][O]", "output": "Methanol"}]))
    dataset = load(Path(given))
    assert [example.subtask.removeprefix("data/") for example in dataset.examples] == [
        "domain_motif",
        "protein_function",
    ]
    assert any("protein_design" in note for note in dataset.notes)
    with pytest.raises(InputError, match="protein_design, which is no function task"):
        load(write_rows(Path("design.jsonl"), design))


@pytest.mark.parametrize("aspect", [None, "mf"])
def test_an_unlabelled_training_sequence_still_leaks(aspect):
    data = CASES / "tables" / "unlabelled_train.csv"
    audit = protassay.audit(data, aspect=aspect, out="audit")
    assert (audit.related, audit.duplicates, audit.training) == (1, 2, 3)
    assert pl.read_csv("audit/closest.tsv", separator="\t")["coverage"].to_list() == [1, 1]
    assert protassay.evaluate(data, aspect=aspect, out="run").leakage.related == 1


def test_a_blank_description_neither_ends_an_audit_nor_hides_a_label_that_leaks():
    rows = [text_row("a", protein(0), "", "", "train"), text_row("b", protein(0)[:150], "SH3", "SH3", "train")]
    audit = protassay.audit(write_rows(Path("text.jsonl"), [*rows, text_row("q", protein(0), "SH3", "SH3")]))
    assert (audit.closest[0].closest_id, audit.label_match) == ("a", 1)


def test_a_test_set_whose_labels_are_withheld_can_be_audited():
    rows = [go_row("a", protein(0), [KINASE], "train"), go_row("q", protein(0), [])]
    audit = protassay.audit(write_rows(Path("go.jsonl"), rows))
    assert (audit.related, audit.label_match) == (1, None)


def test_any_csv_reader_gets_a_list_item_back():
    protassay.split(CASES / "tables" / "dash.csv", out="split.csv", test_size=0.25)
    with Path("split.csv").open(newline="") as lines:
        assert {row["description"] for row in csv.DictReader(lines)} == {"- Cyclin"}


def test_formulas_stay_text_and_control_bytes_are_spelled_out():
    for text in ("- Na(+)/H(+) antiporter\n- NAD(P)H oxidase (EC 1.6.3.1)", "--MKV-LA", "+ strand", "-1.5"):
        assert as_inert_cell(text) == text
    for text in ("- SUM (A1)", "-2+3+cmd|' /C calc'!A0", "+HYPERLINK(A1)", "- abc+CHAR(65)", "- 1+1", "@x", " =x"):
        assert as_inert_cell(text) == f"'{text}"
    assert as_inert_cell("a\0b\x1b[2J\tc") == "a\\x00b\\x1b[2J\tc"


def test_search_writes_ids_as_text_in_the_format_that_its_name_asks_for():
    proteins = write_fasta(Path("p.fasta"), {"=1+1": protein(0)})
    for name in ("hits.m8", "hits.csv", "hits.parquet"):
        protassay.search_sequences(proteins, proteins, out=name)
    assert Path("hits.m8").read_text().startswith("'=1+1\t'=1+1\t100.000\t")
    assert pl.read_csv("hits.csv").row(0)[:3] == ("'=1+1", "'=1+1", 100)
    assert pl.read_parquet("hits.parquet").row(0)[:3] == ("=1+1", "=1+1", 100)


def test_test_files_by_aspect_are_subtasks_that_share_the_training_file():
    assert [example.id for example in load(CASES / "by_aspect").examples] == ["bp/p1", "mf/p1"]
    for name in ("test_mf", "test_bp", "train_a", "train_b"):
        write_rows(Path(f"set/data/{name}.jsonl"), [{"sequence": protein(name), "go_ids": KINASE}])
    assert {name: len(rows) for name, rows in load(Path("set")).training_by_subtask.items()} == {
        "data/bp": 2,
        "data/mf": 2,
    }


def test_a_hub_layout_is_read_from_its_data_folder():
    assert [example.id for example in load(CASES / "hub_layout").examples] == ["u1"]


def test_a_damaged_table_in_a_folder_is_never_passed_over():
    write_rows(Path("set/a.jsonl"), [go_row("p", protein(0), [KINASE])])
    written("set/labels.json", "[1, 2]")
    assert "labels.json" in load(Path("set")).notes[0]
    written("set/b.csv", f"id,sequence,go_ids\np,{protein(1)}")
    with pytest.raises(InputError, match=r"b\.csv, row 2"):
        load(Path("set"))


@pytest.mark.parametrize(
    ("name", "terms"),
    [
        ("interproscan.tsv", {"t1": {KINASE, ATP_BINDING}, "t2": {NUCLEUS}}),
        ("train_terms.tsv", {"t1": {KINASE}, "t2": {NUCLEUS}}),
        ("eggnog.emapper.annotations", {"t1": {KINASE, ATP_BINDING}}),
    ],
)
@pytest.mark.slow
def test_annotations_beside_fasta(name, terms):
    assert {key: record.go for key, record in stored(TARGETS, CASES / "sources" / name).items()} == terms


@pytest.mark.parametrize("text", [f"P1\t{KINASE}\nP1\t{NUCLEUS}\n", f'Protein,GO terms\nP1,"{KINASE}; {NUCLEUS}"\n'])
@pytest.mark.slow
def test_terms_by_accession_find_a_uniprot_header(text):
    fasta = write_fasta(Path("p.fasta"), {"sp|P1|A_B": protein(0)})
    assert stored(fasta, written("terms.txt", text))["sp|P1|A_B"].go == {KINASE, NUCLEUS}


@pytest.mark.slow
def test_rows_with_one_id_and_sequence_are_one_protein():
    rows = [go_row("p", protein(at // 2), [term], "train") for at, term in enumerate((KINASE, NUCLEUS, ATP_BINDING))]
    found = stored(write_rows(Path("go.jsonl"), rows))
    assert {key: record.go for key, record in found.items()} == {
        "p#d6be71": {KINASE, NUCLEUS},
        "p#26dee5": {ATP_BINDING},
    }


@pytest.mark.slow
def test_a_base_that_is_being_read_outlives_an_addition():
    stored(TARGETS, CASES / "sources" / "train_terms.tsv")
    reader = KnowledgeBase(Path("kb"))
    protassay.kb_add(CASES / "sources" / "interproscan.tsv", kb="kb")
    assert reader.labels.keys() == {"go"}
    del reader
    protassay.kb_add(CASES / "sources" / "eggnog.emapper.annotations", kb="kb")
    assert len(list(Path("kb").glob("data-*"))) == 1


@pytest.mark.parametrize(
    "truth",
    [
        (CASES / "cafa" / "truth_lists.tsv").read_text(),
        *(f"p1\t{KINASE}{mark}{ATP_BINDING}" for mark in (";", ",", "|", "; ")),
        f"EntryID,terms\np1,\"['{KINASE}', '{ATP_BINDING}']\"",
        f"sp|p1|A_B {KINASE} F\nsp|p1|A_B {ATP_BINDING} F",
    ],
)
def test_every_term_of_a_truth_counts(truth):
    assert protassay.cafa(ONTOLOGY, CASES / "cafa" / "predictions", written("truth", truth)).best["f"][0]["f"] == 1


def test_predictions_by_header_meet_a_truth_by_accession():
    predictions = written("mine.tsv", f"sp|P1|A_B\t{KINASE}\t0.9\n")
    assert protassay.cafa(ONTOLOGY, predictions, written("truth", f"P1\t{KINASE}")).best["f"][0]["f"] == 1
    data = write_rows(Path("go.jsonl"), [go_row("P1", "MKV", [KINASE])])
    assert protassay.score(data, predictions, out="run").results["replies"].metrics["fmax"].value == 1


def test_two_predictions_on_a_line_are_refused():
    predictions = written("mine.tsv", f"p1\t{KINASE}\t0.9\np1\t{NUCLEUS}\t0.9\t{ATP_BINDING}\t0.8\n")
    with pytest.raises(InputError, match="line 2: expected a target, one term"):
        protassay.cafa(ONTOLOGY, predictions, CASES / "cafa" / "truth_lists.tsv")


def test_escapes_in_obo_names():
    obo = written("go.obo", '[Term]\nid: GO:0000001\nname: 1\\,2-diol \\"x\\" \\{a\\} {source="y"} ! note\n')
    assert load_ontology(obo).names == ['1,2-diol "x" {a}']


@pytest.mark.parametrize("forms", [("NFC", "NFD"), ("NFD", "NFC")])
@pytest.mark.slow
def test_an_accent_is_the_same_however_it_is_stored(forms):
    ours, theirs = (unicodedata.normalize(form, "Sj\u00f6gren r\u00e9peat of this kind") for form in forms)
    data = write_rows(Path("text.jsonl"), [text_row(ours[:8], "MKV", ours, ours)])
    replies = write_rows(Path("replies.jsonl"), [{"id": unicodedata.normalize(forms[1], ours[:8]), "reply": theirs}])
    metrics = protassay.score(data, replies, out="run").results["replies"].metrics
    # METEOR charges even the reference itself, for its one run of five words.
    scores = {name: score.value for name, score in metrics.items()}
    assert scores == {name: pytest.approx(1 - 0.5 / 5**3 * ("meteor" in name)) for name in metrics}


def test_a_json_array_on_one_line_has_no_line_limit(monkeypatch):
    monkeypatch.setattr(files, "MAX_LINE_BYTES", 1_500_000)
    rows = [{"sequence": "MKV" * 1000}] * 1000
    assert len(read_table(written("rows.json", json.dumps(rows)), set()).rows) == 1000
    with pytest.raises(InputError, match="longer than the limit"):
        read_table(written("rows.csv", "A" * 3_000_000), set())


@pytest.mark.parametrize("name", ["mutants.parquet", "mutants.csv.gz"])
def test_mutants_of_one_protein_are_no_bomb(monkeypatch, name):
    monkeypatch.setattr("protassay.formats.parquet._ALWAYS_ALLOWED", 0)
    monkeypatch.setattr(files.check_expansion, "__defaults__", (0,))
    monkeypatch.setattr(files, "MAX_EXPANSION", 20)
    wild = protein(0, 3000)
    table = pl.DataFrame({"sequence": [f"{wild[:at]}W{wild[at + 1 :]}" for at in np.arange(3000)]})
    table.write_parquet("mutants.parquet")
    Path("mutants.csv.gz").write_bytes(gzip.compress(table.write_csv().encode()))
    assert Path(name).stat().st_size * 20 < 3000 * 3000
    assert len(read_table(Path(name), {"sequence"}).rows) == 3000


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("audit", TARGETS, "--column", "sequence=a", "--column", "Sequence=b"), "gives sequence twice"),
        (("search", TARGETS, TARGETS, "--out", "hits.xlsx"), "expected a name that ends in"),
        (("split", TARGETS, "--out", "split.xlsx"), "expected a name that ends in"),
        (("eval", "goa.gaf", "--out", "run"), "is a GO annotation file (GAF), not a table; `protassay kb build`"),
        (("cafa", ONTOLOGY, CASES / "cafa" / "predictions", "goa.gaf"), "is a GO annotation file"),
        (("score", CASES / "by_aspect", "goa.gaf", "--out", "run"), "is a GO annotation file"),
        (("search", "sprot.dat", TARGETS, "--out", "hits.tsv"), "is a UniProt flat file"),
    ],
)
def test_a_mistaken_command_is_named(arguments, cause):
    written("goa.gaf", GAF)
    written("sprot.dat", "ID   A_B   Reviewed;  3 AA.\nAC   P1;\n//\n")
    done = run(*arguments)
    assert (done.exit_code, cause in done.stderr) == (2, True), done.stderr


@pytest.mark.slow
def test_an_unfinished_file_is_removed_on_sigterm_or_else_by_the_next_write():
    proteins = write_fasta(Path("p.fasta"), {f"p{at}": protein(0, 3000) + protein(at, 9) for at in range(300)})
    with start("search", proteins, proteins, "--out", "hits.tsv", "--threads", 1) as process:
        wait_until(lambda: list(Path().glob(".partial-*")))
        [unfinished] = Path().glob(".partial-*")
        process.send_signal(signal.SIGTERM)
        assert process.wait() == 128 + signal.SIGTERM
    assert not unfinished.exists()
    unfinished.touch()
    ours = written(unfinished.name.replace(str(process.pid), str(os.getpid()), 1), "")
    files.write_text(Path("other.txt"), "")
    assert list(Path().glob(".partial-*")) == [ours]
