"""The built-in search against MMseqs2 and DIAMOND: whole processes, taking turns.

Usage: python -m benchmarks.search OPEN_DATA_DIR
"""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from statistics import median

from benchmarks.measure import PROTASSAY, Measured, Targets, measure, sized
from benchmarks.sequences import read_hits, unpack


def compare(queries: Path, targets: Path, folder: Path, turns: int) -> dict[str, Measured]:
    commands = {
        "protassay": [*PROTASSAY, "search", queries, targets, "--out", folder / "protassay.tsv"],
        "mmseqs": ["mmseqs", "easy-search", queries, targets, folder / "mmseqs.tsv", folder / "tmp", "-v", 0],
        "diamond": [
            *("diamond", "blastp", "-q", queries, "-d", targets, "-o", folder / "diamond.tsv"),
            *("--very-sensitive", "--quiet"),
        ],
    }
    runs = [{name: measure(*command) for name, command in commands.items()} for _ in range(turns)]
    medians = {}
    for name in commands:
        medians[name] = replace(runs[-1][name], seconds=median(run[name].seconds for run in runs))
        print(f"{targets.stem} targets, {name}: {medians[name].seconds:.1f} s, {medians[name].megabytes:.0f} MB")
    return medians


def recall(found: Path, reference: Path) -> float:
    best: dict[str, str] = {}
    for query, target, *_ in read_hits(reference):
        best.setdefault(query, target)
    return len(best.items() & {(query, target) for query, target, *_ in read_hits(found)}) / len(best)


def main(data: Path, folder: Path) -> None:
    targets = Targets()
    queries = unpack(data / "queries_1k.fasta.gz", folder / "queries.fasta", 1000)
    small, large = (unpack(data / "swissprot_200k.fasta.gz", folder / f"{n}.fasta", n) for n in (20_000, 200_000))
    measure(*PROTASSAY, "search", queries, queries, "--out", folder / "compiled.tsv")
    measure("mmseqs", "easy-search", queries, small, folder / "best.tsv", folder / "tmp", "-v", 0, "-s", 7.5)

    runs = compare(queries, small, folder, turns=sized(5, 1))
    for peer in ("mmseqs", "diamond"):
        print(f"{peer} finds {recall(folder / f'{peer}.tsv', folder / 'best.tsv'):.4f} of the best hits")
    targets.at_least("best hits of mmseqs -s 7.5 found", recall(folder / "protassay.tsv", folder / "best.tsv"), 0.98)
    targets.at_most("time / DIAMOND's", runs["protassay"].seconds / runs["diamond"].seconds, 0.55)

    runs = compare(queries, large, folder, turns=1)
    targets.at_most("time / DIAMOND's", runs["protassay"].seconds / runs["diamond"].seconds, 0.5)
    targets.at_most("MB", runs["protassay"].megabytes, 2000)
    targets.finish()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), Path(scratch))
