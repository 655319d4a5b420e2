import json

import pytest

import protassay
from tests.support.chat_server import calling, completion, error
from tests.support.copier import copying_model
from tests.support.families import family_rows
from tests.support.tables import (
    ATP_BINDING,
    CYTOSOL,
    KINASE,
    NUCLEUS,
    TRANSLATION,
    go_row,
    mutated,
    protein,
    read_rows,
    write_rows,
)

AGENT = "openai:m+tools"
EXAMPLE, OTHER, CHECKED = protein(1), protein(2), protein(3)
CLOSE, FAR = mutated(EXAMPLE, 0.9), mutated(EXAMPLE, 0.6, 1)
ROWS = [
    go_row("example", EXAMPLE, [TRANSLATION]),
    go_row("other", OTHER, [TRANSLATION]),
    go_row("checked", CHECKED, [TRANSLATION], "validation"),
    go_row("copy", EXAMPLE, [TRANSLATION], "train"),
    go_row("other_copy", OTHER, [TRANSLATION], "train"),
    go_row("checked_copy", CHECKED, [TRANSLATION], "train"),
    go_row("other", OTHER[20:], [TRANSLATION], "train"),
    go_row("close", CLOSE, [KINASE, "GO:0003824", NUCLEUS], "train"),
    go_row("far", FAR, [ATP_BINDING], "train"),
    go_row("example", protein(4), [CYTOSOL], "train"),
]


@pytest.fixture
def ask(tmp_path, server, out):
    """Run the agent on the first example, and return its saved reply."""
    data = write_rows(tmp_path / "go.jsonl", ROWS)

    def asked(*responses, **options):
        server.script(*responses)
        options = {"limit": 1, "baselines": False, "tools": "search", "models": "openai:m"} | options
        asked.summary = protassay.evaluate(data, out=out, base_url=server.url, **options)
        return read_rows(out / "replies.jsonl")[0]

    asked.data = data
    return asked


def searching(*sequences):
    return calling(*(json.dumps({"sequence": sequence}) for sequence in sequences))


def found(reply):
    return [[hit["id"] for hit in call["result"]["hits"]] for call in reply["tool_calls"]]


def test_the_calls_go_back_in_standard_form_and_are_saved_with_the_reply(ask, server):
    fasta = json.dumps({"sequence": f">a\n{FAR[:99].lower()}\n{FAR[99:]}*", "top": "1"})
    reply = ask(calling("", content=f"Perhaps {CYTOSOL}."), calling(fasta), completion(TRANSLATION))
    assert (reply["model"], reply["reply"], reply["prompt_tokens"]) == (AGENT, TRANSLATION, 3 * 70)
    assert found(reply) == [["close", "far"], ["far"]]
    assert reply["tool_calls"][0]["said"] == f"Perhaps {CYTOSOL}."
    best = reply["tool_calls"][0]["result"]["hits"][0]
    assert (best["identity"], best["coverage"]) == pytest.approx((0.9, 1), abs=0.02)
    assert best["annotation"] == (
        f"molecular function: {KINASE} kinase activity (under GO:0003824)\ncellular component: {NUCLEUS} nucleus"
    )
    messages = server.bodies[-1]["messages"]
    assert [each["role"] for each in messages] == ["user", "assistant", "tool", "assistant", "tool"]
    assert messages[2]["tool_call_id"] == messages[1]["tool_calls"][0]["id"]
    assert json.loads(messages[4]["content"]) == reply["tool_calls"][1]["result"]
    result = ask.summary.results[AGENT]
    assert (result.metrics["f1"].value, result.details["tool_calls"]) == (1, 2)
    assert "close" in ask.summary.table()["tool_calls"][0]


@pytest.mark.parametrize("source", ["train", pytest.param("kb", marks=pytest.mark.slow)])
def test_no_query_returns_a_held_out_protein(ask, tmp_path, source):
    options = {}
    if source == "kb":
        options["kb"] = tmp_path / "kb"
        distinct = [
            row | {"id": f"row{at}"} if row["id"] in ("example", "other") else row for at, row in enumerate(ROWS)
        ]
        protassay.kb_build(
            [write_rows(tmp_path / "all.jsonl", distinct[:6] + distinct[7:])], out=options["kb"], split="all"
        )
    queries = [EXAMPLE, OTHER, CHECKED, mutated(OTHER, 0.8), OTHER[50:150], EXAMPLE + OTHER + CHECKED, "M", protein(4)]
    reply = ask(searching(*queries), **options)
    assert TRANSLATION not in json.dumps(reply["tool_calls"])
    # The last only has a test protein's id.
    assert list(map(len, found(reply))) == [2, 0, 0, 0, 0, 2, 0, 1]


def test_a_hit_too_close_to_the_example_stays_hidden_from_a_distant_query(ask):
    distant = mutated(CLOSE, 0.7, 5)
    assert found(ask(searching(EXAMPLE, distant, FAR), max_identity=0.8)) == [["far"], ["far"], []]


@pytest.mark.parametrize(
    ("name", "arguments", "cause"),
    [
        ("search", '{"sequence": "MKV', "not valid JSON"),
        ("search", "[1]", "must be a JSON object"),
        ("search", '{"query": "MKV"}', "no argument query"),
        ("search", '{"sequence": ["MKV"]}', "must be a string"),
        ("search", '{"sequence": "P12345"}', "'1' at position 2"),
        ("search", '{"sequence": "MK\\ud800"}', "at position 3"),
        ("search", json.dumps({"sequence": "A" * 5001}), "the limit is 5000"),
        ("search", '{"top": 0}', "whole number from 1 to 10"),
        ("search", '{"top": true}', "whole number"),
        ("blast", "{}", 'no tool "blast"'),
    ],
    ids=lambda text: text[:20],
)
def test_a_malformed_call_gets_its_cause_and_the_episode_goes_on(ask, server, name, arguments, cause):
    reply = ask(calling(arguments, name=name), completion(TRANSLATION))
    _, asked, answered = server.bodies[-1]["messages"]
    assert cause in json.loads(answered["content"])["error"]
    assert isinstance(json.loads(asked["tool_calls"][0]["function"]["arguments"]), dict)
    assert (reply["reply"], ask.summary.results[AGENT].details["refused_tool_calls"]) == (TRANSLATION, 1)


def test_an_agent_that_never_stops_is_cut_off_and_counted_as_truncated(ask, server):
    reply = ask(*(calling("{}", content=TRANSLATION) for _ in range(30)), max_tool_calls=2)
    assert ["hits" in call["result"] for call in reply["tool_calls"]] == [True] * 2 + [False] * 4
    result = ask.summary.results[AGENT]
    assert (len(server.bodies), result.truncated, result.metrics["f1"].value) == (6, 1, 0)


def test_a_run_resumes_asks_a_failed_example_again_and_refuses_other_limits(ask, server):
    assert ask(calling("{}"), completion(TRANSLATION))["reply"] == TRANSLATION
    ask(calling("{}"), error(400, "too long"), limit=2)
    assert (len(server.bodies), ask.summary.results[AGENT].failed) == (4, 1)
    assert found(ask(completion(TRANSLATION), limit=2)) == [["close", "far"]]
    assert (len(server.bodies), ask.summary.results[AGENT].metrics["f1"].value) == (5, 1)
    with pytest.raises(protassay.InputError, match="max_tool_calls changed from 8 to 3"):
        ask(limit=2, max_tool_calls=3)


def test_what_an_agent_needs_is_named(ask, tmp_path):
    with pytest.raises(protassay.ModelError, match="takes no tool calls"):
        ask(error(400, '"auto" tool choice requires --enable-auto-tool-choice'))
    with pytest.raises(protassay.InputError, match="--tools needs an endpoint"):
        ask(models="hf:some/model")
    write_rows(ask.data, ROWS[:2])
    with pytest.raises(protassay.InputError, match="--tools search needs training rows"):
        ask()


@pytest.mark.slow
def test_an_agent_that_copies_scores_as_nearest_does_beside_the_other_prompts(tmp_path, server, out):
    server.respond = copying_model
    data = write_rows(tmp_path / "go.jsonl", [*family_rows(8, 3), *family_rows(8, 2, "test")])
    asked = {"models": "openai:m", "base_url": server.url, "prompts": ["zero-shot", "rapm"], "tools": "search"}
    results = protassay.evaluate(data, out=out, **asked).results
    assert {"openai:m", "openai:m+rapm", AGENT, "nearest"} <= results.keys()
    assert 0.5 < results[AGENT].metrics["ontology_f1"].value == results["nearest"].metrics["ontology_f1"].value < 1
    protassay.report([out], out=tmp_path / "report")
    assert "it could search, and made 16 calls." in (tmp_path / "report" / "report.html").read_text()
