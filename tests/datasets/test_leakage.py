"""`audit`, `eval` and `export` measure leakage alike, and never pass what they have not looked at."""

import json
from pathlib import Path

import polars as pl
import pytest

import protassay
from tests.support.commands import run
from tests.support.tables import KINASE, NUCLEUS, go_row, mutated, protein, write_fasta, write_rows

CASES = Path(__file__).parents[1] / "cases" / "classes"


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def rows(split, numbers, terms=(KINASE,), **cells):
    return [go_row(f"{split}{number}", protein(number, 80), list(terms), split, **cells) for number in numbers]


def table(*parts, name="go.jsonl"):
    return write_rows(Path(name), [row for part in parts for row in part])


def fasta(name, numbers, **others):
    return write_fasta(Path(name), {f"p{number}": protein(number, 80) for number in numbers} | others)


def gate(*arguments):
    done = run("audit", *arguments, "--fail-above", 0.01)
    return done.exit_code, done.stderr.rpartition("failed: ")[2] if done.exit_code else ""


def test_the_headline_and_the_gate_pool_the_subtasks():
    audit = protassay.audit(CASES / "subtasks.csv")
    assert (round(audit.related, 3), audit.duplicates, audit.related_at["30"]) == (0.867, 7, audit.related)
    assert run("audit", CASES / "subtasks.csv", "--fail-above", 0.7).exit_code == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    "own", [pytest.param(range(50, 53), marks=pytest.mark.slow), ()], ids=["its own too", "none of its own"]
)
def test_audit_eval_and_export_all_see_test_rows_in_another_subtask_s_training_rows(own, caplog):
    data = table(
        rows("test", range(40), subtask="a"), rows("train", own, subtask="a"), rows("train", range(40), subtask="b")
    )
    assert gate(data) == (1, "related is 1, above 0.01\n")
    audit, summary = protassay.audit(data), protassay.score(data, {"test0": KINASE})
    [exported] = protassay.export(data, to="trl", out="out").leakage
    for figures in (audit.model_dump(), summary.leakage.model_dump(), exported):
        assert (figures["related"], figures["label_match"], figures["no_hit"]) == (1, 1, 0)
    assert {name: group.examples for name, group in summary.results["replies"].groups["relation"].items()} == {
        "related": 40
    }
    assert "The test rows leak: 100.0% of the 40 test rows" in caplog.text


def test_a_copy_in_another_subtask_hides_no_label_that_leaks():
    cousin = go_row("cousin", mutated(protein(0, 80), 0.8), [KINASE], "train", subtask="a")
    data = table(rows("test", [0], subtask="a"), [cousin], rows("train", [0], [NUCLEUS], subtask="b"))
    assert protassay.audit(data).label_match == protassay.evaluate(data).leakage.label_match == 1


@pytest.mark.parametrize(
    ("other", "pair"),
    [
        (rows("validation", range(3)), "test against validation"),
        (rows("validation", range(10, 13)), "validation against train"),
        (rows("dev", [11, 30]), "validation against train"),
        (rows("test_hard", [12]), "test_hard against train"),
    ],
)
def test_every_pair_of_splits_is_checked(other, pair):
    clean = rows("test", range(3)), rows("train", range(10, 13))
    assert gate(table(*clean, rows("validation", [20]), rows("dropped", [0, 10]))) == (0, "")
    status, cause = gate(table(*clean, other))
    assert (status, f"for {pair}, above" in cause) == (1, True)
    assert f"{pair.split()[0]} rows have a relative among" in run("audit", "go.jsonl", "--out", "out").stdout
    assert pair in Path("out/audit.html").read_text()


def test_a_small_split_that_lies_whole_in_a_large_one_fails():
    data = table(rows("test", range(20)), rows("validation", [0]), rows("train", [30]))
    assert [each.split(" for ")[1] for each in protassay.audit(data).failures(0.5)] == [
        "validation against test, above 0.5"
    ]


def test_validation_rows_are_searched_for_in_a_corpus_and_in_the_table_given_as_training():
    data = table(rows("test", [0]), rows("validation", [1]))
    assert "for validation against train" in gate(data, "--train", fasta("corpus.fasta", [1, 2]))[1]
    other = table(rows("train", [5]), rows("validation", [0]), name="other.jsonl")
    assert "for test against --train validation" in gate(table(rows("test", [0])), "--train", other)[1]


def test_eval_and_export_say_when_the_test_rows_are_validation_rows(caplog):
    data = table(rows("test", range(2)), rows("validation", range(2)), rows("train", [9]))
    assert any("among the validation rows, and 2 a copy" in note for note in protassay.evaluate(data).notes)
    protassay.export(data, to="verl", out="out", baselines=False)
    assert "The test rows leak: 2 of 2 have a copy among the validation rows" in caplog.text


def test_folds_are_each_audited_against_the_others():
    folds = [go_row(f"p{at}", protein(at if at < 8 else 4, 80), [KINASE], None, fold=at % 3) for at in range(9)]
    assert gate(table(folds), "--split", "fold0")[0] == 0
    audit = protassay.audit("go.jsonl", split="folds")
    assert (audit.examples, {row.id for row in audit.closest if row.related}) == (9, {"p4", "p8"})


def test_test_rows_with_no_label_are_audited():
    audit = protassay.audit(table(rows("test", [0]), rows("test", [10], terms=[]), rows("train", [10])))
    assert (audit.examples, audit.related, audit.label_match, audit.notes) == (2, 0.5, 0, [])


def test_rows_in_no_split_are_audited():
    for name, numbers in {"test": [0], "train": [1], "more": [0]}.items():
        fasta(f"{name}.fasta", numbers)
    assert "for test against unassigned" in gate(".")[1]


@pytest.mark.parametrize("side", ["test", "corpus", "folder"])
def test_the_gate_fails_on_records_that_were_skipped(side):
    broken = {"lost": protein(0, 80) + "7"}
    test = fasta("test.fasta", [0], **broken if side == "test" else {})
    train = fasta("train.fasta", [1], **broken if side != "test" else {})
    status, cause = gate(".") if side == "folder" else gate(test, "--train", train)
    assert (status, "1 record skipped" in cause) == (1, True)
    assert run("audit", test, "--train", train).exit_code == 0


def test_training_fasta_that_was_joined_with_no_newline_never_passes():
    Path("train.fasta").write_text(f">a\n{protein(1, 80)}>b\n{protein(0, 80)}\n>c\n{protein(2, 80)}\n")
    assert gate(fasta("test.fasta", [0]), "--train", "train.fasta")[0] == 1


def test_a_corpus_s_records_in_no_split_fail_the_gate_and_dropped_ones_do_not():
    test, train = fasta("test.fasta", [0]), f">a split=train\n{protein(1, 80)}\n"
    Path("corpus.fasta").write_text(f"{train}>b split=dropped\n{protein(0, 80)}\n>c split=dropped\n\n")
    assert gate(test, "--train", "corpus.fasta") == (0, "")
    Path("corpus.fasta").write_text(f"{train}>b\n{protein(0, 80)}\n")
    assert "1 record not marked train" in gate(test, "--train", "corpus.fasta")[1]


@pytest.mark.parametrize(
    ("name", "numbers", "passes"),
    [("all.fasta", [0, 1], True), ("train.fasta", [1], True), ("train.fasta", [0], False), ("x.fasta", [5], False)],
)
def test_a_file_that_was_passed_over_fails_the_gate_unless_it_repeats_the_tables(name, numbers, passes):
    table(rows("test", [0]), rows("train", [1]))
    fasta(name, numbers)
    status, cause = gate(".")
    assert (status, f"{name}: passed over" in cause) == (int(not passes), not passes)


def test_a_training_file_of_an_unknown_kind_fails_the_gate():
    table(rows("test", [0]), rows("train", [1]))
    Path("train_2.seqs").write_text(protein(0, 80))
    assert "train_2.seqs: passed over" in gate(".")[1]


def test_a_table_beside_the_data_fails_the_gate_only_if_it_holds_sequences():
    table(rows("test", [0]), rows("train", [1]), name="data/go.jsonl")
    Path("reference").mkdir()
    pl.DataFrame({"label": ["kinase"]}).write_parquet("reference/labels.parquet")
    assert gate(".") == (0, "")
    pl.DataFrame({"sequence": [protein(0, 80)]}).write_parquet("reference/pretraining.parquet")
    assert "pretraining.parquet: passed over" in gate(".")[1]


def test_the_second_sequence_of_a_pair_is_audited():
    assert run("audit", CASES / "pairs.csv", "--fail-above", 0.05).exit_code == 1


def test_peptides_count_only_up_to_their_own_identity():
    related_at = protassay.audit(CASES / "peptides.csv").related_at
    assert [related_at[percent] for percent in ("30", "80", "90", "100")] == [2 / 3, 2 / 3, 0, 0]
    for percent in ("80", "90"):
        assert protassay.audit(CASES / "peptides.csv", max_identity=int(percent) / 100).related == related_at[percent]


@pytest.mark.slow
def test_an_export_gives_its_figures_for_each_split():
    unique = [go_row(f"t{number}", protein(number, 80), [f"GO:{5634 + number:07}"], "train") for number in range(9)]
    data = table(unique, rows("test", [0], [NUCLEUS]), rows("validation", [20]))
    done = json.loads(run("export", data, "--to", "trl", "--out", "out", "--json").stdout)
    assert done["shortcuts_by_split"]["test"]["nearest"] == 1 > done["shortcuts"]["nearest"]
    related = {(pair["split"], pair["against"]): pair["related"] for pair in done["leakage"]}
    assert (related.pop(("test", "train")), set(related.values())) == (1, {0})
    shown = run("export", data, "--to", "trl", "--out", "out")
    assert "Leakage, test against train: 100.0% related, 1 of 1 identical" in shown.stdout
    assert ("Mean rewards on test:" in shown.stdout, "The test rows leak" in shown.stderr) == (True, True)
    assert "The test rows leak" in run("export", data, "--to", "hub", "--out", "hub").stderr
    assert "leak" not in run("export", data, "--to", "trl", "--out", "out", "--max-baseline", 0.99).stderr


@pytest.mark.slow
def test_max_baseline_keeps_rows_of_the_commonest_class_that_have_no_hit():
    exported = {}
    for limit in (None, 0.3):
        protassay.export(CASES / "commonest_class.csv", to="trl", out="out", max_baseline=limit)
        exported[limit] = pl.read_parquet("out/train.parquet").filter(pl.col("closest_identity").is_null())
    assert exported[0.3].equals(exported[None])
    assert exported[0.3]["nearest_reward"].sum() > 10
