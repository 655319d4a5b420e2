from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from protassay import InputError
from protassay.rewards import TrlReward, compute_score, reward
from tests.support.ontologies import P2, B, P
from tests.support.tables import KINASE, NUCLEUS

REFERENCES = {"f1": [KINASE], "ontology_f1": [KINASE], "accuracy": "C", "entity_f1": "It has kinase activity."}
REFERENCES["content_score"] = REFERENCES["entity_f1"]
PIECES = [
    "<think>",
    "</think>",
    KINASE,
    "GO:\u0661\u0662\u0663\u0664\u0665\u0666\u0667",
    "\ud800",
    "{",
    '"description":',
    "[ANSWER]",
    "\0",
]
FIXTURE = Path(__file__).parent / "fixtures" / "grader-format-1.json"


@pytest.mark.parametrize("name", REFERENCES)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=5), max_size=12).map("".join) | st.none())
def test_any_reply_gets_a_number(name, reply):
    assert 0 <= reward(name, reply, REFERENCES[name]) <= 1


@pytest.mark.parametrize("reference", [[KINASE, NUCLEUS], np.array([KINASE, NUCLEUS]), f"['{KINASE}', '{NUCLEUS}']"])
def test_go_references_come_as_trainers_store_them(reference):
    assert compute_score("protassay/f1", KINASE, reference) == pytest.approx(2 / 3)


def test_the_bundled_vocabulary_knows_go_names():
    assert reward("entity_f1", "A kinase activity in the nucleus", REFERENCES["entity_f1"]) == pytest.approx(2 / 3)


def test_only_the_assistant_s_messages_are_graded():
    chat = [{"role": "tool", "content": NUCLEUS}, {"role": "assistant", "content": [{"type": "text", "text": KINASE}]}]
    assert TrlReward("f1")(completions=[chat, [{"role": "assistant", "content": None}]], reference=[[KINASE]] * 2) == [
        1,
        0,
    ]


def test_a_mistake_in_the_set_up_is_named(tmp_path):
    with pytest.raises(InputError, match='the reward is "fmax"'):
        TrlReward("fmax")
    with pytest.raises(InputError, match=r"grader\.json: no such file"):
        reward("f1", "", [], grader=tmp_path)


def test_a_stored_grader_of_format_1_gives_its_scores():
    assert [reward("ontology_f1", reply, [P], FIXTURE) for reply in (P2, B)] == [1, 2 * 1 / (1 + 3)]
    assert reward("entity_f1", "SH2", "SH2, SH3", FIXTURE) == pytest.approx(2 / 3)
