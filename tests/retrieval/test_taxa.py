import gzip
import re

import pytest

import protassay
from protassay import InputError
from protassay.annotation.taxa import impossible_terms
from protassay.formats.obo import load_ontology
from protassay.formats.releases import DATABASES
from protassay.formats.taxa import TaxonConstraints
from tests.support.commands import run
from tests.support.genomes import (
    APOPTOSIS,
    CYTOSOL,
    NUCLEOLUS,
    NUCLEUS,
    PROTEASOME,
    SPORULATION,
    TAXON_FILES,
    THYLAKOID,
    known_protein,
)
from tests.support.mirror import mirror
from tests.support.tables import write_fasta

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("taxon", "forbidden"),
    [
        ("562", {NUCLEUS, APOPTOSIS, THYLAKOID, PROTEASOME}),
        ("2", {NUCLEUS, APOPTOSIS}),
        ("2157", {NUCLEUS, APOPTOSIS, THYLAKOID}),
        ("9606", {THYLAKOID, SPORULATION}),
        ("1", set()),
    ],
)
def test_a_term_is_forbidden_if_no_organism_of_the_taxon_may_have_it(constraints, taxon, forbidden):
    assert TaxonConstraints(constraints).forbidden(taxon) == forbidden


@pytest.mark.parametrize(
    "text", ["562", " NCBITaxon:562", "taxon:562", "txid562", "469598", "escherichia_coli", "E. coli"]
)
def test_a_taxon_as_people_type_it(constraints, text):
    assert TaxonConstraints(constraints).taxon(text) == "562"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("564", "lacks the taxon 564; name an ancestor"),
        ("Vibrio", "name an ancestor"),
        ("bacillus", r"\(1386\).*give an id"),
    ],
)
def test_a_taxon_is_not_guessed(constraints, text, cause):
    with pytest.raises(InputError, match=cause):
        TaxonConstraints(constraints).taxon(text)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("only_in_taxon.tsv", None, "holds no only_in_taxon.tsv; `protassay data fetch go-taxon`"),
        ("only_in_taxon.tsv", "", "holds no constraints"),
        ("only_in_taxon.tsv", f"defined_class\n{NUCLEUS}\tnucleus\tEukaryota", "line 2: holds"),
        ("only_in_taxon.tsv", "defined_class\nGO:56\tnucleus\tNCBITaxon:2759", "line 2: holds"),
        ("only_in_taxon.tsv", f"{NUCLEUS}\t\tNCBITaxon_Union:0000009", "line 1: names a union"),
        ("ncbitaxon_import.obo", "<html>", r"holds no \[Term\]"),
    ],
)
def test_a_damaged_file_is_named(constraints, name, text, cause):
    (constraints / name).unlink() if text is None else (constraints / name).write_text(text)
    with pytest.raises(InputError, match=cause):
        TaxonConstraints(constraints)


def test_a_rule_holds_for_parts_kinds_and_regulation_but_not_for_a_pathogen_s_host():
    go = load_ontology(None)
    marked = {go.names[term] for term in impossible_terms(go, [NUCLEUS, APOPTOSIS]).nonzero()[0]}
    assert {"nucleolus", "neuron apoptotic process", "negative regulation of neuron apoptotic process"} <= marked
    assert marked.isdisjoint({"programmed cell death", "cytosol", "suppression by symbiont of host apoptotic process"})


@pytest.fixture
def terms(named, tmp_path):
    def annotate(*headers, **options):
        queries = write_fasta(tmp_path / "q.fasta", [(header, known_protein("P00001")) for header in headers])
        protassay.annotate(queries, kb=named, out=tmp_path / "a.tsv", format="gene2go", **options)
        return (tmp_path / "a.tsv").read_text().splitlines()

    return annotate


@pytest.mark.parametrize("format", ["table", "cafa", "proteins", "gaf", "gene2go", "html"])
def test_no_format_holds_an_impossible_term_and_removals_are_counted(named, constraints, tmp_path, format):
    queries = write_fasta(tmp_path / "q.fasta", {"q": known_protein("P00001")})
    out = tmp_path / {"html": "a.html"}.get(format, "a.txt")
    done = run(
        "annotate",
        queries,
        "--kb",
        named,
        "--out",
        out,
        "--format",
        format,
        "--taxon",
        562,
        "--constraints",
        constraints,
    )
    written = set(re.findall(r"GO:\d{7}", out.read_text()))
    assert (CYTOSOL in written, written & {NUCLEUS, NUCLEOLUS}) == (True, set())
    # CAFA's list also has the nucleus, its lumen, and other proteins' terms.
    assert f"impossible in Escherichia coli (562): {4 if format == 'cafa' else 1}." in done.stdout


def test_a_general_word_for_an_impossible_place_does_not_take_its_row(terms, constraints):
    [line] = terms("q", taxon=562, constraints=constraints)
    go = load_ontology(None)
    places = {go.names[go.numbers[term]] for term in re.findall(r"GO:\d+", line) if go.aspect(term) == "cc"}
    assert places == {"cytosol"}


def test_each_header_s_own_taxon_applies_unless_one_is_given(terms, constraints, caplog):
    headers = "a OS=E. coli OX=562 GN=x", "b OS=Homo sapiens OX=9606", "c OX=564", "d"
    assert [NUCLEOLUS in line for line in terms(*headers, constraints=constraints)] == [False, True, True, True]
    assert "lacks OX=564, so those proteins keep impossible terms; name an ancestor" in caplog.text
    assert [NUCLEOLUS in line for line in terms(*headers, constraints=constraints, taxon="bacteria")] == [False] * 4
    assert [NUCLEOLUS in line for line in terms(*headers, taxon="none")] == [True] * 4


def test_the_files_are_downloaded_once_and_any_known_taxon_needs_them(terms, tmp_path, monkeypatch):
    monkeypatch.setenv("PROTASSAY_CACHE", str(tmp_path / "cache"))
    with mirror(monkeypatch) as server:
        with pytest.raises(InputError, match=r"cannot be downloaded.*--constraints DIR"):
            terms("a", taxon=562)
        with pytest.raises(InputError, match=r"cannot be downloaded.*--taxon none"):
            terms("a", "b OX=562")
        assert NUCLEOLUS in terms("a OX=562", taxon="none")[0]
        assert NUCLEOLUS in terms("a")[0]
        server.files = {url: TAXON_FILES[name].encode() for name, (url, _) in DATABASES["go-taxon"].files.items()}
        server.requests.clear()
        assert NUCLEOLUS not in terms("a OX=562")[0] + terms("a", taxon=562)[0]
        assert len(server.requests) == 4


def test_the_real_files_and_the_real_regulation_edges(shared):
    rules, go = TaxonConstraints(shared / "outside" / "taxon"), load_ontology(None)
    marked = impossible_terms(go, rules.forbidden(rules.taxon("bacteria")))
    assert [marked[go.numbers[term]] for term in (NUCLEOLUS, CYTOSOL, THYLAKOID, "GO:0009288")] == [1, 0, 0, 0]
    text = gzip.decompress((shared / "open" / "go-basic_2021-12-15.obo.gz").read_bytes()).decode()
    edges = [
        (go.numbers[stanza[:10]], go.numbers[regulated])
        for stanza in text.split("[Term]\nid: ")
        for regulated in re.findall(r"\nrelationship: \w*regulates (GO:\d+)", stanza)
    ]
    inherited = [marked[term] for term, regulated in edges if marked[regulated]]
    assert sum(inherited) > 0.98 * len(inherited) > 1000
