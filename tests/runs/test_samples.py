import asyncio
import json
from collections import Counter

import pytest

import protassay
from tests.support.chat_server import completion, prompt_of
from tests.support.commands import run, start, wait_until
from tests.support.tables import mcq_rows, read_rows, write_rows


@pytest.fixture
def evaluate(server, questions, out):
    def evaluate(data=questions, **options):
        options = {"models": "openai:m", "base_url": server.url, "temperature": 1, "out": out} | options
        return protassay.evaluate(data, **options).results["openai:m"]

    return evaluate


def in_turn(server, letters):
    asked = Counter()

    def respond(body, request):
        asked[prompt_of(body)] += 1
        return completion(letters[asked[prompt_of(body)] - 1])

    server.respond = respond


@pytest.mark.parametrize(("letters", "expected"), [("CCAB", (0.5, 1, 1)), ("CAAB", (0.25, 1, 0)), ("ABDA", (0, 0, 0))])
def test_the_mean_the_best_and_the_majority(server, evaluate, letters, expected):
    in_turn(server, letters)
    metrics = evaluate(samples=4).metrics
    assert tuple(metrics[name].value for name in ("accuracy", "best_of_4", "majority")) == expected


def test_more_samples_ask_only_for_the_new_ones_each_with_its_own_seed(server, evaluate, out):
    evaluate(request={"seed": 5})
    result = evaluate(samples=3, request={"seed": 5})
    assert Counter(body["seed"] for body in server.bodies) == {5: 6, 6: 6, 7: 6}
    assert (result.samples, result.answered) == (3, 18)
    again = protassay.report(out).results["openai:m"]
    assert again.metrics == result.metrics


def test_saved_samples_score_as_they_did(server, evaluate, questions, out):
    in_turn(server, "CAA")
    assert evaluate(samples=3).metrics == protassay.score(questions, out).models.popitem()[1].metrics


def test_repeating_an_answer_does_not_narrow_the_interval(server, evaluate, tmp_path):
    data = write_rows(tmp_path / "many.jsonl", mcq_rows(40))
    server.respond = lambda body, request: completion("AC"[sum(prompt_of(body).encode()) % 2])
    once, four = (evaluate(data, out=None, samples=samples).metrics["accuracy"] for samples in (1, 4))
    assert (four.low, four.value, four.high) == (once.low, once.value, once.high)
    assert once.high - once.low > 0.2


@pytest.mark.slow
def test_a_kill_repeats_only_the_requests_in_flight(server, questions, out):
    async def answer_ten(body, request):
        if len(server.bodies) > 10:
            await asyncio.Event().wait()
        return completion()

    server.respond = answer_ten
    command = ["eval", questions, "--out", out, "--model", "openai:m", "--base-url", server.url, "--json"]
    command += ["--samples", 4, "--temperature", 1, "--concurrency", 3]
    with start(*command) as process:
        wait_until(lambda: len(server.bodies) == 13)
        process.kill()
    server.script()
    assert json.loads(run(*command).stdout)["results"]["openai:m"]["answered"] == 24
    assert (len(server.bodies), len(read_rows(out / "replies.jsonl"))) == (24 + 3, 24)
