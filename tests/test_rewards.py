import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from protassay import InputError
from protassay.rewards import TrlReward, compute_score, reward
from tests.support.ontologies import P2, B, P
from tests.support.tables import CYTOSOL, KINASE, NUCLEUS

REFERENCES = {"f1": [KINASE], "ontology_f1": [KINASE], "accuracy": "C", "entity_f1": "It has kinase activity."}
REFERENCES |= {"content_score": REFERENCES["entity_f1"], "strict_ontology_f1": [KINASE]}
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


def test_the_strict_reward_charges_for_an_aspect_with_no_truth_and_is_otherwise_the_same():
    def both(reply, truth):
        return [reward(name, reply, truth) for name in ("ontology_f1", "strict_ontology_f1")]

    lenient, strict = both(f"{KINASE} {NUCLEUS}", [KINASE])
    # F1 is symmetric, so padding costs what the same term costs when it is missed.
    assert (lenient, strict) == (1, pytest.approx(reward("ontology_f1", KINASE, [KINASE, NUCLEUS])))
    assert strict < 1
    assert len(set(both(f"{KINASE} {CYTOSOL}", [KINASE, NUCLEUS]))) == 1
    assert both(f"{KINASE} {NUCLEUS} GO:0005575", [KINASE, f"known:{NUCLEUS}"]) == [1, 1]


THREADS = """
import sys
from concurrent.futures import ThreadPoolExecutor
from protassay.formats import cache
from protassay.rewards import reward
def count(event, arguments):
    if event == "open" and str(arguments[0]).startswith(str(cache.cache_folder())) and arguments[1] == "w":
        print("w", end="")
sys.addaudithook(count)
names = ["ontology_f1", "entity_f1", "content_score"] * 4
with ThreadPoolExecutor(len(names)) as pool:
    assert set(pool.map(lambda name: reward(name, *["GO:0016301, nucleus"] * 2), names)) == {1}
"""


@pytest.mark.slow
def test_threads_share_their_tables_and_a_later_process_builds_only_a_damaged_one(tmp_path):
    def writes_and_files():
        environment = os.environ | {"PROTASSAY_CACHE": str(tmp_path)}
        opened = subprocess.check_output([sys.executable, "-c", THREADS], env=environment, text=True)
        return opened.count("w"), len(list(tmp_path.glob("*/*.entry")))

    assert writes_and_files() == (3, 3)
    assert writes_and_files() == (0, 3)
    next(tmp_path.glob("tables/*")).write_text('{"cut": ')
    assert writes_and_files() == (1, 3)


LONG = {
    "content_score": ("It binds heme.", "It binds heme.", "word{:x}, "),
    "ontology_f1": ([KINASE], KINASE, "GO:{:07} (0.7), "),
    "label_f1": ("1.1.1.1", "1.1.1.1", "2.7.{0}.{0} "),
    "accuracy": ("C", "C", "[["),
    "residue_f1": ("5-9", "5-9", "{}, "),
    "closeness": ("2.5", "2.5", "{}, "),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", LONG)
def test_a_reply_of_a_megabyte_is_quick_to_grade_and_its_marked_answer_counts(name):
    reference, right, item = LONG[name]
    padding = "".join(map(item.format, range(500_000)))[:1_000_000]
    assert reward(name, f"{padding[:500_000]} [ANSWER]{right}[/ANSWER] {padding[500_000:]}", reference) == 1
    start = time.process_time()
    assert reward(name, padding, reference) < 0.1
    assert time.process_time() - start < 1.5


def test_a_long_reply_loses_no_id_in_the_published_reward_and_no_score_of_a_long_protein():
    assert reward("f1", f"{'so ' * 20_000}{KINASE}{' so' * 20_000}", [KINASE]) == 1
    flags = "0" * 9000 + "1" * 10 + "0" * 9000
    assert reward("residue_f1", ", ".join("0.1" if flag == "0" else "0.9" for flag in flags), flags) == 1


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
