"""Published tables of measurements, and telling them from classes."""

import shutil

import polars as pl
import pytest

import protassay
from protassay.core.errors import InputError
from tests.support.scans import WILD_TYPE, library, scan
from tests.support.tables import load, protein, write_fasta, write_rows

VALUES = [41.37, -4.5, 0.001, 47.0]


def table(tmp_path, sequence="sequence", **columns):
    rows = (dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True))
    return write_rows(tmp_path / "data.jsonl", [{sequence: protein(at, 30), **row} for at, row in enumerate(rows)])


def answers(dataset):
    assert dataset.task.name == "regression"
    return [example.answer for example in dataset.examples]


@pytest.mark.parametrize("sequence", ["sequence", "seq", "mutated_sequence"])
@pytest.mark.parametrize("value", ["target", "DMS_score", "label"])
def test_each_published_name_is_read(tmp_path, sequence, value):
    assert answers(load(table(tmp_path, sequence, **{value: VALUES}))) == VALUES


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["41,37", "\u22124,5", "NA", "1,25E-3", "47"], [41.37, -4.5, 0.00125, 47]),
        (["1,250.5", "12,000", "n/a", ""], [1250.5, 12000]),
        ([[0.5], [-1.25]], [0.5, -1.25]),
        ([*range(40, 70), 55], [*range(40, 70), 55]),
    ],
)
def test_numbers_are_read_as_people_save_them(tmp_path, cells, values):
    assert answers(load(table(tmp_path, target=cells))) == values


@pytest.mark.parametrize(
    ("cell", "cause"), [(">100", "no unit or bound"), ("5 nM", "no unit"), ("inf", "one number"), ("0.5; 0.7", "one")]
)
def test_a_cell_that_is_no_number_is_named(tmp_path, cell, cause):
    with pytest.raises(InputError, match=f"row 21: target is .*{cause}"):
        load(table(tmp_path, target=[*VALUES * 5, cell]))


@pytest.mark.parametrize("unit", [" \u00b0C", " kcal/mol", "%"])
def test_values_with_a_unit_are_not_taken_for_classes(tmp_path, unit):
    with pytest.raises(InputError, match=r"row 1: label is .* no unit"):
        load(table(tmp_path, label=[f"{value}{unit}" for value in VALUES]))


def test_words_among_measurements_stop_an_evaluation_but_no_audit(tmp_path):
    with pytest.raises(InputError, match='row 5: target is "inactive"'):
        load(table(tmp_path, target=[*VALUES, "inactive", "inactive", 0.25]))
    path = table(tmp_path, target=[*VALUES, ">100"])
    assert protassay.audit(path, train=shutil.copy(path, tmp_path / "copy.jsonl")).duplicates == 5


def test_flip_s_fasta_is_read(tmp_path):
    headers = (
        f"S{at} TARGET={value} SET={'train' if at else 'test'} VALIDATION={at == 1}" for at, value in enumerate(VALUES)
    )
    dataset = load(write_fasta(tmp_path / "flip.fasta", zip(headers, map(protein, range(4)), strict=True)))
    assert (answers(dataset), [row.answer for row in dataset.training]) == (VALUES[:1], VALUES[1:])


def test_a_comma_that_may_mark_thousands_is_not_guessed_at(tmp_path):
    with pytest.raises(InputError, match=r"row 1: .* may be 1250 or 1\.250"):
        load(table(tmp_path, DMS_score=["1,250", "7"]))


@pytest.mark.parametrize("column", ["label", "target"])
@pytest.mark.parametrize("classes", [[0, 1, 1, 0], [0.0, 2.0, 1.0], list(range(40)) * 2, [51, 128, 36, 1194]])
def test_numbered_classes_stay_classes_unless_the_task_is_named(tmp_path, column, classes):
    path = table(tmp_path, **{column: classes})
    assert load(path).task.name == "label"
    assert answers(load(path, task="regression")) == classes


def test_among_several_columns_the_measurements_are_taken_or_asked_for(tmp_path):
    path = table(tmp_path, label=[0, 1, 1, 0], target=VALUES)
    assert load(path).task.name == "label"
    assert answers(load(path, task="regression")) == VALUES
    assert answers(load(table(tmp_path, label=VALUES, target=["EGFR"] * 4))) == VALUES
    path = table(tmp_path, label=VALUES, target=VALUES[::-1])
    with pytest.raises(InputError, match="target, label may each be the measured value"):
        load(path)
    assert answers(load(path, columns={"target": "label"})) == VALUES


def test_flip_s_validation_rows_are_training_rows(tmp_path):
    marks = {"set": ["train", "train", "train", "test"], "validation": [None, True, None, None]}
    dataset = load(table(tmp_path, target=VALUES, **marks))
    assert ([row.answer for row in dataset.training], answers(dataset)) == (VALUES[:3], VALUES[3:])


def test_proteingym_s_single_table_has_an_assay_in_each_row(tmp_path):
    data = scan(1).with_columns(target_seq=pl.lit(WILD_TYPE), DMS_id=pl.Series(["A"] * 10 + ["B"] * 9), DMS_score_bin=1)
    data.write_parquet(tmp_path / "gym.parquet")
    dataset = load(tmp_path / "gym.parquet")
    assert dataset.examples[-1].id == f"B/{data['mutant'][-1]}"
    assert f"Substitutions from the wild type: {data['mutant'][-1]}\n" in dataset.prompts[dataset.examples[-1].id]


@pytest.mark.parametrize("column", ["sequence", "target_seq"])
def test_variants_may_be_given_only_by_name(tmp_path, column):
    data = scan(2).select("mutant", "DMS_score", pl.lit(WILD_TYPE).alias(column))
    data.write_csv(tmp_path / "named.csv")
    read = [example.protein.sequence for example in load(tmp_path / "named.csv").examples]
    assert read == scan(2)["mutated_sequence"].to_list()
    data.with_columns(pl.col("mutant").str.replace("2", "9")).write_csv(tmp_path / "shifted.csv")
    with pytest.raises(InputError, match=r"row 21: .* names no substitutions of it"):
        load(tmp_path / "shifted.csv")


def test_a_wild_type_that_is_only_guessed_is_not_put_in_a_prompt(tmp_path):
    library().write_csv(tmp_path / "library.csv")
    assert "Substitutions" not in load(tmp_path / "library.csv").prompts["0"]
    library().with_columns(wild_type=pl.lit(WILD_TYPE)).write_csv(tmp_path / "stated.csv")
    assert "Substitutions from the wild type: none" in load(tmp_path / "stated.csv").prompts["0"]


@pytest.mark.parametrize(
    ("large", "mark"), [("1.234,5", ","), ("1 234,5", ","), ("1\u202f234.5", "."), ("1'234.5", ".")]
)
def test_thousands_that_are_set_apart_are_read(tmp_path, large, mark):
    dataset = load(
        table(tmp_path, target=[large, *(each.replace(".", mark) for each in ("1.25", "-0.5", "41.37", "7.5"))])
    )
    assert [example.answer for example in dataset.examples] == [1234.5, 1.25, -0.5, 41.37, 7.5]
