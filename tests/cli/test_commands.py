import json
import shlex
import subprocess
import sys

import pytest

import protassay
from protassay.cli.main import app
from tests.support.commands import run
from tests.support.tables import contents

HEADER = "id,sequence,go_ids,split\n"
GOOD = HEADER + "a,MKV,GO:0005524,test\n"
RUN_FILES = {
    "manifest.json",
    "replies.jsonl",
    "examples.parquet",
    "counts.npz",
    "grading.zip",
    "summary.json",
    "report.html",
}


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_the_demo_runs_every_task_and_its_command_adds_a_model(server, demo_cache, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    done = run("demo")
    assert done.exit_code == 0
    for task in ("mcq", "text", "go", "label", "residue"):
        assert set(contents(tmp_path / "protassay-demo" / task)) >= RUN_FILES
    printed = done.stdout[done.stdout.index(" eval ") : done.stdout.index("\nOr,")].replace("\\\n", "")
    with monkeypatch.context() as uncached:
        uncached.setenv("PROTASSAY_CACHE", "empty")
        added = run(*shlex.split(printed.replace("http://localhost:8000/v1", server.url)), "--json", "--threads", 1)
    assert list(json.loads(added.stdout)["results"]) == ["openai:NAME", "prior", "nearest", "consensus"]
    again = json.loads(run("demo", "--json").stdout)
    assert again["mcq"] == json.loads(added.stdout)


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (GOOD + "b,MK7V,GO:0005524,train\n", [], 'go.csv, row 3: sequence holds "7" at position 3'),
        (GOOD + "b,,GO:0005524,test\n", [], "go.csv, row 3: sequence is empty"),
        (GOOD + f"b,{'A' * 100_001},GO:0005524,test\n", [], "row 3: sequence has 100,001 residues; the limit"),
        (GOOD + "b,MKV,GO:55,test\n", [], 'go.csv, row 3: go_ids holds "GO:55"'),
        (GOOD + "b,MKV,GO:0005524,\n", [], "go.csv, row 3: split is empty"),
        (GOOD + ",MKV,GO:0005524,test\n", [], "go.csv, row 3: id is empty"),
        (HEADER, [], "go.csv: holds no rows"),
        ("", [], "go.csv: holds no rows"),
        ("a,b\n1,2\n", [], "go.csv: the columns (a, b) fit no task"),
        (GOOD, ["--task", "mcq"], "go.csv: the mcq task needs the column seq_fragment"),
        (GOOD, ["--task", "other"], '--task is "other"'),
        (GOOD, ["--aspect", "xx"], '--aspect is "xx"'),
        (GOOD, ["--aspect", "cc"], "no row to evaluate has a GO term to predict"),
        (GOOD, ["--train", "absent.csv"], "absent.csv: no such file"),
        (GOOD, ["--limit", "0"], "--limit is 0"),
        (GOOD, ["--column", "x"], "expected NAME=THEIRS"),
    ],
    ids=lambda value: str(value)[-40:],
)
def test_bad_input_gets_one_line_and_harms_nothing(tmp_path, out, content, options, message):
    data = tmp_path / "go.csv"
    data.write_text(GOOD)
    assert run("eval", data, "--out", out).exit_code == 0
    before = contents(out)
    data.write_text(content)
    done = run("eval", data, "--out", out, "--json", *options)
    [line] = done.stderr.splitlines()
    assert line.startswith("error: ")
    assert message in line
    assert (done.exit_code, done.stdout) == (2, "")
    assert contents(out) == before


def test_an_unusable_output_fails_before_any_request(server, questions):
    done = run("eval", questions, "--out", questions / "run", "--model", "openai:m", "--base-url", server.url)
    assert (done.exit_code, server.bodies) == (2, [])
    assert "cannot be used as a folder" in done.stderr


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "protassay", "eval", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"numpy", "polars", "numba", "openai", "torch", "scipy"}
    assert "Example:" in done.stdout


def test_every_command_s_help_has_an_example_of_its_own():
    groups = [("", app), *((f"{group.name} ", group.typer_instance) for group in app.registered_groups)]
    names = [
        prefix + (command.name or command.callback.__name__)
        for prefix, group in groups
        for command in group.registered_commands
    ]
    assert {"report", "kb add"} < set(names)
    for name in names:
        assert f"protassay {name} " in run(*name.split(), "--help").stdout.partition("Example:")[2], name


def test_every_public_name_can_be_imported():
    assert all(getattr(protassay, name) for name in protassay.__all__)
