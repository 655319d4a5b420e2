"""The baselines on each kind of distractor, and the builder's speed at the size of VenusX Dom.

The speed's peer is polars reading the same fragments and writing the same questions.
Usage: python -m benchmarks.questions OPEN_DATA_DIR INTERPRO_DIR
"""

import json
import random
import sys
import tempfile
from pathlib import Path

from benchmarks.measure import PROTASSAY, Targets, measure, sized

ROWS, LABELS = sized(650_000, 100), sized(13_000, 20)
COPY = "import sys, polars as pl; pl.read_csv(sys.argv[1]); pl.read_parquet(sys.argv[2]).write_parquet(sys.argv[2])"


def write_fragments(path: Path, entry_list: Path, rows: int) -> Path:
    chance = random.Random(0)
    entries = [line.partition("\t")[0] for line in entry_list.read_text().splitlines()[1 : LABELS + 1]]
    residues = "".join(chance.choices("ACDEFGHIKLMNPQRSTVWY", k=ROWS + 150))
    with path.open("w") as file:
        file.write("uid,interpro_id,interpro_label,seq_fragment,split\n")
        for row in range(rows):
            label = chance.randrange(LABELS)
            file.write(
                f"U{row},{entries[label]},{label},{residues[row : row + 150]},{'train' if row % 10 else 'test'}\n"
            )
    return path


def main(data: Path, interpro: Path, folder: Path) -> None:
    build = [*PROTASSAY, "mcq", "build", "--annotation", "Dom", "--out", table := folder / "questions.parquet"]
    build += ["--entries", interpro / "entry.list", "--tree", interpro / "ParentChildTreeFile.txt"]
    targets, errors = Targets(), {}
    tenth, whole = (
        measure(*build, write_fragments(folder / "f.csv", interpro / "entry.list", rows)) for rows in (ROWS // 10, ROWS)
    )
    peer = measure(sys.executable, "-c", COPY, folder / "f.csv", table)
    print(f"a tenth: {tenth.seconds:.1f} s; the whole / polars: {whole.seconds / peer.seconds:.1f}")
    targets.at_most("seconds", whole.seconds, 60)
    targets.at_most("MB", whole.megabytes, 2000)
    targets.at_most("ten times the rows / once", whole.seconds / tenth.seconds, 12)
    for kind in ("standard", "balanced", "hard"):
        built = measure(*build, data / "fragments.parquet", "--distractors", kind)
        summary = json.loads(measure(*PROTASSAY, "eval", table, "--out", folder / kind, "--json").stdout)
        scores = {name: result["metrics"]["accuracy"]["value"] for name, result in summary["results"].items()}
        errors[kind] = round((1 - scores["nearest"]) * summary["examples"])
        print(kind, f"built in {built.seconds:.0f} s", scores, f"{errors[kind]} errors", summary["details"], flush=True)
        if kind != "standard":
            targets.at_most(f"prior with {kind}", scores["prior"], 0.3)
    targets.at_least("nearest's errors, hard / standard", errors["hard"] / max(errors["standard"], 1), 2)
    targets.finish()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), Path(sys.argv[2]), Path(scratch))
