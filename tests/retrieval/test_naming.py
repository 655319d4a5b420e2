import pytest

import protassay
from protassay.annotation.naming import product_name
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
