"""Data on which a search easily turns quadratic: mutational scans, peptides and titin. And the wait after Ctrl-C.

Usage: python -m benchmarks.corners OPEN_DATA_DIR
"""

import random
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from benchmarks.measure import IS_TRIAL, PROTASSAY, Targets, measure, sized
from benchmarks.sequences import read_sequences, unpack, write_fasta

_LETTERS = "ACDEFGHIKLMNPQRSTVWY"


class Files:
    def __init__(self, folder: Path) -> None:
        self._folder, self._count = folder, 0

    def new(self, suffix: str = "") -> Path:
        self._count += 1
        return self._folder / f"{self._count}{suffix}"

    def fasta(self, sequences: Sequence[str]) -> Path:
        path = self.new(".fasta")
        return write_fasta(path, [(f"{path.stem}_{number}", each) for number, each in enumerate(sequences)])

    def split(self, sequences: Sequence[str]) -> list[str | Path]:
        return [*PROTASSAY, "split", self.fasta(sequences), "--out", self.new(".parquet")]

    def audit(self, tests: Sequence[str], training: Sequence[str]) -> list[str | Path]:
        return [*PROTASSAY, "audit", self.fasta(tests), "--train", self.fasta(training), "--out", self.new(), "--json"]


def seconds(name: str, command: Sequence[str | Path]) -> float:
    taken = measure(*command)
    print(f"{name}: {taken.seconds:.1f} s ({taken.cpu_seconds:.1f} s of CPU)", flush=True)
    return taken.seconds


def wait_after_interrupt(command: Sequence[str | Path], after: float) -> float:
    # A shell's background jobs ignore Ctrl-C, and their children would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        time.sleep(after)
        process.send_signal(signal.SIGINT)
        start = time.perf_counter()
    if process.returncode == 0 and not IS_TRIAL:
        sys.exit("the command ended before Ctrl-C")
    return time.perf_counter() - start


def main(data: Path, folder: Path) -> None:
    targets, files, chance, unit = Targets(), Files(folder), random.Random(0), sized(100, 2)
    unpacked = unpack(data / "swissprot_200k.fasta.gz", folder / "all.fasta", 70 * unit)
    others = [sequence for _, sequence in read_sequences(unpacked)]
    wild = others.pop(next(at for at, sequence in enumerate(others) if sized(330, 100) <= len(sequence) <= 370))
    mutants = [wild[:at] + new + wild[at + 1 :] for at, old in enumerate(wild) for new in _LETTERS if new != old]
    chance.shuffle(mutants)
    measure(*files.split(mutants[:30] + others[:50]))

    small, large = (
        seconds(
            f"split of {5 * size:,} mutants and {2 * size:,} others",
            files.split(mutants[: 5 * size] + others[: 2 * size]),
        )
        for size in (unit, 10 * unit)
    )
    targets.at_most("ten times the mutants, times as long", large / small, 12)

    crowded, usual = (
        seconds(f"audit of {name}", files.audit(sequences[: 5 * unit], sequences[5 * unit : 50 * unit]))
        for name, sequences in (("mutants", mutants), ("other proteins", others))
    )
    targets.at_most("mutants / other proteins", crowded / usual, 3)

    peptides = [each[at : at + chance.randint(9, 25)] for each in others for at in range(0, len(each) - 25, 25)]
    chance.shuffle(peptides)
    small, large = (
        seconds(
            f"audit of {size:,} peptides against {9 * size:,}", files.audit(peptides[:size], peptides[size : 10 * size])
        )
        for size in (5 * unit, 50 * unit)
    )
    targets.at_most("ten times the peptides, times as long", large / small, 12)

    titin = "".join(others)[: 350 * unit]
    relatives = ["".join(chance.choice(_LETTERS) if chance.random() < 0.1 else old for old in titin) for _ in range(30)]
    seconds(f"audit of one pair of {len(titin):,} residues", files.audit([titin], relatives[:1]))
    busy = files.audit(relatives[:15], relatives[15:]), files.split(others)
    waits = [wait_after_interrupt(command, after) for command in busy for after in (1, 3, 5)[: sized(3, 1)]]
    targets.at_most("longest wait after Ctrl-C, in seconds", max(waits), 2)
    targets.finish()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), Path(scratch))
