"""Intervals resample groups of related examples."""

import random
import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import protassay
from protassay.alignment.families import find_families
from protassay.metrics.bootstrap import Bootstrap, FoundGroups
from protassay.reports.caveats import caveats
from tests.support.commands import run
from tests.support.families import family_rows
from tests.support.tables import mutated, protein, write_rows

FAMILIES = pl.DataFrame(
    {
        "id": f"f{family}_{member}",
        "sequence": mutated(protein(family, 120), 0.7, f"{family} {member}"),
        "label": f"class {family % 4}",
        "gene": f"gene {family // 2}",
        "split": "test",
    }
    for family in range(24)
    for member in range(6)
)
KNOWS_HALF = {row["id"]: row["label"] if row["id"] < "f2" else "?" for row in FAMILIES.to_dicts()}


def families(sequences, searcher):
    return [each.family for each in find_families(sequences, list(map(str, range(len(sequences)))), searcher)]


def width(summary):
    score = summary.results["replies"].metrics["label_f1"]
    return score.high - score.low


def test_families_are_found_and_widen_the_interval():
    grouped, by_row = (protassay.score(FAMILIES, KNOWS_HALF, group=group) for group in (None, "none"))
    assert (grouped.groups, grouped.grouped_by, by_row.groups, by_row.grouped_by) == (24, "relatives", 144, "none")
    assert grouped.table()["group"].to_list() == [f"f{family}_0" for family in range(24) for _ in range(6)]
    assert width(grouped) > 2.3 * width(by_row)


def test_a_column_gives_the_groups(tmp_path, out):
    FAMILIES.write_csv(data := tmp_path / "data.csv")
    replies = write_rows(tmp_path / "r.jsonl", [{"id": key, "reply": reply} for key, reply in KNOWS_HALF.items()])
    assert "144 examples in 12 groups" in run("score", data, replies, "--out", out, "--group", "Gene").stdout
    assert protassay.report(out).groups == 12
    assert '--group is "family"' in run("score", data, replies, "--out", out, "--group", "family").stderr


def test_one_family_or_no_sequences_says_what_can_be_claimed():
    variants = FAMILIES.with_columns(sequence=pl.Series(mutated(protein(0, 120), 0.95, row) for row in range(144)))
    summary = protassay.score(variants, KNOWS_HALF)
    assert (summary.groups, width(summary)) == (1, 1)
    assert "need 10 groups, not 1 group" in caveats(summary)[-2]
    unknown = protassay.score(FAMILIES.drop("sequence"), KNOWS_HALF, baselines=False)
    assert "by row" in caveats(unknown)[-1]


def test_a_run_that_was_stored_without_groups_says_that_it_is_by_row(tmp_path, out, monkeypatch):
    monkeypatch.setattr("protassay.reports.caveats.MIN_GROUPS", 1)
    stored = shutil.copytree(Path(__file__).parents[1] / "fixtures" / "run-format-1" / "go", tmp_path / "stored")
    summary = protassay.report(stored, out=out)
    assert (summary.groups, summary.grouped_by) == (summary.examples, None)
    assert "Intervals are by row" in (out / "report.html").read_text()


def test_relatives_under_30_percent_identity_are_one_family(searcher):
    first = protein(1, 400)
    found = families([first, mutated(first, 0.27), protein(2, 400), "ACDEFGHIKL", "ACDEFGHIKW"], searcher)
    assert [found.index(family) for family in found] == [0, 0, 2, 3, 3]


def test_shared_domains_do_not_chain(searcher):
    chain = [mutated(protein(at, 80), 0.8, at) + mutated(protein(at + 1, 80), 0.8, -at) for at in range(80)]
    assert max(map(families(chain, searcher).count, range(80))) <= 4


def test_relatives_across_groups_widen_the_interval_only_where_groups_score_alike():
    def widths(scores):
        for overlap in (0, 1):
            bootstrap = Bootstrap(FAMILIES["gene"].to_list(), 0, FoundGroups(FAMILIES["id"], np.full(144, overlap)))
            values = np.concatenate([weights @ scores / weights.sum(axis=1) for weights in bootstrap.weights()])
            yield np.ptp(bootstrap.interval(values, (-9, 9)))

    apart, overlapping = widths(np.arange(144) // 12 % 2)
    assert overlapping == pytest.approx(1.28 * apart, rel=0.02)
    apart, overlapping = widths(np.arange(144) % 5 // 4)
    assert overlapping == apart


def test_proteins_with_one_domain_in_common_are_a_family(searcher):
    flanked = [protein(at, 90) + mutated(protein(f"domain {at % 10}", 60), 0.7, at) for at in range(50)]
    found = families(flanked, searcher)
    assert [found.index(family) for family in found] == [at % 10 for at in range(50)]


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.slow
def test_the_order_of_the_rows_and_of_the_replies_changes_no_figure(seed):
    rows = family_rows(14, 5, length=60) + family_rows(16, 2, "test", length=60)
    replies = [{"id": row["id"], "reply": " ".join(row["go_ids"][: at % 4])} for at, row in enumerate(rows[70:])]
    expected = protassay.score(pl.DataFrame(rows), pl.DataFrame(replies))
    random.Random(seed).shuffle(rows)
    random.Random(seed).shuffle(replies)
    assert protassay.score(pl.DataFrame(rows), pl.DataFrame(replies)).results == expected.results
