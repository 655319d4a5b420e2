"""Parts that a library could stand in for: masking, the Smith-Waterman kernel, and the packing of calls for Dask.

Usage: python -m benchmarks.own_code OPEN_DATA_DIR
"""

import sys
import timeit
from itertools import islice
from pathlib import Path

import pyopal
import pytantan
from distributed import Client, LocalCluster

from benchmarks.measure import Targets, sized
from protassay.alignment.alphabet import ALIGNER, Codes, Indices
from protassay.alignment.comparison import Comparison
from protassay.alignment.repeats import repeat_chances
from protassay.alignment.residues import Residues, encode, letters
from protassay.alignment.searcher import open_searcher
from protassay.alignment.smith_waterman import find_ends
from protassay.cluster.executor import Cluster
from protassay.datasets.reading import Reading
from protassay.datasets.sources import stream_proteins


def mask(sequences: Residues, judged: Targets) -> None:
    finder = pytantan.RepeatFinder(pytantan.default_scoring_matrix(protein=True), protein=True)
    codes = [sequences.sequence(number)[0] for number in range(len(sequences))]
    texts = [letters(each).decode() for each in codes]
    ways = lambda: list(map(repeat_chances, codes)), lambda: list(map(finder.get_probabilities, texts))
    seconds = [min(timeit.repeat(each, number=1, repeat=sized(3, 1))) for each in ways]
    print(f"repeats in {len(codes):,} sequences: ours {seconds[0]:.2f} s, pytantan {seconds[1]:.2f} s")
    judged.at_least("pytantan's time / ours", seconds[1] / seconds[0], 1)


def align(queries: Residues, targets: Residues, candidates: list[Indices], judged: Targets) -> None:
    """Each query against its own candidates, on one core. pyopal's databases are built outside the timing."""
    database = pyopal.Database([letters(targets.sequence(number)[1]) for number in range(len(targets))])
    asked = [(queries.sequence(number)[1], found) for number, found in enumerate(candidates) if len(found)]
    prepared = [(letters(query), database.extract(found.tolist())) for query, found in asked]
    scores = {}

    def ours() -> None:
        ends = (find_ends(query, targets.masked, targets.starts, found) for query, found in asked)
        scores["ours"] = [each[:, 0].tolist() for each in ends]

    def theirs() -> None:
        aligned = (ALIGNER.align(query, some, mode="end", algorithm="sw") for query, some in prepared)
        scores["theirs"] = [[result.score for result in results] for results in aligned]

    seconds = [min(timeit.repeat(each, number=1, repeat=sized(3, 1))) for each in (ours, theirs)]
    print(f"{sum(map(len, candidates)):,} alignments: ours {seconds[0]:.2f} s, pyopal {seconds[1]:.2f} s")
    judged.at_least("same scores", scores["ours"] == scores["theirs"], 1)
    judged.at_least("pyopal's time / ours", seconds[1] / seconds[0], 1)


def ends_with_all(query: Codes, found: Indices, targets: Residues) -> Indices:
    return find_ends(query, targets.masked, targets.starts, found)


def distribute(queries: Residues, targets: Residues, candidates: list[Indices], judged: Targets) -> None:
    """The same alignments on two workers. Dask's own way gets the whole database, broadcast once."""
    comparisons = [Comparison(*queries.sequence(number), targets, found) for number, found in enumerate(candidates)]
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster,
        Client(cluster) as client,
    ):

        def ours() -> None:
            list(Cluster(client, "").map(Comparison.ends, comparisons, [each.places for each in comparisons]))

        def theirs() -> None:
            [shared] = client.scatter([targets], broadcast=True, hash=False)
            masked = [each.masked for each in comparisons]
            client.gather(client.map(ends_with_all, masked, candidates, targets=shared, pure=False))

        seconds = [min(timeit.repeat(each, number=1, repeat=sized(3, 1))) for each in (ours, theirs)]
    print(f"{len(comparisons):,} calls: packed {seconds[0]:.2f} s, Dask's own map {seconds[1]:.2f} s")
    judged.at_least("Dask's time / ours", seconds[1] / seconds[0], 1)


def main(data: Path) -> None:
    names, judged = ("queries_1k.fasta.gz", "swissprot_200k.fasta.gz"), Targets()
    with open_searcher("builtin", None) as searcher:
        read = (
            [protein.sequence for protein in islice(stream_proteins(data / name, Reading()), 20_000)] for name in names
        )
        queries, targets = (encode(sequences, searcher.executor) for sequences in read)
        candidates = [found[:64] for found in searcher.engine.candidates(queries, targets, "usual", searcher.executor)]
    mask(targets, judged)
    align(queries, targets, candidates, judged)
    distribute(queries, targets, candidates, judged)
    judged.finish()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
