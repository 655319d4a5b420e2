"""A Python model or judge that changed under its name is asked again, and one that did not is not."""

import functools
import itertools
import json
import os
import queue
import re
import shutil
import subprocess
import sys
import threading
import types
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import protassay
from protassay.models.checkpoint import Checkpoint
from protassay.models.fingerprints import ObjectFingerprint
from tests.support.chat_server import ChatServer, completion
from tests.support.constant import Constant
from tests.support.tables import NUCLEUS, go_row, protein, read_rows, text_row, write_fasta, write_rows

pytestmark = pytest.mark.slow

FIXTURES = Path(__file__).parents[1] / "fixtures"
SETTINGS = {"reply": "C"}


@pytest.fixture
def accuracy(questions, out):
    def accuracy(model, **options):
        summary = protassay.evaluate(questions, models=[model], **{"out": out, "baselines": False} | options)
        return summary.results["m"].metrics["accuracy"].value

    return accuracy


class Asks:
    """Answers with whatever `source` gives."""

    name = "m"

    def __init__(self, source):
        self.source, self.prompts, self.calls, self.lock = source, [], 0, threading.Lock()

    def complete(self, prompt):
        with self.lock:
            self.prompts.append(prompt)
            self.calls += 1
            self.last = prompt
        return self.source()


class Weighted:
    name = "m"

    def __init__(self):
        self.layers = {"last": np.zeros(5000)}

    def complete(self, prompt):
        return "A" if self.layers["last"][2500] else "C"


@dataclass(slots=True)
class Slotted:
    reply: str
    name: str = "m"
    seen: set = field(default_factory=set)

    def complete(self, prompt):
        self.seen.add(prompt)
        return self.reply


class Lazy:
    name, reply = "m", None

    def __init__(self, folder):
        self.folder = folder

    def complete(self, prompt):
        self.reply = self.reply or (self.folder / "weights").read_text()
        return self.reply


def from_a_global():
    return SETTINGS["reply"]


@functools.cache
def behind_a_decorator():
    return "C"


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (Constant("C"), Constant("A")),
        (Slotted("C"), Slotted("A")),
        (Asks(lambda: "C"), Asks(lambda: "A")),
        (Asks(lambda: max("AC")), Asks(lambda: min("AC"))),
        (Asks(functools.partial(str, "C")), Asks(functools.partial(str, "A"))),
        (Asks("c".upper), Asks("a".upper)),
        (Asks(behind_a_decorator), Asks(functools.cache(lambda: "A"))),
    ],
    ids=["closure", "slot", "constant", "code", "partial", "method", "decorated"],
)
def test_another_model_of_the_same_name_is_asked_itself(accuracy, caplog, first, second):
    assert [accuracy(first), accuracy(first)] == [1, 1]
    assert "dropping" not in caplog.text
    assert accuracy(second) == 0
    assert "m: dropping 6 saved replies, because its code" in caplog.text


def test_one_weight_changed_in_place_shows(accuracy):
    model = Weighted()
    assert accuracy(model) == 1
    model.layers["last"][2500] = 1e-30
    assert accuracy(model) == 0


def test_a_changed_global_class_or_environment_variable_shows(accuracy, monkeypatch):
    assert accuracy(model := Asks(from_a_global)) == 1
    monkeypatch.setitem(SETTINGS, "reply", "A")
    assert accuracy(model) == 0
    monkeypatch.setattr(Asks, "complete", lambda self, prompt: os.environ["MY_REPLY"])
    for reply, expected in (("C", 1), ("A", 0)):
        monkeypatch.setenv("MY_REPLY", reply)
        assert accuracy(model) == expected


def test_weights_that_are_loaded_at_the_first_call_count_on_disk_and_in_memory(accuracy, tmp_path, caplog):
    (folder := tmp_path / "model").mkdir()
    (folder / "weights").write_text("C")
    model = Lazy(folder)
    assert [accuracy(model), accuracy(model), accuracy(Lazy(folder))] == [1, 1, 1]
    assert "dropping" not in caplog.text
    (folder / "weights").write_text("A")
    # The first object still has the old weights in memory.
    newer = Lazy(folder)
    assert [accuracy(model), accuracy(newer)] == [1, 0]
    newer.reply = "C"
    assert accuracy(newer) == 1


def test_a_module_that_the_model_holds_is_followed(accuracy):
    model = Asks(None)
    model.helper = types.ModuleType("helper")
    model.complete = lambda prompt: model.helper.REPLY
    model.helper.__file__ = "helper.py"
    for model.helper.REPLY, expected in (("C", 1), ("A", 0)):
        assert accuracy(model) == expected


def test_a_model_that_counts_and_records_its_calls_is_still_the_same(accuracy, tmp_path):
    model = Asks(lambda: "C")
    for options in ({"limit": 2}, {"out": tmp_path / "other"}, {"out": None}, {}, {}):
        accuracy(model, **options)
    assert model.calls == 2 + 6 + 6 + 4
    model.calls = 0
    assert (accuracy(model), accuracy(another := Asks(lambda: "C")), model.calls, another.calls) == (1, 1, 0, 0)


def test_state_that_cannot_be_read_is_asked_again_unless_the_model_has_a_fingerprint(accuracy, caplog):
    model = Asks(("C" for _ in range(99)).__next__)
    assert [accuracy(model, concurrency=1), accuracy(model, concurrency=1), model.calls] == [1, 1, 12]
    assert "it holds a generator, whose state cannot be read" in caplog.text
    for model.fingerprint, calls in (("step 1", 18), ("step 1", 18), ("step 2", 24)):
        accuracy(model, concurrency=1)
        assert model.calls == calls


def test_ordinary_library_objects_can_be_read(accuracy):
    def model():
        made = Asks(lambda: "C")
        made.tools = [re.compile("a"), pl.DataFrame({"a": [1]}), itertools.count(), queue.Queue(), sys.stderr, np.exp]
        return made

    first, second = model(), model()
    assert [accuracy(first), accuracy(second), second.calls] == [1, 1, 0]


def test_a_renewed_key_is_no_change(accuracy):
    model = Asks(lambda: "C")
    for model.api_key in ("old", "new"):
        accuracy(model)
    assert model.calls == 6


def test_the_old_model_s_other_styles_do_not_stay_beside_the_new_replies(tmp_path, out):
    rows = [go_row("a", protein(0), [NUCLEUS]), go_row("b", protein(1), [NUCLEUS], "train")]
    options = {"data": write_rows(tmp_path / "go.jsonl", rows), "out": out, "baselines": False}
    protassay.evaluate(models=[Constant(NUCLEUS)], prompts=["zero-shot", "few-shot"], **options)
    assert list(protassay.evaluate(models=[Constant(NUCLEUS)], **options).results) == ["m", "m+few-shot"]
    assert list(protassay.evaluate(models=[Constant("nothing")], **options).results) == ["m"]


def test_a_dry_run_counts_a_changed_model_s_requests_and_drops_nothing(accuracy, questions, out):
    accuracy(Constant("C"))
    assert [protassay.evaluate(questions, out=out, models=[Constant(x)], dry_run=True).requests for x in "AC"] == [6, 0]


def test_a_release_s_replies_are_kept_and_from_then_on_a_change_shows(out, caplog):
    shutil.copytree(FIXTURES / "unfinished-0.1.0" / "mcq", out)
    options = {"data": FIXTURES / "unfinished-0.1.0" / "mcq.jsonl", "out": out, "rotate": True, "baselines": False}
    protassay.evaluate(models=[model := Asks(lambda: "C")], **options)
    assert (model.calls, "kept no record of the model" in caplog.text) == (0, True)
    protassay.evaluate(models=[model := Asks(lambda: "A")], **options)
    assert model.calls == len(read_rows(out / "replies.jsonl")) > 0


def test_stored_fingerprints_still_match(tmp_path):
    """If these moved, every stored run of a local model would stop, or be asked again."""
    (tmp_path / "config.json").write_text("{}")
    (tmp_path / "model.safetensors").write_text("weights")
    assert Checkpoint(str(tmp_path), "m").matches("hf1-62ae7f96e16cf0aecd12")
    assert ObjectFingerprint(types.SimpleNamespace(fingerprint="step 1"), "m").matches("python1-51e034dbd391aad6eb43")


@pytest.fixture
def judged(tmp_path, out):
    data = write_rows(tmp_path / "text.jsonl", [text_row("a", protein(0), "It is a kinase.", "kinase")])

    def judged(judge, **options):
        summary = protassay.score(data, {"a": "A kinase."}, out=out, judge=judge, baselines=False, **options)
        return summary.results["replies"].metrics["judge"].value

    return judged


def test_a_changed_judge_judges_again(judged):
    strict, kind = Asks(lambda: "Score: 2"), Asks(lambda: "Score: 9")
    assert [judged(strict), judged(strict), judged(kind), strict.calls] == [0.2, 0.2, 0.9, 1]


def test_a_judge_of_the_same_name_at_another_address_judges_again(judged, server):
    with ChatServer() as other:
        server.script(completion("Score: 2"))
        other.script(completion("Score: 9"))
        assert [judged("openai:j", judge_base_url=each.url) for each in (server, other, server)] == [0.2, 0.9, 0.2]


class FailsOnce:
    name = "m"

    def __init__(self, reply):
        self.reply, self.calls = reply, 0

    def complete(self, prompt):
        self.calls += 1
        if self.calls == 2:
            raise OSError("down")
        return self.reply


@pytest.mark.parametrize(("reply", "calls"), [("Old.", 3), ("New.", 4)])
def test_annotate_goes_on_with_the_same_model_and_asks_a_changed_one_again(tmp_path, reply, calls):
    queries = write_fasta(tmp_path / "q.fasta", {"a": protein(0), "b": protein(1)})
    options = {"kb": FIXTURES / "kb-format-2", "out": tmp_path / "a.jsonl", "concurrency": 1}
    model = FailsOnce("Old.")
    assert protassay.annotate(queries, model=model, **options).failed == 1
    model.reply = reply
    assert (protassay.annotate(queries, model=model, **options).failed, model.calls) == (0, calls)
    assert (tmp_path / "a.jsonl").read_text().count(reply) == 2


SCRIPT = """
import os, signal, sys
import protassay

class Model:
    name = "m"

    def __init__(self):
        self.calls, self.letters, self.log = 0, {"x", "y", "z", "w"}, "calls.txt"

    def complete(self, prompt):
        import helper

        self.calls += 1
        with open(self.log, "a") as log:
            log.write("call\\n")
        if os.path.getsize(self.log) == 4 * 5:
            os.kill(os.getpid(), signal.SIGKILL)
        return helper.reply()

protassay.evaluate(sys.argv[1], out="run", models=[Model()], concurrency=1, baselines=False)
"""


def test_a_new_process_goes_on_after_a_kill_until_the_code_changes(questions, tmp_path):
    def calls_and_replies(reply, script=SCRIPT):
        (tmp_path / "helper.py").write_text(f"def reply():\n    return {reply!r}\n")
        (tmp_path / "script.py").write_text(script)
        subprocess.run([sys.executable, "-B", "script.py", questions], cwd=tmp_path)
        replies = [row["reply"] for row in read_rows(tmp_path / "run" / "replies.jsonl")]
        return (tmp_path / "calls.txt").read_text().count("call"), "".join(replies)

    assert calls_and_replies("C") == (4, "CCC")
    assert calls_and_replies("C") == (7, "CCCCCC")
    assert calls_and_replies("C", "# A new comment.\n" + SCRIPT) == (7, "CCCCCC")
    assert calls_and_replies("A") == (13, "AAAAAA")
    assert json.loads((tmp_path / "run" / "summary.json").read_text())["results"]["m"]["answered"] == 6
