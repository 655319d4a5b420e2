import pytest

import protassay
from protassay.annotation.nomenclature import product_name
from protassay.formats.headers import read_header
from tests.support.genomes import known_protein
from tests.support.tables import protein, read_rows, write_fasta, write_rows


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Polyprotein (PP) [Cleaved into: Protease (EC 3.4.23.-)]", "Polyprotein"),
        ("(2R)-sulfolactate sulfo-lyase (EC 4.4.1.24)", "(2R)-sulfolactate sulfo-lyase"),
        ("Uncharacterized oxidoreductase YdgJ", "Uncharacterized oxidoreductase YdgJ"),
        *((name, "") for name in ("Uncharacterized protein YgiA", "Putative uncharacterized protein", "P34111", "")),
        *((name, "") for name in ("conserved hypothetical protein", "Protein Rv1234c", "unnamed protein product")),
    ],
)
def test_a_name_that_says_nothing_is_not_passed_on(name, expected):
    assert product_name(name) == expected


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Protein RecA homolog", "RecA-like protein"),
        ("Maf-like protein homologue 2", "Maf-like protein 2"),
        ("DnaJ homolog subfamily A member 1", "DnaJ subfamily A member 1"),
        ("Ortholog of sensor kinase", "sensor kinase-like protein"),
        ("60 kDa chaperonin 1", "chaperonin 1"),
        ("Heat shock 70-kDa protein", "Heat shock protein"),
        ("Translocase (7.5 kD) subunit", "Translocase subunit"),
        ("Conserved 35 kDa protein", ""),
        ("34 kDa protein homolog", ""),
        *(
            (f"Hydrolase {tag}", "Hydrolase")
            for tag in ("Rv0480c/MT0498", "Rv3198.1", "sll1234", "SAOUHSC_00123", "MG123", "(At1g01010)", "T23G5.1")
        ),
        ("UPF0051 protein MJ0034", "UPF0051 family protein"),
        ("Citrate synthase, mitochondrial", "Citrate synthase"),
        ("Probable conserved lipoprotein LpqG precursor", "Probable lipoprotein LpqG"),
        ("PREDICTED: haem oxygenase isoform X2", "hem oxygenase"),
        ("ABC transporter, permease, putative.", "putative ABC transporter permease"),
        ("Protein sp\u00e4tzle COG0123", "Protein spatzle"),
    ],
)
def test_a_name_is_worded_by_the_guidelines(name, expected):
    assert product_name(name) == expected


@pytest.mark.parametrize(
    "name",
    [
        "30S ribosomal protein S12",
        "23S rRNA (uracil(1939)-C(5))-methyltransferase RlmD",
        "Cytochrome P450 135A1",
        "BB3110 family autotransporter",
        "DUF1234 domain-containing protein",
        "IS1560 transposase",
        "Pleckstrin homology domain-containing protein",
        "Conserved oligomeric Golgi complex subunit 4",
        "Queuosine precursor transporter",
        "Fructose-1,6-bisphosphatase",
    ],
)
def test_a_name_that_only_resembles_a_fault_is_kept(name):
    assert product_name(name) == name


@pytest.mark.slow
def test_what_the_user_says_stands_and_the_base_fills_in_the_rest(named, tmp_path):
    queries = {
        "sp|P00722|BGAL_ECOLI Beta-galactosidase OS=Escherichia coli GN=lacZ PE=1": protein("orphan", 100),
        "b 3.1.3.16~~~~~~60 kDa phosphatase homolog": known_protein("P00001"),
        "c [gene=yabC] [protein=hypothetical protein]": known_protein("P00002"),
        "d ribosomal protein L1 [Bacillus subtilis]": known_protein("P00002"),
        "e contig_1:100-700(+)": known_protein("P00002"),
    }
    fasta = write_fasta(tmp_path / "q.fasta", queries)
    protassay.annotate(fasta, kb=named, out=tmp_path / "a.jsonl", format="proteins")
    rows = read_rows(tmp_path / "a.jsonl")
    assert [(row["product"], row["gene"], row["ec"], row["inferred_product"]) for row in rows] == [
        ("Beta-galactosidase", "lacZ", None, "hypothetical protein"),
        ("60 kDa phosphatase homolog", None, "3.1.3.16", "putative sensor kinase"),
        ("Ribosomal protein L1", "yabC", None, "Ribosomal protein L1"),
        ("ribosomal protein L1", "rplA", None, "Ribosomal protein L1"),
        ("Ribosomal protein L1", "rplA", None, "Ribosomal protein L1"),
    ]
    assert [f"{row['query']} {row['header']}" for row in rows] == list(queries)


@pytest.mark.slow
def test_a_table_s_names_stand_too(named, tmp_path):
    row = {
        "id": "a",
        "sequence": protein("orphan", 100),
        "Mine": "Lactase (EC 3.2.1.23)",
        "Gene Names": "lacZ b0344",
    }
    table = write_rows(tmp_path / "q.jsonl", [row])
    protassay.annotate(table, kb=named, out=tmp_path / "a.jsonl", format="proteins", columns={"product": "Mine"})
    assert [(row["product"], row["gene"]) for row in read_rows(tmp_path / "a.jsonl")] == [("Lactase", "lacZ")]


@pytest.mark.parametrize(
    ("header", "name"),
    [
        ("P1 NHAA_ECOLI Na(+)/H(+) antiporter OS=Escherichia coli (strain K12) OX=83333", "Na(+)/H(+) antiporter"),
        ("P1 Superoxide dismutase [Fe] OS=Escherichia coli", "Superoxide dismutase [Fe]"),
        ("P1 superoxide dismutase [Mn]", "superoxide dismutase [Mn]"),
        ("WP_1 superoxide dismutase [Fe] [Bacillus subtilis]", "superoxide dismutase [Fe]"),
        ("g1 # 3 # 98 # 1 # ID=1_1;partial=10", ""),
        (
            "g1 pep chromosome:R64:I:1:9:1 gene:YAL1 gene_symbol:TFC3 description:Subunit of TFIIIC [Source:SGD]",
            "Subunit of TFIIIC",
        ),
        ("g1 length=120 score=3.1", ""),
    ],
)
def test_a_header_s_name(header, name):
    assert read_header(header).name == name


def test_the_name_is_hedged_by_how_well_the_hit_matches(named, tmp_path):
    queries = {
        "same": known_protein("P00002"),
        "distant": known_protein("P00002", 0.38),
        "piece": known_protein("P00002")[:70],
        "one domain": protein("other", 200) + known_protein("P00001", 0.7)[:80],
        "hedged": known_protein("P00001"),
        "unnamed": known_protein("P00003"),
        "orphan": protein("orphan", 100),
    }
    fasta = write_fasta(tmp_path / "q.fasta", queries)
    protassay.annotate(fasta, kb=named, out=tmp_path / "a.jsonl", format="proteins")
    assert [(row["product"], row["gene"], row["ec"]) for row in read_rows(tmp_path / "a.jsonl")] == [
        ("Ribosomal protein L1", "rplA", None),
        ("putative ribosomal protein L1", None, None),
        ("putative ribosomal protein L1", "rplA", None),
        ("hypothetical protein", None, None),
        ("putative sensor kinase", "snsA", "2.7.13.3"),
        ("hypothetical protein", None, None),
        ("hypothetical protein", None, None),
    ]


@pytest.mark.slow
def test_a_distant_enzyme_gives_no_number_to_the_copy_of_a_protein_that_is_none(tmp_path):
    rows = [
        {"id": "a", "sequence": known_protein("x"), "product": "Crystallin", "go_ids": ["GO:0005212"]},
        {"id": "b", "sequence": known_protein("x", 0.5), "product": "Lyase", "ec": "4.3.2.1", "go_ids": ["GO:0016829"]},
        {"id": "c", "sequence": known_protein("y"), "interpro_formatted": "IPR000001: Kringle domain"},
    ]
    protassay.kb_build(write_rows(tmp_path / "rows.jsonl", rows), out=tmp_path / "kb")
    fasta = write_fasta(tmp_path / "q.fasta", {"q": known_protein("x"), "r": known_protein("y")})
    protassay.annotate(fasta, kb=tmp_path / "kb", out=tmp_path / "a.jsonl", format="proteins")
    assert [(row["product"], row["ec"]) for row in read_rows(tmp_path / "a.jsonl")] == [
        ("Crystallin", None),
        ("Kringle domain-containing protein", None),
    ]
