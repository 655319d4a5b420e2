import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import protassay
from protassay import InputError
from protassay.alignment.index import SequenceIndex
from protassay.retrieval.consensus import Consensus
from protassay.retrieval.kb.knowledge_base import KnowledgeBase
from tests.support.commands import run
from tests.support.families import family_rows
from tests.support.ontologies import P, Q, write_obo
from tests.support.tables import go_row, protein, read_rows, write_fasta, write_rows

FIXTURE = Path(__file__).parents[1] / "fixtures" / "kb-format-1"


@pytest.fixture
def kb(tmp_path):
    return tmp_path / "kb"


@pytest.fixture
def table(tmp_path):
    return lambda name, term=P: write_rows(
        tmp_path / f"{name}.jsonl", [go_row(name, protein(name, 60), [term], "train")]
    )


@pytest.fixture
def build(tmp_path, kb, table):
    return lambda **options: protassay.kb_build(table("first"), out=kb, ontology=write_obo(tmp_path), **options)


def terms_of(kb, name, **options):
    out = kb.with_name("annotations.jsonl")
    protassay.annotate(write_fasta(kb.with_name("q.fasta"), {"q": protein(name, 60)}), kb=kb, out=out, **options)
    return [row["label"] for row in read_rows(out) if (row["confidence"] or 0) > 0.9]


def test_adding_equals_building_at_once_and_adding_again_changes_nothing(tmp_path, kb, table, build):
    build()
    added = protassay.kb_add(table("second", Q), kb=kb)
    whole = protassay.kb_build(
        [table("second", Q), table("first")], out=tmp_path / "whole", ontology=tmp_path / "go.obo"
    )
    assert added.data == whole.data == protassay.kb_add(table("first"), kb=kb).data
    assert (added.proteins, terms_of(kb, "first"), terms_of(kb, "second")) == (2, [P], [Q])
    assert sorted(path.name for path in kb.glob("[!.]*")) == [added.data, "kb.json"]


def test_an_interrupted_add_leaves_the_old_base_whole_and_resumes(kb, table, build, monkeypatch):
    before = build()

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Consensus, "ranker", property(interrupt))
        assert run("kb", "add", kb, table("second", Q)).exit_code == 130
    assert (protassay.kb_info(kb), terms_of(kb, "first"), terms_of(kb, "second")) == (before, [P], [])
    monkeypatch.setattr("protassay.retrieval.kb.knowledge_base.encode", interrupt)
    monkeypatch.setattr("protassay.retrieval.kb.knowledge_base.write_records", interrupt)
    assert json.loads(run("kb", "add", table("second", Q), "--kb", kb, "--json").stdout)["proteins"] == 2
    assert terms_of(kb, "second") == [Q]


@pytest.mark.slow
def test_an_interrupted_build_keeps_the_part_of_its_search_that_is_done(tmp_path, kb, monkeypatch):
    monkeypatch.setenv("PROTASSAY_CACHE", str(tmp_path / "first"))
    monkeypatch.setattr("protassay.retrieval.kb.knowledge_base._SAVED_AT_ONCE", 40)
    rows, real, searched = write_rows(tmp_path / "rows.jsonl", family_rows(20, 5)), SequenceIndex.search, []

    def search(index, sequences, **options):
        searched.append(len(sequences))
        if len(searched) == 2:
            raise KeyboardInterrupt
        return real(index, sequences, **options)

    monkeypatch.setattr(SequenceIndex, "search", search)
    assert "goes on from the last finished step" in run("kb", "build", rows, "--out", kb).stderr
    data = protassay.kb_build(rows, out=kb).data
    assert searched == [40, 40, 40, 20]
    monkeypatch.setenv("PROTASSAY_CACHE", str(tmp_path / "cache"))
    protassay.kb_build(rows, out=tmp_path / "whole")
    resumed, whole = (
        {path.name: path.read_bytes() for path in (each / data).iterdir()} for each in (kb, tmp_path / "whole")
    )
    assert resumed == whole


def test_indexes_are_opened_by_memory_map(kb, build, searcher):
    build()
    alignments = KnowledgeBase(kb).reference_set(searcher, None).alignments
    assert isinstance(alignments.index.targets.masked.base, np.memmap)


def test_a_newer_format_is_refused_by_name(kb, table, build):
    kb.mkdir()
    (kb / "kb.json").write_text('{"format": 5}')
    for action in (build, lambda: protassay.kb_add(table("x"), kb=kb), lambda: terms_of(kb, "x")):
        with pytest.raises(InputError, match="has format 5, and this protassay reads 4"):
            action()


def test_someone_else_s_folder_is_left_alone(kb, build):
    kb.mkdir()
    (kb / "thesis.txt").write_text("mine")
    with pytest.raises(InputError, match="neither empty nor a knowledge base"):
        build()
    assert [path.name for path in kb.iterdir()] == ["thesis.txt"]


@pytest.mark.parametrize("name", ["proteins.parquet", "masked.npy", "ranker-go.json", "heritability.json"])
def test_a_damaged_file_is_named(kb, build, name):
    (kb / build().data / name).write_bytes(b"damaged")
    with pytest.raises(InputError, match=f"{name}: is missing or damaged"):
        terms_of(kb, "first")


def test_fasta_alone_is_no_base(tmp_path, kb):
    with pytest.raises(InputError, match="no protein has a GO term"):
        protassay.kb_build(write_fasta(tmp_path / "p.fasta", {"a": "MKV"}), out=kb)


def test_another_embedding_model_is_refused_by_name_and_without_the_extra_alignments_serve(
    esm, kb, table, build, monkeypatch, caplog
):
    build(embedding=esm)
    assert protassay.kb_add(table("second", Q), kb=kb).embedding.name == esm
    assert terms_of(kb, "second") == [Q]
    with pytest.raises(InputError, match=f"built with {esm}, and facebook/esm2_t12_35M_UR50D is another model"):
        protassay.kb_add(table("third"), kb=kb, embedding="facebook/esm2_t12_35M_UR50D")
    monkeypatch.setattr("protassay.embeddings.embedder.find_spec", lambda name: None)
    assert terms_of(kb, "second") == [Q]
    assert "using alignments alone" in caplog.text


def test_a_stored_base_of_format_1_opens_whole(tmp_path, kb, table):
    shutil.copytree(FIXTURE / "kb", kb)
    protassay.annotate(FIXTURE / "queries.fasta", kb=kb, out=tmp_path / "again.jsonl")
    for again, stored in zip(
        read_rows(tmp_path / "again.jsonl"), read_rows(FIXTURE / "annotations.jsonl"), strict=True
    ):
        confidence = pytest.approx(stored["confidence"], abs=0.02)
        assert again == stored | {"confidence": confidence, "base": "data-ba39900d7a6bcb16"}
    assert protassay.kb_add(table("new"), kb=kb).proteins == protassay.kb_info(FIXTURE / "kb").proteins + 1


def test_a_stored_base_of_format_2_keeps_names_genes_and_ec_numbers(tmp_path):
    queries = write_fasta(tmp_path / "q.fasta", {"q": protein("first", 60)})
    protassay.annotate(queries, kb=FIXTURE.with_name("kb-format-2"), out=tmp_path / "a.jsonl", format="proteins")
    [row] = read_rows(tmp_path / "a.jsonl")
    assert [row[name] for name in ("product", "gene", "ec", "go_mf")] == ["Hexokinase", "hxk", "2.7.1.1", P]
