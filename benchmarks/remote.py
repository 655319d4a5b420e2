"""The baselines on SCOPe40's superfamilies, after `split` by sequence and by structure.

Usage: python -m benchmarks.remote SCOPE40_TSV [SEED]
"""

import sys
import time
from pathlib import Path

import polars as pl

import protassay
from benchmarks.measure import Targets, sized


def superfamilies(path: Path) -> pl.DataFrame:
    table = pl.read_csv(path, separator="\t").sort("scop").head(sized(10**6, 150))
    return table.select("id", "sequence", "3di", label=pl.col("scop").str.extract(r"^(\w+\.\d+\.\d+)"))


def accuracies(title: str, rows: pl.DataFrame) -> dict[str, float]:
    start, summary = time.perf_counter(), protassay.evaluate(rows, metric="accuracy")
    found = {name: result.metrics["accuracy"].value for name, result in summary.results.items()}
    figures = ", ".join(f"{name} {value:.3f}" for name, value in found.items())
    print(f"{title} ({summary.examples:,} examples, {time.perf_counter() - start:.0f} s): {figures}", flush=True)
    return found


def main(path: Path, seed: int) -> None:
    targets, table = Targets(), superfamilies(path)
    by_sequence = protassay.split(table, seed=seed).table()
    alone = accuracies("split, sequences alone", by_sequence.drop("3di"))
    targets.at_least("best sequence baseline", max(alone.values()), 0.5)
    both = accuracies("split, with structures", by_sequence)
    targets.at_least("nearest-structure", both["nearest-structure"], 0.78)
    by_structure = protassay.split(table, by="structure", seed=seed).table()
    apart = accuracies("split --by structure", by_structure)
    targets.at_least("share of rows kept", by_structure["split"].is_in(["train", "test"]).sum() / len(table), 0.9)
    targets.at_most("nearest-structure there", apart["nearest-structure"], both["nearest-structure"] / 2)
    targets.finish()


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 0)
