"""`serve` offers only its own tools. These tests look at the refusal alone, and call no tool of the SDK's."""

import base64
import json
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import pytest

from tests.support.served import play, serving
from tests.support.tables import NUCLEUS, go_row, write_rows

pytestmark = pytest.mark.slow

KEY = "my-key"
TASK = {"split": "train", "index": 0}


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    data = write_rows(tmp_path_factory.mktemp("served") / "go.jsonl", [go_row("a", "MKV", [NUCLEUS], "train")])
    with serving(data, "--no-baselines", key=KEY) as running:
        yield running


def create(client, body, session, headers=()):
    """A body that is an iterator is sent in chunks."""
    headers = {"Content-Type": "application/json", "X-Session-ID": session, "X-API-Key": KEY, **dict(headers)}
    content = json.dumps(body).encode() if isinstance(body, dict) else body
    try:
        with build_opener(ProxyHandler({})).open(Request(f"{client.url}/create", content, headers)) as response:
            return response.status, response.read().decode()
    except HTTPError as error:
        return error.code, error.read().decode()


def encoded(document):
    return base64.b64encode(json.dumps(document).encode()).decode()


TOOLSETS = {
    "web": TASK | {"toolset_name": "web"},
    "another": TASK | {"toolset_name": "claude-code"},
    "empty": TASK | {"toolset_name": ""},
    "escaped": rb'{"split": "train", "index": 0, "toolset\u005fname": "web"}',
    "in chunks": iter([b'{"split": "train", "index": 0, "tools', b'et_name": "web"}']),
}


@pytest.mark.parametrize("case", TOOLSETS)
def test_a_toolset_is_refused_and_begins_no_episode(client, case):
    status, said = create(client, TOOLSETS[case], case)
    assert (status, "only its own tools" in said) == (400, True)
    # A second /create for a session that exists would be refused.
    assert create(client, TASK | {"toolset_name": None}, case)[0] == 200


SECRETS = {
    "a secret": encoded({"tavily_api_key": {"value": "made-up"}}),
    "beside the key": encoded({"api_key": {"value": KEY}, "other": {"value": KEY}}),
    "another key": encoded({"OPENREWARD_API_KEY": {"value": "made-up"}}),
    "no base64": "not base64!",
    "no JSON": base64.b64encode(b"\xff{").decode(),
    "a list": encoded([1]),
    "no value": encoded({"api_key": "bare"}),
}


@pytest.mark.parametrize("case", SECRETS)
def test_secrets_are_refused_and_not_echoed(client, case):
    status, said = create(client, TASK, case, {"X-Secrets": SECRETS[case]})
    assert (status, "takes no secrets" in said, "made-up" in said) == (400, True, False)


def test_secrets_in_the_body_are_refused(client):
    assert create(client, TASK | {"secrets": {"name": "made-up"}}, "in the body")[0] == 400


def test_the_sdk_s_client_plays_although_it_sends_its_own_key_as_a_secret(client):
    assert play(client, client.get_task("train", 0), NUCLEUS).reward == 1
