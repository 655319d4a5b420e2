"""Rebuild the demo's residue sample and its questions about GO terms (see docs/development.md).

Usage: python scripts/bundle_samples.py OPEN_DATA_DIR
"""

import hashlib
import sys
from collections.abc import Iterable
from pathlib import Path

import polars as pl

from protassay.formats.files import BUNDLED
from protassay.formats.obo import load_ontology

DEMO = BUNDLED / "demo"
RESIDUE_ROWS = {"train": 1000, "test": 200}
QUESTIONS = {
    "mf": "Which molecular function does this protein have?",
    "cc": "Where in the cell is this protein found?",
}
CHOICES = 5


def shuffled(names: Iterable[str], salt: str) -> list[str]:
    """Return a random order that no library version changes."""
    return sorted(names, key=lambda name: hashlib.sha256(f"{salt} {name}".encode()).digest())


def residues(source: Path) -> pl.DataFrame:
    table = pl.read_parquet(source)
    chosen = [
        name for split, size in RESIDUE_ROWS.items() for name in shuffled(table.filter(split=split)["uid"], "")[:size]
    ]
    return table.filter(pl.col("uid").is_in(chosen))


def questions() -> pl.DataFrame:
    """Ask for one term of each test protein. The wrong choices are other proteins' right ones, and not its own."""
    go, asked = load_ontology(None), []
    for name, sequence, ids in (
        pl.read_parquet(DEMO / "go.parquet").filter(split="test")["id", "sequence", "go_ids"].rows()
    ):
        if stated := [term for term in shuffled(ids, name) if go.aspect(term) in QUESTIONS]:
            asked.append((name, sequence, stated[0], {go.numbers[term] for term in ids}))
    rows = []
    for name, sequence, right, own in asked:
        others = {other: term for other, _, term, _ in asked if go.aspect(term) == go.aspect(right)}
        wrong = [
            term
            for term in dict.fromkeys(others[other] for other in shuffled(others, name))
            if go.numbers[term] not in go.closure(own) and go.numbers[right] not in go.closure([go.numbers[term]])
        ]
        terms = shuffled([right, *wrong[: CHOICES - 1]], sequence)
        question = {"question": QUESTIONS[go.aspect(right)], "choices": [go.names[go.numbers[each]] for each in terms]}
        rows.append(
            {"id": name, "sequence": sequence, **question, "answer": "ABCDE"[terms.index(right)], "split": "test"}
        )
    return pl.DataFrame(rows)


if __name__ == "__main__":
    for name, table in {"residues": residues(Path(sys.argv[1]) / "residues.parquet"), "choices": questions()}.items():
        table.write_parquet(DEMO / f"{name}.parquet", compression_level=19, statistics=False)
