"""`protassay cafa` against cafaeval's fastest fork: 2,000 proteins and 900,000 prediction rows, then ten times that.

The fork replaces cafaeval's package, so it needs its own environment: pip install 'cafaeval-protea[fast]'.
Usage: python -m benchmarks.cafa OPEN_DATA_DIR FORK_PYTHON
"""

import multiprocessing
import os
import sys
import tempfile
from pathlib import Path
from statistics import median

from benchmarks.measure import PROTASSAY, Targets, measure, sized

TERMS_EACH, USUAL = sized(450, 5), sized(2000, 10)


def write_inputs(data: Path, folder: Path) -> None:
    """Predict half of each protein's terms, and others as often as proteins have them."""
    import numpy as np
    import polars as pl

    from protassay.formats.files import BUNDLED, read_bytes

    (folder / "go.obo").write_bytes(read_bytes(data / "go-basic_2021-12-15.obo.gz"))
    (folder / "ia.txt").write_bytes(read_bytes(BUNDLED / "ia.tsv.xz"))
    table, random = pl.read_parquet(data / "go.parquet").select("id", "go_ids"), np.random.default_rng(0)
    used = table["go_ids"].explode()
    for proteins in (USUAL, 10 * USUAL):
        truth = table.tail(proteins).explode("go_ids")
        owners = table["id"].tail(proteins).gather(np.repeat(np.arange(proteins), 2 * TERMS_EACH))
        drawn = pl.DataFrame({"id": owners, "go_ids": used.gather(random.integers(len(used), size=len(owners)))})
        rows = pl.concat([truth.gather_every(2), drawn]).unique(maintain_order=True)
        rows = rows.group_by("id", maintain_order=True).head(TERMS_EACH)
        rows = rows.with_columns(score=random.integers(100, size=len(rows)) / 100 + 0.005)
        (folder / str(proteins)).mkdir()
        for name, frame in ((f"{proteins}/method.tsv", rows), (f"{proteins}.tsv", truth)):
            frame.write_csv(folder / name, separator="\t", include_header=False, float_precision=3)
        print(f"{proteins:,} proteins: {len(rows):,} rows")


def main(data: Path, fork: str, folder: Path) -> None:
    # In another process: a child's peak memory is never reported below its parent's.
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        pool.apply(write_inputs, (data, folder))

    def arguments(proteins: int, out: str) -> list[str | Path]:
        files = [folder / "go.obo", folder / str(proteins), folder / f"{proteins}.tsv"]
        return [*files, "-ia", folder / "ia.txt", "-log_level", "error", "-out_dir", folder / out]

    runs = {"fork": [], "first run": [], "ontology cached": []}
    for turn in range(sized(3, 1)):
        os.environ["PROTASSAY_CACHE"] = str(folder / f"cache{turn}")
        runs["fork"].append(measure(fork, "-m", "cafaeval", *arguments(USUAL, "fork")))
        for name in ("first run", "ontology cached"):
            runs[name].append(measure(*PROTASSAY, "cafa", *arguments(USUAL, "ours")))
    runs["ten times the rows"] = [measure(*PROTASSAY, "cafa", *arguments(10 * USUAL, "large"))]
    seconds = {name: median(run.seconds for run in measured) for name, measured in runs.items()}
    for name, measured in runs.items():
        print(f"{name}: {seconds[name]:.2f} s, {measured[-1].megabytes:.0f} MB")
    tables = [(folder / side / "evaluation_best_f.tsv").read_text() for side in ("fork", "ours")]
    targets = Targets()
    targets.at_least("same best rows as the fork", tables[0] == tables[1], 1)
    targets.at_most("first run / fork", seconds["first run"] / seconds["fork"], 1 / 3)
    targets.at_most("MB", max(run.megabytes for run in runs["first run"]), 600)
    targets.at_most("ten times the rows / once", seconds["ten times the rows"] / seconds["ontology cached"], 12)
    targets.finish()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), sys.argv[2], Path(scratch))
