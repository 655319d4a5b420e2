from pathlib import Path

import polars as pl
import pytest

import protassay
from protassay.formats.files import BUNDLED
from tests.support.commands import run
from tests.support.fragments import A1, NAMES, ROOT, A, X, skewed_fragments
from tests.support.tables import write_rows

FIXTURE = Path(__file__).parents[2] / "fixtures" / "questions-format-1"


def offering(question, entry):
    """Put an entry in place of a wrong option."""
    letter = "a" if question["correct_letter"] != "A" else "b"
    return {f"option_{letter}_ipr": entry, f"option_{letter}_desc": NAMES.get(entry, "?")}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda row: {"correct_letter": "BA"[row["correct_letter"] != "A"]}, "does not point to"),
        (lambda row: offering(row, A), "offered twice"),
        (lambda row: offering(row, ROOT), "ancestor or descendant"),
        (lambda row: offering(row, A1), "ancestor or descendant"),
        (lambda row: offering(row, X), "2 of the answer's 3 siblings"),
        (lambda row: offering(row, "IPR999999"), "entry list lacks"),
        (lambda row: {"option_d_desc": "Renamed"}, 'option_d_desc is "Renamed"'),
        (lambda row: {"distractor_source": "pool"}, 'distractor_source is "pool"'),
        (lambda row: {"interpro_label": 99}, "another interpro_label"),
        (lambda row: {"seq_fragment": "MK7"}, 'holds "7"'),
    ],
)
def test_each_broken_rule_is_found_in_anyone_s_table(build, tmp_path, interpro, change, cause):
    questions = build(skewed_fragments(200))
    at = max(number for number, row in enumerate(questions) if row["correct_ipr"] == A)
    published = tmp_path / "published.jsonl"
    assert protassay.mcq_verify(write_rows(published, questions), **interpro).faults == []
    questions[at] |= change(questions[at])
    faults = protassay.mcq_verify(write_rows(published, questions), **interpro).faults
    assert {fault.row for fault in faults} == {at + 1}
    assert any(cause in fault.cause for fault in faults)


@pytest.mark.parametrize(
    ("keeps_source", "edit", "said"),
    [
        (True, lambda rows: [rows[0], rows[1] | {"seq_fragment": "MKV"}, *rows[2:]], "row 2 (uid u1): differs from"),
        (False, lambda rows: [rows[0], rows[1] | {"uid": "other"}, *rows[2:]], "row 2 (uid other): differs from"),
        (False, lambda rows: rows[1:], "200 there, 199 here"),
    ],
)
def test_a_sound_but_edited_table_of_ours_fails(build, tmp_path, interpro, table, keeps_source, edit, said):
    command = ["mcq", "verify", table, *(f"--{name}={path}" for name, path in interpro.items())]
    questions = build(skewed_fragments(200))
    if not keeps_source:
        (tmp_path / "fragments.jsonl").unlink()
    assert run(*command).exit_code == 0
    write_rows(table, edit(questions))
    done = run(*command)
    assert (done.exit_code, said in done.stdout, "Right letters: A" in done.stdout) == (1, True, True)


@pytest.mark.parametrize("kind", ["standard", "balanced", "hard"])
def test_a_stored_table_of_format_1_is_built_again_bit_for_bit(interpro, kind):
    checked = protassay.mcq_verify(FIXTURE / f"{kind}.csv", **interpro)
    assert (checked.faults, checked.rebuilt, checked.distractors) == ([], True, kind)


def test_a_split_table_still_verifies_and_its_shortcut_is_named(tmp_path):
    files = {"entries": BUNDLED / "demo" / "entry.list", "tree": BUNDLED / "demo" / "ParentChildTreeFile.txt"}
    fragments = pl.read_parquet(BUNDLED / "demo" / "fragments.parquet").head(1000)
    fragments.with_columns(split=pl.Series(["dropped"] * 10 + ["train"] * 990)).write_parquet(tmp_path / "f.parquet")
    built, moved = tmp_path / "built.parquet", tmp_path / "moved.csv"
    made = protassay.mcq_build(tmp_path / "f.parquet", annotation="Dom", distractors="balanced", out=built, **files)
    assert made.splits == {"train": 990}
    [note] = protassay.split(built, out=moved, test_size=0.2).notes
    checked = protassay.mcq_verify(moved, **files)
    assert (checked.faults, checked.distractors) == ([], "balanced")
    assert f"rarest in training scores {checked.rarest_option_accuracy:.2f}" in note
    pl.read_csv(moved).with_columns(uid=pl.col("uid") + "x").write_csv(moved)
    assert "checksum" in protassay.mcq_verify(moved, **files).faults[0].cause
