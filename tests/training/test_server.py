import json
import os
import subprocess
import sys
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import polars as pl
import pytest

from protassay.core.ontology import GO_ID
from protassay.training.serving import listen
from tests.support.chat_server import completion
from tests.support.served import play, serving
from tests.support.tables import ATP_BINDING, KINASE, NUCLEUS, TRANSLATION, go_row, write_rows

pytestmark = pytest.mark.slow

ROWS = [
    go_row("a", "MKV", [KINASE, ATP_BINDING, NUCLEUS], "train", protein_function="Gives it away"),
    go_row("b", "MKW", [NUCLEUS], "train"),
    go_row("a", "MKY", [TRANSLATION]),
]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return write_rows(tmp_path_factory.mktemp("served") / "go.jsonl", ROWS)


@pytest.fixture(scope="module")
def client(data):
    with serving(data, name="bioreasonpro") as running:
        yield running


def call(client, path, body=None, **headers):
    content = body if isinstance(body, bytes | None) else json.dumps(body).encode()
    headers = {"Content-Type": "application/json"} | {name.replace("_", "-"): value for name, value in headers.items()}
    try:
        with build_opener(ProxyHandler({})).open(Request(client.url + path, content, headers)) as response:
            return response.status, response.read().decode()
    except HTTPError as error:
        return error.code, error.read().decode()


def test_the_real_rows_score_as_by_hand_and_the_splits_match_the_table(shared):
    path = shared / "outside" / "bioreason" / "rl_100.parquet"
    table = pl.read_parquet(path)
    sizes = {
        aspect: sum("GO:" in str(cell) for cell in table[f"go_{aspect}"].to_list()) for aspect in ("mf", "bp", "cc")
    }
    truth = sorted(set(GO_ID.findall(str(table["go_ids"].to_list()[0]))))
    with serving(path, "--context", "all", name="bioreasonpro") as client:
        assert {split: client.num_tasks(split) for split in client.list_splits()} == {"train": 100, **sizes}
        task = client.list_tasks("train")[0]
        assert list(task.task_spec) == ["id", "protein_id", "aspect", "prompt_text"]
        assert task.task_spec["id"] == f"{table['protein_id'][0]}_all"
        assert table["protein_function"][0].strip() in task.task_spec["prompt_text"]
        assert [play(client, task, reply).reward for reply in (" ".join(truth), "nonsense")] == [1, 0]
        partial = play(client, task, f"{truth[0]}, {truth[1]} and GO:9999999")
    f1 = 2 * 2 / (3 + len(truth))
    assert (partial.reward, partial.finished) == (pytest.approx(f1), True)
    assert partial.metadata == pytest.approx(
        {"f1": f1, "precision": 2 / 3, "recall": 2 / len(truth), "n_predicted": 3, "n_truth": len(truth)}
    )


def test_test_rows_are_only_in_test_splits_and_no_tool_is_visible(client):
    types = {split["name"]: split["type"] for split in json.loads(call(client, "/bioreasonpro/splits")[1])}
    assert {name: [task.task_spec["id"] for task in client.list_tasks(name)] for name in types} == {
        "train": ["a#2_all", "b_all"],
        "mf": ["a#2_mf"],
        "bp": [],
        "cc": ["a#2_cc", "b_cc"],
        "test": ["a_all"],
        "test_mf": [],
        "test_bp": ["a_bp"],
        "test_cc": [],
    }
    assert all(kind == ("test" if name.startswith("test") else "train") for name, kind in types.items())
    assert (client.list_tools(), client.terminal_tool().name) == ([], "answer")
    assert play(client, client.get_task("mf", 0), f"{KINASE} {ATP_BINDING}").reward == 1


def test_go_stands_beside_the_published_environment_with_the_safe_prompt_and_reward(client):
    assert client.served["environments"] == {"go": "ontology_f1", "bioreasonpro": "f1"}
    # The right terms, after reasoning that rejects another.
    reply = f"<think>Not {TRANSLATION}.</think>{NUCLEUS}"
    ways = [
        ({"name": "go"}, 1),
        ({"name": "any", "variant": "go"}, 1),
        ({"name": "bioreasonpro"}, 2 / 3),
        ({"name": "go", "variant": "bioreasonpro"}, 2 / 3),
        ({"name": "any"}, 2 / 3),
    ]
    for way, reward in ways:
        environment = client.others.get(**way, base_url=client.url)
        task = environment.get_task("train", 1)
        assert ("Protein ID: b" in task.task_spec["prompt_text"]) == (reward < 1), way
        assert play(environment, task, reply).reward == pytest.approx(reward), way
        with environment.session(split="train", index=1) as session:
            assert session.call_terminal_tool(reply).reward == pytest.approx(reward), way


def test_a_reward_and_a_context_that_are_given_hold_for_both_environments(data):
    with serving(data, "--reward", "strict_ontology_f1", "--context", "sequence", name="bioreasonpro") as client:
        assert set(client.served["environments"].values()) == {"strict_ontology_f1"}
        task = client.get_task("train", 1)
        assert "Protein ID" not in task.task_spec["prompt_text"]
        assert play(client, task, f"<think>Not {TRANSLATION}.</think>{NUCLEUS}").reward == 1


def test_only_the_id_is_trusted_there_is_one_answer_and_nothing_shows_a_reference(client):
    edited = {"id": "a#2_all", "prompt_text": "Edited", "aspect": "mf", "go_ids": [TRANSLATION]}
    answer = {"name": "answer", "input": {"answer": TRANSLATION}}
    requests = [("/create", {"task_spec": edited}), ("/bioreasonpro/prompt", None), ("/bioreasonpro/messages", None)]
    requests += [("/bioreasonpro/call", body) for body in ({"name": "answer", "input": {}}, answer, answer)]
    requests += [("/bioreasonpro/tasks", {"split": "train"}), ("/bioreasonpro/task_tools", None), ("/delete", {})]
    said = [call(client, path, body, X_Session_ID="edited")[1] for path, body in requests]
    assert ("MKV" in said[1], '"reward":0.0' in said[4], "episode_finished" in said[5]) == (True, True, True)
    assert not any(GO_ID.search(text) or "Edited" in text or "Gives it away" in text for text in said)


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        ("/create", {"task_spec": {"id": "nobody"}}, 400, "no task has the id 'nobody'"),
        ("/create", {"task_spec": {"id": ["a_all"]}}, 400, "no task has the id"),
        ("/create", {"split": "train", "index": float("nan")}, 400, "the request is malformed"),
        ("/bioreasonpro/task", {"split": "\ud800"}, 400, "the request is malformed"),
        ("/create", {"split": "train", "index": 2}, 400, "index 2 is outside the split train"),
        ("/bioreasonpro/task", {"split": "train", "index": -1}, 400, "index -1 is outside"),
        ("/bioreasonpro/call", {"name": "answer", "input": {"answer": "x" * 10_000_001}}, 413, "limit of 10 MB"),
    ],
    ids=["unknown id", "odd id", "nan", "surrogate", "index", "negative index", "reply"],
)
def test_a_bad_request_gets_its_cause(client, path, body, status, cause):
    answered, text = call(client, path, body, X_Session_ID="bad")
    assert (answered, cause in text) == (status, True)


def test_a_reply_within_the_limit_is_graded_however_long_its_json(client):
    assert play(client, client.get_task("train", 1), "\n" * 6_000_000 + NUCLEUS).reward == 1


def test_a_token_is_required_episodes_are_capped_and_sigterm_ends_it_cleanly(data):
    with serving(data, "--max-episodes", 1, "--no-baselines", key="secret", PROTASSAY_TOKEN="secret") as client:
        assert [call(client, "/health", Authorization=f"Bearer {key}")[0] for key in ("", "wrong", "secret")] == [
            401,
            401,
            200,
        ]
        assert play(client, client.get_task("cc", 1), NUCLEUS).reward == 1
        steps = [("/create", "one"), ("/create", "two"), ("/delete", "one"), ("/create", "two")]
        task = {"split": "train", "index": 0}
        assert [call(client, path, task, X_API_Key="secret", X_Session_ID=sid)[0] for path, sid in steps] == [
            200,
            429,
            200,
            200,
        ]
        client.process.terminate()
        assert client.process.wait() == 0
        assert [line.partition(":")[0] for line in client.process.stderr] == ["read"]


@pytest.mark.usefixtures("client")
@pytest.mark.parametrize(
    ("host", "token", "warns"), [("127.0.0.1", None, False), ("0.0.0.0", None, True), ("0.0.0.0", "t", False)]
)
def test_binding_wider_without_a_token_warns(caplog, host, token, warns):
    listen(host, 0, token).close()
    assert ("set --token" in caplog.text) == warns


def test_the_example_agent_plays(client, server):
    server.respond = lambda body, request: completion(NUCLEUS)
    command = [sys.executable, Path(__file__).parents[2] / "examples" / "agent.py", client.url, server.url, "m"]
    command += ["--name", "bioreasonpro"]
    assert "mean reward: 0.750" in subprocess.run(command, capture_output=True, text=True, env=os.environ).stdout
