"""What was released keeps working."""

import json
import shutil
from pathlib import Path

import pytest

import protassay
from tests.support.surface import surface
from tests.support.tables import read_rows

FIXTURES = Path(__file__).parents[1] / "fixtures"
# The changelog gives the flag that brings each back.
CHANGED_DEFAULTS = {"distractors='standard'"}


def test_every_released_name_argument_default_flag_and_field_is_still_there():
    today = surface()
    for name, parts in json.loads((FIXTURES / "surface-0.1.0.json").read_text()).items():
        assert set(parts) - CHANGED_DEFAULTS <= set(today[name]), name


class Listener:
    name = "m"

    def __init__(self):
        self.prompts = []

    def complete(self, prompt):
        self.prompts.append(prompt)
        return "C"


@pytest.mark.parametrize("task", ["mcq", "text", "go"])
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
