"""`audit` against a corpus of 200,000 proteins, and against those and nine mutated copies of each.

Usage: python -m benchmarks.corpus OPEN_DATA_DIR
"""

import json
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.measure import PROTASSAY, Targets, measure
from benchmarks.sequences import read_sequences, unpack

MUTATED_SHARE = 0.2


def write_corpus(data: Path, path: Path, copies: int) -> None:
    import numpy as np

    records, chance = read_sequences(data / "swissprot_200k.fasta.gz"), np.random.default_rng(0)
    letters = np.frombuffer(b"ACDEFGHIKLMNPQRSTVWY", np.uint8)
    with path.open("w") as file:
        for copy in range(copies):
            for name, sequence in records:
                residues = np.frombuffer(sequence.encode(), np.uint8).copy()
                changed = chance.random(len(residues)) < MUTATED_SHARE * bool(copy)
                residues[changed] = letters[chance.integers(len(letters), size=changed.sum())]
                file.write(f">{name}_{copy}\n{residues.tobytes().decode()}\n")


def main(data: Path, folder: Path) -> None:
    queries, runs = data / "queries_1k.fasta.gz", []
    # So that no timed run compiles the search.
    measure(*PROTASSAY, "audit", queries, "--train", unpack(queries, folder / "few.fasta", 10), "--json")
    for copies in (1, 10):
        # In another process: a child's peak memory is never reported below its parent's.
        with ProcessPoolExecutor(1) as pool:
            pool.submit(write_corpus, data, folder / "corpus.fasta", copies).result()
        run = measure(*PROTASSAY, "audit", queries, "--train", folder / "corpus.fasta", "--out", folder, "--json")
        found = json.loads(run.stdout)
        print(f"{found['training']:,} proteins: {run.seconds:.0f} s, {run.cpu_seconds:.0f} CPU s,", end=" ")
        print(f"{run.megabytes:.0f} MB, related {found['related']:.3f}", flush=True)
        runs.append(run)
    targets, (usual, large) = Targets(), runs
    targets.at_most("memory / the usual size's", large.megabytes / usual.megabytes, 1.3)
    targets.at_most("CPU time / the usual size's", large.cpu_seconds / usual.cpu_seconds, 11)
    targets.finish()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), Path(scratch))
