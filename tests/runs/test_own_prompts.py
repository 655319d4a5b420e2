"""A user's template, system message and request fields, as a server receives them."""

import json
from pathlib import Path

import polars as pl
import pytest

import protassay
from protassay.datasets.demo import write_demo_data
from protassay.datasets.layouts import every_form
from protassay.tasks.registry import TASKS
from tests.support.chat_server import completion, error, prompt_of
from tests.support.commands import run
from tests.support.tables import KINASE, NUCLEUS, contents, go_row, mutated, protein, write_rows

SECRET = "hunter2-hunter2-hunter2"


def template(text, name="mine.j2"):
    Path(name).write_text(text)
    return name


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def data():
    rows = [go_row("t", mutated(protein(0), 0.8), [KINASE], "train", organism="yeast")]
    rows += [go_row("copy", protein(0), [NUCLEUS], "train", organism="yeast")]
    return write_rows(Path("go.jsonl"), [*rows, go_row("q", protein(0), [NUCLEUS], organism="{{ 7 * 7 }} <b>")])


@pytest.fixture
def command(server, data, out):
    return ["eval", data, "--out", out, "--model", "openai:m", "--base-url", server.url, "--no-baselines"]


def test_the_server_gets_exactly_what_was_asked_for_and_no_secret_is_kept(server, command, out):
    request = {"reasoning_effort": "low", "chat_template_kwargs": {"enable_thinking": False}, "api_key": SECRET}
    text = "<p>{{ sequence[:3] | join(' ') }}</p> from {{ organism }}"
    options = ["--template", template(text), "--system", "Be brief.", "--temperature", 0.7, "--top-p", 0.9]
    done = run(*command, *options, "--request", json.dumps(request), "--max-tokens", 9, "--name", "mine")
    prompt = f"<p>{' '.join(protein(0)[:3])}</p> from {{{{ 7 * 7 }}}} <b>"
    messages = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": prompt}]
    sampling = {"max_tokens": 9, "temperature": 0.7, "top_p": 0.9}
    assert server.bodies == [{"model": "m", "messages": messages, **sampling, **request}]
    assert json.loads((out / "manifest.json").read_text())["models"]["mine"]["template"] == text
    assert not [name for name, content in contents(out).items() if SECRET.encode() in content]
    assert SECRET not in done.output


def test_a_secret_that_the_server_quotes_is_hidden(server, command, out):
    server.respond = lambda body, request: error(400, f"bad request {body}")
    done = run(*command, "--request", json.dumps({"extra": {"token": SECRET}}))
    assert done.exit_code
    assert SECRET not in done.output + str(contents(out))


@pytest.mark.parametrize(
    ("option", "first", "second", "said"),
    [
        ("--template", "a.j2", "b.j2", "template changed"),
        ("--system", "One.", "Two.", "system changed"),
        ("--temperature", 0.5, 1, "temperature changed from 0.5 to 1"),
        ("--request", '{"seed": 1}', '{"seed": 2}', "request changed"),
    ],
)
@pytest.mark.slow
def test_a_change_is_refused_by_name(server, command, option, first, second, said):
    template("A {{ sequence }}", "a.j2"), template("B {{ sequence }}", "b.j2")
    run(*command, option, first)
    done = run(*command, option, second)
    assert (done.exit_code, len(server.bodies)) == (2, 1)
    assert said in done.stderr


def test_hits_are_shown_without_the_example_s_own_copy(server, command):
    run(*command, "--template", template("{% for hit in hits %}{{ hit.id }} {{ hit.annotation }}{% endfor %}"))
    assert prompt_of(server.bodies[0]).startswith(f"t {KINASE}")
    assert NUCLEUS not in prompt_of(server.bodies[0])


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("{{ go_ids }}", "names go_ids, which holds the answer"),
        ("{% if false %}{{ GO_IDS }}{% endif %}", "holds the answer"),
        ("{{ organsim }}", "names organsim; it may name sequence"),
        ("one\n{{ sequence", "line 2"),
        ("{{ sequence.__class__.__mro__ }}", "unsafe"),
    ],
)
def test_a_bad_template_is_refused_before_any_call(server, command, text, said):
    done = run(*command, "--template", template(text))
    assert (done.exit_code, server.bodies) == (2, [])
    assert "mine.j2" in done.stderr
    assert said in done.stderr


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.slow
def test_every_task_takes_a_template_and_hides_its_answer(tmp_path, task):
    others = {
        "pair": [{"sequence_a": protein(at), "sequence_b": protein(at + 9), "label": at % 2} for at in range(4)],
        "regression": [{"sequence": protein(at), "DMS_score": at / 7} for at in range(4)],
    }
    data = write_demo_data(tmp_path).get(task, tmp_path / "table.parquet")
    if task in others:
        pl.DataFrame(others[task]).rename(str.lower).write_parquet(data)
    options = {"models": "openai:m", "dry_run": True, "baselines": False}
    plain = protassay.evaluate(data, limit=1, **options).first_prompt
    assert (
        protassay.evaluate(data, limit=1, template=template("<{{ prompt }}>"), **options).first_prompt == f"<{plain}>"
    )
    answers = {name for form in every_form() if form.name == task for name in form.layout.answers}
    held = answers.intersection(pl.read_parquet_schema(data))
    assert held
    for answer in held:
        with pytest.raises(protassay.InputError, match="holds the answer"):
            protassay.evaluate(data, template=template(f"{{{{ {answer} }}}}"), **options)


def test_exports_hold_the_template_and_the_system_message(data, out):
    protassay.export(data, to="trl", out=out, template=template("{{ sequence[:3] }}?"), system="Be brief.")
    (row,) = pl.read_parquet(out / "test.parquet")["prompt"].to_list()
    asked = f"{protein(0)[:3]}?\n\nEnd your reply with your answer in place of X: [ANSWER]X[/ANSWER]"
    assert row == [{"role": "system", "content": "Be brief."}, {"role": "user", "content": asked}]


def test_a_dry_run_sends_and_writes_nothing_and_counts_what_is_left(server, questions, out):
    command = ["eval", questions, "--model", "openai:m", "--base-url", server.url, "--samples", 2]
    done = run(*command, "--out", out, "--dry-run")
    assert (done.exit_code, server.bodies, out.exists()) == (0, [], False)
    assert "12 requests, with about " in done.stdout
    run(*command, "--out", out, "--limit", 1)
    assert prompt_of(server.bodies[0]) in done.stdout
    assert json.loads(run(*command, "--out", out, "--dry-run", "--json").stdout)["requests"] == 10
    assert json.loads(run(*command, "--dry-run", "--json").stdout)["requests"] == 12


class Batched:
    name = "batched"

    def __init__(self):
        self.sizes = []

    def complete(self, prompt):
        raise AssertionError

    def complete_batch(self, prompts):
        self.sizes.append(len(prompts))
        return [{"text": "C", "reasoning": "Hm.", "prompt_tokens": 10, "completion_tokens": 1}] * len(prompts)


def test_a_python_model_is_asked_in_batches_and_again_only_with_fresh(questions, out):
    model = Batched()
    result = protassay.evaluate(questions, out=out, models=[model], batch_size=4).results["batched"]
    assert (model.sizes, result.tokens.prompt, result.metrics["accuracy"].value) == ([4, 2], 60, 1)
    assert "Hm." in (out / "replies.jsonl").read_text()
    protassay.evaluate(questions, out=out, models=[model])
    assert model.sizes == [4, 2]
    protassay.evaluate(questions, out=out, models=[model], fresh=True)
    assert model.sizes == [4, 2, 6]


def test_one_model_under_two_names_is_asked_twice(server, questions, out):
    server.respond = lambda body, request: completion("A" if body["temperature"] else "C")
    options = {"out": out, "models": "openai:m", "base_url": server.url}
    protassay.evaluate(questions, names="greedy", **options)
    (pair,) = protassay.evaluate(questions, names="warm", temperature=1, **options).pairs
    assert (pair.a, pair.b, pair.value) == ("greedy", "warm", 1)
