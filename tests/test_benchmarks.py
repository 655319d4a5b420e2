"""Each benchmark script runs to its end at a tiny size, so that none breaks unseen."""

import gzip
import os
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

from protassay.formats.files import BUNDLED
from protassay.formats.obo import load_ontology

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[1]
SCRIPTS = sorted(path.stem for path in (ROOT / "benchmarks").glob("*.py") if "Usage:" in path.read_text())


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    """Stands in for the open data sets."""
    folder = tmp_path_factory.mktemp("tiny")
    tables = {}
    for name in ("go", "text", "fragments", "residues"):
        table = pl.read_parquet(BUNDLED / "demo" / f"{name}.parquet")
        short = table.filter(pl.col("^(sequence|seq_fragment|seq_full)$").str.len_chars() < 250)
        tables[name] = pl.concat(short.filter(split=split).head(rows) for split, rows in (("train", 120), ("test", 10)))
        tables[name].write_parquet(folder / f"{name}.parquet")
    for name, rows in (("queries_1k", 10), ("swissprot_200k", 130)):
        records = "".join(f">{key}\n{text}\n" for key, text in tables["go"].head(rows).select("id", "sequence").rows())
        (folder / f"{name}.fasta.gz").write_bytes(gzip.compress(records.encode()))
    go = load_ontology(None)
    stanzas = (
        f"[Term]\nid: {go.ids[term]}\nnamespace: {go.namespace_names[go.namespaces[term]]}\n"
        + "".join(f"is_a: {go.ids[parent]}\n" for parent in go.parents[term])
        for term in sorted(go.closure(go.numbers[name] for name in tables["go"]["go_ids"].explode()))
    )
    (folder / "go-basic_2021-12-15.obo.gz").write_bytes(gzip.compress("\n".join(stanzas).encode()))
    return folder


@pytest.mark.parametrize("script", SCRIPTS)
def test_a_benchmark_runs(script, tiny, shared, esm, mmseqs, tmp_path):
    arguments = {
        "by_date": [tiny / "go-basic_2021-12-15.obo.gz", *sorted((shared / "outside" / "yeast").iterdir())],
        "cafa": [tiny, sys.executable],
        "cafa_known": [tiny, shared / "outside" / "lafa", sys.executable],
        "content": [shared / "outside"],
        "evalues": [shared / "open" / "swissprot_200k.fasta.gz", shared / "outside" / "structure" / "scope40.tsv.gz"],
        "exhaustive": [shared / "outside" / "structure"],
        "folds": [tiny / "go.parquet"],
        "genome": [tiny, shared / "outside"],
        "questions": [tiny, BUNDLED / "demo"],
        "regression": [tiny, shared / "outside" / "regression"],
        "remote": [shared / "outside" / "structure" / "scope40.tsv.gz"],
        "retrieval": [tiny, tmp_path],
        "rewards": [shared / "outside" / "bioreason"],
        "rouge": [shared / "outside" / "prot_inst_ood"],
        "split": [tiny / "go.parquet"],
        "transfer": [tiny, shared / "outside" / "enzymes"],
    }
    command = [sys.executable, "-m", f"benchmarks.{script}", *arguments.get(script, [tiny])]
    done = subprocess.run(command, cwd=ROOT, env=os.environ | {"BENCHMARK_TRIAL": "1"}, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "(at " in done.stdout
