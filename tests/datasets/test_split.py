import json
import random
from collections import Counter, defaultdict

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import protassay
from protassay.alignment.comparison import Comparison
from protassay.datasets.splits.graph import RelationGraph
from protassay.datasets.splits.partition import DROPPED, TEST, VALIDATION, choose_by_graph
from protassay.formats.tables import read_table
from tests.support.commands import run
from tests.support.tables import KINASE, NUCLEUS, go_row, mutated, protein, read_rows, write_fasta, write_rows


def families(sizes, length=120):
    return {
        f"f{family}-{member}": mutated(protein(family, length), 0.85, f"{family} {member}")
        for family, size in enumerate(sizes)
        for member in range(size)
    }


@pytest.fixture
def split(tmp_path):
    def split(records, **options):
        protassay.split(write_fasta(tmp_path / "in.fasta", records), out=tmp_path / "out.jsonl", **options)
        return {row["id"]: row["split"] for row in read_rows(tmp_path / "out.jsonl")}

    return split


def sides_of_families(sides):
    found = defaultdict(set)
    for name, side in sides.items():
        found[name.partition("-")[0]].add(side)
    return found


def test_families_stay_whole_and_every_size_is_held_out(split, engine):
    sides = split(families([10] * 10 + [4] * 25 + [1] * 100), validation_size=0.2, engine=engine)
    assert all(len(found) == 1 for found in sides_of_families(sides).values())
    assert Counter(sides.values()) == {"train": 210, "validation": 60, "test": 30}
    held_out = Counter(name.partition("-")[0] for name, side in sides.items() if side == "test")
    assert set(held_out.values()) == {10, 4, 1}


def test_the_seed_alone_decides(split):
    records = list(families([3] * 20 + [1] * 40).items())
    first = split(records, threads=1)
    assert split(random.Random(0).sample(records, len(records)), threads=3) == first
    assert split(records, seed=1) != first


@pytest.mark.slow
def test_a_chain_is_on_one_side_or_loses_its_middle(split):
    middle = protein("chain", 300)
    ends = [mutated(middle, 0.001, seed) for seed in (1, 2)]
    a, c = ("".join(ends[k][at] if at % 5 in (2 * k, 2 * k + 1) else middle[at] for at in range(300)) for k in (0, 1))
    chain = {"A": a, "B": middle, "C": c}
    sides = split(chain, max_identity=0.5, test_size=0.34)
    assert (sides["B"], {sides["A"], sides["C"]}) == ("dropped", {"train", "test"})
    sides = split(chain | families([1] * 27), max_identity=0.5)
    assert sides["A"] == sides["B"] == sides["C"]


def test_a_giant_component_loses_only_bridges(split):
    bridges = {f"bridge{family}": protein(family, 120) + protein(family + 1, 120) for family in range(19)}
    sides = split(families([10] * 20) | bridges)
    dropped = [name for name, side in sides.items() if side == "dropped"]
    assert len(dropped) == 1
    assert dropped[0] in bridges
    assert 20 <= Counter(sides.values())["test"] <= 24


def test_a_giant_component_gets_its_share_though_singletons_could_fill_the_test_set():
    cliques = [(10 * family + a, 10 * family + b) for family in range(50) for a in range(10) for b in range(a)]
    bridges = [(500 + family, 10 * family + member) for family in range(49) for member in range(20)]
    sides = choose_by_graph(
        RelationGraph(np.ones(1100, int), np.array(cliques + bridges)), np.zeros(1100, int), {TEST: 110}
    )
    assert 40 <= (sides[:549] == TEST).sum() <= 55
    assert ((sides == TEST).sum(), (sides == DROPPED).sum()) == (110, 1)


def test_presumed_links_never_stand_in_the_way_of_a_needed_cut(split, monkeypatch):
    """All 60 are candidates for each other, but at 80% each is related only to those beside it in the chain."""
    monkeypatch.setattr("protassay.alignment.pairs._QUERIES_A_ROUND", 1)
    monkeypatch.setattr("protassay.alignment.pairs._FIRST_STEP", 2)
    chain = [protein("chain", 300)]
    for step in range(59):
        chain.append(mutated(chain[-1][:260], 0.82, step) + chain[0][260:])
    assert Counter(split(list(enumerate(chain)), max_identity=0.8).values()) == {"train": 53, "test": 6, "dropped": 1}


@pytest.mark.parametrize("method", ["graph", "purge"])
@pytest.mark.slow
def test_the_mutants_of_one_protein_are_not_all_aligned_with_each_other(tmp_path, monkeypatch, method):
    wild, aligned, ends = protein("wild", 100), [], Comparison.ends
    monkeypatch.setattr(Comparison, "ends", lambda self, places: aligned.append(len(places)) or ends(self, places))
    mutants = sorted({wild[:at] + letter + wild[at + 1 :] for at in range(100) for letter in "ACDEFGHIKLMNPQRSTVWY"})
    rows = [
        go_row(f"p{at}", sequence, [KINASE], "test" if at % 5 == 0 else "train")
        for at, sequence in enumerate(mutants + [protein(other, 100) for other in range(500)])
    ]
    out = tmp_path / "out.jsonl"
    protassay.split(write_rows(tmp_path / "in.jsonl", rows), out=out, method=method)
    assert {row["split"] for row in read_rows(out)[: len(mutants)]} in ({"train"}, {"test", "dropped"})
    assert sum(aligned) < len(mutants) ** 2 / 30


def test_sizes_that_only_one_combination_gives_are_found(split):
    assert Counter(split(families([7, 5, 5, 83])).values()) == {"test": 10, "train": 90}


def test_an_impossible_request_says_what_is_achievable(split, tmp_path):
    with pytest.raises(
        protassay.InputError, match=r"cannot hold out 10 test rows.*achievable is .* 3 test \(3\.0%\).* 97 rows"
    ):
        split(families([97, 1, 1, 1]))
    assert not (tmp_path / "out.jsonl").exists()


def test_peptides_and_repeats_stay_with_their_relatives(split):
    records = {}
    for family in range(20):
        records |= {f"p{family}-{end}": protein(family, 14) + end for end in "AW"}
    records |= {f"q-{copy}": "Q" * 70 for copy in range(2)}
    assert all(len(found) == 1 for found in sides_of_families(split(records, test_size=0.5)).values())


def test_what_the_quick_search_misses_is_repaired(split, monkeypatch):
    monkeypatch.setattr(
        "protassay.datasets.splits.splitter.pairs_within", lambda *_, presume: np.empty((2, 0, 2), np.int64)
    )
    sides = split(families([4] * 25))
    assert all(len(found - {"dropped"}) == 1 for found in sides_of_families(sides).values())
    assert 9 <= Counter(sides.values())["test"] <= 11


@given(st.integers(0, 10**6), st.integers(2, 60), st.floats(0, 2.5))
def test_no_link_ever_spans_two_sides(seed, size, density):
    chance = np.random.default_rng(seed)
    weights, pairs = chance.integers(1, 4, size), chance.integers(size, size=(int(size * density), 2))
    targets = dict.fromkeys((TEST, VALIDATION), max(1, int(weights.sum()) // 5))
    ends = choose_by_graph(RelationGraph(weights, pairs), chance.integers(2, size=size), targets)[pairs]
    assert ((ends[:, 0] == ends[:, 1]) | (ends == DROPPED).any(axis=1)).all()


def test_subtasks_share_sides_and_each_gets_its_share(tmp_path):
    for subtask, numbers in {"x": range(100), "y": range(50), "z": range(200, 230)}.items():
        write_rows(tmp_path / "in" / f"{subtask}.jsonl", [go_row(str(n), protein(n), [KINASE], None) for n in numbers])
    summary = protassay.split(tmp_path / "in", out=tmp_path / "out.parquet")
    assert summary.splits["test"].subtasks == {"x": 10, "y": 5, "z": 3}
    assert protassay.audit(tmp_path / "out.parquet").pooled.related == 0


def test_purge_keeps_the_test_set_and_drops_its_relatives(tmp_path):
    rows = [
        go_row("q", protein(0), [KINASE]),
        go_row("copy", protein(0), [KINASE], "train"),
        go_row("cousin", mutated(protein(0), 0.5), [KINASE], "train"),
        go_row("shares a domain", protein(0)[:60] + protein(1), [], "train"),
        go_row("other", protein(2), [KINASE, NUCLEUS], "train"),
        go_row("v", protein(2), [KINASE], "valid"),
    ]
    out = tmp_path / "out.jsonl"
    done = run("split", write_rows(tmp_path / "in.jsonl", rows), "--out", out, "--method", "purge", "--json")
    assert [row["split"] for row in read_rows(out)] == ["test", "dropped", "dropped", "train", "train", "validation"]
    summary = json.loads(done.stdout)
    assert (summary["compared_with"], summary["before"]["related"], summary["after"]["related"]) == ("given", 1, 0)
    assert (summary["splits"]["test"]["labels_seen_in_training"], summary["splits"]["test"]["label_distance"]) == (
        1,
        0.5,
    )


def test_the_paper_s_method_holds_out_the_smallest_clusters(split, mmseqs):
    sides = split(families([1] * 12 + [11] * 8), method="paper")
    held_out = {name for name, side in sides.items() if side == "test"}
    assert len(held_out) == 10
    assert held_out <= set(families([1] * 12))


@pytest.mark.parametrize("name", ["out.parquet", "out.csv", "out.tsv.gz", "out.json", "out.jsonl.zst"])
def test_other_columns_pass_through(tmp_path, name):
    cells = {"Entry": [f"{number:03}" for number in range(10)], "Sequence": [protein(n, 40).lower() for n in range(10)]}
    table = pl.DataFrame(cells).with_columns(pl.lit('=1+"2",\n3').alias("My Note"), Year=pl.lit(2014, pl.Int16))
    table.write_parquet(tmp_path / "in.parquet")
    done = run("split", tmp_path / "in.parquet", "--out", tmp_path / name)
    assert "before (random split)" in done.stdout
    written = read_table(tmp_path / name, {"sequence"})
    assert list(written.headers.values()) == [*table.columns, "split"]
    texts = [tuple(row.text(column) for column in written.columns[:-1]) for row in written.rows]
    assert texts == table.cast(pl.String).rows()
    if name == "out.parquet":
        assert pl.read_parquet(tmp_path / name).drop("split").equals(table)
        assert written.types["year"] == pl.Int16


def test_a_column_that_parquet_would_garble_is_refused(tmp_path):
    rows = [{"sequence": protein(number), "note": {"x": 1} if number else "plain"} for number in range(10)]
    with pytest.raises(protassay.InputError, match=r"cannot hold the column note .*write \.jsonl"):
        protassay.split(write_rows(tmp_path / "in.jsonl", rows), out=tmp_path / "out.parquet")
    assert not (tmp_path / "out.parquet").exists()


def test_fasta_can_stay_fasta(tmp_path):
    proteins = write_fasta(tmp_path / "in.fasta", {f"p{number} a name": protein(number) for number in range(10)})
    protassay.split(proteins, out=tmp_path / "out.fasta")
    assert (tmp_path / "out.fasta").read_text().count(" a name split=train\n") == 9
    assert protassay.audit(tmp_path / "out.fasta").examples == 1


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--max-identity", 30], "a share from 0 to 1"),
        (["--test-size", 0.6, "--validation-size", 0.4], "leave no training rows"),
        (["--method", "other"], "expected graph or purge or paper"),
        (["--method", "purge"], "needs rows marked train and test"),
        (["--out", "x.xlsx"], "expected a name that ends in"),
        (["--out", "x.fasta"], "would lose the table's other columns"),
    ],
)
def test_a_bad_request_is_refused(questions, tmp_path, options, cause):
    done = run("split", questions, "--out", tmp_path / "out.csv", *options)
    assert done.exit_code == 2
    assert cause in done.stderr
