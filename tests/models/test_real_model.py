"""A real model, in process and behind a real server. It is too small to answer well: this tests the plumbing."""

import os
import socket
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

import protassay
from protassay.datasets.demo import write_demo_data
from tests.support.chat_server import free_port
from tests.support.commands import wait_until
from tests.support.constant import Constant
from tests.support.tables import go_row, protein, read_rows, write_rows

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        not all(map(find_spec, ("torch", "transformers", "uvicorn"))),
        reason="needs a 270 MB model and: pip install '.[embed]' 'transformers[serving]'",
    ),
]


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    return write_demo_data(tmp_path_factory.mktemp("demo"))


@pytest.fixture(scope="module")
def served():
    port = free_port()
    command = [Path(sys.executable).with_name("transformers"), "serve", MODEL, "--host", "127.0.0.1"]
    command += ["--port", str(port), "--device", "cpu", "--dtype", "float32"]
    environment = os.environ | {"OMP_NUM_THREADS": "1", "HF_HUB_DISABLE_UPDATE_CHECK": "1"}

    def is_listening():
        assert process.poll() is None, "transformers serve ended"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen(command, env=environment) as process:
        try:
            wait_until(is_listening)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            process.kill()


@pytest.mark.parametrize("task", ["mcq", "text", "go"])
def test_both_routes_give_the_same_replies(tables, served, out, task):
    models = [f"hf:{MODEL}", f"openai:{MODEL}"]
    options = {"limit": 3, "max_tokens": 12, "concurrency": 1, "baselines": False}
    summary = protassay.evaluate(tables[task], out=out, models=models, base_url=served, **options)
    local, remote = (summary.results[model] for model in models)
    assert local.failed == remote.failed == 0
    assert local.tokens.prompt == remote.tokens.prompt > 0
    saved = read_rows(out / "replies.jsonl")
    first, second = ({row["id"]: row["reply"].strip() for row in saved if row["model"] == model} for model in models)
    assert first == second
    assert len(first) == 3
    assert all(first.values())


def test_the_real_server_s_refusal_of_another_model_stops_the_run(tables, served, out):
    with pytest.raises(protassay.ModelError, match="no such model"):
        protassay.evaluate(tables["mcq"], out=out, models=["openai:another"], base_url=served)


def test_a_prompt_past_the_context_fails_alone(tmp_path, out):
    rows = [go_row("titin", protein(0, 30_000), ["GO:0005524"]), go_row("small", protein(1, 30), ["GO:0005524"])]
    data = write_rows(tmp_path / "go.jsonl", rows)
    result = protassay.evaluate(data, out=out, models=[f"hf:{MODEL}"], max_tokens=2).results[f"hf:{MODEL}"]
    assert (result.failed, result.truncated, result.tokens.completion) == (1, 1, 2)
    errors = {row["id"]: row.get("error") for row in read_rows(out / "replies.jsonl")}
    assert "context holds 8,192" in errors["titin"]


def test_generation_past_the_deadline_is_a_failure(questions, out):
    summary = protassay.evaluate(questions, out=out, models=[f"hf:{MODEL}"], limit=1, timeout=1e-6)
    assert summary.results[f"hf:{MODEL}"].failed == 1


def test_a_folder_with_no_model_stops_the_run(questions, tmp_path, out):
    with pytest.raises(protassay.ModelError, match="cannot be loaded"):
        protassay.evaluate(questions, out=out, models=[f"hf:{tmp_path}"])


@pytest.mark.parametrize("model", [MODEL, "google/flan-t5-small", "distilbert/distilgpt2"])
def test_a_batch_gives_the_greedy_replies_of_single_prompts(tmp_path, model):
    rows = [go_row(f"p{number}", protein(number, 5 + 4 * number), ["GO:0005524"]) for number in range(8)]
    data, template = write_rows(tmp_path / "go.jsonl", rows), tmp_path / "short.j2"
    template.write_text("Question: what does the protein {{ sequence }} do? Answer:")
    options = {"models": f"hf:{model}", "template": template, "max_tokens": 8, "baselines": False}
    single, batched = (protassay.evaluate(data, batch_size=size, **options).table()["reply"] for size in (1, 8))
    assert single.to_list() == batched.to_list()
    assert all(single)


def test_a_real_judge_s_answers_are_saved_and_each_is_a_score_or_counted(tables, served, out):
    options = {"judge": f"openai:{MODEL}", "judge_base_url": served, "judge_max_tokens": 24, "concurrency": 1}
    summary = protassay.evaluate(
        tables["text"], out=out, models=[Constant("A kinase.")], limit=2, baselines=False, **options
    )
    assert [bool(row["reply"]) for row in read_rows(out / "judgements.jsonl")] == [True, True]
    assert summary.table()["judge"].null_count() == summary.results["m"].details["judge_unreadable"]
