"""What particular providers send that looks like an answer, or like a hopeless error, and is none."""

import json
from pathlib import Path

import pytest
from aiohttp import web

import protassay
from tests.support.chat_server import calling, completion, error
from tests.support.tables import NUCLEUS, go_row, protein, read_rows, write_rows

pytestmark = pytest.mark.slow

CASES = Path(__file__).parents[1] / "cases" / "published"


@pytest.fixture
def ask(server, questions, out, monkeypatch):
    monkeypatch.setattr("protassay.models.endpoint._FIRST_BACKOFF", 0.01)
    monkeypatch.setattr("protassay.models.throttle._FIRST_PAUSE", 0.005)

    def ask(data=questions, **options):
        options = {"limit": 1, "base_url": server.url, "retries": 2, "baselines": False} | options
        [result] = protassay.evaluate(data, out=out, models=["openai:m"], **options).results.values()
        return result

    return ask


@pytest.fixture
def ask_agent(ask):
    return lambda **options: ask(CASES / "08-go.csv", tools="search", **options)


def edited(response, **fields):
    return web.json_response(json.loads(response.body) | fields)


@pytest.mark.parametrize("reason", ["abort", "aborted", "insufficient_system_resource", {"type": "abort"}, "error"])
def test_an_aborted_reply_is_asked_again_and_never_graded(server, ask, reason):
    server.respond = lambda body, request: completion("ANSWER: C", reason)
    result = ask()
    assert (result.failed, result.metrics["accuracy"].value, len(server.bodies)) == (1, 0, 3)
    assert "the server aborted the reply" in result.commonest_failure
    server.script(completion("ANSWER: A", reason))
    assert ask().metrics["accuracy"].value == 1


@pytest.mark.parametrize("reason", ["stop", "eos", "end_turn", "stop_sequence", None])
def test_every_ordinary_end_is_an_answer(server, ask, reason):
    server.script(completion("ANSWER: C", reason))
    assert (ask().answered, len(server.bodies)) == (1, 1)


@pytest.mark.parametrize(("sent", "returned"), [("", ""), (None, ""), ("Hm.", "Hm.")])
def test_reasoning_content_goes_back_with_a_tool_call_even_when_empty(server, ask_agent, sent, returned):
    calls = json.loads(calling("{}").body)["choices"][0]["message"]["tool_calls"]
    server.script(completion(None, "tool_calls", tool_calls=calls, reasoning_content=sent, refusal=None))
    ask_agent()
    message = {"role": "assistant", "content": "", "tool_calls": calls, "reasoning_content": returned}
    assert server.bodies[1]["messages"][1] == message


RESERVED_CREDIT = {
    "reason": lambda: error(402, "Insufficient credits", code=402, metadata={"reason": "in_flight_budget_exhausted"}),
    "header": lambda: error(402, "Try again", headers={"Retry-After": "0.01"}),
    "inside a 200": lambda: error(200, "Try again", code=402, metadata={"headers": {"Retry-After": "0.01"}}),
}


@pytest.mark.parametrize("response", RESERVED_CREDIT.values(), ids=RESERVED_CREDIT)
def test_a_402_for_requests_in_flight_is_waited_out(server, ask, response):
    server.script(*(response() for _ in range(3)))
    assert (ask().answered, len(server.bodies)) == (1, 4)


@pytest.mark.parametrize("status", [400, 200])
@pytest.mark.parametrize("raw", ["prompt is too long", '{"error": {"message": "prompt is too long"}}'])
def test_a_router_s_error_gives_the_provider_s_cause(server, ask, status, raw):
    server.script(error(status, "Provider returned error", code=400, metadata={"raw": raw, "provider_name": "Acme"}))
    assert ask().commonest_failure == "HTTP 400: Provider returned error (Acme): prompt is too long"


def test_a_provider_s_complaint_behind_a_router_is_adapted_to(server, ask):
    server.script(error(400, "Provider returned error", metadata={"raw": "temperature is not supported"}))
    assert ask().adjustments == {"temperature": "omitted"}


@pytest.mark.parametrize(
    ("sequence", "counted", "server_name", "is_cut"),
    [
        (protein(0, 20_000), 2048, None, True),
        (protein(0, 20_000), 1234, None, True),
        # Just over a context of 4,096, with only 3.6 characters for each token that is left.
        (protein(0, 6800), 2050, None, True),
        (protein(0, 4400), 1350, "fp_ollama", True),
        (protein(0, 6800), 4096, "fp_ollama", False),
        (protein(0, 6800), 3500, "fp_ollama", False),
        ("Q" * 8000, 1100, "fp_ollama", False),
        (protein(0, 6800), 0, None, False),
    ],
    ids=lambda value: str(value)[:9],
)
def test_a_prompt_that_the_server_cut_fails_its_example(server, ask, tmp_path, sequence, counted, server_name, is_cut):
    data = write_rows(tmp_path / "go.jsonl", [go_row("long", sequence, [NUCLEUS])])
    server.script(edited(completion(NUCLEUS, prompt_tokens=counted), system_fingerprint=server_name))
    result = ask(data)
    assert (result.failed, result.metrics["f1"].value, len(server.bodies)) == (is_cut, not is_cut, 1)
    assert ("raise its context length" in (result.commonest_failure or "")) == is_cut


def test_a_saved_reply_to_a_cut_prompt_is_asked_again(server, ask, tmp_path, monkeypatch):
    data = write_rows(tmp_path / "go.jsonl", [go_row("long", protein(0, 20_000), [NUCLEUS])])
    server.script(completion("GO:0005524", prompt_tokens=2048), completion(NUCLEUS, prompt_tokens=12_000))
    with monkeypatch.context() as patch:
        patch.setenv("PROTASSAY_ALLOW_CUT_PROMPTS", "1")
        assert ask(data).answered == 1
    assert ask(data).metrics["f1"].value == 1


@pytest.mark.parametrize(
    ("usage", "expected"),
    [({"completion_tokens": 5, "total_tokens": 975}, 905), ({"total_tokens": 870}, 800), ({"completion_tokens": 5}, 5)],
)
def test_thinking_tokens_that_are_only_in_the_total_are_counted(server, ask, usage, expected):
    server.script(edited(completion(), usage={"prompt_tokens": 70, **usage}))
    assert ask().tokens.completion == expected


def test_the_published_call_in_content_is_run(server, ask_agent, out):
    server.script(*(completion(**turn) for turn in json.loads((CASES / "08-script.json").read_text())["m"]))
    result = ask_agent()
    assert (result.metrics["f1"].value, result.details["tool_calls"]) == (1, 1)
    _, asked, answered = server.bodies[1]["messages"]
    assert (asked["content"], asked["tool_calls"][0]["id"]) == ("", answered["tool_call_id"])
    assert json.loads(answered["content"])["hits"][0]["id"] == "p1"


@pytest.mark.parametrize(
    "content",
    [
        '<think>Hm.</think>I will search.<tool_call>{"arguments": {"top": 1}, "name": "search"}</tool_call>',
        '[TOOL_CALLS][{"name": "search", "arguments": {"top": 1}}]',
        '[TOOL_CALLS]search[ARGS]{"top": 1}',
        '<|python_tag|>{"name": "search", "parameters": {"top": 1}}',
        '{"type": "function", "name": "search", "parameters": {"top": 1}}',
        '```json\n{"name": "search", "arguments": "{\\"top\\": 1}"}\n```',
        "<tool_call>\n<function=search>\n<parameter=top>\n1\n</parameter>\n</function>\n</tool_call>",
        '<function=search>{"top": 1}</function>',
        '<|channel|>commentary to=functions.search <|constrain|>json<|message|>{"top": 1}',
    ],
)
def test_a_call_left_in_content_is_run_in_each_family_s_spelling(server, ask_agent, out, content):
    server.script(completion(content), completion(NUCLEUS))
    assert ask_agent().metrics["f1"].value == 1
    [call] = read_rows(out / "replies.jsonl")[0]["tool_calls"]
    assert (int(json.loads(call["arguments"])["top"]), len(call["result"]["hits"])) == (1, 1)


@pytest.mark.parametrize(
    "content", ["[search(top=3)]", "<tool_call>search<arg_key>top</arg_key>", '<tool_call>{"name": "sea']
)
def test_a_call_in_content_that_cannot_be_read_fails_with_its_cause(server, ask_agent, content):
    server.script(completion(content))
    assert "--tool-call-parser" in ask_agent().commonest_failure


@pytest.mark.parametrize(
    "content",
    [
        f'<think><tool_call>{{"name": "search"}}</tool_call></think>{NUCLEUS}',
        f'{{"name": "nucleus", "id": "{NUCLEUS}"}}',
        f"My search (top hit) gives {NUCLEUS}",
    ],
)
def test_an_answer_that_only_resembles_a_call_is_graded(server, ask_agent, content):
    server.script(completion(content))
    assert (ask_agent().metrics["f1"].value, len(server.bodies)) == (1, 1)


TOOLS_NEED_NO_REASONING = (
    "Function tools with reasoning_effort are not supported for m in /v1/chat/completions. "
    "To use function tools, use /v1/responses or set reasoning_effort to 'none'."
)


def test_the_remedy_for_tools_with_reasoning_is_named_and_works(server, ask_agent):
    server.respond = lambda body, request: (
        completion(NUCLEUS) if body.get("reasoning_effort") == "none" else error(400, TOOLS_NEED_NO_REASONING)
    )
    with pytest.raises(protassay.ModelError, match=r"""add --request '\{"reasoning_effort": "none"}'"""):
        ask_agent()
    assert ask_agent(request={"reasoning_effort": "none"}).answered == 1


@pytest.mark.parametrize(
    ("status", "message", "remedy"),
    [
        (404, "This model is only supported in v1/responses and not in v1/chat/completions.", "needs the Responses"),
        (400, "Please use the Responses API for this model.", "needs the Responses API"),
        (400, "'reasoning_effort' does not support 'low'. Supported values are: 'high'.", "another reasoning_effort"),
    ],
)
def test_a_model_that_needs_another_api_or_effort_stops_the_run_with_the_remedy(server, ask, status, message, remedy):
    server.respond = lambda body, request: error(status, message)
    with pytest.raises(protassay.ModelError, match=remedy):
        ask(limit=6, concurrency=1)
    assert len(server.bodies) == 1
