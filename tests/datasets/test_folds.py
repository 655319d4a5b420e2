"""`split --folds`, `--stratify` and `--group`."""

import json
import random
from collections import Counter, defaultdict

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import protassay
from protassay.datasets.splits.partition import DROPPED, TEST
from protassay.datasets.splits.plan import Plan, Request
from tests.datasets.test_split import families
from tests.support.commands import run
from tests.support.tables import KINASE, NUCLEUS, go_row, protein, read_rows, write_fasta, write_rows


def frame(records, **columns):
    return pl.DataFrame({"id": list(records), "sequence": list(records.values())} | columns)


def places(table, key, side="fold"):
    """The sides on which each value of `key` is kept."""
    found = defaultdict(set)
    for row in table.filter(pl.col("split") != "dropped").iter_rows(named=True):
        found[row[key].partition("-")[0]].add(row[side])
    return found.values()


@pytest.mark.slow
def test_folds_are_of_one_size_keep_families_whole_and_each_has_families_of_every_size():
    summary = protassay.split(frame(families([6] * 5 + [2] * 10 + [1] * 25)), folds=5)
    table = summary.table()
    assert [fold.rows for fold in summary.folds] == [15] * 5
    assert all(len(found) == 1 for found in places(table, "id"))
    for _, fold in table.group_by("fold"):
        assert sorted(Counter(name.partition("-")[0] for name in fold["id"]).values()) == [1] * 5 + [2, 2, 6]
    assert set(table.select("fold", "split").rows()) == {(0, "test"), *((fold, "train") for fold in range(1, 5))}


def test_the_seed_alone_decides_the_folds():
    table = frame(families([2] * 8 + [1] * 20), kind=list("abc") * 12, gene=[f"g{row // 3}" for row in range(36)])

    def folds(table, **options):
        summary = protassay.split(table, folds=3, stratify="kind", group="gene", **options)
        return dict(summary.table().select("id", "fold").rows())

    assert folds(table.reverse(), threads=3) == folds(table, threads=1) != folds(table, seed=1)


@pytest.mark.slow
def test_a_component_larger_than_a_fold_loses_bridges_which_get_no_fold(tmp_path):
    bridges = {f"bridge{family}": protein(family, 120) + protein(family + 1, 120) for family in range(5)}
    out = tmp_path / "out.parquet"
    done = run("split", write_fasta(tmp_path / "in.fasta", families([6] * 6) | bridges), "--out", out, "--folds", 3)
    table = pl.read_parquet(out)
    dropped = table.filter(pl.col("fold").is_null())
    assert table.schema["fold"] == pl.Int64
    assert set(dropped["id"]) < set(bridges)
    assert set(dropped["split"]) == {"dropped"}
    assert "leakage of fold 0" in done.stdout


@pytest.mark.slow
def test_a_family_larger_than_a_fold_is_trimmed_with_a_notice():
    summary = protassay.split(frame(families([7, 1, 1, 1])), folds=2)
    assert [fold.rows for fold in summary.folds] == [3, 3]
    assert summary.notes[0].startswith("4 of 10 rows are dropped, because some groups of relatives are larger")


def test_what_the_quick_search_misses_is_repaired_between_any_two_folds(monkeypatch):
    monkeypatch.setattr(
        "protassay.datasets.splits.splitter.pairs_within", lambda *_, presume: np.empty((2, 0, 2), np.int64)
    )
    table = protassay.split(frame(families([2] * 12 + [1] * 40)), folds=4).table()
    assert all(len(found) == 1 for found in places(table, "id"))


def test_a_pair_that_only_an_audit_s_masking_relates_is_parted(monkeypatch):
    """The searches of the split itself are blinded, so only the last check can find these."""
    nothing = np.empty((0, 2), np.int64)
    monkeypatch.setattr("protassay.datasets.splits.splitter.pairs_within", lambda *_, presume: (nothing, nothing))
    monkeypatch.setattr("protassay.datasets.splits.splitter.Splitter._near_pairs", lambda *_: nothing)
    records = families([2] * 6 + [1] * 48)
    records |= {name: sequence + "SG" * 8 for name, sequence in records.items() if name.endswith("-1")}
    assert all(len(found) == 1 for found in places(protassay.split(frame(records), folds=3).table(), "id"))


@pytest.mark.slow
@settings(deadline=None)
@given(st.integers(0, 10**6), st.integers(2, 50), st.floats(0, 2), st.integers(0, 5), st.integers(0, 30))
def test_no_link_and_no_group_ever_spans_two_sides(seed, size, density, folds, group_count):
    chance = np.random.default_rng(seed)
    vertex_of_row = np.append(np.arange(size), chance.integers(size, size=size // 2))
    pairs, rows = chance.integers(size, size=(int(size * density), 2)), len(vertex_of_row)
    groups = [str(number or "") for number in chance.integers(group_count + 1, size=rows)]
    strata = [[str(number)] for number in chance.integers(3, size=rows)]
    request = Request({}, folds, strata, groups) if folds > 1 else Request({TEST: 1 + rows // 5}, 0, strata, groups)
    plan = Plan(request, vertex_of_row, [""] * rows, seed)
    for choose in (plan.choose, plan.choose_by_groups_alone):
        sides = plan.row_splits(choose(pairs))
        together = [np.isin(vertex_of_row, pair) for pair in [*pairs, *range(size)]]
        for members in together + [np.array(groups) == name for name in set(groups) - {""}]:
            assert len(set(sides[members]) - {DROPPED}) <= 1


@pytest.mark.parametrize("options", [{"folds": 4}, {"test_size": 0.25}, {"test_size": 0.25, "validation_size": 0.25}])
def test_each_side_gets_its_share_of_every_stratum(options):
    kinds = ["common"] * 8 + ["other"] * 16 + ["common"] * 48 + ["rare"] * 4 + [None] * 4
    table = protassay.split(frame(families([2] * 12 + [1] * 56, 60), Kind=kinds), stratify="kind", **options).table()
    held_out = table.group_by("fold") if "folds" in options else table.filter(split="test").group_by("split")
    for _, side in held_out:
        assert Counter(side["Kind"]) == {"common": 14, "other": 4, "rare": 1, None: 1}


def test_an_answer_is_stratified_by_its_terms_and_a_measurement_by_its_deciles():
    terms = [[KINASE, NUCLEUS], [NUCLEUS, "GO:0005524"], ["GO:0006412", "GO:0005524"], ["GO:0006412", KINASE]]
    table = frame(families([1] * 40, 50), go_ids=["; ".join(each) for each in terms] * 10, tm=np.arange(40) / 7)
    assert {side.strata_distance for side in protassay.split(table, folds=2, stratify="go_ids").folds} == {0}
    for _, fold in protassay.split(table, folds=4, stratify="tm").table().group_by("fold"):
        assert sorted(round(value * 7) // 4 for value in fold["tm"]) == list(range(10))


@pytest.mark.parametrize(("options", "side"), [({"folds": 4}, "fold"), ({"test_size": 0.25}, "split")])
def test_a_gene_stays_on_one_side_with_its_relatives(options, side):
    genes = [random.Random(row).choice(["tp", "TP"]) + str((row + 1) // 2) for row in range(8)]
    genes += [f"g{row // 3}" for row in range(24)] + [None] * 16
    summary = protassay.split(frame(families([2] * 4 + [1] * 40, 60), gene=genes), group="gene", **options)
    table = summary.table()
    assert summary.splits["dropped"].rows == 0
    assert summary.splits["test"].rows in (11, 12, 13)
    assert table[:8][side].n_unique() == 1
    assert all(len(found) == 1 for found in places(table.drop_nulls("gene"), "gene", side))


@pytest.mark.parametrize(
    ("options", "side", "dropped"), [({"folds": 4}, "fold", 15), ({"test_size": 0.25}, "split", 13)]
)
def test_organisms_that_share_families_are_parted_by_dropping_rows(options, side, dropped):
    records = families([4] * 4 + [1] * 24, 60) | {f"copy-{number}": protein("copy") for number in range(4)}
    summary = protassay.split(frame(records, organism=list("abcd") * 11), group="organism", **options)
    for key in ("id", "organism"):
        assert all(len(found) == 1 for found in places(summary.table(), key, side))
    assert summary.splits["test"].groups == 1
    assert f"{dropped} of 44 rows are dropped" in summary.notes[0]


def test_purge_drops_the_training_rows_of_a_tested_group():
    table = frame(families([1] * 4), split=["test", "train", "train", "train"], gene=["a", "A", "b", ""])
    sides = protassay.split(table, method="purge", group="gene").table()["split"]
    assert list(sides) == ["test", "dropped", "train", "train"]


@pytest.mark.parametrize("name", ["folds.csv", "folds.fasta"])
def test_any_fold_can_be_held_out(tmp_path, name):
    out = tmp_path / name
    protassay.split(write_fasta(tmp_path / "in.fasta", families([2] * 3 + [1] * 6)), out=out, folds=3)
    audits = [protassay.audit(out, split=split) for split in ("test", "fold0", "fold 1", "2")]
    assert {(audit.examples, audit.training, audit.related) for audit in audits} == {(4, 8, 0)}
    assert audits[0].closest == audits[1].closest
    assert len({row.id for audit in audits for row in audit.closest}) == 12
    with pytest.raises(protassay.InputError, match="has no fold 3; its folds are 0, 1, 2"):
        protassay.audit(out, split="fold3")


def test_folds_can_be_made_again(tmp_path):
    path = write_fasta(tmp_path / "0.fasta", families([1] * 6))
    for folds in (3, 2):
        protassay.split(path, out=(path := tmp_path / f"{folds}.fasta"), folds=folds)
    tags = Counter(line.split(" ", 1)[1] for line in path.read_text().splitlines() if line[0] == ">")
    assert tags == {"split=test fold=0": 3, "split=train fold=1": 3}


def test_json_describes_each_fold(tmp_path):
    table = write_rows(tmp_path / "in.jsonl", [go_row(str(row), protein(row), [KINASE], None) for row in range(9)])
    done = run("split", table, "--out", tmp_path / "out.jsonl", "--folds", 2, "--json")
    assert sorted(fold["rows"] for fold in json.loads(done.stdout)["folds"]) == [4, 5]
    assert {row["fold"] for row in read_rows(tmp_path / "out.jsonl")} == {0, 1}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"folds": 1}, "expected 2 or more"),
        ({"folds": 11}, "10 rows cannot fill 11 folds"),
        ({"folds": 2}, "nearest achievable is 7, 3 rows, and the largest group of relatives has 7"),
        ({"folds": 2, "test_size": 0.5}, "leave out --test-size"),
        ({"folds": 2, "method": "purge"}, "--folds needs --method graph"),
        ({"group": "gene"}, "--group gene names no column; there are empty, id, one, sequence"),
        ({"stratify": "empty"}, "names a column that is empty"),
        ({"group": "one"}, "cannot fill 2 sides with whole groups"),
    ],
)
def test_a_bad_request_is_refused(options, cause):
    records = {str(number): protein(max(number, 6)) for number in range(10)}
    with pytest.raises(protassay.InputError, match=cause):
        protassay.split(frame(records, one=["x"] * 10, empty=[""] * 10), **options)


def test_a_column_of_protein_folds_is_not_overwritten():
    with pytest.raises(protassay.InputError, match='row 1: --folds would overwrite the column fold, which holds "TIM"'):
        protassay.split(frame(families([1] * 4), fold=["TIM"] * 4), folds=2)
