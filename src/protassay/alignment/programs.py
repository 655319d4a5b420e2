"""MMseqs2 and DIAMOND: as engines, and in the two commands of the Prot-Inst-OOD paper, argument for argument."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from protassay.alignment.alphabet import Indices
from protassay.alignment.builtin import BuiltinEngine
from protassay.alignment.engine import Engine, Sensitivity, by_query
from protassay.alignment.residues import Residues, letters
from protassay.core.errors import InputError, excerpt
from protassay.core.parallel import usable_cores

_DEBIAN_PACKAGES = {"mmseqs": "mmseqs2", "diamond": "diamond-aligner"}

# With nothing to take a seed from, the programs fail instead of finding nothing.
_SEEDABLE = re.compile(r"[^X]{14}")
# Generous, since their E-values are not ours.
_EVALUE = "10"
MAX_PROPOSED = 5000
"""MMseqs2 gives a query no more candidates."""


class Program:
    def __init__(self, name: str, threads: int | None) -> None:
        if not (path := shutil.which(name)):
            raise InputError(f"{name} is not on PATH; install it (on Debian: apt install {_DEBIAN_PACKAGES[name]})")
        self._name = name
        self._path = Path(path).absolute()
        self.threads = str(threads or usable_cores())

    def run(self, folder: Path, *arguments: str) -> None:
        done = subprocess.run(
            [self._path, *arguments],
            cwd=folder,
            env=os.environ | {"MMSEQS_NUM_THREADS": self.threads},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=False,
        )
        if done.returncode:
            said = (done.stderr.strip() or done.stdout.strip()).decode(errors="replace")[-300:]
            raise InputError(f"{self._name} {arguments[0]} ended with status {done.returncode}: {excerpt(said, 300)}")


@contextmanager
def private_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="protassay-") as folder:
        yield Path(folder)


def write_numbered(path: Path, sequences: Iterable[tuple[int, str]]) -> bool:
    """Write FASTA and say whether it holds anything.

    The programs rewrite ids such as sp|P1|X, so they only ever see numbers.
    """
    with path.open("w") as file:
        file.writelines(f">{number}\n{sequence}\n" for number, sequence in sequences)
        return file.tell() > 0


def read_columns(path: Path) -> Iterator[list[str]]:
    with path.open() as lines:
        yield from map(str.split, lines)


def _run_mmseqs(program: Program, folder: Path, sensitivity: Sensitivity, targets: int) -> None:
    program.run(
        folder,
        *("easy-search", "queries.fasta", "targets.fasta", "hits.tsv", "tmp", "--dbtype", "1", "--mask", "0"),
        *("-s", {"quick": "5.7", "usual": "7.5", "thorough": "8.5"}[sensitivity], "-e", _EVALUE, "-v", "1"),
        *("--max-seqs", str(min(targets, MAX_PROPOSED)), "--format-output", "query,target,bits"),
    )


def _run_diamond(program: Program, folder: Path, sensitivity: Sensitivity, targets: int) -> None:
    mode = {"quick": "--sensitive", "usual": "--very-sensitive", "thorough": "--ultra-sensitive"}[sensitivity]
    program.run(
        folder,
        *("blastp", "--query", "queries.fasta", "--db", "targets.fasta", "--out", "hits.tsv", mode, "--masking", "0"),
        *("--evalue", _EVALUE, "--max-target-seqs", "0", "--threads", program.threads, "--quiet"),
        *("--ignore-warnings", "--outfmt", "6", "qseqid", "sseqid", "bitscore"),
    )


_SEARCHES: dict[str, Callable[[Program, Path, Sensitivity, int], None]] = {
    "mmseqs": _run_mmseqs,
    "diamond": _run_diamond,
}


class _OutsideEngine:
    def __init__(self, name: str, threads: int | None) -> None:
        self._program = Program(name, threads)
        self._search = _SEARCHES[name]

    def candidates(
        self, queries: Residues, targets: Residues, sensitivity: Sensitivity, executor: Executor
    ) -> Iterator[Indices]:
        bits: dict[tuple[int, int], int] = {}
        with private_folder() as folder:
            if _write(folder / "queries.fasta", queries) and _write(folder / "targets.fasta", targets):
                self._search(self._program, folder, sensitivity, len(targets))
                for query, target, score in read_columns(folder / "hits.tsv"):
                    bits.setdefault((int(query), int(target)), round(float(score)))
        triples = np.array([(*pair, score) for pair, score in bits.items()], np.int64).reshape(-1, 3)
        return iter(by_query(triples, len(queries)))

    def earlier_candidates(
        self, sequences: Residues, sensitivity: Sensitivity, executor: Executor
    ) -> Iterator[Indices]:
        found = self.candidates(sequences, sequences, sensitivity, executor)
        return (targets[targets < number] for number, targets in enumerate(found))


def _write(path: Path, sequences: Residues) -> bool:
    masked = (letters(sequences.sequence(number)[1]).decode() for number in range(len(sequences)))
    return write_numbered(path, ((number, text) for number, text in enumerate(masked) if _SEEDABLE.search(text)))


def find_engine(name: str, threads: int | None) -> Engine:
    if name == "builtin":
        return BuiltinEngine()
    if name not in _SEARCHES:
        raise InputError(f'--engine is "{excerpt(name)}"; expected builtin, mmseqs or diamond')
    return _OutsideEngine(name, threads)


def first_accepted_hits(mmseqs: Program, queries: Sequence[str], targets: Sequence[str]) -> dict[int, int]:
    """Return the target that MMseqs2 accepts first for each query that has one; it need not be the best."""
    hits: dict[int, int] = {}
    with private_folder() as folder:
        write_numbered(folder / "test_seqs.fasta", enumerate(queries))
        if write_numbered(folder / "train_seqs.fasta", enumerate(targets)):
            files = ("test_seqs.fasta", "train_seqs.fasta", "result.m8", "tmp")
            mmseqs.run(folder, "easy-search", "--max-accept", "1", "-e", "1e5", "-v", "0", *files)
            for query, target, *_ in read_columns(folder / "result.m8"):
                hits.setdefault(int(query), int(target))
    return hits


def cluster_representatives(mmseqs: Program, sequences: Sequence[str], identity: float) -> list[int]:
    """Return for each sequence the one that stands for its cluster."""
    representatives = list(range(len(sequences)))
    with private_folder() as folder:
        write_numbered(folder / "all.fasta", enumerate(sequences))
        mmseqs.run(
            folder,
            *("easy-cluster", "all.fasta", "result", "tmp", "--cluster-mode", "0", "-c", "0", "-e", "1e5"),
            *("--single-step-clustering", "--min-seq-id", str(identity)),
        )
        for representative, member in read_columns(folder / "result_cluster.tsv"):
            representatives[int(member)] = int(representative)
    return representatives
