"""Class names are the user's, and what is no class is not offered as one."""

import json
import random
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import protassay
from protassay import InputError
from protassay.rewards import reward
from protassay.tasks.label.cells import split_items
from tests.support.tables import load, protein, write_rows

CASES = Path(__file__).parents[1] / "cases" / "class_names"
HARD = (
    *(">50%", "<50%", "50%", "Protein", "Gram+", "Gram-", "Gram", "NA", "N/A", "null", "None", "Co", "CO", "co", "X"),
    *("3.40.50.300", "3.40.50", "1. first", "- dash", "+", "-", "++", "a", "I", "score", "label", "confidence 0.9"),
    *("Type 1", "Type", "Cell.membrane", "Cell membrane", "(other)", "not a kinase", "λ/β", "İ", "answer", "0", "10"),
)
NAMES = st.sampled_from(HARD) | st.text("abAB01 .+-%<>()/_:=#*'λé", min_size=1, max_size=6).filter(
    lambda name: split_items([name]) == [name] and any(map(str.isalpha, name))
)
FORMS = (
    str,
    "[ANSWER]{}[/ANSWER]".format,
    "<think>Hm.</think>I have looked.\n<answer>{}</answer>".format,
    "It took a while.\nFinal answer: {}".format,
    "\\boxed{{{}}}".format,
    "[ANSWER]{} (0.9)[/ANSWER]".format,
    lambda name: json.dumps([name]),
    lambda name: json.dumps({name: 0.9}),
    lambda name: json.dumps({"label": name, "confidence": 0.8}),
    lambda name: {name: 0.9},
)


def table_of(labels, length=30):
    return pl.DataFrame({"sequence": [protein(at, length + at % 7) for at in range(len(labels))], "label": labels})


@settings(max_examples=40)
@given(st.lists(NAMES, min_size=2, max_size=8, unique=True))
@pytest.mark.slow
def test_any_distinct_names_answered_exactly_score_1(names):
    names = [*names, "Ligand"]
    truth = [name for name in names for _ in FORMS]
    replies = dict(enumerate(form(name) for name in names for form in FORMS))
    summary = protassay.score(table_of(truth), replies, baselines=False)
    table = summary.table()
    assert table["prediction"].to_list() == truth
    assert (summary.details["classes"], table["label_f1"].min()) == (len(names), 1)


@settings(max_examples=15)
@given(st.lists(NAMES | st.sampled_from(["ID", "model", "sample", "reply"]), min_size=2, max_size=6, unique=True))
def test_any_distinct_names_score_1_in_each_kind_of_table(tmp_path_factory, names):
    names, folder = [*names, "Ligand"], tmp_path_factory.mktemp("tables")
    data = table_of(names).with_columns(id=pl.Series([f"p{at}" for at in range(len(names))]))
    matrix = pl.DataFrame({name: [0.9 if name == true else 0.01 for true in names] for name in names})
    data.select("id").hstack(matrix).write_csv(folder / "matrix.csv")
    data.select("id", "label", score=0.9).write_csv(folder / "pairs.tsv", separator="\t")
    data.select("id", "label").write_csv(folder / "bare.csv", include_header=False)
    summary = protassay.score(data, folder, baselines=False)
    assert summary.table()["prediction"].to_list() == names * 3


@pytest.mark.parametrize("name", ["ge", "m_names", "signs_m", "flu", "cath", "case"])
def test_the_reported_names_are_classes(name):
    summary = protassay.score(CASES / f"{name}.csv", CASES / f"{name}_replies.csv", baselines=False)
    truth = pl.read_csv(CASES / f"{name}.csv", infer_schema=False)["label"].to_list()
    assert (summary.table()["prediction"].to_list(), summary.details["classes"]) == (truth, len(truth))
    assert summary.table()["label_f1"].min() == 1


@pytest.mark.parametrize(("name", "cause"), [("03-states.csv", "each residue"), ("03b-values.csv", "measurements")])
def test_flip_s_tables_are_refused(name, cause):
    with pytest.raises(InputError, match=f"{name}.*row 2.*{cause}"):
        protassay.evaluate(CASES / name, task="label")


@pytest.mark.parametrize(("reply", "f1"), [("CO", 1), ("Co", 0), ("co", 0), ("It binds CO, I think.", 1)])
def test_names_that_differ_in_case_are_not_mistaken_for_each_other(reply, f1):
    assert protassay.grade("label", [reply, "Co"], ["CO", "Co"])["label_f1"] == (1 + f1) / 2


@pytest.mark.parametrize("name", [">50%", "Gram-", "NA", "3.40.50.12780"])
def test_a_hard_name_is_found_in_prose(name):
    others = ["<50%", "Gram+", "HA", "3.40.50.300"]
    reply = f"I would put it in {name}, with a confidence of 80%."
    assert protassay.grade("label", [reply, *others], [name, *others])["label_f1"] == 1
    assert reward("label_f1", reply, name) == 1


def test_a_class_named_protein_is_not_found_in_the_reply_s_subject():
    replies = ["This protein binds DNA.", "The protein binds another protein."]
    assert protassay.grade("label", replies, ["DNA", "Protein"])["label_f1"] == 1


def test_two_files_may_spell_one_class_differently(tmp_path):
    for split, label in (("train", "Cell.membrane"), ("test", "cell membrane")):
        write_rows(tmp_path / f"{split}.jsonl", table_of([label, "Nucleus"]).to_dicts())
    assert len(load(tmp_path).task.classes.all) == 2


@pytest.mark.parametrize("labels", [["1.1.1.1", "NA"], ["3", "N/A"], ["IPR000001", "null"], ["Nucleus", "#N/A"]])
def test_a_mark_of_a_missing_label_is_no_class(tmp_path, labels):
    assert load(write_rows(tmp_path / "t.jsonl", table_of(labels).to_dicts())).task.classes.all == labels[:1]


@pytest.mark.parametrize("labels", [["1.10.10.10", "3.40.50.300", "1.10.8.1220"], ["3.40.50", "1.20.5", "2.60.40"]])
def test_cath_s_numbers_are_no_ec_numbers(tmp_path, labels):
    data = write_rows(tmp_path / "t.jsonl", table_of(labels).to_dicts())
    dataset = load(data)
    assert (dataset.task.classes.all, "EC" in dataset.prompts["0"]) == (sorted(labels), False)
    with pytest.raises(InputError, match="no protein has"):
        protassay.kb_build(data, out=tmp_path / "kb")


CHANCE = random.Random(0)
LENGTHS = [30 + at for at in range(6)]


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        ([41.37, 44.483, 47.0, 50.709, 53.822, 56.935], "measurements"),
        (["41,37", "44,483", "47,596", "50,709", "53,822", "56,935"], "measurements"),
        (["7.0", "7.5", "6.5", "7.0", "7.5", "7.0"], "measurements"),
        (["1e-3", ">100", "-2.5", "NA", "3", "4"], "measurements"),
        (list(range(100, 2000, 13)), "measurements"),
        (["".join(CHANCE.choices("HEC", k=length)) for length in LENGTHS], "each residue"),
        ([" ".join(CHANCE.choices("ioM", k=length)) for length in LENGTHS], "each residue"),
        ([CHANCE.choices(range(2, 8), k=length) for length in LENGTHS], "each residue"),
    ],
)
def test_measurements_and_labels_of_residues_are_not_offered_as_classes(labels, cause):
    for task in ["label"] if cause == "measurements" else ["label", None]:
        with pytest.raises(InputError, match=cause):
            protassay.evaluate(table_of(labels), task=task)


def test_measurements_can_still_be_audited():
    table = table_of([41.37, 44.483, 47.1], length=80)
    assert protassay.audit(table, train=table.clone()).duplicates == 3


@pytest.mark.parametrize(
    "labels", [[51, 128, 36, 1194], [1.0, 2.0, 1.0], ["3,7", "3,1", "7,1"], [-1, 1, 1], ["3.40", "1.10", "3.40"] * 2]
)
def test_numbered_classes_are_classes(tmp_path, labels):
    assert load(write_rows(tmp_path / "t.jsonl", table_of(labels).to_dicts())).task.name == "label"


def test_tape_s_folds_are_classes(shared):
    table = pl.read_csv(shared / "outside/labels/tape_remote_homology.tsv.gz", separator="\t")
    test = table.filter(split="test").rename({"seq": "sequence"})
    summary = protassay.score(test, dict(enumerate(map(str, test["label"]))), baselines=False)
    assert (summary.task, summary.table()["label_f1"].min()) == ("label", 1)
