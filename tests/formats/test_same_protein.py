"""One rule says which rows are a protein's own, wherever they must be hidden."""

import json
from pathlib import Path

import polars as pl
import pytest

import protassay
from protassay.core.example import Annotated, Protein
from protassay.formats.same_protein import ProteinRecords
from tests.support.chat_server import completion
from tests.support.copier import copying_model
from tests.support.tables import KINASE, NUCLEUS, go_row, mutated, protein, read_rows, write_rows

CASES = Path(__file__).parents[1] / "cases" / "classes"
SEQUENCE = protein(1)
SAME = [
    *(("P1", other) for other in ("sp|P1|NAME", "P1.1", "P1-2", "p1", "P1-2.1", "tr|p1-2|NAME", "P1#7f03aa")),
    *(("P12345-2", other) for other in ("P12345-3", "UniProtKB:P12345", "UniRef90_P12345", "AF-P12345-F1")),
    ("NP_000508.1", "gi|4504345|ref|NP_000508.2|"),
    ("AAA12345.1", "aaa12345.2"),
    ("sp|P12345|AATM_RABIT", "AATM_RABIT"),
    ("g1", "g1.2"),
]
DIFFERENT = [
    ("prot-1", "prot-2"),
    ("g1.1", "g1.2"),
    ("P1", "P11"),
    ("P1", "xP1"),
    ("7", "7.1"),
    ("gnl|Prokka|g1", "gnl|Prokka|g2"),
    ("P12345/10-90", "P54321/10-90"),
]


def finds(name, other, sequence=SEQUENCE[1:], subtask=""):
    return ProteinRecords([Annotated(Protein(other, sequence), subtask, "")]).of(name, SEQUENCE) == [0]


@pytest.mark.parametrize(("first", "second"), SAME)
def test_an_id_s_spellings_are_one_protein_only_on_a_part_of_its_sequence(first, second):
    assert finds(first, second)
    assert finds(second, first)
    assert finds(f"enzymes/{first}", f"motifs/{second}", subtask="motifs")
    assert not finds(first, second, protein(2))


@pytest.mark.parametrize(("first", "second"), DIFFERENT)
def test_relatives_with_similar_ids_stay_apart(first, second):
    assert not finds(first, second)
    assert not finds(second, first)


def test_a_scan_s_variants_are_not_one_protein_though_they_share_its_id():
    rows = [Annotated(Protein("GFP", mutated(SEQUENCE, 0.99, seed)), "", "") for seed in range(12)]
    assert ProteinRecords(rows).of("GFP", SEQUENCE) == []
    assert ProteinRecords(rows[:2]).of("GFP", SEQUENCE) == [0, 1]


@pytest.mark.slow
@pytest.mark.parametrize("asking", [{"tools": "search"}, {"prompts": ["rapm"]}, {"prompts": ["few-shot"]}, "template"])
def test_no_prompt_and_no_search_shows_a_protein_its_own_record(server, tmp_path, out, asking):
    if asking == "template":
        (tmp_path / "hits.txt").write_text("{{ sequence }} {{ hits }}")
        asking = {"template": tmp_path / "hits.txt"}
    server.respond = copying_model if "tools" in asking else lambda body, request: completion("")
    options = {"base_url": server.url, "baselines": False, **asking}
    protassay.evaluate(CASES / "leak_test.csv", models=["openai:m"], train=CASES / "leak_train.csv", out=out, **options)
    for row in pl.read_csv(CASES / "leak_test.csv").to_dicts():
        question = f"{row['sequence']} [" if "template" in asking else f"Sequence: {row['sequence']}"
        asked = [body for body in server.bodies if question in body["messages"][0]["content"].rpartition("---")[2]]
        assert len(asked) == 1 + ("tools" in asking)
        assert row["description"] not in json.dumps(asked)


@pytest.mark.slow
def test_a_base_s_other_version_of_a_protein_is_no_neighbour_in_eval_or_export(tmp_path, out):
    stored = [
        go_row("sp|P1|A_B", SEQUENCE[1:], [KINASE], "train"),
        go_row("P2", mutated(SEQUENCE, 0.7), [NUCLEUS], "train"),
    ]
    protassay.kb_build(write_rows(tmp_path / "stored.jsonl", stored), out=tmp_path / "kb")
    data = write_rows(tmp_path / "go.jsonl", [go_row("p1.2", SEQUENCE, [KINASE])])
    assert protassay.evaluate(data, kb=tmp_path / "kb").table().filter(result="nearest")["f1"].to_list() == [0]
    protassay.export(data, to="lm-eval", out=out, kb=tmp_path / "kb")
    assert read_rows(out / "test.jsonl")[0]["closest_identity"] == pytest.approx(0.7, abs=0.03)
