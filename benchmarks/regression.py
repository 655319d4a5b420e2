"""The regression baselines on GB1, TAPE and beta-lactamase, and the TAPE run against DIAMOND's search of its rows.

Usage: python -m benchmarks.regression OPEN_DATA_DIR REGRESSION_DATA_DIR
"""

import json
import os
import sys
import tempfile
from pathlib import Path

import polars as pl

from benchmarks.measure import IS_TRIAL, PROTASSAY, Measured, Targets, measure


def evaluate(targets: Targets, folder: Path, data: Path, *options: str | Path) -> tuple[Measured, dict[str, float]]:
    run = measure(*PROTASSAY, "eval", data, *options, "--out", folder / f"run-{data.name}", "--json")
    scores = {name: each["metrics"]["spearman"]["value"] for name, each in json.loads(run.stdout)["results"].items()}
    print(data.name, *(f"{name} {score:.3f}" for name, score in scores.items()), f"({run.seconds:.1f} s)", sep=", ")
    best = max(score for name, score in scores.items() if name != "consensus")
    targets.at_least("consensus less the best other baseline", scores["consensus"] - best, -0.02)
    return run, scores


def beta_lactamase(targets: Targets, folder: Path, data: Path, homologs: Path) -> None:
    scan = pl.read_csv(data / "BLAT_ECOLX_Stiffler_2015.csv.gz")
    if IS_TRIAL:
        scan = scan.head(200)
        (homologs := folder / "homologs.fasta").write_text(f">one\n{scan['mutated_sequence'][0]}\n")
    scan.write_csv(whole := folder / "scan.csv")
    measure(*PROTASSAY, "split", whole, "--method", "position", "--folds", 5, "--out", folder / "blat.csv")
    _, scores = evaluate(targets, folder, folder / "blat.csv", "--split", "folds", "--homologs", homologs)
    targets.at_least("profile", scores["profile"], 0.52)
    targets.at_least("consensus on folds by position", scores["consensus"], 0.58)


def tape(targets: Targets, folder: Path, path: Path) -> None:
    table = pl.read_csv(path, separator="\t")
    if IS_TRIAL:
        (table := table.gather_every(200)).write_csv(path := folder / "tape.csv")
    for split in ("train", "test"):
        sequences = enumerate(table.filter(split=split)["seq"])
        (folder / f"{split}.fasta").write_text("".join(f">{number}\n{sequence}\n" for number, sequence in sequences))
    queries, database = folder / "test.fasta", folder / "train"
    measure("diamond", "makedb", "--in", folder / "train.fasta", "-d", database, "--quiet")
    peer = measure("diamond", "blastp", "-q", queries, "-d", database, "--very-sensitive", "-k", 100, "--quiet")
    run, scores = evaluate(targets, folder, path)
    for name, each in {"DIAMOND": peer, "eval": run}.items():
        print(f"{name}: {each.seconds:.1f} s, CPU {each.cpu_seconds:.1f} s, {each.megabytes:.0f} MB")
    targets.at_least("nearest", scores["nearest"], 0.62)
    targets.at_most("seconds, against 3 DIAMOND searches or a minute", run.seconds, max(3 * peer.seconds, 60))


def main(open_data: Path, data: Path, folder: Path) -> None:
    targets = Targets()
    os.environ["PROTASSAY_CACHE"] = str(folder / "cache")
    for name, published in () if IS_TRIAL else (("gb1_two_vs_rest", 0.594), ("gb1_low_vs_high", 0.343)):
        targets.at_least("ridge", evaluate(targets, folder, data / f"{name}.csv.gz")[1]["ridge"], published - 0.02)
    # This also compiles the loops, which an installation does once.
    beta_lactamase(targets, folder, data, open_data / "swissprot_200k.fasta.gz")
    tape(targets, folder, data / "tape_stability.tsv.gz")
    targets.finish()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), Path(sys.argv[2]), Path(scratch))
