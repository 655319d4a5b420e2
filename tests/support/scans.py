"""A made-up mutational scan, with the homologs that explain it."""

import random

import polars as pl

from tests.support.tables import AMINO_ACIDS, protein

WILD_TYPE = protein(7, 60)
# What else each position tolerates. Every third one tolerates nothing.
TOLERATED = [random.Random(at).sample(AMINO_ACIDS, 6 * (at % 3)) for at in range(len(WILD_TYPE))]


def substituted(sequence, position, residue):
    return sequence[:position] + residue + sequence[position + 1 :]


def scan(positions=24):
    """Every single substitution at the first positions, in ProteinGym's layout."""
    chance = random.Random(0)
    rows = [
        (f"{wild}{at + 1}{new}", substituted(WILD_TYPE, at, new), (new in TOLERATED[at]) + chance.gauss(0, 0.1))
        for at, wild in enumerate(WILD_TYPE[:positions])
        for new in AMINO_ACIDS.replace(wild, "")
    ]
    return pl.DataFrame(rows, ["mutant", "mutated_sequence", "DMS_score"], orient="row")


def homologs(count=40):
    chance = random.Random(1)
    pairs = list(zip(WILD_TYPE, TOLERATED, strict=True))
    return ["".join(chance.choice([wild] * 8 + others) for wild, others in pairs) for _ in range(count)]


def library(residues="ADKL", positions=(5, 20, 21)):
    """Every combination of some residues, with additive effects. The first row is the wild type, whose value is 1."""
    rows = [(WILD_TYPE, 1.0)]
    for at in positions:
        effects = {new: random.Random(f"{at}{new}").gauss(-0.2, 0.4) for new in residues.replace(WILD_TYPE[at], "")}
        rows += [(substituted(each, at, new), value + gain) for each, value in rows for new, gain in effects.items()]
    return pl.DataFrame(rows, ["sequence", "target"], orient="row")


def distance(first, second):
    return sum(ours != theirs for ours, theirs in zip(first, second, strict=True))
