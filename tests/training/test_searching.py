"""The search tool through a real server and the SDK's client. `eval`'s tests cover what the two share."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.runs.test_agent import CHECKED, CLOSE, OTHER, ROWS
from tests.support.copier import copying_model
from tests.support.served import serving
from tests.support.tables import TRANSLATION, write_rows

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    data = write_rows(tmp_path_factory.mktemp("served") / "go.jsonl", ROWS)
    with serving(data, "--tools", "search", "--max-tool-calls", 4) as running:
        yield running


def task(client, split, protein):
    return next(each for each in client.list_tasks(split) if each.task_spec["protein_id"] == protein)


def hits(session, **arguments):
    output = session.call_tool("search", arguments)
    assert (output.finished, output.reward) == (False, None)
    return json.loads(output.blocks[0].text)["hits"]


def test_an_episode_with_two_searches_and_an_answer(client):
    [offered] = client.list_tools()
    assert (offered.name, list(offered.input_schema["properties"])) == ("search", ["sequence", "top"])
    assert "up to 4 times" in offered.description
    with client.session(task=task(client, "test", "example")) as session:
        assert [hit["id"] for hit in hits(session)] == ["close", "far"]
        assert [hit["identity"] for hit in hits(session, sequence=CLOSE, top=1)] == [1]
        answered = session.call_terminal_tool(TRANSLATION)
    assert (answered.reward, answered.metadata["truncated"], len(answered.metadata["tool_calls"])) == (1, False, 2)


def test_a_training_row_finds_neither_itself_nor_any_held_out_protein(client):
    with client.session(task=task(client, "train", "close")) as session:
        found = [hits(session, sequence=sequence) for sequence in (CLOSE, CLOSE[10:], OTHER, CHECKED)]
    assert [[hit["id"] for hit in each] for each in found] == [["far"], ["far"], [], []]


def test_an_aspect_s_split_finds_only_that_aspect(client):
    with client.session(task=task(client, "mf", "far")) as session:
        [hit] = hits(session)
    assert (hit["id"], hit["annotation"].count("\n"), hit["annotation"][:9]) == ("close", 0, "molecular")


def test_a_malformed_call_is_explained_and_endless_calls_are_cut_off(client):
    with client.session(task=task(client, "test", "example")) as session:
        outputs = [session.call_tool("search", {"sequence": 7}) for _ in range(8)]
    assert "must be a string" in outputs[0].blocks[0].text
    assert "Give your answer now" in outputs[4].blocks[0].text
    assert [each.finished for each in outputs] == [False] * 7 + [True]
    assert (outputs[-1].reward, outputs[-1].metadata["truncated"]) == (0, True)


def test_the_example_agent_searches(client, server):
    server.respond = copying_model
    command = [sys.executable, Path(__file__).parents[2] / "examples" / "agent.py", client.url, server.url, "m"]
    assert "mean reward" in subprocess.check_output([*command, "--split", "test", "--episodes", "1"], text=True)
    assert '"id": "close"' in server.bodies[-1]["messages"][-1]["content"]
