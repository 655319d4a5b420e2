"""Replies are matched with examples by what they are, never by the order of rows."""

import random

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import protassay
from protassay import InputError
from tests.support.tables import KINASE, NUCLEUS, protein

CLASSES = ["Nucleus", "Cytoplasm", "Golgi", "Vacuole"]


def table(columns, *rows):
    return pl.DataFrame(list(rows), columns.split(), orient="row")


def scored(data, replies, **options):
    summary = protassay.score(data, replies, baselines=False, **options)
    return {name: metric.value for name, metric in summary.models.popitem()[1].metrics.items()}


@pytest.fixture
def repeated():
    """One id for two proteins."""
    return table("id sequence label", ("P1", protein(1), "Nucleus"), ("P1", protein(2), "Golgi"))


@pytest.fixture
def two_settings():
    """One protein, asked about alike, with two answers."""
    return table("id sequence setting go_ids", ("P1", protein(1), "LK", KINASE), ("P1", protein(1), "PK", NUCLEUS))


@pytest.mark.parametrize("ids", [["P1", "P1"], ["P1", "P1#2"], ["sp|P1|A_B", "P1#2"]])
def test_an_id_that_two_questions_have_stops_the_run(repeated, ids):
    with pytest.raises(InputError, match=r"row 1: the id .*P1.* stands for 2 examples.*sequence, setting or subtask"):
        scored(repeated, pl.DataFrame({"id": ids, "reply": ["Nucleus", "Golgi"]}))


@pytest.mark.parametrize("order", [1, -1])
def test_other_columns_tell_such_rows_apart(repeated, two_settings, order):
    replies = repeated.rename({"label": "reply"})[::order]
    assert scored(repeated, replies)["label_f1"] == 1
    assert scored(repeated, replies.drop("id"))["label_f1"] == 1
    assert scored(repeated, replies.select("id", "reply", prompt="Which? " + pl.col("sequence")))["label_f1"] == 1
    assert scored(two_settings, two_settings.select("id", "setting", reply="go_ids")[::order])["f1"] == 1
    by_subtask = repeated.with_columns(subtask=pl.Series(["a", "b"]))
    assert scored(by_subtask, by_subtask.select("id", "subtask", reply="label")[::order])["label_f1"] == 1


def test_a_prediction_never_chooses_its_own_example(repeated):
    with pytest.raises(InputError, match="stands for 2 examples"):
        scored(repeated, repeated.select("id", "label", score=0.9))


def test_one_reply_serves_the_rows_that_ask_the_very_same(two_settings):
    assert scored(two_settings, {"P1": KINASE})["f1"] == 0.5
    stated = two_settings.with_columns(id=pl.Series(["P1#LK", "P1#PK"]))
    assert scored(stated, {"P1": KINASE})["f1"] == 0.5
    assert scored(stated, {"P1": KINASE, "P1#PK": NUCLEUS})["f1"] == 1


@pytest.mark.parametrize("second", ["P1", "P1#2"])
def test_two_replies_for_such_rows_are_not_dealt_out_in_order(two_settings, second):
    with pytest.raises(InputError, match=r"rows 1, 2: the id P1 has several replies.*such as setting"):
        scored(two_settings, table("id reply", ("P1", KINASE), (second, NUCLEUS)))


def test_a_row_s_number_gives_way_to_its_sequence(repeated):
    replies = repeated.select("sequence", reply="label").reverse().with_row_index("id")
    assert scored(repeated.drop("id"), replies)["label_f1"] == 1


def test_replies_for_other_proteins_of_the_same_ids_are_refused(repeated):
    data = repeated.with_columns(id=pl.Series(["a", "b"]))
    with pytest.raises(InputError, match=r"the id is a, but .* that of b"):
        scored(data, data.select("id", pl.col("sequence").reverse(), reply="label"))


@pytest.mark.parametrize("column", ["reply", "prediction", "label", "predicted_label"])
@pytest.mark.parametrize(
    ("answer", "labels", "metric"),
    [
        ("label", CLASSES[:2], "label_f1"),
        ("ec", ["1.1.1.1", "2.7.7.4"], "label_f1"),
        ("go_ids", [KINASE, NUCLEUS], "f1"),
    ],
)
def test_rows_with_a_label_each_are_one_prediction(column, answer, labels, metric):
    data = table(f"id sequence {answer}", ("P1", protein(1), "; ".join(labels)), ("P2", protein(2), labels[0]))
    replies = table(f"id {column}", ("P1", labels[1]), ("P2", labels[0]), ("P1", labels[0]))
    assert scored(data, replies)[metric] == 1


def test_a_rank_says_which_label_is_first():
    data = table("id sequence label", ("P1", protein(1), "Nucleus"), ("P2", protein(2), "Golgi"))
    replies = table("id label rank", ("P1", "Golgi", 2), ("P1", "Nucleus", 1), ("P2", "Golgi", 1))
    assert (scored(data, replies)["accuracy"], scored(data, replies.drop("rank"))["accuracy"]) == (1, 0.5)


@pytest.mark.parametrize(
    ("columns", "rows", "remedy"),
    [
        ("id reply", [("P1", "It is in the Nucleus, I think."), ("P1", "Golgi")], "a column named sample"),
        ("id Nucleus Golgi", [("P1", 0.9, 0.1), ("P1", 0.1, 0.9)], "a column named sample"),
        ("id reply epoch", [("P1", "Nucleus", 1), ("P1", "Golgi", 2)], "--column sample=epoch"),
        ("id label score tool", [("P1", "Nucleus", 0.9, "a"), ("P1", "Golgi", 0.9, "b")], "--column model=tool"),
    ],
)
def test_several_whole_replies_need_a_sample_column(columns, rows, remedy):
    data = table("id sequence label", ("P1", protein(1), "Nucleus"), ("P2", protein(2), "Golgi"))
    with pytest.raises(InputError, match=f"rows 1, 2: the id P1 has several replies.*{remedy}"):
        scored(data, table(columns, *rows))


def test_a_failed_call_that_was_tried_again_is_one_reply():
    data = table("id sequence label", ("P1", protein(1), "Nucleus"))
    for rows in ([None, "Nucleus"], ["Nucleus", None]):
        assert scored(data, pl.DataFrame({"id": ["P1", "P1"], "reply": rows}))["label_f1"] == 1


def test_a_reply_that_the_server_aborted_is_no_answer():
    data = table("id sequence label", ("P1", protein(1), "Nucleus"), ("P2", protein(2), "Golgi"))
    rows = [("P1", "Nucleus", "abort"), ("P2", "Nucleus, or", "error"), ("P2", "Golgi", "stop")]
    result = protassay.score(data, table("id reply finish_reason", *rows), baselines=False).models.popitem()[1]
    assert (result.failed, result.metrics["label_f1"].value) == (1, 0.5)


@pytest.mark.parametrize(
    "columns",
    [{"sample": "nothing"}, {"score": "grade"}, {"label": "nothing"}, {"epoch": "grade"}, {"model": "sequence"}],
)
def test_a_column_option_that_is_not_used_is_an_error(columns):
    data = table("id sequence label", ("P1", protein(1), "Nucleus"))
    with pytest.raises(InputError, match="--column {}={}".format(*next(iter(columns.items())))):
        scored(data, table("id reply grade", ("P1", "In the Nucleus.", 1)), columns=columns)


@pytest.mark.parametrize("columns", [{}, {"label": "truth"}])
def test_a_copy_of_the_truth_is_not_taken_for_the_prediction(columns):
    name = columns.get("label", "label")
    data = table(f"id sequence {name}", ("P1", protein(1), "Nucleus"), ("P2", protein(2), "Golgi"))
    replies = data.select("id", name, prediction=pl.lit("Golgi"), confidence=0.9)
    assert scored(data, replies, columns=columns)["label_f1"] == 0.5


@pytest.mark.slow
@settings(max_examples=12)
@given(st.sampled_from(["labels", "scored", "samples", "scored samples"]), st.integers(0, 1000))
def test_shuffling_the_rows_changes_no_score(form, seed):
    chance = random.Random(seed)
    examples = [(f"P{at // 2}", protein(at), "; ".join(chance.sample(CLASSES, 1 + at % 2))) for at in range(12)]
    rows = [
        (key, sequence, sample, label, chance.choice([0.2, 0.6, 0.9]))
        for key, sequence, _ in examples
        for sample in range(chance.randint(2, 3) if "samples" in form else 1)
        for label in chance.sample(CLASSES, chance.randint(1, 3))
    ]
    unused = ["sample"] * ("samples" not in form) + ["score"] * ("scored" not in form)

    def shuffled():
        chance.shuffle(examples)
        chance.shuffle(rows)
        replies = table("id sequence sample label score", *rows).drop(unused)
        return scored(table("id sequence label", *examples), replies)

    first = shuffled()
    assert (first, "best_of_3" in first) == (pytest.approx(shuffled()), "samples" in form)
