"""What a worker's core does in a second, what the driver needs beside it, and what whole databases would cost.

Usage: python -m benchmarks.cluster OPEN_DATA_DIR
"""

import os
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from distributed import Client, LocalCluster

import protassay
from benchmarks.measure import Targets, sized
from benchmarks.sequences import read_sequences, unpack
from protassay.alignment.searcher import open_searcher
from protassay.embeddings.embedder import Embedder

MODEL = "facebook/esm2_t6_8M_UR50D"
SMALL, LARGE = sized(10_000, 60), sized(40_000, 120)
# Rounded sizes, in sequences.
DATABASES = {"Swiss-Prot": 570_000, "UniRef50": 70_000_000}


def core_seconds(client: Client, name: str, job: Callable[[], object]) -> float:
    """Return the CPU time that the workers spend on a job. The scheduler runs in this process."""
    workers, driver = -sum(client.run(time.process_time).values()), -time.process_time()
    job()
    workers, driver = workers + sum(client.run(time.process_time).values()), driver + time.process_time()
    print(f"{name}: workers {workers:.1f} core-seconds, driver and scheduler {driver:.1f}", flush=True)
    return workers


def main(data: Path, folder: Path, client: Client) -> None:
    address, queries = client.scheduler.address, data / "queries_1k.fasta.gz"
    sizes = (SMALL // 5, SMALL, LARGE, 200_000)
    first = {size: unpack(data / "swissprot_200k.fasta.gz", folder / f"{size}.fasta", size) for size in sizes}
    sequences = [sequence for _, sequence in read_sequences(queries)]

    def search(count: int, scheduler: str | None = address) -> bytes:
        protassay.search_sequences(queries, first[count], out=folder / "hits.tsv", scheduler=scheduler)
        return (folder / "hits.tsv").read_bytes()

    def split(count: int) -> object:
        return protassay.split(first[count], out=folder / "split.parquet", scheduler=address)

    def embed(some: list[str]) -> object:
        with open_searcher("builtin", None, address) as searcher:
            return Embedder(MODEL, searcher).embed(some)

    targets = Targets()
    # These also warm the workers up.
    targets.at_least("hits equal one machine's", search(SMALL) == search(SMALL, None), 1)
    split(SMALL // 5)
    embed(sequences[-sized(50, 1) :])

    searching = core_seconds(client, "search, 1,000 against 200,000", lambda: search(200_000))
    small, large = (core_seconds(client, f"split, {size:,}", partial(split, size)) / size for size in (SMALL, LARGE))
    embedding = core_seconds(client, "embed, 300", lambda: embed(sequences[: sized(300, 2)]))
    for name, size in DATABASES.items():
        # In a split, each sequence's cost rises in line with the number of others.
        splitting = size * (small + (large - small) * (size - SMALL) / (LARGE - SMALL))
        costs = (searching * size / 200_000, splitting, embedding * size / 300)
        print(f"{name}, core-hours to search, split and embed:", *(f"{cost / 3600:.2g}" for cost in costs))
    targets.finish()


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as os.environ["PROTASSAY_CACHE"],
        tempfile.TemporaryDirectory() as scratch,
        LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster,
        Client(cluster) as connected,
    ):
        main(Path(sys.argv[1]), Path(scratch), connected)
