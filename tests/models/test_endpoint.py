"""Each way in which real chat endpoints are known to behave, against a server on loopback."""

import asyncio
import json
import ssl
import subprocess
from contextlib import closing, nullcontext
from itertools import count
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
from aiohttp import web
from anyio.from_thread import start_blocking_portal

import protassay
from protassay.models.model import CallOptions
from protassay.models.specs import make_client
from tests.support.chat_server import ChatServer, completion, error, free_port
from tests.support.tables import contents, go_row, read_rows, write_rows

KEY = "sk-test-0123456789abcdefghij"


@pytest.fixture
def ask(server, questions, out, monkeypatch):
    monkeypatch.setattr("protassay.models.endpoint._FIRST_BACKOFF", 0.01)

    def ask(**options):
        options = {"limit": 1, "base_url": server.url, "retries": 2} | options
        return protassay.evaluate(questions, out=out, models=["openai:m"], **options).results["openai:m"]

    return ask


def counts(result):
    return result.answered, result.unparsed, result.truncated, result.failed


def test_sends_only_what_every_server_accepts(server, ask):
    """Ollama ignores max_completion_tokens; Gemini and transformers refuse unknown fields."""
    result = ask(max_tokens=77, limit=2)
    assert [body | {"messages": None} for body in server.bodies] == 2 * [
        {"model": "m", "messages": None, "max_tokens": 77, "temperature": 0}
    ]
    assert (result.tokens.prompt, result.tokens.completion) == (140, 10)


def test_adapts_to_a_reasoning_model_once_and_records_it(server, ask, out):
    def reasoning_model(body, request):
        if "max_tokens" in body:
            return error(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
        if "temperature" in body:
            return error(400, "Unsupported value: 'temperature' does not support 0 with this model.")
        return completion()

    server.respond = reasoning_model
    result = ask(limit=6, concurrency=1, retries=0, max_tokens=77)
    assert counts(result) == (6, 0, 0, 0)
    assert len(server.bodies) == 6 + 2
    assert server.bodies[-1]["max_completion_tokens"] == 77
    assert result.adjustments == {"max_tokens": "max_completion_tokens", "temperature": "omitted"}
    assert read_rows(out / "replies.jsonl")[0]["adjustments"] == result.adjustments


def test_requests_in_flight_all_adapt(server, ask):
    everyone = asyncio.Barrier(6)

    async def refuse_together(body, request):
        await everyone.wait()
        return error(400, "temperature is not supported") if "temperature" in body else completion()

    server.respond = refuse_together
    assert counts(ask(limit=6, concurrency=6, retries=0)) == (6, 0, 0, 0)


def test_a_complaint_that_adapting_does_not_cure_ends(server, ask):
    server.respond = lambda body, request: error(400, "temperature is not supported")
    assert counts(ask()) == (0, 0, 0, 1)
    assert len(server.bodies) == 2


PASSING_FAULTS = {
    **{str(status): lambda status=status: error(status, "try later") for status in (408, 409, 500, 502, 503)},
    "error body in a 200": lambda: error(200, "upstream down", code=502),
    "error body in a 200, with no code": lambda: error(200, "upstream down"),
    "error inside a choice": lambda: completion("[ANSWER]C[/ANSWER]", "error"),
    "no choices": lambda: web.json_response({"choices": []}),
    "html": lambda: web.Response(text="<html>ANSWER: C</html>", content_type="text/html"),
    "cut json": lambda: web.Response(text='{"choices": [{"mess', content_type="application/json"),
    "empty body": lambda: web.Response(),
}


@pytest.mark.parametrize("fault", PASSING_FAULTS.values(), ids=PASSING_FAULTS)
def test_a_passing_fault_is_retried(server, ask, fault):
    server.script(fault(), fault())
    assert counts(ask()) == (1, 0, 0, 0)
    assert len(server.bodies) == 3


@pytest.mark.parametrize("fault", PASSING_FAULTS.values(), ids=PASSING_FAULTS)
def test_retries_are_bounded_and_the_failure_is_not_graded(server, ask, fault):
    server.respond = lambda body, request: fault()
    result = ask()
    assert counts(result) == (0, 0, 0, 1)
    assert result.metrics["accuracy"].value == 0
    assert len(server.bodies) == 3


def test_a_dropped_connection_is_retried(server, ask):
    def drop_the_first(body, request):
        if len(server.bodies) == 1:
            request.transport.abort()
        return completion()

    server.respond = drop_the_first
    assert counts(ask()) == (1, 0, 0, 0)
    assert len(server.bodies) == 2


@pytest.mark.parametrize(("header", "wait"), [("7", 7), ("86400", 120), ("Fri, 01 Jan 2100 00:00:00 GMT", 120)])
def test_retry_after_is_honoured_up_to_two_minutes(server, ask, monkeypatch, header, wait):
    waits, sleep = [], asyncio.sleep
    monkeypatch.setattr(asyncio, "sleep", lambda seconds: waits.append(seconds) or sleep(0))
    server.script(error(503, "slow down", headers={"Retry-After": header}))
    assert counts(ask()) == (1, 0, 0, 0)
    assert max(waits) == wait


def test_waits_grow_between_retries(server, ask, monkeypatch):
    waits, sleep = [], asyncio.sleep
    monkeypatch.setattr(asyncio, "sleep", lambda seconds: waits.append(seconds) or sleep(0))
    server.respond = lambda body, request: error(500, "down")
    ask(retries=4)
    waits = [wait for wait in waits if wait]
    assert len(waits) == 4
    assert waits == sorted(waits)
    assert waits[-1] >= 6 * waits[0]


@pytest.fixture
def clock(monkeypatch):
    """The throttle's time, which passes only while it sleeps."""
    clock = SimpleNamespace(now=1.0)

    def monotonic():
        clock.now += 1e-6
        return clock.now

    async def sleep(seconds):
        clock.now += seconds
        await asyncio.sleep(0)

    monkeypatch.setattr("protassay.models.throttle.time", SimpleNamespace(monotonic=monotonic))
    monkeypatch.setattr("protassay.models.throttle.asyncio", SimpleNamespace(sleep=sleep, Condition=asyncio.Condition))
    return clock


def test_a_long_rate_limit_is_waited_out_slowly(server, ask, clock, caplog):
    server.respond = lambda body, request: error(429, "slow down") if len(server.bodies) <= 16 else completion()
    assert counts(ask(limit=6, retries=40)) == (6, 0, 0, 0)
    assert caplog.text.count("rate limited") == 1


def test_a_rate_limit_that_never_lifts_ends_with_its_cause(server, ask, clock):
    server.respond = lambda body, request: error(429, "slow down")
    result = ask(limit=6)
    assert (result.failed, result.commonest_failure) == (6, "HTTP 429: slow down")
    assert len(server.bodies) < 30


def test_gemini_s_retry_delay_is_honoured(server, ask, clock):
    times = []
    details = [{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "1.2s"}]
    limited = web.json_response([{"error": {"code": 429, "message": "Quota", "details": details}}], status=429)
    server.respond = lambda body, request: times.append(clock.now) or (completion() if times[1:] else limited)
    assert counts(ask()) == (1, 0, 0, 0)
    assert times[1] - times[0] >= 1.2


ECHOES = {
    "validator": lambda body: {
        "detail": [{"loc": ["body", "messages"], "msg": "Value must be shorter", "input": body}]
    },
    "json in text": lambda body: {"error": {"message": f"Invalid request, not allowed: {json.dumps(body)}"}},
    "python in text": lambda body: {"detail": f"Unexpected fields in {body}"},
}


@pytest.mark.parametrize("echo", ECHOES.values(), ids=ECHOES)
def test_a_refusal_that_echoes_the_request_does_not_drop_the_temperature(server, tmp_path, out, echo):
    rows = [go_row(name, "MKV", ["GO:0005524"], protein_names="temperature is not supported") for name in "ab"]
    server.respond = lambda body, request: (
        completion() if server.bodies[1:] else web.json_response(echo(body), status=422)
    )
    data = write_rows(tmp_path / "go.jsonl", rows)
    protassay.evaluate(data, out=out, models=["openai:m"], base_url=server.url, concurrency=1)
    assert [body["temperature"] for body in server.bodies] == [0, 0]


def test_a_400_for_a_used_up_budget_is_a_truncated_reply(server, ask):
    server.script(error(400, "Could not finish the message because max_tokens or model output limit was reached."))
    assert counts(ask()) == (0, 0, 1, 0)


@pytest.mark.parametrize("can_chat", [True, False])
def test_a_key_that_cannot_list_models_is_tried_on_chat(server, can_chat):
    server.list_models = lambda: error(401, "Invalid bearer token")
    server.respond = lambda body, request: completion() if can_chat else error(401, "Invalid bearer token")
    with closing(make_client("openai:m", CallOptions(server.url, 9, 1, 9, 0))) as client:
        client.open()
        with nullcontext() if can_chat else pytest.raises(protassay.ModelError, match="key was refused"):
            client.check()
    assert [body["max_tokens"] for body in server.bodies] == [1]


REFUSED_PROMPTS = {
    "over the token limit": (lambda: error(429, "Request too large for m on tokens per min"), "too large"),
    "llama.cpp context": (lambda: error(400, "the request exceeds the available context size"), "context size"),
    "gemini list": (
        lambda: web.json_response([{"error": {"code": 400, "message": 'Unknown name "x"'}}], status=400),
        'Unknown name "x"',
    ),
    "transformers 422": (lambda: web.json_response({"detail": "Unexpected fields"}, status=422), "Unexpected fields"),
    "400 inside a 200": (lambda: error(200, "prompt too long", code=400), "prompt too long"),
    "no message": (lambda: web.json_response({"choices": [{"message": None}]}), "no message"),
    "filtered": (lambda: completion("C", "content_filter: PROHIBITED_CONTENT"), "content_filter"),
    "refusal": (lambda: completion(None, refusal="I cannot help"), "I cannot help"),
    "over 10 MB": (lambda: completion("C " * 5_000_001), "10 MB"),
}


@pytest.mark.parametrize(("response", "cause"), REFUSED_PROMPTS.values(), ids=REFUSED_PROMPTS)
def test_a_refused_prompt_fails_alone_with_its_cause(server, ask, out, response, cause):
    server.script(response())
    assert counts(ask(limit=3, concurrency=1)) == (2, 0, 0, 1)
    assert len(server.bodies) == 3
    assert cause in read_rows(out / "replies.jsonl")[0]["error"]


def test_a_403_after_answers_is_about_the_prompt(server, ask):
    server.script(completion(), error(403, "input was flagged"))
    assert counts(ask(limit=3, concurrency=1)) == (2, 0, 0, 1)


@pytest.mark.parametrize("field", ["reasoning", "reasoning_content"])
@pytest.mark.parametrize("content", ["", None])
def test_reasoning_that_used_the_budget_is_truncated_kept_and_not_graded(server, ask, out, field, content):
    server.script(completion(content, "length", **{field: "ANSWER: C"}))
    result = ask(limit=2, concurrency=1)
    assert counts(result) == (1, 0, 1, 0)
    assert result.metrics["accuracy"].value == 0.5
    assert read_rows(out / "replies.jsonl")[0]["reasoning"] == "ANSWER: C"


def test_a_truncated_reply_is_graded_as_it_stands(server, ask):
    server.script(completion("ANSWER: C because the", "length"))
    result = ask()
    assert counts(result) == (0, 0, 1, 0)
    assert result.metrics["accuracy"].value == 1


@pytest.mark.parametrize("content", [[{"type": "text", "text": "ANSWER: "}, {"text": "C"}], "\ud83d ANSWER: C\u2028"])
def test_unusual_content_is_read_and_saved(server, ask, content):
    server.script(completion(content))
    assert ask().metrics["accuracy"].value == 1
    assert counts(ask()) == (1, 0, 0, 0)
    assert len(server.bodies) == 1


def keep_alive(blank_lines):
    async def respond(body, request):
        response = web.StreamResponse(headers={"Content-Type": "application/json"})
        await response.prepare(request)
        for _ in blank_lines:
            await response.write(b"\n")
            await asyncio.sleep(0.02)
        await response.write(completion().body)
        return response

    return respond


def test_keep_alive_lines_before_the_body_are_harmless(server, ask):
    server.respond = keep_alive(range(3))
    assert counts(ask()) == (1, 0, 0, 0)


def test_keep_alive_lines_do_not_extend_the_deadline(server, ask, out):
    server.respond = keep_alive(count())
    assert counts(ask(timeout=0.3, retries=0)) == (0, 0, 0, 1)
    assert "no reply within 0.3 s" in read_rows(out / "replies.jsonl")[0]["error"]


HOPELESS = {
    "401": (lambda: error(401, "Incorrect API key provided"), "key was refused"),
    "403": (lambda: error(403, "Forbidden"), "key was refused"),
    "gemini key": (lambda: web.json_response([{"error": {"message": "API key not valid."}}], status=400), "key was"),
    "402": (lambda: error(402, "Payment required"), "out of credit"),
    "402 inside a 200": (lambda: error(200, "Payment required", code=402), "out of credit"),
    "quota": (lambda: error(429, "You exceeded your quota", code="insufficient_quota"), "out of credit"),
    "anthropic credit": (lambda: error(400, "Your credit balance is too low to access the API."), "out of credit"),
    "404": (lambda: error(404, "The model `m` does not exist"), "no such model"),
    "openrouter model": (lambda: error(400, "m is not a valid model ID"), "no such model"),
}


@pytest.mark.parametrize(("response", "cause"), HOPELESS.values(), ids=HOPELESS)
def test_a_hopeless_run_stops_at_its_first_request(server, ask, out, response, cause):
    server.respond = lambda body, request: response()
    with pytest.raises(protassay.ModelError, match=cause):
        ask(limit=6, concurrency=1)
    assert len(server.bodies) == 1
    assert not (out / "summary.json").exists()


def test_a_dead_endpoint_stops_the_run_and_binds_nothing(ask):
    url = f"http://127.0.0.1:{free_port()}/v1"
    with pytest.raises(protassay.ModelError, match=f"cannot connect to {url}: connection refused"):
        ask(base_url=url, limit=6, retries=10**6)
    assert counts(ask(limit=6)) == (6, 0, 0, 0)


def test_a_mistyped_second_model_shows_before_the_first_is_asked(server, questions, out):
    server.respond = lambda body, request: completion() if body["model"] == "a" else error(404, "no model")
    with pytest.raises(protassay.ModelError, match="openai:typo"):
        protassay.evaluate(questions, out=out, models=["openai:a", "openai:typo"], base_url=server.url)
    assert len(server.bodies) == 1


def test_concurrency_is_reached_and_not_passed(server, ask):
    company = asyncio.Barrier(3)

    async def wait_for_company(body, request):
        await company.wait()
        # Only so that a fourth request, if one was sent, is seen.
        await asyncio.sleep(0.1)
        return completion()

    server.respond = wait_for_company
    ask(limit=6, concurrency=3)
    assert server.most_in_flight == 3


def test_key_and_base_url_come_from_the_environment(server, ask, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY + "\n")
    monkeypatch.setenv("OPENAI_BASE_URL", server.url + "/")
    server.respond = lambda body, request: (
        completion() if request.headers["Authorization"] == f"Bearer {KEY}" else error(401, "no")
    )
    assert counts(ask(base_url=None)) == (1, 0, 0, 0)


def test_no_secret_reaches_the_disk_or_an_error(server, ask, out, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    url = server.url.replace("//", "//me:hunter2pass@") + "?token=query-secret"
    echo = f"{KEY} hunter2pass query-secret"
    server.script(error(400, echo), completion(f"you sent {KEY}"), error(401, echo))
    ask(limit=2, concurrency=1, base_url=url)
    with pytest.raises(protassay.ModelError) as refused:
        ask(limit=3, concurrency=1, base_url=url)
    written = b"".join(contents(out).values()) + json.dumps(str(refused.value)).encode()
    assert b"[hidden]" in written
    assert not [secret for secret in echo.split() if secret.encode() in written]


@pytest.mark.parametrize(("url", "cause"), [(None, "needs --base-url"), ("localhost:8000", "base URL is not usable")])
def test_an_unusable_address_is_refused_before_anything_is_written(ask, out, url, cause):
    with pytest.raises(protassay.InputError, match=cause):
        ask(base_url=url)
    assert not out.exists()


def test_works_inside_a_running_event_loop_as_in_a_notebook(ask):
    async def cell():
        return ask()

    assert counts(asyncio.run(cell())) == (1, 0, 0, 0)


def test_a_login_a_query_and_the_openai_clients_variables_are_sent(server, ask, monkeypatch):
    monkeypatch.setenv("OPENAI_ORG_ID", "org-1")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Team: a: b\nnot a header")
    seen = []
    server.respond = lambda body, request: seen.append(request) or completion()
    ask(base_url=server.url.replace("//", "//me:p%40ss@") + "?version=a%20b")
    assert seen[0].headers["Authorization"] == "Basic bWU6cEBzcw=="
    assert (seen[0].headers["OpenAI-Organization"], seen[0].headers["X-Team"]) == ("org-1", "a: b")
    assert dict(seen[0].query) == {"version": "a b"}


def test_the_environments_proxy_is_used_unless_the_host_is_exempt(server, ask, monkeypatch):
    behind_the_proxy = f"http://127.0.0.1:{free_port()}/v1"
    monkeypatch.setenv("http_proxy", server.url.removesuffix("/v1"))
    for exempt in ("127.0.0.1", "other, *", "http://127.0.0.1"):
        monkeypatch.setenv("no_proxy", exempt)
        with pytest.raises(protassay.ModelError, match="connection refused"):
            ask(base_url=behind_the_proxy)
    monkeypatch.setenv("no_proxy", "")
    assert counts(ask(base_url=behind_the_proxy)) == (1, 0, 0, 0)


def test_a_socks_proxy_is_used(server, ask, monkeypatch):
    asked_for = []

    async def relay(reader, writer):
        with closing(writer):
            while chunk := await reader.read(65536):
                writer.write(chunk)

    async def tunnel(reader, writer):
        await reader.readexactly(3)
        writer.write(b"\x05\x00")
        asked_for.append(int.from_bytes((await reader.readexactly(10))[-2:]))
        writer.write(b"\x05\x00\x00\x01" + bytes(6))
        from_server, to_server = await asyncio.open_connection("127.0.0.1", urlsplit(server.url).port)
        await asyncio.gather(relay(reader, to_server), relay(from_server, writer))

    monkeypatch.setenv("http_proxy", f"socks5h://127.0.0.1:{(proxy_port := free_port())}")
    monkeypatch.setenv("no_proxy", "")
    behind_the_proxy = f"http://127.0.0.1:{(port := free_port())}/v1"
    with pytest.raises(protassay.ModelError, match=f"cannot connect.*proxy.*{proxy_port}"):
        ask(base_url=behind_the_proxy)
    with start_blocking_portal() as portal:
        proxy = portal.call(asyncio.start_server, tunnel, "127.0.0.1", proxy_port)
        assert counts(ask(base_url=behind_the_proxy)) == (1, 0, 0, 0)
        portal.call(proxy.close)
    assert asked_for == [port]


@pytest.mark.slow
def test_a_certificate_must_be_trusted(ask, tmp_path, monkeypatch):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    about = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run(["openssl", "req", "-x509", "-nodes", "-newkey", "rsa:2048", *about], check=True)
    (tls := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain(certificate, key)
    for variable in ("SSL_CERT_FILE", "SSL_CERT_DIR"):
        monkeypatch.delenv(variable, raising=False)
    with ChatServer(tls) as server:
        with pytest.raises(protassay.ModelError, match=r"cannot connect.*certificate"):
            ask(base_url=server.url)
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        assert counts(ask(base_url=server.url)) == (1, 0, 0, 0)
