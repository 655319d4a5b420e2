"""A task is one file and one entry in TASKS."""

import ast
import json
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

import protassay
from protassay.rewards import reward
from protassay.tasks.parts import Parts
from protassay.tasks.registry import TASKS
from tests.support.chat_server import completion, prompt_of
from tests.support.commands import run
from tests.support.served import play, serving
from tests.support.tables import mutated, protein, write_rows
from tests.support.toy_task import ChargeTask

ROWS = [
    {"id": f"{split}{at}", "sequence": mutated(protein(at, 80), 0.8, split), "charge": ("acid", "base")[at % 3 > 0]}
    | {"split": split}
    for split in ("train", "test")
    for at in range(12)
]


@pytest.fixture
def data(tmp_path, monkeypatch):
    monkeypatch.setitem(TASKS, "charge", Parts(ChargeTask))
    monkeypatch.chdir(tmp_path)
    return write_rows(tmp_path / "charge.jsonl", ROWS)


def printed(*arguments):
    done = run(*arguments, "--json")
    assert done.exit_code == 0, done.output
    return json.loads(done.stdout)


def test_eval_score_and_report(data, server):
    server.respond = lambda body, request: completion("An acid.")
    model = ["--model", "openai:m", "--base-url", server.url, "--prompt", "few-shot", "--prompt", "rapm"]
    printed("eval", data, "--out", "asked", *model)
    assert "Reply: base" in prompt_of(server.bodies[0])
    assert "confidence (identity" in prompt_of(server.bodies[-1])
    replies = write_rows(Path("replies.jsonl"), [{"id": row["id"], "reply": row["charge"]} for row in ROWS[12:]])
    printed("score", data, replies, "--out", "given")
    results = printed("report", "asked", "given", "--out", "both")["results"]
    scores = {name: round(12 * result["metrics"]["right_charge"]["value"]) for name, result in results.items()}
    assert scores == {
        "openai:m+few-shot": 4,
        "openai:m+rapm": 4,
        "prior": 8,
        "nearest": 12,
        "consensus": 12,
        "replies": 12,
    }
    assert "charge: 12 examples" in Path("both/report.html").read_text()


def test_audit_split_and_export(data):
    assert printed("audit", data)["label_match"] == 1
    assert printed("split", data, "--out", "split.csv", "--test-size", 0.25)["after"]["related"] == 0
    assert printed("export", data, "--to", "trl", "--out", "trl")["reward"] == "right_charge"
    references = pl.read_parquet("trl/test.parquet")["reference"][:2]
    assert [reward("right_charge", "acid", truth, grader="trl") for truth in references] == [1, 0]


@pytest.mark.slow
def test_serve(data, monkeypatch):
    program = (
        "from protassay.tasks.registry import TASKS; from tests.support.toy_task import ChargeTask; "
        "from protassay.cli.main import main; "
        "from protassay.tasks.parts import Parts; TASKS['charge'] = Parts(ChargeTask); main()"
    )
    monkeypatch.setattr("tests.support.commands.PROGRAM", [sys.executable, "-c", program])
    with serving(data, PYTHONPATH=str(Path(__file__).parents[2])) as client:
        assert [play(client, task, "acid").reward for task in client.list_tasks("test")[:2]] == [1, 0]


@pytest.mark.slow
def test_no_code_outside_a_task_s_folder_asks_which_task_it_has():
    source, classes = (
        Path(protassay.__file__).parent,
        {form.__name__ for parts in TASKS.values() for form in parts.forms},
    )
    found = []
    for path in (path for path in source.rglob("*.py") if TASKS.keys().isdisjoint(path.relative_to(source).parts)):
        for node in ast.walk(ast.parse(path.read_text())):
            is_test = isinstance(node, ast.Compare) or (
                isinstance(node, ast.Call) and ast.unparse(node.func) == "isinstance"
            )
            named = (
                {getattr(each, "id", None) or getattr(each, "value", None) for each in ast.walk(node)}
                if is_test
                else set()
            )
            if named & classes or (named & TASKS.keys() and "task" in ast.unparse(node)):
                found.append(f"{path.name}: {ast.unparse(node)}")
    assert found == []


def test_rewards_and_help_load_no_search():
    program = (
        "import sys, protassay.cli.main; print('numpy' in sys.modules); "
        "import protassay.rewards; print('numba' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == ["False", "False"]
