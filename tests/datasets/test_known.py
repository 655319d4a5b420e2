"""What a table by date says was already known: earlier terms, papers, names, and a protein's own past."""

import polars as pl
import pytest

import protassay
from tests.datasets.test_data_build import entry
from tests.support.commands import run
from tests.support.tables import (
    ATP_BINDING,
    CYTOSOL,
    KINASE,
    NUCLEUS,
    TRANSLATION,
    go_row,
    mutated,
    protein,
    write_fasta,
    write_rows,
)

TRANSFERASE, PROTEIN_BINDING, ROOT = "GO:0016740", "GO:0005515", "GO:0003674"
# A protein, its gene, a term, an evidence code and a reference.
OLD = [
    ("lk", "YLK", NUCLEUS, "IDA", "PMID:10"),
    ("lk", "YLK", KINASE, "IEA", "GO_REF:0000002"),
    ("lk", "YLK", f"NOT {ATP_BINDING}", "ISS", "PMID:11"),
    ("nk", "YNK", ROOT, "ND", "GO_REF:0000015"),
    ("pk", "YPK", TRANSFERASE, "IDA", "PMID:12"),
    ("twin", "YTW", CYTOSOL, "IDA", "PMID:13"),
    ("no sequence", "YNO", CYTOSOL, "TAS", "SGD_REF:S000999999|PMID:500"),
]
NEW = [
    ("lk", "KIN1", NUCLEUS, "IDA", "PMID:900"),
    ("lk", "KIN1", KINASE, "IDA", "PMID:500"),
    ("lk", "KIN1", KINASE, "IBA", "PMID:901"),
    ("lk", "KIN1", f"NOT {KINASE}", "IDA", "PMID:902"),
    ("nk", "RIB1", TRANSLATION, "IMP", "SGD_REF:S1|PMID:501"),
    ("nk", "RIB1", TRANSLATION, "IGI", "PMID:20"),
    ("nk", "RIB1", CYTOSOL, "HDA", "PMID:21"),
    ("pk", "KIN2", KINASE, "IDA", "PMID:22"),
    ("pk", "KIN2", PROTEIN_BINDING, "IPI", "PMID:903"),
    ("twin", "TWN1", CYTOSOL, "IDA", "PMID:13"),
]


def write_gaf(path, lines):
    rows = []
    for name, gene, term, code, reference in lines:
        qualifier, _, term = term.rpartition(" ")
        cells = ["DB", name, gene, qualifier, term, reference, code, "", "F", f"{gene} protein", "", "gene", "taxon:1"]
        rows.append("\t".join([*cells, "20210304", "DB"]) + "\n")
    path.write_text("!gaf-version: 2.2\n" + "".join(rows))
    return path


def write_quickgo(path, lines):
    rows = ["GENE PRODUCT ID\tQUALIFIER\tGO TERM\tGO EVIDENCE CODE\tREFERENCE\tDATE\n"]
    for name, _, term, code, reference in lines:
        qualifier, _, term = term.rpartition(" ")
        rows.append(f"{name}\t{qualifier}\t{term}\t{code}\t{reference}\t20210304\n")
    path.write_text("".join(rows))
    return path


@pytest.fixture
def build(tmp_path):
    sequences = {"lk": protein(1), "nk": protein(2), "pk": protein(3), "twin": mutated(protein(3), 0.7)}
    fasta = write_fasta(tmp_path / "p.fasta", {f"{name} x GN=LATER1": each for name, each in sequences.items()})

    def build(write=write_gaf, new=NEW, **options):
        sources, since = [fasta, write(tmp_path / "new.tsv", new)], write(tmp_path / "old.tsv", OLD)
        built = protassay.data_build(sources, since=since, task="go", out=tmp_path / "t.parquet", **options)
        return built, pl.read_parquet(tmp_path / "t.parquet")

    return build


@pytest.mark.parametrize("write", [write_gaf, write_quickgo])
def test_a_gain_keeps_its_citations_and_is_new_only_by_a_kept_annotation_of_a_gained_term(build, write):
    built, table = build(write)
    tests = table.filter(split="test")
    assert built.newest_old_paper == 500
    assert tests.select("id", "paper", "old_go_ids").rows() == [
        ("lk", "old", [KINASE]),
        ("nk", "new", []),
        ("pk", "new", []),
    ]
    assert tests["gain_citations"][1].to_list() == [
        f"{CYTOSOL} HDA PMID:21 2021-03-04",
        f"{TRANSLATION} IGI PMID:20 2021-03-04",
        f"{TRANSLATION} IMP SGD_REF:S1|PMID:501 2021-03-04",
    ]


def test_new_papers_keeps_only_their_terms_and_binding_alone_is_still_no_gain(build):
    built, table = build(new_papers=True)
    assert table.filter(split="test").select("id", "go_ids", "paper").rows() == [("nk", [TRANSLATION], "new")]
    assert (built.steps[-1].step, built.steps[-1].lost) == ("no gain from a new paper", 2)
    with pytest.raises(protassay.InputError, match="no gain cites a paper after PMID:500"):
        build(new=NEW[:4], new_papers=True)


def test_sources_that_cite_no_paper_call_none_old(build, tmp_path):
    uncited = [(*line[:4], "GO_REF:0000001") for line in NEW]
    built, table = build(new=uncited)
    assert "paper" not in table.columns
    assert "nothing tells which papers are new" in built.notes[-1]
    with pytest.raises(protassay.InputError, match="--new-papers needs --task go, and old and new sources that cite"):
        build(new=uncited, new_papers=True)
    done = run("data", "build", tmp_path / "p.fasta", "--task", "go", "--new-papers", "--out", tmp_path / "x.csv")
    assert "--new-papers needs --since" in done.stderr


def test_no_row_has_a_name_from_the_new_files(build):
    _, table = build()
    assert table.select("gene", "protein_names").unique().sort("gene").rows() == [
        (gene, f"{gene} protein") for gene in ("YLK", "YNK", "YPK", "YTW")
    ]
    assert "gene" not in build(write_quickgo)[1].columns


def test_known_copies_the_old_terms_which_no_prompt_shows(build, tmp_path):
    build()
    summary = protassay.evaluate(tmp_path / "t.parquet")
    rows = summary.table().filter(result="known")
    assert rows.select("reply", "ontology_f1").rows() == [(KINASE, 1), ("", 0), ("", 0)]
    assert KINASE not in "".join(rows["question"])
    assert {name: part.examples for name, part in summary.results["known"].groups["paper"].items()} == {
        "new": 2,
        "old": 1,
    }
    with pytest.raises(protassay.InputError, match="gain_citations, which holds the answer"):
        protassay.evaluate(tmp_path / "t.parquet", context="gain_citations")


def test_a_column_of_the_users_own_papers_is_no_breakdown(tmp_path):
    rows = [go_row(f"p{number}", protein(number), [KINASE], paper=f"Author {number}") for number in range(3)]
    summary = protassay.score(write_rows(tmp_path / "t.jsonl", rows), {"p0": KINASE}, baselines=False)
    assert "paper" not in summary.results["replies"].groups


@pytest.mark.slow
def test_known_copies_a_description_that_rested_on_similarity(tmp_path):
    trained = entry("P2", protein(2), comments=["FUNCTION: Cuts DNA."])
    for name, function in (("old", "Binds ATP (By similarity)."), ("new", "Binds ATP.")):
        (tmp_path / name).write_text(entry("P1", protein(1), comments=[f"FUNCTION: {function}"]) + trained)
    protassay.data_build(tmp_path / "new", since=tmp_path / "old", task="text", out=tmp_path / "t.csv")
    assert protassay.evaluate(tmp_path / "t.csv").table().filter(result="known")["reply"].to_list() == ["Binds ATP."]


@pytest.mark.slow
def test_the_consensus_names_a_term_that_only_the_old_file_suggests(build, tmp_path):
    build()
    for aspect, named in ((None, True), ("bp", False)):
        table = pl.read_parquet(tmp_path / "t.parquet").with_columns(old_go_ids=[ATP_BINDING])
        table = table.with_columns(go_ids=pl.col("go_ids").list.concat(pl.lit([TRANSLATION])))
        replies = protassay.evaluate(table, aspect=aspect).table().filter(result="consensus")["reply"]
        assert {ATP_BINDING in reply for reply in replies} == {named}


def test_leakage_looks_at_the_closest_other_protein(build, tmp_path):
    _, table = build()
    rows = protassay.evaluate(table).table().filter(result="prior")
    assert rows.select("id", "closest_id", "related").rows() == [
        ("lk", None, False),
        ("nk", None, False),
        ("pk", "twin", True),
    ]
    audit = protassay.audit(table)
    assert (audit.related, audit.duplicates) == (1 / 3, 0)


@pytest.mark.parametrize(
    ("training", "related"),
    [
        ([("former id", [NUCLEUS])], 0),
        ([("p", [NUCLEUS]), ("an identical paralogue", [NUCLEUS])], 1),
        ([("p", [NUCLEUS, KINASE])], 1),
    ],
)
def test_only_a_proteins_own_past_is_passed_over(tmp_path, training, related):
    rows = [go_row(name, protein(1), terms, "train", known_go_ids=[]) for name, terms in training]
    rows.append(go_row("p#LK", protein(1), [KINASE], known_go_ids=[NUCLEUS]))
    audit = protassay.audit(write_rows(tmp_path / "t.jsonl", rows))
    assert (audit.related, audit.duplicates) == (related, related)
