import asyncio
import json
import resource
import shutil
import signal
from pathlib import Path

import pytest

import protassay
from tests.support.chat_server import completion, error, prompt_of
from tests.support.commands import run, start, wait_until
from tests.support.tables import contents, go_row, mcq_rows, protein, read_rows, write_rows

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture
def evaluate(server, questions, out):
    def evaluate(data=questions, **options):
        options = {"models": ["openai:a"], "base_url": server.url, "retries": 0} | options
        return protassay.evaluate(data, out=out, **options)

    return evaluate


@pytest.fixture
def command(server, questions, out):
    return ["eval", questions, "--out", out, "--model", "openai:a", "--base-url", server.url, "--json"]


@pytest.fixture
def stalled(server, command, out):
    """A process that has saved three replies and waits for the rest."""

    async def answer_three(body, request):
        if len(server.bodies) > 3:
            await asyncio.Event().wait()
        return completion()

    server.respond = answer_three
    # A shell's background jobs ignore Ctrl-C, and their children would inherit that.
    with start(
        *command, "--concurrency", 1, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as process:
        wait_until(lambda: len(server.bodies) == 4)
        server.script()
        yield process
        process.kill()


def test_a_finished_run_asks_nothing_and_gives_the_same_files(server, evaluate, out):
    evaluate()
    before = contents(out)
    evaluate()
    assert len(server.bodies) == 6
    assert contents(out) == before


def test_two_models_never_get_each_other_s_replies(server, evaluate):
    server.respond = lambda body, request: completion({"a": "C", "b": "A"}[body["model"]])
    for _ in range(2):
        results = evaluate(models=["openai:a", "openai:b"]).results
        assert [result.metrics["accuracy"].value for result in results.values()] == [1, 0]
    assert len(server.bodies) == 12


def test_only_failures_are_asked_again(server, evaluate, out):
    server.script(error(500, "down"), completion("no idea"), completion("", "length"))
    assert evaluate(concurrency=1).results["openai:a"].failed == 1
    result = evaluate().results["openai:a"]
    assert (result.answered, result.unparsed, result.truncated, result.failed) == (4, 1, 1, 0)
    assert [prompt_of(body) for body in server.bodies[6:]] == [prompt_of(server.bodies[0])]
    assert len(read_rows(out / "replies.jsonl")) == 6


def test_a_higher_limit_and_another_model_ask_only_for_what_is_new(server, evaluate):
    evaluate(limit=2)
    evaluate(limit=5)
    assert len(server.bodies) == 5
    summary = evaluate(limit=5, models=["openai:b"], max_tokens=9)
    assert len(server.bodies) == 10
    assert list(summary.results) == ["openai:a", "openai:b"]


def test_an_unnamed_model_that_is_behind_is_left_out_but_kept(server, evaluate, caplog):
    evaluate(limit=2)
    assert list(evaluate(models=["openai:b"]).results) == ["openai:b"]
    assert "openai:a has not been asked every example" in caplog.text
    assert evaluate().results["openai:a"].answered == 6
    assert len(server.bodies) == 12


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"max_tokens": 9}, "max_tokens changed from 2048 to 9 for openai:a"),
        ({"base_url": "http://127.0.0.1:9/v1"}, "base_url changed"),
        ({"aspect": "mf"}, "aspect changed from all to mf"),
        ({"context": "standard"}, "context changed from sequence to id,sequence"),
        ({"split": "validation"}, "split changed from test to validation"),
        ({"limit": 1}, "limit was lowered from all to 1"),
    ],
)
def test_a_changed_setting_is_refused_by_name_and_harms_nothing(evaluate, tmp_path, out, change, named):
    rows = [go_row(str(n), protein(n), ["GO:0005524"], split) for n, split in enumerate(["test", "test", "dev"])]
    data = write_rows(tmp_path / "go.jsonl", rows)
    evaluate(data)
    before = contents(out)
    with pytest.raises(protassay.InputError, match=f"cannot resume .*{named}"):
        evaluate(data, **change)
    assert contents(out) == before


@pytest.mark.parametrize(("column", "named"), [("seq_fragment", "the data changed"), ("option_a_desc", "the prompts")])
def test_changed_data_is_refused(evaluate, questions, column, named):
    evaluate()
    write_rows(questions, [row | {column: "MKVL"} for row in mcq_rows(6)])
    with pytest.raises(protassay.InputError, match=named):
        evaluate()


def test_moved_data_and_other_pacing_are_no_change(server, evaluate, questions):
    evaluate()
    evaluate(questions.rename(questions.with_name("moved.jsonl")), concurrency=2, timeout=500, retries=9, threads=1)
    assert len(server.bodies) == 6


@pytest.mark.parametrize(("cut", "asked_again"), [(1, 0), (30, 1)])
def test_a_torn_last_line_costs_at_most_that_reply(server, evaluate, out, cut, asked_again):
    evaluate(limit=4)
    journal = out / "replies.jsonl"
    journal.write_bytes(journal.read_bytes()[:-cut])
    assert evaluate().results["openai:a"].answered == 6
    assert len(server.bodies) == 6 + asked_again
    assert len(read_rows(journal)) == 6


def test_damage_inside_the_journal_is_named_and_left_alone(evaluate, out):
    evaluate()
    journal = out / "replies.jsonl"
    journal.write_bytes(b"{oops\n" + journal.read_bytes())
    before = contents(out)
    with pytest.raises(protassay.InputError, match=r"replies\.jsonl, line 1"):
        evaluate()
    assert contents(out) == before


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGKILL, -9), (signal.SIGINT, 130)])
@pytest.mark.slow
def test_a_stopped_process_loses_no_reply(server, stalled, command, stop, status):
    stalled.send_signal(stop)
    _, errors = stalled.communicate()
    assert stalled.returncode == status
    assert "Traceback" not in errors
    resumed = run(*command)
    assert json.loads(resumed.stdout)["results"]["openai:a"]["answered"] == 6
    assert len(server.bodies) == 4 + 3


@pytest.mark.slow
def test_a_second_process_cannot_write_the_folder(server, stalled, command):
    second = run(*command)
    assert second.exit_code == 2
    assert "in use by another protassay process" in second.stderr
    assert len(server.bodies) == 4


@pytest.mark.slow
def test_a_full_disk_keeps_the_whole_lines(server, command, out):
    with start(*command, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1500, 1500))) as process:
        _, errors = process.communicate()
    assert process.returncode == 2
    assert "replies.jsonl: cannot be written" in errors
    assert 0 < len(read_rows(out / "replies.jsonl")) < 6
    assert run(*command).exit_code == 0


@pytest.mark.slow
def test_an_outage_stops_the_asking_and_the_rest_is_asked_later(server, evaluate, tmp_path):
    data = write_rows(tmp_path / "many.jsonl", mcq_rows(100))
    server.respond = lambda body, request: error(503, "down")
    assert evaluate(data, concurrency=1).results["openai:a"].failed == 100
    assert len(server.bodies) == 24
    server.script()
    assert evaluate(data).results["openai:a"].answered == 100


def test_an_endpoint_that_dies_midway_stops_the_run_and_keeps_the_replies(server, evaluate, out):
    evaluate(limit=2)
    server.stop()
    with pytest.raises(protassay.ModelError, match="cannot connect"):
        evaluate()
    assert len(read_rows(out / "replies.jsonl")) == 2


@pytest.mark.parametrize("name", ["manifest.json", "replies.jsonl", "report.html"])
def test_someone_else_s_files_are_never_overwritten(evaluate, out, name):
    out.mkdir()
    (out / name).write_text("mine")
    with pytest.raises(protassay.InputError, match="choose another --out"):
        evaluate()
    assert (out / name).read_text() == "mine"


def test_a_newer_format_is_refused_by_name(evaluate, out):
    out.mkdir()
    (out / "manifest.json").write_text('{"format": 2}')
    with pytest.raises(protassay.InputError, match="has format 2"):
        evaluate()


@pytest.mark.parametrize("task", ["mcq", "text", "go"])
def test_a_stored_run_of_format_1_resumes_whole(out, task):
    """This also fails when a prompt is reworded, which would strand every run that users have stored."""
    shutil.copytree(FIXTURES / "run-format-1" / task, out)
    stored = protassay.Summary.model_validate_json((out / "summary.json").read_text())
    replies = (out / "replies.jsonl").read_bytes()
    summary = protassay.evaluate(FIXTURES / "run-format-1" / f"{task}.jsonl", out=out)
    assert (out / "replies.jsonl").read_bytes() == replies
    before, after = stored.results["openai:stored"], summary.results["openai:stored"]
    assert (after.answered, after.truncated, after.failed) == (before.answered, before.truncated, before.failed)
    assert after.metrics[stored.metric].value == before.metrics[stored.metric].value > 0
