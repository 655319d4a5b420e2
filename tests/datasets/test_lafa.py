"""The flags that the docs give for LAFA's rules."""

import polars as pl

import protassay
from tests.support.tables import CYTOSOL, KINASE, NUCLEUS, protein, write_fasta

PROTEIN_BINDING = "GO:0005515"
OLD = [("enzyme", KINASE, "IDA"), ("placed", NUCLEUS, "IDA"), ("stated", NUCLEUS, "TAS")]
NEW = [
    *(("enzyme", PROTEIN_BINDING, "IPI"), ("placed", PROTEIN_BINDING, "IPI"), ("binder", PROTEIN_BINDING, "IPI")),
    *(("stated", CYTOSOL, "IDA"), ("inferred", KINASE, "IC")),
]


def test_lafa_s_flags_count_its_evidence_and_its_gains_of_protein_binding(tmp_path):
    def gaf(name, lines):
        rows = (f"DB\t{each}\t{each}\t\t{term}\tPMID:1\t{code}\t\tF\n" for each, term, code in lines)
        (tmp_path / name).write_text("!gaf-version: 2.2\n" + "".join(rows))
        return tmp_path / name

    def gains(**options):
        fasta = write_fasta(tmp_path / "p.fasta", {name: protein(name) for name, _, _ in NEW})
        sources, out = [fasta, gaf("new.gaf", OLD + NEW)], tmp_path / "built.parquet"
        protassay.data_build(sources, since=gaf("old.gaf", OLD), task="go", out=out, **options)
        return pl.read_parquet(out).filter(split="test").select("id", "setting", "go_ids").rows()

    assert gains() == [("stated", "NK", [CYTOSOL])]
    assert gains(evidence="experimental,IC,TAS", binding_gains=True) == [
        ("enzyme", "PK", [PROTEIN_BINDING]),
        ("inferred", "NK", [KINASE]),
        ("stated", "PK", [CYTOSOL]),
    ]
