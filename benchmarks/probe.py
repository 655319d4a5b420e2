"""The linear probe against scikit-learn's tuned logistic regression, and what probing go.parquet adds to `eval`.

Usage: python -m benchmarks.probe OPEN_DATA_DIR
"""

import json
import os
import shutil
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from statistics import median

import h5py
import numpy as np
import polars as pl
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler, normalize

import protassay
from benchmarks.measure import PROTASSAY, Measured, Targets, measure, sized

STRENGTHS = (0.001, 0.01, 0.1, 1, 10)


def word_vectors(sequences: pl.Series, width: int) -> np.ndarray:
    """Stands in for a model: each sequence's words of one to three residues, mixed into so many dimensions."""
    counts = CountVectorizer(analyzer="char", ngram_range=(1, 3), dtype=np.float32).fit_transform(sequences)
    mixing = np.random.default_rng(0).normal(size=(counts.shape[1], width)).astype(np.float32)
    return normalize(counts.sqrt()) @ mixing


def against_scikit_learn(data: Path, folder: Path, targets: Targets) -> None:
    table = pl.read_parquet(data / "fragments.parquet")
    entries = table["interpro_id"].unique().sort().gather_every(sized(4, 1))
    table = table.filter(pl.col("interpro_id").is_in(entries.implode()))
    table = table.select("split", sequence="seq_fragment", label="interpro_id")
    if "validation" not in table["split"]:
        table = pl.concat([table, table.filter(split="train").head(30).with_columns(split=pl.lit("validation"))])
    vectors, labels = word_vectors(table["sequence"], 320), table["label"].to_numpy()
    train, validation, test = ((table["split"] == split).to_numpy() for split in ("train", "validation", "test"))

    start = time.perf_counter()
    scaled = StandardScaler().fit(vectors[train]).transform(vectors)
    fits = [LogisticRegression(C=each, max_iter=1000).fit(scaled[train], labels[train]) for each in STRENGTHS]
    theirs = max(fits, key=lambda fit: fit.score(scaled[validation], labels[validation])).score(
        scaled[test], labels[test]
    )
    middle = time.perf_counter()
    summary = protassay.evaluate(table, probes=vectors, baselines=False, group="none")
    peer_seconds, seconds = middle - start, time.perf_counter() - middle
    ours = summary.results["probe"].metrics["label_f1"].value
    print(f"{train.sum():,} training rows, {len(entries)} classes")
    print(f"scikit-learn: label_f1 {theirs:.4f} in {peer_seconds:.1f} s; protassay: {ours:.4f} in {seconds:.1f} s")
    targets.at_least("label_f1, less scikit-learn's", ours - theirs, -0.01)
    targets.at_most("time of the whole evaluation / scikit-learn's", seconds / peer_seconds, 1)

    noise = np.random.default_rng(0).normal(size=vectors.shape)
    protassay.evaluate(table, probes=noise, out=folder / "noise")
    summary = protassay.report(folder / "noise", out=folder / "against-prior", against="prior")
    targets.at_most(
        "random vectors' wins over prior", sum(each.versus.verdict == "beats" for each in summary.models.values()), 0
    )


def write_inputs(data: Path, folder: Path) -> None:
    table = pl.read_parquet(data / "go.parquet")
    np.save(folder / "mine.npy", vectors := word_vectors(table["sequence"], 1280))
    with h5py.File(folder / "mine.h5", "w") as file:
        for name, vector in zip(table["id"], vectors, strict=True):
            file[name] = vector
    for split in ("train", "test"):
        rows = table.filter(split=split).select("id", "sequence").rows()
        (folder / f"{split}.fasta").write_text("".join(f">{name}\n{sequence}\n" for name, sequence in rows))


def against_diamond(data: Path, folder: Path, targets: Targets) -> None:
    # Elsewhere, because the peak memory of this process would count as that of every command that it starts.
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        pool.submit(write_inputs, data, folder).result()
    queries, database = folder / "test.fasta", folder / "train"
    measure("diamond", "makedb", "--in", folder / "train.fasta", "-d", database, "--quiet")

    def evaluated(*options: str | Path) -> Measured:
        # No run may reuse the rows that another was tuned on.
        for kept in (folder / "run", folder / "cache" / "groups"):
            shutil.rmtree(kept, ignore_errors=True)
        return measure(*PROTASSAY, "eval", data / "go.parquet", "--json", "--out", folder / "run", *options)

    # This fills the cache with the baselines, so that the other runs differ only by the probes.
    evaluated()
    added: dict[str, list[tuple[float, float]]] = {".npy": [], ".h5": []}
    for _ in range(sized(3, 1)):
        peer = measure("diamond", "blastp", "-q", queries, "-d", database, "--very-sensitive", "-k", 100, "--quiet")
        plain = evaluated()
        print(f"DIAMOND: {peer.seconds:.1f} s; no probe: {plain.seconds:.1f} s, {plain.megabytes:.0f} MB")
        for suffix, turns in added.items():
            probed = evaluated("--probe", folder / f"mine{suffix}")
            print(f"{suffix}: {probed.seconds:.1f} s, CPU {probed.cpu_seconds:.1f} s, {probed.megabytes:.0f} MB")
            turns.append(((probed.seconds - plain.seconds) / peer.seconds, probed.megabytes - plain.megabytes))
    for name, result in json.loads(probed.stdout)["results"].items():
        print(f"{name}: fmax {result['metrics']['fmax']['value']:.3f}")
    for suffix, turns in added.items():
        times, megabytes = zip(*turns, strict=True)
        targets.at_most(f"{suffix}, added time / DIAMOND's", median(times), 1)
        targets.at_most(f"{suffix}, added MB", max(megabytes), 1500)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["PROTASSAY_CACHE"] = str(Path(scratch) / "cache")
        judged = Targets()
        against_diamond(Path(sys.argv[1]), Path(scratch), judged)
        against_scikit_learn(Path(sys.argv[1]), Path(scratch), judged)
        judged.finish()
