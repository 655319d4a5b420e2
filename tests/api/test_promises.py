"""What was released keeps working."""

import json
import shutil
from pathlib import Path

import pytest

import protassay
from tests.support.tables import read_rows

FIXTURES = Path(__file__).parents[1] / "fixtures"


class Listener:
    name = "m"

    def __init__(self):
        self.prompts = []

    def complete(self, prompt):
        self.prompts.append(prompt)
        return "C"


@pytest.mark.parametrize("task", ["mcq", "text", "go"])
@pytest.mark.slow
def test_an_unfinished_run_of_the_first_release_asks_only_what_is_missing_in_the_same_words(task, out):
    """The fixtures were asked in all three styles; here the last reply of each style is taken away."""
    shutil.copytree(FIXTURES / "unfinished-0.1.0" / task, out)
    saved = read_rows(out / "replies.jsonl")
    last = list({reply["model"]: reply for reply in saved}.values())
    (out / "replies.jsonl").write_text("".join(json.dumps(reply) + "\n" for reply in saved if reply not in last))
    model = Listener()
    data, styles = FIXTURES / "unfinished-0.1.0" / f"{task}.jsonl", ["zero-shot", "few-shot", "rapm"]
    protassay.evaluate(data, out=out, models=[model], prompts=styles, rotate=task == "mcq", baselines=False)
    assert sorted(model.prompts) == sorted(reply["prompt"] for reply in last)
    assert len(last) == 3
