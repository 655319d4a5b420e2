"""`split --folds 5` against one split of the same proteins, with DIAMOND as an independent judge of the leakage.

Usage: python -m benchmarks.folds FILE [FIRST_N_ROWS]
"""

import sys
import tempfile
from collections import Counter
from pathlib import Path

from benchmarks.measure import PROTASSAY, Targets, measure
from benchmarks.sequences import read_sequences, write_fasta
from benchmarks.split import diamond_hits
from protassay.formats.tables import read_table

FOLDS = 5


def main(source: Path, count: int | None, folder: Path) -> None:
    proteins, out = write_fasta(folder / "all.fasta", read_sequences(source)[:count]), folder / "folds.parquet"
    ours = measure(*PROTASSAY, "split", proteins, "--out", out, "--folds", FOLDS)
    single = measure(*PROTASSAY, "split", proteins, "--out", folder / "split.parquet")
    rows = read_table(out, set()).rows
    fold_of = {row.text("id"): row.text("fold") for row in rows if row.text("fold")}
    sizes = Counter(fold_of.values())
    for name, run in (("five folds", ours), ("one split", single)):
        print(f"{name}: {run.seconds:.0f} s, {run.cpu_seconds:.0f} CPU s, {run.megabytes:.0f} MB")
    print("sizes:", *(sizes[str(fold)] for fold in range(FOLDS)))

    targets = Targets()
    targets.at_least("rows kept", len(fold_of) / len(rows), 0.97)
    targets.at_most("largest fold / smallest", max(sizes.values()) / min(sizes.values()), 1.1)
    targets.at_most("CPU time / one split's", ours.cpu_seconds / single.cpu_seconds, 3)
    hits = diamond_hits(proteins, proteins, folder)
    pairs = (pair for *pair, _ in hits if len({fold_of.get(name) for name in pair} - {None}) == 2)
    leaking = {name for pair in pairs for name in pair}
    targets.at_most("share with a DIAMOND hit of 30% over half in another fold", len(leaking) / len(fold_of), 0.01)
    targets.finish()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else None, Path(scratch))
