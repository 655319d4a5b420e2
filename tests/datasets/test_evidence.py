"""Which GO evidence `data build` keeps by default, and what it calls that."""

from pathlib import Path

import polars as pl
import pytest

import protassay
from tests.datasets.test_data_build import write_gaf
from tests.support.commands import run
from tests.support.tables import KINASE, NUCLEUS, protein, write_fasta

SOURCES = Path(__file__).parents[1] / "cases"


@pytest.fixture(autouse=True)
def _sources(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_fasta(Path("p.fasta"), {"a": protein(0), "b": protein(1)})
    write_gaf(Path("a.gaf"), [("a", KINASE), ("a", NUCLEUS, "IEA")])
    Path("coded.tsv").write_text(f"id\tterm\tevidence\na\t{KINASE}\tIMP\na\t{NUCLEUS}\tIEA\n")
    Path("list.tsv").write_text(f"id\tterm\nb\t{NUCLEUS}\n")


def built(*sources, **options):
    made = protassay.data_build(["p.fasta", *sources], task="go", out="built.parquet", **options)
    return made.evidence, {name: set(terms) for name, terms in pl.read_parquet("built.parquet")["id", "go_ids"].rows()}


@pytest.mark.parametrize("source", ["a.gaf", "coded.tsv"])
def test_where_evidence_is_stated_only_the_experimental_is_kept(source):
    assert built(source) == ("experimental", {"a": {KINASE}})
    assert built(source, evidence="all") == ("all", {"a": {KINASE, NUCLEUS}})


@pytest.mark.parametrize("flags", [(), ("--evidence", "experimental")])
def test_a_list_with_no_evidence_is_kept_and_never_called_experimental(flags):
    done = run("data", "build", "p.fasta", "list.tsv", "--task", "go", "--out", "built.csv", *flags)
    protassay.export("built.csv", to="hub", out="hub", baselines=False)
    assert NUCLEUS in Path("built.csv").read_text()
    for text in (done.output, Path("built.csv.manifest.json").read_text(), Path("hub/README.md").read_text()):
        assert "experimental" not in text


def test_a_list_beside_stated_evidence_is_named_apart():
    assert built("a.gaf", "list.tsv") == ("experimental and unstated", {"a": {KINASE}, "b": {NUCLEUS}})


@pytest.mark.parametrize("source", ["interproscan.tsv", "eggnog.emapper.annotations"])
def test_a_predictor_s_terms_are_kept_where_they_are_all_that_is_given(source):
    made = protassay.data_build([SOURCES / "targets.fasta", SOURCES / "sources" / source], task="go", out="b.csv")
    assert (made.evidence, made.rows > 0) == ("all", True)
