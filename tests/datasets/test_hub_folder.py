"""`export --to hub`."""

import json
import os
import subprocess
import sys
from itertools import pairwise

import polars as pl
import pytest
import yaml

import protassay
from protassay.datasets.dataset import Dataset
from protassay.datasets.reading import DataOptions
from tests.datasets.test_data_build import files  # noqa: F401
from tests.support.commands import run
from tests.support.tables import KINASE, NUCLEUS, go_row, mutated, protein, write_rows

LOAD = """
import datasets, json, sys
print(json.dumps({split: rows.to_list() for split, rows in datasets.load_dataset(sys.argv[1]).items()}))
"""


def load_dataset(folder):
    pytest.importorskip("datasets", reason='needs the test extra: pip install ".[test]"')
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_DATASETS_CACHE": str(folder.parent / "hf-cache")}
    done = subprocess.run([sys.executable, "-c", LOAD, folder], env=offline, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def card_of(folder):
    _, header, text = (folder / "README.md").read_text().split("---\n", 2)
    return yaml.safe_load(header), text


@pytest.fixture
def table(tmp_path):
    rows = [go_row(f"t{number}", protein(number), [KINASE], "train") for number in range(3)]
    rows += [go_row("v", protein(5), [KINASE], "valid"), go_row("gone", protein(6), [KINASE], "dropped")]
    rows += [go_row("copy", mutated(protein(0), 0.8), [KINASE], note="x"), go_row("new", protein(9), [NUCLEUS])]
    return write_rows(tmp_path / "<b>go|*.jsonl", rows)


def test_the_card_states_what_eval_finds_in_the_folder(table, out):
    done = run("export", table, "--to", "hub", "--out", out, "--json")
    header, card = card_of(out)
    assert json.loads(done.stdout)["splits"] == {"train": 3, "validation": 1, "test": 2}
    assert [each["split"] for each in header["configs"][0]["data_files"]] == ["train", "validation", "test"]
    assert (header["license"], "licence is not known" in done.stderr) == ("unknown", True)
    assert r"| \<b\>go\|\*.jsonl |" in card
    assert "50.0% of the examples have a related training sequence" in card
    summary = protassay.evaluate(out)
    for name, result in summary.results.items():
        [line] = [line for line in card.splitlines() if line.startswith(f"| {name} |")]
        assert line.split(" | ")[2].startswith(f"{result.metrics[summary.metric].value:.3f} (")


def test_a_built_table_s_card_has_its_sources_method_and_settings(files, tmp_path, out):  # noqa: F811
    built = protassay.data_build(files[:2], since=files[2], task="go", out=tmp_path / "built.csv")
    protassay.export(tmp_path / "built.csv", to="hub", out=out)
    _, card = card_of(out)
    assert all(source.sha256 in card for source in built.sources)
    for line in ("| old.gaf | earlier data | 2020-01-01 |", "CC BY 4.0", "split by date", "| PK | 1 | 0 | 0 |"):
        assert line in card
    assert "| ontology_f1 by setting | Examples |" in card
    assert "by subtask" not in card
    # Markdown takes a line that follows a table for one more row.
    assert [text for row, text in pairwise(card.splitlines()) if row[:1] == "|" and text[:1] not in "|"] == []


@pytest.mark.parametrize(("method", "is_by_date"), [("purge", True), ("graph", False)])
def test_the_card_claims_a_split_by_date_only_while_it_holds(method, is_by_date, files, tmp_path, out):  # noqa: F811
    protassay.data_build(files[:2], since=files[2], task="go", out=tmp_path / "built.csv")
    protassay.split(tmp_path / "built.csv", out=tmp_path / "split.csv", method=method)
    protassay.export(tmp_path / "split.csv", to="hub", out=out, baselines=False)
    _, card = card_of(out)
    claims = ("It was split by date" in card, "Proteins that gain" in card, "no two proteins on different" not in card)
    assert claims == (is_by_date,) * 3


def test_the_card_s_command_names_the_ontology_that_the_table_needs(files, tmp_path, out, caplog):  # noqa: F811
    (obo := tmp_path / "go.obo").write_text(
        f"data-version: releases/2025-01-01\n\n[Term]\nid: GO:0003674\nnamespace: molecular_function\n\n"
        f"[Term]\nid: {KINASE}\nnamespace: molecular_function\nis_a: GO:0003674\n"
    )
    protassay.data_build(files[:2], task="go", out=(built := tmp_path / "built.csv"), ontology=obo)
    protassay.export(built, to="hub", out=out, ontology=obo)
    assert "eval FOLDER --task go --ontology go@2025-01-01 --model" in card_of(out)[1]
    assert "was built with" not in caplog.text
    protassay.export(built, to="hub", out=out)
    assert "was built with GO release 2025-01-01, but the card's baselines used 2021-12-15" in caplog.text


@pytest.mark.slow
def test_mapped_columns_get_their_usual_names_and_unsplit_rows_are_the_test(out):
    rows = pl.DataFrame({"AA": [protein(0)], "Sequence": ["no"], "Text": ["Binds ATP."], "Year": [2020]})
    protassay.export(rows, to="hub", out=out, columns={"sequence": "AA", "description": "text"})
    assert pl.read_parquet(out / "data" / "test.parquet").to_dicts() == [
        {"id": "0", "sequence": protein(0), "description": "Binds ATP.", "Year": 2020, "split": "test"}
    ]
    assert card_of(out)[1].count("Not measured.") == 2


@pytest.mark.parametrize(
    ("name", "cells", "asked"),
    [
        ("cofactor.jsonl", {"choices": ["FAD", "Zn"], "answer": "B"}, "Which cofactor"),
        ("VenusX_Res_Act_MF50.jsonl", {"label": [1] * 10 + [0] * (len(protein(0)) - 10)}, "active site"),
    ],
)
def test_rows_keep_their_ids_and_the_question_that_their_file_s_name_asks(name, cells, asked, tmp_path, out):
    rows = [{"sequence": protein(number), "split": ("train", "test")[number % 2]} | cells for number in range(4)]
    protassay.export(table := write_rows(tmp_path / name, rows), to="hub", out=out, baselines=False)
    protassay.split(table, out=(moved := tmp_path / "moved.parquet"), method="purge")
    given, *copies = (Dataset(DataOptions(path)).prompts for path in (table, out, moved))
    assert (list(given), asked in given["1"], copies) == (["1", "3"], True, [given, given])


def test_only_an_untouched_export_is_overwritten(table, out):
    protassay.export(table, to="hub", out=out)
    protassay.export(pl.DataFrame([go_row("q", protein(0), [KINASE])]), to="hub", out=out)
    assert [path.name for path in (out / "data").iterdir()] == ["test.parquet"]
    with pytest.raises(protassay.InputError, match="is also an input"):
        protassay.export(out, to="hub", out=out)
    (card := out / "README.md").write_text(card.read_text().replace("unknown", "mit"))
    with pytest.raises(protassay.InputError, match="was edited"):
        protassay.export(table, to="hub", out=out)
    card.unlink()
    with pytest.raises(protassay.InputError, match="belongs to no protassay export"):
        protassay.export(table, to="hub", out=out)


def test_a_trainer_s_option_is_refused(table, out):
    with pytest.raises(protassay.InputError, match="--reward is for trainers"):
        protassay.export(table, to="hub", out=out, reward="f1")


@pytest.mark.slow
def test_load_dataset_opens_splits_whose_columns_differ_in_their_gaps(table, out):
    protassay.export(table, to="hub", out=out)
    loaded = load_dataset(out)
    assert {split: [row["note"] for row in rows] for split, rows in loaded.items()} == {
        "train": [None] * 3,
        "validation": [None],
        "test": ["x", None],
    }


@pytest.mark.slow
def test_a_uniprot_export_goes_all_the_way_to_the_hub_s_loader_and_back(shared, tmp_path, out):
    export = shared / "outside" / "uniprot" / "m_tuberculosis.csv.gz"
    built = protassay.data_build(export, task="text", out=tmp_path / "text.parquet")
    sides = protassay.split(tmp_path / "text.parquet", out=tmp_path / "split.parquet", group="gene").splits
    protassay.export(tmp_path / "split.parquet", to="hub", out=out)
    loaded, (header, card) = load_dataset(out), card_of(out)
    assert {split: len(rows) for split, rows in loaded.items()} == {
        name: sides[name].rows for name in ("train", "test")
    }
    texts = " ".join(row["description"] for rows in loaded.values() for row in rows)
    assert [mark for mark in ("PubMed", "ECO:", "By similarity", "FUNCTION:", "Ref.") if mark in texts] == []
    assert (header["license"], built.sources[0].sha256 in card) == ("cc-by-4.0", True)
    summary = protassay.evaluate(out)
    assert (summary.task, summary.examples, summary.leakage.related) == ("text", sides["test"].rows, 0)
