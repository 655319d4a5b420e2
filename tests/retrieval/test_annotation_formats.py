import polars as pl
import pytest

import protassay
from protassay import InputError
from protassay.formats.files import read_text
from protassay.formats.obo import BUNDLED_ONTOLOGY
from protassay.retrieval.kb.knowledge_base import KnowledgeBase
from tests.support.browser import Page, chromium
from tests.support.genomes import ATP_BINDING, BINDING, KINASE, MARKUP, PROTEASOME, RIBOSOME, TRANSLATION, known_protein
from tests.support.tables import protein, write_fasta, write_rows

FORMATS = ("proteins", "table", "gaf", "gene2go", "html", "cafa")


@pytest.fixture(scope="module")
def written(named, tmp_path_factory):
    folder = tmp_path_factory.mktemp("written")
    queries = {
        "sp|Q99999|K_ECOLI Uncharacterized protein": known_protein("P00001"),
        "bad": "MK7",
        "gnl|Prokka|g2": protein("start", 50) + known_protein("P00002"),
        "orphan": protein("orphan", 100),
        "=g3": known_protein("P00004"),
        "_g3": known_protein("P00003"),
    }
    summary = protassay.annotate(write_fasta(folder / "q.fasta", queries), kb=named, out=folder, format=FORMATS)
    assert (summary.queries, summary.skipped, summary.no_evidence, summary.rows) == (5, 1, 1, 6)
    return folder


@pytest.mark.slow
def test_each_record_has_a_row_in_order_with_the_most_informative_terms_first(written):
    table = pl.read_csv(written / "proteins.tsv", separator="\t")
    assert " ".join(table.columns) == (
        "query product gene ec go_mf go_bp go_cc interpro best_hit identity coverage note inferred_product header base"
    )
    kinase, bad, ribosomal, orphan, formula, _ = table.to_dicts()
    assert (kinase["go_mf"], kinase["interpro"]) == (f"{KINASE};{ATP_BINDING};{BINDING}", "IPR000001")
    assert (bad["product"], bad["note"]) == (
        None,
        'Skipped: sequence holds "7" at position 3; expected amino-acid letters.',
    )
    assert [ribosomal[name] for name in ("go_bp", "go_cc", "best_hit", "identity", "coverage")] == [
        TRANSLATION,
        RIBOSOME,
        "P00002",
        1,
        0.8,
    ]
    assert (orphan["best_hit"], orphan["note"]) == (None, "No similar protein is in the base.")
    assert (formula["query"], formula["product"]) == ("'=g3", f"'=Thing {MARKUP}")


def test_filler_comes_last_in_the_long_table_too(written):
    table = pl.read_csv(written / "findings.tsv", separator="\t").filter(kind="go")
    assert set(table.group_by("query").last()["label"]) == {BINDING}


def test_gene2go_has_one_line_for_each_protein_with_terms(written):
    lines = dict(line.split("\t") for line in (written / "gene2go.tsv").read_text().splitlines())
    assert (len(lines), set(lines["gnl|Prokka|g2"].split(", "))) == (4, {RIBOSOME, TRANSLATION, ATP_BINDING, BINDING})


@pytest.mark.slow
def test_goatools_takes_every_line_of_the_gaf(written):
    from goatools.anno.gaf_reader import GafReader

    gaf = GafReader(str(written / "annotations.gaf"))
    listed = pl.read_csv(written / "findings.tsv", separator="\t").filter(pl.col("label") != BINDING, kind="go")
    assert len(gaf.associations) == len(listed)
    assert gaf.chk_associations(str(written / "faults.txt"))
    assert {each.DB_ID for each in gaf.associations} == {"Q99999", "gnl_Prokka_g2", "_g3", "_g3_"}
    [line] = (each for each in gaf.associations if each.GO_ID == KINASE)
    assert (line.DB, line.DB_Symbol, line.Qualifier, line.NS) == ("UniProtKB", "snsA", {"enables"}, "MF")
    assert (line.Evidence_Code, line.With_From, line.Taxon) == ("IEA", {"UniProtKB:P00001"}, [32644])
    assert {"part_of"} in [each.Qualifier for each in gaf.associations if each.DB_ID == "_g3"]


@pytest.mark.parametrize("name", ["proteins.tsv", "findings.tsv", "annotations.gaf", "annotations.html"])
def test_an_output_with_room_names_the_base(named, written, name):
    text = (written / name).read_text()
    assert protassay.kb_info(named).data in text
    assert "known.jsonl" in text or name == "findings.tsv"


def gaf_rows(path):
    return [line.split("\t") for line in path.read_text().splitlines() if not line.startswith("!")]


@pytest.mark.slow
@pytest.mark.parametrize("marked", [None, TRANSLATION])
def test_a_gaf_holds_no_term_that_go_bars_in_the_base_s_own_release(tmp_path, marked):
    cellular_process, ontology = "GO:0009987", None
    if marked:
        ontology = tmp_path / "go.obo"
        stanza = f"\nid: {marked}\n"
        ontology.write_text(read_text(BUNDLED_ONTOLOGY).replace(stanza, f"{stanza}subset: gocheck_do_not_annotate\n"))
    terms = {"a": [BINDING, cellular_process, RIBOSOME], "b": ["GO:0005488", TRANSLATION]}
    rows = [{"id": key, "sequence": known_protein(key), "go_ids": terms[key]} for key in terms]
    protassay.kb_build(write_rows(tmp_path / "rows.jsonl", rows), out=tmp_path / "kb", ontology=ontology)
    protassay.annotate(tmp_path / "rows.jsonl", kb=tmp_path / "kb", out=tmp_path / "a.gaf", format="gaf")
    assert {row[4] for row in gaf_rows(tmp_path / "a.gaf")} == {RIBOSOME, cellular_process if marked else TRANSLATION}
    assert "GORULE:0000008: 3 annotations." in (tmp_path / "a.gaf").read_text()


@pytest.mark.slow
def test_a_gaf_has_each_id_s_database_an_isoform_in_column_17_and_the_closest_taxon(
    named, constraints, tmp_path, caplog
):
    headers = ["sp|P12345-2|A_B OX=562", "WP_000001.1 OX=83333", "AAC73112.1 OX=9606", "g1 OX=1", "g2"]
    queries = write_fasta(tmp_path / "q.fasta", [(header, known_protein("P00002")) for header in headers])
    protassay.annotate(queries, kb=named, out=tmp_path / "a.gaf", format="gaf", taxon=2, constraints=constraints)
    assert {(row[0], row[1], row[12], row[16]) for row in gaf_rows(tmp_path / "a.gaf")} == {
        ("UniProtKB", "P12345", "taxon:562", "UniProtKB:P12345-2"),
        ("RefSeq", "WP_000001.1", "taxon:83333", ""),
        ("NCBI_GP", "AAC73112.1", "taxon:2", ""),
        ("protassay", "g1", "taxon:2", ""),
        ("protassay", "g2", "taxon:2", ""),
    }
    assert "overrules the headers that say Homo sapiens (9606)." in caplog.text


@pytest.mark.parametrize("name", ["annotations.gaf", "gene2go.tsv"])
@pytest.mark.slow
def test_a_base_reads_the_terms_back(written, tmp_path, name):
    protassay.kb_build([written / "q.fasta", written / name], out=tmp_path / "kb")
    records = {record.id: record for record in KnowledgeBase(tmp_path / "kb").records}
    general = set() if name.endswith("gaf") else {BINDING}
    assert records["gnl|Prokka|g2"].go == {RIBOSOME, TRANSLATION, ATP_BINDING, *general}
    assert records["_g3"].go == {PROTEASOME, ATP_BINDING, *general}
    assert records["gnl|Prokka|g2"].gene == "rplA" * name.endswith("gaf")


@pytest.mark.parametrize(
    ("name", "format", "cause"),
    [
        ("a.gaf", "table", "is for --format gaf"),
        ("a.tsv", "html", "ends in .html"),
        ("a.parquet", "gene2go", "ends in .tsv"),
        ("a.tsv", ["gaf", "html"], "a folder for several"),
    ],
)
def test_a_name_that_promises_another_format_is_refused(named, written, tmp_path, name, format, cause):
    with pytest.raises(InputError, match=cause):
        protassay.annotate(written / "q.fasta", kb=named, out=tmp_path / name, format=format)


@pytest.mark.slow
def test_the_page_is_searched_and_shows_evidence_as_text(written):
    with chromium() as browser:
        page = Page(browser, written / "annotations.html")
        assert page.one(".verdict").text.startswith("4 of 6 proteins are annotated (66.7%)")
        assert page.texts("summary span")[4] == f"=Thing {MARKUP}"
        assert MARKUP in page.open_row(4).text
        assert page.search("Kinase Activity") == page.search("kinase a") == ["sp|Q99999|K_ECOLI"]
        assert page.search("ribosome") == ["gnl|Prokka|g2"]
        evidence = page.open_row().text
        assert all(each in evidence for each in ("100% of 200 residues", "51 to 250", "P00002 (identity 100%"))
        assert (browser.title, browser.get_log("browser")) == ("protassay: q.fasta", [])
        assert browser.execute_script("return document.images.length") == 0
