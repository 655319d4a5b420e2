"""`verify`, and what a run stores for it."""

import hashlib
import json
import shlex
import shutil
import zipfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest

import protassay
from protassay.api.provenance import DECLARED, names_files
from tests.support.chat_server import completion
from tests.support.commands import run
from tests.support.families import family_rows, family_terms
from tests.support.tables import (
    KINASE,
    NUCLEUS,
    mcq_rows,
    protein,
    read_rows,
    text_row,
    write_fasta,
    write_rows,
)

FIXTURES = Path(__file__).parents[1] / "fixtures"
ROWS = family_rows(12, 2) + family_rows(12, 1, "test")
REPLIES = {f"test{family}_0": "Final answer: " + " ".join(family_terms(family)[:2]) for family in range(12)}


class Kinases:
    name = "mine"

    def predict(self, questions):
        return [{KINASE: 0.9, NUCLEUS: 0.2}] * len(questions)


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("made")
    replies = write_rows(folder / "replies.jsonl", [{"id": key, "reply": text} for key, text in REPLIES.items()])
    protassay.score(write_rows(folder / "go.jsonl", ROWS), replies, out=folder / "run", max_identity=0.95)
    return folder


@pytest.fixture
def moved(made, tmp_path):
    return Path(shutil.copytree(made / "run", tmp_path / "elsewhere"))


def edit_json(path, change):
    change(document := json.loads(path.read_text()))
    path.write_text(json.dumps(document))


def edit_table(folder, result, column, value):
    table, is_meant = pl.read_parquet(folder / "examples.parquet"), pl.col("id") == "test3_0"
    is_meant &= pl.col("result") == result if result else True
    changed = pl.when(is_meant).then(pl.lit(value)).otherwise(column).alias(column)
    table.with_columns(changed).write_parquet(folder / "examples.parquet")


def edit_reply(folder, text, key="test3_0"):
    rows = read_rows(folder / "replies.jsonl")
    write_rows(folder / "replies.jsonl", [row | {"reply": text} if row["id"] == key else row for row in rows])


def differences(folder, **options):
    return "\n".join(protassay.verify(folder, **options).differences)


@pytest.mark.slow
def test_a_moved_run_agrees_alone_and_with_its_data_and_nothing_is_written(made, moved):
    before = {path.name: path.read_bytes() for path in moved.iterdir()}
    alone, with_data = run("verify", moved), run("verify", moved, "--data", made / "go.jsonl", "--json")
    assert (alone.exit_code, with_data.exit_code) == (0, 0), alone.stdout + with_data.stdout
    assert "agrees: every result's replies, graded again" in alone.stdout
    assert json.loads(with_data.stdout)["unchecked"] == []
    assert before == {path.name: path.read_bytes() for path in moved.iterdir()}


def test_the_folder_holds_no_training_sequence(moved):
    rows = zipfile.ZipFile(moved / "grading.zip").read("rows.json").decode()
    assert [row["sequence"] in rows for row in (ROWS[0], ROWS[-1])] == [False, True]


@pytest.mark.parametrize(
    "path",
    [
        "results.replies.metrics.ontology_f1.value",
        "results.prior.metrics.fmax.high",
        "results.replies.versus.value",
        "results.nearest.groups.relation.related.metrics.f1.value",
        "leakage.related",
    ],
)
def test_a_changed_figure_is_named(moved, path):
    def change(document):
        *above, last = path.split(".")
        for key in above:
            document = document[key]
        document[last] -= 0.0001

    edit_json(moved / "summary.json", change)
    done = run("verify", moved)
    assert (done.exit_code, done.stdout.count("DIFFERS")) == (1, 1)
    assert f"DIFFERS: summary.json: {path} is" in done.stdout


@pytest.mark.parametrize(
    ("result", "column", "value", "named"),
    [
        ("replies", "ontology_f1", 0.123, "ontology_f1 of replies is not that of counts.npz for 1 example (test3_0)"),
        ("replies", "reply", KINASE, "the reply of replies is not the one in examples.parquet"),
        ("nearest", "reply", "GO:0004252", "nearest: grading its replies again gives another ontology_f1"),
        ("consensus", "scored_reply", "GO:0004252 0.5", "consensus: grading its replies again gives another fmax"),
        (None, "reference", KINASE, "the reference is not the right answer"),
        (None, "related", False, "leakage.related is"),
    ],
)
@pytest.mark.slow
def test_a_changed_cell_is_named(moved, result, column, value, named):
    edit_table(moved, result, column, value)
    assert named in differences(moved)


@pytest.mark.parametrize(
    ("text", "named"),
    [
        (KINASE, "replies: grading its replies again gives another ontology_f1 for 1 example (test3_0)"),
        ("I looked it up. " + REPLIES["test3_0"], "replies: a reply has changed since the run"),
    ],
)
def test_a_reply_that_is_changed_everywhere_is_found(moved, text, named):
    edit_reply(moved, text)
    edit_table(moved, "replies", "reply", text)
    assert named in differences(moved)


@pytest.mark.parametrize("name", ["grading.zip", "counts.npz", "examples.parquet", "replies.jsonl"])
def test_a_missing_file_fails_the_check(moved, name):
    (moved / name).unlink()
    assert run("verify", moved).exit_code == 1


def test_what_is_no_run_is_an_error(made, moved):
    assert run("verify", made / "go.jsonl").exit_code == 2
    assert "typo.jsonl: no such file" in run("verify", moved, "--data", "typo.jsonl").stderr


@pytest.mark.parametrize("change", [{"go_ids": [KINASE]}, {"sequence": protein(99)}, {"split": "validation"}])
@pytest.mark.slow
def test_one_changed_training_row_is_found(moved, tmp_path, change):
    found = differences(moved, data=write_rows(tmp_path / "go.jsonl", [ROWS[0] | change, *ROWS[1:]]))
    assert "its SHA-256 is not that of the run's data" in found
    assert "the training rows are not the run's" in found


def test_the_command_in_the_manifest_makes_the_same_run(made, tmp_path, monkeypatch):
    manifest = json.loads((made / "run" / "manifest.json").read_text())
    files = [made / "go.jsonl", made / "replies.jsonl"]
    assert [each["sha256"] for each in manifest["inputs"]] == [
        hashlib.sha256(f.read_bytes()).hexdigest() for f in files
    ]
    assert manifest["training_rows"] == 24
    monkeypatch.chdir(tmp_path)
    assert run(*shlex.split(manifest["command_line"])[1:], "--threads", 1).exit_code == 0
    for name in ("manifest.json", "summary.json", "grading.zip"):
        assert Path("RUN", name).read_bytes() == (made / "run" / name).read_bytes()


def test_every_option_that_takes_a_file_is_digested():
    by_help = {name for name, (_, each) in DECLARED.items() if each.metavar in ("FILE", "DIR", "DATA", "FASTA", "OBO")}
    assert {*by_help, "embedding", "probes", "tokenizer"} <= set(filter(names_files, DECLARED))
    assert not any(map(names_files, ("system", "split", "names")))


@pytest.mark.slow
def test_other_inputs_are_found_beside_the_moved_data_and_checked(tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    write_rows(
        first / "test.jsonl",
        [{"id": each["id"], "protein": each["sequence"], "go_ids": each["go_ids"]} for each in ROWS[24:]],
    )
    write_rows(
        first / "more" / "train.jsonl", [{"protein": each["sequence"], "go_ids": each["go_ids"]} for each in ROWS[:24]]
    )
    (first / "ia.tsv").write_text(f"{KINASE}\t9\n{NUCLEUS}\t1\n")
    write_fasta(first / "corpus.fasta", {"c": ROWS[-1]["sequence"]})
    files = {"train": first / "more" / "train.jsonl", "ia": first / "ia.tsv", "corpus": first / "corpus.fasta"}
    protassay.evaluate(
        first / "test.jsonl", out=first / "run", predictors=[Kinases()], columns={"sequence": "protein"}, **files
    )
    first.rename(second)
    checked = protassay.verify(second / "run", data=second / "test.jsonl")
    assert (checked.differences, checked.unchecked) == ([], [])

    (second / "ia.tsv").write_text(f"{KINASE}\t1\n")
    train = (second / "more" / "train.jsonl").rename(tmp_path / "renamed.jsonl")
    assert protassay.verify(second / "run").ok
    checked = protassay.verify(second / "run", data=second / "test.jsonl")
    assert checked.differences == [f"{second / 'ia.tsv'}: its SHA-256 is not that of the run's --ia, {files['ia']}"]
    assert "the baselines: some of their inputs are missing" in checked.unchecked
    assert protassay.verify(second / "run", data=second / "test.jsonl", inputs=[train]).unchecked == []


@pytest.mark.slow
def test_a_predictors_output_is_stored_and_binds_no_later_run(out):
    table = pl.DataFrame(ROWS)
    protassay.evaluate(table, out=out, predictors=[Kinases()], baselines=False)
    assert read_rows(out / "replies.jsonl")[0] == {
        "model": "mine",
        "id": "test0_0",
        "reply": f"{KINASE} 0.9\n{NUCLEUS} 0.2",
    }
    assert protassay.verify(out, data=table).ok
    assert "the training rows are not the run's (23, not 24)" in differences(out, data=table[1:])
    protassay.evaluate(table, out=out, predictors=[Kinases()], baselines=False, limit=2, context="id")
    assert len(read_rows(out / "replies.jsonl")) == 2
    edit_reply(out, NUCLEUS, "test0_0")
    assert not protassay.verify(out).ok


def test_rotations_and_samples_are_graded_again_and_no_secret_is_stored(server, out, tmp_path):
    data = write_rows(tmp_path / "q.jsonl", mcq_rows(3))
    url = server.url.replace("://", "://ann:hunter2@") + "?key=hunter3"
    options = {"rotate": True, "samples": 2, "request": {"api_key": "hunter4"}, "baselines": False}
    protassay.evaluate(data, out=out, models="openai:m", base_url=url, **options)
    assert "hunter" not in (manifest := (out / "manifest.json").read_text())
    assert "--model openai:m" in manifest
    assert protassay.verify(out, data=data).ok
    edit_reply(out, "changed", "q1@rotation2@sample2")
    assert not protassay.verify(out).ok


@pytest.mark.slow
def test_text_is_graded_again_with_the_entities_of_all_rows(out):
    rows = [
        text_row("a", protein(1), "It has a Zork domain.", "Zork"),
        text_row("b", protein(2), "Blip.", "Blip", "train"),
    ]
    summary = protassay.score(pl.DataFrame(rows), {"a": "Zork and Blip."}, out=out, baselines=False)
    assert summary.results["replies"].metrics["entity_precision"].value == 0.5
    assert protassay.verify(out).ok


@pytest.mark.parametrize(
    ("folder", "data"),
    [
        ("run-format-1/go", "run-format-1/go.jsonl"),
        ("run-format-1/mcq", "run-format-1/mcq.jsonl"),
        ("run-format-1/text", "run-format-1/text.jsonl"),
        ("checked-runs/0.2.0", "checked-runs/go.jsonl"),
        ("checked-runs/grading-format-1", None),
    ],
)
@pytest.mark.slow
def test_stored_runs_are_checked_as_far_as_they_allow(tmp_path, folder, data):
    copy = Path(shutil.copytree(FIXTURES / folder, tmp_path / "copy"))
    assert differences(copy) == ""
    assert differences(copy, data=data and FIXTURES / data) == ""
    edit_reply(copy, "another", read_rows(copy / "replies.jsonl")[0]["id"])
    assert "replies.jsonl" in differences(copy)


@pytest.mark.slow
def test_a_run_of_the_last_release_shows_a_changed_reply_and_other_training_rows(tmp_path):
    copy = Path(shutil.copytree(FIXTURES / "checked-runs" / "0.2.0", tmp_path / "copy"))
    rows = read_rows(FIXTURES / "checked-runs" / "go.jsonl")
    closest = pl.read_parquet(copy / "examples.parquet")["closest_id"][0]
    changed = write_rows(
        tmp_path / "go.jsonl", [row | {"go_ids": ["GO:0004252"]} if row["id"] == closest else row for row in rows]
    )
    assert "other closest training rows" in differences(copy, data=changed)
    edit_reply(copy, KINASE)
    edit_table(copy, "replies", "reply", KINASE)
    assert "grading its replies again gives another f1 for 1 example (test3_0)" in differences(copy)


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_each_demo_run_agrees_after_it_has_moved(tmp_path):
    summaries = protassay.demo(out=tmp_path / "demo")
    moved = (tmp_path / "demo").rename(tmp_path / "moved")
    assert protassay.verify(moved).ok
    for task, summary in summaries.items():
        checked = protassay.verify(moved / task, data=moved / "data" / Path(summary.data).name)
        assert (checked.differences, checked.unchecked) == ([], [])


@pytest.mark.slow
def test_probes_over_folds_are_graded_again_and_their_vectors_digested(tmp_path, out):
    rows = [row | {"fold": number % 2, "split": None} for number, row in enumerate(ROWS[:12])]
    data, vectors = write_rows(tmp_path / "go.jsonl", rows), tmp_path / "mine.npy"
    np.save(vectors, np.random.default_rng(0).normal(size=(12, 4)))
    protassay.evaluate(data, out=out, split="folds", probes=vectors, baselines=False)
    assert {row["model"] for row in read_rows(out / "replies.jsonl")} == {"mine", "mine+knn"}
    assert differences(out, data=data) == ""
    np.save(vectors, np.zeros((12, 4)))
    assert "mine.npy: its SHA-256 is not that of the run's --probe" in differences(out, data=data)


def test_a_pair_is_related_to_the_corpus_by_either_partner_and_is_graded_again(tmp_path, out):
    sequences = write_fasta(tmp_path / "p.fasta", {f"p{number}": protein(number) for number in range(6)})
    data = write_rows(tmp_path / "t.jsonl", [{"a": f"p{at}", "b": f"p{at + 3}", "label": at % 2} for at in range(3)])
    corpus = write_fasta(tmp_path / "c.fasta", {"first": protein(0), "second": protein(4)})
    yes = SimpleNamespace(name="yes", predict=lambda questions: ["yes"] * len(questions))
    summary = protassay.evaluate(data, out=out, predictors=[yes], sequences=sequences, corpus=corpus)
    assert summary.table().filter(result="yes")["corpus"].to_list() == ["related", "related", "unrelated"]
    assert differences(out, data=data) == ""


@pytest.mark.slow
def test_a_judges_grades_are_checked_against_each_other_and_it_is_not_asked(server, out):
    server.respond = lambda *_: completion('{"reason": "Close.", "score": 7}')
    table = pl.DataFrame([text_row("a", protein(1), "Binds ATP.", "")])
    protassay.score(table, {"a": "Binds GTP."}, out=out, judge="openai:j", judge_base_url=server.url)
    asked = len(server.bodies)
    assert differences(out, data=table) == ""
    assert len(server.bodies) == asked
    edit_json(out / "summary.json", lambda summary: summary["results"]["replies"]["metrics"]["judge"].update(value=1))
    assert "results.replies.metrics.judge.value" in differences(out)
