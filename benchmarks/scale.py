"""`score` and `audit` at their usual size and at ten times that.

Usage: python -m benchmarks.scale OPEN_DATA_DIR
"""

import os
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.measure import PROTASSAY, Measured, Targets, measure, sized
from benchmarks.sequences import unpack

TRAINING_ROWS = sized(19_000, 20)


def write_scoring_files(data: Path, folder: Path, count: int) -> None:
    """Write `count` distinct test proteins, and replies of a realistic length with some right and some wrong terms."""
    import polars as pl

    rows = pl.read_parquet(data / "go.parquet").sample(fraction=1, shuffle=True, seed=0)
    train, test = rows.head(TRAINING_ROWS), rows.slice(TRAINING_ROWS, count)
    table = pl.concat([train.with_columns(split=pl.lit("train")), test.with_columns(split=pl.lit("test"))])
    table.write_parquet(folder / f"{count}.parquet")
    terms = pl.concat_list(pl.col("go_ids").list.head(4), pl.col("go_ids").reverse()).list.join(", ")
    reasoning = pl.col("sequence").str.head(400).str.replace_all("(.)", "then $1 ")
    test.select("id", reply="<think>" + reasoning + "</think>" + terms).write_ndjson(folder / f"{count}.jsonl")


def score(folder: Path, count: int, *flags: str) -> Measured:
    # A cache of its own, or the second run would find the first one's fitted ranker.
    with tempfile.TemporaryDirectory() as os.environ["PROTASSAY_CACHE"]:
        files = (folder / f"{count}.parquet", folder / f"{count}.jsonl")
        return measure(*PROTASSAY, "score", *files, "--out", folder / "run", "--json", *flags)


def audit(data: Path, folder: Path, count: int) -> Measured:
    train = unpack(data / "swissprot_200k.fasta.gz", folder / "train.fasta", count)
    return measure(*PROTASSAY, "audit", data / "queries_1k.fasta.gz", "--train", train, "--json")


def judge(targets: Targets, name: str, usual: Measured, large: Measured) -> None:
    print(f"{name}:", " then ".join(f"{run.seconds:.1f} s, {run.megabytes:.0f} MB" for run in (usual, large)))
    targets.at_most("time / the usual size's", large.seconds / usual.seconds, 12)
    targets.at_most("memory / the usual size's", large.megabytes / usual.megabytes, 12)


def main(data: Path, folder: Path) -> None:
    targets, sizes = Targets(), (sized(2000, 2), sized(20_000, 20))
    # In another process: a child's peak memory is never reported below its parent's.
    with ProcessPoolExecutor(1) as pool:
        for count in sizes:
            pool.submit(write_scoring_files, data, folder, count).result()
    audit(data, folder, 100)  # So that no timed run compiles the search.
    judge(targets, "score --no-baselines", *(score(folder, count, "--no-baselines") for count in sizes))
    usual, large = (score(folder, count) for count in sizes)
    judge(targets, "score", usual, large)
    targets.at_most("peak memory of the larger, in MB", large.megabytes, 2000)
    judge(targets, "audit", *(audit(data, folder, count) for count in (20_000, 200_000)))
    targets.finish()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), Path(scratch))
