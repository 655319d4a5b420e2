"""The `label` and `residue` baselines, beside the same transfer from DIAMOND's best hit.

Usage: python -m benchmarks.transfer OPEN_DATA_DIR ENZYMES_DIR
"""

import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

import protassay
from benchmarks.measure import Targets, sized


def diamond_hits(queries: list[str], targets: list[str]) -> dict[int, list[str]]:
    """Return each query's best hit: its number, where the alignment starts on both sides, and its two rows."""
    with TemporaryDirectory() as folder:
        for name, sequences in (("queries", queries), ("targets", targets)):
            Path(folder, name).write_text("".join(f">{at}\n{text}\n" for at, text in enumerate(sequences)))
        subprocess.run(["diamond", "makedb", "--in", "targets", "-d", "db", "--quiet"], cwd=folder, check=True)
        command = (
            "diamond blastp --ultra-sensitive -q queries -d db -k 1 --quiet --outfmt 6 qseqid sseqid qstart sstart"
        )
        found = subprocess.check_output([*command.split(), "qseq_gapped", "sseq_gapped"], cwd=folder, text=True)
    return {int(cells[0]): cells[1:] for cells in map(str.split, found.splitlines())}


def carried(flags: list[int], ours: int, theirs: int, query: str, target: str) -> str:
    marked = []
    for in_query, in_target in zip(query, target, strict=True):
        if "-" not in (in_query, in_target) and flags[theirs - 1]:
            marked.append(str(ours))
        ours, theirs = ours + (in_query != "-"), theirs + (in_target != "-")
    return ", ".join(marked) or "none"


def compare(name: str, summary: protassay.Summary, metrics: list[str], targets: Targets) -> None:
    scores = {result: [each.metrics[metric].value for metric in metrics] for result, each in summary.results.items()}
    print(name, *metrics)
    for result, values in scores.items():
        print(f"  {'diamond' if result == 'replies' else result:10}", *(f"{value:.3f}" for value in values))
    targets.at_least(f"{name}: nearest minus diamond", scores["nearest"][0] - scores["replies"][0], -0.02)
    for metric, ours, nearest in zip(metrics, scores["consensus"], scores["nearest"], strict=True):
        targets.at_least(f"{name}: consensus minus nearest, {metric}", ours - nearest, 0)


def main(open_data: Path, enzymes: Path) -> None:
    targets = Targets()
    train = pl.read_csv(enzymes / "clean_split10.csv.gz", separator="\t").head(sized(10**6, 100))
    for name in ("clean_new", "clean_price")[: sized(2, 1)]:
        test = pl.read_csv(enzymes / f"{name}.csv.gz", separator="\t").head(sized(10**6, 10))
        hits = diamond_hits(test["Sequence"].to_list(), train["Sequence"].to_list())
        replies = {
            key: train["EC number"][int(hits[at][0])] if at in hits else "" for at, key in enumerate(test["Entry"])
        }
        compare(name, protassay.score(test, replies, train=train), ["label_f1"], targets)
    table = pl.read_parquet(open_data / "residues.parquet")
    train, test = table.filter(split="train"), table.filter(split="test")
    replies = dict.fromkeys(test["uid"], "none")
    for at, (row, ours, theirs, *rows) in diamond_hits(test["seq_full"].to_list(), train["seq_full"].to_list()).items():
        replies[test["uid"][at]] = carried(json.loads(train["label"][int(row)]), int(ours), int(theirs), *rows)
    compare("residues", protassay.score(table, replies), ["residue_f1", "aupr"], targets)
    targets.finish()


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
