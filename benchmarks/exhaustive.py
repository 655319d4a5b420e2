"""The sensitive search and the search by structure on SCOPe40, against pyopal aligning every query with every target.

Usage: python -m benchmarks.exhaustive STRUCTURE_DIR
"""

import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import polars as pl
import pyopal

from benchmarks.measure import PROTASSAY, Targets, measure, sized
from protassay.alignment.alphabet import ALIGNER
from protassay.alignment.searcher import open_searcher
from protassay.alignment.structural import related_structure_pairs
from protassay.core.example import Protein
from protassay.core.parallel import usable_cores

LEVELS = {"family": 4, "superfamily": 3, "fold": 2}


def read_domains(path: Path) -> pl.DataFrame:
    parts = pl.col("scop").str.split(".")
    levels = {name: parts.list.head(depth).list.join(".") for name, depth in LEVELS.items()}
    return pl.read_csv(path, separator="\t", n_rows=sized(20_000, 150)).with_columns(**levels)


def cells(queries: pl.DataFrame, targets: pl.DataFrame) -> int:
    return int(queries["sequence"].str.len_bytes().sum()) * int(targets["sequence"].str.len_bytes().sum())


def yardstick(queries: pl.DataFrame, targets: pl.DataFrame) -> tuple[float, float]:
    """Return the seconds that plain Smith-Waterman takes on all cores, and its share of right best hits."""
    database = pyopal.Database(targets["sequence"].to_list())

    def best(query: str) -> int:
        return max(ALIGNER.align(query, database, algorithm="sw"), key=lambda hit: hit.score).target_index

    start = time.perf_counter()
    with ThreadPoolExecutor(usable_cores()) as pool:
        rows = list(pool.map(best, queries["sequence"]))
    return time.perf_counter() - start, (targets["superfamily"][rows] == queries["superfamily"]).mean()


def search(queries: pl.DataFrame, targets: pl.DataFrame, folder: Path, *flags: str) -> tuple[float, pl.DataFrame]:
    """Return the median seconds of the whole command, and its hits with both sides' classes."""
    for name, table in (("queries", queries), ("targets", targets)):
        table.select("id", "sequence", "3di").write_csv(folder / f"{name}.csv")
    out = folder / "hits.tsv"
    command = [*PROTASSAY, "search", folder / "queries.csv", folder / "targets.csv", "--out", out, *flags]
    runs = sorted((measure(*command) for _ in range(sized(3, 1))), key=lambda run: run.seconds)
    run = runs[len(runs) // 2]
    print(f"search {' '.join(flags)}, {len(queries):,} queries: {run.seconds:.1f} s, {run.cpu_seconds:.1f} s of CPU")
    hits = pl.read_csv(out, separator="\t", has_header=False).select(id=pl.nth(0), target=pl.nth(1))
    hits = hits.join(queries.select("id", *LEVELS), on="id", maintain_order="left")
    classes = targets.select("id", *LEVELS)
    return run.seconds, hits.join(classes, left_on="target", right_on="id", suffix="_hit", maintain_order="left")


def right_best_hits(hits: pl.DataFrame, queries: pl.DataFrame) -> float:
    best = hits.unique("id", keep="first")
    return (best["superfamily"] == best["superfamily_hit"]).sum() / len(queries)


def sensitivities(hits: pl.DataFrame, queries: pl.DataFrame, domains: pl.DataFrame) -> pl.DataFrame:
    """Return each query's share of true hits before the first of another fold, with Foldseek's denominators."""
    same = {level: pl.col(level) == pl.col(f"{level}_hit") for level in LEVELS}
    before = hits.filter((~same["fold"]).cum_sum().over("id") == 0)
    found = before.group_by("id").agg(**{f"{level}_found": is_same.sum() for level, is_same in same.items()})
    sizes = domains.select("id", **{level: pl.len().over(level) for level in LEVELS})
    counts = queries.select("id").join(sizes, on="id").join(found, on="id", how="left").fill_null(0)
    family, superfamily, fold = (pl.col(level) for level in LEVELS)
    in_family, in_superfamily, in_fold = (pl.col(f"{level}_found") for level in LEVELS)
    return counts.select(
        "id",
        family=in_family / family,
        superfamily=(in_superfamily - in_family) / (superfamily - family + 1),
        fold=(in_fold - in_superfamily) / (fold - superfamily + 1),
    )


def same_fold_share(domains: pl.DataFrame) -> float:
    proteins, start = [Protein(*row) for row in domains.select("id", "sequence", "3di").rows()], time.perf_counter()
    with open_searcher("builtin", None) as searcher:
        pairs = related_structure_pairs(proteins, searcher)
    print(f"{len(pairs):,} structurally related pairs in {time.perf_counter() - start:.0f} s")
    folds = domains["fold"].to_numpy()[pairs]
    return float(np.mean(folds[:, 0] == folds[:, 1]))


def main(data: Path, folder: Path) -> None:
    targets, domains = Targets(), read_domains(data / "scope40.tsv.gz")
    domains.select("id", "sequence", label="superfamily").write_csv(folder / "all.csv")
    measure(*PROTASSAY, "split", folder / "all.csv", "--task", "label", "--out", folder / "split.csv")
    assigned = domains.join(pl.read_csv(folder / "split.csv").select("id", "split"), on="id", maintain_order="left")
    train, test = assigned.filter(split="train"), assigned.filter(split="test")
    for flags in (["--sensitive"], ["--by", "structure"]):
        search(test.head(3), train.head(50), folder, *flags)  # Compiles the loops.

    slow_seconds, slow_right = yardstick(test, train)
    print(f"pyopal: {slow_seconds:.1f} s, {slow_right:.3f} of best hits in the right superfamily")
    seconds, hits = search(test, train, folder, "--sensitive")
    targets.at_least("sensitive: right best hits", right_best_hits(hits, test), slow_right - 0.02)
    targets.at_most("sensitive: time / pyopal's", seconds / slow_seconds, 0.2)
    seconds, hits = search(test, train, folder, "--by", "structure")
    targets.at_least("by structure: right best hits", right_best_hits(hits, test), 0.78)
    targets.at_most("by structure: time / pyopal's", seconds / slow_seconds, 0.33)

    published = pl.read_csv(data / "foldseek_by_query.tsv.gz", separator="\t")
    queries = domains.join(published, left_on="id", right_on="NAME", how="semi")
    seconds, hits = search(queries, domains, folder, "--by", "structure", "--top", "1000")
    ours = sensitivities(hits, queries, domains)
    for level, column in zip(LEVELS, ("FAM", "SFAM", "FOLD"), strict=True):
        print(f"{level}: {ours[level].mean():.3f}, Foldseek {published[column].mean():.3f}")
    targets.at_least("Foldseek's benchmark: family", ours["family"].mean(), 0.83)
    targets.at_least("Foldseek's benchmark: superfamily", ours["superfamily"].mean(), 0.41)
    # pyopal's time is in proportion to the cells that it fills.
    scaled = slow_seconds * cells(queries, domains) / cells(test, train)
    targets.at_most("Foldseek's benchmark: time / pyopal's", seconds / scaled, 0.33)
    targets.at_least("related pairs in one fold", same_fold_share(domains), 0.95)
    targets.finish()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), Path(scratch))
