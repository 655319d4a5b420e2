"""No command replaces a file that it did not write, or that it reads."""

import json
import os
import shutil
from pathlib import Path

import polars as pl
import pytest

import protassay
from protassay import InputError
from protassay.formats.files import BUNDLED
from tests.support.commands import run
from tests.support.families import family_rows
from tests.support.mirror import mirror
from tests.support.ontologies import P, Q, write_obo
from tests.support.tables import go_row, protein, write_rows

FIXTURES = Path(__file__).parents[1] / "fixtures"
SAMPLES = BUNDLED / "demo"
GO = "go.jsonl --ontology go.obo"
FORMATS = " ".join(f"--format {name}" for name in ("table", "cafa", "proteins", "gaf", "gene2go", "html"))
INTERPRO = "--entries entry.list --tree tree.txt --annotation Dom"
FOLDERS = {
    "eval": f"eval {GO} --no-baselines --model openai:m --base-url URL --out OUT",
    "score": f"score {GO} replies.jsonl --no-baselines --out OUT",
    "report": "report runs/mcq --format latex --format markdown --format csv --out OUT",
    "overview": "report runs/mcq runs/text --out OUT",
    "figures": "report runs/go --figures svg --out OUT",
    "demo": "demo --out OUT",
    "cafa": "cafa go.obo predictions.tsv truth.tsv -ia ia.tsv -out_dir OUT",
    "audit": f"audit {GO} --out OUT",
    "annotate": f"annotate go.jsonl --kb kb {FORMATS} --out OUT",
    "verl": f"export {GO} --to verl --no-baselines --out OUT",
    "trl": f"export {GO} --to trl --no-baselines --out OUT",
    "lm-eval": f"export {GO} --to lm-eval --no-baselines --out OUT",
    "hub": f"export {GO} --to hub --no-baselines --out OUT",
    "data build": f"data build {GO} --task go --out OUT/built.csv",
    "data fetch": "data fetch go --out OUT",
    "mcq build": f"mcq build fragments.parquet {INTERPRO} --distractors standard --out OUT/questions.csv",
    "split with a manifest": "split built.csv --test-size 0.3 --out OUT/split.csv",
    "split with a card": "split questions.csv --test-size 0.3 --out OUT/split.csv",
    "kb build": f"kb build {GO} --out OUT",
}
FILES = {
    "split": "split go.jsonl --test-size 0.3 --out OUT/split.parquet",
    "search": "search go.jsonl go.jsonl --out OUT/hits.tsv",
    "annotate to a file": "annotate go.jsonl --kb kb --out OUT/found.tsv",
}
COMMANDS = FOLDERS | FILES
# The demo takes most of a minute, and its runs are those of `eval`.
BESIDES_THE_DEMO = [name for name in COMMANDS if name != "demo"]


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    rows = [go_row(f"p{at}", protein(at % 3, 60), [(P, Q)[at % 2]], "test" if at < 2 else "train") for at in range(6)]
    write_rows(folder / "go.jsonl", rows)
    write_rows(folder / "replies.jsonl", [{"id": "p0", "reply": P}, {"id": "p1", "reply": P}])
    for name, text in {"predictions": f"p0\t{P}\t0.9", "truth": f"p0\t{P}", "ia": f"{P}\t1.0"}.items():
        (folder / f"{name}.tsv").write_text(text + "\n")
    pl.read_parquet(SAMPLES / "fragments.parquet").head(40).write_parquet(folder / "fragments.parquet")
    shutil.copy(SAMPLES / "entry.list", folder)
    shutil.copy(SAMPLES / "ParentChildTreeFile.txt", folder / "tree.txt")
    shutil.copytree(FIXTURES / "run-format-1", folder / "runs")
    for name in ("standard.csv", "standard.csv.manifest.json"):
        shutil.copy(FIXTURES / "questions-format-1" / name, folder / name.replace("standard", "questions"))
    protassay.kb_build(folder / "go.jsonl", out=folder / "kb", ontology=write_obo(folder))
    protassay.data_build(folder / "go.jsonl", task="go", out=folder / "built.csv", ontology=folder / "go.obo")
    return folder


@pytest.fixture
def command(inputs, tmp_path, monkeypatch, server):
    monkeypatch.chdir(shutil.copytree(inputs, tmp_path / "work"))
    with mirror(monkeypatch) as downloads:
        downloads.files["current.geneontology.org/ontology/go-basic.obo"] = Path("go.obo").read_bytes()
        yield lambda line, out="out": run(*line.replace("OUT", out).replace("URL", server.url).split())


def files(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def copy_without_marks(folder, to):
    """As git, an archive or `cp -r` does. The first releases left their folders so too."""
    shutil.copytree(folder, to, copy_function=shutil.copyfile)


def put(path, content):
    """Save as most editors do, as a new file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    path.write_bytes(content)


def cases(names, quick):
    return [pytest.param(name, marks=() if name in quick else pytest.mark.slow) for name in names]


@pytest.mark.parametrize("name", cases(COMMANDS, {"score", "audit", "annotate", "verl", "kb build", "search"}))
def test_a_stranger_s_file_under_each_name_that_a_command_writes_is_unchanged(name, command, request):
    if name == "demo":
        request.getfixturevalue("demo_cache")
    assert command(COMMANDS[name], "ours").exit_code == 0
    theirs = dict.fromkeys(files("ours"), b"my thesis\n")
    for file, content in theirs.items():
        put(Path("out", file), content)
    assert command(COMMANDS[name]).exit_code == 2
    assert files("out") == theirs


@pytest.mark.parametrize("name", cases(BESIDES_THE_DEMO, {"audit"}))
def test_each_file_is_protected_by_itself_and_beside_our_own(name, command):
    assert command(COMMANDS[name], "ours").exit_code == 0
    for file, content in files("ours").items():
        if not content:
            continue
        # Inside a finished base, a changed file is damage, which a build repairs.
        is_repaired = name == "kb build" and file != "kb.json"
        for beside in (None,) if is_repaired else (None, shutil.copytree, copy_without_marks):
            shutil.rmtree("out", ignore_errors=True)
            if beside:
                beside("ours", "out")
            put(Path("out", file), b'{"mine": 1}\n')
            before = files("out")
            done = command(COMMANDS[name])
            assert (done.exit_code, "error: out" in done.stderr) == (2, True), (file, beside)
            assert files("out").items() >= before.items()


@pytest.mark.parametrize("name", cases(BESIDES_THE_DEMO, {"data build", "search"}))
def test_a_command_replaces_its_own_output_whatever_the_cache_holds(name, command, monkeypatch):
    assert command(COMMANDS[name]).exit_code == 0
    monkeypatch.setenv("PROTASSAY_CACHE", "emptied")
    assert command(COMMANDS[name]).exit_code == 0
    if name in FOLDERS:
        copy_without_marks("out", "copy")
        assert [command(COMMANDS[name], "copy").exit_code for _ in range(2)] == [0, 0]


@pytest.mark.parametrize("has_attributes", [True, False])
@pytest.mark.parametrize("save", [Path.write_bytes, put])
@pytest.mark.parametrize(("name", "file"), [("search", "hits.tsv"), ("data build", "built.csv")])
def test_our_file_is_kept_once_the_user_has_edited_it(name, file, save, has_attributes, command, monkeypatch):
    if not has_attributes:
        monkeypatch.delattr(os, "setxattr", raising=False)
    assert [command(COMMANDS[name]).exit_code for _ in range(2)] == [0, 0]
    save(path := Path("out", file), edited := path.read_bytes() + b"# mine\n")
    assert (command(COMMANDS[name]).exit_code, path.read_bytes()) == (2, edited)
    path.unlink()
    assert command(COMMANDS[name]).exit_code == 0


def test_a_stored_mark_of_format_1_is_read(command):
    copy_without_marks(FIXTURES / "mark-format-1", "out")
    assert command(COMMANDS["search"]).exit_code == 0
    assert Path("out/hits.tsv").read_text().startswith("p0\t")


def test_another_program_s_table_in_the_same_layout_is_kept(command):
    command(COMMANDS["cafa"], "ours")
    put(path := Path("out/evaluation_all.tsv"), theirs := Path("ours", path.name).read_bytes().replace(b"pred", b"my"))
    assert (command(COMMANDS["cafa"]).exit_code, files("out")) == (2, {path.name: theirs})


def test_one_command_does_not_replace_the_output_of_another(command):
    command(COMMANDS["search"])
    assert "is the output of `protassay search`" in command("split go.jsonl --out OUT/hits.tsv").stderr


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (COMMANDS["score"], f"score {GO} OUT/replies.jsonl --out OUT"),
        (COMMANDS["split"], "split OUT --test-size 0.3 --out OUT/split.parquet"),
        (COMMANDS["split"], "split link.parquet --test-size 0.3 --out OUT/split.parquet"),
        (COMMANDS["split"], "split OUT/split.parquet --test-size 0.3 --out link.parquet"),
        (COMMANDS["data build"], "data build OUT --task go --out OUT/built.csv"),
        (COMMANDS["data build"], "data build OUT/*.csv --task go --out OUT/built.csv"),
        (COMMANDS["verl"], f"export {GO} --to verl --template OUT/reward.py --out OUT"),
    ],
)
def test_our_own_output_is_kept_where_it_is_an_input(first, second, command):
    assert command(first).exit_code == 0
    Path("link.parquet").symlink_to("out/split.parquet")
    before = files("out")
    assert "is also an input" in command(second).stderr
    assert files("out") == before


def test_data_named_like_a_run_s_file_and_a_file_in_a_folder_of_queries_are_kept(command):
    rows = [json.loads(line) for line in Path("go.jsonl").read_text().splitlines()]
    put(Path("out/labels.json"), json.dumps(rows).encode())
    assert "labels.json is also an input" in command("score OUT/labels.json replies.jsonl --out OUT").stderr
    put(Path("out/q.csv"), f"id,sequence\nq,{protein(0, 60)}\n".encode())
    before = files("out")
    assert command("annotate OUT --kb kb --out OUT/q.csv").exit_code == 2
    assert files("out") == before


def test_a_link_stays_and_an_empty_file_is_filled(command):
    put(Path("elsewhere/hits.tsv"), b"")
    Path("link.tsv").symlink_to("elsewhere/hits.tsv")
    assert [command("search go.jsonl go.jsonl --out link.tsv").exit_code for _ in range(2)] == [0, 0]
    assert Path("link.tsv").is_symlink()
    assert Path("elsewhere/hits.tsv").read_text().startswith("p0\t")


@pytest.mark.parametrize("step", ["protassay.api.evaluating.run_baselines", "protassay.api.saving.write_report"])
def test_a_re_score_that_fails_leaves_the_old_run_whole(step, command, monkeypatch):
    def fail(*_, **__):
        raise InputError("no room")

    command(COMMANDS["score"])
    before = files("out")
    write_rows(Path("replies.jsonl"), [{"id": "p0", "reply": Q}])
    monkeypatch.setattr(step, fail)
    assert "no room" in command(COMMANDS["score"] + " --seed 3").stderr
    assert files("out") == before


def test_a_file_that_appears_during_the_work_is_kept(command, monkeypatch):
    monkeypatch.setattr("protassay.api.searching.announce", lambda notes: put(Path("out/hits.tsv"), b"mine"))
    assert (command(COMMANDS["search"]).exit_code, files("out")) == (2, {"hits.tsv": b"mine"})


@pytest.mark.parametrize("name", ["audit", "search", "split", "annotate"])
def test_the_refusal_comes_before_any_search(name, command, monkeypatch):
    write_rows(Path("go.jsonl"), family_rows(3, 2) + family_rows(3, 1, "test"))
    monkeypatch.setattr("protassay.alignment.index.SequenceIndex.__init__", None)
    for file in ("audit.json", "hits.tsv", "split.parquet", "proteins.tsv"):
        put(Path("out", file), b"mine")
    assert "belongs to no protassay" in command(COMMANDS[name]).stderr
