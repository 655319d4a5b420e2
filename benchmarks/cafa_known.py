"""`protassay cafa -known -toi` against cafaeval-protea, on LAFA's partial-knowledge truth and with CAFA6's flags.

The fork replaces cafaeval's package, so it needs its own environment: pip install 'cafaeval-protea[fast]'.
Usage: python -m benchmarks.cafa_known OPEN_DATA_DIR LAFA_DIR FORK_PYTHON
"""

import json
import os
import random
import sys
import tempfile
from pathlib import Path

from benchmarks.measure import IS_TRIAL, PROTASSAY, Targets, measure, sized
from protassay.formats.files import BUNDLED, read_bytes

TERMS_EACH = sized(450, 2)
# The fork's command rounds its tables.
UNROUNDED = """
import sys
from cafaeval.evaluation import cafa_eval

obo, predictions, truth, ia, known, toi = sys.argv[1:]
table, _ = cafa_eval(obo, predictions, truth, ia, True, "cafa", "fill", known, toi, n_cpu=0)
print(table.reset_index().to_json(orient="records", double_precision=15))
"""


def write_inputs(data: Path, lafa: Path, folder: Path) -> list[Path]:
    """Predict half of each protein's new and known terms, and others as often as proteins have them."""
    sources = [data / "go-basic_2021-12-15.obo.gz", BUNDLED / "ia.tsv.xz"]
    sources += (lafa / f"2025_nov_dec_{name}.gz" for name in ("PK.tsv", "PK_known.tsv", "terms_of_interest.txt"))
    obo, ia, truth, known, toi = (folder / source.stem for source in sources)
    for source in sources:
        (folder / source.stem).write_bytes(read_bytes(source))
    chance = random.Random(0)
    pairs = [tuple(line.split()[:2]) for path in (truth, known) for line in path.read_text().splitlines()[1:]]
    targets = sorted({target for target, _ in pairs})
    drawn = ((target, term) for target in targets for _, term in chance.choices(pairs, k=TERMS_EACH))
    (folder / "predictions").mkdir()
    with (folder / "predictions" / "method.tsv").open("w") as file:
        for target, term in dict.fromkeys([*pairs[::2], *drawn]):
            file.write(f"{target}\t{term}\t{chance.randrange(100) / 100 + 0.005:.3f}\n")
    return [obo, folder / "predictions", truth, ia, known, toi]


def main(data: Path, lafa: Path, fork: str, folder: Path) -> None:
    *files, ia, known, toi = inputs = write_inputs(data, lafa, folder)
    os.environ["PROTASSAY_CACHE"] = str(folder / "cache")
    flags = "-ia", ia, "-known", known, "-toi", toi, "-prop", "fill", "-norm", "cafa", "-no_orphans"
    ours = measure(*PROTASSAY, "cafa", *files, *flags, "-out_dir", folder / "ours", "-log_level", "error", "--json")
    theirs = ours if IS_TRIAL else measure(fork, "-c", UNROUNDED, *inputs)
    our_rows = json.loads(ours.stdout)["rows"]
    tables = our_rows, our_rows if IS_TRIAL else json.loads(theirs.stdout)
    ordered = (sorted(rows, key=lambda row: (row["ns"], row["tau"])) for rows in tables)
    gaps = [
        abs(our[name] - value)
        for our, their in zip(*ordered, strict=True)
        for name, value in their.items()
        if not isinstance(value, str)
    ]
    for name, run in (("fork", theirs), ("protassay, first run", ours)):
        print(f"{name}: {run.seconds:.1f} s, {run.cpu_seconds:.1f} CPU s, {run.megabytes:.0f} MB")
    targets = Targets()
    targets.at_most(f"largest difference among {len(gaps):,} figures", max(gaps), 1e-9)
    targets.at_most("CPU time / the fork's", ours.cpu_seconds / theirs.cpu_seconds, 1 / 3)
    targets.finish()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3], Path(scratch))
