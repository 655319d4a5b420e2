"""`split` against the paper's clustering command, with DIAMOND as an independent judge of the leakage.

Usage: python -m benchmarks.split FILE [FIRST_N_ROWS]
"""

import json
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import PROTASSAY, Targets, measure
from benchmarks.sequences import read_hits, read_sequences, write_fasta
from protassay.formats.tables import read_table


def diamond_hits(test: Path, train: Path, folder: Path) -> Iterator[tuple[str, str, bool]]:
    """Yield each pair with 30% identity over half the shorter sequence, and whether it is a strong one."""
    measure(
        *("diamond", "blastp", "--ultra-sensitive", "-k", 0, "--quiet", "-q", test, "-d", train),
        *("-o", folder / "hits.tsv", "--outfmt", 6, "qseqid", "sseqid"),
        *("pident", "evalue", "qlen", "slen", "qcovhsp", "scovhsp"),
    )
    for query, target, *fields in read_hits(folder / "hits.tsv"):
        identity, evalue, query_length, target_length, query_cover, target_cover = map(float, fields)
        cover = query_cover if query_length <= target_length else target_cover
        if identity >= 30 and cover >= 50:
            yield query, target, identity >= 40 and cover >= 60 and evalue <= 1e-5


def leaking_shares(sides: dict[str, list[tuple[str, str]]], folder: Path) -> tuple[float, int]:
    """Return the share of the test set with a training hit, and the count with a strong one."""
    test, train = (write_fasta(folder / f"{side}.fasta", sides[side]) for side in ("test", "train"))
    hits = list(diamond_hits(test, train, folder))
    leaking, strongly = {query for query, _, _ in hits}, {query for query, _, strong in hits if strong}
    return len(leaking) / len(sides["test"]), len(strongly)


def main(source: Path, count: int | None, folder: Path) -> None:
    proteins, out = write_fasta(folder / "all.fasta", read_sequences(source)[:count]), folder / "split.parquet"
    ours = measure(*PROTASSAY, "split", proteins, "--out", out, "--json")
    summary = json.loads(ours.stdout)
    print(f"protassay split: {ours.seconds:.0f} s, {ours.megabytes:.0f} MB", summary["splits"], summary["before"])
    sides: dict[str, list[tuple[str, str]]] = {"train": [], "test": [], "dropped": []}
    for row in read_table(out, set()).rows:
        sides[row.text("split")].append((row.text("id"), row.text("sequence")))

    targets = Targets()
    targets.at_least("rows kept", 1 - len(sides["dropped"]) / summary["rows"], 0.98)
    targets.at_most("test size's distance from the request", abs(len(sides["test"]) / summary["rows"] / 0.1 - 1), 0.1)
    peer = measure(
        *("mmseqs", "easy-cluster", proteins, folder / "clusters", folder / "tmp", "--cluster-mode", 0, "-c", 0),
        *("-e", "1e5", "--single-step-clustering", "--min-seq-id", 0.3, "-v", 0),
    )
    targets.at_most(f"time / the paper's clustering's ({peer.seconds:.0f} s)", ours.seconds / peer.seconds, 0.7)
    targets.at_most(
        "related, by our audit", json.loads(measure(*PROTASSAY, "audit", out, "--json").stdout)["related"], 0
    )
    share, strong = leaking_shares(sides, folder)
    targets.at_most("test share with a DIAMOND hit of 30% over half", share, 0.01)
    targets.at_most("test proteins with one of 40% over 60% at E <= 1e-5", strong, 0)
    targets.finish()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else None, Path(scratch))
