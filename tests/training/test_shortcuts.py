import json
import logging
from statistics import fmean

import polars as pl
import pytest

import protassay
from protassay.formats.files import BUNDLED
from protassay.rewards import reward
from tests.support.commands import run
from tests.support.families import family_rows
from tests.support.tables import (
    ATP_BINDING,
    CYTOSOL,
    KINASE,
    NUCLEUS,
    TRANSLATION,
    go_row,
    mutated,
    protein,
    read_rows,
    write_rows,
)

CATALYTIC = "GO:0003824"
ROWS = [
    go_row("alone", protein(1), [TRANSLATION], "train", go_pred=""),
    go_row("twin", protein(2), [CYTOSOL], "train", go_pred=CYTOSOL),
    go_row("its_twin", protein(2), [CYTOSOL], "train", go_pred=""),
    go_row("kinase", protein(3), [KINASE, CATALYTIC], "train", go_pred=""),
    go_row("its_cousin", mutated(protein(3), 0.8), [KINASE, CATALYTIC], "train", go_pred=NUCLEUS),
    go_row("versions", protein(4), [ATP_BINDING], "train", go_pred=""),
    go_row("versions", protein(4)[:150], [ATP_BINDING], "train", go_pred=""),
    go_row("leaked", protein(1), [TRANSLATION], go_pred=""),
]


@pytest.fixture
def data(tmp_path):
    return write_rows(tmp_path / "go.jsonl", ROWS)


def exported(out, split="train"):
    return {row["id"]: row for row in pl.read_parquet(out / f"{split}.parquet").to_dicts()}


def test_a_training_row_is_never_its_own_neighbour_but_a_test_row_finds_its_leak(data, out):
    protassay.export(data, to="trl", out=out, reward="f1", context="standard")
    rows = exported(out) | exported(out, "test")
    assert {name: row["closest_identity"] for name, row in rows.items() if row["closest_identity"]} == {
        "kinase": pytest.approx(0.8, abs=0.02),
        "its_cousin": pytest.approx(0.8, abs=0.02),
        "leaked": 1,
    }
    assert {name for name, row in rows.items() if row["nearest_reward"] == 1} == {"kinase", "its_cousin", "leaked"}
    assert {name for name, row in rows.items() if row["echo_reward"]} == {"twin"}


def test_the_shortcuts_are_the_mean_rewards_of_the_exported_rows(data, out):
    shortcuts = protassay.export(data, to="trl", out=out, reward="f1", context="standard").shortcuts
    rows = [*exported(out).values(), *exported(out, "test").values()]
    spellings = [f"shotgun_{name}" for name in ("spaces", "prose", "lines", "joined")]
    assert list(shortcuts) == ["exact", "specific", "constant", "echo", "shotgun", *spellings, "nearest"]
    assert shortcuts["echo"] == fmean(reward("f1", row["prompt"][0]["content"], row["reference"]) for row in rows) > 0
    assert shortcuts["nearest"] == fmean(row["nearest_reward"] for row in rows)
    # Two of the eight answers store a term's ancestor too.
    assert (shortcuts["exact"], shortcuts["specific"]) == (1, pytest.approx((6 + 2 * 2 / 3) / 8))
    assert shortcuts["shotgun"] == pytest.approx((6 * 2 / 6 + 2 * 4 / 7) / 8)


@pytest.mark.slow
def test_a_test_row_s_nearest_reward_is_that_of_eval(tmp_path, out):
    data = write_rows(tmp_path / "go.jsonl", [*family_rows(6, 3), *family_rows(8, 1, "test")])
    protassay.export(data, to="verl", out=out, reward="ontology_f1")
    scored = protassay.evaluate(data).table().filter(result="nearest")
    ours = pl.read_parquet(out / "test.parquet")["extra_info"].struct.unnest()
    assert ours["nearest_reward"].to_list() == scored["ontology_f1"].to_list()
    assert ours["closest_identity"].to_list() == scored["closest_identity"].to_list()


def test_max_baseline_keeps_the_hard_rows_and_leaves_no_stale_split(data, out):
    protassay.export(data, to="trl", out=out)
    done = protassay.export(data, to="trl", out=out, max_baseline=0.5, reward="f1", context="standard")
    assert [name.partition("#")[0] for name in exported(out)] == ["alone", "its_twin", "versions", "versions"]
    assert (done.splits, done.left_out, done.shortcuts["echo"]) == ({"train": 4}, {"test": 1, "train": 3}, 0)
    assert (
        sorted(path.name for path in out.iterdir())
        == sorted(done.files)
        == ["grader.json", "source.zip", "train.parquet"]
    )


def test_a_limit_that_leaves_no_row_writes_nothing(tmp_path, out):
    data = write_rows(tmp_path / "go.jsonl", ROWS[3:5])
    with pytest.raises(protassay.InputError, match=r"--max-baseline 0\.5 leaves no row: .* at least 1\.000"):
        protassay.export(data, to="trl", out=out, max_baseline=0.5)
    assert not any(out.iterdir())


@pytest.mark.parametrize("layout", ["trl", "verl", "lm-eval"])
def test_with_nothing_to_search_the_columns_are_empty_numbers(tmp_path, out, layout):
    done = protassay.export(write_rows(tmp_path / "go.jsonl", ROWS[-1:]), to=layout, out=out)
    assert "nearest" not in done.shortcuts
    if layout == "lm-eval":
        assert read_rows(out / "test.jsonl")[0]["nearest_reward"] is None
    else:
        table = pl.read_parquet(out / "test.parquet")
        column = (table.unnest("extra_info") if layout == "verl" else table)["nearest_reward"]
        assert (column.dtype, column.to_list()) == (pl.Float64, [None])


@pytest.mark.slow
def test_other_rows_can_be_searched_or_none(tmp_path, data, out):
    others = write_rows(tmp_path / "train.jsonl", [go_row("x", mutated(protein(2), 0.9), [CYTOSOL], "train")])
    protassay.export(data, to="trl", out=out, train=others)
    assert [name for name, row in exported(out).items() if row["closest_identity"]] == ["twin", "its_twin"]
    protassay.export(data, to="trl", out=out, train=others, max_identity=0.8)
    assert not any(row["closest_identity"] for row in exported(out).values())
    assert "nearest" not in protassay.export(data, to="trl", out=out, baselines=False).shortcuts


def test_a_warning_names_the_shortcut_and_an_option_that_does_close_it(tmp_path, out, caplog):
    rows = [go_row(f"p{at}", protein(at), [term], go_pred=term) for at, term in enumerate([KINASE, NUCLEUS] * 2)]
    data = write_rows(tmp_path / "go.jsonl", rows)
    with caplog.at_level(logging.WARNING):
        assert protassay.export(data, to="trl", out=out, context="standard").shortcuts["echo"] == 1
        [warning] = caplog.messages
        assert "echo" in warning
        assert warning.endswith("That comes from go_pred; --context id,sequence closes it.")
        assert protassay.export(data, to="trl", out=out, context="id,sequence").shortcuts["echo"] == 0
        assert caplog.messages == [warning]


def test_a_reward_that_pays_for_a_long_list_gets_a_better_one_named(tmp_path, out, caplog):
    rows = [{"sequence": protein(at), "label": f"1.1.1.{at + 1}", "split": "test"} for at in range(20)]
    protassay.export(write_rows(tmp_path / "ec.jsonl", rows), to="trl", out=out, reward="ec_recall4")
    assert any("shotgun" in each and each.endswith("--reward label_f1 closes that.") for each in caplog.messages)


def test_the_strict_reward_warns_unless_the_prompt_names_an_aspect(data, out, caplog):
    for aspect, warns in (("bp", False), (None, True)):
        protassay.export(data, to="trl", out=out, reward="strict_ontology_f1", aspect=aspect, baselines=False)
        assert ("asks for all three aspects, but 8 of 8" in caplog.text) == warns


@pytest.mark.slow
@pytest.mark.parametrize("table", ["text", "fragments", "choices", "residues"])
def test_in_every_task_a_right_answer_earns_1_and_a_guess_far_less(out, table):
    rows = pl.read_parquet(BUNDLED / "demo" / f"{table}.parquet")
    sample = pl.concat([rows.filter(split="test").head(40), rows.filter(split="train").head(40)])
    shortcuts = protassay.export(sample, to="lm-eval", out=out).shortcuts
    assert (shortcuts["exact"], shortcuts["specific"]) == (1, 1)
    assert shortcuts["echo"] < 0.1
    assert 0 < shortcuts["constant"] < 0.6
    assert shortcuts["shotgun"] < 0.4
    assert shortcuts["nearest"] > 0 if "train" in sample["split"] else "nearest" not in shortcuts


def test_on_bioreason_s_rows_the_echo_pays_until_the_context_is_the_sequence(shared, out):
    command = ["export", shared / "outside" / "bioreason" / "rl_100.parquet", "--to", "trl", "--out", out, "--json"]
    for name in ("f1", "ontology_f1"):
        done = run(*command, "--reward", name, "--context", "standard")
        echoes = [reward(name, row["prompt"][0]["content"], row["reference"]) for row in exported(out).values()]
        assert json.loads(done.stdout)["shortcuts"]["echo"] == pytest.approx(fmean(echoes))
        assert ("The shortcut echo" in done.stderr, "--context" in done.stderr) == (True, True)
    done = run(*command, "--reward", "f1")
    assert json.loads(done.stdout)["shortcuts"]["echo"] < 0.05
    assert ("shortcut echo" in done.stderr, "--reward ontology_f1" in done.stderr) == (False, True)
