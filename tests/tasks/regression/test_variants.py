"""Wild types, distances, and the leakage figures and splits that follow from them."""

import random

import numpy as np
import polars as pl
import pytest

import protassay
from protassay.core.errors import InputError
from protassay.tasks.regression.distances import find_neighbours
from protassay.tasks.regression.variants import find_variants
from tests.support.scans import WILD_TYPE, distance, library, scan, substituted
from tests.support.tables import mutated, protein


def positions(sequences):
    return {at for each in sequences for at, residue in enumerate(each) if residue != WILD_TYPE[at]}


def test_several_scans_are_found_among_other_proteins():
    wild_types = [protein(1, 50), protein(2, 50), protein(3, 44)]
    scans = {mutated(each, 0.96, seed): each for each in wild_types for seed in range(40)}
    found = find_variants([*(protein(seed, 50) for seed in range(10, 300)), *scans])
    assert {sequence: variant.wild_type for sequence, variant in found.items()} == scans
    assert {len(variant.substitutions) for variant in found.values()} == {2}


@pytest.mark.parametrize("length", [9, 43, 300])
@pytest.mark.slow
def test_neighbours_are_those_of_a_plain_count(length):
    chance, parent = random.Random(0), protein(0, length)
    sequences = [mutated(parent, chance.uniform(0.8, 1), seed) for seed in range(70)]
    queries, targets, values = sequences[:30], sequences[30:], np.arange(40.0)
    found = find_neighbours(queries, targets, values)
    for query, row, least, mean in zip(queries, *found, strict=True):
        apart = np.array([distance(query, target) for target in targets])
        if apart.min() > length // 5:
            assert row == -1
        else:
            assert (row, least, mean) == (apart.argmin(), apart.min(), values[apart == apart.min()].mean())


@pytest.mark.slow
def test_eval_and_audit_give_distances_and_seen_positions():
    singles = scan(20).rename({"mutated_sequence": "sequence"}).drop("mutant")
    doubles = singles.head(19).with_columns(
        pl.col("sequence").map_elements(lambda each: substituted(substituted(each, 50, "W"), 51, "W"), pl.String)
    )
    train, test = singles.head(19 * 10).gather_every(2), pl.concat([singles.gather_every(2, 1), doubles])
    apart = [min(distance(each, known) for known in train["sequence"]) for each in test["sequence"]]
    summary = protassay.evaluate(test, train=train)
    assert summary.leakage.within_one == protassay.audit(test, train=train).within_one == apart.count(1) / len(test)
    groups = summary.results["prior"].groups
    assert {int(key): part.examples for key, part in groups["distance"].items()} == {d: apart.count(d) for d in apart}
    assert {key: part.examples for key, part in groups["position"].items()} == {"seen": 95, "unseen": 95 + 19}
    assert summary.table().filter(result="prior").head(190)["group"].n_unique() == 20


def test_variants_of_many_proteins_are_resampled_by_protein():
    rows = [
        (mutated(protein(parent, 40), 0.97, seed), parent + seed / 99) for parent in range(11) for seed in range(30)
    ]
    data = pl.DataFrame(rows, ["sequence", "target"], orient="row")
    assert protassay.score(data, dict(enumerate(data["target"]))).groups == 11


def test_insertions_and_deletions_are_not_taken_for_substitutions_and_go_by_position():
    edits = [(at, added, lost) for at in range(5, 45) for added, lost in (("", 1), ("", 2), ("W", 0))]
    sequences = [WILD_TYPE[:at] + added + WILD_TYPE[at + lost :] for at, added, lost in edits]
    assert find_variants(sequences) == {}
    data = pl.DataFrame({"sequence": sequences, "target": np.linspace(-1, 1, len(edits))})
    summary = protassay.score(data, dict(enumerate(data["target"])))
    assert (summary.grouped_by, summary.groups) == ("position", pytest.approx(40, abs=3))


def test_folds_by_position_share_none_and_do_not_depend_on_the_order(tmp_path):
    folds = []
    for name, data in (("a.csv", scan()), ("b.csv", scan().reverse())):
        protassay.split(data, out=tmp_path / name, method="position", folds=5)
        folds.append(pl.read_csv(tmp_path / name).sort("mutant"))
    held = [positions(part["mutated_sequence"]) for part in folds[0].partition_by("fold")]
    assert sorted(map(len, held)) == [4, 5, 5, 5, 5]
    assert folds[0].equals(folds[1])


def test_a_variant_with_positions_on_both_sides_is_dropped(tmp_path):
    data = pl.DataFrame({"sequence": [mutated(WILD_TYPE, 0.97, seed) for seed in range(600)]})
    data = data.with_columns(target=np.linspace(-1, 1, 600))
    protassay.split(data, out=tmp_path / "split.csv", method="position", test_size=0.2)
    written = pl.read_csv(tmp_path / "split.csv")
    train, test = (written.filter(split=name)["sequence"] for name in ("train", "test"))
    assert positions(train).isdisjoint(positions(test))
    assert len(test) / (len(train) + len(test)) == pytest.approx(0.2, abs=0.03)


@pytest.mark.parametrize("shuffle", [False, True])
def test_the_most_mutated_rows_of_a_library_are_held_out(tmp_path, shuffle):
    protassay.split(library().sample(fraction=1, shuffle=shuffle, seed=1), out=tmp_path / "s.csv", method="mutations")
    for sequence, split in pl.read_csv(tmp_path / "s.csv").select("sequence", "split").rows():
        assert split == ("test" if distance(sequence, WILD_TYPE) == 3 else "train")


@pytest.mark.parametrize(
    ("data", "method", "cause"),
    [
        (scan(), "mutations", "every variant has 1; try --method position"),
        (scan(), "graph", "use --method position or mutations"),
        (scan(1), "position", "the variants differ at 1"),
        (pl.DataFrame({"sequence": map(protein, range(9)), "target": np.arange(9) / 7}), "position", "9 of 9 rows"),
    ],
)
def test_a_split_that_cannot_be_made_says_why(tmp_path, data, method, cause):
    with pytest.raises(InputError, match=cause):
        protassay.split(data, out=tmp_path / "split.csv", method=method)
