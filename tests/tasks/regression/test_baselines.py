"""The baselines of measured values, and the homologs behind `profile`."""

import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import Ridge
from sklearn.preprocessing import OneHotEncoder

import protassay
from protassay.alignment.residues import letters
from protassay.alignment.searcher import open_searcher
from protassay.core.errors import InputError
from protassay.tasks.regression.homologs import find_homologs
from protassay.tasks.regression.ridge import fit_ridge, one_hot
from tests.support.commands import run
from tests.support.scans import WILD_TYPE, distance, homologs, library, scan
from tests.support.tables import mutated, protein, write_fasta

BY_POSITION = scan().with_columns(split=pl.Series((["train"] * 57 + ["test"] * 57) * 4))


def scores(summary):
    return {name: result.metrics["spearman"].value for name, result in summary.results.items()}


def predictions(summary, name):
    return summary.table().filter(result=name)["prediction"].cast(float).to_numpy()


def test_the_ridge_is_scikit_learn_s_on_one_hot_residues():
    data = library()
    sequences, values = data["sequence"].to_list(), data["target"].to_numpy() ** 2
    dense = OneHotEncoder(sparse_output=False).fit_transform(list(map(list, sequences)))
    features = one_hot(sequences, WILD_TYPE)
    expected = Ridge(3).fit(dense[::3], values[::3]).predict(dense)
    assert fit_ridge(features[::3], values[::3], 3).predict(features) == pytest.approx(expected, abs=2e-3)


@pytest.mark.slow
def test_a_library_is_extrapolated_whatever_the_order_and_the_test_values():
    data = library("ADKLWG")
    data = data.with_columns(split=pl.Series([("train", "test")[distance(s, WILD_TYPE) > 2] for s in data["sequence"]]))
    data = data.with_row_index("id")
    summary = protassay.evaluate(data)
    assert scores(summary)["prior"] == 0
    assert min(scores(summary)["ridge"], scores(summary)["consensus"]) > 0.95
    flipped = pl.when(split="test").then(-pl.col("target")).otherwise("target")
    again = protassay.evaluate(data.with_columns(target=flipped).reverse())
    for name in summary.results:
        assert predictions(again, name)[::-1] == pytest.approx(predictions(summary, name), abs=1e-7)


def test_site_mean_and_nearest_are_the_means_at_a_position():
    data = scan(4).with_columns(split=pl.Series((["test"] + ["train"] * 18) * 4))
    summary, means = protassay.evaluate(data), data["DMS_score"].to_numpy().reshape(4, 19)[:, 1:].mean(axis=1)
    assert predictions(summary, "site_mean") == pytest.approx(means)
    assert predictions(summary, "nearest") == pytest.approx(means)


def test_different_proteins_are_predicted_from_relatives_and_composition():
    def row(family, member):
        sequence = mutated(protein(family, 80), 0.7, f"{family} {member}")
        return sequence, family % 7 + sequence.count("K") / 3, "train" if member else "test"

    rows = [row(family, member) for family in range(40) for member in range(4)]
    summary = protassay.evaluate(pl.DataFrame(rows, ["sequence", "target", "split"], orient="row"))
    found = scores(summary)
    assert list(found) == ["prior", "nearest", "ridge", "consensus"]
    assert found["consensus"] > max(found["nearest"], found["ridge"]) - 0.02 > 0.8
    assert (summary.leakage.related, summary.leakage.further_shares) == (1, {})


@pytest.mark.parametrize("rows", [1, 2, 6])
@pytest.mark.parametrize("data", [scan(2), pl.DataFrame({"seq": map(protein, range(20)), "label": np.arange(20) / 7})])
def test_a_few_training_rows_are_enough_to_answer(data, rows):
    summary = protassay.evaluate(data.tail(12), train=data.head(rows), task="regression")
    assert {result.answered for result in summary.results.values()} == {12}


@pytest.mark.slow
def test_on_unseen_positions_only_homologs_help_and_the_verdict_says_when_they_are_missing(tmp_path):
    BY_POSITION.write_csv(data := tmp_path / "scan.csv")
    BY_POSITION.select("mutant", "DMS_score").rename({"DMS_score": "mine"}).write_csv(mine := tmp_path / "mine.csv")
    fasta = write_fasta(tmp_path / "db.fasta", enumerate([*map(protein, range(20, 30)), *homologs()]))
    missing = "profile of homologs, is missing"
    assert missing in " ".join(run("score", data, mine, "--out", tmp_path / "without").output.split())
    assert missing in (tmp_path / "without" / "report.html").read_text()
    assert missing not in " ".join(
        run("score", data, mine, "--homologs", fasta, "--out", tmp_path / "with").output.split()
    )
    without, found = (scores(protassay.report(tmp_path / name)) for name in ("without", "with"))
    assert without["ridge"] == without["site_mean"] == 0
    assert found["consensus"] > found["profile"] - 0.02 > 0.4 > without["consensus"]
    assert scores(protassay.evaluate(BY_POSITION.filter(split="test"), homologs=fasta)) == {"profile": found["profile"]}


def test_with_few_training_rows_the_consensus_keeps_what_the_profile_knows(tmp_path):
    fasta = write_fasta(tmp_path / "db.fasta", enumerate(each + "-" for each in homologs()))
    found = scores(protassay.evaluate(scan().tail(300), train=scan().head(100).gather_every(25), homologs=fasta))
    assert found["consensus"] > found["profile"] - 0.02


def _alignments():
    """The same relatives of residues 6 to 60 in each format. One lacks a residue, and one has two more."""
    rows = [each[5:] for each in (WILD_TYPE, *homologs(3))]
    rows[1] = rows[1][:20] + "-" + rows[1][21:]

    def inserted(gap, letters):
        return [row[:30] + (letters if at == 2 else gap * 2) + row[30:] for at, row in enumerate(rows)]

    def fasta(sequences):
        return "".join(f">s{at}\n{row}\n" for at, row in enumerate(sequences))

    def blocks(sequences):
        parts = (
            "".join(f"s{at}  {row[part]}\n" for at, row in enumerate(sequences)) for part in (slice(40), slice(40, 99))
        )
        return "\n".join(parts)

    return rows, {
        "aligned.fasta": fasta(inserted("-", "WW")[::-1]),
        "hits.a2m": fasta(inserted(".", "ww")),
        "hits.a3m": "#A3M#\n>ss_pred\n" + "H" * 55 + "\n" + fasta(inserted("", "ww")),
        "family.sto": "# STOCKHOLM 1.0\n#=GF ID x\n" + blocks(inserted(".", "ww")) + "//\n",
        "family.aln": "CLUSTAL W (1.83)\n\n" + blocks(inserted("-", "WW")) + "    **  :\n",
    }


@pytest.mark.parametrize("name", _alignments()[1])
def test_each_alignment_format_gives_the_same_columns(tmp_path, name):
    rows, files = _alignments()
    (tmp_path / name).write_text(files[name])
    with open_searcher("builtin", 1) as searcher:
        found = find_homologs(tmp_path / name, [WILD_TYPE], searcher)[WILD_TYPE]
    assert sorted(letters(row).decode() for row in found) == sorted("XXXXX" + row.replace("-", "X") for row in rows)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f">a\n{protein(99)}\n", "holds no relative of the wild type"),
        (f">a\n{protein(99)}-\n>b\n-{protein(98)}\n", "holds no relative of the wild type"),
        (f">a\n{WILD_TYPE}\n>b\nMK-L\n", "row 3: b has 4 aligned columns"),
        ("", "holds no sequence|is empty"),
    ],
)
def test_homologs_that_cannot_serve_are_refused(tmp_path, text, cause):
    (tmp_path / "db.fasta").write_text(text)
    with pytest.raises(InputError, match=cause):
        protassay.evaluate(scan(2), homologs=tmp_path / "db.fasta")
