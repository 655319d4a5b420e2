"""`eval` of go.parquet with an empty cache, and again into a new folder, against DIAMOND's search of its proteins.

Usage: python -m benchmarks.evaluation OPEN_DATA_DIR
"""

import json
import os
import sys
import tempfile
from pathlib import Path

import polars as pl

from benchmarks.measure import PROTASSAY, Targets, measure


def main(data: Path, folder: Path) -> None:
    table = pl.read_parquet(data / "go.parquet")
    for split in ("train", "test"):
        rows = table.filter(split=split).select("id", "sequence").rows()
        (folder / f"{split}.fasta").write_text("".join(f">{name}\n{sequence}\n" for name, sequence in rows))
    queries, database = folder / "test.fasta", folder / "train"
    measure("diamond", "makedb", "--in", folder / "train.fasta", "-d", database, "--quiet")
    peer = measure("diamond", "blastp", "-q", queries, "-d", database, "--very-sensitive", "-k", 100, "--quiet")
    # The search's loops are compiled once for an installation, and not for each cache.
    (one := folder / "one.fasta").write_text(f">one\n{table['sequence'][0]}\n")
    measure(*PROTASSAY, "search", one, queries, "--out", folder / "hits.tsv")
    os.environ["PROTASSAY_CACHE"] = str(folder / "cache")
    first, again = (measure(*PROTASSAY, "eval", data / "go.parquet", "--out", folder / out, "--json") for out in "ab")
    for name, run in {"DIAMOND": peer, "empty cache": first, "again": again}.items():
        print(f"{name}: {run.seconds:.1f} s, CPU {run.cpu_seconds:.1f} s, {run.megabytes:.0f} MB")
    targets = Targets()
    targets.at_most("empty cache / DIAMOND", first.seconds / peer.seconds, 3)
    targets.at_most("again / DIAMOND", again.seconds / peer.seconds, 0.35)
    targets.at_least("same summary", first.stdout == again.stdout, 1)
    fmax = json.loads(first.stdout)["results"]["consensus"]["metrics"]["fmax"]["value"]
    targets.at_least("Fmax of the consensus", round(fmax, 3), 0.614)
    targets.finish()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), Path(scratch))
