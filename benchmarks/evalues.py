"""Chance hits for each query, at several E-values, of `search --sensitive` and `--by structure`.

Usage: python -m benchmarks.evalues SWISSPROT_FASTA SCOPE40_TSV

With right E-values, there is about one at 1, and a tenth of one at 0.1. None of these queries was fitted on.
"""

import gzip
import random
import sys
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

import protassay
from benchmarks.measure import Targets, sized

AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"
LIMITS = (0.01, 0.1, 1)
RICH_IN = {"cysteine": "C", "hydrophobic residues": "LIVFWM", "charged residues": "EKRD"}


def table(sequences: Sequence[str], name: str) -> pl.DataFrame:
    """Each is of a fold of its own."""
    names = [f"{name}{number}" for number in range(len(sequences))]
    return pl.DataFrame({"id": names, "sequence": sequences, "fold": names})


def unrelated_sequences(path: Path, queries: int) -> Iterator[tuple[str, list[str], list[str]]]:
    chance = random.Random(1)

    def shuffled(sequences: Sequence[str]) -> list[str]:
        return ["".join(chance.sample(each, len(each))) for each in sequences]

    with gzip.open(path, "rt") as file:
        records = "".join(islice(file, sized(300_000, 6000))).split(">")[1:-1]
    real = ["".join(record.splitlines()[1:]) for record in records][-25 * queries :]
    yield "shuffled proteins among real ones", shuffled(real[:queries]), real[queries : 11 * queries]
    for name, letters in RICH_IN.items():
        rich = sorted(real, key=lambda each: sum(map(each.count, letters)) / len(each))[-4 * queries :]
        rich = shuffled(chance.sample(rich, len(rich)))
        yield f"shuffled proteins, all rich in {name}", rich[:queries], rich[queries:]
    drawn = ["".join(chance.choices(AMINO_ACIDS, k=chance.randint(60, 400))) for _ in range(6 * queries)]
    yield "random sequences, with all residues equally common", drawn[:queries], drawn[queries:]


def chance_hits(queries: pl.DataFrame, targets: pl.DataFrame, **options: object) -> list[float]:
    with TemporaryDirectory() as folder:
        out = Path(folder) / "hits.parquet"
        protassay.search_sequences(queries.drop("fold"), targets.drop("fold"), out=out, top=100, **options)
        hits = pl.read_parquet(out)
    folds = dict(pl.concat([queries, targets])["id", "fold"].rows())
    others = hits.filter(pl.col("qseqid").replace_strict(folds) != pl.col("sseqid").replace_strict(folds))
    return [(others["evalue"] <= limit).sum() / len(queries) for limit in LIMITS]


def main(proteins: Path, domains: Path) -> None:
    targets, count, found = Targets(), sized(200, 10), {}
    for name, asked, searched in unrelated_sequences(proteins, count):
        found[name] = chance_hits(table(asked, "q"), table(searched, "t"), sensitive=True)
    scop = pl.read_csv(domains, separator="\t").sample(fraction=1, shuffle=True, seed=0)
    scop = scop.select("id", "sequence", "3di", fold=pl.col("scop").str.extract(r"^(\w+\.\d+)"))
    asked, searched = scop.slice(600, 2 * count), scop.slice(1200, 50 * count)
    found["SCOPe40's other folds"] = chance_hits(asked, searched, sensitive=True)
    found["SCOPe40's other folds, by structure"] = chance_hits(asked, searched, by="structure")
    for name, counts in found.items():
        print(f"{name}: {', '.join(f'{each:.3f} at {limit}' for each, limit in zip(counts, LIMITS, strict=True))}")
        targets.at_least(f"{name}, at 1", counts[-1], 1 / 3)
        targets.at_most(f"{name}, at 1", counts[-1], 3)
    targets.finish()


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
