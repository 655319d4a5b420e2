import gzip

import pytest

from protassay import InputError
from protassay.datasets.kb_sources import gather
from protassay.datasets.reading import DataOptions
from protassay.formats.records import EvidenceFilter
from tests.support.tables import (
    ATP_BINDING,
    CYTOSOL,
    KINASE,
    NUCLEUS,
    go_row,
    mcq_row,
    text_row,
    write_fasta,
    write_rows,
)

ENTRY = """ID   KIN_HUMAN               Reviewed;         12 AA.
AC   P12345; Q00001;
DE   RecName: Full=Kinase one {ECO:0000305};
GN   Name=KIN1 {ECO:0000305}; OrderedLocusNames=b0001;
CC   -!- FUNCTION: Moves a phosphate onto UDP-
CC       glucose (PubMed:1, PubMed:2). {ECO:0000269|PubMed:1}.
CC   -!- CATALYTIC ACTIVITY:{}
CC   -!- SUBUNIT: Dimer.
DR   GO; GO:0005524; F:ATP binding; IEA:UniProtKB-KW.
DR   GO; GO:0016301; F:kinase activity; IDA:UniProtKB.
DR   InterPro; IPR000719; Prot_kinase_dom.
SQ   SEQUENCE   12 AA;  1 MW;  0 CRC64;
     MKVLAAGIWH CC
//
"""


def read(*paths, evidence="all", **options):
    records = gather([], [DataOptions(path, **options) for path in paths], EvidenceFilter.parse(evidence))
    return {record.id: record for record in records}


def gaf_row(protein, qualifier, term, code="IDA"):
    return "\t".join(
        ["UniProtKB", protein, "sym", qualifier, term, "PMID:1", code, "", "F", "", "", "protein", "taxon:1"]
    )


@pytest.fixture
def fasta(tmp_path):
    return write_fasta(tmp_path / "p.fasta", {"sp|P1|A_HUMAN Kinase OS=Homo sapiens": "MKV", "P2": "MKW"})


@pytest.mark.parametrize(
    "reaction",
    [" ATP + X =\nCC       ADP + Y.", "\nCC       Reaction=ATP + X = ADP +\nCC         Y; Xref=Rhea:RHEA:1; EC=2.7;"],
)
def test_a_flat_file_in_the_old_or_the_new_syntax(tmp_path, reaction):
    (tmp_path / "sprot.dat.gz").write_bytes(gzip.compress(ENTRY.replace("{}", reaction).replace("\n", "\r\n").encode()))
    record = read(tmp_path / "sprot.dat.gz", evidence="experimental")["P12345"]
    assert (record.sequence, record.name, record.go) == ("MKVLAAGIWHCC", "Kinase one", {KINASE})
    assert record.description == "Moves a phosphate onto UDP-glucose. Catalytic activity: ATP + X = ADP + Y."
    assert (record.interpro, record.gene) == ({"IPR000719": "Prot_kinase_dom"}, "KIN1")


@pytest.mark.parametrize("text", [ENTRY + ENTRY[:-3], ENTRY + ENTRY[:-3] + ENTRY])
def test_a_cut_entry_is_an_error(tmp_path, text):
    (tmp_path / "sprot.dat").write_text(text)
    with pytest.raises(InputError, match=r"sprot.dat, line 15: .*cut short"):
        read(tmp_path / "sprot.dat")


@pytest.mark.parametrize(
    ("evidence", "terms"), [("all", {KINASE, NUCLEUS}), ("experimental", {KINASE}), ("iea, TAS", {NUCLEUS})]
)
def test_a_gaf_annotates_fasta_without_its_not_rows(tmp_path, fasta, caplog, evidence, terms):
    rows = [gaf_row("P1", "NOT|enables", ATP_BINDING), gaf_row("P1", "Contributes_to", KINASE)]
    rows += [gaf_row("P1", "", NUCLEUS, "IEA"), gaf_row("P2", "", "GO:0008150", "ND")]
    rows += [gaf_row("P3", "", CYTOSOL, code) for code in ("IDA", "TAS")]
    (tmp_path / "goa").write_text("\n".join(["!one", "!two", "!three", "!gaf-version: 2.2", *rows]))
    records = read(tmp_path / "goa", fasta, evidence=evidence)
    assert (records["sp|P1|A_HUMAN"].go, records["sp|P1|A_HUMAN"].name, records["P2"].go) == (terms, "Kinase", set())
    assert "1 of its proteins have no sequence and are left out: P3" in caplog.text


@pytest.mark.parametrize(
    ("row", "cause"),
    [(gaf_row("P1", "", "GO:12"), "goa.gaf, line 2"), (gaf_row("Q9", "", KINASE), "none of its proteins")],
)
def test_a_gaf_that_cannot_be_used_is_an_error(tmp_path, fasta, row, cause):
    (tmp_path / "goa.gaf").write_text(f"!gaf-version: 2.1\n{row}\n")
    with pytest.raises(InputError, match=cause):
        read(fasta, tmp_path / "goa.gaf")


def test_interproscan_rows_may_be_ragged(tmp_path, fasta):
    start = f"P2\t{'0' * 32}\t3\tPfam\tPF1\t\t1\t3\t1e-9\tT\t25-03-2019"
    (tmp_path / "scan.tsv").write_text(f"{start}\n{start}\t-\t-\n{start}\tIPR000001\tKringle\t{KINASE}(InterPro)\t\n")
    record = read(fasta, tmp_path / "scan.tsv")["P2"]
    assert (record.interpro, record.go) == ({"IPR000001": "Kringle"}, {KINASE})


def test_a_damaged_first_interproscan_row_is_not_taken_for_a_header(tmp_path, fasta):
    row = f"P2\t{'0' * 32}\t3\tPfam\tPF1\t\t1\t3\t1e-9\tT\t25-03-2019\tIPR000001\tKringle\n"
    (tmp_path / "scan.tsv").write_text(row.replace("\t3\t", "\tn/a\t", 1) + row)
    with pytest.raises(InputError, match=r"line 1: .* is not an InterProScan row"):
        read(fasta, tmp_path / "scan.tsv")


def test_a_uniprot_table(tmp_path):
    (tmp_path / "uniprot.tsv").write_text(
        "Entry\tSequence\tGene Ontology IDs\tFunction [CC]\tCatalytic activity\tInterPro\n"
        f"P1\tMKV\t{KINASE}; {NUCLEUS}\tFUNCTION: Cuts. {{ECO:0000250}}.\t"
        "CATALYTIC ACTIVITY: Reaction=A = B; EC=1;\tIPR000001;IPR000002;\n"
    )
    record = read(tmp_path / "uniprot.tsv")["P1"]
    assert (record.go, list(record.interpro)) == ({KINASE, NUCLEUS}, ["IPR000001", "IPR000002"])
    assert record.description == "Cuts. Catalytic activity: A = B."


def test_task_tables_give_their_training_rows_and_one_protein_s_rows_merge(tmp_path):
    go = write_rows(tmp_path / "go.jsonl", [go_row("a", "MKV", [KINASE], "train"), go_row("b", "MKW", [KINASE])])
    text = write_rows(tmp_path / "text.jsonl", [text_row("a", "MKV", "A kinase.", "kinase", "train")])
    mcq = write_rows(tmp_path / "mcq.jsonl", [mcq_row("c", "MK|V", split="train")])
    records = read(go, text, mcq)
    assert (list(records), records["a"].go, records["a"].description) == (["a", "c"], {KINASE}, "A kinase.")
    assert (records["c"].sequence, records["c"].interpro) == ("MKV", {"IPR000003": "Domain 3"})
    assert list(read(go, split="all")) == ["a", "b"]


def test_the_real_files(shared):
    for path in (shared / "open" / "uniprot").glob("swissprot*"):
        records = read(path)
        assert len(records) == gzip.decompress(path.read_bytes()).count(b"\n//")
        assert not any("ECO:" in record.description or "Xref" in record.description for record in records.values())
    scanned = read(*sorted((shared / "outside" / "interproscan").iterdir()))
    assert scanned["P0AB24"].interpro["IPR018976"] == "Peptidase M75, Imelysin"
