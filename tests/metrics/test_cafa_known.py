"""`-known` and `-toi`. To write the expected values again, run this module where cafaeval-protea is installed."""

import json
import random
import tempfile
from pathlib import Path

import pytest

import protassay
from tests.support.commands import run
from tests.support.ontologies import B, P, Q, write_lines, write_obo, write_random_cafa
from tests.support.oracles import cafaeval_tables

EXPECTED = Path(__file__).parents[1] / "fixtures" / "cafaeval-protea-0.1.0.json"
CASES = {
    "known": {"norm": "cafa", "prop": "max"},
    "toi": {"norm": "gt", "prop": "max", "no_orphans": True},
    "known toi": {"norm": "cafa", "prop": "fill", "no_orphans": True},
    "toi known": {"norm": "pred", "prop": "fill"},
}


def write_case(folder, case):
    """Some targets' truth is all known, and some have no term of interest."""
    files, chance = write_random_cafa(folder, case), random.Random(case)
    (folder / "predictions" / "sub" / "two.txt").unlink()
    truth = [line.split() for line in files[2].read_text().splitlines()]
    known = [*chance.sample(truth, 15), *((chance.choice(truth)[0], term) for _, term in chance.sample(truth, 30))]
    toi = [[term] for term in sorted({term for _, term in truth}) if chance.random() < 0.6]
    given = {name: write_lines(folder / name, rows) for name, rows in (("known", known), ("toi", toi)) if name in case}
    return files, given, CASES[case] | {"ia": folder / "ia.txt", "th_step": 0.4}


def figures(rows):
    ordered = sorted(rows, key=lambda row: (row["ns"], row["tau"]))
    return [round(value, 12) for row in ordered for value in row.values() if not isinstance(value, str)]


@pytest.mark.parametrize("case", CASES)
def test_every_figure_equals_cafaeval_protea_s(tmp_path, monkeypatch, case):
    monkeypatch.setattr("protassay.metrics.thresholds._ROWS_AT_ONCE", 20)
    files, given, options = write_case(tmp_path, case)
    rows = protassay.cafa(*files, **given, **options).rows
    assert figures(rows) == pytest.approx(json.loads(EXPECTED.read_text())[case], abs=1e-9)


def test_the_flags_take_lafa_s_layout_and_name_a_useless_file(tmp_path):
    header = ("EntryID", "term", "aspect")
    truth = write_lines(tmp_path / "truth.tsv", [header, ("P1", P, "F"), ("P2", P, "F"), ("P2", "GO:0999999", "F")])
    guesses = write_lines(tmp_path / "m.tsv", [("P1", P, 0.9), ("P1", Q, 0.9), ("P2", P, 0.9)])
    command = "cafa", write_obo(tmp_path), guesses, truth, "-out_dir", tmp_path / "out", "--json"

    def fmax(flag, rows):
        return json.loads(run(*command, flag, write_lines(tmp_path / "file", rows)).stdout)["best"]["f"][0]["f"]

    assert fmax("-known", [header, ("sp|P1|A_B", Q, "F")]) == fmax("-toi", [[P], [B]]) == 1
    assert fmax("-known", [("P9", Q)]) < 1
    assert "nothing is left out" in (notices := run(*command, "-known", tmp_path / "file").stderr)
    assert "50.0% of the targets have a term that is newer" in notices
    assert "names no term" in run(*command, "-toi", write_lines(tmp_path / "file", [["kinase"]])).stderr


@pytest.mark.parametrize(("prop", "terms"), [("max", 3), ("fill-through", 2), ("fill-stop", 1), ("fill", 1)])
def test_each_kind_of_fill_can_be_named(tmp_path, prop, terms):
    guesses = write_lines(tmp_path / "m.tsv", [("P1", P, 0.9), ("P1", B, 0.2)])
    truth = write_lines(tmp_path / "truth.tsv", [("P1", P)])
    [row] = protassay.cafa(write_obo(tmp_path), guesses, truth, prop=prop, th_step=0.5).rows
    assert row["tp"] == terms


if __name__ == "__main__":
    found = {}
    for name in CASES:
        with tempfile.TemporaryDirectory() as scratch:
            inputs, named, settings = write_case(Path(scratch), name)
            rows, _ = cafaeval_tables(*inputs, exclude=named.get("known"), toi_file=named.get("toi"), **settings)
            found[name] = figures(rows)
    EXPECTED.write_text(json.dumps(found, separators=(",", ":")) + "\n")
