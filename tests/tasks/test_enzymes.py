"""EC numbers: their parents, and those that were transferred."""

import polars as pl
import pytest

import protassay
from protassay import InputError
from protassay.formats.enzyme_transfers import bundled_transfers, is_enzyme_file, read_transfers
from protassay.rewards import reward
from tests.support.commands import run
from tests.support.mirror import mirror
from tests.support.tables import load, mutated, protein, write_rows

ENZYME_DAT = """\
CC   -----------------------------------------------------------------------
CC   ENZYME nomenclature database
//
ID   1.1.1.1
DE   alcohol dehydrogenase.
CC   -!- Formerly EC 1.1.1.902.
//
ID   1.1.1.901
DE   Transferred entry: 1.1.1.1.
//
ID   1.1.1.902
DE   Transferred entry: 1.1.1.901.
//
ID   1.1.1.903
DE   Transferred entry: 1.1.1.2, 1.1.1.3 and
DE   1.1.1.n4.
//
ID   1.1.1.904
DE   Deleted entry.
//
"""


@pytest.fixture
def enzyme_dat(tmp_path):
    (path := tmp_path / "enzyme.dat").write_text(ENZYME_DAT)
    return path


def table_of(*numbers):
    return pl.DataFrame({"sequence": [protein(at, 30) for at in range(len(numbers))], "EC number": numbers})


@pytest.mark.parametrize(
    ("reply", "truth", "f1", "accuracy"),
    [
        ("EC:2.-.-.-; EC:2.7.-.-; EC:2.7.7.-; EC:2.7.7.4", "2.7.7.4", 1, 1),
        ("1.1.1.27", "1.-.-.-; 1.1.-.-; 1.1.1.-; 1.1.1.27", 1, 1),
        ("2.7.7.-; 2.7.7.9; 1.1.1.27", "1.1.1.27", 2 / 3, 0),
        ("2.7.7.4; 2.7.1.-", "2.7.7.4; 2.7.1.25", 2 / 3, 1),
        ("2.7.7.4; 3.-.-.-", "2.7.7.4", 2 / 3, 1),
        ("2.7.7.-", "2.7.7.4", 0, 0),
        ("2.7.7.-; 2.7.7.4", "2.7.7.-", 2 / 3, 1),
        ("7.1.2.2", "3.6.3.14", 1, 1),
        ("3.6.3.-; 3.6.3.14; 7.1.2.2", "7.1.2.2", 1, 1),
        ("3.6.1.38", "7.2.2.10", 1, 1),
        ("1.1.1.5", "1.1.1.304", 1, 1),
        ("1.1.1.303; 1.1.1.304", "1.1.1.5", 1, 1),
        ("1.1.1.303", "1.1.1.304", 0, 0),
    ],
)
def test_parents_are_no_claims_and_a_transferred_number_is_its_successor(reply, truth, f1, accuracy):
    scores = protassay.grade("label", [reply], [truth])
    assert (scores["label_f1"], scores["accuracy"]) == pytest.approx((f1, accuracy))
    assert reward("label_f1", reply, truth) == pytest.approx(f1)


def test_transfers_are_counted_in_the_output(tmp_path):
    data = write_rows(tmp_path / "t.jsonl", table_of("3.6.3.14", "2.4.3.4", "2.4.3.3").to_dicts())
    replies = [{"id": at, "reply": text} for at, text in enumerate(["7.1.2.2", "2.4.99.4", "2.4.99.3"])]
    done = run("score", data, write_rows(tmp_path / "r.jsonl", replies), "--out", tmp_path / "run")
    said = " ".join(done.output.split())
    assert "1 in the right answers, 2 in what" in said
    assert "--enzymes" in said
    assert protassay.report(tmp_path / "run").models.popitem()[1].metrics["macro_f1"].value == 1


def test_the_baselines_and_the_leakage_follow_transfers(tmp_path):
    rows = [
        {"sequence": mutated(protein(0), 0.8, split), "EC number": number, "split": split}
        for split, number in (("train", "3.6.3.14"), ("test", "7.1.2.2"))
    ]
    summary = protassay.evaluate(write_rows(tmp_path / "t.jsonl", rows))
    assert {result.metrics["label_f1"].value for result in summary.results.values()} == {1}
    assert summary.leakage.label_match == 1


def test_enzyme_dat_is_read(enzyme_dat):
    assert is_enzyme_file(ENZYME_DAT)
    assert read_transfers(enzyme_dat).successors == {
        "1.1.1.901": ["1.1.1.1"],
        "1.1.1.902": ["1.1.1.1"],
        "1.1.1.903": ["1.1.1.2", "1.1.1.3", "1.1.1.n4"],
    }


@pytest.mark.parametrize(("text", "cause"), [("id,ec\n", "is not ENZYME's"), (ENZYME_DAT[:-25], "cut short")])
def test_another_file_or_a_part_of_one_is_refused(enzyme_dat, text, cause):
    enzyme_dat.write_text(text)
    with pytest.raises(InputError, match=cause):
        protassay.score(table_of("1.1.1.1"), {0: "1.1.1.1"}, enzymes=enzyme_dat)


def test_a_given_list_takes_the_place_of_the_bundled_one(enzyme_dat):
    data, replies = table_of("1.1.1.1", "7.1.2.2"), {0: "1.1.1.902", 1: "3.6.3.14"}
    given, bundled = (protassay.score(data, replies, enzymes=each) for each in (enzyme_dat, None))
    assert (given.table()["label_f1"].to_list(), bundled.table()["label_f1"].to_list()) == ([1, 0], [0, 1])
    assert len({each.models.popitem()[1].metrics["label_f1"].signature for each in (given, bundled)}) == 2


def test_the_list_is_downloaded_by_name(monkeypatch):
    with mirror(monkeypatch) as server:
        for name, text in (("enzyme.dat", ENZYME_DAT), ("enzclass.txt", "1. -. -.-  Oxidoreductases.\n")):
            server.files[f"ftp.expasy.org/databases/enzyme/{name}"] = text.encode()
        assert protassay.grade("label", ["1.1.1.901"], ["1.1.1.1"], enzymes="enzyme@current")["label_f1"] == 1


def test_an_exported_grader_carries_the_list(tmp_path, enzyme_dat):
    data = write_rows(
        tmp_path / "t.jsonl", table_of("1.1.1.1", "1.1.1.2").with_columns(split=pl.Series(["train", "test"])).to_dicts()
    )
    protassay.export(data, to="trl", out=tmp_path / "trl", enzymes=enzyme_dat)
    enzyme_dat.unlink()
    assert [reward("label_f1", "1.1.1.902", "1.1.1.1", grader) for grader in (tmp_path / "trl", None)] == [1, 0]


def test_the_bundled_list_has_every_retired_number_of_clean_s_training_set(shared):
    answers = [example.answer for example in load(shared / "outside/enzymes/clean_split10.csv.gz").examples]
    assert sum(any(number in bundled_transfers().successors for number in answer) for answer in answers) == 73
