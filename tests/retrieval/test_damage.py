"""A damaged knowledge base gives an error or the right result, and a build repairs it."""

import random
import shutil
from pathlib import Path

import pytest

import protassay
from protassay import InputError
from tests.support.ontologies import P, Q, write_obo
from tests.support.tables import go_row, protein, write_fasta, write_rows

FIXTURES = Path(__file__).parents[1] / "fixtures"
KB = Path("kb")


@pytest.fixture(autouse=True)
def _data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [go_row(name, protein(name, 60), [term], "train") for name, term in (("first", P), ("second", Q))]
    write_rows(Path("rows.jsonl"), rows)
    write_fasta(Path("q.fasta"), {"q": protein("first", 60)})
    write_obo(tmp_path)


def build():
    return protassay.kb_build("rows.jsonl", out=KB, ontology="go.obo")


def annotations():
    protassay.annotate("q.fasta", kb=KB, out="a.tsv")
    return Path("a.tsv").read_text()


def stored():
    return {path: path.read_bytes() for path in sorted(KB.rglob("[!.]*")) if path.is_file()}


def flipped(content, bit):
    damaged = bytearray(content)
    damaged[bit // 8] ^= 1 << bit % 8
    return bytes(damaged)


def test_a_flipped_bit_in_any_file_is_an_error_that_a_build_repairs():
    build()
    whole, chance = stored(), random.Random(0)
    assert len(whole) == 9
    for path, content in whole.items():
        path.write_bytes(flipped(content, chance.randrange(8 * len(content))))
        with pytest.raises(InputError, match="damaged"):
            annotations()
        with pytest.raises(InputError, match="damaged"):
            protassay.kb_add("rows.jsonl", kb=KB)
        build()
        assert stored() == whole


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text.replace('"annotated": 2', '"annotated": 0'),
        lambda text: text.replace('"format": 4', '"format": 2'),
        lambda text: text.replace('"format": 4', '"format": 6'),
        lambda text: text.replace('"checksum"', '"checksul"'),
        lambda text: text[:30],
        lambda text: "",
    ],
)
def test_damage_to_the_description_of_a_base_is_repaired_too(damage):
    info = build()
    (KB / "kb.json").write_text(damage((KB / "kb.json").read_text()))
    with pytest.raises(InputError, match=r"kb\.json"):
        protassay.kb_info(KB)
    assert build() == info == protassay.kb_info(KB)


def test_a_missing_ranker_is_not_passed_over():
    (KB / build().data / "ranker-go.json").unlink()
    with pytest.raises(InputError, match=r"ranker-go\.json: is missing or damaged"):
        annotations()


@pytest.mark.parametrize("fixture", ["kb-format-2", "kb-format-3", "kb-format-4"])
def test_no_flipped_bit_in_a_stored_base_changes_a_result(fixture):
    shutil.copytree(FIXTURES / fixture, KB)
    right, chance, refused = annotations(), random.Random(1), set()
    assert P in right
    for path, content in stored().items():
        for bit in (8 * len(content) - 12, *(chance.randrange(8 * len(content)) for _ in range(2))):
            path.write_bytes(flipped(content, bit))
            try:
                assert annotations() == right
            except InputError:
                refused.add(path.name)
        path.write_bytes(content)
    assert refused >= {"starts.npy", "plain.npy", "masked.npy", "proteins.parquet", "ontology.obo.gz", "kb.json"}


def test_a_build_keeps_the_files_that_it_reads_and_those_of_the_user():
    data = KB / build().data
    with pytest.raises(InputError, match="also an input"):
        protassay.kb_build("rows.jsonl", out=KB, ontology=data / "ontology.obo.gz", seed=1)
    (data / "notes.txt").write_text("mine")
    protassay.kb_build("rows.jsonl", out=KB, ontology="go.obo", seed=1)
    assert (data / "notes.txt").read_text() == "mine"
